"""The hour that a local clock passes twice when daylight saving ends.

Steady time is local time as if the clock had never been put back, so that it sorts as logged. A
change is given by the local time at which its repeated hour ends. All times are in microseconds.
"""

from collections.abc import Sequence
from datetime import datetime, timedelta

import numpy as np

from engine.reading.time.times import HOUR
from engine.stats.arrays import Ints, Mask

_HOURS, _MONTHS = (23, 0, 1, 2, 3), (3, 4, 9, 10, 11)  # when clocks go back, north or south


def is_put_back(before: int, time: int, step: int) -> bool:
    """Whether `time` follows `before` by an hour less than the usual `step`, on such a night."""
    return time <= before and abs(time - before + HOUR - step) <= step / 2 and may_repeat(time)


def may_repeat(time: int) -> bool:
    """Whether it lies in an hour and a month in which some country's clocks go back."""
    moment = datetime(1970, 1, 1) + timedelta(microseconds=time)
    return moment.hour in _HOURS and moment.month in _MONTHS


def second_pass(times: Ints, step: int, series: Ints | None = None) -> tuple[Mask, list[int]]:
    """The rows that were logged in an hour's second pass, and the changes that they show.

    Rows with the same number in `series` are one station's. Hourly rows simply repeat a time, which
    marks the row but is no proof of a change.
    """
    again, changes = np.zeros(len(times), dtype=bool), list[int]()
    if series is not None:
        order = np.argsort(series, kind="stable")
        ends = np.diff(series[order]) > 0
        if (ends | (np.diff(times[order]) > 0)).all():
            return again, changes
        for own in np.split(order, np.flatnonzero(ends) + 1):
            again[own], found = second_pass(times[own], step)
            changes += found
        return again, merged(changes)
    steps = np.diff(times)
    for at in np.flatnonzero((steps <= 0) & (np.abs(steps + HOUR - step) <= step / 2)) + 1:
        before, time = times[at - 1 : at + 1].tolist()
        if step and not again[at] and is_put_back(before, time, step):
            again[at : _end_of_pass(times, int(at), before - HOUR - step, before)] = True
            if time < before:
                changes.append(time + HOUR)
    return again, merged(changes)


def _end_of_pass(times: Ints, start: int, after: int, until: int) -> int:
    """The first row from `start` on whose time is not between those two."""
    size = 64
    while True:  # in growing stretches, as a table of years may have many such hours
        ahead = times[start : start + size]
        outside = np.flatnonzero((ahead <= after) | (ahead > until))
        if len(outside) or len(ahead) < size:
            return start + int(outside[0] if len(outside) else len(ahead))
        size *= 4


def merged(changes: Sequence[int]) -> list[int]:
    """In order, with the earliest for each night; stations do not all log at the same instant."""
    kept: list[int] = []
    for change in sorted(changes):
        if not kept or change - kept[-1] > HOUR:
            kept.append(change)
    return kept


def steady(times: Ints, again: Mask, changes: Sequence[int]) -> Ints:
    """Local times in steady time. `again` marks the rows of a second pass."""
    return times + HOUR * np.searchsorted(changes, times + HOUR * again, "right")


def local(times: Ints, changes: Sequence[int]) -> Ints:
    """The inverse of `steady`."""
    starts = np.asarray(changes, np.int64) + HOUR * np.arange(len(changes))
    return times - HOUR * np.searchsorted(starts, times, "right")


def is_second(times: Ints, changes: Sequence[int]) -> Mask:
    """Which steady times lie in a second pass."""
    return times > steady(local(times, changes), np.zeros(len(times), dtype=bool), changes)


def runs_forward(times: Ints, series: Ints | None = None) -> bool:
    """Whether no row is earlier than the one before it in its series."""
    if series is None:
        return bool((np.diff(times) >= 0).all())
    order = np.argsort(series, kind="stable")
    return bool(((np.diff(times[order]) >= 0) | (np.diff(series[order]) > 0)).all())
