"""The multivariate EWMA chart (Lowry, Woodall, Champ and Rigdon 1992), and its limit."""

from collections.abc import Iterator

import numpy as np
from scipy import optimize, stats

from engine.stats.arrays import Floats
from engine.stats.run_length import limit_for, paths_for
from engine.stats.smoothing import smooth

_NODES = 60


def statistic(white: Floats, weight: float, *, exact_start: bool) -> Floats:
    """Of whitened rows (n, p). With `exact_start` the first rows get their smaller variance."""
    z = smooth(white, weight, np.zeros(white.shape[1]))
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


def estimation_errors(
    rng: np.random.Generator, paths: int, p: int, rows: float | None
) -> tuple[Floats, Floats]:
    """Per simulated reference (paths, p): its mean's error, and its precision's eigenvalues."""
    if rows is None:
        return np.zeros((paths, p)), np.ones((paths, p))
    draws = int(np.clip(2e8 / p**3, 1, paths))
    wisharts = stats.wishart.rvs(max(rows - 1, p), np.eye(p), draws, random_state=rng)
    values = np.linalg.eigvalsh(np.reshape(wisharts, (draws, p, p))) / max(rows - 1, p)
    return rng.standard_normal((paths, p)) / np.sqrt(rows), 1 / values[np.arange(paths) % draws]


def _variance(t: np.ndarray | int, weight: float, exact_start: bool) -> Floats:
    return weight / (2 - weight) * (1 - exact_start * np.power(1.0 - weight, 2 * t))
