"""Rows that a user names, counted from 1, as stretches of a first and a last row."""

import reprlib
from collections.abc import Iterable, Sequence
from numbers import Integral
from typing import Any

import numpy as np

from engine import words
from engine.errors import FitError
from engine.stats.arrays import Mask
from engine.stats.series.order import run_edges

Stretch = tuple[int, int]


def plain_reference(rows: Any) -> Stretch | tuple[Stretch, ...]:
    """A pair for one stretch, and a tuple of pairs for several."""
    stretches = reference_stretches(rows)
    return stretches[0] if len(stretches) == 1 else stretches


def reference_stretches(rows: Any) -> tuple[Stretch, ...]:
    """From a pair or several pairs: in order, with those that touch joined."""
    if _is_pair(rows):
        return ((int(rows[0]), int(rows[1])),)
    pairs = list(rows) if isinstance(rows, Iterable) else []
    if not pairs or not all(_is_pair(pair) and pair[0] <= pair[1] for pair in pairs):
        raise FitError(
            "The reference must be a first and a last row, or several such pairs, "
            f"not {reprlib.repr(rows)}."
        )
    return stretches_of(pairs)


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
    """Which of `n` rows are in the stretches `rows`, or in the whole if that is None, less some."""
    keep = np.zeros(n, dtype=bool)
    for first, last in [(1, n)] if rows is None else reference_stretches(rows):
        if not 1 <= first <= last <= n:
            raise FitError(
                f"The reference must be a first and a last row from 1 to {n:,}, "
                f"not {(first, last)}."
            )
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


def outside(stretches: Iterable[Stretch], others: Iterable[Stretch]) -> list[Stretch]:
    """The parts of the `stretches` that are in none of the `others`.

    >>> outside([(1, 10)], [(3, 4), (9, 20)])
    [(1, 2), (5, 8)]
    """
    parts, holes = [], stretches_of(others)
    for first, last in stretches_of(stretches):
        start = first
        for hole_first, hole_last in holes:
            if hole_first <= last and hole_last >= start:
                parts.append((start, hole_first - 1))
                start = hole_last + 1
        parts.append((start, last))
    return [(first, last) for first, last in parts if first <= last]


def in_words(stretches: Sequence[Stretch]) -> str:
    """
    >>> in_words([(7, 7)]), in_words([(1, 300), (700, 1200)])
    ('row 7', 'rows 1 to 300 and 700 to 1,200')
    """
    each = [
        f"{first:,}" if first == last else f"{first:,} to {last:,}" for first, last in stretches
    ]
    return f"{'row' if row_count(stretches) == 1 else 'rows'} {words.listing(each)}"


def row_count(stretches: Iterable[Stretch]) -> int:
    return sum(last - first + 1 for first, last in stretches)


def idle_exclusions(excluded: Iterable[Stretch], reference: Iterable[Stretch]) -> str | None:
    """A sentence on the excluded rows that are not in the reference anyway, if there are any."""
    if not (idle := outside(excluded, reference)):
        return None
    they = "it is" if row_count(idle) == 1 else "they are"
    return f"Excluding {in_words(idle)} changes nothing, as {they} outside the reference."


def stretches_in(chosen: Mask) -> list[Stretch]:
    return [(int(start) + 1, int(stop)) for start, stop in zip(*run_edges(chosen), strict=True)]


def _is_row(value: Any) -> bool:
    return isinstance(value, Integral) and not isinstance(value, bool)


def _is_pair(value: Any) -> bool:
    listed = isinstance(value, tuple | list | range) or getattr(value, "shape", ()) == (2,)
    return listed and len(value) == 2 and all(map(_is_row, value))
