"""Sending the outbox through Apprise. A message is marked after it is sent, so may come twice."""

import logging
import time

from engine import words
from engine.errors import StationwatchError
from engine.live import environment
from engine.live.notify import messages
from engine.workspace.outbox import Outbox

_SINGLES = 3  # more than this at once make a digest
_FLOOD, _FLOOD_WINDOW = (
    6,
    600.0,
)  # messages in so many seconds, after which the rest wait for a digest
_PER_DIGEST = 40
log = logging.getLogger("stationwatch")


def send(channel: str, title: str, body: str) -> str | None:
    """The problem, if there is one. It never holds the address, and nor does the log."""
    import apprise

    logging.getLogger("apprise").propagate = False
    try:
        addresses = environment.secret(environment.CHANNELS, channel)
    except StationwatchError as error:
        return str(error)
    services = apprise.Apprise(
        asset=apprise.AppriseAsset(app_id="Stationwatch", app_desc="Stationwatch")
    )
    if not services.add(addresses):
        return f"{environment.CHANNELS}{channel.upper()} is not an address that Apprise knows."
    if not services.notify(
        body, title, apprise.NotifyType.WARNING, apprise.NotifyFormat.TEXT, timeout=60
    ):
        return "The service did not take the message; check that it is up, and its address."
    return None


def send_due(outbox: Outbox, channel: str, digest_every: float) -> None:
    while waiting := outbox.unsent(channel, _PER_DIGEST):
        now = time.time()
        recent = outbox.sent_since(channel, now - _FLOOD_WINDOW)
        flood = len(recent) >= _FLOOD
        if waiting[0].due_at > now or (
            flood and now < recent[-1] + digest_every and len(waiting) < _PER_DIGEST
        ):
            return
        chosen = waiting if flood or len(waiting) > _SINGLES else waiting[:1]
        outbox.settle(chosen, problem := send(channel, *messages.of_messages(chosen)))
        if problem:
            log.warning("Could not notify %s. %s", words.quoted(channel), problem)
