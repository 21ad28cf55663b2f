"""Looking back at a monitor: how it is doing, and the diagnosis of a stored event."""

import time
from dataclasses import dataclass

from engine import words
from engine.live.messages import HEADLINES, sentence
from engine.monitor.diagnosis import Diagnosis
from engine.monitor.study import Study
from engine.monitor.verdict import Verdict
from engine.store.events import Event, is_shelved
from engine.store.history import BEFORE_EVENT
from engine.store.monitors import Monitor
from engine.store.workspace import Workspace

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
    going = sorted(
        (e for e in every if not is_shelved(e)), key=lambda e: list(HEADLINES).index(e["kind"])
    )
    age = time.time() - progress.heard_at if progress.rows else None
    detail = (
        f"{words.count(progress.rows, 'row')}; the last came {words.span(age)} ago."
        if age is not None
        else "No row has come yet."
    )
    detail += f" {words.count(waiting, 'event')} to acknowledge." * bool(waiting)
    if going:
        worst = going[0]
        since = words.when(worst["start_time"], worst["start_row"])
        headline = f"{HEADLINES[worst['kind']]} since {since}"
        state = "out of control" if worst["kind"] == "alarm" else "needs attention"
        verdict = Verdict(state, headline, detail, tuple(map(sentence, going[:2])))  # type: ignore[arg-type]
    elif settings.paused or (settings.source and not watched):
        verdict = Verdict(
            "needs attention", "Paused" if settings.paused else "No watcher is running", detail
        )
    elif severities and workspace.history.last_baseline(monitor) != monitor.baseline:
        verdict = Verdict("needs attention", "New baseline; waiting for rows", detail)
    elif every or not severities or all(value is None for value in severities[-3:]):
        headline = (
            "Shelved" if every else "Not scored at present" if severities else "Waiting for rows"
        )
        verdict = Verdict("needs attention", headline, detail)
    else:
        verdict = Verdict(
            "needs attention" if waiting else "in control",
            "In control" + " now" * bool(waiting),
            detail,
        )
    suspects = list(dict.fromkeys(name for event in going for name in event["suspects"]))
    return Status(monitor, verdict, suspects, waiting, age, severities)


def around(workspace: Workspace, monitor: Monitor, row: int, version: int) -> Study:
    """The stored rows near one, with that version of the baseline."""
    first = workspace.history.readings(monitor, row - 2 * BEFORE_EVENT, row)[0]
    start, table = workspace.history.readings(monitor, first, row + _AROUND)
    if start > first:
        start, table = workspace.history.readings(monitor, first, row)
    return Study(workspace.monitors.baseline(version), table, first_row=start)


def diagnosis_of(workspace: Workspace, event: Event) -> tuple[Study, Diagnosis]:
    """At the row that its sentence quotes, by the baseline that raised it."""
    row, mode = event["summary_row"], event["mode"] or ""
    study = around(workspace, workspace.monitors.get(event["monitor"]), row, event["baseline"])
    views = study.explain_with(row, mode, event["suspects"])
    if event["kind"] != "alarm":
        return study, views[0]
    views.append(study.explain_row(row))
    return study, max(views, key=lambda view: view.summary == event["summary"])
