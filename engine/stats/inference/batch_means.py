"""Autocorrelated rows as fewer, independent ones with the same mean: batch means.

Batches are a few memories long. Their spread still falls a little short, and far short where there
are too few rows for long batches; it is widened by what an AR(1) series would lack.
"""

from collections.abc import Sequence

import numpy as np
lazy from scipy import sparse

from engine.stats import special
from engine.stats.arrays import Floats, Ints
from engine.stats.series.order import autocorrelation, autocorrelation_time

_MEMORIES = 2.5  # per batch
_JUDGED_CELLS = 400_000
_MOST_STRETCHES = 2_000


def persistence(groups: Sequence[Floats]) -> Floats:
    """(p,) each column's AR(1) coefficient within the groups; zeros if none is beyond chance."""
    p = groups[0].shape[1]
    most = max(2_000, _JUDGED_CELLS // p // len(groups))
    d = np.vstack([x[:most] - x[:most].mean(axis=0) for x in groups])
    n, first = len(d), autocorrelation(d, 1)[1]
    first += (1 + 3 * first) * len(groups) / n  # Marriott and Pope's bias, once per mean
    slowest = autocorrelation_time(d)
    if first.max() * np.sqrt(n) < -special.ndtri(0.02 / p):
        return np.zeros(p)
    # Noise on top of a slow drift hides it from the first lag.
    drifting = np.where(slowest > 2 * (1 + first) / np.maximum(1 - first, 1e-9), slowest, 1.0)
    return np.clip(np.maximum(first, (drifting - 1) / (drifting + 1)), 0.0, 1 - len(groups) / n)


def side_by_side(x: Floats, y: Ints, wanted: int) -> list[Floats] | None:
    """For groups that take turns, such as shifts: a row each per stretch of time, with the drift
    that they share taken out. None if they do not alternate enough for `wanted` stretches.

    The rows serve for differences between the groups only, and are worth (K − 1)/K as many.
    """
    sizes = np.bincount(y)
    count = min(int(np.count_nonzero(np.diff(y))) // (2 * len(sizes)), _MOST_STRETCHES)
    if count < wanted or (len(sizes) > 2 and sizes.max() > 2 * sizes.min()):
        return None
    n, k = len(x), len(sizes)
    edges = np.linspace(0, n, count + 1).astype(int)
    cell = y * count + np.repeat(np.arange(count), np.diff(edges))
    members = sparse.csc_array((np.ones(n), cell, np.arange(n + 1)), (k * count, n))
    sums = (members @ x).reshape(k, count, -1)
    means = sums.sum(axis=1) / sizes[:, None]
    parts = sums - members.sum(axis=1).reshape(k, count, 1) * means[:, None]
    parts *= count / sizes[:, None, None]
    return list(means[:, None] + (parts - parts.mean(axis=0)) / np.sqrt(1 - 1 / k))


def batch_length(phi: Floats, sizes: Sequence[int], wanted: int) -> int:
    """As long as the slowest column needs, if that leaves each group `wanted` batches."""
    if not phi.any():
        return 1
    needed = _MEMORIES * (1 + phi.max()) / (1 - phi.max())
    return int(max(1, min(needed, min(sizes) // wanted)))


def means_of(x: Floats, length: int) -> Floats:
    edges = np.linspace(0, len(x), len(x) // length + 1).astype(int)
    return np.add.reduceat(x, edges[:-1]) / np.diff(edges)[:, None] if length > 1 else x


def independent_rows(x: Floats, phi: Floats, length: int) -> Floats:
    """Rows whose mean is that of `x`, and whose covariance over their number is that mean's."""
    if not phi.any():
        return x
    means = means_of(x, length)
    count, whole, each = len(means), mean_variance(phi, len(x)), mean_variance(phi, length)
    lacking = whole * max(count - 1, 1) / np.maximum(each - whole, 1e-12)
    return x.mean(axis=0) + (means - means.mean(axis=0)) * np.sqrt(np.maximum(lacking, 1.0))


def carry_over(phi: float, length: int) -> float:
    """The correlation between the means of neighbouring batches."""
    each, both = (mean_variance(np.array(phi), n) for n in (length, 2 * length))
    return float(2 * both / each - 1)


def mean_variance(phi: Floats, n: int) -> Floats:
    """Of the mean of n AR(1) values of unit variance."""
    return ((1 + phi) / (1 - phi) - 2 * phi * (1 - phi**n) / (n * (1 - phi) ** 2)) / n
