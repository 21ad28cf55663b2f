"""Where a monitor's readings come from, and what is done with them."""

import re
from dataclasses import dataclass
from typing import Literal

from engine.errors import WorkspaceError

_NAME = re.compile(r"[A-Za-z0-9_]{1,60}")


@dataclass(frozen=True)
class Source:
    """
    place: the file or folder; for "sqlite" the database file; for "postgres" the NAME in the
        environment variable STATIONWATCH_DB_NAME, which holds its address.
    query, column: a SELECT, and its column that rises with every new row, such as the time.
    first_row: where a replay of a file starts.
    """

    kind: Literal["file", "folder", "sqlite", "postgres", "replay"]
    place: str
    query: str = ""
    column: str = ""
    first_row: int = 1

    def __post_init__(self) -> None:
        if self.kind not in ("file", "folder", "sqlite", "postgres", "replay"):
            raise WorkspaceError(
                f"A source is a file, folder, sqlite or postgres, not {self.kind!r}."
            )
        if self.kind in ("sqlite", "postgres") and not (self.query.strip() and self.column):
            raise WorkspaceError(
                "A database needs a query, and its column that rises with each row."
            )
        if self.kind == "postgres":
            _check_name(self.place, "database", "DB")


@dataclass(frozen=True)
class Settings:
    """
    channels: each a NAME in STATIONWATCH_NOTIFY_NAME, which holds Apprise addresses.
    retention_days: how long readings and scores are kept after they arrive.
    silent_after: seconds without a row that make an event; by default it suits the source.
    """

    source: Source | None = None
    channels: tuple[str, ...] = ()
    retention_days: float = 90.0
    silent_after: float | None = None
    paused: bool = False

    def __post_init__(self) -> None:
        for channel in self.channels:
            _check_name(channel, "channel", "NOTIFY")
        if not (0 < self.retention_days < 1e6 and 0 < (self.silent_after or 1) < 1e10):
            raise WorkspaceError("The retention and the time of silence must be above 0.")


def _check_name(name: str, what: str, prefix: str) -> None:
    """What was given is not repeated, as it may be an address with a password."""
    if not _NAME.fullmatch(name):
        raise WorkspaceError(
            f"A {what} is given by a NAME of letters and digits; its address goes in the "
            "environment "
            f"variable STATIONWATCH_{prefix}_NAME."
        )
