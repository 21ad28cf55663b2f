"""The limit that gives a chart with memory its average run length, by simulation."""

from collections.abc import Iterator
from itertools import islice

import numpy as np

from engine.stats.arrays import Floats

_HORIZON = 6  # run lengths that each path is followed for
_WORK = 1.5e7


def paths_for(length: float, cost: float) -> int:
    """How many paths a second or so allows, at `cost` operations per step."""
    return int(np.clip(_WORK / (_HORIZON * length * cost), 100, 3_000))


def limit_for(steps: Iterator[Floats], length: float) -> float:
    """`steps` yields the statistic of every in-control path, one row in time after another."""
    highest = np.maximum.accumulate(np.array(list(islice(steps, int(_HORIZON * length)))))
    low, high = float(highest[0].min()), float(highest[-1].max())
    for _ in range(30):
        limit = (low + high) / 2
        # Rows watched per signal, which allows for the paths that never signal.
        signals = np.count_nonzero(highest[-1] > limit)
        watched = np.count_nonzero(highest <= limit) + signals
        low, high = (limit, high) if watched < length * signals else (low, limit)
    return limit
