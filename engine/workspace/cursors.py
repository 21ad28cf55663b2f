"""Where a monitor stands in its source: many small records, of which a poll changes few."""

import msgspec

from engine.errors import FileError
from engine.stored.records import Record
from engine.workspace.database import Database


class Cursor:
    """Records by part and name. Changes are held until `save`.

    Without a database it starts empty, and is never saved.
    """

    def __init__(self, database: Database | None = None, monitor: int = 0):
        self._db, self._monitor = database, monitor
        self._changes: dict[tuple[str, str], Record | None] = {}

    @property
    def changed(self) -> bool:
        return bool(self._changes)

    def get[R: Record](self, kind: type[R], part: str, name: str = "") -> R | None:
        if (part, name) in self._changes:
            return self._changes[part, name]  # type: ignore[return-value]
        sql = "SELECT content FROM cursors WHERE monitor = ? AND part = ? AND name = ?"
        content = self._db and self._db.value(sql, self._monitor, part, name)
        return _decoded(content, kind) if content else None

    def all[R: Record](self, kind: type[R], part: str) -> dict[str, R]:
        """The saved records of that part, by name."""
        sql = "SELECT name, content FROM cursors WHERE monitor = ? AND part = ?"
        rows = self._db.rows(sql, self._monitor, part) if self._db else []
        return {name: _decoded(content, kind) for name, content in rows}

    def put(self, record: Record | None, part: str, name: str = "") -> None:
        """None removes it."""
        self._changes[part, name] = record

    def save(self) -> None:
        """To be called in the transaction that stores the rows which were read."""
        assert self._db
        changes = [((self._monitor, *key), record) for key, record in self._changes.items()]
        self._db.many(
            "DELETE FROM cursors WHERE monitor = ? AND part = ? AND name = ?",
            (key for key, record in changes if record is None),
        )
        self._db.many(
            "REPLACE INTO cursors VALUES (?, ?, ?, ?)",
            ((*key, msgspec.json.encode(record)) for key, record in changes if record is not None),
        )
        self._changes = {}


def _decoded[R: Record](content: bytes | str, kind: type[R]) -> R:
    try:
        return msgspec.json.decode(content, type=kind)
    except msgspec.DecodeError as error:
        raise FileError(
            f"Its stored place in the source is damaged ({error}); restore a backup, or choose "
            "no source and then this one again."
        ) from None
