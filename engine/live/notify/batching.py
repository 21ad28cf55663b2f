"""Which of the messages that an address lacks go next, and when."""

from collections.abc import Sequence

from engine.detect.events.tally import ALARM
from engine.workspace.outbox import Message, Pace

_SINGLES = 3  # more than this at once make a digest
# After so many messages in so many seconds, the rest wait for a digest.
_FLOOD, _FLOOD_WINDOW = 6, 600.0


def next_fresh(waiting: Sequence[Message], pace: Pace, now: float) -> list[Message]:
    """One message, or all for a digest. Of a backlog, the newest alarms and open events lead."""
    ordered = sorted(waiting, key=lambda m: (not (m.kind == ALARM or m.open), -m.id))
    if len(waiting) > _SINGLES or len(_in_window(pace, now)) >= _FLOOD:
        return ordered
    return ordered[:1] if any(message.tries for message in waiting) else [waiting[0]]


def next_summary(waiting: Sequence[Message]) -> list[Message]:
    """All of one monitor. Those that are no mere chance lead, then the open, then the newest."""
    ours = [message for message in waiting if message.monitor == waiting[0].monitor]
    return sorted(ours, key=lambda m: (not m.notable, not m.open, -m.id))


def after_sending(pace: Pace, now: float, digest_every: float) -> Pace:
    """The pace of an address that has just taken a fresh message or a digest."""
    recent = [*_in_window(pace, now), now][-_FLOOD:]
    return Pace(recent, now + hold_left(Pace(recent), now, digest_every))


def hold_left(pace: Pace, now: float, digest_every: float) -> float:
    """Seconds until the next fresh message may go: the next digest is due, or the flood is over."""
    if len(recent := _in_window(pace, now)) < _FLOOD:
        return 0.0
    return max(min(recent[-1] + digest_every, recent[0] + _FLOOD_WINDOW) - now, 0.0)


def _in_window(pace: Pace, now: float) -> list[float]:
    return [moment for moment in pace.recent if now - _FLOOD_WINDOW < moment <= now]
