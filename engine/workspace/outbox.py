"""Notifications waiting to be sent. Each is queued in the transaction that stores its event."""

import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from engine.workspace.database import Database

_LONGEST_WAIT = 600.0


@dataclass(frozen=True)
class Message:
    id: int
    event: int
    title: str
    body: str
    tries: int
    due_at: float


class Outbox:
    def __init__(self, database: Database):
        self._db = database

    def add(self, event: int, channels: Iterable[str], title: str, body: str) -> None:
        self._db.many(
            "INSERT INTO outbox (event, channel, title, body, due_at) VALUES (?, ?, ?, ?, 0)",
            ((event, channel, title, body) for channel in channels),
        )

    def discard(self, channel: str, *, monitor: int | None = None, who: str | None = None) -> None:
        """Give up what waits for that channel; with `monitor`, only that monitor's."""
        self._db.rows(
            "DELETE FROM outbox WHERE sent_at IS NULL AND channel = ?1 AND event IN "
            "(SELECT id FROM events WHERE ?2 IS NULL OR monitor = ?2)",
            channel,
            monitor,
        )

    def channels(self) -> list[str]:
        """Those with something to send."""
        return [
            row[0]
            for row in self._db.rows("SELECT DISTINCT channel FROM outbox WHERE sent_at IS NULL")
        ]

    def unsent(self, channel: str, most: int) -> list[Message]:
        sql = (
            "SELECT id, event, title, body, tries, due_at FROM outbox "
            "WHERE sent_at IS NULL AND channel = ? ORDER BY id LIMIT ?"
        )
        return [Message(*row) for row in self._db.rows(sql, channel, most)]

    def sent_since(self, channel: str, since: float) -> list[float]:
        """When each message, or digest, went out."""
        sql = "SELECT DISTINCT sent_at FROM outbox WHERE sent_at > ? AND channel = ? ORDER BY 1"
        return [row[0] for row in self._db.rows(sql, since, channel)]

    def settle(self, messages: Sequence[Message], problem: str | None) -> None:
        """As sent; or, with a `problem`, to be tried again after a wait that doubles each time."""
        now = time.time()
        due = now + min(2.0 ** min(messages[0].tries, 20), _LONGEST_WAIT)
        with self._db.transaction():
            self._db.many(
                "UPDATE outbox SET tries = tries + 1, sent_at = ?, due_at = ?, problem = ? WHERE "
                "id = ?",
                ((None if problem else now, due, problem, message.id) for message in messages),
            )

    def problems(self) -> list[tuple[str, int, str]]:
        """Per failing channel: its name, how many notifications wait, and why."""
        sql = "SELECT channel, count(*), max(problem) FROM outbox WHERE sent_at IS NULL GROUP BY 1"
        return [(row[0], row[1], row[2]) for row in self._db.rows(sql) if row[2]]
