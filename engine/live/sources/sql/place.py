"""Where a monitor stands in a query, and moving it by hand."""

from contextlib import closing, suppress

from msgspec import structs

from engine import words
from engine.errors import WorkspaceError
from engine.live.sources.poller import Span
from engine.live.sources.sql.ledger import Block, Key
from engine.live.sources.sql.selection import Selection, database_of
from engine.stored.records import Count, Record
from engine.workspace.cursors import Cursor
from engine.workspace.monitors import Monitor
from engine.workspace.settings import SOURCE_KINDS
from engine.workspace.workspace import Workspace


class Place(Record, frozen=True):
    origin: int = 0  # 0 until the table is read from its start
    replaces: Span | None = None
    by_insertion: bool | None = None
    identity: tuple[str, ...] = ()  # the columns that say which row it is
    content: tuple[str, ...] = ()  # those, and the readings
    reached: str | None = None  # the rising column in the last row that was new
    start: Key | None = None  # while it reads from the start, rows before this are passed over
    had: Count | None = None  # if `start` is where 0.1.0 stood: its rows with that value


def cursor_of(workspace: Workspace, monitor: Monitor) -> str | None:
    """The value of the query's rising column in the last row that it read."""
    place = Cursor(workspace.database, monitor.id).get(Place, "query")
    return place.reached if place else None


def move_cursor(
    workspace: Workspace, monitor: Monitor, value: Key, *, who: str | None = None
) -> None:
    """Have a query read again from that value of its rising column on.

    Rows that are stored are not stored again. An event counts any unread rows before the value.
    """
    source = workspace.monitors.get(monitor.id).settings.source
    if not (source and SOURCE_KINDS[source.kind].queried):
        raise WorkspaceError(f"{words.quoted(monitor.name)} has no query, and so no cursor.")
    if not (text := str(value).strip()):
        raise WorkspaceError(f"Give a value of the column {words.quoted(source.column)}.")
    start = _typed(text)
    with closing(database_of(source)) as database:  # it refuses a value of the wrong type
        Selection.of(database, source, by_insertion=False).page(Block(), 0, start)
    with workspace.database.transaction():
        cursor = Cursor(workspace.database, monitor.id)
        place = cursor.get(Place, "query") or Place()
        cursor.put(structs.replace(place, origin=0, start=start, had=None), "query")
        cursor.save()
        workspace.monitors.touch(monitor)
        workspace.database.record(who, monitor.id, None, "moved the cursor", text)


def _typed(text: str) -> Key:
    """SQLite compares a number with text only where a column is declared."""
    for kind in (int, float):
        with suppress(ValueError):
            if str(number := kind(text)) == text and abs(number) < 2**63:
                return number
    return text
