"""The weighted, location-free covariance of Chechulin and Gratsilyov (2013).

The paper cites its weights without stating them; the formula here is a reconstruction from
Chebyshev's inequality, as is leaving out a row's pairing with itself.
"""

import numpy as np

from engine.stats.arrays import Floats

_ANCHORS = 256
_BLOCK_ROWS = 4_096


def row_weights(z: Floats) -> Floats:
    """(n,) the mean over anchor rows of min(1, h²/D²); `z` is (n, p) with unit spreads, no gaps."""
    n = len(z)
    at = np.random.default_rng(0).permutation(n)[:_ANCHORS]
    squares = np.vecdot(z, z)

    def gaps(rows: slice | np.ndarray) -> Floats:
        return np.maximum(squares[rows, None] + squares[at] - 2 * z[rows] @ z[at].T, 1e-300)

    between = gaps(at)[np.triu_indices(len(at), 1)]
    apart = between[between > 1e-10]
    reach = max(np.quantile(between, 0.1), apart.min() if apart.size else 1.0)
    sums = np.concatenate(
        [
            (reach / np.maximum(gaps(slice(start, start + _BLOCK_ROWS)), reach)).sum(axis=1)
            for start in range(0, n, _BLOCK_ROWS)
        ]
    )
    is_anchor = np.isin(np.arange(n), at)
    return np.maximum(sums - is_anchor, 0.0) / (len(at) - is_anchor)


def weighted_moments(x: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """The weighted mean, and Σ wₖwₗ(xₖ−xₗ)(xₖ−xₗ)' / (2 Σ wₖwₗ) over k ≠ l in O(np²)."""
    total = weights.sum()
    center = weights @ x / total
    d = (x - center) * np.sqrt(weights)[:, None]
    return center, d.T @ d / (total - weights @ weights / total)
