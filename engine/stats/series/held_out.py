"""Judging each row of a reference by a covariance that was fitted without it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from engine.stats.arrays import Floats
from engine.stats.gaussian.covariance import correlation_of, covariance_of, precision_of, ridged
from engine.stats.gaussian.distances import distances
from engine.stats.limits.tails import size_ratios
from engine.stats.series.order import folds

_SHRINKS = np.array([0.0, 1e-4, 1e-3, 0.01, 0.03, 0.1, 0.2, 0.4, 0.7, 1.0])
_LEAST_VARIANCE = 0.05  # in a fold, as a share of that in all rows
_MANY_STATIONS = 300  # past this, five folds must do


@dataclass(frozen=True)
class Fold:
    test: slice
    center: Floats  # of the other rows
    covariance: Floats


@dataclass(frozen=True)
class HeldOut:
    t2: Floats  # (n,) as if every station were present
    terms: Floats  # (n, p) each station's conditional term


def fold_moments(x: Floats) -> Iterator[Fold]:
    """For each contiguous fold of `x` (n, p), the mean and covariance of the other rows.

    `x` is standardised and has no gaps. No variance comes out as 0.
    """
    total, products = x.sum(axis=0), x.T @ x
    # A station that moves in one fold alone would have no variance in the others.
    least = _LEAST_VARIANCE * np.diag(products) / len(x)
    least = np.where(least > 0, least, 1.0)
    for test, out in folds(len(x), 10 if x.shape[1] < _MANY_STATIONS else 5):
        left, n = x[out], len(x) - len(x[out])
        center = (total - left.sum(axis=0)) / n
        covariance = (products - left.T @ left - n * np.outer(center, center)) / (n - 1)
        yield Fold(test, center, covariance + np.diag(np.maximum(least - np.diag(covariance), 0.0)))


def whole_moments(x: Floats) -> Fold:
    """The mean and covariance of all rows; a column that is 0 throughout keeps unit variance."""
    return Fold(slice(0), x.mean(axis=0), covariance_of(x) + np.diag(1.0 * ~x.any(axis=0)))


def judged(d: Floats, precision: Floats) -> HeldOut:
    found = distances(lambda a, b: d[a:b], len(d), np.zeros(d.shape[1]), precision, shares=True)
    assert found.shares is not None
    return HeldOut(found.t2 / size_ratios(d.shape[1])[found.present], (found.shares * found.t2).T)


def cross_judged(z: Floats, filled: Floats, shape: Callable[[Floats], Floats]) -> HeldOut:
    """`shape` turns the covariance of the other rows into the one to judge by."""
    parts = [
        judged(z[fold.test] - fold.center, precision_of(ridged(shape(fold.covariance))))
        for fold in fold_moments(filled)
    ]
    return joined(parts)


def joined(parts: list[HeldOut]) -> HeldOut:
    return HeldOut(np.concatenate([p.t2 for p in parts]), np.vstack([p.terms for p in parts]))


def shrunk(covariance: Floats, target: Floats, share: float) -> Floats:
    """The same variances, with correlations moved `share` of the way to `target`."""
    scale = np.sqrt(np.diag(covariance))
    return (1 - share) * covariance + share * target * np.outer(scale, scale)


def best_shrink(filled: Floats, target: Floats) -> tuple[float, float]:
    """The share with the least held-out deviance, and that deviance.

    The scale of the covariance is left free, since limits are calibrated afterwards.
    """
    whiten = np.linalg.inv(np.linalg.cholesky(ridged(target))).T
    squares, log_dets = np.zeros(len(_SHRINKS)), np.zeros(len(_SHRINKS))
    for fold in fold_moments(filled):
        values, axes = np.linalg.eigh(whiten.T @ correlation_of(fold.covariance) @ whiten)
        d = (filled[fold.test] - fold.center) / np.sqrt(np.diag(fold.covariance))
        mixed = np.outer(1 - _SHRINKS, np.maximum(values, 1e-10)) + _SHRINKS[:, None]
        squares += (1 / mixed) @ ((d @ whiten @ axes) ** 2).sum(axis=0)
        log_dets += len(d) * (np.log(mixed).sum(axis=1) - 2 * np.log(np.diag(whiten)).sum())
    deviance = log_dets + filled.size * np.log(squares / filled.size + 1e-300)
    return float(_SHRINKS[deviance.argmin()]), float(deviance.min())


def best_shape(filled: Floats, *, in_order: bool) -> Callable[[Floats], Floats]:
    """The shrinkage that held-out rows reward most, as a function of a covariance.

    In rows `in_order`, steps show how stations move together long before levels do.
    """
    n, p = filled.shape
    targets = [np.eye(p)]
    if in_order:
        steps = ridged(np.cov(np.diff(filled, axis=0), rowvar=False).reshape(p, p))
        targets.append(shrunk(correlation_of(steps), np.eye(p), min(0.5, p / n)))
    tried = [best_shrink(filled, target) for target in targets]
    best = int(np.argmin([deviance for _, deviance in tried]))
    return partial(shrunk, target=targets[best], share=tried[best][0])
