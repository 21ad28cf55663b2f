"""Reading PostgreSQL, whatever its encoding and its style of dates."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import psycopg
from psycopg.types.string import TextLoader

from engine import words
from engine.errors import ReadError
from engine.live import environment
from engine.live.sources.sql.databases import SECONDS, Database, Rows, failed
from engine.reading.sources.files import encoding_of

# As the server spells them, since Python has no 'infinity' and no year 10000.
_AS_TEXT = ("date", "time", "timetz", "timestamp", "timestamptz", "interval", "numeric")


class Postgres(Database):
    """`name` is that of the environment variable with its address."""

    def __init__(self, name: str):
        self._name = name
        self._connection: psycopg.Connection[Any] | None = None
        self._unlabelled = False  # SQL_ASCII: the server does not know what its bytes mean

    def rows(self, sql: str, values: Sequence[Any], *, insist: bool = True) -> Rows:
        try:
            connection = self._connection or self._connected()
            # A statement with parameters cannot bring a second one, such as a COMMIT. Given as
            # text, they take the type of what they are compared with.
            found = psycopg.RawCursor(connection).execute(sql.encode(), list(map(str, values)))
            result, rows = found.pgresult, found.fetchall()
        except psycopg.Error as error:
            cause = error.diag.message_primary or "the connection was lost"
            raise failed(self._name, cause) from None
        assert result
        names = [_decoded(result.fname(j) or b"") for j in range(result.nfields)]
        if self._unlabelled:
            rows = [tuple(_decoded(c) if isinstance(c, bytes) else c for c in row) for row in rows]
        return names, rows

    def mark(self, position: int) -> str:
        return f"${position}"

    def close(self) -> None:
        if self._connection:
            self._connection.close()
        self._connection = None

    def _connected(self) -> psycopg.Connection[Any]:
        address = environment.secret(environment.DATABASES, self._name)
        try:
            self._connection = connection = psycopg.connect(
                address, connect_timeout=10, tcp_user_timeout=1_000 * SECONDS
            )
        except psycopg.Error as error:
            # The library's own message may quote the address.
            known = ("refused", "timeout", "authentication failed", "does not exist", "resolve")
            cause = next((f" ({cause})" for cause in known if cause in str(error)), "")
            raise ReadError(
                f"Cannot connect to the database {words.quoted(self._name)}{cause}; check that it "
                f"is up, and the address in {environment.DATABASES}{self._name.upper()}."
            ) from None
        connection.read_only = True
        self._unlabelled = connection.info.parameter_status("server_encoding") == "SQL_ASCII"
        # ISO changes only how dates come out, not how the query's own are read.
        connection.execute(
            f"SET LOCAL statement_timeout = {1_000 * SECONDS}; SET LOCAL DateStyle = ISO; "
            "SET LOCAL extra_float_digits = 3; "
            f"SET LOCAL client_encoding = {'SQL_ASCII' if self._unlabelled else 'UTF8'}"
        )
        for kind in _AS_TEXT:
            connection.adapters.register_loader(kind, TextLoader)
        return connection


@lru_cache(10_000)
def _decoded(text: bytes) -> str:
    return text.decode("ascii" if text.isascii() else encoding_of(text), errors="replace")
