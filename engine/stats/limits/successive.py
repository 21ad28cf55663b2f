"""Covariance from successive differences, and its simulated limits.

Holmes and Mergen (1993). The estimate resists a drift or a step within the reference.
"""

import numpy as np

from engine.stats.arrays import Floats
from engine.stats.limits.laws import Law

_EXCEEDANCES = 4_000  # aimed at, per simulated limit
_MOST_FLOPS = 4e9


def effective_dof(n: float) -> float:
    """Degrees of freedom of the Wishart matrix with the same first two moments."""
    return 2 * (n - 1) ** 2 / (3 * n - 4)


def simulated_limits(n: int, p: int, alpha: float) -> tuple[Floats, Floats]:
    """Phase I and Phase II limits for 1 to `p` stations, each of shape (p,).

    T² does not depend on the true covariance, so standard normal samples serve for all. On a long
    reference the estimate is as good as independent of any one row, and the F law takes over.
    """
    sizes = np.arange(1, p + 1)
    if n > max(20 * p, 500):
        dof = effective_dof(n)
        own = Law(dof, 1 - 1 / n).limit(alpha, sizes)
        # A reference row is half of two differences, which shrinks its T² as in the Beta law.
        return own / (1 + own / n), Law(dof, 1 + 1 / n).limit(alpha, sizes)
    wanted = max(2_000, _EXCEEDANCES / alpha / n)
    runs = int(max(2, min(wanted, _MOST_FLOPS / (n * p * p), 2e7 / (n * p))))
    rng = np.random.default_rng(0)
    sample = rng.standard_normal((runs, p, n))
    steps = np.diff(sample, axis=2)
    whiten = np.linalg.inv(np.linalg.cholesky(steps @ steps.mT / (2 * (n - 1))))
    mean = sample.mean(axis=2, keepdims=True)

    def quantiles(rows: Floats) -> Floats:
        # The whitening is triangular, so partial sums are the T² of the first k stations.
        t2 = np.cumsum((whiten @ (rows - mean)) ** 2, axis=1)
        return np.quantile(t2, 1 - alpha, axis=(0, 2))

    return quantiles(sample), quantiles(rng.standard_normal(sample.shape))
