"""One source into a table: whole, or batch by batch when it is wide and in time order."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from engine import words
from engine.errors import ReadError
from engine.reading import long
from engine.reading.grid import aligned, out_of_step, traces_of
from engine.reading.layout import Layout
from engine.reading.ordering import in_time_order, micros, repeats_note
from engine.reading.raw import Raw
from engine.reading.rows import to_table, typed_labels
from engine.reading.sentinels import Census, Codes, without
from engine.reading.table import Table, stacked
from engine.reading.tally import Tally

_UNTIMED_SHARE = 0.2  # past this, the time column was misunderstood rather than dirty


class NotStreamable(Exception):
    """The rows have to be sorted or pivoted first."""


@dataclass(frozen=True)
class Reading:
    """An open source with its layout. `like` is the layout of an earlier file."""

    raw: Raw
    layout: Layout
    like: Layout
    notes: list[str]

    def whole(self) -> Table:
        tally = Tally()
        table = replace(stacked(list(self._parts(tally))), notes=self.notes, sheets=self.raw.sheets)
        table = in_time_order(table, wide=not self.layout.long)
        traces = None
        if self.layout.long:
            traces, table = long.split(table, tally)
        columns = [readings for _, readings in traces] if traces else table.values.get_columns()
        codes = self._codes(Census().add(columns))
        columns = [without(column, codes.get(column.name, ()), tally.codes) for column in columns]
        table = replace(table, layout=replace(table.layout, sentinels=codes))
        if traces:
            traces = [(times, column) for (times, _), column in zip(traces, columns, strict=True)]
            table = aligned(traces, table, self.like.grid)
        else:
            table = replace(table, values=pl.DataFrame(columns))
            if self._needs_grid():
                table = aligned(traces_of(table), table, self.like.grid)
        return self._finished(table, tally, [c.name for c in table.values if not c.count()])

    def batches(self) -> Iterator[Table]:
        """The rows of `whole`, with the notes so far. May raise NotStreamable at any point."""
        if self.layout.long or self.layout.options.timezone or self._needs_grid():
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
            values = pl.DataFrame(
                [without(c, codes.get(c.name, ()), tally.codes) for c in table.values]
            )
            empty = tuple(name for name in empty if not values[name].count())
            layout = replace(self.layout, sentinels=codes)
            table = replace(
                table,
                values=values,
                layout=layout,
                notes=self.notes + repeats_note(repeats),
                sheets=self.raw.sheets,
            )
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

    def _codes(self, census: Census) -> Codes:
        if (chosen := self.layout.options.missing) is not None:
            return dict.fromkeys(census.counts, chosen)
        earlier = words.match_names(census.counts, self.like.sentinels)
        return census.codes({name: self.like.sentinels[old] for name, old in earlier.items()})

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
        return replace(table, labels=labels, notes=notes)
