"""The multivariate EWMA chart (Lowry, Woodall, Champ and Rigdon 1992), and its limit."""

from collections.abc import Iterator

import numpy as np
lazy from scipy import optimize, stats

from engine.stats.arrays import Floats
from engine.stats.limits.run_length import limit_for, paths_for
from engine.stats.series.healthy_runs import estimation_errors

USUAL_WEIGHT = 0.1  # the one that the published tables start from
_NODES = 60


def statistic(average: Floats, weight: float, *, exact_start: bool) -> Floats:
    """The T² of the moving `average` (n, p) of whitened rows.

    With `exact_start` the average began at 0 just before these, and has its smaller variance there.
    """
    z = np.ascontiguousarray(average)  # so that a row's rounding is the same in any batch
    return np.vecdot(z, z) / _variance(np.arange(1, len(z) + 1), weight, exact_start)


def run_length(limit: float, p: int, weight: float) -> float:
    """The in-control average with known parameters, by Rigdon's (1995) integral equation."""
    reach = np.sqrt(limit / (weight * (2 - weight)))
    nodes, weights = np.polynomial.legendre.leggauss(max(_NODES, int(3 * reach)))
    r, weights = reach * (nodes + 1) / 2, reach * weights / 2
    start = np.append(0.0, r)[:, None]
    moves = weights * 2 * r * stats.ncx2.pdf(r**2, p, ((1 - weight) * start) ** 2 + 1e-300)
    return float(1 + moves[0] @ np.linalg.solve(np.eye(len(r)) - moves[1:], np.ones(len(r))))


def limit(p: int, weight: float, length: float, rows: float | None, *, exact_start: bool) -> float:
    """For an in-control run of `length` on average, with parameters estimated from `rows`."""
    if rows is None and not exact_start:
        highest = 1.001 * stats.chi2.isf(1 / length, p)
        return optimize.brentq(
            lambda h: run_length(h, p, weight) - length, 1e-3, highest, xtol=1e-6
        )
    rng, paths = np.random.default_rng(0), paths_for(length, p)
    bias, inverse = estimation_errors(rng, paths, p, rows)

    def steps() -> Iterator[Floats]:
        z = np.zeros((paths, p))
        for t in range(1, 2**62):
            z += weight * (rng.standard_normal((paths, p)) + bias - z)
            yield np.vecdot(z * z, inverse) / _variance(t, weight, exact_start)

    return limit_for(steps(), length)


def _variance(t: np.ndarray | int, weight: float, exact_start: bool) -> Floats | float:
    settled = weight / (2 - weight)
    return settled * (1 - np.power(1.0 - weight, 2 * t)) if exact_start else settled
