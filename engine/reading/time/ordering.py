"""Rows into time order, with repeated times and clock changes kept."""

from dataclasses import replace

import numpy as np
import polars as pl

from engine import words
from engine.reading.table import Table
from engine.reading.time import autumn
from engine.reading.time.times import HOUR, in_zone, zone_of
from engine.stats.arrays import Ints


def micros(time: pl.Series) -> Ints:
    if getattr(time.dtype, "time_unit", None) == "us" and not time.has_nulls():
        return time.to_numpy().view(np.int64)  # no query has to be planned for that
    return time.dt.epoch("us").to_numpy()


def typical_step(times: Ints) -> int:
    """The median step between distinct neighbouring times; 0 if there is none."""
    steps = np.abs(np.diff(times))
    steps = steps[steps > 0]
    return int(np.quantile(steps, 0.5, method="lower")) if steps.size else 0


def repeats_note(repeats: int) -> list[str]:
    note = f"The time repeats in {words.count(repeats, 'row')}; all are kept, in the file's order."
    return [note] if repeats else []


def is_newest_first(times: Ints) -> bool:
    steps = np.diff(times)
    return bool(np.count_nonzero(steps < 0) > np.count_nonzero(steps > 0))


def numbered(names: pl.Series) -> Ints:
    """A number for each distinct name."""
    return names.rank("dense").to_numpy().astype(np.int64)


def in_time_order(table: Table) -> Table:
    """A stable sort, but an hour repeated at the end of daylight saving stays as it was logged."""
    return table if table.time is None else in_steady_order(table)[0]


def in_steady_order(
    table: Table, stations: pl.Series | None = None, *, both_passes: bool = True
) -> tuple[Table, Ints, list[int]]:
    """The table as `in_time_order` gives it, its steady times, and the changes of its clock.

    `stations` has the station of each row of a long table. Without `both_passes`, a repeated hour
    is sorted like any other.
    """
    assert table.time is not None
    notes, series = [], None if stations is None else numbered(stations)
    if is_newest_first(micros(table.time)):
        table, series = table[::-1], None if series is None else series[::-1]
        notes.append("The file runs from newest to oldest; it was turned round.")
    assert table.time is not None
    time, key = table.time, micros(table.time)
    again, changes = np.zeros(len(key), dtype=bool), list[int]()
    if not zone_of(time) and (np.diff(key) <= 0).any():
        own = key if series is None else key[series == np.bincount(series).argmax()]
        again, changes = autumn.second_pass(key, typical_step(own), series)
    if zone := table.layout.options.timezone:
        time, skipped = in_zone(time, zone, again)
        if skipped:
            notes.append(f"Moved on by an hour {words.count(skipped, 'time')} that {zone} skips.")
        table, key, changes = replace(table, time=time), micros(time), []
    elif (
        both_passes
        and changes
        and autumn.runs_forward(steady := autumn.steady(key, again, changes), series)
    ):
        first = time[int((key == changes[0] - HOUR).argmax())]
        notes.append(
            f"The clock goes back an hour at {words.moment(first)}; "
            "both passes are kept, in the order logged."
        )
        key = steady
    else:
        changes = []
    if (late := int(np.count_nonzero(np.diff(key) < 0))) > 0:
        order = np.argsort(key, kind="stable")
        table, key = table[order], key[order]
    if series is None and late:
        notes.append(f"Time steps back in {words.count(late, 'place')}; the rows were sorted.")
    if series is None:
        notes += repeats_note(int(np.count_nonzero(np.diff(key) == 0)))
    return replace(table, notes=table.notes + notes), key, changes


def with_times(table: Table, times: Ints) -> Table:
    """With these times, in microseconds, in place of its own."""
    assert table.time is not None
    return replace(table, time=pl.Series(table.time.name, times).cast(table.time.dtype))
