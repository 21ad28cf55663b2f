"""Of the rows that a source gave, those to store; and an incident for each kind of the others."""

import time
from dataclasses import dataclass, field

import numpy as np

from engine import words
from engine.baseline.baseline import Baseline
from engine.control.pauses import LONG_STEP
from engine.live import copies
from engine.live.incident import Incident, left_out, reset
from engine.live.intake.clock import is_future
from engine.live.intake.intake import Rows
from engine.live.sources.poller import Batch
from engine.reading import Table
from engine.reading.time.autumn import is_put_back
from engine.reading.time.ordering import micros
from engine.stats.arrays import Floats, Ints, Mask
from engine.workspace.events import LOST
from engine.workspace.history import History
from engine.workspace.monitors import Monitor

_LONE = 3  # fewer rows than this, far ahead of the next one, had a wrong stamp


@dataclass(frozen=True, eq=False)
class Admitted:
    table: Table
    incidents: list[Incident]
    late: int = 0  # how many of its first rows are older than rows stored before
    newest: int | None = None  # the time before these rows that they go on from
    claimed: list[int] = field(default_factory=list)  # stored rows that are now of its origin


@dataclass(frozen=True, eq=False)
class Admission:
    history: History
    monitor: Monitor
    baseline: Baseline

    def of(self, rows: Rows, batch: Batch, newest: int | None) -> Admitted:
        """`newest` is the time of the last stored row that was not late."""
        table = rows.table
        assert table is not None
        if table.time is None:
            return self._untimed(table, batch)
        times = micros(table.time)
        first, last = int(times.min()), int(times.max())
        stored = self.history.between_times(
            self.monitor, first, last, None if rows.again is not None else batch.origin
        )
        match = copies.Match.none(len(table))
        incidents, claimed = list[Incident](), list[int]()
        if len(stored.rows):
            old, new = copies.stored_values(stored, self.baseline.stations, self._values(table))
            if rows.again is None:
                match = copies.by_identity(old, stored.times, new, times)
                # More rows with its last time may follow, and are not copies of the same ones.
                paired = np.maximum(match.copies, match.revisions)[times == last]
                claimed = stored.rows[paired[paired >= 0]].tolist()
            else:
                match = copies.by_instant(old, stored.times, new, times, rows.again)
            incidents += self._revisions(table, match, old, new, stored.values.columns)
        forgotten = self._forgotten(times, match, newest)
        if forgotten.any() and not (batch.replaces or match.known.any()):
            why = "from before the readings that are still kept, as they may be copies."
            incidents.append(left_out("old", why, times[forgotten].tolist()))
        if batch.unobserved and newest is not None and not match.known.any():
            incidents += self._hole(first - newest)
        kept = np.flatnonzero(~(match.known | forgotten))
        if not len(kept):
            return Admitted(table[:0], incidents, 0, newest, claimed)
        if newest is not None and self._starts_anew(int(times[kept[0]]), newest):
            newest = None
        late = 0 if newest is None else int(np.cumprod(times[kept] < newest).sum())
        if late and match.restamped[kept[:late]].any():
            sentence = (
                f"Rows came for times that have rows already, from {_moment(table, kept[0])}, as "
                "after a clock is set back. Their readings are unlike those, so both are stored."
            )
            incidents.append(reset("clock", sentence))
        return Admitted(
            table[kept] if len(kept) < len(table) else table, incidents, late, newest, claimed
        )

    def _untimed(self, table: Table, batch: Batch) -> Admitted:
        if batch.replaces is None:
            return Admitted(table, [])
        stored = self.history.between_rows(self.monitor, *batch.replaces, batch.origin)
        if not len(stored.rows):
            return Admitted(table, [])
        old, new = copies.stored_values(stored, self.baseline.stations, self._values(table))
        match = copies.by_position(old, new)
        incidents = self._revisions(table, match, old, new, stored.values.columns)
        if not match.known.any():
            return Admitted(table, [reset("replaced", _REPLACED)] if batch.unobserved else [])
        reached = int(stored.rows[np.maximum(match.copies, match.revisions).max()])
        return Admitted(table[np.flatnonzero(~match.known)], incidents, claimed=[reached])

    def _values(self, table: Table) -> Floats:
        return self.baseline.rows_of(table).finite()

    def _revisions(
        self, table: Table, match: copies.Match, old: Floats, new: Floats, stored: list[str]
    ) -> list[Incident]:
        if not len(at := np.flatnonzero(match.revisions >= 0)):
            return []
        before, after = old[match.revisions[at]], new[at]
        differs = ~np.isnan(after) & (before != after)
        shared = [name for name in self.baseline.stations if name in stored]
        names = [name for name, own in zip(shared, differs.any(axis=0), strict=True) if own]
        where = f" in {words.names(names, 3)}" if names else ""
        times = [0] * len(at) if table.time is None else micros(table.time)[at].tolist()
        rows = zip(times, after.tolist(), strict=True)
        example = "" if table.time is None else f", such as at {_moment(table, at[0])}"
        if names and np.isnan(before[differs]).all():
            why = f"that came{where} after their instants were stored without them{example}."
            return [left_out("behind", why, rows)]
        why = f"that came again with other readings{where}{example}. The first version stays."
        return [left_out("revised", why, rows)]

    def _forgotten(self, times: Ints, match: copies.Match, newest: int | None) -> Mask:
        """The rows that cannot be compared, as those of their time are past the retention."""
        if newest is None or times.min() > newest:
            return np.zeros(len(times), dtype=bool)
        if (until := self.history.forgotten_until(self.monitor)) is None:
            return np.zeros(len(times), dtype=bool)
        before_a_copy = np.logical_or.accumulate(match.copies[::-1] >= 0)[::-1]
        older = (times < min(until, newest)) | ((times == until) & before_a_copy)
        return older & ~match.known

    def _hole(self, step: int) -> list[Incident]:
        """For that step in time from the stored rows to a file that took the place of theirs."""
        if not (pauses := self.baseline.pauses) or (rows := round(step / pauses.step) - 1) < 1:
            return []
        if step > LONG_STEP * pauses.step and not len(pauses.unusual(np.array([step]))):
            return []
        return [Incident(LOST, "replaced", _missing, rows)]

    def _starts_anew(self, first: int, newest: int) -> bool:
        """Whether the clock went back to `first`, or `newest` was wrong. Else it is late."""
        if first >= newest:
            return False
        step, now = self.baseline.pauses.step if self.baseline.pauses else 0, time.time()
        if is_put_back(newest, first, step) or is_future(newest, now) > is_future(first, now):
            return True
        is_far = newest - first > LONG_STEP * step
        return is_far and self.history.count_later(self.monitor, first, _LONE) < _LONE


_REPLACED = (
    "The file was replaced while no watcher ran, and the old one was not found. It has no times, "
    "so rows that the old one got meanwhile cannot be counted."
)


def _missing(rows: int) -> str:
    return (
        f"Missed about {words.count(rows, 'row')}: the file was replaced while no watcher ran, and "
        "the old one was not found."
    )


def _moment(table: Table, at: int) -> str:
    assert table.time is not None
    return words.moment(table.time[int(at)])
