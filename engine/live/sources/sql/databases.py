"""What a query needs of a database."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

from engine import words
from engine.errors import ReadError

Rows = tuple[list[str], Sequence[Sequence[Any]]]
INSERTION = "stationwatch row"  # a column that rises in the order that rows were written
SECONDS = 30  # that a query may take


class Crowded(Exception):
    """The database was written to throughout, and reading it would hold up its writer."""


class Database(ABC):
    """It runs SELECTs in a way that cannot change anything."""

    locked = 0.0  # seconds for which it has kept writers out

    @abstractmethod
    def rows(self, sql: str, values: Sequence[Any], *, insist: bool = True) -> Rows:
        """The column names and the rows. Unless it has to `insist`, it may raise Crowded."""

    @abstractmethod
    def mark(self, position: int) -> str:
        """What stands in a statement for the value with this position, from 1."""

    def is_indexed(self, query: str, column: str) -> bool:
        """Whether the query's rows are quickly found by that column; True if that is not known."""
        return True

    def numbered(self, query: str) -> str | None:
        """The query with a first column INSERTION that is indexed, if it can have one."""
        return None

    @abstractmethod
    def close(self) -> None: ...


def quoted(name: str) -> str:
    return '"{}"'.format(name.replace('"', '""'))


def failed(name: str, cause: str) -> ReadError:
    cause = " ".join(cause.split())[:300]
    return ReadError(f"The query on {words.quoted(name)} failed: {cause}. It has to be one SELECT.")
