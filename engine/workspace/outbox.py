"""Notifications, and which addresses of its channel each has reached.

A message is queued in the transaction that stores its event, and waits until every address has
it. An `address` here is a key that stands for one; the address itself is never stored.
"""

import json
import time
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

from engine import words
from engine.workspace.database import Database

_IN_JOURNAL = 40  # events named for one discard, so that the entry can still be read


@dataclass(frozen=True)
class Message:
    """One that an address lacks, with the present state of its event."""

    id: int
    event: int
    monitor: int
    monitor_name: str
    kind: str
    open: bool
    notable: bool
    title: str
    body: str
    history: bool
    queued_at: float
    tries: int  # that failed at this address
    refusals: int  # tries that failed even with a text that named no other event
    problem: str | None  # of the last try


@dataclass(frozen=True)
class Queue:
    """The unsent messages of one monitor to one channel: its history, or its fresh ones."""

    channel: str
    monitor: int
    history: bool
    newest: int  # the id of its last message


@dataclass(frozen=True)
class Pace:
    """When an address took its last few fresh messages, and until when the next must wait."""

    recent: Sequence[float] = ()
    held_until: float = 0.0


class Outbox:
    def __init__(self, database: Database):
        self._db = database

    def add(
        self, event: int, channels: Iterable[str], title: str, body: str, *, history: bool = False
    ) -> None:
        """`history` marks an event in rows that were already waiting; it goes in a summary."""
        self._db.many(
            "INSERT INTO outbox (event, monitor, channel, title, body, history, queued_at) "
            "VALUES (?1, (SELECT monitor FROM events WHERE id = ?1), ?2, ?3, ?4, ?5, ?6)",
            ((event, channel, title, body, history, time.time()) for channel in channels),
        )

    def discard(self, channel: str, *, monitor: int | None = None, who: str | None = None) -> int:
        """Give up what waits for that channel, note it in the journal, and say how many that was.

        With `monitor`, only that monitor's messages.
        """
        with self._db.transaction():
            dropped = self._db.rows(
                "DELETE FROM outbox WHERE sent_at IS NULL AND channel = ?1 "
                "AND (?2 IS NULL OR monitor = ?2) RETURNING monitor, event",
                channel,
                monitor,
            )
            by_monitor = defaultdict(list)
            for which, event in dropped:
                by_monitor[which].append(event)
            for which, events in by_monitor.items():
                named = words.listing((f"event {e}" for e in sorted(set(events))), _IN_JOURNAL)
                told = f"{len(events):,} to {words.quoted(channel)}, about {named}"
                self._db.record(who, which, None, "discarded notifications", told)
        return len(dropped)

    def channels(self) -> list[str]:
        """Those with a message that has not reached all of their addresses."""
        return sorted({queue.channel for queue in self.queues()})

    def queues(self) -> list[Queue]:
        """What waits, in outline. It reads only an index, so it may be asked often."""
        rows = self._db.rows(
            "SELECT channel, monitor, history, max(id) FROM outbox WHERE sent_at IS NULL "
            "GROUP BY 1, 2, 3"
        )
        return [Queue(*row) for row in rows]

    def unsent(
        self, channel: str, address: str | None = None, *, history: bool | None = None
    ) -> list[Message]:
        """What that address lacks, or without one what any does; oldest first.

        `history` keeps only the messages that are history, or only those that are not.
        """
        rows = self._db.rows(
            "SELECT outbox.id, event, outbox.monitor, name, kind, open, notable, title, body, "
            "history, queued_at, coalesce(tries, 0), coalesce(refusals, 0), problem "
            "FROM outbox INDEXED BY unsent_messages JOIN events ON events.id = event "
            "JOIN monitors ON monitors.id = outbox.monitor "
            "LEFT JOIN deliveries ON message = outbox.id AND address = ?2 "
            "WHERE sent_at IS NULL AND channel = ?1 AND sent IS NOT 1 "
            "AND (?3 IS NULL OR history = ?3) ORDER BY outbox.id",
            channel,
            address,
            history,
        )
        return [Message(*row) for row in rows]

    def paces(self, channel: str) -> dict[str, Pace]:
        """For each address that the watcher last found in the channel."""
        sql = "SELECT address, recent, held_until FROM addresses WHERE channel = ? ORDER BY rowid"
        return {row[0]: Pace(json.loads(row[1]), row[2]) for row in self._db.rows(sql, channel)}

    def set_addresses(self, channel: str, addresses: Collection[str]) -> None:
        """From now on a message waits for these, and for no other."""
        with self._db.transaction():
            self._db.many(
                "DELETE FROM addresses WHERE channel = ? AND address = ?",
                ((channel, gone) for gone in self.paces(channel).keys() - set(addresses)),
            )
            self._db.many(
                "INSERT OR IGNORE INTO addresses (channel, address) VALUES (?, ?)",
                ((channel, address) for address in addresses),
            )
            self._close_delivered(channel)

    def mark_sent(
        self, channel: str, address: str, messages: Iterable[Message], pace: Pace | None = None
    ) -> None:
        """That address took them. With `pace`, that replaces the one it had."""
        with self._db.transaction():
            self._update(address, messages, "sent = 1")
            if pace:
                self._db.rows(
                    "UPDATE addresses SET recent = ?, held_until = ? "
                    "WHERE channel = ? AND address = ?",
                    *(json.dumps(pace.recent), pace.held_until, channel, address),
                )
            self._close_delivered(channel)

    def mark_failed(
        self, address: str, messages: Iterable[Message], problem: str, refused: Iterable[Message]
    ) -> None:
        """Count a try for the `messages`, and a refusal for those that were `refused` alone."""
        with self._db.transaction():
            self._update(address, messages, "tries = tries + 1, problem = ?", problem)
            self._update(address, refused, "refusals = refusals + 1")

    def _update(self, address: str, messages: Iterable[Message], change: str, *values: str) -> None:
        """Change their deliveries to that address. Any that was discarded meanwhile has none."""
        keys = [(address, message.id) for message in messages]
        self._db.many(
            "INSERT OR IGNORE INTO deliveries (message, address) "
            "SELECT id, ? FROM outbox WHERE id = ? AND sent_at IS NULL",
            keys,
        )
        self._db.many(
            f"UPDATE deliveries SET {change} WHERE address = ? AND message = ?",
            ((*values, *key) for key in keys),
        )

    def _close_delivered(self, channel: str) -> None:
        """Mark as sent the messages that every address has, and forget their deliveries."""
        closed = self._db.rows(
            "UPDATE outbox SET sent_at = ?2 WHERE id IN ("
            "SELECT message FROM deliveries JOIN outbox ON id = message "
            "JOIN addresses USING (channel, address) WHERE channel = ?1 AND sent GROUP BY message "
            "HAVING count(*) = (SELECT count(*) FROM addresses WHERE channel = ?1)) RETURNING id",
            channel,
            time.time(),
        )
        self._db.many("DELETE FROM deliveries WHERE message = ?", map(tuple, closed))
