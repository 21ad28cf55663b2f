"""A query that is run again and again for the rows that are new."""

import hashlib
from collections import Counter
from typing import Any

import polars as pl
from msgspec import field

from engine import words
from engine.errors import ReadError
from engine.live.sources.databases import rows_from
from engine.live.sources.poller import Batch, Poller
from engine.reading.incremental import Carried
from engine.reading.text.header import distinct_names
from engine.stored.records import Record

_MOST_ROWS = 10_000


class QueryCursor(Record, frozen=True):
    last: int | float | str | None = None  # the rising column's highest value so far
    seen: list[str] = field(default_factory=list)  # digests of the rows with it; more may follow
    carried: Carried = field(default_factory=Carried)
    repeats_until: int | None = None


class Query(Poller):
    cursor_type = QueryCursor
    may_hang = True

    def poll(self, cursor: QueryCursor, newest: int | None) -> Batch | None:
        most = _MOST_ROWS + len(cursor.seen)
        names, rows = rows_from(self.source, cursor.last, most)
        if not (column := words.match_names([self.source.column], names)):
            raise ReadError(f"The query has no column {words.quoted(self.source.column)}.")
        at, seen = names.index(column[self.source.column]), Counter(cursor.seen)
        tied = sum(_plain(row[at]) == cursor.last for row in rows)
        new = list(rows[tied:])
        if tied > len(cursor.seen):  # some were added with the value that it stopped at
            for row in rows[:tied][::-1]:
                seen[digest := _digest(row)] -= 1
                if seen[digest] < 0:
                    new.insert(0, row)
        if not new:
            return None
        text = [[None if cell is None else str(cell) for cell in row] for row in new]
        frame = pl.DataFrame(text, dict.fromkeys(distinct_names(names), pl.String), orient="row")
        piece = self.read(frame, cursor.carried)
        last, repeats = rows[-1][at], newest if cursor.last is None else cursor.repeats_until
        after = QueryCursor(
            _plain(last), [_digest(row) for row in rows if row[at] == last], piece.carried, repeats
        )
        return Batch(piece.table, after, piece.problem, repeats, len(rows) == most)


def _plain(value: Any) -> Any:
    """As JSON keeps it; a database reads the text of a time as a time."""
    return value if isinstance(value, int | float) else str(value)


def _digest(row: Any) -> str:
    return hashlib.blake2b(repr(tuple(row)).encode(), digest_size=6).hexdigest()
