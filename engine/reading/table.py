"""Readings in time order, with what was learnt while reading them."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl

from engine import words
from engine.reading.layout import Layout


@dataclass(frozen=True, eq=False)
class Table:
    """
    values: a Float64 column per station, null where missing.
    time: a Datetime per row, or None.
    labels: the other columns.
    notes: what was inferred or set aside, as sentences.
    """

    values: pl.DataFrame
    time: pl.Series | None = None
    labels: pl.DataFrame = field(default_factory=pl.DataFrame)
    notes: list[str] = field(default_factory=list)
    layout: Layout = field(default_factory=Layout)
    sheets: tuple[str, ...] = ()  # all the sheets, if it came from a workbook

    def __len__(self) -> int:
        return self.values.height

    def __getitem__(self, rows: slice | pl.Series | np.ndarray) -> Table:
        """Rows by Python position, from 0: `table[:500]` holds rows 1 to 500."""
        return replace(
            self,
            values=self.values[rows],
            time=None if self.time is None else self.time[rows],
            labels=self.labels[rows] if self.labels.width else self.labels,
        )

    @property
    def stations(self) -> list[str]:
        return self.values.columns

    @property
    def units(self) -> dict[str, str]:
        return self.layout.units

    def extent(self) -> str:
        """Such as '1,440 rows of 12 stations, from 2024-03-01 to 2024-03-01 23:59'."""
        size = f"{words.count(len(self), 'row')} of {words.count(len(self.stations), 'station')}"
        if self.time is None or not len(self):
            return size
        return f"{size}, from {words.moment(self.time[0])} to {words.moment(self.time[-1])}"

    def with_label(self, column: pl.Series) -> Table:
        """A copy with this label column, in place of any of its name."""
        others = [label for label in self.labels if label.name != column.name]
        return replace(self, labels=pl.DataFrame([*others, column]))

    def to_frame(self) -> pl.DataFrame:
        """Time, stations and labels side by side."""
        time = [] if self.time is None else [self.time]
        return pl.DataFrame([*time, *self.values.get_columns(), *self.labels.get_columns()])

    def summary(self) -> pl.DataFrame:
        """A row per station: unit, readings, missing, mean, sd, min and max."""
        values = pl.DataFrame([column.alias(str(j)) for j, column in enumerate(self.values)])
        missing = pl.Series(values.null_count().row(0), dtype=pl.Int64)
        figures = {"mean": values.mean(), "sd": values.std(), "min": values.min()}
        figures["max"] = values.max()
        return pl.DataFrame(
            {
                "station": self.stations,
                "unit": pl.Series(map(self.units.get, self.stations), dtype=pl.String),
                "readings": len(self) - missing,
                "missing": missing,
                **{name: pl.Series(row.row(0), dtype=pl.Float64) for name, row in figures.items()},
            }
        )


def stacked(tables: Sequence[Table]) -> Table:
    """One below the other, with the notes and layout of the last."""
    last = tables[-1]
    times = [table.time for table in tables if table.time is not None]
    width = last.values.width
    both = pl.concat(
        [table.values.hstack(table.labels.get_columns()) for table in tables],
        how="vertical_relaxed",
    )
    return replace(
        last,
        values=pl.DataFrame(both.get_columns()[:width]),
        labels=pl.DataFrame(both.get_columns()[width:]),
        time=pl.concat(times) if times else None,
    )


def recut(tables: Iterable[Table], rows: int | None) -> Iterator[Table]:
    """The same rows in batches of exactly `rows`, but for the last; as they come if None."""
    pending: list[Table] = []
    for table in tables:
        if rows is None:
            yield table
            continue
        pending.append(table)
        if sum(map(len, pending)) > rows:
            joined = stacked(pending)
            *full, last = range(0, len(joined), rows)
            yield from (joined[start : start + rows] for start in full)
            pending = [joined[last:]]
    if pending:
        yield stacked(pending)
