"""Biases too small for the drift check's limit: a CUSUM of each smoothed residual (Page 1954)."""

from dataclasses import dataclass

import numpy as np

from engine.control.checks.drift import Drift
from engine.detect.events.place import Place
from engine.stats.arrays import Floats, Ints

EVERY = 10  # points; smoothed values that far apart are nearly independent
# In sd of a smoothed residual:
_LEAST_BIAS = 1.5  # the least that matters
_ALLOWANCE = 1.0  # half of one that is to be found quickly
_CLIP = 4.0  # a larger bias is the drift check's
_LOG_RUN = 16.0  # the logarithm of the values between false signals, by Siegmund's formula
_LIMITS = 20.0, 50.0  # so that a bias of 2 is reported after 200 to 500 rows
_GRAIN = 1_000  # sums are whole thousandths, so that no rounding depends on the batches
_SIDES = np.array([1, -1])[:, None]


@dataclass(frozen=True, eq=False)
class SlowSums:
    """Arrays are (2, p): for readings that are too high, and too low."""

    sums: Ints
    lengths: Ints  # values since each sum was last 0
    rows: Ints  # where that was
    times: Floats

    @classmethod
    def none(cls, p: int) -> SlowSums:
        zeros = np.zeros((2, p), np.int64)
        return cls(zeros, zeros, zeros, np.zeros((2, p)))

    def since(self, station: int, direction: float) -> Place:
        at = int(direction < 0), station
        return Place.of(self.rows[at], self.times[at])

    def share(self, drift: Drift) -> Floats:
        """(2, p) of the limit."""
        return self.sums / limits(drift)

    def means(self, drift: Drift) -> Floats:
        """(2, p) each bias since its sum was last 0, in sd of the smoothed residual."""
        return self.sums / _GRAIN / np.maximum(self.lengths, 1) + _allowances(drift)

    def bias(self, drift: Drift, station: int, direction: float) -> tuple[int, float]:
        """For how many points that station has been off to that side, and by how much."""
        at = int(direction < 0), station
        mean = self.means(drift)[at]
        return EVERY * int(self.lengths[at]), float(np.sign(direction) * mean * drift.unit[station])

    def without(self, drift: Drift, station: int) -> SlowSums:
        """Once a station is known to be off: less its own sums, and their shadow in the others'."""
        sds, sums = drift.usual.sds[: self.sums.shape[1]], self.sums.astype(float)
        moves = drift.usual.spill.moves[station] * sds[station] / sds
        for at, side in enumerate(_SIDES[:, 0].tolist()):
            if length := self.lengths[at, station]:
                bias = self.bias(drift, station, side)[1] / drift.unit[station]
                shadow = np.maximum(_SIDES * bias * moves, 0.0) * np.minimum(self.lengths, length)
                sums -= _GRAIN * shadow
        sums[:, station] = 0.0
        left = np.maximum(sums, 0.0).astype(np.int64)
        return SlowSums(left, self.lengths * (left > 0), self.rows, self.times)

    def course(self, drift: Drift, apart: Floats) -> Ints:
        """(m, 2, p) the sums after each of m smoothed residuals (m, p). A NaN changes nothing."""
        z = np.clip(apart / drift.usual.sds[: apart.shape[1]], -_CLIP, _CLIP)
        gains = np.nan_to_num(z[:, None] * _SIDES - _allowances(drift))
        total = self.sums + np.cumsum(np.rint(_GRAIN * gains).astype(np.int64), axis=0)
        return total - np.minimum.accumulate(np.minimum(total, 0), axis=0)

    def after(self, course: Ints, rows: Ints, times: Floats) -> SlowSums:
        """At the end of a `course` whose values were taken at these rows and times."""
        if not len(course):
            return self
        rises = (course > 0) & (np.concatenate([self.sums[None], course[:-1]]) == 0)
        began, at = rises.any(axis=0), len(course) - 1 - rises[::-1].argmax(axis=0)
        lengths = np.where(began, len(course) - at, self.lengths + len(course))
        return SlowSums(
            course[-1],
            lengths * (course[-1] > 0),
            np.where(began, rows[at], self.rows),
            np.where(began, times[at], self.times),
        )


def least_bias(drift: Drift, station: int) -> float:
    """In its units: a residual below this speaks against a lasting bias, rather than for one."""
    return float(
        np.clip(drift.usual.mean_error[station], _LEAST_BIAS / 2, _CLIP / 2) * drift.unit[station]
    )


def limits(drift: Drift) -> Floats:
    """(p,) of the sums. A station whose residual is slow needs more of them."""
    per_value = np.maximum((drift.model.rows or 0) / drift.usual.worth / EVERY, 1.0)
    return _GRAIN * np.clip(_LOG_RUN * per_value / (2 * _allowances(drift)), *_LIMITS)


def _allowances(drift: Drift) -> Floats:
    """(p,) the bias that never adds up: at least the error of the reference's own mean."""
    return np.clip(drift.usual.mean_error, _ALLOWANCE, _CLIP)
