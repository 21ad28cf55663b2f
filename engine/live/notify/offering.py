"""Getting a batch of messages to an address that may refuse some texts.

Apprise does not say why a service refused. It may be down, the text may be too long for it, or it
may object to one message; so these are told apart by trying.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import chain

from engine.live.notify.texts import Fits, Text, compose, ever_shorter
from engine.workspace.outbox import Message

_TRIES_IN_FULL = 2  # a passing fault is over by then, and should not cost a string of requests


@dataclass(frozen=True)
class Outcome:
    """sent: the messages that the address now has; none if it took no text.

    refused: the message, if any, that it did not take even in a text that named no other.
    """

    sent: Sequence[Message] = ()
    refused: Sequence[Message] = ()


def offer(batch: Sequence[Message], fits: Fits, send: Callable[[Text], bool]) -> Outcome:
    """Send the fullest text; if that has failed before, others until one is taken.

    These get ever shorter, and then start again without the messages that were refused the most.
    """
    if send(full := compose(batch, fits)):
        return Outcome(full.covers)
    if max(message.tries for message in batch) < _TRIES_IN_FULL:
        return Outcome()
    fewest = min(message.refusals for message in batch)
    hopeful = [message for message in batch if message.refusals == fewest]
    tried = [full]
    for text in chain(ever_shorter(batch, fits), ever_shorter(hopeful, fits)):
        if text in tried:
            continue
        if send(text):
            # The service may have come back just now, in which case nothing need be left out.
            return Outcome([*text.covers, *full.covers] if send(full) else text.covers)
        tried.append(text)
    return Outcome(refused=hopeful[:1])
