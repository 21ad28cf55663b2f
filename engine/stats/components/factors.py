"""Maximum-likelihood factors of a correlation matrix, and the varimax rotation."""

import warnings

import numpy as np
lazy from sklearn.decomposition import FactorAnalysis
lazy from sklearn.exceptions import ConvergenceWarning

from engine.stats import special
from engine.stats.arrays import Floats
from engine.stats.components.pca import axes_from
from engine.stats.products import one_thread

LEAST_UNIQUENESS = 0.005


def most_factors(p: int) -> int:
    """More would have more parameters than there are correlations."""
    return max((k for k in range(1, p) if (p - k) ** 2 >= p + k), default=0)


@one_thread()
def fit(correlation: Floats, k: int) -> tuple[Floats, Floats]:
    """Loadings (p, k) and uniquenesses (p,)."""
    p, axes = len(correlation), axes_from(np.zeros(len(correlation)), correlation)
    root = (axes.loadings * np.sqrt(axes.variances * p)).T  # ±root has exactly this covariance
    start = (1 - k / (2 * p)) / (axes.loadings**2 @ (1 / np.maximum(axes.variances, 1e-6)))
    steps = int(np.clip(2e9 / p**3, 10, 3_000))
    model = FactorAnalysis(
        k, tol=1e-9 * p, max_iter=steps, noise_variance_init=start, svd_method="lapack"
    )
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # a uniqueness creeps towards zero
        model.fit(np.vstack([root, -root]))
    return tidied(model.components_.T), np.maximum(model.noise_variance_, LEAST_UNIQUENESS)


def varimax(loadings: Floats) -> Floats:
    """Kaiser's (1958) rotation, with each row scaled to unit length while it is sought."""
    rows = loadings / np.maximum(np.linalg.norm(loadings, axis=1, keepdims=True), 1e-12)
    rotation = np.eye(loadings.shape[1])
    for _ in range(500):
        turned = rows @ rotation
        left, _, right = np.linalg.svd(rows.T @ (turned**3 - turned * np.mean(turned**2, axis=0)))
        before, rotation = rotation, left @ right
        if np.abs(rotation - before).max() < 1e-8:
            break
    return tidied(loadings @ rotation)


def tidied(loadings: Floats) -> Floats:
    """Strongest factor first, each mostly positive."""
    loadings = loadings[:, np.argsort(-(loadings**2).sum(axis=0))]
    return loadings * np.where(loadings.sum(axis=0) < 0, -1, 1)


def p_value(correlation: Floats, loadings: Floats, uniquenesses: Floats, n: int) -> float | None:
    """That these factors suffice: the likelihood ratio with Bartlett's correction."""
    p, k = loadings.shape
    ratio = np.linalg.solve(loadings @ loadings.T + np.diag(uniquenesses), correlation)
    (sign, log_det), dof = np.linalg.slogdet(ratio), ((p - k) ** 2 - p - k) / 2
    if dof < 1 or n <= p or sign <= 0:
        return None
    misfit = max(np.trace(ratio) - log_det - p, 0.0)
    return float(special.gammaincc(dof / 2, (n - 1 - (2 * p + 5) / 6 - 2 * k / 3) * misfit / 2))
