"""Shelves: for a while, one station of a monitor notifies of no events of one kind."""

import time
from collections.abc import Mapping
from typing import Any

from engine.detect.events.tally import ALARM, DRIFT
from engine.workspace.database import Database


class Shelves:
    def __init__(self, database: Database):
        self._db = database

    def put(self, monitor: int, event: Mapping[str, Any], until: float) -> None:
        """Shelve the stations of this event up to that time, in place of any earlier shelf."""
        self._db.many(
            "INSERT OR REPLACE INTO shelves VALUES (?, ?, ?, ?)",
            ((monitor, _kind(event), station, until) for station in _stations(event)),
        )

    def until(self, monitor: int, event: Mapping[str, Any]) -> float | None:
        """When the first of its stations comes off the shelf; None unless all are on it."""
        rows = self._db.rows(
            "SELECT station, until FROM shelves WHERE monitor = ? AND kind = ? AND until > ?",
            monitor,
            _kind(event),
            time.time(),
        )
        shelved = {row[0]: row[1] for row in rows}
        return min(shelved.get(station, 0.0) for station in _stations(event)) or None


def _kind(event: Mapping[str, Any]) -> str:
    """A drift may grow into an alarm, and is the same fault."""
    return ALARM if event["kind"] == DRIFT else event["kind"]


def _stations(event: Mapping[str, Any]) -> list[str]:
    return event["suspects"] or [""]
