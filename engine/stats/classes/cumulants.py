"""Directions from the third and fourth moments of whitened rows z (n, p).

After Aivazian, Buchstaber, Enyukov and Meshalkin (1989), lemmas 19.2 to 19.4; the formulas are a
reconstruction, and the Gram matrix is ours. Directions are columns.
"""

import numpy as np

from engine.stats.arrays import Floats

_CELLS = 4_000_000


def skew_vector(z: Floats) -> Floats:
    """v(I), the mean of |z|² z."""
    return np.vecdot(z, z) @ z / len(z)


def skew_axes(z: Floats) -> Floats:
    """Eigenvectors of the Gram matrix of the third moments, strongest first."""
    p = z.shape[1]
    z = z[:: -(-len(z) * p * p // (10 * _CELLS))]
    third = np.array([(z * column[:, None]).T @ z for column in z.T]).reshape(p, -1)
    return np.linalg.eigh(third @ third.T)[1][:, ::-1]


def kurtosis_axes(z: Floats) -> tuple[Floats, Floats]:
    """Rising eigenvalues of the mean of |z|² zz', less a Gaussian's p + 2, and their vectors."""
    values, vectors = np.linalg.eigh((z * np.vecdot(z, z)[:, None]).T @ z / len(z))
    return values - z.shape[1] - 2, vectors


def sequence(z: Floats, length: int) -> tuple[Floats, Floats]:
    """u₁ = v(I), uₖ₊₁ = v₃(uₖ): an orthonormal basis, and each uₖ₊₁'s angle to those before."""
    found = [skew_vector(z)]
    for _ in range(min(length, z.shape[1] - 1)):
        found.append((z @ unit(found[-1])) ** 2 @ z)
    basis, triangle = np.linalg.qr(np.column_stack(list(map(unit, found))))
    return basis, np.degrees(np.arcsin(np.minimum(np.abs(np.diag(triangle)), 1.0)))[1:]


def moment_axes(z: Floats, dimensions: int) -> Floats:
    """The directions in which third and fourth cumulants are largest, each against its noise.

    Symmetric mixtures have no third moments, and a split near 79 to 21 no fourth, so both count.
    """
    (_, p), skewed, kurtic = z.shape, skew_axes(z), kurtosis_axes(z)[1]
    tried = np.hstack([skewed[:, :dimensions], kurtic[:, :dimensions], kurtic[:, -dimensions:]])
    for _ in range(10):  # v₃ and v₄ of a direction lie nearer the subspace than it does
        y = z @ tried
        third, fourth = np.mean(y**3, axis=0), np.mean(y**4, axis=0) - 3
        v3, v4 = z.T @ y**2 / len(z), z.T @ y**3 / len(z) - 3 * tried
        tried = unit(third / 2 * v3 + fourth / 6 * v4 + 1e-9 * tried)
    strength = np.sqrt(third**2 / 12 + fourth**2 / 48)
    return np.linalg.svd(np.hstack([tried * strength, np.zeros((p, p))]))[0][:, :dimensions]


def unit(u: Floats) -> Floats:
    return u / np.maximum(np.linalg.norm(u, axis=0), 1e-300)
