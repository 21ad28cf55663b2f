"""Charts of the covariance: MEWMC (Hawkins and Maboudou-Tchao 2008) and generalized variance."""

from collections.abc import Iterator

import numpy as np

from engine.stats.arrays import Floats
from engine.stats.gaussian.whitened import Whitened
from engine.stats.limits.run_length import limit_for, paths_for
from engine.stats.series.healthy_runs import estimation_errors
from engine.stats.series.mewma import USUAL_WEIGHT
from engine.stats.series.smoothing import smooth

MOST_STATIONS = 60  # a whole covariance is held for each row
_LEAST_LOG = np.log(np.finfo(float).eps)
_CELLS = 2_000_000
_DRAWS = 200_000


def usual_weight(p: int) -> float:
    """Small enough for the moving covariance of p stations to rest on about 2p rows."""
    return min(USUAL_WEIGHT, 1 / p)


def unit_covariance(p: int) -> Floats:
    """The lower triangle of I, from which the moving covariance starts."""
    return np.eye(p)[np.tril_indices(p)]


def mewmc(white: Whitened, weight: float, before: Floats) -> tuple[Floats, Floats]:
    """tr C − ln det C − p for each row, where C smooths the rows' outer products.

    `before` is the lower triangle of C before the first row; that after the last is returned too.
    """
    n, p = white.values.shape
    rows, columns = np.tril_indices(p)
    parts, height = [], max(1, _CELLS // p**2)
    for start in range(0, n, height):
        products = white.outer_products(slice(start, start + height))
        lower = smooth(products[:, rows, columns], weight, before)
        c, before = np.empty(products.shape), lower[-1]
        c[:, rows, columns] = c[:, columns, rows] = lower
        # Rounding can make C singular, after a wild row or while every station stands still.
        log_det = np.maximum(np.linalg.slogdet(c)[1], p * _LEAST_LOG)
        parts.append(np.trace(c, axis1=1, axis2=2) - log_det - p)
    return np.concatenate(parts), before


def mewmc_limit(p: int, weight: float, length: float, rows: float | None) -> float:
    rng, paths = np.random.default_rng(0), paths_for(length, p + p * p / 4)
    bias, precision = estimation_errors(rng, paths, p, rows)

    def steps() -> Iterator[Floats]:
        inverse, trace, log_det = np.tile(np.eye(p), (paths, 1, 1)), np.full(paths, 1.0 * p), 0.0
        odds = weight / (1 - weight)
        while True:  # Sherman and Morrison's update, in place of a determinant per step
            u = (rng.standard_normal((paths, p)) + bias) * np.sqrt(precision)
            v = (inverse @ u[..., None])[..., 0]
            growth = 1 + odds * np.vecdot(u, v)
            inverse -= v[:, :, None] * v[:, None, :] * (odds / growth)[:, None, None]
            inverse /= 1 - weight
            log_det += p * np.log1p(-weight) + np.log(growth)
            trace += weight * (np.vecdot(u, u) - trace)
            yield trace - log_det - p

    return limit_for(steps(), length)


def log_variance_limits(p: int, size: int, dof: float | None, alpha: float) -> tuple[float, float]:
    """Of ln(det S / det Σ) for a subgroup of `size` rows; Σ is estimated with `dof`, or known."""
    rng = np.random.default_rng(0)

    def log_det(degrees: float) -> Floats:
        return np.sum([np.log(rng.chisquare(degrees - j, _DRAWS) / degrees) for j in range(p)], 0)

    ratios = log_det(size - 1) - (0.0 if dof is None else log_det(dof))
    low, high = np.quantile(ratios, [max(alpha / 2, 1e-5), 1 - max(alpha / 2, 1e-5)])
    return float(low), float(high)
