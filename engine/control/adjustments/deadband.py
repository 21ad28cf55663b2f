"""Deviations that are too small to matter, or that rounding alone could have made."""

from dataclasses import dataclass

import numpy as np

from engine.control.adjustments.adjustment import Adjusted, Adjustment
from engine.control.part import Memory
from engine.control.points import Points
from engine.stats.arrays import Floats, Ints
from engine.stats.gaussian.gaps import with_gaps_filled
from engine.stats.rounding import decimal_step
from engine.stored.records import Record, require_array, require_covariance


class _Fitted(Record, frozen=True):
    stations: tuple[str, ...]
    center: Floats
    precision: Floats
    widths: Floats
    roundings: Floats


@dataclass(frozen=True, eq=False)
class Deadband(Adjustment):
    """Each station in turn is moved towards what the others imply, by at most its deadband.

    No such move raises T². Where stations agree so closely that rounding would set them apart,
    a row with fewer decimals than the reference had gets half of its last decimal as well.
    """

    name = "deadband"
    Fitted = _Fitted

    center: Floats
    precision: Floats
    widths: Floats
    roundings: Floats  # (2, p) the steps allowed for: above the first, up to the second

    def adjusted(self, points: Points, at: Ints, memory: Memory) -> Adjusted:
        (finest, coarsest), widths = self.roundings, np.tile(self.widths, (len(points), 1))
        if (close := coarsest > finest).any():
            step = decimal_step(points.readings()[:, at[close]])[:, None]
            widths += np.where((step > finest) & (step <= coarsest), step / 2, 0.0)
        if not widths.any():
            return Adjusted(points.moved(at[:0], widths[:, :0]), memory)
        d = points.finite()[:, at] - self.center
        g, moves = np.vecmat(with_gaps_filled(d, self.precision), self.precision), np.zeros(d.shape)
        for j in np.flatnonzero(widths.any(axis=0)):
            residual = np.where(np.isnan(d[:, j]), 0.0, g[:, j] / self.precision[j, j])
            moves[:, j] = np.clip(residual, -widths[:, j], widths[:, j])
            g -= moves[:, j, None] * self.precision[j]
        return Adjusted(points.moved(at, -moves), memory)

    def validate(self) -> None:
        p = len(self.stations)
        require_covariance(self.precision, p)
        require_array(self.center, p)
        require_array(self.widths + 1, p, positive=True)
        require_array(self.roundings, 2, p)
