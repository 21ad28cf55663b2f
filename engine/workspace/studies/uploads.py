"""The folder of uploads. Each is stored once, under the digest of its content."""

import shutil
import sqlite3
import time
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from typing import BinaryIO

from engine.errors import WorkspaceError
from engine.stored.files import whole_file
from engine.workspace.database import Database
from engine.workspace.places import UPLOADS
from engine.workspace.studies.contents import StudyFile

_PART = 16 * 1024**2  # bytes of an upload in one row of a backup; SQLite takes under 1 GB
_ABANDONED = 24 * 3_600  # seconds after which nothing is still writing a draft


class Uploads:
    def __init__(self, database: Database):
        self._db, self.folder = database, database.path.parent / UPLOADS

    def holds(self, file: StudyFile) -> bool:
        """Whether its copy is there, and whole."""
        path = self.folder / str(file.digest)
        return path.is_file() and path.stat().st_size == file.size

    def keep(self, file: StudyFile) -> None:
        """Store the content that it carries, unless that is stored."""
        if file.content is None or self.holds(file):
            return
        with self._written(str(file.digest)) as out:
            if isinstance(file.content, bytes):
                out.write(file.content)
            else:
                with file.content.open("rb") as source:
                    shutil.copyfileobj(source, out)

    def sweep(self) -> None:
        """Delete what no study holds; what cannot be deleted now is left to the next sweep.

        The write lock keeps any study from taking a file up meanwhile.
        """
        with suppress(WorkspaceError), self._db.transaction():
            held = {row[0] for row in self._db.rows("SELECT digest FROM study_files")}
            for path in self.folder.glob("*"):
                with suppress(OSError):  # Windows, while it is being read
                    is_draft = path.suffix and time.time() - path.stat().st_mtime < _ABANDONED
                    if path.name not in held and not is_draft:
                        path.unlink()

    def pack(self, backup: sqlite3.Connection) -> None:
        """Put into a copy of the workspace the uploads of its studies."""
        for [digest] in backup.execute("SELECT DISTINCT digest FROM study_files").fetchall():
            # One that is gone belonged to a study that has been deleted since the copy was made.
            with suppress(FileNotFoundError), (self.folder / digest).open("rb") as file:
                for part in range(file.seek(0, 2) // _PART + 1):
                    file.seek(part * _PART)
                    row = digest, part, file.read(_PART)
                    backup.execute("INSERT INTO packed_uploads VALUES (?, ?, ?)", row)

    def unpack(self) -> None:
        """Take the uploads out of a workspace that is a restored backup."""
        if not self._db.value("SELECT 1 FROM packed_uploads LIMIT 1"):
            return
        database = Database(self._db.path)  # also for someone who may only look
        with database.transaction():
            for digest, parts in database.rows(
                "SELECT digest, count(*) FROM packed_uploads GROUP BY digest"
            ):
                query = "SELECT content FROM packed_uploads WHERE digest = ? AND part = ?"
                if not (self.folder / digest).is_file():
                    with self._written(digest) as out:
                        out.writelines(database.value(query, digest, i) for i in range(parts))
            database.rows("DELETE FROM packed_uploads")
        database.rows("VACUUM")

    def _written(self, digest: str) -> AbstractContextManager[BinaryIO]:
        try:
            self.folder.mkdir(0o700, exist_ok=True)
        except OSError as error:
            raise WorkspaceError(f"Cannot make '{self.folder}': {error.strerror}.") from None
        return whole_file(self.folder / Path(digest).name)
