"""How each monitor is doing now, and whether it is being read at all."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from engine import words
from engine.control.checks import CONDITIONS
from engine.detect.state import State
from engine.live import soundness
from engine.live.notify.messages import event_sentence, headline
from engine.live.soundness import Damage
from engine.studies.verdict import Outstanding, Verdict, rank, verdict_of
from engine.workspace.events import OF_SOURCE, SILENT, Event, is_shelved
from engine.workspace.monitors import Monitor
from engine.workspace.workspace import Workspace

_SPARK_ROWS = 120
_TOLD = 3  # open problems of a source that are spelled out; more would bury the verdict

# Why a monitor judges no rows: a part of it is damaged, or nothing reads its source.
Halt = Damage | Literal["paused", "unwatched"]
_HALTS: dict[Halt, tuple[str, str]] = {  # the headline, and what to do about it
    "settings": (
        "Its settings are damaged",
        "No row is judged until a backup is restored. If a later Stationwatch saved them, upgrade.",
    ),
    "baseline": (
        "Its baseline is damaged",
        "No row is judged until it is given a baseline file, or a backup is restored.",
    ),
    "state": (
        "Its saved state is damaged",
        "No row is judged until it is started afresh. That keeps its history and its place in the "
        "source; open events end, and its baseline forgets what it has learnt since the fit.",
    ),
    "paused": ("Paused", "Its source is not read until it is resumed."),
    "unwatched": (
        "No watcher is running",
        "Its source is not read until 'stationwatch watch' runs, or the dashboard without "
        "--no-watch.",
    ),
}
# What nobody chose comes first. A pause was chosen, so it does not push an alarm out of sight.
_ORDER = (
    *("settings", "baseline", "state", "unwatched"),
    *("out of control", "paused", "needs attention", "in control"),
)


@dataclass(frozen=True)
class Status:
    monitor: Monitor
    verdict: Verdict
    suspects: list[str]
    waiting: int  # events that need attention
    age: float | None  # seconds since its last row came
    severities: list[float | None]  # the latest
    halt: Halt | None  # why it judges no rows, which is then its headline


def statuses(workspace: Workspace, monitors: list[Monitor] | None = None) -> list[Status]:
    """Of those monitors as they are now, or of all; worst first."""
    # At one moment, or a refit in between would pair a state with another baseline.
    with workspace.database.transaction("DEFERRED"):
        waiting, watched = workspace.events.waiting(), workspace.watched
        found = [
            _status(workspace, monitor, waiting.get(monitor.id, 0), watched, sound=sound)
            for monitor, sound in workspace.survey(monitors)
        ]
        soundness.forget_removed(workspace)
    return [status for _, status in sorted(found, key=lambda pair: pair[0])]


def _status(
    workspace: Workspace, monitor: Monitor, waiting: int, watched: bool, *, sound: bool
) -> tuple[tuple[int, int, bool, int], Status]:
    """Its place in the order, and the status. Unless it is `sound`, its settings are damaged."""
    progress = workspace.monitors.progress(monitor)
    examined = soundness.examine(workspace, monitor, progress.state)
    still_open = workspace.events.going_on(monitor)
    faults = [event for event in still_open if event["kind"] != CONDITIONS]
    going = sorted((event for event in faults if not is_shelved(event)), key=rank)
    quiet = time.time() - progress.heard_at
    age = quiet if progress.rows else None

    outstanding = _with_likeness(workspace.events.outstanding(monitor, still_open))
    of_rows = verdict_of(examined.state, outstanding)
    counts = _counts(progress.rows, quiet, waiting)
    of_rows = replace(of_rows, detail=f"{of_rows.detail} {counts}".strip())
    last = _with_source(of_rows, going, quiet)
    if not any(event["notable"] for event in going) and (
        doubt := _doubt(workspace, monitor, examined.state, shelved=len(going) < len(faults))
    ):
        last = replace(last, state="needs attention", headline=doubt)

    damage = examined.damage if sound else "settings"
    verdict, halt = last, damage or _unread(monitor, watched)
    if damage:  # the watcher's own event about the damage would only repeat the headline
        known = bool(examined.state.coverage.stations or outstanding.going)
        verdict = _halted(damage, of_rows, known=known)
    elif halt:
        verdict = _halted(halt, last, known=bool(examined.state.coverage.stations or going))

    place = _ORDER.index(halt or last.state), _ORDER.index(last.state), not last.lead, -waiting
    suspects = list(dict.fromkeys(name for event in going for name in event["suspects"]))
    severities = workspace.history.latest_severities(monitor, _SPARK_ROWS)
    return place, Status(monitor, verdict, suspects, waiting, age, severities, halt)


def _unread(monitor: Monitor, watched: bool) -> Halt | None:
    if monitor.settings.paused:
        return "paused"
    return "unwatched" if monitor.settings.source and not watched else None


def _halted(halt: Halt, last: Verdict, *, known: bool) -> Verdict:
    """Why no row is judged, and then the `last` verdict, if that is `known`."""
    title, remedy = _HALTS[halt]
    then = f"When it was last read: {last.headline[0].lower()}{last.headline[1:]}."
    lead = (remedy, then, *last.lead) if known else (remedy, *last.lead)
    return Verdict("needs attention", title, last.detail, lead)


def _doubt(workspace: Workspace, monitor: Monitor, state: State, *, shelved: bool) -> str | None:
    """Why it cannot be said to be in control, though no event says otherwise."""
    if workspace.history.last_baseline(monitor) not in (None, monitor.baseline):
        return "New baseline; waiting for rows"
    if shelved:
        return "Shelved"
    return None if state.coverage.stations else "Waiting for rows"


def _with_source(verdict: Verdict, going: Sequence[Event], quiet: float) -> Verdict:
    """With the source's open events, which lead unless the process is out of control.

    `quiet` is the time since the last row, in seconds.
    """
    of_source = [event for event in going if event["kind"] in OF_SOURCE]
    if not of_source:
        return verdict
    # A source that fails as a whole has no count, and matters more than one file or some rows.
    problems = sorted(
        (event for event in of_source if event["kind"] != SILENT),
        key=lambda event: (event["count"] is not None, event["id"]),
    )
    told = [event_sentence(event) for event in problems[:_TOLD]]
    if more := len(problems[_TOLD:]):
        told.append(f"Its source has {words.count(more, 'more problem')}.")
    if len(problems) < len(of_source):
        told.append(f"No row has come for {words.span(quiet)}.")
    if verdict.state == "out of control":
        return replace(verdict, lead=(*verdict.lead, *told))
    worst = (problems or of_source)[0]
    title = f"{headline(worst)} since {words.when(worst['start_time'], worst['start_row'])}"
    return Verdict("needs attention", title, verdict.detail, (*told, *verdict.lead))


def _counts(rows: int, quiet: float, waiting: int) -> str:
    """Its rows, the age of the last, and the events to acknowledge."""
    text = "No row has come yet."
    if rows:
        text = f"It has {words.count(rows, 'row')}; the last came {words.span(quiet)} ago."
    return f"{text} {words.count(waiting, 'event')} to acknowledge." if waiting else text


def _with_likeness(events: Outstanding) -> Outstanding:
    def told(event: Event) -> Event:
        return event | {"summary": event_sentence(event)}

    return replace(
        events, going=list(map(told, events.going)), worst=events.worst and told(events.worst)
    )
