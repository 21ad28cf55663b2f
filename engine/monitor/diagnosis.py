"""Which stations are wrong in a point or an event, and what they should have read."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from engine import words
from engine.errors import ScoreError
from engine.monitor.blame import Blamed, blame, errors_chart
from engine.monitor.chart import Chart
from engine.monitor.points import Points
from engine.stats import myt
from engine.stats.arrays import Floats, Mask
from engine.stats.limits import Law
from engine.stats.suspects import MOST_SUSPECTS, Blame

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
    """One row, or one event shown at a row where its suspects are clear."""

    row: int
    _chart: Chart
    _units: dict[str, str]
    _readings: Floats  # (p + q,) in the order of the chart's stations
    _blame: Blame
    _size: int = 1
    _own: bool = False
    _whole: Chart | None = None  # where `_chart` is that of the forecast errors

    @classmethod
    def of(
        cls, chart: Chart, units: dict[str, str], points: Points, *, signal: bool
    ) -> "Diagnosis":
        """Of one point, or of the out-of-control points of one event."""
        found = blame(chart, points) if signal else Blamed(Blame((), "in control"), 0)
        return cls.showing(chart, units, points, found)

    @classmethod
    def showing(
        cls, chart: Chart, units: dict[str, str], points: Points, found: Blamed
    ) -> "Diagnosis":
        row, x, kind = int(points.rows[found.at]), points.finite()[found.at], points.kind(found.at)
        if not found.forecast or points.forecast is None:
            return cls(row, chart, units, x, found.blame, *kind)
        view = errors_chart(chart)
        view = replace(view, model=replace(view.model, center=points.forecast[found.at]))
        return cls(row, view, units, chart.modelled(x[None])[0], found.blame, *kind, chart)

    @cached_property
    def suspects(self) -> list[str]:
        """The stations to blame, worst first. There may be none."""
        return [self._chart.stations[j] for j in self._blame.suspects]

    @cached_property
    def summary(self) -> str:
        if np.isnan(self._readings).all():
            return "There are no readings in this row, so it cannot be judged."
        if self._blame.suspects:
            # An event's lesser suspects need not show in the row that it quotes.
            (first, *rest), (expected, half) = self._blame.suspects, self._expected
            shown = [first, *(j for j in rest if abs(self._readings[j] - expected[j]) > half[j])]
            told = [self._sentence(j) for j in shown[:_TOLD]]
            more = [self._chart.stations[j] for j in rest if j not in shown[:_TOLD]]
            return " ".join(told + [f"Also off: {words.names(more)}."] * bool(more))
        few = words.count(min(MOST_SUSPECTS, int(self._present.sum()) - 1), "station")
        text = _NO_ONE[self._blame.verdict].format(few=f"up to {few}")
        if self._blame.verdict == "in control":
            return text
        z = np.nan_to_num(self._z)
        names = self._chart.model.stations
        far = [f"{words.quoted(names[j])} ({z[j]:+.1f} sd)" for j in np.argsort(-np.abs(z))[:3]]
        return f"{text} Furthest from their usual values: {words.listing(far)}."

    @cached_property
    def stations(self) -> pl.DataFrame:
        """A row per station: the suspects, then the others by contribution."""
        chart, model = self._chart, self._chart.model
        alone, given_all = myt.unconditional(self._d, model.covariance), self._given(self._present)
        t2 = np.nanmax(given_all.value + given_all.given_t2, initial=0.0)
        columns = {
            "contribution": given_all.value / (t2 or 1.0),
            "z": self._z,
            "expected_given_all": model.center + given_all.predicted / np.sqrt(self._size),
        }
        exact = model.exact_law(own=self._own, size=self._size)
        for name, terms, law in (
            ("conditional", given_all, self._law),
            ("unconditional", alone, exact),
        ):
            columns[name] = terms.value
            columns[f"{name}_limit"] = terms.limit(law, chart.alpha)
            columns[f"{name}_p"] = terms.p_value(law)
        expected, half = self._expected
        linked = np.full(len(chart.stations) - len(model.stations), np.nan)
        frame = pl.DataFrame(
            {
                "station": chart.stations,
                "suspect": [name in self.suspects for name in chart.stations],
                "reading": self._readings,
                "expected": expected,
                "low": expected - half,
                "high": expected + half,
                "unit": pl.Series(map(self._units.get, chart.stations), dtype=pl.String),
            }
            | {name: np.append(column, linked) for name, column in columns.items()},
            nan_to_null=True,
        )
        share = frame["contribution"].fill_null(-1.0).to_numpy()
        rest = [
            j for j in np.argsort(-share, kind="stable").tolist() if j not in self._blame.suspects
        ]
        return frame[[*self._blame.suspects, *rest]]

    def terms(self, order: Sequence[str] | None = None) -> pl.DataFrame:
        """The MYT terms of the stations in `order`, each given those before it.

        `t2` is their running sum: the T² of the stations so far. The default is every station
        with a reading.
        """
        model = self._chart.model
        usable = [name for name, ok in zip(model.stations, self._present, strict=True) if ok]
        order = usable if order is None else [order] if isinstance(order, str) else list(order)
        found = words.match_names(order, usable)
        if len(found) < len(order) or not order:
            wrong = [name for name in order if name not in found or order.count(name) > 1]
            raise ScoreError(
                f"Cannot order by {words.names(dict.fromkeys(wrong)) or 'nothing'}; name each "
                f"station once, from those in this row's T²: {words.names(usable)}."
            )
        at = [model.stations.index(name) for name in found.values()]
        terms = myt.sequential(self._d[at], model.covariance[np.ix_(at, at)])
        return pl.DataFrame(
            {
                "station": list(found.values()),
                "given": terms.given,
                "term": terms.value,
                "limit": terms.limit(self._law, self._chart.alpha),
                "p_value": terms.p_value(self._law),
                "t2": np.cumsum(terms.value),
                "t2_limit": self._limits[: len(at)],
            }
        )

    def band(self, station: str, points: Points) -> tuple[Floats, Floats]:
        """A station's expected value and half-width at each of the `points`.

        The suspects are not used to predict it.
        """
        chart, model = self._whole or self._chart, self._chart.model
        j, p, x = chart.stations.index(station), len(model.stations), points.finite()
        if chart.links and j >= p:
            implied = chart.links.implied(chart.deviations(x))[:, j - p]
            return implied, np.full(len(x), chart.links.tolerance[j - p])
        forecast = chart.forecast(points, None, np.arange(len(x))) if self._whole else None
        center = model.center[None] if forecast is None else forecast
        root, innocent = np.sqrt(self._size), ~np.isin(np.arange(p), self._blame.suspects)
        terms = myt.along_rows((chart.modelled(x) - center) * root, model.precision, j, innocent)
        predicted, half = terms.interval(model.law(own=False, size=self._size), LEVEL)
        return center[:, j] + predicted / root, half / root

    @cached_property
    def _z(self) -> Floats:
        """Each station against its own usual level."""
        model = (self._whole or self._chart).model
        if self._whole:
            return (self._readings - model.center) / model.scale
        return self._d / model.scale

    @cached_property
    def _d(self) -> Floats:
        return self._chart.deviations(self._readings[None], self._size)[0]

    @property
    def _present(self) -> Mask:
        return ~np.isnan(self._d)

    @property
    def _law(self) -> Law:
        return self._chart.model.law(own=self._own, size=self._size)

    @property
    def _limits(self) -> Floats:
        return self._chart.limits(own=self._own, size=self._size)

    def _given(self, trusted: Mask) -> myt.Terms:
        return myt.conditional(self._d, self._chart.model.precision, trusted)

    @cached_property
    def _expected(self) -> tuple[Floats, Floats]:
        """Every station's expected value given the innocent others, and its half-width."""
        model, links, root = self._chart.model, self._chart.links, np.sqrt(self._size)
        innocent = self._present & ~np.isin(np.arange(len(self._d)), self._blame.suspects)
        predicted, half = self._given(innocent).interval(self._law, LEVEL)
        expected, half = model.center + predicted / root, half / root
        if not links:
            return expected, half
        implied = links.implied(np.where(innocent, self._d, predicted)[None] / root)[0]
        return np.append(expected, implied), np.append(half, links.tolerance)

    def _sentence(self, j: int) -> str:
        chart, model = self._chart, self._chart.model
        name, reading, (expected, half) = (
            chart.stations[j],
            self._readings[j],
            (part[j] for part in self._expected),
        )
        unit = f" {self._units[name]}" if name in self._units else ""
        verb = "averaged" if self._size > 1 else "read"
        if np.isnan(reading):
            return f"Station {words.quoted(name)} is off, but has no reading in row {self.row:,}."
        if chart.links and (i := j - len(model.stations)) >= 0:
            formula = chart.links.formula(i, list(map(words.quoted, model.stations)), model.center)
            gives = f", which gives {expected:.7g}" if chart.links.slopes[i].any() else ""
            return (
                f"Station {words.quoted(name)} {verb} {reading:.7g}{unit}; "
                f"throughout the reference it was {formula}{gives}{unit}."
            )
        read, should, low, high = (
            words.number(value, half)
            for value in (reading, expected, expected - half, expected + half)
        )
        others = "the other stations imply" if self._present.sum() > 1 else "the reference implies"
        z, level = self._z[j], self._whole or chart
        if self._whole:
            others = "its last readings" + " and the other stations" * (len(self._d) > 1) + " imply"
        if z**2 > level.model.exact_law(own=self._own, size=self._size).limit(
            max(level.alpha, _RANGE), 1
        ):
            kind = f"It is {'above' if z > 0 else 'below'} its own normal range."
        elif self._whole:
            kind = "It is within its own range, but out of step with those."
        else:
            kind = "It is within its own range, but out of step with the others."
        return (
            f"Station {words.quoted(name)} {verb} {read}{unit}; "
            f"{others} {should}{unit} ({low} to {high}). {kind}"
        )
