"""Gross outliers in a series: rows apart from even a heavy tail, and not reached gradually.

Trimming a heavy but normal tail, a slow excursion or a rarely visited level would raise false
alarms later, so none of those counts.
"""

import numpy as np

from engine.stats import special
from engine.stats.arrays import Floats, Mask
from engine.stats.gaussian.covariance import moments, precision_of, scattered
from engine.stats.gaussian.distances import distances_of
from engine.stats.robust import mcd
from engine.stats.scaling import robust_z
from engine.stats.series.order import run_edges, runs

_NEIGHBOURS = 4  # on each side
_SAMPLE_ROWS = 3_000
_CLUSTER = 3  # times as many rows beyond a band of distances as within it
_LONE = 2.5  # empty bands that set a few rows apart
_MOST = 0.23  # of the rows; more than this is how the process behaves
_VIOLENT = 1_000, 30  # times the median and the 90% point of a T²
_MOST_UPSET = 0.03  # of the rows
_FAR_TIED = 12.0  # times a tied column's usual move
_SPIKES, _APART = 4, 3.0  # a term is apart at this many times the one with so many above it
_SPIKE_CHANCE = 1e-3  # that a Gaussian reference has any


def gross_outliers(x: Floats) -> Mask:
    """`x` is (n, p) in time order."""
    z, tied = _standardised(x)
    out = np.count_nonzero(np.abs(z[:, tied]) > _FAR_TIED, axis=1) > 0
    z = z[:, ~tied]
    if not z.size or len(z) < 4 * _NEIGHBOURS:
        return out
    far = apart(_robust_t2(z))
    jumps, held = _standardised(z - _neighbours(z))
    jumps = jumps[:, ~held]
    if not jumps.size:
        return out
    out |= apart(_robust_t2(jumps))
    # A far stretch is gross if the readings leap into it and out of it.
    steps = np.append(np.inf, np.append(np.nansum(np.diff(z, axis=0) ** 2, axis=1), np.inf))
    size = np.nansum(z**2, axis=1)
    for start, stop in zip(*run_edges(far), strict=True):
        if (
            min(steps[start], steps[stop])
            > min(size[start:stop].min(), np.median(size[start:stop]) / 2) / 2
        ):
            out[start:stop] = True
    return out & (out.mean() <= _MOST)


def upsets(t2: Floats) -> Mask:
    """Stretches where the T² of the forecast errors is beyond all measure, as when a probe is
    lifted out. They build up over a few rows, so no single one is a gross outlier.
    """
    out, usual = np.zeros(len(t2), dtype=bool), np.nanquantile(t2, [0.5, 0.9])
    far = np.flatnonzero(t2 > (limit := max(usual * _VIOLENT)) / 10)
    for a, b in runs(far, 2 * _NEIGHBOURS):
        out[far[a] : far[b - 1] + 1] = t2[far[a:b]].max() > limit
    return out & (out.mean() <= _MOST_UPSET)


def lone_spikes(terms: Floats, t2: Floats) -> Mask:
    """Rows in which one station is apart from all its own terms (n, p), and the others are calm."""
    n, terms = len(terms), np.nan_to_num(terms)
    top, worst = terms.argmax(axis=1), terms.max(axis=1)
    usual, rare = np.quantile(terms, [0.9, 1 - _SPIKES / n], axis=0)
    gaussian = usual / special.chdtri(1, 0.1) * special.chdtri(1, _SPIKE_CHANCE / terms.size)
    rest = np.nan_to_num(t2) - worst
    calm = rest <= np.quantile(rest, 0.99) + worst / 10
    return (worst > np.maximum(gaussian, _APART * rare)[top]) & calm


def _standardised(x: Floats) -> tuple[Floats, Mask]:
    """A sensor that hops between a few levels has a tiny MAD, so wider quantiles set a floor."""
    z, _, tied = robust_z(x)
    return z / np.maximum(np.quantile(np.nan_to_num(np.abs(z)), 1 - _MOST, axis=0) / 2, 1.0), tied


def apart(t2: Floats) -> Mask:
    """The rows beyond a thinly filled band of log distances, where no single tail would reach."""
    logs = np.log(np.maximum(np.nan_to_num(t2), 1e-12))
    ordered = np.sort(logs)
    middle, upper = np.quantile(ordered, [0.4, 0.7])
    width = 2 * max(upper - middle, 0.05)
    tops = ordered[ordered > upper + 1.5 * width]
    beyond = len(ordered) - np.searchsorted(ordered, tops)

    def within(bands: float) -> np.ndarray:
        return np.searchsorted(ordered, tops) - np.searchsorted(ordered, tops - bands * width)

    ratio = beyond / (within(1) + 1)
    if (ratio >= _CLUSTER).any():
        return logs >= tops[np.argmax(ratio >= max(_CLUSTER, ratio.max() / 3))]
    return logs >= tops[within(_LONE) == 0].min(initial=np.inf)


def _neighbours(z: Floats) -> Floats:
    """The median of the readings around each one, without itself."""
    padded = np.pad(z, ((_NEIGHBOURS, _NEIGHBOURS), (0, 0)), mode="reflect")
    shifts = [at for at in range(2 * _NEIGHBOURS + 1) if at != _NEIGHBOURS]
    around = np.sort(np.stack([padded[at : at + len(z)] for at in shifts], axis=-1))
    count = np.count_nonzero(~np.isnan(around), axis=-1)[..., None]
    low, high = (np.take_along_axis(around, at, -1) for at in ((count - 1) // 2, count // 2))
    return (low + high)[..., 0] / 2


def _robust_t2(z: Floats) -> Floats:
    """Per station present. The covariance is shrunk a little, so no exact relation decides."""
    p = z.shape[1]
    sample = scattered(z[:: -(-len(z) // _SAMPLE_ROWS)])
    covariance, center = np.eye(p), np.zeros(p)
    if len(sample) >= 5 * p:
        core = np.zeros(len(sample), dtype=bool)
        core[np.argsort(np.vecdot(sample, sample))[: mcd.support_size(len(sample), p, 0.6)]] = True
        found = moments(sample[mcd.concentrate(sample, core)[0]])
        covariance, center = found.covariance + 0.05 * covariance, found.center
    far = distances_of(z - center, precision_of(covariance))
    return far.t2 / np.maximum(far.present, 1)
