"""Simulated runs of a process in control, as a chart fitted to a finite reference sees them."""

from collections.abc import Iterator

import numpy as np
lazy from scipy import stats

from engine.stats.arrays import Floats
from engine.stats.series.order import autocorrelation_time

_LEAST_SEEN = 50  # rows; fewer say nothing of their tails or autocorrelation
_BLOCK_TIMES = 4  # a block this many autocorrelation times long keeps most of the autocorrelation
_EIGEN_FLOPS = 2e8


def estimation_errors(
    rng: np.random.Generator, count: int, p: int, rows: float | None
) -> tuple[Floats, Floats]:
    """The errors of `count` simulated references of `rows` white rows; none if `rows` is None.

    Both are (count, p): the error of the mean, and the eigenvalues of the estimated precision.
    """
    if rows is None:
        return np.zeros((count, p)), np.ones((count, p))
    draws, dof = int(np.clip(_EIGEN_FLOPS / p**3, 1, count)), max(rows - 1, p)
    wisharts = stats.wishart.rvs(dof, np.eye(p), draws, random_state=rng)
    values = np.linalg.eigvalsh(np.reshape(wisharts, (draws, p, p))) / dof
    return rng.standard_normal((count, p)) / np.sqrt(rows), 1 / values[np.arange(count) % draws]


def healthy_runs(
    seen: Floats, count: int, length: int, rows: float | None, size: float
) -> Iterator[Floats]:
    """`count` runs (length, p) of whitened residuals, each judged by a reference of its own.

    seen: (n, p) those of the real reference, which are drawn again in blocks; Gaussian ones stand
        in if they are few.
    rows: behind the estimates, or None if they are known.
    size: the rows that are averaged in a point.
    """
    rng, (n, p) = np.random.default_rng(0), seen.shape
    resampled = n >= _LEAST_SEEN
    lasts = float(autocorrelation_time(seen).mean()) if resampled else 1.0
    block = max(1, min(round(1 + _BLOCK_TIMES * (lasts - 1)), n // 5))
    pool = seen - seen.mean(axis=0) if resampled else seen
    for bias, precision in zip(*estimation_errors(rng, count, p, rows), strict=True):
        if resampled:
            starts = rng.integers(n, size=-(-length // block))
            run = pool[(starts[:, None] + np.arange(block)).ravel()[:length] % n]
        else:
            run = rng.standard_normal((length, p))
        yield (run + bias * np.sqrt(lasts * size)) * np.sqrt(rng.permutation(precision))
