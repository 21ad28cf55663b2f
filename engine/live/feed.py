"""Raw rows into a table, a few at a time, as the baseline's own file was read."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import polars as pl

from engine import words
from engine.errors import ReadError, ScoreError
from engine.monitor.baseline import Baseline
from engine.reading import Options, Table
from engine.reading.infer import infer
from engine.reading.names import unguarded, with_names
from engine.reading.ordering import micros
from engine.reading.raw import Raw
from engine.reading.rows import to_table
from engine.reading.sentinels import certain_codes, without
from engine.reading.single import Reading
from engine.reading.tally import Tally
from engine.reading.times import to_times

_MOST_CARRIED = 50_000


@dataclass(frozen=True)
class Carried:
    """What a long or uneven source leaves for its next rows; part of a cursor."""

    rows: dict[str, list[str | None]] = field(default_factory=dict)
    until: int | None = None  # the time of the last row made on a grid


@dataclass(frozen=True, eq=False)
class Batch:
    table: Table | None
    cursor: Any  # where the source stands after it
    problem: str | None = None
    repeats_until: int | None = None  # rows up to this time may have come before, from another file
    more: bool = False


class Feed:
    def __init__(self, raw: Raw, baseline: Baseline):
        like, nameless = baseline.layout, raw.dialect and not raw.dialect.header_row
        if nameless and raw.sample.width == len(like.columns):  # a later file may lack the header
            raw = replace(raw, sample=with_names(raw.sample, list(like.columns)), unnamed=[])
        options = Options().after(like.options)
        layout = infer(raw, options if like.grid else replace(options, grid="none"), like)[0]
        if layout.dialect and like.dialect and layout.dialect.separator == like.dialect.separator:
            layout = replace(layout, comma=(*layout.comma, *like.comma))
        self.layout, self._raw, self._baseline = layout, raw, baseline
        self.simple = not (layout.long or like.grid or options.timezone)
        self.plain = layout.plain() if self.simple else ([], False)
        self._codes = _codes(baseline, layout.numbers)
        self._all_codes = np.unique([code for codes in self._codes.values() for code in codes])
        if not layout.long:
            check_columns(baseline, unguarded(to_table(raw.sample.head(1), layout, Tally())))

    def first_time(self) -> int:
        if not self.layout.clock:
            return 0
        times = micros(
            to_times(self._raw.sample, self.layout.clock, self.layout.options).drop_nulls()
        )
        return int(times.min()) if len(times) else 0

    def table(
        self, frame: pl.DataFrame, carried: Carried, *, final: bool = False
    ) -> tuple[Table | None, Carried, str | None]:
        """The rows that are complete, what to carry on, and any problem. `final` ends a file."""
        table = to_table(frame, self.layout, tally := Tally())
        lost = words.count(tally.untimed, "row"), words.quoted(tally.untimed_example)
        problem = (
            "Left out {} whose time cannot be read, such as {}.".format(*lost)
            if tally.untimed
            else None
        )
        if not len(table):
            return None, carried, problem
        if not self.simple:
            return *self._pivoted(frame, carried, final), problem
        if np.isin(table.values.to_numpy(), self._all_codes).any():
            cleaned = [without(c, self._codes[c.name], tally.codes) for c in table.values]
            table = replace(table, values=pl.DataFrame(cleaned))
        return unguarded(table), carried, problem

    def _pivoted(self, frame: pl.DataFrame, carried: Carried, final: bool) -> tuple[Table, Carried]:
        """The newest instant waits until it is whole, or until a later one comes."""
        layout, like = self.layout, self._baseline.layout
        assert layout.clock
        frame = frame[list(layout.columns)]
        if list(carried.rows) == frame.columns:
            frame = pl.concat([pl.DataFrame(carried.rows, frame.schema), frame])
        times = to_times(frame, layout.clock, layout.options)
        frame, times = frame.filter(times.is_not_null()), times.drop_nulls()
        table = unguarded(
            Reading(
                replace(self._raw, sample=frame, frames=lambda *_: iter([frame])), layout, like, []
            ).whole()
        )
        assert table.time is not None
        own, made = micros(times), micros(table.time)
        if like.grid:
            newest = made[-1] if layout.options.timezone else own.max()
            ready = (made < newest) & (made > (carried.until or -(2**62)))
            keep = own > own.max() - max(like.grid.hold.values(), default=0) - 2 * like.grid.step
        else:
            whole = self._baseline.rows_of(table[-1:]).finite()
            waits = bool(layout.long) and not final and np.isnan(whole).any()
            ready, keep = made < made[-1] + (not waits), (own == own.max()) & waits
        rows = frame.filter(keep).tail(_MOST_CARRIED).to_dict(as_series=False)
        return table[np.flatnonzero(ready)], Carried(
            rows, int(made[ready][-1]) if ready.any() else carried.until
        )


def check_columns(baseline: Baseline, table: Table) -> None:
    """As an error of reading, so that it gets the name of the file."""
    try:
        baseline.rows_of(table[:1])
    except ScoreError as error:
        raise ReadError(str(error).replace("The data has", "it has", 1)) from None


def _codes(baseline: Baseline, columns: tuple[str, ...]) -> dict[str, tuple[float, ...]]:
    """A row alone cannot show what is far out, so each station's range is the baseline's."""
    like = baseline.layout
    if like.options.missing is not None:
        return dict.fromkeys(columns, like.options.missing)
    ranges: dict[str, tuple[float, float]] = {}
    for chart in baseline.charts.values():
        for name, center, sd in zip(
            chart.model.stations, chart.model.center, chart.model.scale, strict=True
        ):
            low, high = ranges.get(name, (center, center))
            ranges[name] = min(low, center - 4 * sd), max(high, center + 4 * sd)
    own = words.match_names(columns, baseline.stations)
    return {
        name: (
            *like.sentinels.get(own.get(name, ""), ()),
            *certain_codes(*ranges.get(own.get(name, ""), (np.inf, -np.inf))),
        )
        for name in columns
    }
