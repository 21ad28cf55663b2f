"""A fitted classifier."""

from dataclasses import dataclass, field, replace
from typing import Any, Unpack

import numpy as np
import polars as pl

from engine import words
from engine.analysis.classify.decision import Decision
from engine.analysis.classify.model import Recogniser
from engine.analysis.classify.novelty import unlike_all
from engine.analysis.classify.record import FORMAT, ClassifierRecord
from engine.control.continuity import cold_rows
from engine.control.points import Points, labelled, points_of
from engine.errors import FitError, ScoreError
from engine.reading import Data, Layout, ReadOptions, Table, read
from engine.stats.arrays import Floats, Ints
from engine.stats.series.order import ages, autocorrelation
from engine.stored import files
from engine.stored.records import converted, recorded, require

NORMAL, UNKNOWN = "normal", "unknown"
_CHUNK_ROWS = 50_000
_REMEMBERED_ROWS = 800  # further back, a row's weight is below rounding
_EVENT_ROWS = 2_000


@dataclass(frozen=True, eq=False)
class Classifier:
    """Make one with `engine.fit_classifier` or `engine.load_classifier`."""

    classes: list[str]
    stations: list[str]
    model: Recogniser = field(repr=False)
    decision: Decision = field(repr=False)
    usual_misfits: Floats = field(repr=False)
    inertia: Floats = field(repr=False)  # each station's correlation with its last reading
    gap: int | None = field(repr=False)
    layout: Layout = field(repr=False)
    notes: list[str]

    @property
    def method(self) -> str:
        return self.model.method

    def deciding(self, priors: Any = None, costs: Any = None) -> Classifier:
        """A copy with other priors or costs."""
        return replace(self, decision=self.decision.changed(self.classes, priors, costs))

    def read(self, data: Data, **options: Unpack[ReadOptions]) -> Table:
        return read(data, like=self.layout, **options)

    def predict(self, data: Data, *, ordered: bool | None = None) -> pl.DataFrame:
        """A row per table row: row, time, label, confidence, nearest.

        `confidence` is the label's probability. For a row unlike every class the label is "unknown"
        and the confidence 0; `nearest` is what it would otherwise be. A row's label rests on it and
        on earlier rows only. `ordered=False` says that the rows are independent samples.
        """
        points = self._points(data)
        return labelled(points, self._labels(points, ordered))

    def posteriors(self, data: Data, *, ordered: bool | None = None) -> pl.DataFrame:
        """A column per class."""
        posterior = self._judged(self._points(data), ordered)[0]
        return pl.DataFrame(posterior, self.classes, orient="row", nan_to_null=True)

    def recognise(self, data: Data, events: pl.DataFrame) -> pl.DataFrame:
        """The `events` with `likely_fault`, most of their rows' label, and `likely_share`."""
        points, found = self._points(data), []
        for first, last in events.select("start_row", "end_row").iter_rows():
            rows = points[first - 1 : min(last, first + _EVENT_ROWS)]
            labels = self._labels(rows, True)["label"].drop_nulls()
            # An event bridges rows that are back to normal; they say nothing of its cause.
            faulty = labels.filter(labels != NORMAL)
            labels = faulty if 4 * len(faulty) >= len(labels) else labels
            shares = labels.value_counts(normalize=True).sort("proportion", "label")
            found.append(shares.row(-1) if len(labels) else (None, None))
        schema = {"likely_fault": pl.String, "likely_share": pl.Float64}
        return events.hstack(pl.DataFrame(found, schema, orient="row"))

    def coefficients(self) -> pl.DataFrame:
        """Of logistic regression: log odds against the first class, in the stations' units."""
        if not (logistic := self.model.logistic):
            raise FitError(f"Coefficients belong to the method 'logistic', not {self.method!r}.")
        slopes = logistic.weights[1:] / self.model.scale[:, None]
        weights = np.vstack([logistic.weights[0] - self.model.center @ slopes, slopes])
        columns = dict(zip(self.classes[1:], weights.T[1:], strict=True))
        return pl.DataFrame({"term": ["(intercept)", *self.stations]} | columns)

    def save(self, path: files.PathLike) -> None:
        files.save(path, self.to_json())

    def to_json(self) -> bytes:
        return FORMAT.encode(recorded(self, ClassifierRecord))

    def _points(self, data: Data) -> Points:
        table = self.read(data)
        if not len(table):
            raise ScoreError("The data has no rows to classify.")
        return points_of(table, self.stations, needed_by="the classifier")

    def _labels(self, points: Points, ordered: bool | None) -> pl.DataFrame:
        posterior, said, unlike = self._judged(points, ordered)
        confidence = np.where(unlike, 0.0, posterior[np.arange(len(said)), said])
        names, empty = pl.Series([*self.classes, UNKNOWN, None]), np.isnan(confidence)
        label = np.where(unlike, len(self.classes), said)
        columns = {
            "label": names.gather(np.where(empty, len(names) - 1, label)),
            "confidence": confidence,
            "nearest": names.gather(np.where(empty, len(names) - 1, said)),
        }
        return pl.DataFrame(columns, nan_to_null=True)

    def _judged(self, points: Points, ordered: bool | None) -> tuple[Floats, Ints, np.ndarray]:
        model, parts = self.model, []
        ordered = model.weight < 1 and (self._follow(points) if ordered is None else ordered)
        cold = cold_rows(points, self.gap) | (not ordered)
        for start in range(0, len(points), _CHUNK_ROWS):
            rows = slice(max(0, start - _REMEMBERED_ROWS * ordered), start + _CHUNK_ROWS)
            z, age = model.standardised(points[rows].finite()), ages(cold[rows])
            evidence, empty = model.row_evidence(z, age), np.isnan(z).all(axis=1)
            evidence[empty] = 0.0
            summed = model.summed(evidence, age)
            posterior, said = self.decision(summed)
            unlike = unlike_all(
                model,
                self.usual_misfits,
                z,
                age,
                evidence,
                summed.argmax(axis=1),
                scalable=NORMAL in self.classes,
            )
            posterior[empty] = np.nan
            parts.append(
                [part[start - rows.start :] for part in (posterior, said, unlike & ~empty)]
            )
        posterior, said, unlike = (np.concatenate(part) for part in zip(*parts, strict=True))
        return posterior, said, unlike

    def _follow(self, points: Points) -> bool:
        """Without times, rows count as shuffled if the slow stations have lost their inertia."""
        slow = self.inertia > 0.3
        if points.time is not None or len(points) < 20 or not slow.any():
            return True
        x = points[:500].finite()[:, slow]
        return bool(np.median(autocorrelation(x, 1)[1] / self.inertia[slow]) > 0.25)


def load_classifier(source: files.PathLike | bytes) -> Classifier:
    """Open a file written by `Classifier.save`, from a path or from its bytes."""
    return FORMAT.load(source, _restored)


def _restored(record: ClassifierRecord) -> Classifier:
    """Tried on a few made-up rows, since a probability of NaN would pass for an empty row."""
    classifier, row = converted(record, Classifier), np.zeros(len(record.stations))
    row[classifier.model.columns] = classifier.model.center
    posterior = classifier._judged(Points(np.tile(row, (8, 1)), np.arange(1, 9)), True)[0]
    require(np.isfinite(posterior).all(), "it cannot label a row")
    return classifier


def likeness(fault: str | None, share: float | None) -> str:
    """A sentence for an event's `likely_fault` and `likely_share`."""
    if fault is None:
        return ""
    if fault == NORMAL:
        return "It resembles normal operation more than any known fault."
    if fault == UNKNOWN:
        return "It is unlike every known fault."
    return f"It looks like {words.quoted(fault)} ({share:.0%} of its rows)."
