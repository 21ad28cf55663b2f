"""Rows that a user names, counted from 1, as stretches of a first and a last row."""

from collections.abc import Iterable
from numbers import Integral
from typing import Any

import numpy as np

from engine.errors import FitError
from engine.stats.arrays import Mask
from engine.stats.series.order import run_edges

Stretch = tuple[int, int]


def stretch_of(rows: Any) -> Stretch:
    if not _is_pair(rows):
        raise FitError(f"The reference must be a first and a last row, not {rows!r}.")
    return int(rows[0]), int(rows[1])


def stretches_of(rows: Any) -> tuple[Stretch, ...]:
    """From rows and pairs, or one row, or None: in order, with those that touch joined."""
    listed = () if rows is None else rows if isinstance(rows, Iterable) else [rows]
    pairs = []
    for item in listed:
        pair = (item, item) if _is_row(item) else item
        if not _is_pair(pair) or pair[0] > pair[1]:
            raise FitError(
                "Rows to exclude are whole numbers, or pairs of a first and a last row, "
                f"not {item!r}."
            )
        pairs.append((int(pair[0]), int(pair[1])))
    joined: list[Stretch] = []
    for first, last in sorted(pairs):
        if joined and first <= joined[-1][1] + 1:
            joined[-1] = joined[-1][0], max(last, joined[-1][1])
        else:
            joined.append((first, last))
    return tuple(joined)


def choose_rows(n: int, rows: Any, exclude: Any) -> Mask:
    """Which of `n` rows are in the stretch `rows`, or in the whole if that is None, less some."""
    first, last = (1, n) if rows is None else stretch_of(rows)
    if not 1 <= first <= last <= n:
        raise FitError(f"The reference must be a first and a last row from 1 to {n:,}, not {rows}.")
    keep = np.zeros(n, dtype=bool)
    keep[first - 1 : last] = True
    for first, last in stretches_of(exclude):
        if first < 1 or last > n:
            raise FitError(
                f"Rows to exclude go from 1 to {n:,}, not {last if last > n else first}."
            )
        keep[first - 1 : last] = False
    if not keep.any():
        raise FitError("Every row of the reference is excluded; keep some.")
    return keep


def stretches_in(chosen: Mask) -> list[Stretch]:
    return [(int(start) + 1, int(stop)) for start, stop in zip(*run_edges(chosen), strict=True)]


def _is_row(value: Any) -> bool:
    return isinstance(value, Integral) and not isinstance(value, bool)


def _is_pair(value: Any) -> bool:
    listed = isinstance(value, tuple | list | range) or getattr(value, "shape", ()) == (2,)
    return listed and len(value) == 2 and all(map(_is_row, value))
