"""The event log, and what people have done about each event."""

import json
import time
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from sqlite3 import Row
from typing import Any

import polars as pl

from engine.control.checks import HEALTH
from engine.detect.event_table import SCHEMA
from engine.errors import WorkspaceError
from engine.workspace.database import Database, local_user
from engine.workspace.monitors import Monitor

Event = dict[str, Any]  # the columns of `Events.table`; from `get`, also monitor_id and expectation
OF_SOURCE = ("silent", "failure")
OF_ROWS = ("alarm", *HEALTH)
KINDS = (*OF_ROWS, *OF_SOURCE)
WAITING = "Needs attention"
STATES = {
    WAITING: "acknowledged_at IS NULL AND coalesce(shelved_until, 0) < ?",
    "Open": "open AND ?",
    "Shelved": "shelved_until >= ?",
    "All": "?",
}
_FOUND: dict[str, Any] = SCHEMA | {
    "mode": pl.String,
    "likely_fault": pl.String,
    "likely_share": pl.Float64,
}
_COLUMNS: dict[str, Any] = {"id": pl.Int64, "monitor": pl.String, **_FOUND, "cause": pl.String}
_COLUMNS |= dict.fromkeys(("raised_at", "acknowledged_at", "shelved_until"), pl.Datetime("us"))
_COLUMNS |= {"acknowledged_by": pl.String, "baseline": pl.Int64}
_LONGEST_NOTE, _LONGEST_CAUSE = 10_000, 80


class Events:
    """Times are on the readings' own clock; `raised_at` and the like on this computer's."""

    def __init__(self, database: Database):
        self._db = database

    def table(
        self,
        monitors: Iterable[Monitor] | None = None,
        *,
        state: str = "All",
        kinds: Sequence[str] = (),
        text: str = "",
        most: int = -1,
    ) -> pl.DataFrame:
        """Newest first. `state` is in `STATES`; `text` is sought in diagnoses, causes and notes."""
        ids = None if monitors is None else json.dumps([monitor.id for monitor in monitors])
        rows = self._where(
            f"{STATES[state]} AND (?2 IS NULL OR events.monitor IN (SELECT value FROM "
            "json_each(?2))) "
            "AND kind IN (SELECT value FROM json_each(?3)) AND (?4 = '' "
            "OR instr(lower(summary || suspects || coalesce(cause, '')), lower(?4)) OR EXISTS "
            "(SELECT 1 FROM journal WHERE event = events.id AND instr(lower(text), lower(?4)))) "
            "ORDER BY events.id DESC LIMIT ?5",
            time.time(),
            ids,
            json.dumps(list(kinds or KINDS)),
            text,
            most,
        )
        return pl.DataFrame(rows, _COLUMNS)

    def get(self, event: int) -> Event:
        for found in self._where("events.id = ?", event if abs(event) < 2**62 else 0):
            return found
        raise WorkspaceError(f"There is no event {event}; its monitor may have been removed.")

    def going_on(self, monitor: Monitor) -> list[Event]:
        return self._where("events.monitor = ? AND open ORDER BY events.id", monitor.id)

    def waiting(self) -> dict[int, int]:
        """For each monitor's id, how many of its events need attention."""
        sql = f"SELECT monitor, count(*) FROM events WHERE {STATES[WAITING]} GROUP BY 1"
        return {row[0]: row[1] for row in self._db.rows(sql, time.time())}

    def causes(self) -> list[str]:
        return [
            row[0]
            for row in self._db.rows(
                "SELECT DISTINCT cause FROM events WHERE cause > '' ORDER BY 1"
            )
        ]

    def journal(self, monitor: Monitor, event: int | None = None) -> pl.DataFrame:
        """Who did what when, newest first; the action of a note is "noted"."""
        rows = self._db.rows(
            "SELECT at, who, action, text, event FROM journal WHERE monitor = ? AND (?2 IS NULL "
            "OR event = ?2) ORDER BY id DESC",
            monitor.id,
            event,
        )
        schema: dict[str, Any] = {
            "at": pl.Datetime("us"),
            **dict.fromkeys(("who", "action", "text"), pl.String),
        }
        return pl.DataFrame(
            [(_moment(row[0]), *row[1:]) for row in rows],
            schema | {"event": pl.Int64},
            orient="row",
        )

    def acknowledge(self, events: Iterable[int], *, who: str | None = None) -> None:
        """That does not end them."""
        with self._db.transaction():
            for event in events:
                if not self.get(event)["acknowledged_at"]:
                    self._set(
                        event,
                        {"acknowledged_at": time.time(), "acknowledged_by": who or local_user()},
                    )
                    self._record(event, who, "acknowledged")

    def shelve(self, event: int, hours: float, *, who: str | None = None) -> None:
        """Until then neither it nor others of its kind and suspect notify; 0 hours undoes that."""
        if not 0 <= hours <= 24 * 366:
            raise WorkspaceError(f"An event can be shelved for up to a year, not {hours!r} hours.")
        with self._db.transaction():
            found = self.get(event)
            for other in self._shelved(found["monitor_id"], found):
                self._set(other["id"], {"shelved_until": None})
            self._set(event, {"shelved_until": time.time() + 3_600 * hours if hours else None})
            self._record(event, who, f"shelved for {hours:g} h" if hours else "took off the shelf")

    def note(self, event: int, text: str, *, who: str | None = None) -> None:
        if not 0 < len(text := text.strip()) <= _LONGEST_NOTE:
            raise WorkspaceError(f"A note has 1 to {_LONGEST_NOTE:,} characters.")
        self._record(event, who, "noted", text)

    def label(self, event: int, cause: str | None, *, who: str | None = None) -> None:
        if len(cause := " ".join((cause or "").split())) > _LONGEST_CAUSE:
            raise WorkspaceError(
                f"A cause has up to {_LONGEST_CAUSE} characters; put more in a note."
            )
        with self._db.transaction():
            self._set(event, {"cause": cause or None})
            self._record(event, who, "labelled the cause" if cause else "removed the cause", cause)

    def put(self, monitor: Monitor, found: Event, known: int | None) -> Event:
        """Store a finding as a new event, or as the present state of a `known` one."""
        values = {name: _stored(found[name]) for name in (*_FOUND, "expectation") if name in found}
        if known is not None:
            self._set(known, values)
            return self.get(known)
        values |= {"monitor": monitor.id, "baseline": monitor.baseline, "raised_at": time.time()}
        values["shelved_until"] = max(
            (e["shelved_until"] for e in self._shelved(monitor.id, found)), default=None
        )
        names, marks = ", ".join(values), ", ".join("?" * len(values))
        return self.get(
            self._db.value(
                f"INSERT INTO events ({names}) VALUES ({marks}) RETURNING id", *values.values()
            )
        )

    def _shelved(self, monitor: int, like: Event) -> list[Row]:
        rows = self._db.rows(
            "SELECT id, suspects, shelved_until FROM events WHERE monitor = ? AND shelved_until "
            "> ? AND kind = ?",
            monitor,
            time.time(),
            like["kind"],
        )
        return [row for row in rows if json.loads(row["suspects"])[:1] == like["suspects"][:1]]

    def _record(self, event: int, who: str | None, action: str, text: str = "") -> None:
        self._db.record(who, self.get(event)["monitor_id"], event, action, text)

    def _set(self, event: int, values: Mapping[str, Any]) -> None:
        assignments = ", ".join(f"{name} = ?" for name in values)
        self._db.rows(f"UPDATE events SET {assignments} WHERE id = ?", *values.values(), event)

    def _where(self, condition: str, *values: object) -> list[Event]:
        rows = self._db.rows(
            "SELECT events.*, name FROM events JOIN monitors ON monitors.id = monitor WHERE "
            f"{condition}",
            *values,
        )
        return list(map(_restored, rows))


def is_shelved(event: Event) -> bool:
    return bool(event["shelved_until"] and event["shelved_until"] > datetime.now())


def _stored(value: Any) -> Any:
    if isinstance(value, datetime):
        return value.replace(tzinfo=None).isoformat(" ")
    return json.dumps(value, ensure_ascii=False) if isinstance(value, list) else value


def _restored(row: Row) -> Event:
    event = {name: row[name] for name in _COLUMNS}
    event |= {name: _moment(row[name]) for name in _COLUMNS if _COLUMNS[name] == pl.Datetime}
    return event | {
        "monitor": row["name"],
        "monitor_id": row["monitor"],
        "expectation": row["expectation"],
        "suspects": json.loads(row["suspects"]),
        "open": bool(row["open"]),
    }


def _moment(value: str | float | None) -> datetime | None:
    if isinstance(value, str):
        return datetime.fromisoformat(value)
    return None if value is None else datetime.fromtimestamp(round(value))
