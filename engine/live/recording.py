"""Scoring a monitor's new rows, and storing all that follows from them in one transaction."""

import time
from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from functools import cached_property

import numpy as np
import polars as pl

from engine import words
from engine.analysis.classify.classifier import Classifier, load_classifier
from engine.control.checks import CONDITIONS
from engine.control.points import label
from engine.detect.events.gaps import GAP
from engine.detect.events.tally import ALARM, DRIFT
from engine.detect.state import State
from engine.errors import StationwatchError, WorkspaceError
from engine.live.notify import messages
from engine.reading import Table
from engine.reading.time.ordering import micros
from engine.stats.arrays import Ints
from engine.workspace.events import OF_SOURCE, Event, is_shelved
from engine.workspace.history import OF_EVENT
from engine.workspace.monitors import Monitor, Overtaken
from engine.workspace.workspace import Workspace

_KEPT_LABELS = 8


class Recorder:
    """Raises `Overtaken` if the monitor has been changed or moved on by anyone else."""

    def __init__(self, workspace: Workspace, monitor: Monitor):
        with workspace.database.transaction("DEFERRED"):
            self.monitor = workspace.monitors.get(monitor.id)
            self.progress = workspace.monitors.progress(monitor)
            self._going = workspace.events.going_on(monitor)
        self.baseline, self._workspace = (
            workspace.monitors.baseline(self.monitor.baseline),
            workspace,
        )
        fresh = replace(self.baseline.start(), rows=self.progress.rows)
        self._state = State.load(self.progress.state) if self.progress.state else fresh
        self._marks: dict[str, object] = {}  # of the findings as they were last stored, by key

    def take(
        self, table: Table | None, cursor: bytes | None = None, repeats_until: int | None = None
    ) -> int:
        """The number of rows stored. Those up to `repeats_until` are skipped if their time is."""
        workspace, monitor, before = self._workspace, self.monitor, self.progress
        after = replace(before, cursor=cursor or before.cursor)
        times = None if table is None or table.time is None else micros(table.time)
        if (
            table
            and times is not None
            and repeats_until is not None
            and (old := times <= repeats_until).any()
        ):
            old[old] = workspace.history.has_times(monitor, times[old])
            table, times = table[np.flatnonzero(~old)], times[~old]
        if not table:
            with workspace.database.transaction():
                moved = workspace.monitors.advance(monitor, after)
            self.progress = moved
            return 0

        step = self.baseline.step(self._state, table)
        rows = self.baseline.rows_of(table) if self.baseline.spec.subgroup else step.points
        late, newest = _late(times, before.newest)
        zone = (
            getattr(table.time.dtype, "time_zone", None) if table.time is not None else before.zone
        )
        after = replace(
            after,
            rows=step.state.rows,
            newest=newest,
            zone=zone,
            heard_at=time.time(),
            state=step.state.to_json(),
        )
        marks = {found.key: found.mark for found in step.findings}
        changed = [found for found in step.findings if self._marks.get(found.key) != found.mark]
        events = step.diagnosed(changed, step.gaps)
        with workspace.database.transaction():
            moved = workspace.monitors.advance(monitor, after)
            workspace.history.add_readings(
                monitor, before.rows + 1, times, rows.finite(), self._labels(table)
            )
            workspace.history.add_scores(
                monitor, step.scores, set((before.rows + 1 + late).tolist())
            )
            going = self._logged(events, marks.keys())
        self.progress, self._state, self._going, self._marks = moved, step.state, going, marks
        return len(table)

    def report(self, kind: str, problem: str | None) -> None:
        """Open an event about the source itself, or with None close it."""
        known = next((event for event in self._going if event["kind"] == kind), None)
        if (known is None) == (problem is None):
            return
        now, row = datetime.now().replace(microsecond=0), self.progress.rows
        found = known or {
            "kind": kind,
            "start_row": row,
            "end_row": row,
            "suspects": [],
            "start_time": now,
            "summary": problem,
        }
        with self._workspace.database.transaction():
            moved = self._workspace.monitors.advance(self.monitor, self.progress)
            stored = self._put(found | {"open": known is None, "end_time": now}, known)
        self.progress, self._going = (
            moved,
            [e for e in (*self._going, stored) if e["open"] and e is not known],
        )

    def _logged(self, events: list[Event], keys: Collection[str]) -> list[Event]:
        """Store new and changed events, and give all that are open. Any not in `keys` is over."""
        going = {event["id"]: event for event in self._going}
        was_silent = any(event["kind"] == "silent" for event in self._going)
        for event in events:
            known = self._workspace.events.with_key(self.monitor, event["key"]) or next(
                (other for other in going.values() if _is_inherited(event, other)), None
            )
            # The silence that this gap ends has had its message.
            told = event["kind"] == GAP and was_silent
            stored = self._put(event | self._recognised(event, known), known, told=told)
            going[stored["id"]] = stored
        for event in list(going.values()):
            if event["open"] and event["kind"] not in OF_SOURCE and event["key"] not in keys:
                going[event["id"]] = self._put(event | {"open": False}, event)
        return [event for event in going.values() if event["open"]]

    def _put(self, event: Event, known: Event | None, *, told: bool = False) -> Event:
        """A message goes out for a new fault, and for a shelved one that reaches other stations."""
        stored = self._workspace.events.put(self.monitor, event, known and known["id"])  # type: ignore[arg-type]
        spread = known and is_shelved(known) and set(stored["suspects"]) - set(known["suspects"])
        is_news = (known is None or spread) and stored["kind"] != CONDITIONS
        if is_news and not (told or is_shelved(stored)):
            channels = self.monitor.settings.channels
            self._workspace.outbox.add(stored["id"], channels, *messages.of_event(stored))
        return stored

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
        return recorder.take(table, repeats_until=recorder.progress.newest)
    except Overtaken:
        raise WorkspaceError(
            f"The source of {words.quoted(monitor.name)} delivered rows at the same moment, so "
            "nothing was added; pause it first."
        ) from None


def _late(times: Ints | None, newest: int | None) -> tuple[Ints, int | None]:
    """The positions of rows older than one before them, and the newest time of all."""
    if times is None:
        return np.empty(0, np.int64), newest
    highest = np.maximum.accumulate(np.append(times[0] if newest is None else newest, times))
    return np.flatnonzero(times < highest[1:]), int(highest[-1])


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
