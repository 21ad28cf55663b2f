"""Looking back at a monitor: how it is doing, and the diagnosis of a stored event."""

import time
from dataclasses import dataclass

from engine import words
from engine.detect.diagnosis.diagnosis import Diagnosis
from engine.live.notify.messages import event_sentence, headline, urgency
from engine.studies.study import Study
from engine.studies.verdict import Verdict
from engine.workspace.events import is_shelved
from engine.workspace.history import BEFORE_EVENT
from engine.workspace.monitors import Monitor
from engine.workspace.workspace import Workspace

_SPARK_ROWS, _AROUND = 120, 250


@dataclass(frozen=True)
class Status:
    monitor: Monitor
    verdict: Verdict
    suspects: list[str]
    waiting: int  # events that need attention
    age: float | None  # seconds since its last row came
    severities: list[float | None]  # the latest


def statuses(workspace: Workspace, monitors: list[Monitor] | None = None) -> list[Status]:
    """Worst first."""
    waiting, watched = workspace.events.waiting(), workspace.watched
    found = [
        _status(workspace, m, waiting.get(m.id, 0), watched)
        for m in monitors or workspace.monitors.all()
    ]
    order = ["out of control", "needs attention", "in control"]
    return sorted(
        found, key=lambda s: (order.index(s.verdict.state), not s.verdict.lead, -s.waiting)
    )


def _status(workspace: Workspace, monitor: Monitor, waiting: int, watched: bool) -> Status:
    progress, settings = workspace.monitors.progress(monitor), monitor.settings
    severities = workspace.history.latest_severities(monitor, _SPARK_ROWS)
    every = workspace.events.going_on(monitor)
    going = sorted((event for event in every if not is_shelved(event)), key=urgency)
    age, detail = None, "No row has come yet."
    if progress.rows:
        age = time.time() - progress.heard_at
        detail = f"{words.count(progress.rows, 'row')}; the last came {words.span(age)} ago."
    if waiting:
        detail += f" {words.count(waiting, 'event')} to acknowledge."

    def doubt() -> str | None:
        """Why it cannot be said to be in control, though no event says otherwise."""
        if settings.paused:
            return "Paused"
        if settings.source and not watched:
            return "No watcher is running"
        if severities and workspace.history.last_baseline(monitor) != monitor.baseline:
            return "New baseline; waiting for rows"
        if every:
            return "Shelved"
        if not severities:
            return "Waiting for rows"
        if all(severity is None for severity in severities[-3:]):
            return "Not scored at present"
        return "In control now" if waiting else None

    if going:
        worst, lead = going[0], tuple(map(event_sentence, going[:2]))
        title = f"{headline(worst)} since {words.when(worst['start_time'], worst['start_row'])}"
        is_alarm = worst["kind"] == "alarm"
        verdict = Verdict("out of control" if is_alarm else "needs attention", title, detail, lead)
    elif reason := doubt():
        verdict = Verdict("needs attention", reason, detail)
    else:
        verdict = Verdict("in control", "In control", detail)
    suspects = list(dict.fromkeys(name for event in going for name in event["suspects"]))
    return Status(monitor, verdict, suspects, waiting, age, severities)


def study_around(workspace: Workspace, monitor: Monitor, row: int, version: int) -> Study:
    """The stored rows near one, with that version of the baseline."""
    first = workspace.history.readings(monitor, row - 2 * BEFORE_EVENT, row)[0]
    start, table = workspace.history.readings(monitor, first, row + _AROUND)
    if start > first:
        start, table = workspace.history.readings(monitor, first, row)
    return Study(workspace.monitors.baseline(version), table, first_row=start)


def explain_event(workspace: Workspace, event_id: int) -> tuple[Study, Diagnosis]:
    """A stored event at the row that its sentence quotes, by the baseline that raised it."""
    event = workspace.events.get(event_id)
    monitor = workspace.monitors.get(event["monitor_id"])
    study = study_around(workspace, monitor, event["summary_row"], event["baseline"])
    return study, study.explain_as(event)
