"""A station whose smoothed reading has moved.

Lags learn a lasting bias, so each station is smoothed twice: less what the other stations imply,
and less its own usual level. The second is the backstop for shifts that stations share, and for
stations that the others say little about.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from engine import words
from engine.control.checks.check import Lesson
from engine.control.checks.station_check import StationCheck
from engine.control.model_record import TailRecord
from engine.control.part import Memory
from engine.stats.arrays import Floats, Ints, Mask
from engine.stats.series import drift
from engine.stats.series.drift_scale import WEIGHT, DriftScale
from engine.stats.series.smoothing import smooth
from engine.stored.records import Record, require, require_array, require_covariance

STRONG_ROWS = 3  # beyond the limit, one after another, that make a drift
_SLACK = 1.5  # sd; a station within this of its limit counts towards a process-wide change
_PINNED = 7  # independent values, with fewer of which a station's level is poorly known


@dataclass(frozen=True, eq=False)
class Drifting:
    """Some rows as the drift check sees them, with some stations set aside."""

    apart: Floats  # (n, p) the smoothed residuals, given the stations that are not aside
    ratios: Floats  # (n, p) signed, to the limits; 0 for a station that another explains
    many: Floats  # (n,) the worst ratio where too many stations are off to blame any; else 0


class _ScaleRecord(Record, frozen=True):
    precision: Floats
    spreads: Floats
    sds: Floats
    dofs: Floats
    widest: Floats
    tails: list[TailRecord]


class _Fitted(Record, frozen=True):
    usual: _ScaleRecord


@dataclass(frozen=True, eq=False)
class Drift(StationCheck):
    """It remembers the last few `smoothed` values (2p,): the residuals, then the levels."""

    name = "drift"
    title = "Drifting"
    meaning = "A drift is a station whose smoothed reading has left its usual level."
    Fitted = _Fitted

    usual: DriftScale

    @classmethod
    def fit(cls, lesson: Lesson, share: float, setting: float | None) -> Self:
        model, (points, kept) = lesson.expectations[0].model, lesson.studied
        in_order = any(expectation.remembered_rows for expectation in lesson.expectations)
        z = (model.deviations(points.finite()) / model.scale)[kept]
        usual = DriftScale.of(z, lesson.alpha, in_order=in_order)
        return cls(lesson.expectations[0], share, lesson.alpha, usual)

    def notes(self) -> list[str]:
        dofs = zip(self.model.stations, self.usual.dofs, strict=False)
        if not (loose := [name for name, dof in dofs if dof < _PINNED]):
            return []
        return [
            f"The reference is too short to pin down the level of {words.names(loose)}, so only a "
            "large drift is reported there."
        ]

    def start(self) -> Memory:
        return {"smoothed": np.zeros((STRONG_ROWS - 1, 2 * len(self.model.stations)))}

    def accepts(self, memory: Memory) -> bool:
        return super().accepts(memory) and not np.isnan(memory["smoothed"]).any()

    def limits_at(self, alpha: float, *, phase_one: bool, size: int) -> Floats:
        return self.usual.limits(alpha)

    def smoothed(self, x: Floats, silent: Mask, memory: Memory) -> tuple[Floats, Memory]:
        """The remembered values and those of readings (n, p + q); and its memory after them.

        A gap holds the level before it, unless the station has fallen `silent`. It holds no
        residual: its neighbours would not mirror that, so it could not be swept out of theirs.
        """
        z, usual = self.model.deviations(x) / self.model.scale, self.usual
        filled = drift.filled_by_the_sound(z, usual.precision)
        scaled = np.hstack([drift.residuals(filled, usual.precision), z])
        scaled /= usual.spreads
        apart, level = np.hsplit(scaled, 2)
        level[silent[:, : z.shape[1]] & np.isnan(z)] = 0.0
        drift.tamed(apart, usual.spill)
        np.clip(scaled, -drift.CLIP, drift.CLIP, out=scaled)
        before = np.asfortranarray(memory["smoothed"])
        values = np.vstack([before, smooth(scaled, WEIGHT, before[-1])])
        return values, {"smoothed": values[1 - STRONG_ROWS :].copy()}

    def judged(self, smoothed: Floats, aside: Ints) -> Drifting:
        """Of smoothed values (n, 2p). A station that is `aside` is judged, but sways no other."""
        p, limits = len(self.model.stations), self.limits()
        apart, own = drift.swept(smoothed[:, :p], self.usual.spill, aside, self.usual.wander)
        ratios, many = np.zeros(apart.shape, order="F"), np.zeros(len(apart))
        level = smoothed[:, p:] / limits[p:]
        ratios[:, aside] = _further(own / limits[aside], level[:, aside])
        level[:, aside] = 0.0
        beyond = (np.abs(apart) > limits[:p]).any(axis=1) | (np.abs(level) > 1).any(axis=1)
        if (at := np.flatnonzero(beyond)).size:
            found, many[at] = self._blamed(apart[at], level[at])
            found[:, aside] = 0.0
            ratios[at] += found
        return Drifting(apart, ratios, many)

    @cached_property
    def unit(self) -> Floats:
        """(p,) the sd of each smoothed residual, in the station's units."""
        p = len(self.model.stations)
        return self.usual.sds[:p] * self.usual.spreads[:p] * self.model.scale

    def validate(self) -> None:
        p, usual = len(self.model.stations), self.usual
        require_covariance(usual.precision, p)
        require(len(usual.tails) == 2 * p, "a drift has no tail")
        for values in (usual.spreads, usual.sds, usual.dofs, usual.widest, self.limits()):
            require_array(values, 2 * p, positive=True)

    def _blamed(self, apart: Floats, level: Floats) -> tuple[Floats, Floats]:
        """The `ratios` and `many` of rows with these smoothed residuals and ratios of levels."""
        p, limits = len(self.model.stations), self.limits()
        most = int(np.clip(p // 3, 1, 4)) + p // 50  # stations that can be blamed in one row
        release = np.maximum(1 - _SLACK * self.usual.sds / limits, 0.5)
        apart = drift.blamed(apart, limits[:p], self.usual.spill, release[:p], most)
        few = min(2 * most, max(2 if p > 3 else 1, p // 3))
        many = np.count_nonzero(np.abs(level) > release[p:], axis=1) > few
        if most > 3:
            many |= np.count_nonzero(apart, axis=1) == most
        ratios = _further(apart, level)
        return ratios * ~many[:, None], np.abs(ratios).max(axis=1) * many


def _further(a: Floats, b: Floats) -> Floats:
    return np.where(np.abs(a) > np.abs(b), a, b)
