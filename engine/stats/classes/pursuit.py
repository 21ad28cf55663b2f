"""Projection pursuit for classes that have no labels, on whitened rows z (n, p).

The index is Q_β = sᵝ∫f¹⁺ᵝ of Aivazian et al. (1989, §19.3), as reconstructed, taken as
ln(Q_β/Q_β of a Gaussian)/β. At β = 0 that is the negentropy. Estimate and search are ours.
"""

import numpy as np
from scipy import optimize

from engine.stats.arrays import Floats
from engine.stats.classes import cumulants
from engine.stats.classes.cumulants import unit
from engine.stats.products import one_thread

_BANDWIDTH = 0.3
_CELL = _BANDWIDTH / 4
_REACH = 9.0  # sd; rows further out count as if they were there
_GRID = np.arange(-_REACH - 1.5, _REACH + 1.5, _CELL)
_KERNEL = np.exp(-(np.subtract.outer(_GRID, _GRID) ** 2) / (2 * _BANDWIDTH**2))
_KERNEL[np.exp(-8.01) > _KERNEL] = 0.0
_KERNEL /= _KERNEL[len(_GRID) // 2].sum()


def index(z: Floats, u: Floats, beta: float = 0.0) -> tuple[Floats, Floats]:
    """For unit directions `u` (p, s): the index (s,), and its gradient on the sphere (p, s)."""
    (n, _), s, cells = z.shape, u.shape[1], len(_GRID)
    place = (np.clip(u.T @ z.T, -_REACH, _REACH) - _GRID[0]) / _CELL
    left = place.astype(np.int64)
    place -= left
    left += cells * np.arange(s)[:, None]
    right = np.bincount(left.ravel(), place.ravel(), s * cells)
    counts = np.bincount(left.ravel(), minlength=s * cells) - right + np.roll(right, 1)
    f = np.maximum(counts.reshape(s, cells) @ _KERNEL / (n * _CELL), 1e-12)
    variance = 2 * np.pi * (1 + _BANDWIDTH**2)
    if beta:
        integral = _CELL * (f ** (1 + beta)).sum(axis=1)
        value = np.log(variance) / 2 + (np.log(integral) + np.log1p(beta) / 2) / beta
        pull = (1 + beta) / beta * f**beta / integral[:, None]
    else:
        pull = np.log(f)
        value = (np.log(variance) + 1) / 2 + _CELL * np.vecdot(f, pull)
    slopes = np.diff((pull @ _KERNEL).ravel(), append=0.0) / _CELL
    gradient = (slopes[left] @ z).T / n
    return value, gradient - u * np.vecdot(u.T, gradient.T)


@one_thread()
def best_direction(z: Floats, beta: float = 0.0) -> tuple[Floats, float]:
    """The unit direction with the highest index, and that index."""
    p, kurtic = z.shape[1], cumulants.kurtosis_axes(z)[1]
    moments = [cumulants.skew_vector(z)[:, None] + 1e-9, cumulants.skew_axes(z)[:, :2]]
    starts = unit(np.hstack([*moments, kurtic[:, :2], kurtic[:, -2:]]))
    u = unit(np.hstack([starts, np.random.default_rng(0).standard_normal((p, 40))]))
    quick, u = z.astype(np.float32), u.astype(np.float32)
    for _ in range(20):  # the fixed point of Hyvärinen (1999)
        bent = np.tanh(quick @ u)
        u = unit(quick.T @ bent / len(z) - (1 - np.mean(bent * bent, axis=0)) * u + 1e-9)
    u = unit(u.astype(np.float64))
    u = np.hstack([starts, u[:, np.argsort(-index(z, u, beta)[0])[:3]]])
    u = _climbed(z, u, beta, 15)
    u = _climbed(z, u[:, np.argsort(-index(z, u, beta)[0])[:2]], beta, 30)
    values = index(z, u, beta)[0]
    return u[:, values.argmax()], float(values.max())


def stepwise(z: Floats, beta: float, dimensions: int | None) -> tuple[Floats, list[float]]:
    """Orthogonal directions (p, d) and their indices; unless told, as many as beat the noise."""
    n, p = z.shape
    found, rest = np.empty((p, 0)), np.eye(p)
    values: list[float] = []
    while len(values) < min(p, dimensions or 8):
        u, value = best_direction(z @ rest, beta)
        negentropy = index(z @ rest, u[:, None])[0][0]
        if not dimensions and n * negentropy < 1.5 * len(u) + 10:
            break
        found, values = np.column_stack([found, rest @ u]), [*values, value]
        rest = rest @ np.linalg.svd(u[None])[2][1:].T
    return found, values


def _climbed(z: Floats, starts: Floats, beta: float, steps: int) -> Floats:
    """All starts at once, as their indices are independent of each other."""

    def loss(flat: Floats) -> tuple[float, Floats]:
        u = flat.reshape(starts.shape)
        value, gradient = index(z, unit(u), beta)
        return -value.sum(), -(gradient / np.linalg.norm(u, axis=0)).ravel()

    options = {"maxiter": steps, "maxfun": 2 * steps, "ftol": 1e-6}
    best = optimize.minimize(loss, starts.ravel(), jac=True, method="L-BFGS-B", options=options)
    return unit(best.x.reshape(starts.shape))
