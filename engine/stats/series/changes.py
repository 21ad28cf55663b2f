"""The earliest stretch of a series that holds no lasting change.

Each station gives four features: its level, its residual given the other stations, and the size of
each. A step, a temporary shift or a ramp is fitted to every feature; the most significant one,
allowing for autocorrelation, ends the stretch, and the search repeats on what lies before it.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np

from engine.stats.arrays import Floats, Ints
from engine.stats.gaussian.covariance import precision_of
from engine.stats.gaussian.gaps import with_gaps_filled
from engine.stats.series.order import autocorrelation_time, centred_or_zero

_BUCKETS = 64
_SIGNIFICANT = 6.5  # z; high, since thousands of shapes are tried on every feature
_LARGE = 0.75  # sd; a smaller change does not spoil a reference
_LASTING = 8  # rows
_ONSET_DOUBT = 9.0  # chi-square; the onset is the earliest that fits within this of the best
_EARLY = 1 / 7  # of the series; cutting a reference shorter takes a change of _GROSS sd
_GROSS = 4.0
_CHANCE_GAIN = 9.0  # the median best fit to white noise, in variances
_CELLS = 400_000


@dataclass(frozen=True)
class Stretch:
    start: int
    stop: int  # exclusive
    steady: bool  # False if it is changing from its first row


@dataclass(frozen=True)
class _Change:
    before: int  # the last row surely before it
    onset: int
    settled: int  # the first row surely after it


def earliest_steady(x: Floats, shortest: int) -> Stretch:
    """`x` is (n, p). A change within the first `shortest` rows is taken for a start-up."""
    stride = -(-len(x) // int(np.clip(_CELLS // x.shape[1], 1_000, 4_000)))
    features, shortest = _features(x[::stride]), -(-shortest // stride)
    early = int(_EARLY * len(features))
    start, stop, steady = 0, len(features), True
    while features.size and stop - start > shortest:
        change = _strongest(features, start, stop, early)
        if change is None:
            break
        if change.onset >= shortest:
            stop = start + max(change.before, shortest)
        elif start + change.settled <= early and stop - start - change.settled >= shortest:
            start += change.settled
        elif stop - start > (least := max(early, shortest)):  # it may be a poor fit to a later one
            stop = start + max((stop - start) // 2, least)
        else:
            steady = False
            break
    return Stretch(start * stride, min(len(x), stop * stride), steady)


def steady_after(x: Floats, stretch: Stretch, shortest: int) -> Stretch | None:
    """The next steady stretch, past the change that ended this one; None if there is none."""
    start = stretch.stop + 3 * -(-len(x) // _BUCKETS) // 2  # a change is dated to a bucket or so
    if len(x) - start < 2 * shortest:
        return None
    found = earliest_steady(x[start:], shortest)
    return Stretch(start + found.start, start + found.stop, True) if found.steady else None


def _features(x: Floats) -> Floats:
    x = x[:, np.count_nonzero(~np.isnan(x), axis=0) > _LASTING]
    if x.size:
        x = np.clip(x, *np.nanquantile(x, [0.005, 0.995], axis=0))  # a spike is not a change
        x = x[:, np.nanmax(x, axis=0) > np.nanmin(x, axis=0)]
    if not x.size:
        return x
    z = (x - np.nanmedian(x, axis=0)) / np.nanstd(x, axis=0)
    # Successive differences give the relations between stations, whatever steps the series holds.
    steps = np.nan_to_num(np.diff(z, axis=0))
    steps = np.clip(steps, *np.quantile(steps, [0.005, 0.995], axis=0))
    covariance = steps.T @ steps / len(steps)
    ridge = (1e-3 + 0.1 * z.shape[1] / len(z)) * np.diag(covariance) + 1e-9
    precision = precision_of(covariance + np.diag(ridge))
    residuals = with_gaps_filled(z, precision) @ precision
    levels = np.hstack([z, np.where(np.isnan(z), np.nan, residuals)])
    levels = np.clip(levels, *np.nanquantile(levels, [0.005, 0.995], axis=0))
    return np.hstack([levels, np.sqrt(np.abs(levels - np.nanmedian(levels, axis=0)))])


@cache
def _shapes(buckets: int) -> tuple[Floats, Ints, Ints, Ints]:
    """Shifts from a to b, then ramps from a to b: each shape, onset, settling point and length."""
    a, b = np.triu_indices(buckets + 1, 1)
    middle = np.arange(buckets) + 0.5
    ramps = np.clip((middle - a[:, None]) / (b - a)[:, None], 0, 1)
    shifts = ((ramps > 0) & (ramps < 1))[a > 0]
    after = a[a > 0]
    lengths = np.append((b - a)[a > 0], buckets - a)
    return np.vstack([shifts, ramps]), np.append(after, a), np.append(after + 1, b), lengths


def _fits(f: Floats) -> tuple[Ints, Floats, Floats, Floats]:
    """Every shape fitted to every centred feature: bucket edges, shapes, heights and gains."""
    edges = np.linspace(0, len(f), min(_BUCKETS, len(f) // 3) + 1).astype(int)
    sizes = np.diff(edges)
    shapes, _, _, lengths = _shapes(len(sizes))
    centred = shapes - (shapes @ sizes / len(f))[:, None]
    products = centred @ np.add.reduceat(f, edges[:-1], axis=0)
    heights = products / (centred**2 @ sizes)[:, None]
    return (
        edges,
        centred,
        heights,
        heights * products * (lengths * sizes.mean() >= _LASTING)[:, None],
    )


def _strongest(features: Floats, start: int, stop: int, early: int) -> _Change | None:
    """The most significant change, counted from `start`. Before row `early` it must be gross."""
    n = stop - start
    if n < 3 * _LASTING:
        return None
    f, present = centred_or_zero(features[start:stop]), ~np.isnan(features[start:stop])
    edges, shapes, heights, gains = _fits(f)
    _, onsets, settled, _ = _shapes(len(edges) - 1)
    best, each = gains.argmax(axis=0), np.arange(f.shape[1])
    height, gain = heights[best, each], gains[best, each]
    residuals = present * (f - np.repeat(shapes[best].T * height, np.diff(edges), axis=0))
    variance = np.maximum(
        (residuals**2).sum(axis=0) / np.maximum(present.sum(axis=0) - 4, 1), 1e-12
    )
    memories = autocorrelation_time(residuals)
    noise, dof = variance * memories, 3 * n / memories
    if len(features) - stop >= 1.5 * n:
        # A station that moves like this in every window of this length is wandering, not changing.
        others = np.linspace(stop, len(features) - n, min(5, len(features) // n + 1)).astype(int)
        usual = [_fits(centred_or_zero(features[at : at + n]))[3].max(axis=0) for at in others]
        noise = np.maximum(noise, np.median(usual, axis=0) / _CHANCE_GAIN)
    needed = np.where(start + edges[onsets[best]] < early, _GROSS, _LARGE)
    # Student's t as a z: few independent values make the noise itself uncertain.
    strength = dof * np.log1p(gain / noise / dof) * (height**2 >= needed**2 * variance)
    j = strength.argmax()
    if strength[j] < _SIGNIFICANT**2:
        return None
    plausible = gains[:, j] >= gain[j] - _ONSET_DOUBT * variance[j] * memories[j]
    onset = onsets[best[j]]
    before = max(0, max(onsets[plausible].min(), int(0.7 * onset)) - 1)
    return _Change(*edges[[before, onset, settled[best[j]]]].tolist())
