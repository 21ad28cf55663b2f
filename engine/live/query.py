"""A query that is run again and again for the rows that are new."""

import hashlib
from collections import Counter
from dataclasses import dataclass, field
from typing import Any

import polars as pl

from engine import words
from engine.errors import ReadError
from engine.live.databases import rows_from
from engine.live.feed import Batch, Carried, Feed
from engine.monitor.baseline import Baseline
from engine.reading import Options
from engine.reading.header import distinct_names
from engine.reading.raw import raw_of
from engine.reading.reader import naming
from engine.reading.source import Opened
from engine.store.settings import Source

_MOST_ROWS = 10_000


@dataclass(frozen=True)
class Cursor:
    last: Any = None  # the rising column's highest value so far
    seen: list[str] = field(default_factory=list)  # digests of the rows with it; more may follow
    carried: Carried = field(default_factory=Carried)
    repeats_until: int | None = None


class Query:
    cursor_type = Cursor

    def __init__(self, source: Source, baseline: Baseline):
        self._source, self._baseline = source, baseline
        self._feed: Feed | None = None

    def poll(self, cursor: Cursor, newest: int | None) -> Batch | None:
        most = _MOST_ROWS + len(cursor.seen)
        names, rows = rows_from(self._source, cursor.last, most)
        if not (column := words.match_names([self._source.column], names)):
            raise ReadError(f"The query has no column {words.quoted(self._source.column)}.")
        at, seen = names.index(column[self._source.column]), Counter(cursor.seen)
        tied = sum(_plain(row[at]) == cursor.last for row in rows)
        new = list(rows[tied:])
        for row in rows[:tied][::-1] if tied > len(cursor.seen) else ():  # else none was added
            seen[digest := _digest(row)] -= 1
            new[:0] = [row] * (seen[digest] < 0)
        if not new:
            return None
        text = [[None if cell is None else str(cell) for cell in row] for row in new]
        frame = pl.DataFrame(text, dict.fromkeys(distinct_names(names), pl.String), orient="row")
        with naming(frame, "the query's rows"):
            if not self._feed or list(self._feed.layout.columns) != frame.columns:
                self._feed = Feed(raw_of(Opened(frame), Options()), self._baseline)
            table, carried, problem = self._feed.table(frame, cursor.carried)
        last, repeats = rows[-1][at], newest if cursor.last is None else cursor.repeats_until
        after = Cursor(
            _plain(last), [_digest(row) for row in rows if row[at] == last], carried, repeats
        )
        return Batch(table, after, problem, repeats, len(rows) == most)


def _plain(value: Any) -> Any:
    """As JSON keeps it; a database reads the text of a time as a time."""
    return value if isinstance(value, int | float) else str(value)


def _digest(row: Any) -> str:
    return hashlib.blake2b(repr(tuple(row)).encode(), digest_size=6).hexdigest()
