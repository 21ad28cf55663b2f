"""Trying methods on rows that they have not seen."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from engine.analysis.classify.decision import Decision
from engine.analysis.classify.model import Recogniser, Training
from engine.analysis.classify.novelty import Misfits, usual_misfits
from engine.analysis.groups import Groups
from engine.stats import special
from engine.stats.arrays import Floats, Ints, Mask
from engine.stats.series.order import ages, folds

_LAGS, _WEIGHTS = (0, 1, 3), (0.3, 0.08)
_TEMPERS = np.geomspace(0.05, 1, 8)
_BEHIND = 0.1  # share of rows, after a fold, by which a method is out of the race
_TIE = 0.002


@dataclass(frozen=True)
class Candidate:
    method: str
    lags: int = 0
    weight: float = 1.0


@dataclass(frozen=True, eq=False)
class HeldOutStretch:
    test: Ints
    age: Ints  # of the test rows, which follow each other only where they did in the data
    training: Training
    _models: dict[tuple[str, int], Recogniser] = field(default_factory=dict)

    def model(self, candidate: Candidate) -> Recogniser:
        if (key := (candidate.method, candidate.lags)) not in self._models:
            self._models[key] = self.training.model(*key)
        return replace(self._models[key], weight=candidate.weight)


@dataclass(frozen=True, eq=False)
class Trials:
    """Every class is cut into `count` stretches of time; with None, each row is left out alone."""

    groups: Groups
    normal: int | None
    count: int | None
    _evidence: dict[tuple[str, int, int], Floats] = field(default_factory=dict)

    @cached_property
    def folds(self) -> list[HeldOutStretch]:
        groups, n = self.groups, len(self.groups.y)
        tests, outs = np.zeros((2, self.count or n, n), dtype=bool)
        for k in range(len(groups.names)) if self.count else ():
            own = np.flatnonzero(groups.y == k)
            for i, (test, out) in enumerate(folds(len(own), self.count or 0)):
                tests[i, own[test]], outs[i, own[out]] = True, True
        if not self.count:
            tests = outs = np.eye(n, dtype=bool)
        return [
            HeldOutStretch(np.flatnonzero(test), ages(groups.only(test).cold), self.training(~out))
            for test, out in zip(tests, outs, strict=True)
            if test.any()
        ]

    def training(self, rows: Mask | None = None) -> Training:
        part = self.groups if rows is None else self.groups.only(rows)
        return Training.of(part.filled(), part.y, part.cold, self.normal)

    def candidates(self, method: str) -> list[Candidate]:
        if method != "smoothed":
            return [Candidate(method)]
        allowed = [lags for lags in _LAGS if all(f.training.allows(lags) for f in self.folds)]
        return [Candidate(method, lags, weight) for lags in allowed for weight in _WEIGHTS]

    def evidence(self, candidate: Candidate, upto: int | None = None) -> tuple[Floats, Ints]:
        """Of the rows in the first folds, untempered, and their positions."""
        parts = []
        for i, fold in enumerate(self.folds[:upto]):
            model, key = fold.model(candidate), (candidate.method, candidate.lags, i)
            if key not in self._evidence:
                z = model.standardised(self.groups.x[fold.test])
                self._evidence[key] = model.row_evidence(z, fold.age)
            parts.append(model.summed(self._evidence[key], fold.age))
        return np.vstack(parts), np.concatenate([fold.test for fold in self.folds[:upto]])

    def temper(self, candidate: Candidate) -> float:
        """The factor on its evidence that makes held-out posteriors most honest."""
        if candidate.weight == 1:
            return 1.0
        evidence, at = self.evidence(candidate)
        own = np.arange(len(at)), self.groups.y[at]
        fits = [np.log(special.softmax(t * evidence, axis=1)[own] + 1e-4).sum() for t in _TEMPERS]
        return float(_TEMPERS[np.argmax(fits)])

    def posteriors(self, candidate: Candidate, decision: Decision) -> tuple[Floats, Ints]:
        """Held-out posteriors and decisions, in the order of the rows."""
        evidence, at = self.evidence(candidate)
        return decision(self.temper(candidate) * evidence[np.argsort(at)])

    def confusion(self, candidate: Candidate, decision: Decision) -> Ints:
        k, said = len(self.groups.names), self.posteriors(candidate, decision)[1]
        return np.bincount(self.groups.y * k + said, minlength=k * k).reshape(k, k)

    def best(self, candidates: list[Candidate], decision: Decision) -> Candidate:
        """That of least cost; the earlier one on a near tie. The hopeless are dropped early."""
        for upto in (1, 2) if len(self.groups.y) > 2_000 else ():
            tried = [self.evidence(candidate, upto) for candidate in candidates]
            right = [np.mean(e.argmax(axis=1) == self.groups.y[at]) for e, at in tried]
            behind = max(right) - _BEHIND * (3 - upto)
            candidates = [c for c, share in zip(candidates, right, strict=True) if share > behind]
        costs = np.array([decision.expected_cost(self.confusion(c, decision)) for c in candidates])
        return candidates[int(np.argmax(costs <= costs.min() + _TIE * np.median(decision.costs)))]

    def usual_misfits(self, candidate: Candidate) -> Floats:
        parts, scalable = [], self.normal is not None
        for fold in self.folds:
            model, y = fold.model(candidate), self.groups.y[fold.test]
            z = model.standardised(self.groups.x[fold.test])
            parts.append(Misfits.of(model, z, fold.age, y, scalable=scalable).lasting(fold.age))
        return usual_misfits(np.vstack(parts), self.groups.y[self.evidence(candidate)[1]])
