"""The statements that are made of a user's query."""

from dataclasses import dataclass
from typing import Any

from engine import words
from engine.errors import ReadError
from engine.live.sources.sql.databases import INSERTION, Database, quoted
from engine.live.sources.sql.ledger import Block, Key
from engine.reading.text.header import distinct_names
from engine.workspace.settings import Source
lazy from engine.live.sources.sql.postgres import Postgres
lazy from engine.live.sources.sql.sqlite import Sqlite

EVERY_ROW = 2**62


def database_of(source: Source) -> Database:
    if source.kind == "postgres":
        return Postgres(source.place)
    return Sqlite(source.place)


@dataclass(frozen=True, eq=False)
class Page:
    names: list[str]
    rows: list[Any]
    keys: list[Key]
    sides: list[int]  # of the start that was given: -1 before it, 0 at it, 1 after it

    def __getitem__(self, at: slice) -> Page:
        return Page(self.names, self.rows[at], self.keys[at], self.sides[at])


@dataclass(frozen=True)
class Selection:
    """`key` is the column that the blocks go by: the user's `column`, or the order of insertion."""

    database: Database
    query: str
    column: str
    key: str

    @classmethod
    def of(cls, database: Database, source: Source, *, by_insertion: bool | None) -> Selection:
        """With None, it goes by insertion where that is quicker."""
        query = source.query.strip().rstrip(";")
        sql = f"SELECT * FROM (\n{query}\n) AS readings LIMIT {database.mark(1)}"
        if not (found := words.match_names([source.column], database.rows(sql, [0])[0])):
            raise ReadError(f"The query has no column {words.quoted(source.column)}.")
        column = found[source.column]
        if by_insertion is None:
            by_insertion = not database.is_indexed(query, column)
        if by_insertion and (numbered := database.numbered(query)):
            return cls(database, numbered, column, INSERTION)
        return cls(database, query, column, column)

    def page(self, block: Block, most: int, start: Key | None, *, insist: bool = True) -> Page:
        """The block's first rows."""
        values: list[Any] = []
        side, column = "1", f"readings.{quoted(self.column)}"
        if start is not None:
            less, same = (f"{column} {test} {self._bound(start, values)}" for test in "<=")
            side = f"CASE WHEN {less} THEN -1 WHEN {same} THEN 0 ELSE 1 END"
        sql = (
            f"SELECT readings.*, {side} {self._of(block, values)} "
            f"ORDER BY readings.{quoted(self.key)} LIMIT {self._bound(most, values)}"
        )
        names, rows = self.database.rows(sql, values, insist=insist)
        at, own = names.index(self.key), slice(int(self.key == INSERTION), -1)
        return Page(
            distinct_names(names[own]),
            [row[own] for row in rows],
            [key if isinstance(key := row[at], int | float) else str(key) for row in rows],
            [row[-1] for row in rows],
        )

    def count(self, block: Block, *, insist: bool) -> int:
        values: list[Any] = []
        sql = f"SELECT count(*) {self._of(block, values)} LIMIT {self._bound(1, values)}"
        return int(self.database.rows(sql, values, insist=insist)[1][0][0])

    def _of(self, block: Block, values: list[Any]) -> str:
        key = f"readings.{quoted(self.key)}"
        tests = [f"{key} IS NULL" if block.null else f"{key} IS NOT NULL"]
        for test, value in ((">=", block.low), ("<", block.high)):
            if value is not None:
                tests.append(f"{key} {test} {self._bound(value, values)}")
        return f"FROM (\n{self.query}\n) AS readings WHERE {' AND '.join(tests)}"

    def _bound(self, value: Any, values: list[Any]) -> str:
        """What stands for it in the statement, once it is added to the `values`."""
        values.append(value)
        return self.database.mark(len(values))
