"""How the stations vary together in control: a Gaussian model, and their exact relations."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np

from engine.control.points import Points
from engine.control.relations import NO_RELATIONS, Relations
from engine.stats.arrays import Floats, Ints
from engine.stats.gaussian.covariance import precision_of
from engine.stats.gaussian.distances import Distances, distances
from engine.stats.limits.laws import HeavyLaw, Law
from engine.stats.limits.tails import Tails, size_ratios

Estimator = Literal["sample", "successive", "pooled", "known", "held out"]


@dataclass(frozen=True, eq=False)
class Calibration:
    """How T² and its terms behaved in rows that were held out of the fit."""

    t2: Tails
    terms: HeavyLaw

    @classmethod
    def of(cls, t2: Floats, terms: Floats, own_t2: Floats, widen: float = 1.0) -> Calibration:
        """From held-out T² (n,) and terms (n, p), and the T² of the fit's own rows."""
        return cls(
            Tails.of(widen * t2, widen * own_t2, terms.shape[1]), HeavyLaw.matched(terms, t2)
        )


@dataclass(frozen=True, eq=False)
class Model:
    """The p linearly independent stations, in their own units, and the q that depend on them.

    Where a method takes `phase_one`, that says whether the row was part of the reference.
    """

    stations: tuple[str, ...]
    center: Floats
    covariance: Floats
    estimator: Estimator
    rows: float | None  # behind the centre; None if it is known
    dof: float | None  # of the covariance; None if it is known
    simulated: Floats | None = None  # (2, p) limits of reference and new rows, if no law is exact
    calibration: Calibration | None = None
    relations: Relations = NO_RELATIONS

    @cached_property
    def watched(self) -> tuple[str, ...]:
        """All p + q stations, in the order that readings are given in."""
        return self.stations + self.relations.stations

    @cached_property
    def precision(self) -> Floats:
        return precision_of(self.covariance)

    @cached_property
    def scale(self) -> Floats:
        return np.sqrt(np.diag(self.covariance))

    def subset(self, at: Ints) -> Model:
        """Of those independent stations alone."""
        return replace(
            self,
            stations=tuple(self.stations[j] for j in at),
            center=self.center[at],
            covariance=self.covariance[np.ix_(at, at)],
            relations=NO_RELATIONS,
        )

    def independent(self, x: Floats) -> Floats:
        """(n, p) the independent stations, from readings (n, p + q)."""
        return self.relations.stand_in(x, self.center)

    def deviations(self, x: Floats, size: int | Ints = 1) -> Floats:
        """(n, p) from the centre, with means of `size` rows scaled to vary as one row does."""
        return (self.independent(x) - self.center) * np.sqrt(size).reshape(-1, 1)

    def strain(self, x: Floats) -> Floats:
        """(n, q) each exact relation's error over its tolerance."""
        return self.relations.strain(x, self.center)

    def distances(self, points: Points, *, shares: bool = False) -> Distances:
        """T² about the centre, block by block, so that a large input is never copied whole."""

        def rows(start: int, stop: int) -> Floats:
            return self.independent(points.block(start, stop))

        return distances(rows, len(points), self.center, self.precision, shares=shares)

    def misfit(self, points: Points) -> Floats:
        """(n,) T² per station, plus the strain of a broken relation; infinite for an empty row."""
        worst = [self.strain(part.finite()).max(axis=1, initial=0.0) for part in points.chunks()]
        strain = np.concatenate([np.empty(0), *worst])
        misfit = self.distances(points).t2 / len(self.stations) + np.where(strain > 1, strain, 0.0)
        return np.nan_to_num(misfit, nan=np.inf)

    def law(self, *, phase_one: bool, size: int | Ints = 1) -> Law:
        """The law of the MYT terms of a row, or of a subgroup of `size` rows."""
        return (
            self.calibration.terms
            if self.calibration
            else self.exact_law(phase_one=phase_one, size=size)
        )

    def exact_law(self, *, phase_one: bool, size: int | Ints = 1) -> Law:
        """The law of T² and its terms, were the rows independent and Gaussian."""
        if self.rows is None:
            return Law(self.dof)
        share = size / self.rows
        return Law(
            self.dof,
            1 - share if phase_one else 1 + share,
            phase_one and self.estimator == "sample",
        )

    def limits(self, alpha: float, *, phase_one: bool = False, size: int = 1) -> Floats:
        """(p,) the T² limit when 1 to p stations are present."""
        if (key := (alpha, phase_one, size)) not in self._known_limits:
            self._known_limits[key] = self._limits(*key)
        return self._known_limits[key]

    def _limits(self, alpha: float, phase_one: bool, size: int) -> Floats:
        if self.simulated is not None:
            return self.simulated[0 if phase_one else 1]
        if self.calibration:
            return (
                self.calibration.t2.limit(alpha, phase_one=phase_one)
                * size_ratios(len(self.stations))[1:]
            )
        return self.law(phase_one=phase_one, size=size).limit(
            alpha, np.arange(1, len(self.stations) + 1)
        )

    @cached_property
    def _known_limits(self) -> dict[tuple[float, bool, int], Floats]:
        return {}
