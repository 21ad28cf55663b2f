"""Tests on the eigenvalues of E⁻¹H: MANOVA, and the independence of two blocks.

p is the dimension, q the degrees of freedom of H, and v those of E.
"""

from dataclasses import dataclass

import numpy as np

from engine.stats import special
from engine.stats.arrays import Floats
from engine.stats.components.pca import signed
from engine.stats.gaussian.covariance import precision_of
from engine.stats.inference.hotelling import wishart_roots

_DRAWS, _WORK = 1_999, 2e7


@dataclass(frozen=True)
class Criterion:
    statistic: float
    f: float
    df1: float
    df2: float

    @property
    def p_value(self) -> float:
        return float(special.fdtrc(self.df1, self.df2, self.f))


def criteria(roots: Floats, p: int, q: int, v: float) -> dict[str, Criterion]:
    """With the usual F approximations. Roy's F is only an upper bound; see `roy_p_value`."""
    s, m, n = min(p, q), (abs(p - q) - 1) / 2, (v - p - 1) / 2

    def criterion(statistic: float, ratio: float, df1: float, df2: float) -> Criterion:
        return Criterion(float(statistic), float(ratio * df2 / df1), df1, df2)

    log_wilks, pillai = -np.log1p(roots).sum(), (roots / (1 + roots)).sum()
    t = np.sqrt((p * p * q * q - 4) / (p * p + q * q - 5)) if p * p + q * q > 5 else 1.0
    rao, df1 = t * (v - (p - q + 1) / 2) - (p * q - 2) / 2, s * (2 * m + s + 1)
    return {
        "Pillai": criterion(pillai, pillai / max(s - pillai, 1e-300), df1, s * (2 * n + s + 1)),
        "Wilks": criterion(np.exp(log_wilks), np.expm1(-log_wilks / t), p * q, rao),
        "Hotelling-Lawley": criterion(roots.sum(), roots.sum() / s, df1, 2 * (s * n + 1)),
        "Roy": criterion(roots.max(), roots.max(), max(p, q), v - max(p, q) + q),
    }


def roy_p_value(root: float, p: int, q: int, v: float) -> float:
    """Of the largest eigenvalue, from its simulated Gaussian law; exact if there is only one."""
    if min(p, q) == 1:
        return criteria(np.array([root]), p, q, v)["Roy"].p_value
    p, q, v = (p, q, v) if p <= q else (q, p, v + q - p)
    rng, count = np.random.default_rng(0), int(np.clip(_WORK / p**3, 39, _DRAWS))
    ratio = np.linalg.solve(wishart_roots(rng, count, p, v), wishart_roots(rng, count, p, q))
    return float(1 + (np.linalg.eigvalsh(ratio @ ratio.mT)[:, -1] >= root).sum()) / (1 + count)


def canonical(covariance: Floats, a: int) -> tuple[Floats, Floats, Floats]:
    """Of the first `a` columns with the rest: correlations, and weights for unit variance."""
    first, second = (
        np.linalg.cholesky(precision_of(c)) for c in (covariance[:a, :a], covariance[a:, a:])
    )
    values, left, right = paired(first.T @ covariance[:a, a:] @ second)
    return np.minimum(values, 1.0), first @ left, second @ right


def paired(cross: Floats) -> tuple[Floats, Floats, Floats]:
    """The singular values of a cross-covariance, and its two sets of directions as columns."""
    left, values, right = np.linalg.svd(cross, full_matrices=False)
    both = signed(np.vstack([left, right.T]))
    return values, both[: len(left)], both[len(left) :]
