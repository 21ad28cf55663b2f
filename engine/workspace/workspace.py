"""`engine.Workspace`: the parts of the file, together."""

import time
from collections.abc import Sequence
from pathlib import Path

from engine.errors import WorkspaceError
from engine.stored.files import PathLike
from engine.workspace.database import Database, is_replaceable
from engine.workspace.events import Events
from engine.workspace.history import History
from engine.workspace.monitors import DamagedSettings, Monitor, Monitors
from engine.workspace.notes import Notes
from engine.workspace.outbox import Outbox
from engine.workspace.people import normalised
from engine.workspace.places import DATABASE, check_output, home
from engine.workspace.settings import Settings
from engine.workspace.studies.studies import Studies
from engine.workspace.studies.uploads import Uploads

_ALIVE = 30  # seconds since a watcher's last heartbeat


class Workspace:
    """In `folder`; by default in STATIONWATCH_HOME, or else the user's data folder.

    With `read_only`, every change is refused.
    """

    def __init__(
        self,
        folder: PathLike | None = None,
        *,
        durable: bool = True,
        patience: float = 10.0,
        read_only: bool = False,
    ):
        self.folder = Path(folder or home()).expanduser().absolute()
        self.database = Database(
            self.folder / DATABASE, durable=durable, patience=patience, read_only=read_only
        )
        self.monitors = Monitors(self.database)
        self.history = History(self.database, self.monitors)
        self.events = Events(self.database)
        self.notes = Notes(self.database)
        self.outbox = Outbox(self.database)
        self.uploads = Uploads(self.database)
        self.uploads.unpack()

    def studies(self, person: str | None = None, folders: Sequence[Path] | None = None) -> Studies:
        """Those that this person can reach; by default, those of an unshared dashboard.

        With `folders`, a file that a study left in place opens only if it is under one of them.
        """
        return Studies(self.database, normalised(person or ""), folders)

    def study_owners(self) -> list[str]:
        return [row[0] for row in self.database.rows("SELECT DISTINCT owner FROM studies")]

    def survey(self, monitors: list[Monitor] | None = None) -> list[tuple[Monitor, bool]]:
        """Those monitors as they are now, or all by name, each with whether its settings are sound.

        One whose settings are damaged gets the default ones, and so does not hide the others.
        """
        rows = self.database.rows("SELECT id, name, baseline, edition FROM monitors ORDER BY name")
        stand_ins = {row[0]: Monitor(row[0], row[1], Settings(), row[2], row[3]) for row in rows}
        found = []
        for which in [monitor.id for monitor in monitors] if monitors else stand_ins:
            try:
                found.append((self.monitors.get(which), True))
            except DamagedSettings:
                found.append((stand_ins[which], False))
        return found

    def backup(self, target: PathLike) -> None:
        """Copy it into one file, uploads and all, while it is in use.

        The copy replaces nothing but an earlier backup.
        """
        check_output(path := Path(target).expanduser().resolve(), folder=self.folder)
        if path.exists() and not is_replaceable(path):
            raise WorkspaceError(f"'{target}' is there, and is no earlier backup; give a new name.")
        self.database.backup(path, self.uploads.pack)

    def beat(self) -> None:
        self.database.rows("REPLACE INTO heartbeat (id, at) VALUES (1, ?)", time.time())

    @property
    def watched(self) -> bool:
        """Whether a watcher has lately been at work."""
        return time.time() - (self.database.value("SELECT at FROM heartbeat") or 0) < _ALIVE
