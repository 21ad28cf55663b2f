"""Gross outliers: rows far beyond even a heavy tail."""

import numpy as np

from engine.stats.arrays import Floats, Mask

_FENCE = 5


def beyond_any_tail(t2: Floats) -> Mask:
    """Rows whose log T² exceeds Q75 + 5 (Q75 - Q40). The fence widens with the data's own tail."""
    logs = np.log(np.maximum(t2, 1e-12))
    middle, upper = np.nanquantile(logs, [0.4, 0.75])
    return logs > upper + _FENCE * max(upper - middle, 0.1)
