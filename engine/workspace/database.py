"""Opening the file, transactions, and SQLite's failures as sentences."""

import getpass
import sqlite3
import threading
import time
import uuid
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from datetime import datetime
from pathlib import Path
from typing import Any

from engine.errors import WorkspaceError
from engine.workspace import schema
from engine.workspace.caseless import caseless

ONLY_LOOKING = "You may look, but not change anything. This change was not made."
_OWNER = slice(68, 72)  # of the application id, in the header of an SQLite file
_CAUSES = {
    "SQLITE_BUSY": "is locked by another program; close that, and try again",
    "SQLITE_LOCKED": "is locked by another program; close that, and try again",
    "SQLITE_FULL": "is on a full disk; free some space",
    "SQLITE_IOERR": "cannot be written or read, as on a full or failing disk; check the disk",
    "SQLITE_READONLY": "cannot be written; check its permissions",
    "SQLITE_CANTOPEN": "cannot be opened; check its folder's permissions and free space",
    "SQLITE_NOTADB": "is not a Stationwatch workspace; move it away, or restore a backup",
    "SQLITE_CORRUPT": "is damaged; restore a backup",
}


class Database:
    """Each thread has its own connection.

    Unless `durable`, a power cut may undo the last transactions, though never part of one. With
    `read_only`, every change is refused.
    """

    def __init__(
        self, path: Path, *, durable: bool = True, patience: float = 10.0, read_only: bool = False
    ):
        self.path, self._durable, self._patience = path, durable, patience
        self.read_only, self._local = False, threading.local()
        self._migrate()
        self.read_only, self._local = read_only, threading.local()

    def rows(self, sql: str, *values: Any) -> list[sqlite3.Row]:
        with self._translated():
            return self._connection().execute(sql, values).fetchall()

    def value(self, sql: str, *values: Any) -> Any:
        """The first cell, or None."""
        return next((row[0] for row in self.rows(sql, *values)), None)

    def many(self, sql: str, rows: Iterable[Sequence[Any]]) -> None:
        with self._translated():
            self._connection().executemany(sql, rows)

    def record(
        self, who: str | None, monitor: int | None, event: int | None, action: str, text: str = ""
    ) -> int:
        """Add an entry to the journal, and give its id."""
        return self.value(
            "INSERT INTO journal (at, who, monitor, event, action, text) "
            "VALUES (?, ?, ?, ?, ?, ?) RETURNING id",
            time.time(),
            who or local_user(),
            monitor,
            event,
            action,
            text,
        )

    @contextmanager
    def transaction(self, kind: str = "IMMEDIATE") -> Iterator[None]:
        """All or nothing; one inside another is part of it."""
        with self._translated():
            connection = self._connection()
            if connection.in_transaction:
                yield
                return
            connection.execute(f"BEGIN {kind}")
            try:
                yield
                connection.execute("COMMIT")
            finally:
                connection.rollback()

    def backup(
        self, target: Path, complete: Callable[[sqlite3.Connection], None] | None = None
    ) -> None:
        """A consistent copy, made while it is in use. `complete` may add to the copy."""
        draft = target.with_name(f".{uuid.uuid4().hex}.part")
        try:
            with self._translated(), closing(sqlite3.connect(draft)) as copy:
                draft.chmod(0o600)
                self._connection().backup(copy)
                if complete:
                    copy.execute("PRAGMA journal_mode = OFF")  # or all is written twice
                    complete(copy)
                    copy.commit()
                    copy.execute("PRAGMA journal_mode = WAL")
            draft.replace(target)
        except (OSError, WorkspaceError) as error:
            raise WorkspaceError(
                f"Cannot write '{target}'; check its folder and free space."
            ) from error
        finally:
            with suppress(OSError):
                draft.unlink()

    def _connection(self) -> sqlite3.Connection:
        if not hasattr(self._local, "held"):
            connection = sqlite3.connect(
                self.path, timeout=self._patience, isolation_level=None, check_same_thread=False
            )
            held, connection.row_factory = _Held(connection), sqlite3.Row
            connection.create_function("caseless", 1, caseless, deterministic=True)
            connection.execute("PRAGMA foreign_keys = ON")
            connection.execute(f"PRAGMA synchronous = {'FULL' if self._durable else 'NORMAL'}")
            connection.execute(f"PRAGMA query_only = {self.read_only}")
            self._local.held = held
        return self._local.held.connection

    def _migrate(self) -> None:
        try:
            self.path.parent.mkdir(0o700, parents=True, exist_ok=True)
            if not self.path.exists():
                self.path.touch(0o600)
        except OSError as error:
            raise WorkspaceError(
                f"Cannot make the workspace '{self.path}': {error.strerror}."
            ) from None
        if (version := self._version()) == len(schema.MIGRATIONS):
            return
        if version:
            self.backup(self.path.with_name(f"{self.path.name}.version-{version}"))
        self.rows("PRAGMA journal_mode = WAL")
        with self.transaction():
            for script in schema.MIGRATIONS[self._version() :]:
                for statement in script.split(";\n"):
                    self.rows(statement)
            self.rows(f"PRAGMA application_id = {schema.APPLICATION_ID}")
            self.rows(f"PRAGMA user_version = {len(schema.MIGRATIONS)}")

    def _version(self) -> int:
        with self.transaction("DEFERRED"):
            version, owner = self.value("PRAGMA user_version"), self.value("PRAGMA application_id")
            if owner != schema.APPLICATION_ID and self.value("SELECT count(*) FROM sqlite_schema"):
                raise WorkspaceError(f"The workspace '{self.path}' {_CAUSES['SQLITE_NOTADB']}.")
        if version > len(schema.MIGRATIONS):
            raise WorkspaceError(
                f"The workspace '{self.path}' has version {version}, and this Stationwatch reads "
                f"up to {len(schema.MIGRATIONS)}; upgrade Stationwatch."
            )
        return version

    @contextmanager
    def _translated(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.DatabaseError as error:
            name = "_".join(getattr(error, "sqlite_errorname", "").split("_")[:2])
            if name not in _CAUSES:
                raise
            if self.read_only and name == "SQLITE_READONLY":
                raise WorkspaceError(ONLY_LOOKING) from error
            raise WorkspaceError(
                f"The workspace '{self.path}' {_CAUSES[name]}. This change was not made."
            ) from error


class _Held:
    """Closes a connection when its thread ends."""

    def __init__(self, connection: sqlite3.Connection):
        self.connection = connection

    def __del__(self) -> None:
        self.connection.close()


def is_replaceable(path: Path) -> bool:
    """Whether it is an empty file, or a workspace that nothing has open."""
    if not path.is_file() or path.with_name(f"{path.name}-wal").exists():
        return False
    with suppress(OSError), path.open("rb") as file:
        header = file.read(_OWNER.stop)
        return not header or int.from_bytes(header[_OWNER]) == schema.APPLICATION_ID
    return False


def local_time(seconds: float) -> datetime:
    """Seconds since 1970 on this computer's clock, to the second."""
    return datetime.fromtimestamp(round(seconds))


def local_user() -> str:
    with suppress(OSError, KeyError):
        return getpass.getuser()
    return "local user"
