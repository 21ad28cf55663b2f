"""The minimum covariance determinant: the h rows whose covariance is smallest.

Concentration steps are from Rousseeuw and Van Driessen (1999), and most starts from Hubert,
Rousseeuw and Verdonck (2012). Starts compete on a sample; the best go on to all rows.
"""

import numpy as np

from engine.stats import special
from engine.stats.arrays import Floats, Mask
from engine.stats.gaussian.covariance import ridged

_SAMPLE_ROWS = 1_000
_START_FLOPS = 3e6  # per step, over all random starts
_FINALIST_FLOPS = 4e6
_WIDE_FLOPS = 5e8  # per step of one start, past which few starts get one step
_MOST_STEPS = 200
_AMPLE = 100  # rows per station


def support_size(n: int, p: int, support: float) -> int:
    """h, from (n + p + 1) / 2 at support 0.5 to n at 1, as in R's robustbase."""
    half = (n + p + 1) // 2
    return int(2 * half - n + 2 * (n - half) * support)


def smallest_subset(z: Floats, h: int) -> Mask:
    """`z` is (n, p), robustly standardised and without gaps. The result is reproducible."""
    n, p = z.shape
    rng, size = np.random.default_rng(0), min(n, max(_SAMPLE_ROWS, 20 * p))
    sample = z if size == n else z[rng.choice(n, size, replace=False)]
    share = max(p + 1, h * size // n)
    wide = size * p * p > _WIDE_FLOPS
    starts = _distance_starts(sample, wide)
    if elemental := int(min(300, _START_FLOPS / (size * p * p))):
        few = _smallest(rng.random((elemental, size)), p + 1)
        starts = np.vstack([starts, _fit(sample, few)[0]])
    subsets = _smallest(starts, share)
    finalists = int(np.clip(_FINALIST_FLOPS / (n * p * p), 1, 10))
    for steps, kept in [(1, 1)] if wide else [(2, 10), (6, finalists)]:
        for _ in range(steps):
            t2, log_det = _fit(sample, subsets)
            subsets = _smallest(t2, share)
        subsets = subsets[np.unique(log_det.round(9), return_index=True)[1][:kept]]
    found = [concentrate(z, _smallest(_t2(z, *_moments(sample[subset])), h)) for subset in subsets]
    return min(found, key=lambda pair: pair[1])[0]


def concentrate(z: Floats, subset: Mask) -> tuple[Mask, float]:
    """Swap the subset for the rows nearest to it until it is stable; also its log determinant.

    Late steps move few rows, all near the boundary, so most run on that band alone.
    """
    h, inside = int(subset.sum()), z[subset]
    total, products = inside.sum(axis=0), inside.T @ inside
    subset, band, rows = subset.copy(), np.arange(len(z)), z
    polish, seen = h > _AMPLE * z.shape[1], set[int]()
    for _ in range(_MOST_STEPS):
        center = total / h
        covariance = (products - h * np.outer(center, center)) / (h - 1)
        t2, before = _t2(rows, center, covariance), subset[band]
        state = hash((subset.tobytes(), rows is z))
        polish = polish and state not in seen  # unlike plain steps, it can go in circles
        seen.add(state)
        if polish:  # judged without itself, a row no longer holds its own place
            t2 = t2 / np.maximum(1 - before * t2 / h, 0.5)
        after = _smallest(t2, int(before.sum()))
        entering, leaving = rows[after & ~before], rows[before & ~after]
        if not len(entering):
            if rows is z:
                break
            band, rows = np.arange(len(z)), z
            continue
        subset[band] = after
        if np.abs(leaving).max() > 100:  # subtracting them would leave their rounding behind
            inside = z[subset]
            total, products = inside.sum(axis=0), inside.T @ inside
        else:
            total += entering.sum(axis=0) - leaving.sum(axis=0)
            products += entering.T @ entering - leaving.T @ leaving
        if rows is z and len(z) > 2 * _SAMPLE_ROWS and 20 * len(entering) < len(z):
            band = np.flatnonzero(_smallest(np.abs(t2 - t2[after].max()), 5 * len(entering) + 500))
            rows = z[band]
    return subset, float(np.linalg.slogdet(ridged(covariance))[1])


def _smallest(values: Floats, k: int) -> Mask:
    """The k smallest along the last axis."""
    mask = np.zeros(values.shape, dtype=bool)
    np.put_along_axis(mask, np.argpartition(values, k - 1, axis=-1)[..., :k], True, axis=-1)
    return mask


def _moments(rows: Floats) -> tuple[Floats, Floats]:
    center = rows.mean(axis=-2)
    d = rows - center[..., None, :]
    return center, d.mT @ d / (rows.shape[-2] - 1)


def _t2(z: Floats, center: Floats, covariance: Floats) -> Floats:
    whiten = np.linalg.inv(np.linalg.cholesky(ridged(covariance))).mT
    white = z @ whiten
    white -= center[..., None, :] @ whiten
    return np.vecdot(white, white)


def _fit(z: Floats, subsets: Mask) -> tuple[Floats, Floats]:
    """For s subsets of one size: every row's T² (s, n), and the log determinants (s,)."""
    center, covariance = _moments(z[np.nonzero(subsets)[1].reshape(len(subsets), -1)])
    return _t2(z, center, covariance), np.linalg.slogdet(ridged(covariance))[1]


def _distance_starts(z: Floats, few: bool) -> Floats:
    """(s, n) rough outlyingness of each row, by methods that fail on different outliers."""
    n, p = z.shape
    length = np.maximum(np.linalg.norm(z, axis=1), 1e-12)
    shapes = [signs := z / length[:, None]]
    if not few:
        ranks = (z.argsort(axis=0).argsort(axis=0) + 0.5) / n
        shapes = [np.tanh(z), ranks, special.ndtri(ranks), signs, z[_smallest(length, -(-n // 2))]]
    starts = [length, np.abs(z).max(axis=1)]
    for shape in shapes:
        scores = z @ np.linalg.eigh(_moments(shape)[1])[1]
        off = np.abs(scores - np.median(scores, axis=0))
        starts.append(np.linalg.norm(off / (np.median(off, axis=0) + 1e-9), axis=1))
        if shape is signs:  # a cluster of outliers pulls a leading axis towards itself
            starts += list(off[:, -2:].T)
    half = _smallest(np.array(starts), (n + p + 1) // 2)
    return np.vstack([starts, _fit(z, half)[0]] if n * p * p < _START_FLOPS / 10 else starts)
