"""Charts of the covariance: MEWMC (Hawkins and Maboudou-Tchao 2008) and generalized variance."""

from collections.abc import Iterator

import numpy as np

from engine.stats.arrays import Floats
from engine.stats.mewma import estimation_errors
from engine.stats.run_length import limit_for, paths_for
from engine.stats.smoothing import smooth

_CELLS = 2_000_000
_DRAWS = 200_000


def mewmc(white: Floats, weight: float) -> Floats:
    """tr C − ln det C − p, where C smooths the outer products of whitened rows (n, p) from I."""
    p = white.shape[1]
    rows, columns = np.tril_indices(p)
    before, parts, height = np.eye(p)[rows, columns], [np.empty(0)], max(1, _CELLS // p**2)
    for start in range(0, len(white), height):
        u = white[start : start + height]
        lower = smooth(u[:, rows] * u[:, columns], weight, before)
        c, before = np.empty((len(u), p, p)), lower[-1]
        c[:, rows, columns] = c[:, columns, rows] = lower
        parts.append(np.trace(c, axis1=1, axis2=2) - np.linalg.slogdet(c)[1] - p)
    return np.concatenate(parts)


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
