"""The studies that one person can reach. Every way to a study leads through here."""

import secrets
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from typing import Any

import msgspec

from engine import words
from engine.errors import ReadError, WorkspaceError
from engine.reading import Upload
from engine.workspace.database import ONLY_LOOKING, Database, local_time
from engine.workspace.people import EVERYONE, normalised
from engine.workspace.studies.contents import Contents, StudyFile
from engine.workspace.studies.quota import giving_way, quota, stored_bytes
from engine.workspace.studies.record import decoded, encoded
from engine.workspace.studies.uploads import Uploads

LONGEST_NAME = 120
_REACHED = (
    "SELECT id, owner, name, named, made_at, used_at, revision, shared_with, joint, "
    "(SELECT total(size) FROM study_files WHERE study = studies.id) AS size FROM studies WHERE "
    "(owner = ?1 OR EXISTS (SELECT 1 FROM json_each(shared_with) "
    f"WHERE value IN (?1, '{EVERYONE}')))"
)


@dataclass(frozen=True)
class StoredStudy:
    """A study as one person sees it in a list."""

    id: str  # random, and part of its address
    owner: str  # empty for whoever uses an unshared dashboard
    name: str
    named: bool  # by a person; otherwise it is called after its file
    made_at: datetime
    used_at: datetime
    size: int  # bytes of its uploads
    revision: int  # rises whenever its contents change
    shared_with: tuple[str, ...]
    joint: bool  # those whom it is shared with may change it too
    is_own: bool
    may_change: bool


@dataclass(frozen=True)
class Saved:
    """The outcome of storing a study."""

    study: StoredStudy
    contents: Contents
    dropped: list[str]  # the names of the unnamed studies that made room


class Studies:
    """Those that `person` owns, and those that are shared with them.

    A file that was left in place opens only if it is under one of the `folders`, if given.
    """

    def __init__(self, database: Database, person: str, folders: Sequence[Path] | None):
        self._db, self._person, self._folders = database, person, folders
        self.uploads = Uploads(database)

    def all(self) -> list[StoredStudy]:
        """The last used first."""
        rows = self._db.rows(f"{_REACHED} ORDER BY used_at DESC", self._person)
        return list(map(self._study_of, rows))

    def get(self, study: str) -> StoredStudy:
        """Someone else's gives the same error as one that does not exist."""
        for row in self._db.rows(f"{_REACHED} AND id = ?2", self._person, study):
            return self._study_of(row)
        why = "was deleted, or is not shared with you" if self._person else "was deleted"
        raise WorkspaceError(f"There is no study at this address; it may be that it {why}.")

    def read(self, study: str) -> tuple[StoredStudy, Contents]:
        with self._db.transaction("DEFERRED"):
            found = self.get(study)
            content = self._db.value("SELECT content FROM studies WHERE id = ?", study)
        return found, decoded(content)

    def choices(self, study: str) -> dict[str, Any]:
        """What was chosen on its pages, by name."""
        self.get(study)
        rows = self._db.rows("SELECT name, value FROM study_choices WHERE study = ?", study)
        return {name: msgspec.json.decode(value) for name, value in rows}

    def opened(self, file: StudyFile) -> Upload:
        """A file of a study's contents, for `engine.read`."""
        if file.content is not None:
            return Upload(file.name, file.content)
        if file.digest and self.uploads.holds(file):
            return Upload(file.name, self.uploads.folder / file.digest)
        start = f"Cannot read {words.quoted(file.name)}:"
        if file.digest:
            problem = "its copy in the workspace is gone or damaged; drop the same file in again."
            raise ReadError(f"{start} {problem}", named=True)
        path = Path(str(file.path)).resolve()
        if self._folders is not None and not any(map(path.is_relative_to, self._folders)):
            problem = "it was left in its folder, which is no longer named with --data-dir."
            raise ReadError(f"{start} {problem}", named=True)
        return Upload(file.name, path)

    def used(self) -> int:
        """The bytes of this person's uploads."""
        return stored_bytes(list(self._sizes(self._person).values()))

    def add(
        self, contents: Contents, name: str | None = None, choices: Mapping[str, Any] | None = None
    ) -> Saved:
        """A new study of this person's. One without a name may be dropped to make room."""
        study, now, given = secrets.token_hex(8), time.time(), name and _checked(name)

        def insert() -> None:
            self._db.rows(
                "INSERT INTO studies (id, owner, name, named, made_at, used_at, content) "
                "VALUES (?, ?, ?, ?, ?, ?, '')",
                *(study, self._person, given or "", bool(given), now, now),
            )
            self.choose(study, choices or {})

        return self._store(study, self._person, contents, insert)

    def change(self, study: str, edit: Callable[[Contents], Contents]) -> Saved:
        """Store what `edit` makes of its latest contents; it is called again if those change."""
        while True:
            found, before = self.read(study)
            self._changeable(study)
            if (contents := edit(before)) == before:
                for file in contents.files():  # the same file again mends a lost copy
                    self.uploads.keep(file)
                return Saved(found, before, [])

            def unchanged(revision: int = found.revision) -> None:
                if self._changeable(study).revision != revision:
                    raise _Overtaken

            try:
                return self._store(study, found.owner, contents, unchanged)
            except _Overtaken:
                continue

    def choose(self, study: str, choices: Mapping[str, Any]) -> None:
        """Keep these choices of its pages beside the others."""
        with self._db.transaction():
            self._changeable(study)
            rows = [(study, name, msgspec.json.encode(value)) for name, value in choices.items()]
            self._db.many("REPLACE INTO study_choices VALUES (?, ?, ?)", rows)

    def touch(self, study: str) -> None:
        """Note that it is in use, which puts it first in lists and last to be dropped."""
        if self.get(study).may_change:
            self._db.rows("UPDATE studies SET used_at = ? WHERE id = ?", time.time(), study)

    def rename(self, study: str, name: str) -> None:
        self._own(study)
        self._db.rows("UPDATE studies SET name = ?, named = 1 WHERE id = ?", _checked(name), study)

    def share(self, study: str, people: Iterable[str], *, joint: bool = False) -> None:
        """With exactly these people, or with EVERYONE. If `joint`, they may change it too."""
        self._own(study)
        names = sorted(set(map(normalised, people)) - {"", self._person})
        self._db.rows(
            "UPDATE studies SET shared_with = ?, joint = ? WHERE id = ?",
            *(msgspec.json.encode(names).decode(), joint and bool(names), study),
        )

    def copy(self, study: str) -> Saved:
        """A named study of this person's own, which is shared with no one."""
        found, contents = self.read(study)
        return self.add(contents, f"Copy of {found.name}"[:LONGEST_NAME], self.choices(study))

    def delete(self, study: str) -> None:
        """With those of its uploads that no other study holds."""
        self._own(study)
        self._db.rows("DELETE FROM studies WHERE id = ?", study)
        self.uploads.sweep()

    def check_room(self, contents: Contents) -> None:
        """Raise a WorkspaceError if a new study with these contents cannot be stored."""
        self._giving_way("", self._person, _sizes_of(contents))

    def _store(
        self, study: str, owner: str, contents: Contents, begin: Callable[[], None]
    ) -> Saved:
        """`begin` is the first step of the transaction."""
        if self._db.read_only:
            raise WorkspaceError(ONLY_LOOKING)
        sizes, content = _sizes_of(contents), encoded(contents)
        self._giving_way(study, owner, sizes)
        try:
            for file in contents.files():  # slow, so it is done before the write lock is taken
                self.uploads.keep(file)
            with self._db.transaction():
                begin()
                for file in contents.files():  # in case of a sweep in between
                    self.uploads.keep(file)
                drop = "DELETE FROM studies WHERE id = ? RETURNING name"
                dropped = [self._db.value(drop, x) for x in self._giving_way(study, owner, sizes)]
                self._db.rows("DELETE FROM study_files WHERE study = ?", study)
                rows = [(study, digest, size) for digest, size in sizes.items()]
                self._db.many("INSERT INTO study_files VALUES (?, ?, ?)", rows)
                self._db.rows(
                    "UPDATE studies SET content = ?, name = iif(named, name, ?), used_at = ?, "
                    "revision = revision + 1 WHERE id = ?",
                    *(content, contents.name[:LONGEST_NAME], time.time(), study),
                )
                stored = self.get(study)
        finally:
            self.uploads.sweep()
        return Saved(stored, contents.with_files(lambda f: replace(f, content=None)), dropped)

    def _giving_way(self, study: str, owner: str, sizes: dict[str, int]) -> list[str]:
        """The owner's studies that have to go, so that this one can hold those uploads."""
        others, room = self._sizes(owner), quota()
        if sizes.keys() <= {digest for held in others.values() for digest in held}:
            return []
        others.pop(study, None)
        unnamed = self._db.rows(
            "SELECT id FROM studies WHERE owner = ? AND NOT named AND shared_with = '[]' "
            "ORDER BY used_at DESC",
            owner,
        )
        # Nobody's work is dropped for the upload of someone else.
        spare = {x: others.pop(x) for [x] in unnamed if x in others and owner == self._person}
        if (needed := stored_bytes(kept := [sizes, *others.values()])) > room:
            raise WorkspaceError(
                f"There is no room for that: with the studies that are kept, it takes "
                f"{words.size(needed)} of a quota of {words.size(room)}. Export and delete a "
                "study, or have STATIONWATCH_QUOTA_GB raised."
            )
        return giving_way(kept, spare, room)

    def _sizes(self, owner: str) -> dict[str, dict[str, int]]:
        """By study and digest, the bytes of that person's uploads."""
        found: dict[str, dict[str, int]] = {}
        query = (
            "SELECT id, digest, size FROM study_files JOIN studies ON id = study WHERE owner = ?"
        )
        for study, digest, size in self._db.rows(query, owner):
            found.setdefault(study, {})[digest] = size
        return found

    def _changeable(self, study: str) -> StoredStudy:
        if (found := self.get(study)).may_change:
            return found
        if self._db.read_only:
            raise WorkspaceError(ONLY_LOOKING)
        raise WorkspaceError(f"Only {found.owner} may change this study; make a copy of your own.")

    def _own(self, study: str) -> None:
        if not (found := self.get(study)).is_own:
            raise WorkspaceError(f"Only {found.owner} may rename, share or delete this study.")

    def _study_of(self, row: Any) -> StoredStudy:
        is_own = row["owner"] == self._person
        return StoredStudy(
            id=row["id"],
            owner=row["owner"],
            name=row["name"],
            named=bool(row["named"]),
            made_at=local_time(row["made_at"]),
            used_at=local_time(row["used_at"]),
            size=int(row["size"]),
            revision=row["revision"],
            shared_with=tuple(msgspec.json.decode(row["shared_with"])),
            joint=bool(row["joint"]),
            is_own=is_own,
            may_change=(is_own or bool(row["joint"])) and not self._db.read_only,
        )


class _Overtaken(Exception):
    """Someone else changed the study first."""


def _sizes_of(contents: Contents) -> dict[str, int]:
    return {file.digest: file.size for file in contents.files() if file.digest}


def _checked(name: str) -> str:
    if not 0 < len(name := " ".join(name.split())) <= LONGEST_NAME:
        raise WorkspaceError(f"A study's name has 1 to {LONGEST_NAME} characters.")
    return name
