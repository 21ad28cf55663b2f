"""The event log, and what people have done about each event."""

import json
import time
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from sqlite3 import Row
from typing import Any

import polars as pl

from engine.control.checks import CONDITIONS, HEALTH
from engine.detect.diagnosis.evidence import Quote
from engine.detect.event_table import SCHEMA, status
from engine.detect.events.gaps import GAP
from engine.detect.events.tally import ALARM
from engine.detect.state_record import EVIDENCE_FORMAT, QuoteRecord
from engine.errors import WorkspaceError
from engine.stored.records import converted, recorded
from engine.studies.verdict import Outstanding
from engine.workspace.caseless import caseless
from engine.workspace.database import Database, local_time, local_user
from engine.workspace.monitors import Monitor
from engine.workspace.notes import HOLDS_NOTE, Notes
from engine.workspace.shelves import Shelves

# The columns of `Events.table`; from `get`, also monitor_id, key, weight and expectation.
Event = dict[str, Any]
SILENT, FAILURE, LOST, RESET = "silent", "failure", "lost", "reset"
OF_SOURCE = (SILENT, FAILURE, LOST, RESET)
OF_ROWS = (ALARM, *HEALTH, GAP, CONDITIONS)
WITHOUT_READINGS = (GAP, *OF_SOURCE)  # so there is nothing to diagnose
KINDS = (*OF_ROWS, *OF_SOURCE)
WAITING = "Needs attention"
STATES = {
    WAITING: (
        f"kind != '{CONDITIONS}' AND acknowledged_at IS NULL AND coalesce(shelved_until, 0) < ?"
    ),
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
_STORED = [name for name in (*_FOUND, "key", "weight") if name != "status"]
_LONGEST_CAUSE = 80
_KIND_NAMES = {
    SILENT: "silent source",
    FAILURE: "source failure",
    LOST: "lost rows",
    RESET: "source reset",
}
# Once a source delivers again, its silence or failure is over. A failure with a count is that of
# one file, whose rows stay missing.
_RECOVERED = f"NOT open AND (kind = '{SILENT}' OR (kind = '{FAILURE}' AND count IS NULL))"


class Events:
    """Times are on the readings' own clock; `raised_at` and the like on this computer's."""

    def __init__(self, database: Database):
        self._db, self._shelves = database, Shelves(database)

    def table(
        self,
        monitors: Iterable[Monitor] | None = None,
        *,
        state: str = "All",
        kinds: Sequence[str] = (),
        text: str = "",
        most: int = -1,
    ) -> pl.DataFrame:
        """Newest first. `state` is in `STATES`; `text` is sought in diagnoses, causes and notes.

        Its case is ignored. An event is of the `kinds` if it showed as any of them.
        """
        ids = None if monitors is None else json.dumps([monitor.id for monitor in monitors])
        rows = self._where(
            f"{STATES[state]} AND (?2 IS NULL OR events.monitor IN (SELECT value FROM "
            "json_each(?2))) "
            "AND EXISTS (SELECT 1 FROM json_each(kinds) JOIN json_each(?3) USING (value)) "
            "AND (?4 = '' "
            "OR instr(caseless(summary || char(10) || coalesce(cause, '')), ?4) "
            "OR EXISTS (SELECT 1 FROM json_each(suspects) WHERE instr(caseless(value), ?4)) "
            f"OR EXISTS (SELECT 1 FROM journal WHERE event = events.id AND {HOLDS_NOTE} "
            "AND instr(caseless(text), ?4))) "
            "ORDER BY events.id DESC LIMIT ?5",
            time.time(),
            ids,
            json.dumps(list(kinds or KINDS)),
            caseless(text.strip()),
            most,
        )
        return pl.DataFrame(rows, _COLUMNS)

    def get(self, event: int) -> Event:
        for found in self._where("events.id = ?", event if abs(event) < 2**62 else 0):
            return found
        raise WorkspaceError(f"There is no event {event}; its monitor may have been removed.")

    def going_on(self, monitor: Monitor) -> list[Event]:
        return self._where("events.monitor = ? AND open ORDER BY events.id", monitor.id)

    def with_key(self, monitor: Monitor, key: str) -> Event | None:
        """The one that the monitor's present baseline raised under that key."""
        return next(
            iter(self._where("events.baseline = ? AND key = ?", monitor.baseline, key)), None
        )

    def evidence(self, event: int) -> Quote | None:
        """What it was raised on; None for a gap, the source, or an event of release 0.1.0."""
        content = self._db.value("SELECT content FROM evidence WHERE event = ?", event)
        return content and EVIDENCE_FORMAT.load(content, lambda record: converted(record, Quote))

    def outstanding(self, monitor: Monitor, still_open: Sequence[Event]) -> Outstanding:
        """Those that are open or need attention, unless shelved; `still_open` is from `going_on`.

        An event of the source counts only once it has ended, and only if rows may be missing.
        """
        going = [
            event
            for event in still_open
            if event["notable"] and event["kind"] in OF_ROWS and not is_shelved(event)
        ]
        waiting = f"events.monitor = ? AND {STATES[WAITING]} AND NOT ({_RECOVERED})"
        values = monitor.id, time.time()
        worst = self._where(
            f"{waiting} AND notable AND NOT open ORDER BY weight DESC, start_row LIMIT 1", *values
        )
        [(ended, every)] = self._db.rows(
            f"SELECT total(notable AND NOT open), total(baseline = ?) FROM events WHERE {waiting}",
            monitor.baseline,
            *values,
        )
        conditions = [event for event in still_open if event["kind"] == CONDITIONS]
        return Outstanding(going, next(iter(worst), None), int(ended), int(every), conditions)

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
        """Who did what when, newest first. Of a note's entries, only the latest has its text."""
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
        """That does not end them. New conditions need none, and are passed over."""
        with self._db.transaction():
            for event in events:
                found = self.get(event)
                if not found["acknowledged_at"] and found["kind"] != CONDITIONS:
                    self._set(
                        event,
                        {"acknowledged_at": time.time(), "acknowledged_by": who or local_user()},
                    )
                    self._record(event, who, "acknowledged")

    def shelve(self, event: int, hours: float, *, who: str | None = None) -> None:
        """Until then no event of its kind in its stations notifies; 0 hours undoes that."""
        if not 0 <= hours <= 24 * 366:
            raise WorkspaceError(f"An event can be shelved for up to a year, not {hours!r} hours.")
        with self._db.transaction():
            found, now = self.get(event), time.time()
            monitor = found["monitor_id"]
            self._shelves.put(monitor, found, now + 3_600 * hours)
            affected = "events.id = ? OR (events.monitor = ? AND (open OR shelved_until > ?))"
            for other in self._where(affected, event, monitor, now):
                self._set(other["id"], {"shelved_until": self._shelves.until(monitor, other)})
            self._record(event, who, f"shelved for {hours:g} h" if hours else "took off the shelf")

    def note(self, event: int, text: str, *, who: str | None = None) -> int:
        """Add a note, and give its id. `Workspace.notes` lists, edits and withdraws them."""
        return Notes(self._db).add(self.get(event)["monitor_id"], event, text, who=who)

    def label(self, event: int, cause: str | None, *, who: str | None = None) -> None:
        if len(cause := " ".join((cause or "").split())) > _LONGEST_CAUSE:
            raise WorkspaceError(
                f"A cause has up to {_LONGEST_CAUSE} characters; put more in a note."
            )
        with self._db.transaction():
            self._set(event, {"cause": cause or None})
            self._record(event, who, "labelled the cause" if cause else "removed the cause", cause)

    def put(self, monitor: Monitor, found: Event, known: int | None) -> Event:
        """Store a finding as a new event, or as the present state of a `known` one.

        It is shelved for as long as all of its stations are, so it leaves the shelf if it spreads.
        """
        values = {name: _stored(found[name]) for name in _STORED if name in found}
        values["shelved_until"] = self._shelves.until(monitor.id, found)
        if known is None:
            values |= {"monitor": monitor.id, "baseline": monitor.baseline}
            values |= {
                "raised_at": time.time(),
                "kinds": _stored(found.get("kinds", [found["kind"]])),
            }
            names, marks = ", ".join(values), ", ".join("?" * len(values))
            known = self._db.value(
                f"INSERT INTO events ({names}) VALUES ({marks}) RETURNING id", *values.values()
            )
        else:
            self._set(known, values)
        if quote := found.get("quote"):
            content = EVIDENCE_FORMAT.encode(recorded(quote, QuoteRecord))
            self._db.rows("INSERT OR REPLACE INTO evidence VALUES (?, ?)", known, content)
        return self.get(known)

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


def kind_name(kind: str) -> str:
    """What a kind of event is called on pages and in reports, in lower case."""
    return _KIND_NAMES.get(kind, kind)


def is_shelved(event: Event) -> bool:
    return bool(event["shelved_until"] and event["shelved_until"] > datetime.now())


def _stored(value: Any) -> Any:
    if isinstance(value, datetime):
        return value.replace(tzinfo=None).isoformat(" ")
    return json.dumps(value, ensure_ascii=False) if isinstance(value, list) else value


def _restored(row: Row) -> Event:
    event = {name: row[name] for name in (*_COLUMNS, *_STORED) if name != "status"}
    event |= {name: _moment(row[name]) for name in _COLUMNS if _COLUMNS[name] == pl.Datetime}
    return event | {
        "monitor": row["name"],
        "monitor_id": row["monitor"],
        "expectation": row["expectation"],
        "suspects": json.loads(row["suspects"]),
        "kinds": json.loads(row["kinds"]),
        "open": bool(row["open"]),
        "notable": bool(row["notable"]),
        "status": status(event),
    }


def _moment(value: str | float | None) -> datetime | None:
    if isinstance(value, str):
        return datetime.fromisoformat(value)
    return None if value is None else local_time(value)
