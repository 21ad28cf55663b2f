"""The expectation of a PCA chart: rows vary about the centre along a few principal components."""

from dataclasses import dataclass

import numpy as np

from engine.control.expectations.centre import Centre
from engine.control.expectations.expectation import Residuals
from engine.control.part import Memory
from engine.control.points import Points
from engine.stats.arrays import Floats
from engine.stats.gaussian.gaps import with_gaps_filled
from engine.stats.products import product
from engine.stored.records import Record, require_array


@dataclass(frozen=True, eq=False)
class SplitResiduals(Residuals):
    within: Floats  # (n,) T² of the scores on the components
    away: Floats  # (n,) the squared distance from the components


class _Fitted(Record, frozen=True):
    scale: Floats
    loadings: Floats
    variances: Floats


@dataclass(frozen=True, eq=False)
class Projected(Centre):
    name = "components"
    Fitted = _Fitted

    scale: Floats  # (p,) each station is divided by
    loadings: Floats  # (p, k)
    variances: Floats  # (k,)

    def residuals(self, points: Points, memory: Memory) -> SplitResiduals:
        plain = super().residuals(points, memory)
        sums = [[part.sum(axis=1) for part in self.split(chunk)] for chunk in points.chunks()]
        within, away = np.where(plain.distances.present > 0, np.hstack(sums), np.nan)
        return SplitResiduals(**vars(plain), within=within, away=away)

    def split(self, points: Points) -> tuple[Floats, Floats]:
        """Each station's part (n, p) of the T² within the components, and of the distance away."""
        d = self.model.deviations(points.finite())
        z = with_gaps_filled(d, self.model.precision) / self.scale
        scores = product(z, self.loadings)
        away = np.where(np.isnan(d), 0.0, z - product(scores, self.loadings.T))
        within = product(scores / np.sqrt(self.variances), self.loadings.T)
        return within**2, away**2

    def validate(self) -> None:
        p, k = len(self.model.stations), self.variances.size
        require_array(self.scale, p, positive=True)
        require_array(self.loadings, p, k)
        require_array(self.variances, k, positive=True)
