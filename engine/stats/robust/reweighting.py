"""From a tight core of rows to every row that belongs with it.

A raw MCD subset is so overfitted on a short reference that chi-square cut-offs reject half of the
clean rows. Here each row is tested with the exact law for the number of rows kept, at a level that
follows the number rejected, as a false discovery rate does. Clean data is then kept nearly whole,
so the exact limits hold for the result. See Cerioli (2010) for a related rule.
"""

from dataclasses import dataclass

import numpy as np

from engine.stats import special
from engine.stats.arrays import Floats, Mask
from engine.stats.gaussian.covariance import MANY_GAPS, moments, precision_of, ridged
from engine.stats.gaussian.distances import distances_of
from engine.stats.limits.laws import Law

_LOOSEST = 0.025  # the usual level, reached on long references with many outliers
_MOST_STEPS = 30
_SHORT = 20  # rows per station; below this the core first grows without losing any row


@dataclass(frozen=True)
class Kept:
    rows: Mask
    factor: float  # restores the variance lost with the clean rows that were cut off


def consistency(share: float, p: int) -> float:
    """By how much the covariance of the innermost `share` of Gaussian rows is too small."""
    return float(share / special.gammainc(p / 2 + 1, special.gammaincinv(p / 2, share)))


def regrown(z: Floats, filled: Floats, core: Mask, *, gently: bool = False) -> Kept:
    """`z` is (n, p) with unit spreads, and may have gaps, which `filled` has estimates for."""
    n, p = z.shape
    # A short reference can spare few clean rows.
    rate = 0.002 if gently else float(np.clip(0.002 * n / p, 0.01, 0.1))
    gaps = np.minimum(np.isnan(z).mean(axis=0), MANY_GAPS)  # past that, `scattered` adds noise
    keep, growing, factor = core, n < _SHORT * p, 1.0
    for _ in range(_MOST_STEPS):
        kept = int(keep.sum())
        level = min(_LOOSEST, rate * (n - kept + 1) / n)
        factor = consistency(kept / n if growing else 1 - level, p)
        found = moments(filled[keep])
        # Filled cells fit too well; the share that was filled is given back as noise.
        lost = gaps / np.diag(precision_of(ridged(found.covariance))) * 2 if gaps.any() else gaps
        precision = precision_of(factor * (ridged(found.covariance) + np.diag(lost)))
        far = distances_of(z - found.center, precision)
        rows, sizes = max(kept * (1 - gaps.mean()), p + 2), np.arange(p + 1).clip(1)
        new = Law(rows - 1, 1 + 1 / rows).limit(level, sizes)[far.present]
        own = Law(rows - 1, 1 - 1 / rows, own_row=True).limit(level, sizes)[far.present]
        after = np.where(keep, growing | ~(far.t2 > own), ~(far.t2 > new))
        settled = np.count_nonzero(after != keep) <= max(n // 5_000, 4 * (p // 100))
        if after.sum() < p + 2:
            break
        keep = after
        if settled and not growing:
            break
        growing = growing and not settled
    return Kept(keep, factor)
