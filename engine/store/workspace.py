"""`engine.Workspace`: the parts of the file, together."""

import os
import time
from pathlib import Path

from platformdirs import user_data_path

from engine.errors import WorkspaceError
from engine.saved import PathLike
from engine.store.database import Database
from engine.store.events import Events
from engine.store.history import History
from engine.store.monitors import Monitors
from engine.store.outbox import Outbox

_ALIVE = 30  # seconds since a watcher's last heartbeat


class Workspace:
    """In `folder`; by default in STATIONWATCH_HOME, or else the user's data folder."""

    def __init__(
        self, folder: PathLike | None = None, *, durable: bool = True, patience: float = 10.0
    ):
        self.folder = Path(folder or home()).expanduser().absolute()
        self.database = Database(
            self.folder / "workspace.sqlite", durable=durable, patience=patience
        )
        self.monitors = Monitors(self.database)
        self.history = History(self.database, self.monitors)
        self.events = Events(self.database)
        self.outbox = Outbox(self.database)

    def backup(self, target: PathLike) -> None:
        if (path := Path(target).resolve()).is_dir() or path == self.database.path.resolve():
            raise WorkspaceError(
                "A backup needs the name of a file other than the workspace's own."
            )
        self.database.backup(path)

    def beat(self) -> None:
        self.database.rows("REPLACE INTO heartbeat (id, at) VALUES (1, ?)", time.time())

    @property
    def watched(self) -> bool:
        """Whether a watcher has lately been at work."""
        return time.time() - (self.database.value("SELECT at FROM heartbeat") or 0) < _ALIVE


def home() -> Path:
    return Path(os.environ.get("STATIONWATCH_HOME") or user_data_path("stationwatch", False))
