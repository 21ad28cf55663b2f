"""The one reader of raw rows: a whole source, a file batch by batch, or a live source as it grows.

All three ways turn raw rows into a table with `to_table`, null the codes for a missing reading with
`_without_codes`, and sort, pivot or align with `_reshaped`.
"""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from engine import words
from engine.errors import ReadError
from engine.reading.columns.infer import infer
from engine.reading.columns.rows import to_table, typed_labels
from engine.reading.columns.sentinels import Census, Codes, certain_codes, without
from engine.reading.layout import Layout, Options
from engine.reading.names import unguarded, with_names
from engine.reading.shape import long
from engine.reading.shape.grid import aligned, out_of_step, traces_of
from engine.reading.sources.raw import Raw
from engine.reading.table import Table, stacked
from engine.reading.tally import Tally
from engine.reading.time.ordering import in_time_order, micros, repeats_note
from engine.reading.time.times import to_times
from engine.stored.records import Micros, Record

Ranges = Mapping[str, tuple[float, float]]  # each station's usual lowest and highest reading
NO_RANGE = (np.inf, -np.inf)
_UNTIMED_SHARE = 0.2  # past this, the time column was misunderstood rather than dirty
_MOST_CARRIED = 50_000


class NotStreamable(Exception):
    """The rows have to be sorted or pivoted first."""


class Carried(Record, frozen=True):
    """What a long or uneven live source leaves for its next rows. It is stored in its cursor."""

    rows: dict[str, list[str | None]] = {}  # noqa: RUF012 (msgspec copies it)
    until: Micros | None = None  # the time of the last row made on a grid


@dataclass(frozen=True, eq=False)
class Piece:
    """What some more raw rows of a live source gave."""

    table: Table | None  # the rows that are complete
    carried: Carried
    problem: str | None


@dataclass(frozen=True, eq=False)
class Reader:
    """An open source with its layout. `like` is the layout of an earlier file."""

    raw: Raw
    layout: Layout
    like: Layout
    notes: list[str]
    ranges: Ranges | None = None  # for a live source, whose single rows cannot show what is far out

    @classmethod
    def of(cls, raw: Raw, options: Options, like: Layout) -> "Reader":
        layout, notes = infer(raw, options, like)
        return cls(raw, layout, like, raw.notes + notes)

    @classmethod
    def live(cls, raw: Raw, like: Layout, ranges: Ranges) -> "Reader":
        """For a source of which `raw` may show only a row or two, so that `like` settles more.

        `ranges` has every station that is expected.
        """
        if raw.dialect and not raw.dialect.header_row and raw.sample.width == len(like.columns):
            raw = replace(raw, sample=with_names(raw.sample, list(like.columns)), unnamed=[])
        options = Options().after(like.options)
        reader = cls.of(raw, options if like.grid else replace(options, grid="none"), like)
        layout = reader.layout
        if layout.dialect and like.dialect and layout.dialect.separator == like.dialect.separator:
            layout = replace(layout, comma=(*layout.comma, *like.comma))
        return replace(reader, layout=layout, ranges=ranges)

    @cached_property
    def reshapes(self) -> bool:
        """Whether a row needs its neighbours: to be pivoted, aligned or moved to a time zone."""
        layout = self.layout
        return bool(layout.clock and (layout.long or layout.options.timezone)) or self._needs_grid

    def whole(self) -> Table:
        tally = Tally()
        return self._reshaped(self._parts(tally), tally)

    def batches(self) -> Iterator[Table]:
        """The rows of `whole`, with the notes so far. May raise NotStreamable at any point."""
        if self.reshapes:
            raise NotStreamable
        tally, latest, repeats = Tally(), np.empty(0, np.int64), 0
        codes, settled, empty = None, self.layout.options.missing is not None, self.layout.numbers
        for table in self._parts(tally):
            if table.time is not None and len(table):
                times = np.concatenate([latest, micros(table.time)])
                steps, latest = np.diff(times), times[-1:]
                if (steps < 0).any():
                    raise NotStreamable
                repeats += int(np.count_nonzero(steps == 0))
            census = Census().add(table.values.get_columns())
            # What is far out in the whole file is far out in its batch, so none is missed; the
            # verdict needs all rows, and only a file that raises the question pays for it.
            if not settled and census.far_out():
                census, settled, codes = Census(), True, None
                for part in self._parts(Tally()):
                    census.add(part.values.get_columns())
            if codes is None:
                codes = self._codes(census)
            table = _without_codes(table, codes, tally)
            empty = tuple(name for name in empty if not table.values[name].count())
            table = replace(table, notes=self.notes + repeats_note(repeats))
            yield self._finished(table, tally, list(empty))

    def more(self, frame: pl.DataFrame, carried: Carried, *, final: bool = False) -> Piece:
        """The next raw rows of a live source, in the order they came. `final` ends a file."""
        table, problem = to_table(frame, self.layout, tally := Tally()), None
        if tally.untimed:
            problem = tally.untimed_note()
        if not len(table):
            return Piece(None, carried, problem)
        if self.reshapes:
            return Piece(*self._complete_instants(frame, carried, final), problem)
        if np.isin(table.values.to_numpy(), self._any_live_code).any():
            table = _without_codes(table, self._live_codes, tally)
        return Piece(unguarded(table), carried, problem)

    def first_row(self) -> Table:
        """As it stands, to see which columns there are."""
        return unguarded(to_table(self.raw.sample.head(1), self.layout, Tally()))

    def first_time(self) -> int:
        """The earliest in the sample, in microseconds; 0 if there is none."""
        if not self.layout.clock:
            return 0
        times = to_times(self.raw.sample, self.layout.clock, self.layout.options).drop_nulls()
        return int(micros(times).min()) if len(times) else 0

    def _parts(self, tally: Tally) -> Iterator[Table]:
        layout = self.layout
        for frame in self.raw.frames(*layout.plain()):
            yield to_table(frame, layout, tally)
        if tally.untimed > max(3, _UNTIMED_SHARE * tally.rows) or (
            tally.untimed and not tally.rows
        ):
            raise ReadError(
                f"the time cannot be read in {words.count(tally.untimed, 'row')}, such as "
                f"{words.quoted(tally.untimed_example)}; check the time column, its date order "
                "and its format."
            )
        if not tally.rows:
            raise ReadError("it has no rows of readings; export it again.")

    def _reshaped(self, parts: Iterable[Table], tally: Tally) -> Table:
        """One wide table in time order."""
        table = replace(stacked(list(parts)), notes=self.notes)
        table = in_time_order(table, wide=not self.layout.long)
        if self.layout.long:
            traces, table = long.split(table, tally)
            codes = self._codes(Census().add([readings for _, readings in traces]))
            traces = [
                (at, without(one, codes.get(one.name, ()), tally.codes)) for at, one in traces
            ]
            table = replace(table, layout=replace(table.layout, sentinels=codes))
            table = aligned(traces, table, self.like.grid)
        else:
            table = _without_codes(
                table, self._codes(Census().add(table.values.get_columns())), tally
            )
            if self._needs_grid:
                table = aligned(traces_of(table), table, self.like.grid)
        return self._finished(table, tally, [c.name for c in table.values if not c.count()])

    def _complete_instants(
        self, frame: pl.DataFrame, carried: Carried, final: bool
    ) -> tuple[Table, Carried]:
        """The newest instant waits until it is whole, or until a later one comes."""
        layout, grid, tally = self.layout, self.like.grid, Tally()
        assert layout.clock
        frame = frame[list(layout.columns)]
        if list(carried.rows) == frame.columns:
            frame = pl.concat([pl.DataFrame(carried.rows, frame.schema), frame])
        times = to_times(frame, layout.clock, layout.options)
        frame, raw_times = frame.filter(times.is_not_null()), micros(times.drop_nulls())
        table = unguarded(self._reshaped([to_table(frame, layout, tally)], tally))
        assert table.time is not None
        made, last = micros(table.time), raw_times.max()
        if grid:
            ready = made < (made[-1] if layout.options.timezone else last)
            if carried.until is not None:
                ready &= made > carried.until
            keep = raw_times > last - max(grid.hold.values(), default=0) - 2 * grid.step
        elif layout.long and not final and not self._ends_whole(table):
            ready, keep = made < made[-1], raw_times == last
        else:
            ready, keep = made <= made[-1], np.zeros(len(raw_times), dtype=bool)
        rows = frame.filter(keep).tail(_MOST_CARRIED).to_dict(as_series=False)
        until = int(made[ready][-1]) if ready.any() else carried.until
        return table[np.flatnonzero(ready)], Carried(rows, until)

    def _ends_whole(self, table: Table) -> bool:
        """Whether its last row has a reading of every station that is expected."""
        expected = list(self.ranges or ())
        read = [column.name for column in table.values if column[-1] is not None]
        return len(words.match_names(expected, read)) == len(expected)

    def _codes(self, census: Census) -> Codes:
        if (chosen := self.layout.options.missing) is not None:
            return dict.fromkeys(census.counts, chosen)
        earlier = words.match_names(census.counts, self.like.sentinels)
        return census.codes({name: self.like.sentinels[old] for name, old in earlier.items()})

    @cached_property
    def _live_codes(self) -> Codes:
        """Those of the earlier file, and those that are certain given each station's range."""
        columns, ranges = self.layout.numbers, self.ranges or {}
        if (chosen := self.layout.options.missing) is not None:
            return dict.fromkeys(columns, chosen)
        codes = dict.fromkeys(columns, tuple(certain_codes(*NO_RANGE)))
        for name, known in words.match_names(columns, ranges).items():
            codes[name] = (*self.like.sentinels.get(known, ()), *certain_codes(*ranges[known]))
        return codes

    @cached_property
    def _any_live_code(self) -> np.ndarray:
        return np.unique([code for codes in self._live_codes.values() for code in codes])

    @cached_property
    def _needs_grid(self) -> bool:
        """Whether a wide file has a row for each station's own instants."""
        chosen = self.layout.options.grid
        if self.layout.clock is None or chosen == "none":
            return False
        if chosen or (self.like.numbers and not self.like.long):  # as the earlier file was read
            return bool(chosen or self.like.grid)
        sample = self.raw.sample[list(self.layout.numbers)]
        live = [column.count() for column in sample if column.count()]
        if len(live) < 2 or sum(live) > 0.7 * len(live) * sample.height or sample.height < 20:
            return False
        table = in_time_order(to_table(self.raw.sample, self.layout, Tally()))
        return out_of_step([times for times, _ in traces_of(table)])

    def _finished(self, table: Table, tally: Tally, empty: list[str]) -> Table:
        notes = table.notes + tally.notes()
        if empty:
            notes.append(
                f"No readings in {words.count(len(empty), 'station')}: {words.names(empty)}."
            )
        labels = typed_labels(table.labels) if self.layout.dialect else table.labels
        return replace(table, labels=labels, notes=notes, sheets=self.raw.sheets)


def _without_codes(table: Table, codes: Codes, tally: Tally) -> Table:
    columns = [without(one, codes.get(one.name, ()), tally.codes) for one in table.values]
    return replace(
        table, values=pl.DataFrame(columns), layout=replace(table.layout, sentinels=codes)
    )
