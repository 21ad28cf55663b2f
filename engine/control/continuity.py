"""Which rows follow from the row before them, so that a forecast may look back."""

import numpy as np

from engine.control.points import Points
from engine.reading.time.ordering import micros
from engine.stats.arrays import Mask


def cold_rows(
    points: Points, gap: int | None, last_row: int = -1, last_time: int | None = None
) -> Mask:
    """Rows without a past: the first, and those after skipped rows or more than `gap` of time.

    `last_row` and `last_time` are those of the row before these. Times are in microseconds.
    """
    cold = np.diff(points.rows, prepend=last_row) != 1
    if points.phase_one is not None:  # a reference row does not follow from one that was left out
        cold[1:] |= points.phase_one[1:] & ~points.phase_one[:-1]
    if gap and points.time is not None and len(points):
        times = micros(points.time)
        steps = np.diff(times, prepend=times[0] if last_time is None else last_time)
        cold |= (steps > gap) | (steps < 0)
    return cold


def usual_gap(points: Points) -> int | None:
    """The longest step in time that is still regular, in microseconds."""
    steps = np.diff(micros(points.time)) if points.time is not None else np.empty(0)
    steps = steps[(np.diff(points.rows) == 1)[: len(steps)] & (steps > 0)]
    if not steps.size:
        return None
    median, long = np.quantile(steps, [0.5, 0.98], method="lower")
    return int(max(1.5 * median, min(1.2 * long, 5 * median)))
