"""Where a monitor's readings come from, and what is done with them."""

import re
from dataclasses import dataclass

from engine import words
from engine.errors import WorkspaceError
from engine.stored.records import Record, Row

_NAME = re.compile(r"[A-Za-z0-9_]{1,60}")


@dataclass(frozen=True)
class SourceKind:
    at_path: bool = True  # else its place is a NAME, and its address is in STATIONWATCH_DB_NAME
    queried: bool = False


# What polls each is in `engine.live.sources`.
SOURCE_KINDS = {
    "file": SourceKind(),
    "folder": SourceKind(),
    "sqlite": SourceKind(queried=True),
    "postgres": SourceKind(at_path=False, queried=True),
    "replay": SourceKind(),
}


@dataclass(frozen=True)
class Source:
    """Where a monitor's readings come from.

    kind: "file", "folder", "sqlite", "postgres" or "replay".
    place: the file or folder; for "sqlite" the database file; for "postgres" the NAME in the
        environment variable STATIONWATCH_DB_NAME, which holds its address.
    query, column: a SELECT, and its column that rises with every new row, such as the time.
    first_row: where a replay of a file starts.
    """

    kind: str
    place: str
    query: str = ""
    column: str = ""
    first_row: int = 1

    def __post_init__(self) -> None:
        if self.kind not in SOURCE_KINDS:
            kinds = words.listing(SOURCE_KINDS, len(SOURCE_KINDS))
            raise WorkspaceError(f"There is no kind of source {self.kind!r}, only {kinds}.")
        if SOURCE_KINDS[self.kind].queried and not (self.query.strip() and self.column):
            raise WorkspaceError(
                "A database needs a query, and its column that rises with each row."
            )
        if not self.at_path:
            _check_name(self.place, "database", "DB")

    @property
    def at_path(self) -> bool:
        """Whether its `place` is a file or a folder."""
        return SOURCE_KINDS[self.kind].at_path


@dataclass(frozen=True)
class Settings:
    """What is done with a monitor's readings.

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


class SourceRecord(Record, frozen=True):
    kind: str
    place: str
    query: str
    column: str
    first_row: Row


class SettingsRecord(Record, frozen=True):
    """As the workspace stores them; a change takes a migration of its schema."""

    source: SourceRecord | None
    channels: tuple[str, ...]
    retention_days: float
    silent_after: float | None
    paused: bool


def _check_name(name: str, what: str, prefix: str) -> None:
    """What was given is not repeated, as it may be an address with a password."""
    if not _NAME.fullmatch(name):
        raise WorkspaceError(
            f"A {what} is given by a NAME of letters and digits; its address goes in the "
            "environment "
            f"variable STATIONWATCH_{prefix}_NAME."
        )
