"""Reading an SQLite file without getting in its writer's way.

Outside WAL mode, a reader's lock makes commits wait or fail. So the file is read without one, and
the result is kept only if no commit touched the file meanwhile.
"""

import re
import sqlite3
import time
from collections.abc import Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from engine.errors import ReadError
from engine.live.sources.sql.databases import (
    INSERTION,
    SECONDS,
    Crowded,
    Database,
    Rows,
    failed,
    quoted,
)

_READING = (
    sqlite3.SQLITE_SELECT,
    sqlite3.SQLITE_READ,
    sqlite3.SQLITE_FUNCTION,
    sqlite3.SQLITE_RECURSIVE,
)
_HEADER, _WAL = 100, (18, 2)  # its size; and the byte that shows WAL mode, with its value
_TRYING = 0.3  # seconds to look for a moment between commits
_SELECT = re.compile(r"\s*select\s+(?!distinct\b|all\b)", re.IGNORECASE)


class Sqlite(Database):
    def __init__(self, place: str):
        self._path = Path(place).absolute()

    def rows(self, sql: str, values: Sequence[Any], *, insist: bool = True) -> Rows:
        until = time.monotonic() + _TRYING
        while self._takes_locks() and time.monotonic() < until:
            if seal := self._seal():
                try:
                    found = self._run("immutable=1", sql, values)
                except sqlite3.Error as error:
                    if seal == self._seal():
                        raise failed(self._path.name, str(error)) from None
                else:
                    if seal == self._seal():
                        return found
            time.sleep(0.001)
        if self._takes_locks() and not insist:
            raise Crowded
        start = time.monotonic()
        try:
            return self._run("mode=ro", sql, values)
        except sqlite3.Error as error:
            raise failed(self._path.name, str(error)) from None
        finally:
            if self._takes_locks():
                self.locked += time.monotonic() - start

    def mark(self, position: int) -> str:
        return f"?{position}"

    def numbered(self, query: str) -> str | None:
        if not (start := _SELECT.match(query)):
            return None
        numbered = f"SELECT _rowid_ AS {quoted(INSERTION)}, {query[start.end() :]}"
        return numbered if self.is_indexed(numbered, INSERTION) else None

    def close(self) -> None:
        """Each statement has had a connection of its own."""

    def is_indexed(self, query: str, column: str) -> bool:
        """Only if that search is all there is to it, as for a plain query of one table."""
        name = f"readings.{quoted(column)}"
        sql = f"EXPLAIN QUERY PLAN SELECT * FROM (\n{query}\n) AS readings WHERE {name} > 0"
        with suppress(ReadError):
            steps = [row[-1] for row in self.rows(f"{sql} ORDER BY {name}", ())[1]]
            return len(steps) == 1 and steps[0].startswith("SEARCH")
        return False

    def _run(self, mode: str, sql: str, values: Sequence[Any]) -> Rows:
        deadline = time.monotonic() + SECONDS
        with closing(sqlite3.connect(f"{self._path.as_uri()}?{mode}", uri=True)) as connection:
            connection.set_authorizer(
                lambda action, *_: sqlite3.SQLITE_OK if action in _READING else sqlite3.SQLITE_DENY
            )
            connection.set_progress_handler(lambda: time.monotonic() > deadline, 100_000)
            connection.text_factory = lambda data: data.decode(errors="replace")
            found = connection.execute(sql, values)
            return [column[0] for column in found.description], found.fetchall()

    def _takes_locks(self) -> bool:
        """False also for a file that is not there, so that SQLite says what is wrong."""
        header = _start_of(self._path, _HEADER)
        return len(header) == _HEADER and header[_WAL[0]] != _WAL[1]

    def _seal(self) -> tuple[object, ...] | None:
        """It changes with every commit; None during one, when the journal has got its header."""
        journal = self._path.with_name(f"{self._path.name}-journal")
        with suppress(OSError):
            header, status = _start_of(self._path, _HEADER), self._path.stat()
            if not any(_start_of(journal, 8)):
                return header, status.st_size, status.st_mtime_ns
        return None


def _start_of(path: Path, size: int) -> bytes:
    with suppress(OSError), path.open("rb", buffering=0) as file:
        return file.read(size)
    return b""
