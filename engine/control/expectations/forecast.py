"""The expectation of autocorrelated readings: a forecast of each row from the few before it."""

from dataclasses import dataclass

import numpy as np

from engine.control.continuity import cold_rows
from engine.control.expectations.expectation import Expectation, Residuals
from engine.control.model import Model
from engine.control.model_record import ModelRecord
from engine.control.part import Memory
from engine.control.points import Points
from engine.reading.time.ordering import micros
from engine.stats.arrays import Floats, Ints, Mask
from engine.stats.gaussian.distances import Distances
from engine.stats.series.autoregression import MOST_LAGS, Forecaster, stacked
from engine.stats.series.order import lagged
from engine.stored.records import Count, Record, require, require_array, require_covariance


def changes(x: Floats, cold: Mask, wandering: tuple[bool, ...]) -> Floats:
    """What is forecast: the readings, but for a wandering station the step from its last one."""
    return np.where(wandering, x - lagged(x, cold, 1), x) if any(wandering) else x


class _ForecasterRecord(Record, frozen=True):
    center: Floats
    slopes: Floats
    errors: Floats
    past: Floats


class _Fitted(Record, frozen=True):
    offset: Floats
    scale: Floats
    wandering: tuple[bool, ...]
    gap: Count | None
    forecaster: _ForecasterRecord
    error_model: ModelRecord


@dataclass(frozen=True, eq=False)
class Forecast(Expectation):
    """It remembers the last `readings` since a gap, oldest first, and the `last` row and time."""

    name = "forecast"
    Fitted = _Fitted
    remembered_rows = MOST_LAGS + 1
    implies = "its last readings and the other stations imply"
    implies_alone = "its last readings imply"
    out_of_step_with = "those"
    residuals_are = "the forecast errors"

    offset: Floats  # (p,) with scale, standardises the changes
    scale: Floats
    wandering: tuple[bool, ...]
    gap: int | None  # microseconds between rows, past which a row has no past
    forecaster: Forecaster
    error_model: Model  # of the forecast errors, in the stations' units

    @property
    def errors(self) -> Model:
        return self.error_model

    def start(self) -> Memory:
        return {"readings": np.empty((0, len(self.scale))), "last": np.array([-1, np.nan])}

    def accepts(self, memory: Memory) -> bool:
        """It keeps fewer readings just after a gap."""
        if "readings" not in memory or memory["readings"].shape[1:] != self.scale.shape:
            return False
        others = memory | {"readings": memory["readings"][:0]}
        return super().accepts(others) and not np.isnan(memory["last"][0])

    def expected(self, points: Points, memory: Memory, at: Ints) -> Floats:
        if not len(at):
            return np.empty((0, len(self.scale)))
        # Only the rows that each one looks back to are needed; the others count as skipped.
        back = np.unique(np.maximum(at[:, None] - np.arange(self.forecaster.lags + 2), 0))
        stack, history, cold = self._stack(points[back], memory)
        at = np.searchsorted(back, at)
        change = self.offset + self.scale * self.forecaster.forecast(stack[at])
        return change + np.where(self.wandering, lagged(history, cold, 1)[-len(back) :][at], 0.0)

    def remember(self, points: Points, memory: Memory) -> Memory:
        recent = points[-(self.forecaster.lags + 2) :]
        return self._memory(recent, *self._stack(recent, memory)[1:])

    def residuals(self, points: Points, memory: Memory) -> Residuals:
        """T² given what is known of each row's past, exact for any pattern of gaps."""
        parts, after = [], memory
        for chunk in points.chunks():
            stack, history, cold = self._stack(chunk, after)
            found = self.forecaster.surprise(stack)
            parts.append((found.t2, found.present, found.top, cold[-len(chunk) :]))
            after = self._memory(chunk, history, cold)
        t2, present, top, cold = map(np.concatenate, zip(*parts, strict=True))
        return Residuals(points, memory, after, Distances(t2, present, top, None), cold)

    def validate(self) -> None:
        p, forecaster = len(self.model.stations), self.forecaster
        past = forecaster.center.size - p
        require(past in range(p, MOST_LAGS * p + 1, p), "the number of lags is wrong")
        require(self.error_model.watched == self.model.stations, "the forecast has other stations")
        require(len(self.wandering) == p, "the forecast has other stations")
        require_array(self.offset, p)
        require_array(self.scale, p, positive=True)
        require_array(forecaster.center, p + past)
        require_array(forecaster.slopes, past, p)
        require_covariance(forecaster.errors, p)
        require_covariance(forecaster.past, past)

    def _stack(self, points: Points, memory: Memory) -> tuple[Floats, Floats, Mask]:
        """Each point beside its lags; the remembered readings with these; and which are cold."""
        history, (row, time) = self.model.independent(points.finite()), memory["last"]
        cold = cold_rows(points, self.gap, int(row), None if np.isnan(time) else int(time))
        if remembered := len(memory["readings"]):  # stacked by column, as the lags are
            history = np.hstack([np.ascontiguousarray(memory["readings"].T), history.T]).T
            cold = np.append(np.arange(remembered) == 0, cold)
        u = changes(history, cold, self.wandering) - self.offset
        u /= self.scale
        return stacked(u, cold, self.forecaster.lags)[-len(points) :], history, cold

    def _memory(self, points: Points, history: Floats, cold: Mask) -> Memory:
        first = max(len(history) - self.forecaster.lags - 1, np.flatnonzero(cold).max(initial=0))
        time = np.nan if points.time is None else micros(points.time[-1:])[0]
        return {
            "readings": history[first:].copy(),
            "last": np.array([points.rows[-1], time], float),
        }
