"""The one scoring path: a state and a batch in; scores, events and the next state out."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

import polars as pl

from engine import saved
from engine.monitor import subgroups
from engine.monitor.alarms import Alarm, merge_alarms
from engine.monitor.points import Points

if TYPE_CHECKING:
    from engine.monitor.baseline import Baseline

_VERSION = 1


@dataclass(frozen=True, eq=False)
class State:
    """Everything that one batch leaves for the next."""

    baseline: str  # the fingerprint of the baseline it belongs to
    rows: int = 0
    points: int = 0
    pending: subgroups.Pending | None = None
    alarm: Alarm | None = None

    def save(self, path: saved.PathLike) -> None:
        with saved.whole_file(path) as file:
            file.write(saved.encode("state", _VERSION, self))

    @staticmethod
    def load(source: saved.PathLike | bytes) -> "State":
        return saved.decode(saved.contents(source), "state", _VERSION, State)


@dataclass(frozen=True, eq=False)
class Step:
    """The result of one batch. Events and the state are worked out when first asked for."""

    scores: pl.DataFrame
    points: Points
    _baseline: "Baseline"
    _before: State
    _last: bool

    @property
    def alarms(self) -> list[Alarm]:
        """Those that ended in this batch."""
        ended, current = self._merged
        return [*ended, current] if self._last and current else ended

    @cached_property
    def events(self) -> pl.DataFrame:
        """The events that ended in this batch, diagnosed."""
        from engine.monitor.events import event_table

        return event_table(self._baseline, self.alarms)

    @cached_property
    def state(self) -> State:
        points = self._before.points + len(self.points)
        return replace(self._before, points=points, alarm=None if self._last else self._merged[1])

    @cached_property
    def _merged(self) -> tuple[list[Alarm], Alarm | None]:
        return merge_alarms(self.points, self.scores, self._before.points, self._before.alarm)


def step(baseline: "Baseline", state: State, rows: Points, *, last: bool) -> Step:
    """Score `rows`. Unless they are the `last`, an unfinished subgroup waits for the next batch."""
    state = replace(state, rows=state.rows + len(rows))
    points = rows
    if rows.groups is not None:
        points, pending = subgroups.resumed(state.pending, rows), None
        if not last and len(points):
            points, pending = subgroups.hold_back(points)
        points, state = subgroups.means(points), replace(state, pending=pending)
    return Step(baseline.chart.scores(points), points, baseline, state, last)
