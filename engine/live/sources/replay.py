"""A file played back as if it were live, for trying things out."""

import time
from functools import cached_property

from engine.live.sources.poller import Batch, Poller
from engine.reading import Table
from engine.stored.records import Record

_AT_ONCE, _PER_SECOND = 120, 4


class ReplayCursor(Record, frozen=True):
    rows: int = 0
    at: float = 0.0


class Replay(Poller):
    cursor_type = ReplayCursor
    least_silence = float("inf")

    def poll(self, cursor: ReplayCursor, _: int | None) -> Batch | None:
        due = int(min(time.time() - cursor.at, 5) * _PER_SECOND) if cursor.rows else _AT_ONCE
        rows = self._table[cursor.rows : cursor.rows + max(due, 0)]
        return (
            Batch(rows, ReplayCursor(cursor.rows + len(rows), time.time())) if len(rows) else None
        )

    @cached_property
    def _table(self) -> Table:
        return self.baseline.read(self.source.place)[self.source.first_row - 1 :]
