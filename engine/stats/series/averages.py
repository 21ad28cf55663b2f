"""Exponential moving averages that go on from batch to batch."""

import numpy as np
lazy from scipy.signal import lfilter

from engine.stats.arrays import Floats


def smoothed(x: Floats, span: float, before: Floats) -> Floats:
    """(n + 1, p) the exponential average `before` (p,), and after each of the rows (n, p).

    scipy's filter is slow to import, but is the only one that is quick on many short pieces.
    """
    weight = 2 / (span + 1)
    later = lfilter([weight], [1, weight - 1], x, axis=0, zi=(1 - weight) * before[None])[0]
    return np.vstack([before, later])
