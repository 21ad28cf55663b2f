"""Matrix products in which a row's rounding does not depend on the rows around it."""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import numpy as np
lazy from threadpoolctl import ThreadpoolController

from engine.stats.arrays import Floats

HEIGHT = 240  # rows in every product; a power of two would make transposing collide in the cache
_lock, _limiters = threading.Lock(), list[Any]()


def padded(n: int) -> int:
    return -(-n // HEIGHT) * HEIGHT


def product(x: Floats, matrix: Floats) -> Floats:
    """`x @ matrix`."""
    whole = np.empty((padded(len(x)), len(matrix)), order="F")
    whole[: len(x)], whole[len(x) :] = x, 0.0
    with one_thread():
        return product_into(whole, matrix, np.empty((len(whole), matrix.shape[1]), order="F"))[
            : len(x)
        ]


def product_into(x: Floats, matrix: Floats, out: Floats) -> Floats:
    """`x` and `out` have a `padded` number of rows, and are contiguous in the same order."""
    blocks = len(x) // HEIGHT
    if x.strides[0] > x.strides[1]:
        np.matmul(x.reshape(blocks, HEIGHT, -1), matrix, out=out.reshape(blocks, HEIGHT, -1))
    else:
        a, b = (m.T.reshape(m.shape[1], blocks, HEIGHT).swapaxes(0, 1) for m in (x, out))
        np.matmul(np.ascontiguousarray(matrix.T), a, out=b)
    return out


@contextmanager
def one_thread() -> Iterator[None]:
    """For BLAS, whose idle threads spin while others need the cores. The limit is process-wide."""
    with _lock:
        _limiters.append(
            None
            if _limiters
            else _controller("scipy.linalg" in sys.modules).limit(limits=1, user_api="blas")
        )
    try:
        yield
    finally:
        with _lock:
            if first := _limiters.pop():
                first.restore_original_limits()


@cache
def _controller(with_scipy: bool) -> Any:
    """It knows the libraries that are loaded when it is made, and scipy brings its own."""
    return ThreadpoolController()
