"""How far each station's smoothed residual and level stray in a healthy reference."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from engine.stats import special
from engine.stats.arrays import Floats
from engine.stats.gaussian.covariance import correlation_of, covariance_of, imputed, precision_of
from engine.stats.limits.tails import Tail
from engine.stats.series import drift
from engine.stats.series.held_out import best_shape, fold_moments, shrunk
from engine.stats.series.order import autocorrelation_time, inertia
from engine.stats.series.smoothing import smooth

WEIGHT = 0.2  # of the newest row
_USUAL_ALPHA, _RATE = 0.0027, 0.004  # the share of rows past any drift limit, at that alpha
_SHRINK = 0.05  # without it, a biased station and its twin look equally guilty
# In sd. On the simulated processes of the benchmarks, ramps and shifts are missed with wider ones.
_WIDEST_APART, _WIDEST_LEVEL = 10.75, 7.75
_BEYOND_SEEN = 1.5  # times the furthest in the reference, which a limit may always reach
_LEAST_DOF = 1
_MEAN_CHANCE = 0.005  # to either side, so that 99% of references are within their `mean_error`


@dataclass(frozen=True, eq=False)
class DriftScale:
    """Arrays of 2p hold the residuals given the other stations, then the levels."""

    precision: Floats  # (p, p) of the standardised stations, shrunk
    spreads: Floats  # (2p,) each is divided by, before it is clipped and smoothed
    sds: Floats  # (2p,) of the smoothed values in the reference
    dofs: Floats  # (2p,) independent values behind each sd
    widest: Floats  # (2p,) no limit goes past this, however little the reference pins down
    tails: list[Tail]  # (2p,) of the smoothed squares

    @classmethod
    def of(cls, z: Floats, alpha: float, *, in_order: bool) -> DriftScale:
        """From standardised rows (n, p), which resemble their neighbours if `in_order`."""
        p, filled = z.shape[1], imputed(z)
        reach = np.maximum(2.5 * np.quantile(np.abs(filled), 0.9, axis=0), 1.0)
        filled = np.clip(filled, -reach, reach)
        shape = best_shape(filled, in_order=True) if in_order else np.asarray
        shrink = max(_SHRINK, min(0.5, p / len(z) / 2))

        def precision_from(covariance: Floats) -> Floats:
            return precision_of(shrunk(shape(covariance), np.eye(p), shrink))

        apart = [
            drift.residuals(z[fold.test] - fold.center, precision_from(fold.covariance))
            for fold in fold_moments(filled)
        ]
        raw = np.nan_to_num(np.hstack([np.vstack(apart), z]))
        present = np.tile(np.maximum(np.mean(~np.isnan(z), axis=0), 0.01), 2)
        spread = np.maximum(np.sqrt(np.mean(raw**2, axis=0) / present), 1e-6)
        # Spikes that were too mild to leave out of the fit should not hide a drift.
        spread = np.clip(np.quantile(np.abs(raw), 0.9, axis=0) / 1.5 / present, spread / 3, spread)
        scaled = np.clip(raw / spread, -drift.CLIP, drift.CLIP)
        s = smooth(np.where(np.tile(np.isnan(z), 2), np.nan, scaled), WEIGHT, np.zeros(2 * p))
        dofs = _LEAST_DOF + len(s) * present / _rows_per_value(z, raw, s)
        widest = np.maximum(
            np.repeat([_WIDEST_APART, _WIDEST_LEVEL], p), _BEYOND_SEEN * np.abs(s).max(axis=0)
        )
        sds = np.maximum(np.sqrt(np.mean(s**2, axis=0)), 0.25)
        precision = precision_from(correlation_of(covariance_of(filled) + 1e-9 * np.eye(p)))

        def widened(by: Floats) -> DriftScale:
            tails = [Tail.of(column**2) for column in (s / by).T]
            most = np.minimum(widest, (drift.CLIP - 0.5) * by) / by
            return cls(precision, spread * by, sds / by, dofs, most, tails)

        # Clipping must leave room above every limit.
        limits = widened(widest).limits(alpha) * widest
        return widened(np.maximum(1.0, limits / (drift.CLIP / 2)))

    def limits(self, alpha: float) -> Floats:
        """(2p,) of the smoothed values."""
        # Far tails of smoothed values are poorly known, so the share falls faster than alpha.
        each = _RATE * min(alpha / _USUAL_ALPHA, 1.0) ** 2 / len(self.sds)
        student = -special.stdtrit(self.dofs, each / 2) * np.sqrt(1 + 1 / self.dofs) * self.sds
        seen = np.sqrt([tail.limit(each) for tail in self.tails])
        return np.minimum(np.maximum(student, seen), self.widest)

    @property
    def worth(self) -> Floats:
        """(p,) independent values behind each residual's mean: half of those behind its sd."""
        return self.dofs[: len(self.precision)] / 2

    @cached_property
    def mean_error(self) -> Floats:
        """(p,) how far each residual's mean in the reference may be out, in sd of its smoothed."""
        return -special.stdtrit(self.worth, _MEAN_CHANCE) / np.sqrt(self.worth)

    @cached_property
    def wander(self) -> Floats:
        """(p,) how much more of a level's variance outlasts smoothing than of its residual's.

        The residual's is taken as `precision` has it, which is far too much for a station's twin.
        """
        residual, level = np.split(self.sds * self.spreads, 2)
        return np.maximum((level / residual) ** 2 / np.diag(self.precision), 1.0)

    @cached_property
    def spill(self) -> drift.Spill:
        return drift.Spill.of(self.precision, self.spreads[: len(self.precision)])


def _rows_per_value(z: Floats, raw: Floats, smoothed: Floats) -> Floats:
    """(2p,) how many rows give one independent value of the variance of each smoothed column.

    A variance is pinned down twice as fast as a mean. But where a smooth series happens to vary
    little, its inertia is underestimated too, and that of the other stations is a guide.
    """
    p = z.shape[1]
    slow = np.maximum(inertia(raw), np.tile(np.minimum(inertia(z), 4 * inertia(raw[:, :p])), 2))
    slow = np.maximum(slow, np.minimum(np.median(inertia(z)), 3 * slow))
    return np.maximum(autocorrelation_time(smoothed) / 2, 1.5 * slow)
