"""Which stations are wrong in a point or an event, and what they should have read."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from engine import words
from engine.control.chart import Chart
from engine.control.checks.row_check import NO_CHECK
from engine.control.model import Model
from engine.control.points import Points, Scaling
from engine.detect.diagnosis.blame import Blamed, blame
from engine.detect.diagnosis.evidence import Evidence, Quote
from engine.detect.diagnosis.view import View
from engine.errors import ScoreError
from engine.stats.arrays import Floats, Mask
from engine.stats.gaussian import myt
from engine.stats.gaussian.suspects import MOST_SUSPECTS, Blame
from engine.stats.limits.laws import Law

LEVEL = 0.95  # of the intervals around expected values
_RANGE = 0.0027  # however strict the chart, a station's own range is its central 99.73%
_TOLD = 2  # suspects that get a sentence of their own
_NO_ONE = {
    "in control": "The readings are in control: every station agrees with the others.",
    "diffuse": "No single station stands out: several are each a little off.",
    "process-wide": "This is a process-wide change: setting aside {few} does not restore control.",
}


@dataclass(frozen=True, eq=False)
class Diagnosis:
    """One row, or one event shown at the row that it was raised on."""

    _found: Blamed
    _units: dict[str, str]
    _suspects: tuple[str, ...] | None = None  # an event's, which later rows may have changed
    _summary: str | None = None
    _lasting: bool = False  # the event is a bias, which a forecast would soon go along with

    @classmethod
    def of(cls, chart: Chart, units: dict[str, str], evidence: Evidence) -> Diagnosis:
        """Of one point."""
        if chart.follower or (evidence.severity > 1).any():
            return cls(blame(chart, evidence), units)
        level = View(chart, chart.expectations[0], evidence)
        return cls(Blamed(Blame((), "in control"), level, 0), units)

    @classmethod
    def of_quote(cls, chart: Chart, units: dict[str, str], quote: Quote) -> Diagnosis:
        """The point that a fault was raised on, with the stations that were blamed in it."""
        [named] = [one for one in chart.expectations if one.name == quote.expectation]
        view = View(chart, named, quote.evidence)
        return cls(Blamed(Blame(quote.blamed, quote.verdict), view, 0), units)

    def as_told(self, suspects: Sequence[str], summary: str, *, lasting: bool) -> Diagnosis:
        """The same numbers, under the suspects and the sentence of a whole event."""
        return replace(self, _suspects=tuple(suspects), _summary=summary, _lasting=lasting)

    def __repr__(self) -> str:
        return f"Diagnosis(row={self.row}, suspects={self.suspects})"

    @property
    def row(self) -> int:
        return int(self._view.evidence.rows[self._found.at])

    @property
    def mode(self) -> str:
        """That of the chart which judged it; empty without modes."""
        return self._view.chart.mode

    @property
    def expectation(self) -> str:
        """The name of the expectation that its numbers are measured from."""
        return self._view.expectation.name

    @cached_property
    def suspects(self) -> list[str]:
        """The stations to blame, worst first. There may be none."""
        if self._suspects is not None:
            return list(self._suspects)
        return [self._model.watched[j] for j in self._found.blame.suspects]

    @cached_property
    def summary(self) -> str:
        if self._summary is not None:
            return self._summary
        if np.isnan(self._readings).all():
            return "There are no readings in this row, so it cannot be judged."
        return self._of_suspects() if self.suspects else self._of_no_one()

    def numbers(self, j: int) -> tuple[float, float, float, float] | None:
        """The reading of the station at position `j`, its expected value and that one's interval.

        None unless the reading is outside the interval, also as a sentence rounds them.
        """
        expected, half = (values[j] for values in self._expected)
        low, high = self._interval[:, j].tolist()
        found = float(self._scaling.readings[j]), float(expected), low, high
        if not np.isfinite(found).all():
            return None
        shown, _, low, high = (float(words.number(value, half)) for value in found)
        return None if low <= shown <= high else found

    def sentence(self, j: int) -> str | None:
        """What is wrong with the station at position `j`, if this point shows it."""
        evidence, at = self._view.evidence, self._found.at
        if (accuser := evidence.accuser[at]) != NO_CHECK and evidence.top[at] == j:
            check = self._view.chart.checks[accuser]
            return check.accusation(self._model.watched[j], evidence.side[at])
        return self._sentence(j) if self.numbers(j) else None

    @cached_property
    def stations(self) -> pl.DataFrame:
        """A row per station: the suspects, then the others by contribution."""
        errors, watched = self._view.errors, self._model.watched
        suspects = [watched.index(name) for name in self.suspects if name in watched]
        alone, given_all = myt.unconditional(self._d, errors.covariance), self._given(self._present)
        t2 = np.nanmax(given_all.value + given_all.given_t2, initial=0.0)
        columns = {
            "contribution": given_all.value / (t2 or 1.0),
            "z": self._z,
            "expected_given_all": self._scaling[: len(self._d)].in_units(
                self._values(given_all.predicted)
            ),
        }
        for name, terms, law in (
            ("conditional", given_all, self._law),
            ("unconditional", alone, errors.exact_law(phase_one=self._phase_one, size=self._size)),
        ):
            columns[name] = terms.value
            columns[f"{name}_limit"] = terms.limit(law, self._view.chart.alpha)
            columns[f"{name}_p"] = terms.p_value(law)
        expected, (low, high) = self._expected[0], self._interval
        dependent = np.full(len(self._model.relations.stations), np.nan)
        frame = pl.DataFrame(
            {
                "station": watched,
                "suspect": [j in suspects for j in range(len(watched))],
                "reading": self._scaling.readings,
                "expected": expected,
                "low": low,
                "high": high,
                "unit": pl.Series(map(self._units.get, watched), dtype=pl.String),
            }
            | {name: np.append(column, dependent) for name, column in columns.items()},
            nan_to_null=True,
        )
        share = frame["contribution"].fill_null(-1.0).to_numpy()
        rest = [j for j in np.argsort(-share, kind="stable").tolist() if j not in suspects]
        return frame[[*suspects, *rest]]

    def terms(self, order: Sequence[str] | None = None) -> pl.DataFrame:
        """The MYT terms of the stations in `order`, each given those before it.

        `t2` is their running sum: the T² of the stations so far. The default is every station
        with a reading.
        """
        errors = self._view.errors
        usable = [name for name, ok in zip(errors.stations, self._present, strict=True) if ok]
        order = usable if order is None else [order] if isinstance(order, str) else list(order)
        found = words.match_names(order, usable)
        if len(found) < len(order) or not order:
            wrong = [name for name in order if name not in found or order.count(name) > 1]
            raise ScoreError(
                f"Cannot order by {words.names(dict.fromkeys(wrong)) or 'nothing'}; name each "
                f"station once, from those in this row's T²: {words.names(usable)}."
            )
        at = [errors.stations.index(name) for name in found.values()]
        terms = myt.sequential(self._d[at], errors.covariance[np.ix_(at, at)])
        return pl.DataFrame(
            {
                "station": list(found.values()),
                "given": terms.given,
                "term": terms.value,
                "limit": terms.limit(self._law, self._view.chart.alpha),
                "p_value": terms.p_value(self._law),
                "t2": np.cumsum(terms.value),
                "t2_limit": self._view.limits(self._found.at)[: len(at)],
            }
        )

    def band(self, station: str, points: Points) -> Floats:
        """(3, n) a station's expected reading at each of the `points`, and its interval.

        The points are as the chart judged them. The station is predicted from those that were
        trusted in the diagnosed row.
        """
        j, (expected, half) = self._model.watched.index(station), self._band(station, points)
        scaling = (points.scaling or Scaling.none(points.finite()))[:, j]
        found = scaling.in_units(np.array([expected, expected - half, expected + half]))
        return self._view.chart.possible(found, j)

    def _band(self, station: str, points: Points) -> tuple[Floats, Floats]:
        """Its expected value and half-width, in adjusted values."""
        expectation = self._view.chart.expectations[0] if self._lasting else self._view.expectation
        model, errors = self._model, expectation.errors
        j, p, x = model.watched.index(station), len(model.stations), points.finite()
        if j >= p:
            implied = model.relations.implied(model.deviations(x))[:, j - p]
            return implied, np.full(len(x), model.relations.tolerance[j - p])
        center = expectation.expected(points, expectation.start(), np.arange(len(x)))
        d = (model.independent(x) - center) * self._root
        terms = myt.along_rows(d, errors.precision, j, self._innocent & self._present)
        predicted, half = terms.interval(errors.law(phase_one=False, size=self._size), LEVEL)
        return center[:, j] + predicted / self._root, half / self._root

    @property
    def _view(self) -> View:
        return self._found.view

    @property
    def _model(self) -> Model:
        return self._view.chart.model

    @property
    def _readings(self) -> Floats:
        return self._view.evidence.readings[self._found.at]

    @property
    def _scaling(self) -> Scaling:
        return self._view.evidence.as_read[self._found.at]

    @property
    def _size(self) -> int:
        return int(self._view.evidence.sizes[self._found.at])

    @property
    def _root(self) -> float:
        return float(np.sqrt(self._size))

    @property
    def _phase_one(self) -> bool:
        return bool(self._view.evidence.phase_one[self._found.at])

    @property
    def _d(self) -> Floats:
        return self._view.d[self._found.at]

    @property
    def _present(self) -> Mask:
        return ~np.isnan(self._d)

    @property
    def _law(self) -> Law:
        return self._view.law(self._found.at)

    @cached_property
    def _innocent(self) -> Mask:
        return ~np.isin(np.arange(len(self._d)), self._found.blame.suspects)

    @cached_property
    def _z(self) -> Floats:
        """Each station against its own usual level."""
        return self._model.deviations(self._readings[None], self._size)[0] / self._model.scale

    @cached_property
    def _implied(self) -> tuple[Floats, Floats]:
        """Every station's expected value given the innocent others, and its half-width."""
        model, trusted = self._model, self._present & self._innocent
        predicted, half = self._given(trusted).interval(self._law, LEVEL)
        believed = self._values(np.where(trusted, self._d, predicted))
        implied = model.relations.implied(believed[None] - model.center)[0]
        return (
            self._scaling.in_units(np.append(self._values(predicted), implied)),
            self._scaling.gain * np.append(half / self._root, model.relations.tolerance),
        )

    @cached_property
    def _expected(self) -> tuple[Floats, Floats]:
        """The same, within what each station can read."""
        return self._view.chart.possible(self._implied[0]), self._implied[1]

    @cached_property
    def _interval(self) -> Floats:
        """(2, p + q) about those."""
        expected, half = self._expected
        return self._view.chart.possible(np.array([expected - half, expected + half]))

    def _values(self, d: Floats) -> Floats:
        """The values that have these residuals."""
        return self._view.expected[self._found.at] + d / self._root

    def _given(self, trusted: Mask) -> myt.Terms:
        return myt.conditional(self._d, self._view.errors.precision, trusted)

    def _of_suspects(self) -> str:
        """A station is quoted only if its reading is outside its own interval."""
        suspects, names = self._found.blame.suspects, self._model.watched
        told = {j: sentence for j in suspects[:_TOLD] if (sentence := self.sentence(j))}
        sentences = list(told.values())
        if more := [names[j] for j in suspects if j not in told]:
            sentences.append(f"{'Also' if told else 'Most likely'} off: {words.names(more)}.")
        return " ".join(sentences)

    def _of_no_one(self) -> str:
        verdict = self._found.blame.verdict
        few = words.count(min(MOST_SUSPECTS, int(self._present.sum()) - 1), "station")
        text = _NO_ONE[verdict].format(few=f"up to {few}")
        if verdict == "in control":
            return text
        z, names = np.nan_to_num(self._z), self._model.stations
        far = [f"{words.quoted(names[j])} ({z[j]:+.1f} sd)" for j in np.argsort(-np.abs(z))[:3]]
        return f"{text} Furthest from their usual values: {words.listing(far)}."

    def _sentence(self, j: int) -> str:
        model, expectation = self._model, self._view.expectation
        name, reading, chart = model.watched[j], self._scaling.readings[j], self._view.chart
        expected, half = (values[j] for values in self._expected)
        unit, station = words.unit(self._units.get(name)), f"Station {words.quoted(name)}"
        verb = "averaged" if self._size > 1 else "read"
        implies, i = chart.implies(name), j - len(model.stations)
        if i >= 0 and model.relations.is_exact(i) and not implies:
            names = list(map(words.quoted, model.stations))
            formula = model.relations.formula(i, names, model.center)
            gives = f", which gives {expected:.7g}" if model.relations.slopes[i].any() else ""
            return (
                f"{station} {verb} {reading:.7g}{unit}; "
                f"throughout the reference it was {formula}{gives}{unit}."
            )
        read, should, low, high = (
            words.number(value, half) for value in (reading, expected, *self._interval[:, j])
        )
        read, should = f"{station} {verb} {read}{unit}", f"{should}{unit} ({low} to {high})"
        if implies or i >= 0:  # then its level says nothing of its range
            return f"{read}; {implies or expectation.implies_alone} {should}."
        implies = expectation.implies if self._present.sum() > 1 else expectation.implies_alone
        law = model.exact_law(phase_one=self._phase_one, size=self._size)
        if self._z[j] ** 2 > law.limit(max(self._view.chart.alpha, _RANGE), 1):
            how = f"It is {'above' if self._z[j] > 0 else 'below'} its own normal range."
        else:
            how = (
                f"It is within its own range, but out of step with {expectation.out_of_step_with}."
            )
        return f"{read}; {implies} {should}. {how}"
