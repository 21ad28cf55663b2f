"""The rows and stations of a reference that a model can be estimated from."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import cast

import numpy as np
import polars as pl

from engine import words
from engine.control.points import Points
from engine.control.spec import Spec
from engine.errors import FitError
from engine.reading import Table
from engine.reading.suggestion import did_you_mean
from engine.stats.arrays import Floats, Ints, Mask
from engine.stats.series.order import spread_blocks

MOST_STATIONS = 5_000
MOST_CELLS = 60_000_000
_MOST_CELLS_WITH_GAPS = 4_000_000  # each EM iteration passes over them all
_AMPLE_ROWS_PER_STATION = 20


@dataclass(frozen=True, eq=False)
class Sample:
    x: Floats  # (n, p) the stations that vary; no row is empty
    names: list[str]
    points: Points  # the same rows, with every station that was asked for
    constants: dict[str, float]
    left_out: dict[str, Ints] = field(default_factory=dict)  # row numbers, by reason
    alone: dict[str, tuple[float, float]] = field(default_factory=dict)  # a level and a tolerance

    def without(self, rows: Mask, reason: str) -> Sample:
        """A station may turn out to be constant in the rows that remain."""
        if not rows.any():
            return self
        rest = _varying(self.points[np.flatnonzero(~rows)], [*self.names, *self.constants])
        gone = np.union1d(self.left_out.get(reason, self.points.rows[:0]), self.points.rows[rows])
        return replace(rest, left_out=self.left_out | {reason: gone}, alone=self.alone)


def with_stations(points: Points, stations: Sequence[str]) -> Points:
    assert isinstance(points.values, pl.DataFrame)
    place = {name: j for j, name in enumerate(points.values.columns)}
    scaling = points.scaling and points.scaling[:, [place[name] for name in stations]]
    values = pl.DataFrame([points.values[name] for name in stations])
    return replace(points, values=values, scaling=scaling)


def choose_stations(table: Table, chosen: Sequence[str] | None, *labels: object) -> list[str]:
    """`labels` are columns with another job, such as naming subgroups."""
    if chosen is None:
        busy = words.match_names([name for name in labels if isinstance(name, str)], table.stations)
        names = [name for name in table.stations if name not in busy.values()]
    else:
        chosen = [chosen] if isinstance(chosen, str) else list(map(str, chosen))
        found = words.match_names(chosen, columns := [*table.stations, *table.labels.columns])
        if absent := [name for name in chosen if name not in found]:
            raise FitError(
                f"The data has no station {words.names(absent)}; "
                f"it has {words.names(table.stations)}.{did_you_mean(absent, columns)}"
            )
        names = list(found.values())
    if not 0 < len(names) <= MOST_STATIONS:
        raise FitError(f"A baseline takes 1 to {MOST_STATIONS:,} stations, not {len(names):,}.")
    return names


def watched_stations(table: Table, spec: Spec) -> list[str]:
    """A label, such as an on/off flag, counts as a station once the spec gives it a role."""
    names = choose_stations(table, spec.stations, spec.subgroup, spec.by, spec.weights)
    if spec.stations is not None:
        return names
    asked = [*spec.drivers, *dict(spec.kinds)]
    found = words.match_names(asked, [*table.stations, *table.labels.columns]).values()
    return names + [name for name in dict.fromkeys(found) if name not in table.stations]


def unknown_out_of_service(table: Table, names: Sequence[str]) -> str | None:
    """A sentence on those of the stations to take out of service that the table does not have."""
    found = words.match_names(
        names, [*table.stations, *table.labels.columns, *table.layout.columns]
    )
    if not (absent := [name for name in names if name not in found]):
        return None
    return (
        f"The data has no station {words.names(absent)} to take out of service; "
        f"it has {words.names(table.stations)}.{did_you_mean(absent, table.stations)}"
    )


def usable(
    everything: Points, at: Ints, cells: int | None, names: list[str] | None = None
) -> tuple[Sample, list[str]]:
    """The sample of those stations, or of all, in the points `at`, and notes on what was set aside.

    Stations go if they are mostly empty or constant, and rows if they are empty. Past `cells`
    readings, blocks of rows spread evenly stand for the rest.
    """
    assert isinstance(everything.values, pl.DataFrame)
    names = names or everything.values.columns
    notes, columns = [], [everything.values[name] for name in names]
    gaps = any(column.has_nulls() and _count(column) for column in columns)
    most = min(cells or 0, _MOST_CELLS_WITH_GAPS if gaps else MOST_CELLS)
    most = max(most // len(names), 30 * len(names))
    if cells and len(at) > most:
        kept = at[spread_blocks(len(at), most)]
        notes.append(
            f"The fit uses {len(kept):,} of the {len(at):,} rows, in blocks spread evenly."
        )
        at = kept
    points = everything if len(at) == len(everything) else everything[at]
    assert isinstance(points.values, pl.DataFrame)
    counts = np.array([_count(points.values[name]) for name in names])
    if not counts.any():
        raise FitError("The reference has no readings; choose other rows.")
    needed = readings_needed(counts)
    for what, aside in (("No", counts == 0), ("Too few", (counts > 0) & (counts < needed))):
        if aside.any():
            listed = words.names(np.array(names, dtype=object)[aside], 30)
            notes.append(f"{what} readings in the reference, so not watched: {listed}.")
    sample = _varying(points, [name for name, n in zip(names, counts, strict=True) if n >= needed])
    return sample, notes


def readings_needed(counts: Ints) -> float:
    """How many a station needs to be part of T², where the stations have these `counts`."""
    typical = float(np.median(counts[counts > 0])) if counts.any() else 0.0
    least = min(3.0, float(counts.max()))
    return max(min(typical / 2, _AMPLE_ROWS_PER_STATION * len(counts)), least)


def gap_notes(sample: Sample) -> list[str]:
    if not (missing := np.count_nonzero(np.isnan(sample.x))):
        return []
    return [
        f"The reference lacks {missing:,} of its {sample.x.size:,} readings; every row still "
        "counts, and the limits allow for the gaps."
    ]


def _varying(points: Points, names: list[str]) -> Sample:
    assert isinstance(points.values, pl.DataFrame)
    live = [points.values[name] for name in names if _count(points.values[name])]
    constants = {c.name: cast(float, c.min()) for c in live if _is_constant(c)}
    varying = pl.DataFrame([column for column in live if column.name not in constants])
    if not varying.width:
        raise FitError(
            f"No station varies over the reference's {words.count(len(points), 'row')}; "
            "give a longer one, from a running process."
        )
    x = varying.to_numpy(order="c")
    if any(column.has_nulls() for column in varying):
        filled = np.flatnonzero(~np.isnan(x).all(axis=1))
        x, points = x[filled], points[filled]
    return Sample(x, varying.columns, points, constants)


def _is_constant(column: pl.Series) -> bool:
    low, high = cast("tuple[float, float]", (column.min(), column.max()))
    return bool(high - low <= 4 * np.spacing(max(abs(low), abs(high))) or high - low < 1e-100)


def _count(column: pl.Series) -> int:
    return len(column) - column.null_count()
