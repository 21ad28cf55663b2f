"""Gaussian classes: their likelihoods for rows with any gaps, and the decision of least cost."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from engine.stats import special
from engine.stats.arrays import Floats, Ints
from engine.stats.classes.scatter import Classes
from engine.stats.gaussian.covariance import precision_of
from engine.stats.gaussian.gaps import fill_gaps
from engine.stats.series.held_out import shrunk

_AMPLE = 3  # rows per station, below which a covariance is shrunk
_SINGULAR, _RIDGE = 1e-9, 1e-3  # for stations of unit spread


@dataclass(frozen=True, eq=False)
class Gaussians:
    centers: Floats  # (K, p)
    covariances: Floats  # (K, p, p), or (1, p, p) if they share one

    def whitened(self, d: Floats, k: int) -> tuple[Floats, Floats]:
        """Deviations (n, p) from class k at unit covariance, and each row's log determinant.

        Both are exactly those of the stations that the row has.
        """
        precision, root = self._factors[k % len(self.covariances)]
        log_det, missing = np.full(len(d), -2 * np.log(np.diag(root)).sum()), np.isnan(d)
        if missing.any():
            d = d.copy()
            for group in fill_gaps(d, missing, precision):
                log_det[group.rows] -= np.linalg.slogdet(group.covariance)[1][group.pattern]
        return d @ root, log_det

    def log_likelihood(self, d: Floats, k: int) -> Floats:
        white, log_det = self.whitened(d, k)
        return -(np.vecdot(white, white) + log_det) / 2

    def evidence(self, z: Floats) -> Floats:
        """(n, K) log likelihoods, up to a constant per row."""
        return np.column_stack([self.log_likelihood(z - c, k) for k, c in enumerate(self.centers)])

    @cached_property
    def _factors(self) -> list[tuple[Floats, np.ndarray]]:
        return [(p, np.linalg.cholesky(p)) for p in map(precision_of, self.covariances)]


def linear(classes: Classes) -> Gaussians:
    """LDA's classes. They are the textbook's unless rows are few or stations dependent."""
    p = classes.x.shape[1]
    share = p / (p + classes.dof) * (classes.dof < _AMPLE * p)
    return Gaussians(classes.centers, _invertible(shrunk(classes.pooled, np.eye(p), share))[None])


def quadratic(classes: Classes) -> Gaussians:
    """QDA's classes. One with few rows borrows p rows' worth of the pooled covariance."""
    p, pooled = classes.x.shape[1], linear(classes).covariances[0]
    borrowed = p / (p + classes.counts - 1) * (classes.counts < _AMPLE * p)
    own = [(1 - share) * classes.own(k) + share * pooled for k, share in enumerate(borrowed)]
    return Gaussians(classes.centers, np.array(list(map(_invertible, own))))


def posteriors(evidence: Floats, priors: Floats) -> Floats:
    return special.softmax(evidence + np.log(np.maximum(priors, 1e-300)), axis=1)


def decide(posterior: Floats, costs: Floats) -> Ints:
    """`costs[i, j]` is that of deciding for class j when the truth is i."""
    return (posterior @ costs).argmin(axis=1)


def _invertible(covariance: Floats) -> Floats:
    values = np.linalg.eigvalsh(covariance)
    singular = values[0] < _SINGULAR * max(values[-1], 1.0)
    return covariance + singular * (_RIDGE + 1e-12 * values[-1]) * np.eye(len(covariance))
