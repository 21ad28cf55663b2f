"""One fitted method: from readings to each row's evidence for each class."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from engine.analysis.classify.learners import Logistic, Neighbours, Tree
from engine.stats.arrays import Floats, Ints, Mask
from engine.stats.classes import bayes, related
from engine.stats.classes.bayes import Gaussians
from engine.stats.classes.related import Lagged
from engine.stats.classes.scatter import Classes
from engine.stats.gaussian.covariance import precision_of
from engine.stats.gaussian.gaps import with_gaps_filled
from engine.stats.series.order import ages
from engine.stats.series.smoothing import smooth_from_zero

METHODS = {
    "lda": "Linear (LDA)",
    "qda": "Quadratic (QDA)",
    "smoothed": "Smoothed QDA",
    "logistic": "Logistic regression",
    "tree": "Tree",
    "knn": "Nearest neighbours",
}
MOST_STATIONS = 100
FLOOR = 10.0  # the most that one row counts against a class, in log likelihood
_CHUNK_ROWS, _LEARNT_ROWS = 20_000, 6_000


@dataclass(frozen=True, eq=False)
class Training:
    """What every method learns from, worked out from the training rows alone."""

    columns: Ints
    center: Floats
    scale: Floats
    classes: Classes  # standardised
    cold: Mask  # also where the class changes

    @classmethod
    def of(cls, x: Floats, y: Ints, cold: Mask, normal: int | None) -> Training:
        """Stations are scaled by their spread in the class `normal`, or in the typical class."""
        raw = Classes.of(x, y)
        spreads = np.array([x[y == k].std(axis=0) for k in range(len(raw.counts))])
        overall = np.maximum(x.std(axis=0), 1e-300)
        scale = np.median(spreads, axis=0) if normal is None else spreads[normal]
        for other in (spreads.max(axis=0), overall):
            scale = np.where(scale > 1e-6 * overall, scale, other)
        # With many stations, those that say most by themselves.
        narrowing = np.log(overall / np.maximum(spreads, 1e-3 * scale))
        columns = np.sort(np.argsort(-np.square(narrowing).sum(axis=0))[:MOST_STATIONS])
        center = (raw.center if normal is None else raw.centers[normal])[columns]
        z = (x[:, columns] - center) / scale[columns]
        return cls(
            columns, center, scale[columns], Classes.of(z, y), cold | (np.diff(y, prepend=-1) != 0)
        )

    @cached_property
    def level(self) -> Gaussians:
        return related.levels(self.classes)

    def allows(self, lags: int) -> bool:
        size = (lags + 1) * len(self.columns)
        counts = np.bincount(self.classes.y, ages(self.cold) >= lags)
        return not lags or bool(size <= 250 and counts.min() >= max(40, 1.5 * size))

    def model(self, method: str, lags: int = 0) -> Recogniser:
        z, y = self.classes.x, self.classes.y
        model = Recogniser(method, self.columns.tolist(), self.center, self.scale, self.level)
        if method in ("lda", "qda"):
            rule = bayes.linear if method == "lda" else bayes.quadratic
            return replace(model, rule=rule(self.classes))
        if method == "smoothed":
            if not lags:
                return model
            age = ages(self.cold)
            stacks = z[related.history(age, lags)[age >= lags]].reshape(-1, (lags + 1) * z.shape[1])
            lagged = related.lagged(Classes.of(stacks, y[age >= lags]), z.shape[1])
            return replace(model, lagged=lagged)
        most = max(200, _LEARNT_ROWS // len(self.classes.counts))
        at = np.concatenate(
            [np.flatnonzero(y == k)[:: -(-n // most)] for k, n in enumerate(self.classes.counts)]
        )
        z, y = z[at], y[at]
        model = replace(model, shares=np.bincount(y) / len(y))
        if method == "logistic":
            return replace(model, logistic=Logistic.of(z, y))
        if method == "tree":
            return replace(model, tree=Tree.of(z, y))
        return replace(model, neighbours=Neighbours(z, y.tolist()))


@dataclass(frozen=True, eq=False)
class Recogniser:
    method: str
    columns: list[int]
    center: Floats
    scale: Floats
    level: Gaussians  # says what is unlike every class, whatever the method
    rule: Gaussians | None = None
    lagged: Lagged | None = None
    logistic: Logistic | None = None
    tree: Tree | None = None
    neighbours: Neighbours | None = None
    shares: Floats | None = None  # of the classes, in the rows that a learner saw
    weight: float = 1.0  # of the newest row, when smoothed
    temper: float = 1.0  # neighbouring rows repeat their evidence, so its sum overstates it

    def standardised(self, x: Floats) -> Floats:
        own = x if len(self.columns) == x.shape[1] else x[:, self.columns]
        return np.clip((own - self.center) / self.scale, -1e12, 1e12)

    def row_evidence(self, z: Floats, age: Ints) -> Floats:
        """(n, K) log likelihoods less each row's best."""
        found = np.empty((len(z), len(self.level.centers)))
        for rows, part, before in self.chunks(z, age):
            found[rows] = self._evidence(part, before)
        return found - found.max(axis=1, keepdims=True)

    def summed(self, evidence: Floats, age: Ints) -> Floats:
        """Each row's evidence with the fading evidence of those before it."""
        if self.weight == 1:
            return evidence
        floored = np.maximum(evidence, -FLOOR)
        return smooth_from_zero(floored, self.weight, age) * (self.temper / self.weight)

    def chunks(self, z: Floats, age: Ints) -> Iterator[tuple[slice, Floats, Ints]]:
        """Some rows, the part of `z` that they look back to, and their `history` within that."""
        lags = self.lagged.lags if self.lagged else 0
        for start in range(0, len(z), _CHUNK_ROWS):
            rows, first = slice(start, start + _CHUNK_ROWS), max(0, start - lags)
            before = related.history(age[first : rows.stop], lags)[start - first :]
            yield rows, z[first : rows.stop], before

    def _evidence(self, z: Floats, before: Ints) -> Floats:
        now, learner = z[before[:, 0]], self.logistic or self.tree or self.neighbours
        if learner and self.shares is not None:
            return learner.log_odds(self._without_gaps(now)) - np.log(self.shares)
        if not self.lagged:
            return (self.rule or self.level).evidence(now)
        found = np.empty((len(now), len(self.level.centers)))
        for k in range(found.shape[1]):
            errors = self.lagged.residuals(z, before, self.level, k)
            found[:, k] = self.lagged.errors.log_likelihood(errors, k)
        alone = (before[:, 0] == before[:, 1]) | np.isnan(errors).all(axis=1)
        found[alone] = self.level.evidence(now[alone])
        return found

    def _without_gaps(self, z: Floats) -> Floats:
        """Filled as the class that fits the rest of each row best would have them."""
        if not (at := np.flatnonzero(np.isnan(z).any(axis=1))).size:
            return z
        z, best = z.copy(), self.level.evidence(z[at]).argmax(axis=1)
        for k in np.unique(best):
            own, center = at[best == k], self.level.centers[k]
            z[own] = center + with_gaps_filled(
                z[own] - center, precision_of(self.level.covariances[k])
            )
        return z
