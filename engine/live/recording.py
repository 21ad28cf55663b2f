"""Scoring a monitor's new rows, and storing all that follows from them in one transaction."""

import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cached_property

import numpy as np
import polars as pl

from engine import words
from engine.analysis.classify.classifier import Classifier, load_classifier
from engine.baseline.baseline import Baseline
from engine.control.points import label
from engine.detect.events.gaps import GAP
from engine.detect.events.tally import ALARM, DRIFT
from engine.detect.state import State
from engine.detect.step import Step
from engine.errors import StationwatchError, WorkspaceError
from engine.live.admission import Admission, Admitted
from engine.live.intake.intake import Rows
from engine.live.logbook import Logbook
from engine.live.sources.poller import Batch, new_origin
from engine.reading import Table
from engine.reading.time.ordering import micros
from engine.reading.time.times import zone_of
from engine.workspace.cursors import Cursor
from engine.workspace.events import OF_SOURCE, SILENT, Event
from engine.workspace.history import OF_EVENT
from engine.workspace.monitors import Monitor, Overtaken, Progress
from engine.workspace.workspace import Workspace

_KEPT_LABELS = 8


class Recorder:
    """Raises `Overtaken` if the monitor has been changed or moved on by anyone else.

    After a transaction of its own has failed, it has to be made again.
    """

    def __init__(self, workspace: Workspace, monitor: Monitor):
        with workspace.database.transaction("DEFERRED"):
            self.monitor = workspace.monitors.get(monitor.id)
            self.progress = workspace.monitors.progress(monitor)
            self.logbook = Logbook(workspace, self.monitor)
        self._workspace = workspace
        self._marks: dict[str, object] = {}  # of the findings as they were last stored, by key

    @cached_property
    def baseline(self) -> Baseline:
        return self._workspace.monitors.baseline(self.monitor.baseline)

    @cached_property
    def state(self) -> State:
        """Raises a FileError if the stored one is damaged."""
        if self.progress.state:
            return State.load(self.progress.state)
        return replace(self.baseline.start(), rows=self.progress.rows)

    def take(self, rows: Rows, batch: Batch, cursor: Cursor | None = None) -> int:
        """Store the rows that are new, with the `cursor`; and give their number."""
        history, monitor, before = self._workspace.history, self.monitor, self.progress
        incidents, admitted, step = [*batch.incidents, *rows.incidents], None, None
        if rows.table:
            admitted = Admission(history, monitor, self.baseline, before, batch).of(rows)
            incidents += admitted.incidents
        after, marks, events = before, self._marks, []
        if admitted and admitted.table:
            step, after = self._scored(admitted)
            marks = {found.key: found.mark for found in step.findings}
            changed = [found for found in step.findings if self._marks.get(found.key) != found.mark]
            events = step.diagnosed(changed, step.gaps)
        with self.writing(after):
            if cursor:
                cursor.save()
            if admitted:
                history.set_origin(monitor, admitted.claimed, batch.origin)
            if admitted and step:
                self._add(admitted, step, before.rows + 1, batch.origin)
                self._log(events, marks.keys())
                self.logbook.end_incidents()
            for incident in incidents:
                self.logbook.note(incident, batch.origin, after.rows)
        if step:
            self.state, self._marks = step.state, marks
        return after.rows - before.rows

    @contextmanager
    def writing(self, progress: Progress | None = None) -> Iterator[None]:
        """A transaction that also moves the monitor on to that `progress`."""
        with self._workspace.database.transaction():
            moved = self._workspace.monitors.advance(self.monitor, progress or self.progress)
            yield
        self.progress = moved

    def _scored(self, admitted: Admitted) -> tuple[Step, Progress]:
        table, state, before = admitted.table, self.state, self.progress
        if table.time is not None and admitted.newest is None:  # gaps count from these rows on
            state = replace(state, newest=None)
        step, zone, newest = self.baseline.step(state, table), before.zone, admitted.newest
        if table.time is not None:
            zone = zone_of(table.time)
            newest = newest if admitted.late == len(table) else int(micros(table.time)[-1])
        return step, replace(
            before,
            rows=step.state.rows,
            newest=newest,
            zone=zone,
            heard_at=time.time(),
            state=step.state.to_json(),
        )

    def _add(self, admitted: Admitted, step: Step, first: int, origin: int) -> None:
        table, history = admitted.table, self._workspace.history
        rows = self.baseline.rows_of(table) if self.baseline.spec.subgroup else step.points
        times = None if table.time is None else micros(table.time)
        history.add_readings(self.monitor, first, times, rows.finite(), self._labels(table), origin)
        history.add_scores(self.monitor, step.scores, range(first, first + admitted.late))

    def _log(self, events: list[Event], keys: Collection[str]) -> None:
        """Store new and changed events. Any other that is not in `keys` is over."""
        logbook = self.logbook
        was_silent = bool(logbook.lasting(SILENT))
        for event in events:
            known = self._workspace.events.with_key(self.monitor, event["key"]) or next(
                (other for other in logbook.going.values() if _is_inherited(event, other)), None
            )
            # The silence that this gap ends has had its message.
            told = event["kind"] == GAP and was_silent
            logbook.put(event | self._recognised(event, known), known, told=told)
        for event in list(logbook.going.values()):
            if event["kind"] not in OF_SOURCE and event["key"] not in keys:
                logbook.put(event | {"open": False}, event)

    def _recognised(self, event: Event, known: Event | None) -> Event:
        """Asked again each time that an event has grown by half, and when it ends."""
        first, last = event["start_row"], min(event["end_row"], event["start_row"] + OF_EVENT)
        grown = (
            known is None
            or _size(first, last) != _size(first, known["end_row"])
            or not event["open"]
        )
        if self._classifier and event["kind"] in (ALARM, DRIFT) and grown:
            with suppress(StationwatchError):
                table = self._workspace.history.readings(self.monitor, first, last)[1]
                span = pl.DataFrame({"start_row": [1], "end_row": [len(table)]})
                found = self._classifier.recognise(table, span)
                return found["likely_fault", "likely_share"].row(0, named=True)
        return {}

    def _labels(self, table: Table) -> pl.DataFrame:
        """Those that the baseline or a refit needs, and a few more, such as the product."""
        spec = self.baseline.spec
        columns = [*spec.columns, spec.weights] if isinstance(spec.weights, str) else spec.columns
        needed = words.match_names(columns, [*table.stations, *table.labels.columns])
        names = [*needed.values(), *table.labels.columns[:_KEPT_LABELS]]
        wanted = [name for name in dict.fromkeys(names) if name not in self.baseline.stations]
        return pl.DataFrame([label(table, name, "store") for name in wanted])

    @cached_property
    def _classifier(self) -> Classifier | None:
        if content := self._workspace.monitors.classifier(self.monitor):
            return load_classifier(content)
        return None


def add_readings(workspace: Workspace, monitor: Monitor, table: Table) -> int:
    """Score and store rows that do not come from its source; the number that were new."""
    try:
        recorder = Recorder(workspace, monitor)
        recorder.logbook.history = True
        return recorder.take(Rows(table, []), Batch(origin=new_origin()))
    except Overtaken:
        raise WorkspaceError(
            f"{words.quoted(monitor.name)} got rows or was changed at the same moment, so nothing "
            "was added; try again, or pause it first."
        ) from None


def _is_inherited(event: Event, other: Event) -> bool:
    """Whether it goes on from an `other` that release 0.1.0 stored, without a key."""
    if other["key"] or other["mode"] != event["mode"] or other["kind"] not in event["kinds"]:
        return False
    shared = set(event["suspects"]) & set(other["suspects"])
    return other["start_row"] == event["start_row"] and (
        other["kind"] == ALARM or bool(shared) or not other["suspects"]
    )


def _size(first: int, last: int) -> int:
    return int(np.log(min(last - first, OF_EVENT) + 1) / np.log(1.5))
