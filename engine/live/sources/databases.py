"""Running a user's SELECT on SQLite or PostgreSQL, in a way that cannot change the database."""

import sqlite3
import time
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

from engine import words
from engine.errors import ReadError
from engine.live import environment
from engine.workspace.settings import Source

Rows = tuple[list[str], Sequence[Sequence[Any]]]
_SECONDS = 30  # that a query may take
_READING = (
    sqlite3.SQLITE_SELECT,
    sqlite3.SQLITE_READ,
    sqlite3.SQLITE_FUNCTION,
    sqlite3.SQLITE_RECURSIVE,
)


def rows_from(source: Source, start: Any, most: int) -> Rows:
    """The column names, and the first rows whose rising column is `start` or more."""
    mark, column = "$" if source.kind == "postgres" else "?", source.column.replace('"', '""')
    condition = "IS NOT NULL" if start is None else f">= {mark}2"
    sql = (
        f"SELECT * FROM (\n{source.query.strip().rstrip(';')}\n) AS readings "
        f'WHERE readings."{column}" {condition} ORDER BY readings."{column}" LIMIT {mark}1'
    )
    run = _postgres if source.kind == "postgres" else _sqlite
    return run(source.place, sql, [most] if start is None else [most, start])


def _sqlite(path: str, sql: str, values: list[Any]) -> Rows:
    deadline = time.monotonic() + _SECONDS
    try:
        with closing(
            sqlite3.connect(f"{Path(path).absolute().as_uri()}?mode=ro", uri=True)
        ) as connection:
            connection.set_authorizer(
                lambda action, *_: sqlite3.SQLITE_OK if action in _READING else sqlite3.SQLITE_DENY
            )
            connection.set_progress_handler(lambda: time.monotonic() > deadline, 100_000)
            connection.text_factory = lambda data: data.decode(errors="replace")
            found = connection.execute(sql, values)
            return [column[0] for column in found.description], found.fetchall()
    except sqlite3.Error as error:
        raise ReadError(_failed(Path(path).name, str(error))) from None


def _postgres(name: str, sql: str, values: list[Any]) -> Rows:
    """A statement with parameters cannot bring a second one, such as a COMMIT."""
    import psycopg

    address = environment.secret(environment.DATABASES, name)
    try:
        connection = psycopg.connect(address, connect_timeout=10, tcp_user_timeout=1_000 * _SECONDS)
    except psycopg.Error as error:
        # The library's own message may quote the address.
        text = str(error)
        known = ("refused", "timeout", "authentication failed", "does not exist", "resolve")
        cause = next((f" ({cause})" for cause in known if cause in text), "")
        raise ReadError(
            f"Cannot connect to the database {words.quoted(name)}{cause}; check that it is up, and "
            f"the address in {environment.DATABASES}{name.upper()}."
        ) from None
    try:
        with closing(connection):
            connection.read_only = True
            connection.execute(f"SET LOCAL statement_timeout = {1_000 * _SECONDS}")
            found = psycopg.RawCursor(connection).execute(sql.encode(), values)
            return [column.name for column in found.description or ()], found.fetchall()
    except psycopg.Error as error:
        raise ReadError(
            _failed(name, error.diag.message_primary or "the connection was lost")
        ) from None


def _failed(name: str, cause: str) -> str:
    cause = " ".join(cause.split())[:300]
    return f"The query on {words.quoted(name)} failed: {cause}. It has to be one SELECT."
