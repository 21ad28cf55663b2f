"""The messages that are held back, and why. This reads only the workspace, so any process can."""

import time
from collections import defaultdict
from dataclasses import dataclass

from engine import words
from engine.workspace.outbox import Message, Outbox, Pace

_ABOUT_TO_GO = 10.0  # seconds in which a message normally leaves, even to a slow service
_DIGEST = "After many messages in a short time, the rest wait for the next digest."
_SUMMARY = "Events in earlier rows go as one summary, once the watcher has caught up."
_OVERDUE = "No watcher is running, or the service is slow to answer."


@dataclass(frozen=True)
class Hold:
    """Messages to one channel that wait for the same reason, newest first."""

    channel: str
    reason: str
    messages: list[Message]

    @property
    def is_fault(self) -> bool:
        """Whether something is wrong; if not, they will go by themselves."""
        return self.reason not in (_DIGEST, _SUMMARY)

    @property
    def sentence(self) -> str:
        waiting = words.count(len(self.messages), "notification")
        return f"{waiting} to {words.quoted(self.channel)} not sent yet. {self.reason}"


def holds(outbox: Outbox) -> list[Hold]:
    """All but the messages that are about to go. One that several addresses lack may be in two."""
    now, found = time.time(), defaultdict[tuple[str, str], dict[int, Message]](dict)
    for channel in outbox.channels():
        # A channel has no addresses until a watcher has looked them up.
        for address, pace in (outbox.paces(channel) or {"": Pace()}).items():
            waiting = outbox.unsent(channel, address)
            # What stands behind a message that failed is held by the same problem.
            problems = {message.history: message.problem for message in waiting if message.problem}
            for message in waiting:
                if reason := problems.get(message.history) or _reason(message, pace, now):
                    found[channel, reason][message.id] = message
    return [
        Hold(channel, reason, [messages[which] for which in sorted(messages, reverse=True)])
        for (channel, reason), messages in found.items()
    ]


def undelivered(outbox: Outbox) -> list[str]:
    """A sentence for each channel and reason: how many messages are held, and why."""
    return [hold.sentence for hold in holds(outbox)]


def _reason(message: Message, pace: Pace, now: float) -> str | None:
    """Why it waits at an address that does not fail; None if it is about to go."""
    is_recent = now < message.queued_at + _ABOUT_TO_GO
    if message.history:
        return None if is_recent else _SUMMARY
    if pace.held_until > message.queued_at + _ABOUT_TO_GO and now < pace.held_until + _ABOUT_TO_GO:
        return _DIGEST
    return None if now < max(message.queued_at, pace.held_until) + _ABOUT_TO_GO else _OVERDUE
