"""The checks of a chart with lags: T² of the forecast errors, as it is and smoothed."""

from dataclasses import dataclass

import numpy as np

from engine.monitor.model import Model
from engine.monitor.points import Points
from engine.reading.ordering import micros
from engine.stats.arrays import Floats, Ints, Mask
from engine.stats.autoregression import Forecaster, stacked
from engine.stats.series import lagged
from engine.stats.smoothing import smooth_afresh
from engine.stats.tails import Tails

WEIGHT = 0.15  # of the newest row in the smoothed check


@dataclass(frozen=True, eq=False)
class Past:
    """What the rows so far leave for the next."""

    values: Floats  # the last few since a gap, oldest first
    smoothed: float
    row: int
    time: int | None


def cold_rows(points: Points, gap: int | None, past: Past | None = None) -> Mask:
    """Rows without a past: the first, and those after skipped rows or more than `gap` of time."""
    cold = np.diff(points.rows, prepend=past.row if past else -1) != 1
    if points.own is not None:  # a reference row does not follow from one that was left out
        cold[1:] |= points.own[1:] & ~points.own[:-1]
    if gap and points.time is not None and len(points):
        times = micros(points.time)
        steps = np.diff(times, prepend=past.time if past and past.time is not None else times[0])
        cold |= (steps > gap) | (steps < 0)
    return cold


def usual_gap(points: Points) -> int | None:
    """The longest step in time that is still regular, in microseconds."""
    steps = np.diff(micros(points.time)) if points.time is not None else np.empty(0)
    steps = steps[(np.diff(points.rows) == 1)[: len(steps)] & (steps > 0)]
    if not steps.size:
        return None
    median, long = np.quantile(steps, [0.5, 0.98], method="lower")
    return int(max(1.5 * median, min(1.2 * long, 5 * median)))


def changes(x: Floats, cold: Mask, wandering: tuple[bool, ...]) -> Floats:
    """Readings, but for a wandering station the step from its last one."""
    return np.where(wandering, x - lagged(x, cold, 1), x) if any(wandering) else x


@dataclass(frozen=True, eq=False)
class Smoother:
    typical: float
    cap: float  # so that one wild row does not linger

    def __call__(self, t2: Floats, share: Floats, cold: Mask, before: float) -> Floats:
        """`share` of the stations is behind each T²; the rest count as typical."""
        whole = np.minimum(t2 + (1 - share) * self.typical, self.cap)
        return smooth_afresh(np.where(cold, self.typical, whole), WEIGHT, before, cold)


@dataclass(frozen=True, eq=False)
class Dynamics:
    offset: Floats  # (p,) with scale, standardises the changes
    scale: Floats
    wandering: tuple[bool, ...]
    gap: int | None
    forecaster: Forecaster
    smoother: Smoother
    sudden: Tails
    smoothed: Tails
    errors: Model  # of the forecast errors in the stations' units, for diagnosis
    steady: Model | None = None  # of the stations whose level the reference pins down, if not all

    def judge(
        self, points: Points, x: Floats, past: Past | None
    ) -> tuple[Floats, Ints, Floats, Ints, Past]:
        """Sudden T², how many stations are behind it, smoothed T² and top stations."""
        stack, history, cold = self._stack(points, x, past)
        found, p = self.forecaster.surprise(stack), x.shape[1]
        before = past.smoothed if past else self.smoother.typical
        smoothed = self.smoother(found.t2, found.present / p, cold[-len(x) :], before)
        keep = max(len(history) - self.forecaster.lags - 1, np.flatnonzero(cold)[-1])
        time = None if points.time is None else int(micros(points.time[-1:])[0])
        after = Past(history[keep:].copy(), float(smoothed[-1]), int(points.rows[-1]), time)
        smoothed = np.where(np.isnan(found.t2), np.nan, smoothed)
        return found.t2, found.present, smoothed, found.top, after

    def forecast(self, points: Points, x: Floats, past: Past | None, at: Ints) -> Floats:
        """(len(at), p) what the rows before implied, in the stations' units."""
        stack, history, cold = self._stack(points, x, past)
        change = self.offset + self.scale * self.forecaster.forecast(stack[at])
        return change + np.where(self.wandering, lagged(history, cold, 1)[-len(x) :][at], 0.0)

    def _stack(self, points: Points, x: Floats, past: Past | None) -> tuple[Floats, Floats, Mask]:
        cold, history = cold_rows(points, self.gap, past), x
        if past:
            history = np.hstack([np.ascontiguousarray(past.values.T), x.T]).T
            cold = np.append(np.arange(len(past.values)) == 0, cold)
        u = changes(history, cold, self.wandering) - self.offset
        u /= self.scale
        return stacked(u, cold, self.forecaster.lags)[-len(x) :], history, cold
