"""What a notification says."""

from collections.abc import Sequence

from engine import words
from engine.analysis.classify.classifier import likeness
from engine.live.environment import public_url
from engine.store.events import Event
from engine.store.outbox import Message, Outbox

HEADLINES = {
    "alarm": "Out of control",
    "failure": "The source fails",
    "silent": "The source is silent",
    "drift": "Drifting",
    "dropout": "No readings",
    "flat": "Stuck",
}


def sentence(event: Event) -> str:
    return f"{event['summary']} {likeness(event['likely_fault'], event['likely_share'])}".strip()


def of_event(event: Event) -> tuple[str, str]:
    """A title and a body."""
    who = f" ({words.names(event['suspects'], 2)})" * bool(event["suspects"])
    since = words.when(event["start_time"], event["start_row"])
    title = f"{event['monitor']}: {HEADLINES[event['kind']].lower()}{who}"
    return title, f"Event {event['id']}, since {since}. {sentence(event)}"


def of_messages(messages: Sequence[Message]) -> tuple[str, str]:
    """One as it is, or several as a digest; with a link, if the dashboard's address is known."""
    (first, *more), url = messages, public_url()
    if not more:
        return first.title, first.body + f"\n{url}/events?event={first.event}" * bool(url)
    lines = [f"{message.title}. {message.body}" for message in messages]
    return f"Stationwatch: {len(messages)} events", "\n\n".join(
        lines + [f"{url}/events"] * bool(url)
    )


def undelivered(outbox: Outbox) -> list[str]:
    """A sentence for each channel that fails."""
    return [
        f"{words.count(waiting, 'notification')} to {words.quoted(channel)} not sent yet. {problem}"
        for channel, waiting, problem in outbox.problems()
    ]
