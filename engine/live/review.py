"""Looking back at a monitor: how it is doing, and the diagnosis of a stored event."""

import time
from contextlib import suppress
from dataclasses import dataclass, replace

from engine import words
from engine.control.checks import CONDITIONS
from engine.detect.diagnosis.diagnosis import Diagnosis
from engine.detect.state import State
from engine.errors import FileError
from engine.live.notify.messages import event_sentence, headline
from engine.studies.study import Study
from engine.studies.verdict import Outstanding, Verdict, rank, verdict_of
from engine.workspace.events import OF_SOURCE, Event, is_shelved
from engine.workspace.history import BEFORE_EVENT
from engine.workspace.monitors import Monitor, Progress
from engine.workspace.workspace import Workspace

_SPARK_ROWS, _AROUND = 120, 250
_RELEARNT_ROWS = 3_000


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
    every = [event for event in workspace.events.going_on(monitor) if event["kind"] != CONDITIONS]
    going = sorted((event for event in every if not is_shelved(event)), key=rank)
    state = _state_of(progress)
    verdict = verdict_of(state, _with_likeness(workspace.events.outstanding(monitor)))
    age, detail = None, "No row has come yet."
    if progress.rows:
        age = time.time() - progress.heard_at
        detail = f"It has {words.count(progress.rows, 'row')}; the last came {words.span(age)} ago."
    if waiting:
        detail += f" {words.count(waiting, 'event')} to acknowledge."
    verdict = replace(verdict, detail=f"{verdict.detail} {detail}".strip())

    def doubt() -> str | None:
        """Why it cannot be said to be in control, though no event says otherwise."""
        if settings.paused:
            return "Paused"
        if settings.source and not watched:
            return "No watcher is running"
        if severities and workspace.history.last_baseline(monitor) != monitor.baseline:
            return "New baseline; waiting for rows"
        if len(going) < len(every):
            return "Shelved"
        return None if state.coverage.stations else "Waiting for rows"

    of_source = sorted((e for e in going if e["kind"] in OF_SOURCE), key=lambda e: e["kind"])
    if of_source and verdict.state != "out of control":
        worst = of_source[0]
        title = f"{headline(worst)} since {words.when(worst['start_time'], worst['start_row'])}"
        lead = (*map(event_sentence, of_source), *verdict.lead)
        verdict = Verdict("needs attention", title, verdict.detail, lead)
    elif of_source:
        verdict = replace(verdict, lead=(*verdict.lead, *map(event_sentence, of_source)))
    elif not any(event["notable"] for event in going) and (reason := doubt()):
        verdict = Verdict("needs attention", reason, verdict.detail)
    suspects = list(dict.fromkeys(name for event in going for name in event["suspects"]))
    return Status(monitor, verdict, suspects, waiting, age, severities)


def _state_of(progress: Progress) -> State:
    """A blank one if there is none, or if it is damaged; the watcher reports that."""
    with suppress(FileError):
        if progress.state:
            return State.load(progress.state)
    return State("")


def _with_likeness(events: Outstanding) -> Outstanding:
    def told(event: Event) -> Event:
        return event | {"summary": event_sentence(event)}

    return replace(
        events, going=list(map(told, events.going)), worst=events.worst and told(events.worst)
    )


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
