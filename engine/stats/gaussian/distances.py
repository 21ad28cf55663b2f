"""T² and all p conditional MYT terms of many rows, from one matrix product per block."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np

from engine.stats.arrays import Counts, Floats, Ints
from engine.stats.gaussian.gaps import FEW_GAPS, fill_gaps, swept_terms
from engine.stats.products import one_thread, padded, product_into

LARGEST = 1e100  # beyond this a square can overflow; such a cell counts as missing
_BLOCK_CELLS = 200_000
_BLOCKS_PER_THREAD = 3


@dataclass(frozen=True)
class Distances:
    t2: Floats  # (n,) NaN for an empty row
    present: Ints  # (n,) stations with a reading
    top: Ints  # (n,) station with the largest conditional term; unset if shares were asked for
    shares: Floats | None  # (p, n) conditional term over T²; NaN where missing


def distances(
    rows: Callable[[int, int], Floats],
    n: int,
    center: Floats,
    precision: Floats,
    *,
    shares: bool = False,
    among: int | None = None,
) -> Distances:
    """Judge `n` rows, fetched as `rows(start, stop)`, each on the stations it has.

    The top station is one of the first `among`.
    """
    p, blank = len(center), np.nan if shares else -1.0
    height = padded(max(1, min(n, _BLOCK_CELLS // p)))
    out = Distances(
        np.empty(n), np.full(n, p), np.zeros(n, np.int64), np.empty((p, n)) if shares else None
    )
    centers, weights = center, 1 / np.diag(precision)
    if n > height:  # one long loop is quicker than a short one per row
        centers, weights = (np.tile(v, (height, 1)) for v in (centers, weights))

    def block(values: Floats, done: slice, d: Floats, g: Floats) -> None:
        size = len(values)
        np.subtract(values, centers[:size] if centers.ndim > 1 else centers, out=d[:size])
        d[size:] = 0.0
        if not np.isnan(d[:32]).any() and (t2 := _t2(d, precision, g)[:size]).max() < LARGEST:
            terms = np.multiply(np.square(g, out=g), weights, out=g)[:size]
        else:
            t2, terms, absent = _with_gaps(d, precision, g, size, blank)
            out.present[done] -= absent
        out.t2[done] = t2
        if out.shares is None:
            out.top[done] = terms[:, :among].argmax(axis=1)
        else:
            inverse = np.divide(1.0, t2, out=np.zeros(size), where=t2 > 0)
            np.multiply(terms.T, inverse, out=out.shares[:, done])

    def task(starts: range) -> None:
        d, g = (np.empty((height, p)) for _ in range(2))
        with np.errstate(all="ignore"):
            for start in starts:
                block(rows(start, stop := min(n, start + height)), slice(start, stop), d, g)

    starts = range(0, n, height)
    threads = min(8, os.cpu_count() or 1, len(starts) // _BLOCKS_PER_THREAD)
    with one_thread():
        if threads < 2:
            task(starts)
        else:
            share = -(-len(starts) // threads)
            with ThreadPoolExecutor(threads) as pool:
                list(
                    pool.map(task, (starts[at : at + share] for at in range(0, len(starts), share)))
                )
    out.t2[out.present == 0] = np.nan
    return out


def _t2(d: Floats, precision: Floats, g: Floats) -> Floats:
    """Also puts Pd in `g`."""
    return np.maximum(np.einsum("ij,ij->i", d, product_into(d, precision, g)), 0.0)


def _with_gaps(
    d: Floats, precision: Floats, g: Floats, size: int, blank: float
) -> tuple[Floats, Floats, Counts]:
    """Of the first `size` rows: T², the terms with `blank` in the gaps, and how many those are."""
    missing = ~(np.abs(d) < LARGEST)
    counts, lost = missing.sum(axis=1, dtype=np.int16), []
    d.put(np.flatnonzero(missing), 0.0)
    if (many := counts > FEW_GAPS).any():
        groups = fill_gaps(d, missing & many[:, None], precision)
        lost = [(group.rows, group.lost_precision(precision)) for group in groups]
    t2 = _t2(d, precision, g)[:size]
    terms, removed = swept_terms(
        g[:size], missing[:size], (counts * ~many)[:size], precision, blank
    )
    for at, less in lost:
        terms[at] = np.where(missing[at], blank, g[at] ** 2 * (1 / (np.diag(precision) - less)))
    return np.maximum(t2 - removed, 0.0), terms, counts[:size]


def distances_of(d: Floats, precision: Floats, *, among: int | None = None) -> Distances:
    """Of deviations (n, p) that are already in memory."""
    return distances(lambda a, b: d[a:b], len(d), np.zeros(d.shape[1]), precision, among=among)
