"""Gaussian classes that share what they can: faults of one plant differ in few directions.

Each class's covariance and lag slopes are those common to all, plus the differences that stand
above the noise of a sample of its size (Donoho, Gavish and Johnstone 2018; Gavish and Donoho 2017).
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from engine.stats.arrays import Floats, Ints
from engine.stats.classes import bayes
from engine.stats.classes.bayes import Gaussians
from engine.stats.classes.scatter import Classes
from engine.stats.gaussian.covariance import precision_of
from engine.stats.gaussian.gaps import with_gaps_filled

_RIDGE = 0.003  # for stations of unit spread; finer relations do not last from run to run
_KEPT = 0.3  # of a class's own log eigenvalues, whether or not they stand above the noise


@dataclass(frozen=True, eq=False)
class Lagged:
    """Each class's rows given the L rows before them."""

    slopes: Floats  # (K, Lp, p)
    errors: Gaussians  # centred on the intercepts

    @property
    def lags(self) -> int:
        return self.slopes.shape[1] // self.slopes.shape[2]

    def residuals(self, z: Floats, before: Ints, level: Gaussians, k: int) -> Floats:
        """(n, p) for the rows `before[:, 0]` of `z`, whose past rows are in the other columns.

        A station does not count in a row if it is missing there or in the one before.
        """
        filled, center = z, level.centers[k]
        if gaps := np.isnan(z).any():
            filled = center + with_gaps_filled(z - center, precision_of(level.covariances[k]))
        past = filled[before[:, 1:]].reshape(len(before), self.slopes.shape[1])
        errors = z[before[:, 0]] - past @ self.slopes[k] - self.errors.centers[k]
        return np.where(np.isnan(z[before[:, 1]]), np.nan, errors) if gaps else errors


def history(age: Ints, lags: int) -> Ints:
    """(n, lags + 1) positions of each row and those before it; a run's first row fills in."""
    return np.arange(len(age))[:, None] - np.minimum(np.arange(lags + 1), age[:, None])


def levels(classes: Classes) -> Gaussians:
    own = bayes.quadratic(classes).covariances + _RIDGE * np.eye(classes.x.shape[1])
    shared = _common(own)
    return Gaussians(
        classes.centers,
        np.array([_spiked(c, shared, n) for c, n in zip(own, classes.counts, strict=True)]),
    )


def lagged(stacks: Classes, p: int) -> Lagged:
    """`stacks` are rows of p stations followed by their past, latest first."""
    size = stacks.x.shape[1]
    own = np.array([stacks.own(k) for k in range(len(stacks.counts))]) + _RIDGE * np.eye(size)
    usual, shared = _regression(_common(own), p)
    slopes, errors = [], []
    for covariance, n in zip(own, stacks.counts, strict=True):
        found, left = _regression(covariance, p)
        spare = n - size + p
        past = np.linalg.cholesky(covariance[p:, p:] * n).T
        noise = np.linalg.cholesky(_spiked(left * n / spare, shared, spare)).T
        change = _denoised(past @ (found - usual) @ np.linalg.inv(noise))
        slopes.append(usual + np.linalg.solve(past, change) @ noise)
        to_errors = np.vstack([np.eye(p), -slopes[-1]])
        errors.append(_spiked(to_errors.T @ covariance @ to_errors, shared, n))
    intercepts = stacks.centers[:, :p] - (stacks.centers[:, None, p:] @ np.array(slopes))[:, 0]
    return Lagged(np.array(slopes), Gaussians(intercepts, np.array(errors)))


def _regression(covariance: Floats, p: int) -> tuple[np.ndarray, Floats]:
    slopes = np.linalg.solve(covariance[p:, p:], covariance[p:, :p])
    return slopes, covariance[:p, :p] - covariance[:p, p:] @ slopes


def _common(covariances: Floats) -> Floats:
    """Their mean, in which no class counts as far wider or tighter than the rest."""
    order = np.argsort(np.linalg.slogdet(covariances)[1])
    shared = covariances[order[len(order) // 4]]
    for _ in range(3):
        shared = _reshaped(covariances, shared, lambda values: np.clip(values, 0.25, 2.5))
    return shared


def _spiked(covariance: Floats, shared: Floats, n: int) -> Floats:
    ratio = min(len(shared) / n, 0.5)

    def shrink(values: Floats) -> Floats:
        middle = values + 1 - ratio
        spike = (middle + np.sign(values - 1) * np.sqrt(np.abs(middle**2 - 4 * values))) / 2
        apart = np.abs(np.sqrt(values) - 1) > np.sqrt(ratio)
        spike = np.where(apart, np.maximum(spike, 1e-12), 2.0)
        cosine = np.clip((1 - ratio / (spike - 1) ** 2) / (1 + ratio / (spike - 1)), 0, 1) * apart
        side = np.sign(values - 1)  # a tight direction is shrunk as a wide one of the precision
        return (1 + (spike**side - 1) * cosine) ** (side * (1 - _KEPT)) * values**_KEPT

    return _reshaped(covariance[None], shared, shrink)


def _reshaped(covariances: Floats, base: Floats, change: Callable[[Floats], Floats]) -> Floats:
    """Their mean after `change` to their eigenvalues relative to `base`."""
    root = np.linalg.cholesky(base)
    inverse = np.linalg.inv(root)
    values, vectors = np.linalg.eigh(inverse @ covariances @ inverse.T)
    changed = (vectors * change(np.maximum(values, 1e-12))[:, None]) @ vectors.mT
    return root @ changed.mean(axis=0) @ root.T


def _denoised(matrix: Floats) -> Floats:
    """The signal in a matrix whose entries carry noise of unit variance."""
    (a, b), (left, values, right) = matrix.shape, np.linalg.svd(matrix, full_matrices=False)
    keep = values > np.sqrt(a) + np.sqrt(b)
    signal = np.sqrt((values[keep] ** 2 - a - b) ** 2 - 4 * a * b) / values[keep]
    return left[:, keep] * signal @ right[keep]
