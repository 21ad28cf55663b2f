"""What people have written about events.

A note lives in the journal. Each change to it is a further entry, and only the latest keeps a text.
"""

from dataclasses import dataclass
from datetime import datetime

from engine.errors import WorkspaceError
from engine.workspace.database import Database, local_time

_NOTED, _EDITED, _WITHDRAWN = "noted", "edited a note", "withdrew a note"
# The condition on the journal's entries that hold the present text of a note.
HOLDS_NOTE = f"action IN ('{_NOTED}', '{_EDITED}') AND text != ''"
_LONGEST = 10_000


@dataclass(frozen=True)
class Note:
    id: int
    event: int
    at: datetime  # when it was first written
    who: str
    text: str
    edited_by: str | None  # who changed it last

    @property
    def byline(self) -> str:
        """Whose words these are."""
        if self.edited_by is None:
            return self.who
        editor = "" if self.edited_by == self.who else f" by {self.edited_by}"
        return f"{self.who} (edited{editor})"


class Notes:
    def __init__(self, database: Database):
        self._db = database

    def of(self, *events: int) -> list[Note]:
        """The notes on those events as they now read, oldest first."""
        rows = self._db.rows(
            "SELECT first.id, first.event, first.at, first.who, latest.text, "
            "iif(latest.note IS NULL, NULL, latest.who) FROM (SELECT * FROM journal WHERE event IN "
            f"(SELECT value FROM json_each(?)) AND {HOLDS_NOTE}) AS latest "
            "JOIN journal AS first ON first.id = coalesce(latest.note, latest.id) ORDER BY 1",
            str(list(events)),
        )
        return [Note(which, event, local_time(at), *rest) for which, event, at, *rest in rows]

    def add(self, monitor: int, event: int, text: str, *, who: str | None = None) -> int:
        """Gives the id of the new note."""
        return self._db.record(who, monitor, event, _NOTED, _checked(text))

    def edit(self, note: int, text: str, *, who: str | None = None) -> None:
        """The earlier text is erased; the journal keeps who changed it, and when."""
        self._replace(note, _EDITED, _checked(text), who)

    def withdraw(self, note: int, *, who: str | None = None) -> None:
        """Its text is erased; the journal keeps who wrote and who withdrew it, and when."""
        self._replace(note, _WITHDRAWN, "", who)

    def _replace(self, note: int, action: str, text: str, who: str | None) -> None:
        with self._db.transaction():
            rows = self._db.rows(
                "SELECT id, monitor, event, text FROM journal WHERE coalesce(note, id) = ?1 AND "
                f"event = (SELECT event FROM journal WHERE id = ?1) AND {HOLDS_NOTE}",
                note,
            )
            if not rows:
                raise WorkspaceError("There is no such note; it may have been withdrawn.")
            [(latest, monitor, event, before)] = rows
            if text != before:
                self._db.rows("UPDATE journal SET text = '' WHERE id = ?", latest)
                entry = self._db.record(who, monitor, event, action, text)
                self._db.rows("UPDATE journal SET note = ? WHERE id = ?", note, entry)


def _checked(text: str) -> str:
    if not 0 < len(text := text.strip()) <= _LONGEST:
        raise WorkspaceError(f"A note has 1 to {_LONGEST:,} characters.")
    return text
