"""The steps from parsed rows to rows that can be scored, and what they carry between polls."""

import time
from dataclasses import dataclass, replace

import numpy as np
import polars as pl
from msgspec import field, structs

from engine import words
from engine.baseline.baseline import Baseline
from engine.live.incident import Incident, left_out
from engine.live.intake.clock import Clock, second_passes, strays
from engine.live.intake.codes import Counts, LiveCodes
from engine.live.intake.instants import SHORT_WAIT, Instants, Waiting, readings_of
from engine.live.intake.parsing import Parser
from engine.reading import Table
from engine.reading.names import unguarded
from engine.reading.shape import long
from engine.reading.shape.grid import fits_an_hour
from engine.reading.table import stacked
from engine.reading.tally import Tally
from engine.reading.time import autumn
from engine.reading.time.ordering import is_newest_first, micros, typical_step, with_times
from engine.reading.time.times import in_zone, zone_of
from engine.stats.arrays import Ints, Mask
from engine.stored.records import Record
from engine.workspace.cursors import Cursor


class Carried(Record, frozen=True):
    clock: Clock = field(default_factory=Clock)
    codes: Counts = field(default_factory=dict)
    opc: tuple[str, ...] = ()
    waiting: Waiting = field(default_factory=Waiting)
    unread: dict[str, list[str | None]] = field(default_factory=dict)  # raw rows that 0.1.0 held


@dataclass(frozen=True, eq=False)
class Rows:
    table: Table | None  # in time order
    incidents: list[Incident]
    again: Mask | None = None  # those in the second pass of a repeated hour
    pivoted: bool = False  # whether they were made of single readings


class Intake:
    """It keeps what it carries in the `cursor`."""

    def __init__(self, baseline: Baseline, cursor: Cursor):
        self._baseline, self._cursor = baseline, cursor
        self._codes, self._instants = LiveCodes(baseline), Instants(baseline)
        self._keeps_both_passes = fits_an_hour(baseline.layout, baseline.layout.grid)
        self._carried = cursor.get(Carried, "carried") or Carried()

    @property
    def due_soon(self) -> bool:
        """Whether it holds readings that it is about to stop waiting with."""
        due = self._carried.waiting.due
        return due is not None and due <= time.time() + SHORT_WAIT

    def rows(self, tables: list[Table], *, more: bool) -> Rows:
        """Of parsed tables with the same columns, or of none. With `more`, others are at hand."""
        now, due = time.time(), self._carried.waiting.due
        tables = [table for table in tables if len(table)]
        if not tables:
            overdue = due is not None and due <= now and not more
            return self._assembled(None, now, more) if overdue else Rows(None, [])
        tables = [self._oldest_first(table) for table in [*self._inherited(), *tables]]
        if not (tables[-1].layout.long or tables[-1].layout.grid):
            return self._wide(stacked(tables) if tables[1:] else tables[0], now)
        readings = pl.concat(map(self._readings, tables), how="diagonal_relaxed")
        if not readings.height:
            return Rows(None, [])
        kept, incidents = self._without_strays(
            readings["time"], readings["station", "value"], "reading", now
        )
        if not (readings := readings[kept]).height:
            return Rows(None, incidents)
        stamps, steady = self._placed(readings["time"], readings["station"])
        if self._keeps_both_passes:
            stamps = pl.Series("time", steady).cast(stamps.dtype)
        return replace(
            self._assembled(readings.with_columns(stamps), now, more), incidents=incidents
        )

    def _oldest_first(self, table: Table) -> Table:
        """A clock that is put back is no sign of the other order, however few the rows."""
        if table.time is None or not is_newest_first(times := micros(table.time)):
            return table
        step, steps = self._step(times), np.diff(times)
        back = (times[at : at + 2].tolist() for at in np.flatnonzero(steps < 0))
        is_autumn = all(autumn.is_put_back(before, time, step) for before, time in back)
        return table if is_autumn else table[::-1]

    def _step(self, times: Ints) -> int:
        return self._baseline.pauses.step if self._baseline.pauses else typical_step(times)

    def _wide(self, table: Table, now: float) -> Rows:
        incidents, again = list[Incident](), None
        if table.time is not None:
            kept, incidents = self._without_strays(table.time, table.values, "row", now)
            if not len(kept):
                return Rows(None, incidents)
            table = table[kept] if incidents else table
            assert table.time is not None
            stamps, steady = self._placed(table.time, None)
            table = replace(table, time=stamps)
            if not autumn.runs_forward(steady):
                table, steady = table[np.argsort(steady, kind="stable")], np.sort(steady)
            if not zone_of(stamps) and (changes := self._carried.clock.changes):
                again = autumn.is_second(steady, changes)
        return Rows(unguarded(self._without_codes(table)), incidents, again)

    def _readings(self, table: Table) -> pl.DataFrame:
        if not table.layout.long:
            return readings_of(self._without_codes(table))
        like = self._baseline.layout.long
        table = long.trusted(table, [*self._carried.opc, *(like.opc if like else ())], Tally())
        assert table.layout.long
        self._carry(opc=tuple(dict.fromkeys([*self._carried.opc, *table.layout.long.opc])))
        return readings_of(table)

    def _assembled(self, readings: pl.DataFrame | None, now: float, more: bool) -> Rows:
        table, waiting = self._instants.rows(readings, self._carried.waiting, now, more=more)
        self._carry(waiting=waiting)
        if table is None:
            return Rows(None, [])
        assert table.time is not None
        again, changes = np.zeros(len(table), dtype=bool), self._carried.clock.changes
        if self._keeps_both_passes and not zone_of(table.time):
            again = autumn.is_second(micros(table.time), changes)
            table = with_times(table, autumn.local(micros(table.time), changes))
        return Rows(unguarded(self._without_codes(table)), [], again, pivoted=True)

    def _without_codes(self, table: Table) -> Table:
        table, counts = self._codes.removed(table, self._carried.codes)
        if counts is not self._carried.codes:
            self._carry(codes=counts)
        return table

    def _without_strays(
        self, stamps: pl.Series, values: pl.DataFrame, noun: str, now: float
    ) -> tuple[Ints, list[Incident]]:
        """The positions of the other rows, and the incident; `noun` is what it calls a row."""
        times, before = micros(stamps), self._carried.clock
        astray, run = strays(times, before, now)
        kept = np.flatnonzero(~astray)
        last = int(times[kept[-1]]) if len(kept) else before.last
        self._carry(clock=structs.replace(before, last=last, strays=run))
        if not astray.any():
            return kept, []
        why = f"dated far in the future, such as {words.moment(stamps[int(astray.argmax())])}."
        rows = zip(times[astray].tolist(), values.filter(astray).rows(), strict=True)
        return kept, [left_out("future", why, rows, noun)]

    def _placed(self, stamps: pl.Series, stations: pl.Series | None) -> tuple[pl.Series, Ints]:
        """The times in the baseline's zone, if it has one; and numbers that sort them as logged."""
        times, before = micros(stamps), self._carried.clock
        again, steady = np.zeros(len(times), dtype=bool), times
        if not zone_of(stamps):
            again, changes = second_passes(times, stations, before, self._step(times))
            steady = autumn.steady(times, again, changes)
            last = {"": int(steady[-1])} if stations is None else _last_of(stations, steady)
            reached = last if stations is None else before.reached | last
            self._carry(clock=structs.replace(before, changes=tuple(changes), reached=reached))
        if zone := self._baseline.layout.options.timezone:
            stamps = in_zone(stamps, zone, again)[0]
            steady = micros(stamps)
        return stamps, steady

    def _inherited(self) -> list[Table]:
        if not any(self._carried.unread.values()):
            return []
        frame = pl.DataFrame(self._carried.unread).cast(pl.String)
        self._carry(unread={})
        return [Parser.of_frame(frame, self._baseline).parse(frame).table]

    def _carry(self, **changes: object) -> None:
        self._carried = structs.replace(self._carried, **changes)
        self._cursor.put(self._carried, "carried")


def _last_of(stations: pl.Series, times: Ints) -> dict[str, int]:
    return dict(
        pl.DataFrame([stations, pl.Series("time", times)]).group_by("station").last().rows()
    )
