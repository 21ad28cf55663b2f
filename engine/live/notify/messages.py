"""What a notification says."""

from collections.abc import Sequence

from engine import words
from engine.analysis.classify.classifier import likeness
from engine.control.registry import health_checks
from engine.live.environment import public_url
from engine.workspace.events import Event
from engine.workspace.outbox import Message, Outbox

HEADLINES = {
    "alarm": "Out of control",
    "failure": "The source fails",
    "silent": "The source is silent",
    "lost": "Rows were not stored",
    "reset": "The source started afresh",
    "gap": "Rows are missing",
    **{check.name: check.title for check in health_checks()},
}


def headline(event: Event) -> str:
    return HEADLINES[event["kind"]]


def event_sentence(event: Event) -> str:
    """Its diagnosis, and the known fault that it resembles."""
    return f"{event['summary']} {likeness(event['likely_fault'], event['likely_share'])}".strip()


def of_event(event: Event) -> tuple[str, str]:
    """A title and a body."""
    title = f"{event['monitor']}: {headline(event).lower()}"
    if event["suspects"]:
        title += f" ({words.names(event['suspects'], 2)})"
    since = words.when(event["start_time"], event["start_row"])
    return title, f"Event {event['id']}, since {since}. {event_sentence(event)}"


def of_messages(messages: Sequence[Message]) -> tuple[str, str]:
    """One as it is, or several as a digest; with a link, if the dashboard's address is known."""
    (first, *more), url = messages, public_url()
    if not more:
        return first.title, f"{first.body}\n{url}/events?event={first.event}" if url else first.body
    lines = [f"{message.title}. {message.body}" for message in messages]
    if url:
        lines.append(f"{url}/events")
    return f"Stationwatch: {len(messages)} events", "\n\n".join(lines)


def undelivered(outbox: Outbox) -> list[str]:
    """A sentence for each channel that fails."""
    return [
        f"{words.count(waiting, 'notification')} to {words.quoted(channel)} not sent yet. {problem}"
        for channel, waiting, problem in outbox.problems()
    ]
