"""T² and all p conditional MYT terms of many rows, from one matrix product per block."""

import os
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from typing import Any, Literal

import numpy as np

from engine.stats.arrays import Floats, Ints
from engine.stats.gaps import fill_gaps

LARGEST = 1e100  # beyond this a square can overflow; such a cell counts as missing
_BLOCK_CELLS = 50_000
_BLOCKS_PER_TASK = 12
_THREADS = threading.Lock()  # the BLAS thread limit is process-wide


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
    order: Literal["C", "F"] = "F",
) -> Distances:
    """Judge `n` rows, fetched as `rows(start, stop)`, each on the stations it has.

    Every block is padded to one shape, so a row goes through the same arithmetic however the data
    was cut into batches. The top station is one of the first `among`. `order` is how the rows
    lie in memory, which saves a transposition.
    """
    p = len(center)
    height = max(128, _BLOCK_CELLS // p // 32 * 32)
    out = Distances(
        np.empty(n), np.full(n, p), np.zeros(n, np.int64), np.empty((p, n)) if shares else None
    )
    diagonal = np.diag(precision)
    centers, weights = (
        np.array(np.tile(v, (height, 1)), order=order) for v in (center, 1 / diagonal)
    )

    def task(first: int) -> None:
        values = rows(first, min(n, first + height * _BLOCKS_PER_TASK))
        d, g = np.zeros((height, p), order=order), np.empty((height, p), order=order)
        for start in range(0, len(values), height):
            size = min(height, len(values) - start)
            done = slice(first + start, first + start + size)
            np.subtract(values[start : start + size], centers[:size], out=d[:size])
            d[size:] = 0.0
            missing, weight = None, weights
            if not np.vdot(d.ravel("K"), d.ravel("K")) < LARGEST**2:
                missing, left = ~(np.abs(d) < LARGEST), np.tile(diagonal, (height, 1))
                for group in fill_gaps(d, missing, precision):
                    left[group.rows] -= group.lost_precision(precision)
                weight = np.where(missing, np.nan if shares else -np.inf, 1 / left)
                out.present[done] -= np.count_nonzero(missing[:size], axis=1)
            np.matmul(d, precision, out=g)
            t2 = np.maximum(np.einsum("ij,ij->i", d, g), 0.0)
            out.t2[done] = t2[:size]
            if missing is not None:
                g[missing] = 1.0
            terms = np.multiply(np.square(g, out=g), weight, out=g)
            if out.shares is None:
                out.top[done] = terms[:size, :among].argmax(axis=1)
            else:
                inverse = np.divide(1.0, t2, out=np.zeros(height), where=t2 > 0)
                np.multiply(terms[:size].T, inverse[:size], out=out.shares[:, done])

    def quiet_task(first: int) -> None:
        with np.errstate(all="ignore"):
            task(first)

    starts = range(0, n, height * _BLOCKS_PER_TASK)
    with _THREADS, _blas().limit(limits=1, user_api="blas"):
        if len(starts) == 1:
            quiet_task(0)
        else:
            with ThreadPoolExecutor(min(8, os.cpu_count() or 1)) as pool:
                list(pool.map(quiet_task, starts))
    out.t2[out.present == 0] = np.nan
    return out


def distances_of(d: Floats, precision: Floats, *, among: int | None = None) -> Distances:
    """Of deviations (n, p) that are already in memory."""
    return distances(lambda a, b: d[a:b], len(d), np.zeros(d.shape[1]), precision, among=among)


def product(x: Floats, matrix: Floats) -> Floats:
    """`x @ matrix`, with each row's rounding independent of the rows around it."""
    n, height = len(x), 256
    blocks = -(-n // height)
    padded, out = (
        np.empty((len(matrix), blocks, height)),
        np.empty((matrix.shape[1], blocks, height)),
    )
    flat = padded.reshape(len(matrix), -1)
    flat[:, :n], flat[:, n:] = x.T, 0.0
    np.matmul(np.ascontiguousarray(matrix.T), padded.swapaxes(0, 1), out=out.swapaxes(0, 1))
    return out.reshape(len(out), -1)[:, :n].T


@cache
def _blas() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()
