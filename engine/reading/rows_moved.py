"""Row numbers carried over from one reading of a file to another."""

from collections.abc import Iterable

import numpy as np
import polars as pl

from engine import words
from engine.reading.table import Table
from engine.reading.time.ordering import micros
from engine.reading.time.times import zone_of
from engine.stats.arrays import Ints

_COMPARED_ROWS = 1_000  # at each end; so many do not agree by chance


def moved_rows(
    stretches: Iterable[tuple[int, int]], before: Table, after: Table
) -> list[tuple[int, int]]:
    """The stretches of rows of `before`, as rows of `after`. Those that it lacks are dropped.

    Tables of one length have the same rows. Otherwise rows are matched by their times, or without
    times by their readings, if one table is the other less its start. Failing that they keep their
    numbers.
    """
    moved = _clipped(stretches, len(before))
    if len(before) == len(after):
        return moved
    if _end_alike(before, after):
        shift = len(after) - len(before)
        moved = [(first + shift, last + shift) for first, last in moved]
    elif times := _comparable_times(before, after):
        # The clock may go back in autumn.
        old, new = map(np.maximum.accumulate, times)
        moved = [
            (
                int(new.searchsorted(old[first - 1])) + 1,
                int(new.searchsorted(old[last - 1], "right")),
            )
            for first, last in moved
        ]
    return _clipped(moved, len(after))


def _clipped(stretches: Iterable[tuple[int, int]], length: int) -> list[tuple[int, int]]:
    inside = ((max(first, 1), min(last, length)) for first, last in stretches)
    return [(first, last) for first, last in inside if first <= last]


def _comparable_times(one: Table, other: Table) -> tuple[Ints, Ints] | None:
    """Instants, unless the file gives wall-clock times and they were put in different zones."""
    if one.time is None or other.time is None:
        return None
    zones, clock = (zone_of(one.time), zone_of(other.time)), one.layout.clock
    if zones[0] == zones[1] or (all(zones) and (clock is None or clock.zoned or clock.unit)):
        return micros(one.time), micros(other.time)
    return micros(one.time.dt.replace_time_zone(None)), micros(
        other.time.dt.replace_time_zone(None)
    )


def _end_alike(one: Table, other: Table) -> bool:
    """Whether the shorter is the end of the longer. A reading may be missing in just one."""
    if not (length := min(len(one), len(other))):
        return False
    one, other = one[-length:], other[-length:]
    if times := _comparable_times(one, other):
        return np.array_equal(*times)
    names = words.match_names(one.stations, other.stations)
    if not names and len(one.stations) == len(other.stations):  # another line names them now
        names = dict(zip(one.stations, other.stations, strict=True))
    if not names:
        return False
    ends = np.arange(length)
    ends = np.union1d(ends[:_COMPARED_ROWS], ends[-_COMPARED_ROWS:])
    equal = pl.concat(
        (one.values[own].alias("").gather(ends) == other.values[name].alias("").gather(ends))
        for own, name in names.items()
    )
    return bool(equal.any() and equal.all())
