"""`engine.fit_classifier` and `engine.compare_classifiers`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from engine import words
from engine.analysis.classify.classifier import NORMAL, UNKNOWN, Classifier
from engine.analysis.classify.decision import Decision
from engine.analysis.classify.model import METHODS, MOST_STATIONS
from engine.analysis.classify.trials import Candidate, Trials
from engine.analysis.groups import By, Groups, groups_of
from engine.errors import FitError
from engine.reading import Data
from engine.stats.series.order import autocorrelation

_CELLS = 1_500_000
_LEAST_ROWS = 3
_CLEAR = 0.15
_RUN = 15  # rows that a class usually lasts, for smoothing to be worth a try
_LEAVE_ONE_OUT_ROWS = 1_000


@dataclass(frozen=True, eq=False)
class Comparison:
    """Methods judged on held-out rows. Priors and costs can change without another fit."""

    methods: list[str]
    decision: Decision
    held_out: Trials

    @property
    def classes(self) -> list[str]:
        return self.held_out.groups.names

    def deciding(self, priors: Any = None, costs: Any = None) -> Comparison:
        return replace(self, decision=self.decision.changed(self.classes, priors, costs))

    @property
    def winner(self) -> str:
        return self._best("auto").method

    def table(self) -> pl.DataFrame:
        """Per method: the share of rows right, the mean and the worst recall, and the mean cost."""
        rows = []
        for method in self.methods:
            counts = self.held_out.confusion(self._best(method), self.decision)
            recall = np.diag(counts) / counts.sum(axis=1)
            right, cost = np.trace(counts) / counts.sum(), self.decision.expected_cost(counts)
            rows.append((method, right, recall.mean(), recall.min(), cost))
        names = ["method", "right", "mean_recall", "worst_recall", "cost"]
        return pl.DataFrame(rows, names, orient="row")

    def confusion(self, method: str = "auto") -> np.ndarray:
        """Counts, with the true class in rows and the decided one in columns."""
        return self.held_out.confusion(self._best(method), self.decision)

    def recall(self, method: str = "auto") -> pl.DataFrame:
        """Per class: its rows, the share recognised, and what it is most often taken for."""
        counts = self.confusion(method)
        wrong, sizes = counts - np.diag(np.diag(counts)), counts.sum(axis=1)
        taken = [self.classes[row.argmax()] if row.any() else None for row in wrong]
        columns = {"class": self.classes, "rows": sizes, "recall": np.diag(counts) / sizes}
        return pl.DataFrame(columns | {"taken_for": pl.Series(taken, dtype=pl.String)})

    def beats_guessing(self, method: str = "auto") -> bool:
        """Whether some class is recognised clearly more often than others are taken for it."""
        counts = self.confusion(method)
        rates = counts / counts.sum(axis=1, keepdims=True)
        mistaken = (rates.sum(axis=0) - np.diag(rates)) / (len(rates) - 1)
        return bool((np.diag(rates) - mistaken).max() > _CLEAR)

    def posteriors(self, method: str = "auto") -> np.ndarray:
        """(rows, classes), each from a fit without that row."""
        return self.held_out.posteriors(self._best(method), self.decision)[0]

    def classifier(self, method: str = "auto") -> Classifier:
        """Fitted to all the rows."""
        trials, best = self.held_out, self._best(method)
        groups, counts = trials.groups, trials.confusion(best, self.decision)
        model = trials.training().model(best.method, best.lags)
        model = replace(model, weight=best.weight, temper=trials.temper(best))
        chosen = method == "auto" and len(self.methods) > 1
        among = f", the best of {len(self.methods)} methods," if chosen else ""
        notes = [
            f"{METHODS[best.method]}{among} gets {np.trace(counts) / counts.sum():.1%} of held-out "
            f"rows right, over {len(groups.names)} classes.",
            *groups.notes,
        ]
        if not self.beats_guessing(method):
            notes[0] += " That is little better than guessing."
        if len(groups.stations) > MOST_STATIONS:
            notes.append(f"It uses the {MOST_STATIONS} stations that tell the classes apart best.")
        if model.logistic and model.logistic.penalised:
            notes.append(
                "Its coefficients have a ridge, as rows are few or classes do not overlap."
            )
        return Classifier(
            groups.names,
            [groups.stations[j] for j in model.columns],
            replace(model, columns=list(range(len(model.columns)))),
            self.decision,
            trials.usual_misfits(best),
            _inertia(groups)[model.columns],
            groups.gap,
            groups.layout,
            notes,
        )

    def _best(self, method: str) -> Candidate:
        if method not in ("auto", *self.methods):
            raise FitError(
                f"{method!r} was not compared; choose from {words.listing(self.methods)}."
            )
        methods = self.methods if method == "auto" else [method]
        return self.held_out.best(
            [c for m in methods for c in self.held_out.candidates(m)], self.decision
        )


def compare_classifiers(
    data: Data | Mapping[str, Data],
    by: By = None,
    *,
    normal: Data | None = None,
    methods: Sequence[str] | None = None,
    priors: Any = None,
    costs: Any = None,
    stations: Sequence[str] | None = None,
    folds: int | None = 5,
) -> Comparison:
    """Try the `methods`, by default all that suit the rows; `folds=None` leaves out one row."""
    if unknown := [method for method in methods or () if method not in METHODS]:
        raise FitError(
            f"There is no method {unknown[0]!r}; choose from auto, {words.listing(METHODS)}."
        )
    more = None if normal is None else {NORMAL: normal}
    groups = groups_of(data, by, stations, more=more, cells=_CELLS)
    names, sizes = groups.names, np.bincount(groups.y)
    if UNKNOWN in names:
        raise FitError(
            f"The label '{UNKNOWN}' is kept for rows unlike every class; rename that class."
        )
    if few := [name for name, size in zip(names, sizes, strict=True) if size < _LEAST_ROWS]:
        raise FitError(
            f"A class needs {_LEAST_ROWS} rows or more, unlike {words.names(few)}; add examples, "
            "or leave it out."
        )
    if not (folds in range(3, 51) or (folds is None and len(groups.y) <= _LEAVE_ONE_OUT_ROWS)):
        raise FitError(
            f"There can be 3 to 50 folds, not {folds!r}; None takes up to "
            f"{_LEAVE_ONE_OUT_ROWS:,} rows."
        )
    if methods is None:
        methods = [m for m in METHODS if m != "smoothed" or (folds and _in_time_order(groups))]
    # How long a file is says nothing of how often its class occurs.
    usual = np.ones(len(names)) if by is None or more else 1.0 * groups.sizes
    decision = Decision(usual / usual.sum(), 1 - np.eye(len(names))).changed(names, priors, costs)
    trials = Trials(groups, names.index(NORMAL) if NORMAL in names else None, folds)
    return Comparison(list(methods), decision, trials)


def fit_classifier(
    data: Data | Mapping[str, Data],
    by: By = None,
    *,
    normal: Data | None = None,
    method: str = "auto",
    priors: Any = None,
    costs: Any = None,
    stations: Sequence[str] | None = None,
) -> Classifier:
    """Learn to tell known faults apart.

    data: a dict of each class's data; or one table, with `by`.
    by: its column of labels, a label per row, or each class's stretches as (first row, last row).
    normal: normal operation, which becomes the class "normal".
    method: "auto", "lda", "qda", "smoothed", "logistic", "tree" or "knn".
    priors: by default the classes' shares of one table, and equal for separate files.
    costs: `costs[true][decided]`; by default every mistake costs 1.
    """
    methods = None if method == "auto" else [method]
    return compare_classifiers(
        data, by, normal=normal, methods=methods, priors=priors, costs=costs, stations=stations
    ).classifier()


def _in_time_order(groups: Groups) -> bool:
    """Samples sorted by class are not: it takes times, or rows that resemble their neighbours."""
    runs = np.count_nonzero(groups.cold | (np.diff(groups.y, prepend=-1) != 0))
    chance = 4.5 / np.sqrt(len(groups.y))
    follows = groups.gap is not None or np.quantile(_inertia(groups), 0.8) > max(0.3, chance)
    return bool(follows and len(groups.y) >= _RUN * runs and groups.sizes.min() >= 2 * _RUN)


def _inertia(groups: Groups) -> np.ndarray:
    """Each station's correlation with its last reading, in the typical class."""
    each = [
        autocorrelation(groups.x[groups.y == k][:2_000], 1)[1] for k in range(len(groups.names))
    ]
    return np.median(each, axis=0)
