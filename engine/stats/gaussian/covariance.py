"""Mean and covariance of a reference, with missing cells and linearly dependent columns."""

from dataclasses import dataclass

import numpy as np

from engine.stats.arrays import Floats, Ints, Mask
from engine.stats.gaussian.gaps import fill_gaps, with_gaps_filled
from engine.stats.scaling import robust_z

DEPENDENT = 1e-10  # share of a column's variance that the columns before it may leave unexplained
MANY_GAPS = 0.15  # share of a column
_ITERATIONS = 60
_TOLERANCE = 1e-3  # of a log conditional variance, between iterations


@dataclass(frozen=True)
class Moments:
    center: Floats  # (p,)
    covariance: Floats  # (p, p), divisor n - 1
    rows: float  # complete rows that would carry the same information


def independent_columns(covariance: Floats) -> Mask:
    """Keep each column unless the kept ones before it determine it (Cholesky, skipping)."""
    correlation = correlation_of(covariance)
    p = len(correlation)
    try:
        if np.diag(np.linalg.cholesky(correlation)).min() ** 2 > DEPENDENT:
            return np.ones(p, dtype=bool)
    except np.linalg.LinAlgError:
        pass
    factor, keep = np.zeros((p, p)), np.zeros(p, dtype=bool)
    for j in range(p):
        column = correlation[j:, j] - factor[j:, :j] @ factor[j, :j]
        if column[0] > DEPENDENT:
            keep[j], factor[j:, j] = True, column / np.sqrt(column[0])
    return keep


def correlation_of(covariance: Floats) -> Floats:
    scale = np.sqrt(np.diag(covariance))
    return covariance / scale / scale[:, None]


def precision_of(covariance: Floats) -> Floats:
    """The inverse, taken on the correlation scale so that units cost no precision."""
    scale = np.sqrt(np.diag(covariance))
    whiten = np.linalg.inv(np.linalg.cholesky(correlation_of(covariance))) / scale
    return whiten.T @ whiten


def whitening(covariance: Floats) -> Floats:
    """(p, r) W with W'SW = I, strongest direction first; those without variance are dropped."""
    values, vectors = np.linalg.eigh(correlation_of(covariance))
    keep = np.flatnonzero(values > DEPENDENT * values[-1])[::-1]
    return vectors[:, keep] / np.sqrt(values[keep]) / np.sqrt(np.diag(covariance))[:, None]


def covariance_of(x: Floats) -> Floats:
    """(p, p) of rows without gaps, also for one column."""
    return np.atleast_2d(np.cov(x, rowvar=False))


def ridged(covariance: Floats) -> Floats:
    """Invertible even if its rows lie in a plane. For columns of unit spread; may be stacked."""
    variances = np.diagonal(covariance, axis1=-2, axis2=-1)[..., None]
    return covariance + DEPENDENT * (1 + variances) * np.eye(covariance.shape[-1])


def regression(covariance: Floats, target: Ints, on: Ints) -> Floats:
    """(len(target), len(on)) slopes; those too small to be more than rounding are zero."""
    scale, correlation = np.sqrt(np.diag(covariance)), correlation_of(covariance)
    slopes = np.linalg.solve(correlation[np.ix_(on, on)], correlation[np.ix_(on, target)]).T
    slopes[np.abs(slopes) < 1e-5] = 0.0
    return slopes * scale[target, None] / scale[on]


def moments(x: Floats) -> Moments:
    """Sample moments of `x` (n, p); with gaps, their maximum-likelihood values by EM.

    Dempster, Laird and Rubin (1977). No row may be empty. The covariance may be singular.
    """
    n, p = x.shape
    center = x.mean(axis=0)
    if not np.isnan(center).any():
        d = x - center
        rounding = d.mean(axis=0)  # matters for a tiny spread on a large offset
        return Moments(center + rounding, (d.T @ d - n * np.outer(rounding, rounding)) / (n - 1), n)
    missing = np.isnan(x)
    whole = ~missing.any(axis=1)
    rows, complete = effective_rows(missing), int(whole.sum())
    if not rows and complete > p + 1 and np.ptp(x[whole], axis=0).all():
        return moments(x[whole])
    offset, scale = np.nanmean(x, axis=0), np.nanstd(x, axis=0)
    z = np.where(missing, 0.0, (x - offset) / np.where(scale > 0, scale, 1.0))
    mean, covariance, previous = np.zeros(p), z.T @ z / n + np.diag(missing.mean(axis=0)), 0.0
    for _ in range(_ITERATIONS):
        # The floor keeps a dependent column invertible, well below the level that names it.
        floored = covariance + DEPENDENT / 100 * np.eye(p)
        pivots = 2 * np.log(np.diag(np.linalg.cholesky(floored)))
        if np.abs(pivots - previous).max() < _TOLERANCE:
            break
        d, unknown, previous = z - mean, np.zeros(p * p), pivots
        for group in fill_gaps(d, missing, precision_of(floored)):
            cells = group.absent[:, :, None] * p + group.absent[:, None, :]
            weights = group.covariance * np.bincount(group.pattern)[:, None, None]
            np.add.at(unknown, cells.ravel(), weights.ravel())
        shift = d.mean(axis=0)
        mean = mean + shift
        covariance = (d.T @ d + unknown.reshape(p, p)) / n - np.outer(shift, shift)
        covariance = (covariance + covariance.T) / 2
    covariance *= np.outer(scale, scale) * n / (n - 1)
    return Moments(offset + mean * scale, covariance, max(rows, complete))


def effective_rows(missing: Mask) -> float:
    """How many complete rows would estimate the covariance as well; 0 if EM would degenerate.

    Each covariance rests on the rows its two columns share, so start from the harmonic mean m of
    those counts. The filled cells are themselves estimates, which matters as m nears p: the spare
    rows s = rows - p solve s = (m - p) - (n - m) p / s. This form is empirical; tests check the
    false-alarm rate it gives.
    """
    n, p = missing.shape
    present = (~missing).astype(np.float64)
    pairs = present.T @ present
    shared = 1 / np.mean(1 / np.maximum(pairs, np.diag(pairs).min() / 2))
    root = (shared - p) ** 2 - 4 * (n - shared) * p
    return float(p + (shared - p + np.sqrt(root)) / 2) if shared > p and root >= 0 else 0.0


def imputed(z: Floats, steps: int = 4) -> Floats:
    """`z` (n, p), near zero with unit spreads, with gaps filled from the other columns.

    Rougher than EM, but quick, little swayed by outliers, and sound for any n and p.
    """
    missing, (n, p) = np.isnan(z), z.shape
    if not missing.any():
        return z
    tame = np.clip(z, -5, 5)
    filled = np.nan_to_num(tame)
    for _ in range(steps):
        center = filled.mean(axis=0)
        covariance = (filled - center).T @ (filled - center) / n
        ridge = (1e-4 + 0.1 * p / n) * np.diag(covariance) + 1e-9
        filled = center + with_gaps_filled(tame - center, precision_of(covariance + np.diag(ridge)))
    return np.where(missing, filled, z)


def scattered(z: Floats) -> Floats:
    """As `imputed`, but a column with many gaps gets its usual noise in them too.

    Its expected values lie in a plane, which a search for the tightest rows would settle on.
    """
    filled, rng = imputed(z), np.random.default_rng(0)
    for j in np.flatnonzero(np.isnan(z).mean(axis=0) > MANY_GAPS):
        seen = ~np.isnan(z[:, j])
        if seen.sum() < 3:
            continue
        others = np.clip(filled, -5, 5)
        others[:, j] = 1.0
        known, ridge = others[seen], z.shape[1] / seen.sum() * np.eye(z.shape[1])
        inverse = np.linalg.inv(known.T @ known + ridge)
        expected = others @ (inverse @ known.T @ np.clip(z[seen, j], -3, 3))
        held_out = (z[:, j] - expected)[seen] / (1 - np.vecdot(known @ inverse, known))
        noise = 1.48 * np.median(np.abs(held_out)) * rng.standard_normal(len(z))
        filled[~seen, j] = (expected + noise)[~seen]
    return filled


def filled_in(x: Floats) -> Floats:
    """`x` (n, p), in any units, with gaps filled from the other columns; itself if it has none."""
    if not np.isnan(x).any():
        return x
    z, scale, _ = robust_z(x)
    return np.where(np.isnan(x), imputed(z) * scale + np.nanmedian(x - z * scale, axis=0), x)
