"""Rows into time order, with repeated times and clock changes kept."""

from dataclasses import replace

import numpy as np
import polars as pl

from engine import words
from engine.reading.table import Table
from engine.reading.time.times import HOUR, in_zone
from engine.stats.arrays import Ints, Mask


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


def in_time_order(table: Table, *, wide: bool = True) -> Table:
    """A stable sort, but an hour repeated at the end of daylight saving stays as it was logged."""
    if table.time is None:
        return table
    notes = []
    steps = np.diff(micros(table.time))
    if np.count_nonzero(steps < 0) > np.count_nonzero(steps > 0):
        table = table[::-1]
        notes.append("The file runs from newest to oldest; it was turned round.")
    assert table.time is not None
    time, key = table.time, micros(table.time)
    again, put_back = _second_pass(time)
    if zone := table.layout.options.timezone:
        time = in_zone(time, zone, pl.Series(again))
        if skipped := time.null_count():
            before = in_zone(table.time.dt.offset_by("1h"), zone, pl.Series(again))
            time = time.fill_null(before)
            notes.append(f"Moved on by an hour {words.count(skipped, 'time')} that {zone} skips.")
        table, key = replace(table, time=time), micros(time)
    elif put_back.any() and wide and (np.diff(key + HOUR * np.cumsum(put_back)) >= 0).all():
        key = key + HOUR * np.cumsum(put_back)
        notes.append(
            f"The clock goes back an hour at {words.moment(time[int(put_back.argmax())])}; "
            "both passes are kept, in the order logged."
        )
    if (late := int(np.count_nonzero(np.diff(key) < 0))) > 0:
        order = np.argsort(key, kind="stable")
        table, key = table[order], key[order]
    if wide and late:
        notes.append(f"Time steps back in {words.count(late, 'place')}; the rows were sorted.")
    if wide:
        notes += repeats_note(int(np.count_nonzero(np.diff(key) == 0)))
    return replace(table, notes=table.notes + notes)


def _second_pass(time: pl.Series) -> tuple[Mask, Mask]:
    """The rows of a repeated night hour, and the first row of each such hour."""
    times = micros(time)
    again, first = np.zeros(len(times), dtype=bool), np.zeros(len(times), dtype=bool)
    steps = np.diff(times)
    if getattr(time.dtype, "time_zone", None) or not (steps <= 0).any():
        return again, first
    step = typical_step(times)
    # One hour less than the usual step; hourly rows simply repeat a time.
    for at in np.flatnonzero((steps <= 0) & (np.abs(steps + HOUR - step) <= step / 2)) + 1:
        moment = time[int(at)]
        if moment.hour in (0, 1, 2, 3, 23) and moment.month in (3, 4, 9, 10, 11):
            first[at] = steps[at - 1] < 0
            ahead = times[at : at + 2 * HOUR // step + 2]
            again[at : at + len(ahead)] |= np.cumprod(ahead <= times[at - 1]).astype(bool)
    return again, first
