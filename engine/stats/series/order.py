"""Rows in time order: autocorrelation, runs and contiguous blocks."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from engine.stats.arrays import Floats, Ints, Mask


def centred_or_zero(x: Floats) -> Floats:
    """Deviations from each column's mean, with 0 in the gaps."""
    present = ~np.isnan(x)
    mean = np.where(present, x, 0.0).sum(axis=0) / np.maximum(present.sum(axis=0), 1)
    return np.where(present, x - mean, 0.0)


def autocorrelation(x: Floats, lags: int) -> Floats:
    """(lags + 1, p), from lag 0. A missing cell adds nothing, so no lag reaches across it."""
    size = 1 << (len(x) + lags).bit_length()
    spectrum = np.fft.rfft(centred_or_zero(x), size, axis=0)
    sums = np.fft.irfft(spectrum.real**2 + spectrum.imag**2, size, axis=0)[: lags + 1]
    return sums / np.maximum(sums[0], 1e-300)


def autocorrelation_time(x: Floats) -> Floats:
    """(p,) rows per independent value: the integrated autocorrelation time of Geyer (1992)."""
    rho = autocorrelation(x, max(1, len(x) // 4 * 2 - 1))
    pairs = rho[0::2] + rho[1::2]
    return np.maximum(1.0, 2 * (pairs * np.cumprod(pairs > 0, axis=0)).sum(axis=0) - 1)


def inertia(x: Floats) -> Floats:
    """(p,) the autocorrelation time of an AR(1) series with the same first autocorrelation.

    On a short record of a smooth series it is the safer guess, as Geyer's falls far short there.
    """
    n, rho = len(x), autocorrelation(x, 1)[1]
    rho = np.clip(rho + (1 + 3 * rho) / n, 0.0, 1 - 2 / (n + 1))  # Marriott and Pope's bias
    return (1 + rho) / (1 - rho)


def runs(positions: Ints, gap: int = 0) -> list[tuple[int, int]]:
    """Slices into sorted `positions`, cut where more than `gap` values are skipped.

    >>> runs(np.array([3, 4, 9]))
    [(0, 2), (2, 3)]
    """
    cuts = [0, *(np.flatnonzero(np.diff(positions) > gap + 1) + 1).tolist(), len(positions)]
    return list(pairwise(cuts)) if len(positions) else []


def spread_blocks(n: int, most: int, blocks: int = 50) -> Mask:
    """At most `most` of `n` rows, as contiguous blocks spread evenly from first row to last."""
    keep = np.full(n, n <= most)
    length = max(1, most // blocks)
    for start in np.linspace(0, max(0, n - length), min(blocks, most)).astype(int):
        keep[start : start + length] = True
    return keep


def folds(n: int, count: int = 10, gap: int = 5) -> Iterator[tuple[slice, slice]]:
    """Contiguous folds: the rows to test, and the rows, a little wider, to leave out of the fit."""
    gap = min(gap, n // 50)
    for start, stop in pairwise(np.linspace(0, n, min(count, n) + 1).astype(int).tolist()):
        yield slice(start, stop), slice(max(0, start - gap), stop + gap)


def lagged(x: Floats, cold: Mask, lag: int, out: Floats | None = None) -> Floats:
    """`x` as it was `lag` rows earlier; NaN where that reaches past a `cold` (first) row."""
    earlier = np.empty_like(x) if out is None else out
    earlier[lag:] = x[: max(0, len(x) - lag)]
    earlier[np.flatnonzero(ages(cold) < lag)] = np.nan
    return earlier


def ages(cold: Mask) -> Ints:
    """How many rows each is past the last `cold` one, or the first."""
    at = np.arange(len(cold))
    return at - np.maximum.accumulate(at * cold)


def run_edges(mask: Mask) -> tuple[Ints, Ints]:
    """Where each run of true values starts, and where it stops (exclusive)."""
    edges = np.flatnonzero(np.diff(mask, prepend=False, append=False))
    return edges[0::2], edges[1::2]


def run_lengths(mask: Mask) -> Ints:
    """How long each run of true values is."""
    starts, stops = run_edges(mask)
    return stops - starts
