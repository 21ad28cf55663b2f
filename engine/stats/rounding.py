"""How coarsely readings were written down."""

import numpy as np

from engine.stats.arrays import Floats, Mask

MOST_DECIMALS = 9
_RECURRING = 3  # times that a step is taken, before it counts as the instrument's own


def decimal_step(x: Floats) -> Floats:
    """For each row of (n, k): the coarsest of 1, 0.1, 0.01 ... that divides all of it; else 0.

    >>> decimal_step(np.array([[1.25, 3.0], [20.0, np.nan], [1 / 3, 1.0]])).tolist()
    [0.01, 1.0, 0.0]
    """
    steps, rows = np.zeros(len(x)), np.arange(len(x))
    for decimals in range(MOST_DECIMALS, -1, -1):
        rows = rows[~is_uneven(x[rows] * 10.0**decimals).any(axis=1)]
        steps[rows] = 10.0**-decimals
    return steps


def is_uneven(x: Floats) -> Mask:
    """Whether each is further from a whole number than the rounding of floats explains."""
    return np.abs(x - np.rint(x)) > 8 * np.spacing(np.abs(x))


def resolution(readings: Floats) -> float:
    """One count of a station with these readings (n,), in time order; 0 if none shows.

    It is the smallest step between readings if that recurs, and at least their last decimal.
    """
    steps = np.abs(np.diff(readings := readings[~np.isnan(readings)]))
    if not (steps := steps[steps > 0]).size:
        return 0.0
    recurs = np.count_nonzero(steps < 1.1 * steps.min()) > 2 * _RECURRING - 1
    # A move between just two levels says nothing of the instrument, if it is wide beside them.
    is_count = recurs and len(np.unique(readings)) > 2
    return float(max(steps.min() * is_count, decimal_step(readings[None])[0]))
