"""The one reader of raw rows: of a whole source, or of a file batch by batch.

Both turn raw rows into a table with `to_table`, and null the codes for a missing reading. A live
source gets its layout here too.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from engine import words
from engine.errors import ReadError
from engine.reading.columns.infer import infer
from engine.reading.columns.rows import to_table, typed_labels
from engine.reading.columns.sentinels import Census, Codes, without
from engine.reading.layout import Layout, Options
from engine.reading.names import with_names
from engine.reading.shape import long
from engine.reading.shape.grid import aligned, fits_an_hour, out_of_step, traces_of
from engine.reading.sources.raw import Raw
from engine.reading.table import Table, stacked
from engine.reading.tally import Tally
from engine.reading.time import autumn
from engine.reading.time.ordering import (
    in_steady_order,
    in_time_order,
    micros,
    repeats_note,
    with_times,
)

_UNTIMED_SHARE = 0.2  # past this, the time column was misunderstood rather than dirty


class NotStreamable(Exception):
    """The rows have to be sorted or pivoted first."""


@dataclass(frozen=True, eq=False)
class Reader:
    """An open source with its layout. `like` is the layout of an earlier file."""

    raw: Raw
    layout: Layout
    like: Layout
    notes: list[str]

    @classmethod
    def of(cls, raw: Raw, options: Options, like: Layout) -> Reader:
        layout, notes = infer(raw, options, like)
        return cls(raw, layout, like, raw.notes + notes)

    @classmethod
    def live(cls, raw: Raw, like: Layout) -> Reader:
        """For a source of which `raw` may show only a row or two, so that `like` settles more."""
        if raw.dialect and not raw.dialect.header_row and raw.sample.width == len(like.columns):
            raw = replace(raw, sample=with_names(raw.sample, list(like.columns)), unnamed=[])
        options = Options().after(like.options)
        reader = cls.of(raw, options if like.grid else replace(options, grid="none"), like)
        layout = reader.layout
        if layout.dialect and like.dialect and layout.dialect.separator == like.dialect.separator:
            layout = replace(layout, comma=(*layout.comma, *like.comma))
        return replace(reader, layout=layout)

    @cached_property
    def reshapes(self) -> bool:
        """Whether a row needs its neighbours: to be pivoted, aligned or moved to a time zone."""
        layout = self.layout
        return bool(layout.clock and (layout.long or layout.options.timezone)) or self.needs_grid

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
            table = without_codes(table, codes, tally)
            empty = tuple(name for name in empty if not table.values[name].count())
            table = replace(table, notes=self.notes + repeats_note(repeats))
            yield self._finished(table, tally, list(empty))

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
        if self.layout.long:
            table = self._pivoted(table, tally)
        else:
            table = in_time_order(table)
            table = without_codes(
                table, self._codes(Census().add(table.values.get_columns())), tally
            )
            if self.needs_grid:
                table = aligned(traces_of(table), table, self.like.grid)
        return self._finished(table, tally, [c.name for c in table.values if not c.count()])

    def _pivoted(self, table: Table, tally: Tally) -> Table:
        table = long.trusted(table, self.like.long.opc if self.like.long else (), tally)
        table, steady, changes = in_steady_order(
            table, long.keys_of(table), both_passes=fits_an_hour(self.layout, self.like.grid)
        )
        traces, table = long.split(with_times(table, steady))
        codes = self._codes(Census().add([readings for _, readings in traces]))
        traces = [(at, without(one, codes.get(one.name, ()), tally.codes)) for at, one in traces]
        table = replace(table, layout=replace(table.layout, sentinels=codes))
        table = aligned(traces, table, self.like.grid)
        assert table.time is not None
        return with_times(table, autumn.local(micros(table.time), changes))

    def _codes(self, census: Census) -> Codes:
        if (chosen := self.layout.options.missing) is not None:
            return dict.fromkeys(census.counts, chosen)
        earlier = words.match_names(census.counts, self.like.sentinels)
        return census.codes({name: self.like.sentinels[old] for name, old in earlier.items()})

    @cached_property
    def needs_grid(self) -> bool:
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


def without_codes(table: Table, codes: Codes, tally: Tally) -> Table:
    columns = [without(one, codes.get(one.name, ()), tally.codes) for one in table.values]
    return replace(
        table, values=pl.DataFrame(columns), layout=replace(table.layout, sentinels=codes)
    )
