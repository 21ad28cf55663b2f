"""Sending one sort of message, fresh or history, to one address, in a thread of its own."""

import logging
import math
import threading
import time
from collections.abc import Callable, Collection, Sequence
from functools import partial

from engine import words
from engine.live.notify import batching
from engine.live.notify.addresses import Address
from engine.live.notify.offering import offer
from engine.live.notify.texts import Text
from engine.workspace.outbox import Message, Outbox, Pace, Queue

log = logging.getLogger("stationwatch")
# Seconds between tries. They double from the first, and a new message cuts a long wait short.
_FIRST_WAIT, _LONGEST_WAIT, _WAIT_WITH_NEWS = 1.0, 600.0, 5.0


class Lane:
    """A message is marked after it is sent, so a crash between the two repeats it.

    The wait after a failure is not stored: a restart, as after correcting an address, ends it.
    """

    def __init__(
        self, outbox: Outbox, channel: str, address: Address, digest_every: float, *, history: bool
    ):
        self.address, self.closed = address, False
        self._outbox, self._channel = outbox, channel
        self._digest_every, self._history = digest_every, history
        self._thread: threading.Thread | None = None
        self._seen: set[Queue] = set()  # what its last round set out with
        self._retry_at, self._news_at = math.inf, 0.0  # for old messages, and for new ones
        self._unmarked: Callable[[], None] | None = None  # a delivery that is not stored yet

    @property
    def busy(self) -> bool:
        return self._thread is not None and self._thread.is_alive()

    def is_due(self, queues: Collection[Queue]) -> bool:
        """Whether those hold something new, or it is time to try again."""
        if self.busy or not queues:
            return False
        now = time.monotonic()
        return now >= self._retry_at or (now >= self._news_at and not self._seen >= set(queues))

    def start(self, queues: Collection[Queue], then: Callable[[], None] | None = None) -> None:
        """Begin a round of tries at those queues, and call `then` at its end."""

        def run() -> None:
            try:
                self._round()
            except Exception as error:  # its text is not logged, as it might quote the address
                name, kind = words.quoted(self._channel), type(error).__name__
                log.error("Sending to %s failed (%s), and is tried again.", name, kind)
                self._retry_at = self._news_at = time.monotonic() + _WAIT_WITH_NEWS
            if then:
                then()

        self._seen, self._thread = set(queues), threading.Thread(target=run, daemon=True)
        self._thread.start()

    def join(self) -> None:
        if self._thread:
            self._thread.join()

    def _round(self) -> None:
        """Try each message once, and set the time of the next round."""
        self._store_delivery()
        failed: dict[int, int] = {}  # earlier tries, by message
        is_up, wait = False, math.inf
        while not self.closed and (waiting := self._waiting(failed)):
            if self._history:
                batch = batching.next_summary(waiting)
            elif hold := batching.hold_left(pace := self._pace(), time.time(), self._digest_every):
                wait = hold
                break
            else:
                batch = batching.next_fresh(waiting, pace, time.time())
            left = self._deliver(batch)
            failed |= {message.id: message.tries for message in left}
            is_up = is_up or len(left) < len(batch)
        now = self._news_at = time.monotonic()
        if failed and not self.closed:
            log.warning(
                "Could not notify %s. %s", words.quoted(self._channel), self.address.problem
            )
            doublings = min(max(failed.values()), math.log2(_LONGEST_WAIT / _FIRST_WAIT))
            wait = min(wait, _FIRST_WAIT * 2**doublings)
            if not is_up:
                self._news_at = now + min(wait, _WAIT_WITH_NEWS)
        self._retry_at = now + wait

    def _waiting(self, failed: Collection[int]) -> list[Message]:
        """What this round has yet to try.

        History stops at what the round set out with, as the monitor may be catching up again.
        """
        unsent = self._outbox.unsent(self._channel, self.address.key, history=self._history)
        if self._history:
            newest = {queue.monitor: queue.newest for queue in self._seen}
            unsent = [message for message in unsent if message.id <= newest.get(message.monitor, 0)]
        return [message for message in unsent if message.id not in failed]

    def _deliver(self, batch: Sequence[Message]) -> Sequence[Message]:
        """Send it in as many parts as it needs, which count as one; give what did not go."""
        key, before = self.address.key, self._pace()
        while batch and not self.closed:
            outcome = offer(batch, self.address.fits, self._send)
            if not outcome.sent:
                if not self.closed:
                    self._outbox.mark_failed(key, batch, self.address.problem, outcome.refused)
                break
            pace = None
            if not self._history:
                pace = batching.after_sending(before, time.time(), self._digest_every)
            self._unmarked = partial(self._outbox.mark_sent, self._channel, key, outcome.sent, pace)
            self._store_delivery()
            sent = {message.id for message in outcome.sent}
            batch = [message for message in batch if message.id not in sent]
        return batch

    def _store_delivery(self) -> None:
        """If the workspace cannot be written, this is tried again, and not the sending."""
        if self._unmarked:
            self._unmarked()
            self._unmarked = None

    def _send(self, text: Text) -> bool:
        return not self.closed and self.address.send(text)

    def _pace(self) -> Pace:
        return self._outbox.paces(self._channel).get(self.address.key, Pace())
