"""The moments of rows in classes, and the axes that set the classes apart (Fisher 1936)."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from engine.stats.arrays import Floats, Ints
from engine.stats.components.pca import signed
from engine.stats.gaussian.covariance import whitening


@dataclass(frozen=True, eq=False)
class Classes:
    """`within`, `between` and `total` have the weights' sum for a divisor, so they add up."""

    x: Floats  # (n, p) without gaps
    y: Ints  # (n,) classes from 0, none of them empty
    weights: Floats  # (n,) summing to 1

    @classmethod
    def of(cls, x: Floats, y: Ints, weights: Floats | None = None) -> Classes:
        weights = np.ones(len(x)) if weights is None else weights
        return cls(x, y, weights / weights.sum())

    @cached_property
    def counts(self) -> Ints:
        return np.bincount(self.y)

    @cached_property
    def shares(self) -> Floats:
        return np.asarray(np.bincount(self.y, self.weights), dtype=np.float64)

    @cached_property
    def centers(self) -> Floats:
        sums = [self.weights[self.y == k] @ self.x[self.y == k] for k in range(len(self.counts))]
        return np.array(sums) / self.shares[:, None]

    @cached_property
    def center(self) -> Floats:
        return self.shares @ self.centers

    @cached_property
    def residuals(self) -> Floats:
        return self.x - self.centers[self.y]

    @cached_property
    def within(self) -> Floats:
        d = self.residuals * np.sqrt(self.weights)[:, None]
        return d.T @ d

    @cached_property
    def between(self) -> Floats:
        d = (self.centers - self.center) * np.sqrt(self.shares)[:, None]
        return d.T @ d

    @property
    def total(self) -> Floats:
        return self.within + self.between

    @property
    def dof(self) -> int:
        return len(self.x) - len(self.counts)

    @property
    def pooled(self) -> Floats:
        """The covariance within classes, with divisor n − K."""
        return self.within * len(self.x) / max(self.dof, 1)

    def own(self, k: int) -> Floats:
        """The covariance of one class, with divisor nₖ − 1; weights play no part."""
        d = self.residuals[self.y == k]
        return d.T @ d / max(len(d) - 1, 1)


def canonical_axes(total: Floats, centers: Floats, shares: Floats) -> tuple[Floats, Floats]:
    """Solve Ba = λTa: the powers λ, falling, and the axes (p, at most K − 1) with a'Ta = 1."""
    whiten = whitening(total)
    apart = (centers - shares @ centers) * np.sqrt(shares)[:, None] @ whiten
    _, singular, turned = np.linalg.svd(apart, full_matrices=False)
    scale, most = np.sqrt(np.diag(total))[:, None], len(centers) - 1
    return np.minimum(singular[:most] ** 2, 1.0), signed(whiten @ turned[:most].T * scale) / scale


def permuted(white: Floats, y: Ints, draws: int = 999) -> tuple[float, Floats]:
    """The trace of B for centred rows (n, r): as observed, and under random labels."""
    rng, sizes = np.random.default_rng(0), np.bincount(y)
    draws = int(np.clip(4e6 / len(y), 99, draws))
    labels = np.vstack([y, rng.permuted(np.tile(y, (draws, 1)), axis=1)])
    parts = [np.square((labels == k) @ white).sum(axis=1) / size for k, size in enumerate(sizes)]
    traces = np.sum(parts, axis=0) / len(y)
    return float(traces[0]), traces[1:]
