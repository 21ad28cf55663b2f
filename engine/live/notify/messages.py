"""What a notification says."""

from engine import words
from engine.analysis.classify.classifier import likeness
from engine.control.registry import health_checks
from engine.workspace.events import FAILURE, Event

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
    if event["kind"] == FAILURE and event["count"] is not None:
        return "A file cannot be read"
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
