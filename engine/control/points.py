"""The points of a chart: rows, or subgroup means, with stations in a baseline's order."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from engine import words
from engine.errors import ScoreError
from engine.reading import Table
from engine.reading.cells.numbers import to_numbers
from engine.reading.suggestion import did_you_mean
from engine.reading.time.ordering import micros
from engine.stats.arrays import Floats, Ints, Mask
from engine.stats.gaussian.distances import LARGEST
from engine.stats.products import padded

_CHUNK_ROWS = 1_400  # at least, so that wide ones are shared among threads
_CHUNK_CELLS = 500_000
_FURTHEST = LARGEST / 2  # so that no adjusted value counts as missing


@dataclass(frozen=True, eq=False)
class Scaling:
    """How adjusted values stand to the readings: a value v is a reading of shift + gain·v.

    A deadband moves a value and leaves this as it is. All are (n, stations).
    """

    readings: Floats
    shift: Floats
    gain: Floats

    @classmethod
    def none(cls, readings: Floats) -> Scaling:
        return cls(readings, *(np.broadcast_to(value, readings.shape) for value in (0.0, 1.0)))

    def __getitem__(self, at: Any) -> Scaling:
        return Scaling(self.readings[at], self.shift[at], self.gain[at])

    def in_units(self, values: Floats) -> Floats:
        return self.shift + self.gain * values

    def followed_by(self, later: Scaling) -> Scaling:
        return Scaling(*map(np.vstack, zip(vars(self).values(), vars(later).values(), strict=True)))


@dataclass(frozen=True, eq=False)
class Points:
    """`values` stays in the form it came in, so that a large input is never copied whole."""

    values: Floats | pl.DataFrame
    rows: Ints  # the first table row of each point
    time: pl.Series | None = None
    groups: pl.Series | None = None  # subgroup labels
    sizes: Ints | None = None  # rows averaged; None for single rows
    last_rows: Ints | None = None
    phase_one: Mask | None = None  # which points were part of the reference
    modes: pl.Series | None = None  # the product or mode of each point
    running: Mask | None = None
    unsure: Mask | None = None  # where the column that tells whether it runs is empty
    scaling: Scaling | None = None  # if the values are no longer the readings
    ratios: Floats | None = None  # (n, stations) to their own limits, from a baseline that follows

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, at: slice | Ints) -> Points:
        return Points(*(None if part is None else part[at] for part in vars(self).values()))  # type: ignore[arg-type]

    def block(self, start: int = 0, stop: int | None = None) -> Floats:
        part = self.values[start:stop]
        return part.to_numpy() if isinstance(part, pl.DataFrame) else part

    def finite(self) -> Floats:
        """All values, with NaN for any that cannot be scored."""
        values = self.block()
        if isinstance(self.values, pl.DataFrame):  # reading has seen to it
            return values
        return np.where(np.abs(values) < LARGEST, values, np.nan)

    def times(self) -> Floats:
        """In microseconds; NaN without."""
        return np.full(len(self), np.nan) if self.time is None else micros(self.time).astype(float)

    def readings(self) -> Floats:
        """The finite values as they were before any adjustment."""
        return self.scaling.readings if self.scaling else self.finite()

    def adjusted(self, at: Ints, shift: Floats, gain: Floats | float = 1.0) -> Points:
        """With the values of the stations `at` less `shift` (n, len(at)), and over `gain`."""
        values = self.finite()
        old = self.scaling or Scaling.none(values)
        values, shifts, gains = (
            np.array(part, order="F") for part in (values, old.shift, old.gain)
        )
        values[:, at] = np.clip((values[:, at] - shift) / gain, -_FURTHEST, _FURTHEST)
        shifts[:, at] += gains[:, at] * shift
        gains[:, at] *= gain
        return replace(self, values=values, scaling=Scaling(old.readings, shifts, gains))

    def moved(self, at: Ints, by: Floats) -> Points:
        """With the values of the stations `at` moved, though they mean what they did."""
        values = self.finite()
        moved = values.copy(order="F")
        moved[:, at] += by
        return replace(self, values=moved, scaling=self.scaling or Scaling.none(values))

    def chunks(self) -> Iterator[Points]:
        """The same points, few enough at a time to be copied."""
        rows = padded(max(_CHUNK_ROWS, _CHUNK_CELLS // self.values.shape[1]))
        return (self[start : start + rows] for start in range(0, len(self), rows))

    def per_row(self, d: Floats) -> Floats:
        """Deviations (n, p) of these points, with subgroups scaled to vary as a row does."""
        return d if self.sizes is None else d * np.sqrt(self.sizes)[:, None]

    def with_readings(self, stations: Sequence[str]) -> set[str]:
        """Those of its `stations` that have any."""
        if isinstance(self.values, pl.DataFrame):
            counts = [column.count() for column in self.values]
        else:
            counts = list(np.isfinite(self.values).sum(axis=0))
        return {name for name, count in zip(stations, counts, strict=True) if count}

    def columns(self, at: list[int]) -> Points:
        """With these stations only, in this order."""
        if at == list(range(self.values.shape[1])):
            return self
        scaling = self.scaling and self.scaling[:, at]
        return replace(self, values=self.values[:, at], scaling=scaling, ratios=None)

    @property
    def ends(self) -> Ints:
        return self.rows if self.last_rows is None else self.last_rows

    def kind(self, at: int) -> tuple[int, bool]:
        """One point's subgroup size, and whether it was part of the reference."""
        size = 1 if self.sizes is None else int(self.sizes[at])
        return size, self.phase_one is not None and bool(self.phase_one[at])

    def index_of(self, row: int) -> int:
        last = int(self.ends[-1])
        if not isinstance(row, int | np.integer) or not self.rows[0] <= row <= last:
            raise ScoreError(f"There is no row {row}; rows count from {self.rows[0]} to {last:,}.")
        return int(np.searchsorted(self.rows, row, side="right")) - 1


def labelled(points: Points, scores: pl.DataFrame) -> pl.DataFrame:
    """The `scores` with each point's row and time before, and its subgroup or mode after."""
    time = points.time
    if time is None:
        time = pl.repeat(None, len(points), dtype=pl.Datetime("us"), eager=True)
    extra = [("subgroup", points.groups), ("size", points.sizes), ("mode", points.modes)]
    named = [pl.Series(name, values) for name, values in extra if values is not None]
    return pl.DataFrame([pl.Series("row", points.rows), time.alias("time"), *scores, *named])


def points_of(
    table: Table,
    stations: Sequence[str],
    optional: Collection[str] = (),
    needed_by: str = "the baseline",
) -> Points:
    """One point per row, with the `stations` matched by name. The `optional` may be absent."""
    if list(stations) == table.stations:
        return Points(table.values, 1 + np.arange(len(table)), table.time)
    found = words.match_names(stations, [*table.stations, *table.labels.columns])
    if absent := absent_stations(table, stations, optional):
        raise ScoreError(absence(table, stations, absent, needed_by))
    nothing = pl.repeat(None, len(table), dtype=pl.Float64, eager=True)
    values = pl.DataFrame(
        [
            (station(table, found[name]) if name in found else nothing).alias(name)
            for name in stations
        ]
    )
    return Points(values, 1 + np.arange(len(table)), table.time)


def absent_stations(table: Table, stations: Sequence[str], optional: Collection[str]) -> list[str]:
    """Those that the table should have and does not."""
    found = words.match_names(stations, [*table.stations, *table.labels.columns])
    if table.layout.long and found:  # a silent station simply has no lines
        return []
    return [name for name in stations if name not in found and name not in optional]


def absence(table: Table, stations: Sequence[str], absent: list[str], needed_by: str) -> str:
    """A sentence on the `absent` ones among the `stations`, and any that stand in their place."""
    taken = set(words.match_names(stations, table.stations).values())
    spare = [name for name in table.stations if name not in taken]
    return (
        f"The data has no station {words.names(absent)}, which {needed_by} needs; "
        f"it has {words.names(table.stations)}.{did_you_mean(absent, spare)}"
    )


def station(table: Table, name: str) -> pl.Series:
    """A station's readings, also when it was taken for a label."""
    return table.values[name] if name in table.values else to_numbers(table.labels[name])


def column(table: Table, name: str, purpose: str) -> pl.Series:
    frame = table.to_frame()
    if not (found := words.match_names([name], frame.columns)):
        raise ScoreError(
            f"The data has no column {words.quoted(name)} to {purpose}; "
            f"it has {words.names(frame.columns, 12)}.{did_you_mean([name], frame.columns)}"
        )
    return frame[found[name]]


def label(table: Table, name: str, purpose: str) -> pl.Series:
    """Any column as text, spelt alike whether it was read as 7 or 7.0."""
    return column(table, name, purpose).cast(pl.String).str.replace(r"^(-?\d+)\.0+$", "${1}")
