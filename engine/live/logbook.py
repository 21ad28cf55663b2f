"""A monitor's events as the watcher writes them, each with the message that it sends."""

from datetime import datetime, timedelta

from engine.control.checks import CONDITIONS
from engine.live.incident import Incident
from engine.live.notify import messages
from engine.workspace.events import LOST, OF_SOURCE, RESET, Event, is_shelved
from engine.workspace.monitors import Monitor
from engine.workspace.workspace import Workspace

_SAME_INCIDENT = timedelta(days=1)  # for so long, more of the same cause adds to its event


class Logbook:
    """Its methods are called inside a transaction. If that fails, it has to be made again."""

    def __init__(self, workspace: Workspace, monitor: Monitor):
        self._workspace, self._monitor = workspace, monitor
        self.going = {event["id"]: event for event in workspace.events.going_on(monitor)}
        self.history = False  # whether the events are of rows that had been waiting

    def put(self, event: Event, known: Event | None, *, told: bool = False) -> None:
        """A message goes out for a new fault, and for a shelved one that reaches other stations."""
        stored = self._workspace.events.put(self._monitor, event, known and known["id"])  # type: ignore[arg-type]
        spread = known and is_shelved(known) and set(stored["suspects"]) - set(known["suspects"])
        is_news = (known is None or spread) and stored["kind"] != CONDITIONS
        if is_news and not (told or is_shelved(stored)):
            channels, text = self._monitor.settings.channels, messages.of_event(stored)
            self._workspace.outbox.add(stored["id"], channels, *text, history=self.history)
        self.going[stored["id"]] = stored
        if not stored["open"]:
            del self.going[stored["id"]]

    def lasting(self, kind: str) -> dict[str, Event]:
        """The open events of that kind that `tell` raised, by cause."""
        return {
            event["key"] or "": event
            for event in self.going.values()
            if event["kind"] == kind and event["count"] is None
        }

    def tell(self, kind: str, cause: str, summary: str, row: int) -> None:
        """Open an event about a state of the source, or give the open one its present words."""
        known = self.lasting(kind).get(cause)
        self.put((known or _new(kind, row)) | {"key": cause or None, "summary": summary}, known)

    def end(self, event: Event, summary: str | None = None) -> None:
        ended: Event = {"open": False, "key": None, "end_time": _now()}
        ended |= {"summary": summary or event["summary"]}
        self.put(event | ended, event)

    def note(self, incident: Incident, origin: int, row: int) -> None:
        """Count its rows in an event, unless one has counted them before."""
        workspace, rows = self._workspace, incident.rows
        if incident.digests and not (
            rows := workspace.history.unreported(self._monitor, incident.digests, origin)
        ):
            return
        key = f"{incident.kind}: {incident.cause}"
        known = workspace.events.with_key(self._monitor, key)
        if known and (known["acknowledged_at"] or known["start_time"] < _now() - _SAME_INCIDENT):
            self.put(known | {"key": None, "open": False}, known)
            known = None
        if known and incident.kind == LOST:  # a file that is refused again has the same lines
            rows += known["count"]
        found = {"key": key, "count": rows, "summary": incident.sentence(rows), "end_row": row}
        found |= {"end_time": _now(), "open": incident.kind != RESET}
        self.put((known or _new(incident.kind, row)) | found, known)

    def end_incidents(self) -> None:
        """As rows are being stored again."""
        for event in list(self.going.values()):
            if event["kind"] in OF_SOURCE and event["count"] is not None:
                self.put(event | {"open": False}, event)


def _new(kind: str, row: int) -> Event:
    ends = {"start_row": row, "end_row": row, "start_time": _now(), "end_time": _now()}
    return {"kind": kind, "suspects": [], "open": True, **ends}


def _now() -> datetime:
    return datetime.now().replace(microsecond=0)
