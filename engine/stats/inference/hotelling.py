"""Hotelling's T² for a mean, or for a weighted sum of several groups' means."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from engine.stats import special
from engine.stats.arrays import Floats
from engine.stats.gaussian.covariance import precision_of
from engine.stats.limits.laws import Law

_DRAWS, _WORK = 3_999, 2e7
_AMPLE = 15  # degrees of freedom per dimension, from which the F law is as good as the bootstrap


@dataclass(frozen=True)
class Mean:
    value: Floats  # (p,)
    covariance: Floats  # of the mean: S/n
    n: int
    dof: float

    def mapped(self, matrix: Floats) -> Mean:
        return Mean(matrix @ self.value, matrix @ self.covariance @ matrix.T, self.n, self.dof)


@dataclass(frozen=True, eq=False)
class Estimate:
    """`parts` add up to the covariance of `value`; each was estimated with its own `dofs`."""

    value: Floats
    parts: Floats  # (k, p, p)
    dofs: Floats  # (k,)

    @classmethod
    def of(cls, means: Sequence[Mean], weights: Sequence[float], *, pooled: bool) -> Estimate:
        value = np.array(weights) @ np.array([mean.value for mean in means])
        dofs, sizes = np.array([(mean.dof, mean.n) for mean in means], dtype=np.float64).T
        each = np.array([mean.covariance for mean in means])
        if not pooled:
            return cls(value, each * np.square(weights)[:, None, None], dofs)
        shared = np.tensordot(dofs * sizes, each, 1) / dofs.sum()
        return cls(
            value, shared[None] * (np.square(weights) @ (1 / sizes)), dofs.sum(keepdims=True)
        )

    @cached_property
    def covariance(self) -> Floats:
        return self.parts.sum(axis=0)

    @cached_property
    def precision(self) -> Floats:
        return precision_of(self.covariance)

    @cached_property
    def dof(self) -> float:
        """Exact for one part; for more, that of Krishnamoorthy and Yu (2004)."""
        p, shares = len(self.value), self.parts @ self.precision
        spread = np.einsum("kij,kji->k", shares, shares) + np.trace(shares, axis1=1, axis2=2) ** 2
        return float(p * (p + 1) / (spread @ (1 / self.dofs)))

    @property
    def station_dofs(self) -> Floats:
        """Welch's, for each dimension alone."""
        variances = np.diagonal(self.parts, axis1=1, axis2=2)
        return variances.sum(axis=0) ** 2 / np.maximum((1 / self.dofs) @ variances**2, 1e-300)

    @property
    def bootstrapped(self) -> bool:
        p = len(self.value)
        return bool(len(self.dofs) > 1 and self.dofs.min() < _AMPLE * p and _WORK / p**3 >= 199)

    def t2(self, target: Floats) -> float:
        return float((self.value - target) @ self.precision @ (self.value - target))

    def p_value(self, target: Floats) -> float:
        if self.bootstrapped:
            return float(1 + (self._draws >= self.t2(target)).sum()) / (1 + len(self._draws))
        return float(Law(self.dof).p_value(self.t2(target), len(self.value)))

    def critical(self, alpha: float) -> float:
        if self.bootstrapped and alpha * len(self._draws) >= 5:
            return float(np.quantile(self._draws, 1 - alpha))
        return float(Law(self.dof).limit(alpha, len(self.value)))

    def half_widths(self, alpha: float) -> tuple[Floats, Floats]:
        """Of intervals that hold together: for every combination, and by Bonferroni for these."""
        errors = np.sqrt(np.diag(self.covariance))
        student = -special.stdtrit(self.station_dofs, alpha / 2 / len(errors))
        return np.sqrt(self.critical(alpha)) * errors, student * errors

    @cached_property
    def _draws(self) -> Floats:
        """T² under the null, with every part drawn afresh: the parametric bootstrap."""
        rng, p = np.random.default_rng(0), len(self.value)
        count, white = int(min(_DRAWS, _WORK / p**3)), np.linalg.cholesky(self.precision)
        total = np.zeros((count, p, p))
        for part, dof in zip(self.parts, self.dofs, strict=True):
            values, vectors = np.linalg.eigh(white.T @ part @ white)
            root = (
                vectors * np.sqrt(np.maximum(values, 0) / dof) @ wishart_roots(rng, count, p, dof)
            )
            total += root @ root.mT
        d = rng.standard_normal((count, p))
        return np.vecdot(d, np.linalg.solve(total, d[..., None])[..., 0])


def wishart_roots(rng: np.random.Generator, count: int, p: int, dof: float) -> Floats:
    """(count, p, p) Bartlett's R, with RR' a standard Wishart matrix; `dof` may be below p."""
    left = dof - np.arange(p)
    roots = np.tril(rng.standard_normal((count, p, p)), -1)
    roots[:, range(p), range(p)] = np.sqrt(rng.chisquare(np.maximum(left, 1e-9), (count, p)))
    return roots * (left > 0)
