"""Principal axes, how many to keep, and the rows that do not belong to them."""

from dataclasses import dataclass

import numpy as np

from engine.stats.arrays import Floats, Mask
from engine.stats.robust import mcd
from engine.stats.robust.reweighting import regrown
from engine.stats.scaling import robust_z
from engine.stats.series.order import folds

_MOST_COMPONENTS = 40
_NEARLY_BEST = 0.03  # of the prediction error with one; fewer components win within this
_DIRECTIONS = 250
_FAR_OFF = 4.0  # robust sd of the distance from the subspace, to the power 2/3


@dataclass(frozen=True, eq=False)
class Axes:
    center: Floats  # (p,)
    loadings: Floats  # (p, r) orthonormal; the largest entry of each is positive
    variances: Floats  # (r,) falling, with divisor n - 1

    def split(self, z: Floats, k: int) -> tuple[Floats, Floats]:
        """Scores on the first k axes (n, k), and what they leave (n, p)."""
        scores = (z - self.center) @ self.loadings[:, :k]
        return scores, z - self.center - scores @ self.loadings[:, :k].T

    def outline(self, limit: float) -> Floats:
        """(2, 121) the ellipse on which the T² of two columns is `limit`."""
        angle, radii = np.linspace(0, 2 * np.pi, 121), np.sqrt(limit * self.variances)
        return self.center[:, None] + self.loadings * radii @ [np.cos(angle), np.sin(angle)]


def axes_of(z: Floats) -> Axes:
    """Of rows (n, p) without gaps; there are min(n - 1, p) axes."""
    (n, p), center = z.shape, z.mean(axis=0)
    d = z - center
    if n > p:
        return axes_from(center, d.T @ d / (n - 1))
    _, singular, rows = np.linalg.svd(d, full_matrices=False)
    return Axes(center, signed(rows[: n - 1].T), singular[: n - 1] ** 2 / (n - 1))


def axes_from(center: Floats, covariance: Floats) -> Axes:
    values, vectors = np.linalg.eigh(covariance)
    return Axes(center, signed(vectors[:, ::-1]), np.maximum(values[::-1], 0.0))


def choose_components(z: Floats) -> int:
    """The fewest that predict each held-out reading from the rest of its row about as well as any.

    Predictions are those of probabilistic PCA (Tipping and Bishop 1999).
    """
    n, p = z.shape
    most = max(1, min(p - 1, n // 3, _MOST_COMPONENTS))
    errors = np.zeros(most)
    for test, out in folds(n, 5):
        axes = axes_of(np.delete(z, out, axis=0))
        d, variances = (
            z[test][:2_000] - axes.center,
            np.maximum(axes.variances, 1e-30 * axes.variances[0] + 1e-300),
        )
        for k in range(1, most + 1):
            noise = max(variances[k:].sum() / max(p - k, 1), 1e-12 * variances[0])
            loadings, kept = axes.loadings[:, :k], np.maximum(1 - noise / variances[:k], 0.0)
            g = d - (d @ loadings * kept) @ loadings.T
            errors[k - 1] += np.sum((g / np.maximum(1 - loadings**2 @ kept, 1e-12)) ** 2)
    return 1 + int(np.argmax(errors <= errors.min() + _NEARLY_BEST * errors[0]))


def outliers(z: Floats, k: int | None) -> Mask:
    """Rows far from the subspace of the others, or far out within it; for any n and p.

    After ROBPCA (Hubert, Rousseeuw and Vanden Branden 2005), but distances from the subspace are
    held out, since with many stations a row in the fit looks much closer than one outside it.
    """
    n = len(z)
    ends = np.random.default_rng(0).integers(n, size=(2, _DIRECTIONS))
    projected = robust_z(np.column_stack([z @ (z[ends[0]] - z[ends[1]]).T, _lengths(z)]))[0]
    keep = np.zeros(n, dtype=bool)
    keep[np.argsort(np.abs(projected).max(axis=1))[: -(-3 * n // 4)]] = True
    k = min(k or choose_components(z[keep]), int(keep.sum()) // 2)
    for _ in range(5):
        off = np.empty(n)
        for test, out in folds(n):
            others = np.delete(np.arange(n), out)
            left = axes_of(z[others[keep[others]]]).split(z[test], k)[1]
            off[test] = np.vecdot(left, left) ** (1 / 3)
        middle = np.median(off[keep])
        spread = max(np.sqrt(np.mean((off[keep] - middle) ** 2)), 1e-6 * np.std(z[keep]) ** (2 / 3))
        scores = robust_z(axes_of(z[keep]).split(z, k)[0])[0]
        after = off <= middle + _FAR_OFF * spread
        if after.sum() > k + 3:
            near = scores[after]
            core = mcd.smallest_subset(near, mcd.support_size(len(near), near.shape[1], 0.75))
            after[after] = regrown(near, near, core, gently=True).rows
        if (after == keep).all() or after.sum() < max(n / 2, k + 3):
            break
        keep = after
    return ~keep


def _lengths(z: Floats) -> Floats:
    return np.linalg.norm(z - np.median(z, axis=0), axis=1)


def signed(loadings: Floats) -> Floats:
    """With the largest entry of each column positive."""
    largest = np.take_along_axis(loadings, np.abs(loadings).argmax(axis=0)[None], axis=0)
    return loadings * np.sign(largest)
