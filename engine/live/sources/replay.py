"""A file played back as if it were live, for trying things out."""

import time
from functools import cached_property

from engine.live.intake.parsing import finished
from engine.live.sources.poller import Batch, Poller
from engine.reading import Table
from engine.stored.records import Record

_AT_ONCE, _PER_SECOND = 120, 4


class Played(Record, frozen=True):
    rows: int = 0
    at: float = 0.0


class Replay(Poller):
    least_silence = float("inf")

    def poll(self, _: int) -> Batch | None:
        played = self.cursor.get(Played, "replay") or Played()
        due = int(min(time.time() - played.at, 5) * _PER_SECOND) if played.rows else _AT_ONCE
        if not len(rows := self._table[played.rows : played.rows + max(due, 0)]):
            return None
        self.cursor.put(Played(played.rows + len(rows), time.time()), "replay")
        return Batch([rows])

    @cached_property
    def _table(self) -> Table:
        return finished(self.baseline.read(self.source.place)[self.source.first_row - 1 :])
