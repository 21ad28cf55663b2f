"""The expectation of autocorrelated readings: a forecast of each row from the few before it."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from engine.control.continuity import cold_rows
from engine.control.expectations.expectation import Expectation, Residuals
from engine.control.model import Model
from engine.control.model_record import ModelRecord
from engine.control.part import Memory
from engine.control.points import Points
from engine.reading.time.ordering import micros
from engine.stats.arrays import Floats, Ints, Mask
from engine.stats.gaussian.covariance import precision_of
from engine.stats.gaussian.distances import Distances
from engine.stats.series.autoregression import MOST_LAGS, Forecaster, Surprise, stacked
from engine.stats.series.order import ages, lagged
from engine.stats.series.returns import RECALL, returns
from engine.stored.records import Count, Record, require, require_array, require_covariance

# A row looks back to any return among its lags, that to a jump, and that to its own lags.
_KEPT_ROWS = RECALL + 2 * (MOST_LAGS + 1)
_WILD = 0.003  # of healthy rows are surprising enough to be tried as the start or end of a fault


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
    """It remembers the last `readings` since a gap, oldest first, and the `last` row and time.

    The first row after a fault has no past, so that the fault does not enter a forecast.
    """

    name = "forecast"
    Fitted = _Fitted
    remembered_rows = _KEPT_ROWS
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
        back = np.unique(np.maximum(at[:, None] - np.arange(_KEPT_ROWS + 1), 0))
        history, cold = self._history(points[back], memory)
        at = np.searchsorted(back, at) + len(history) - len(back)
        stack, _, cold = self._judged(history, cold, int(at.min()))
        change = self.offset + self.scale * self.forecaster.forecast(stack[at])
        return change + np.where(self.wandering, lagged(history, cold, 1)[at], 0.0)

    def remember(self, points: Points, memory: Memory) -> Memory:
        recent = points[-_KEPT_ROWS - 1 :]
        return self._memory(recent, *self._history(recent, memory))

    def residuals(self, points: Points, memory: Memory) -> Residuals:
        """T² given what is known of each row's past, exact for any pattern of gaps."""
        parts, after = [], memory
        for chunk in points.chunks():
            history, cold = self._history(chunk, after)
            after = self._memory(chunk, history, cold)
            _, found, cold = self._judged(history, cold, len(history) - len(chunk))
            parts.append([one[-len(chunk) :] for one in (found.t2, found.present, found.top, cold)])
        t2, present, top, cold = map(np.concatenate, zip(*parts, strict=True))
        return Residuals(points, memory, after, Distances(t2, present, top, None), cold)

    def residuals_without(self, points: Points, first: int, absent: Mask) -> Residuals:
        """A forecast of the other stations alone is much quicker than one with gaps."""
        if absent.all() or not absent.any():
            return super().residuals_without(points, first, absent)
        kept = np.flatnonzero(~absent)
        if not (smaller := self._among.get(absent.tobytes())):
            self._among.clear()
            self._among[absent.tobytes()] = smaller = self._of_stations(~absent)
        others = replace(points, values=self.model.independent(points.finite())[:, kept])
        found = smaller.residuals_without(others, first, absent[kept])
        distances = replace(found.distances, top=kept[found.distances.top])
        return replace(found, points=points[first:], distances=distances)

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

    def _history(self, points: Points, memory: Memory) -> tuple[Floats, Mask]:
        """The remembered readings with those of the points, and which have no past."""
        history, (row, time) = self.model.independent(points.finite()), memory["last"]
        cold = cold_rows(points, self.gap, int(row), None if np.isnan(time) else int(time))
        if remembered := len(memory["readings"]):  # stacked by column, as the lags are
            history = np.hstack([np.ascontiguousarray(memory["readings"].T), history.T]).T
            cold = np.append(np.arange(remembered) == 0, cold)
        return history, cold

    def _judged(self, history: Floats, cold: Mask, first: int) -> tuple[Floats, Surprise, Mask]:
        """Each row beside its lags; its surprise; and `cold`, with the rows back to health.

        Only those from `first` on are asked for.
        """
        forecaster, p = self.forecaster, len(self.scale)
        u = changes(history, cold, self.wandering) - self.offset
        u /= self.scale
        stack = stacked(u, cold, forecaster.lags)
        # These serve only as the lags of others, and a row with part of a past is slow to judge.
        stack[: max(0, first - _KEPT_ROWS + MOST_LAGS + 1), p:] = np.nan
        found, limit = forecaster.surprise(stack), self.errors.limits(_WILD)[-1]
        back, healthy = returns(
            forecaster, stack, found.t2, ages(cold), limit, self._level_precision
        )
        if back.any():
            age = ages(back | cold)
            at = np.flatnonzero((age <= forecaster.lags) & back[np.arange(len(age)) - age])
            # A wandering station's step is measured from the row before, so it reaches one further.
            reach = np.repeat(np.arange(forecaster.lags + 1), p)
            reach += np.tile(self.wandering, forecaster.lags + 1)
            stack[at] = np.where(reach > age[at, None], np.nan, stack[at])
            again = forecaster.surprise(stack[at])
            found.t2[at], found.present[at], found.top[at] = again.t2, again.present, again.top
        return stack, found, cold | healthy

    def _of_stations(self, kept: Mask) -> Forecast:
        return replace(
            self,
            model=self.model.subset(np.flatnonzero(kept)),
            offset=self.offset[kept],
            scale=self.scale[kept],
            wandering=tuple(np.compress(kept, self.wandering).tolist()),
            forecaster=self.forecaster.among(kept),
        )

    @cached_property
    def _among(self) -> dict[bytes, Forecast]:
        """The latest that `residuals_without` needed."""
        return {}

    @cached_property
    def _level_precision(self) -> Floats:
        """(p, p) of the standardised readings; 0 for the wandering stations."""
        precision, steady = np.zeros(self.forecaster.errors.shape), ~np.array(self.wandering)
        if steady.any():
            block = np.ix_(*[np.flatnonzero(steady)] * 2)
            precision[block] = precision_of(self.forecaster.past[block])
        return precision

    def _memory(self, points: Points, history: Floats, cold: Mask) -> Memory:
        first = max(len(history) - _KEPT_ROWS, np.flatnonzero(cold).max(initial=0))
        time = np.nan if points.time is None else micros(points.time[-1:])[0]
        return {
            "readings": history[first:].copy(),
            "last": np.array([points.rows[-1], time], float),
        }
