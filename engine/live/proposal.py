"""The stored rows that a refit should learn from: those since the plant last changed."""

from dataclasses import dataclass

from engine import words
from engine.control.checks import CONDITIONS
from engine.detect.events.tally import ALARM, DRIFT
from engine.workspace.monitors import Monitor
from engine.workspace.workspace import Workspace

_MOST_ROWS = 200_000


@dataclass(frozen=True)
class Proposal:
    first: int
    last: int
    reason: str  # a sentence


def propose_refit(workspace: Workspace, monitor: Monitor) -> Proposal:
    """The rows after the start of the latest change that still lasts; else the latest rows."""
    last = workspace.monitors.progress(monitor).rows
    earliest = max(workspace.history.kept_from(monitor), last - _MOST_ROWS + 1)
    changes = [
        event
        for event in workspace.events.going_on(monitor)
        if event["kind"] == CONDITIONS or (event["notable"] and event["kind"] in (ALARM, DRIFT))
    ]
    if not changes:
        return Proposal(earliest, last, "No change is open, so the latest rows are proposed.")
    latest = max(changes, key=lambda event: event["start_row"])
    what = "new conditions" if latest["kind"] == CONDITIONS else latest["kind"]
    where = f" in {words.names(latest['suspects'], 3)}" if latest["suspects"] else ""
    reason = (
        f"The last change is the {what}{where}, from "
        f"{words.when(latest['start_time'], latest['start_row'])}, so the rows since then are "
        "proposed. A refit takes them for normal."
    )
    return Proposal(min(max(earliest, latest["start_row"] + 1), last), last, reason)


def rows_in_words(workspace: Workspace, monitor: Monitor, first: int, last: int) -> str:
    """How many stored rows lie between those two, and their times."""
    if not (ends := workspace.history.ends(monitor, first, last)):
        return "No readings are kept for those rows."
    (first, start), (last, end) = ends
    span = f"from {words.when(start, first)} to {words.when(end, last)}"
    return f"That is {words.count(last - first + 1, 'row')}, {span}."
