"""Looking back at a monitor: the diagnosis of a stored row or event."""

from engine.detect.diagnosis.diagnosis import Diagnosis
from engine.studies.study import Study
from engine.workspace.events import Event
from engine.workspace.history import BEFORE_EVENT
from engine.workspace.monitors import Monitor
from engine.workspace.workspace import Workspace

_AROUND = 250  # rows that are pictured after the one that is diagnosed
_RELEARNT_ROWS = 3_000


def study_around(workspace: Workspace, monitor: Monitor, row: int, version: int) -> Study:
    """The stored rows near one, with that version of the baseline."""
    baseline, first = workspace.monitors.baseline(version), row - 2 * BEFORE_EVENT
    if baseline.follows:  # it has to learn again what it knew by then
        began = workspace.monitors.versions(monitor).filter(id=version)["first_row"][0]
        first = min(row, max(began, row - _RELEARNT_ROWS))
    first = workspace.history.readings(monitor, first, row)[0]
    start, table = workspace.history.readings(monitor, first, row + _AROUND)
    if start > first:
        start, table = workspace.history.readings(monitor, first, row)
    return Study(baseline, table, first_row=start)


def explain_event(workspace: Workspace, event_id: int) -> tuple[Study, Diagnosis]:
    """The evidence that a stored event was raised on, and the rows around that."""
    event = workspace.events.get(event_id)
    event["quote"] = workspace.events.evidence(event_id)
    monitor = workspace.monitors.get(event["monitor_id"])
    study = study_around(workspace, monitor, event["summary_row"], event["baseline"])
    return study, study.explain_as(event)


def last_pictured_row(workspace: Workspace, event: Event) -> int:
    """The last of the rows that `explain_event` gives. It moves on while rows come in."""
    stored = workspace.monitors.progress(workspace.monitors.get(event["monitor_id"])).rows
    return min(stored, event["summary_row"] + _AROUND)
