"""A file played back as if it were live, for trying things out."""

import time
from dataclasses import dataclass
from functools import cached_property

from engine.live.feed import Batch
from engine.monitor.baseline import Baseline
from engine.reading import Table
from engine.store.settings import Source

_AT_ONCE, _PER_SECOND = 120, 4


@dataclass(frozen=True)
class Cursor:
    rows: int = 0
    at: float = 0.0


class Replay:
    cursor_type = Cursor

    def __init__(self, source: Source, baseline: Baseline):
        self._source, self._baseline = source, baseline

    def poll(self, cursor: Cursor, _: int | None) -> Batch | None:
        due = int(min(time.time() - cursor.at, 5) * _PER_SECOND) if cursor.rows else _AT_ONCE
        rows = self._table[cursor.rows : cursor.rows + max(due, 0)]
        return Batch(rows, Cursor(cursor.rows + len(rows), time.time())) if len(rows) else None

    @cached_property
    def _table(self) -> Table:
        return self._baseline.read(self._source.place)[self._source.first_row - 1 :]
