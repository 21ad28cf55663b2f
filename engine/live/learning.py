"""What a monitor learns from its own history: known faults, and a new baseline."""

from contextlib import suppress
from dataclasses import replace
from typing import cast

import numpy as np
import polars as pl

from engine import words
from engine.analysis.classify.classifier import NORMAL, UNKNOWN
from engine.analysis.classify.fitting import fit_classifier
from engine.baseline.baseline import Baseline
from engine.baseline.fitting import fit
from engine.control.points import points_of
from engine.errors import FitError, WorkspaceError
from engine.stats.arrays import Floats
from engine.workspace.events import Event
from engine.workspace.history import OF_EVENT
from engine.workspace.monitors import Monitor
from engine.workspace.workspace import Workspace

_NORMAL_ROWS, _LEAST_NORMAL, _AMPLE_ROWS = 1_000, 30, 150
_EVENTS_PER_CAUSE = 20


def label_cause(
    workspace: Workspace, event: int, cause: str | None, *, who: str | None = None
) -> str:
    """Label an event and train its monitor's classifier again; a sentence says how that went."""
    workspace.events.label(event, cause, who=who)
    monitor = workspace.monitors.get(workspace.events.get(event)["monitor_id"])
    events = workspace.events.table([monitor], kinds=("alarm", "drift"))
    stations = workspace.monitors.baseline(monitor.baseline).stations
    labelled = events.filter(~pl.col("cause").is_in([NORMAL, UNKNOWN]))
    if labelled.is_empty():
        workspace.monitors.set_classifier(monitor, None)
        return "The cause is noted. Causes are learnt from alarms and drifts."
    try:
        normal = _normal_rows(workspace, monitor, stations, events)
        examples = {
            str(name): np.vstack(
                [
                    _example(workspace, monitor, stations, e, normal)
                    for e in own.head(_EVENTS_PER_CAUSE).to_dicts()
                ]
            )
            for (name,), own in labelled.group_by("cause", maintain_order=True)
        }
        frames = {
            name: pl.DataFrame(x, stations, orient="row")
            for name, x in ({NORMAL: normal} | examples).items()
        }
        classifier = fit_classifier(frames, method="smoothed", stations=stations)
    except FitError as error:
        return f"The cause is noted, but not learnt. {error}"
    workspace.monitors.set_classifier(monitor, classifier.to_json())
    return f"New events are now compared with {words.names(examples)}."


def refit(
    workspace: Workspace,
    monitor: Monitor,
    first: int,
    last: int,
    *,
    follow: bool | None = None,
    who: str | None = None,
) -> Baseline:
    """A new baseline from those stored rows, fitted with the choices of the one in use.

    It follows the plant if that one does, unless `follow` says otherwise.
    """
    monitor = workspace.monitors.get(monitor.id)
    old = workspace.monitors.baseline(monitor.baseline)
    table, spec = workspace.history.readings(monitor, first, last)[1], old.spec.for_other_rows()
    spec = spec.changed(follow=(old.follows or spec.follow) if follow is None else follow)
    # Only the watched stations are stored, beside any that an earlier baseline had.
    values = points_of(table, old.stations, optional=old.stations).values
    table = replace(table, values=cast(pl.DataFrame, values))
    if spec.stations:
        spec = spec.changed(stations=words.match_names(spec.stations, old.stations).keys())
    if spec.by and spec.recognise_modes and spec.by not in table.labels.columns:
        modes = cast(pl.Series, old.rows_of(table).modes).alias(spec.by)
        table = replace(table, labels=pl.DataFrame([*table.labels, modes]))
    new = fit(table, spec=spec)
    workspace.monitors.set_baseline(monitor, new, alpha=new.alpha, who=who)
    return new


def _values(
    workspace: Workspace, monitor: Monitor, stations: list[str], first: int, last: int
) -> tuple[int, Floats]:
    start, table = workspace.history.readings(monitor, first, last)
    return start, points_of(table, stations, optional=stations).finite()


def _normal_rows(
    workspace: Workspace, monitor: Monitor, stations: list[str], events: pl.DataFrame
) -> Floats:
    """The latest that were scored and lie in no event; rows before the first event if need be."""
    ends = [
        workspace.monitors.progress(monitor).rows,
        *events["start_row"][:5],
        events["start_row"][-1],
    ]
    for end in ends:
        with suppress(WorkspaceError):
            start, x = _values(workspace, monitor, stations, end - 5 * _NORMAL_ROWS, end)
            calm = np.isfinite(x).sum(axis=1) > 0
            unscored = workspace.history.scores(monitor, start, end).filter(
                pl.col("severity").is_null()
            )
            calm[unscored["row"].to_numpy() - start] = False
            for first, last in events["start_row", "end_row"].rows():
                calm[max(0, first - start) : max(0, last + 1 - start)] = False
            if calm.sum() >= _LEAST_NORMAL:
                return x[calm][-_NORMAL_ROWS:]
    raise FitError(f"That takes {_LEAST_NORMAL} normal rows to compare with.")


def _example(
    workspace: Workspace, monitor: Monitor, stations: list[str], event: Event, normal: Floats
) -> Floats:
    """A short event shows a fault's direction, but its scatter is taken from normal rows."""
    first = event["start_row"]
    x = _values(workspace, monitor, stations, first, min(event["end_row"], first + OF_EVENT))[1]
    if len(x) >= _AMPLE_ROWS:
        return x
    off = (
        pl.DataFrame(x, nan_to_null=True).median().to_numpy()[0]
        - pl.DataFrame(normal, nan_to_null=True).mean().to_numpy()[0]
    )
    blamed = np.isin(stations, event["suspects"]) if event["suspects"] else True
    return np.vstack([x, normal[len(x) - _AMPLE_ROWS :] + np.nan_to_num(off) * blamed])
