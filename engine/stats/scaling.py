"""Robust centres and spreads of single columns."""

import numpy as np

from engine.stats.arrays import Floats, Mask

_MAD_TO_SD = 1.482602218505602
_TIED = 0.35  # share of a column at one value, past which it would draw a subset onto that value
_JUDGED_ROWS = 5_000


def robust_z(x: Floats) -> tuple[Floats, Floats, Mask]:
    """`x` (n, p) less its medians and over its spreads; those spreads; and which columns are tied.

    The spread is the median absolute deviation, as an sd. For a tied column it is that of the
    values off the median.
    """
    some = x[:: -(-len(x) // _JUDGED_ROWS)]
    center, scale, tied = np.zeros(x.shape[1]), np.ones(x.shape[1]), np.zeros(x.shape[1], bool)
    for j, column in enumerate(np.sort(some.T, axis=1)):
        column = column[: np.searchsorted(column, np.nan)]
        if not column.size:
            continue
        center[j], span = _middle(column), max(2, int(_TIED * len(column)))
        tied[j] = (column[span:] == column[:-span]).any()
        off = np.sort(np.abs(column - center[j]))
        if tied[j]:
            off = off[off > 0] if off[-1] else np.abs(x[x[:, j] != center[j], j] - center[j])
            off = np.sort(off[~np.isnan(off)])
        scale[j] = _MAD_TO_SD * (_middle(off) if off.size else 0.0) or 1.0
    return (x - center) / scale, scale, tied


def _middle(ordered: Floats) -> float:
    return float(ordered[len(ordered) // 2] + ordered[(len(ordered) - 1) // 2]) / 2
