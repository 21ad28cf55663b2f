"""A reference too large to hold: blocks of rows from all over it, read in one pass."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Unpack

import numpy as np

from engine.control.stretches import Stretch, stretches_of
from engine.reading import Data, ReadOptions, Table, read, stream
from engine.reading.columns.rows import typed_labels
from engine.reading.table import stacked
from engine.stats.arrays import Ints

_LARGE_BYTES = 32 * 1024**2
_CELLS = 8_000_000  # at most; at least half as many are kept
_ROWS_PER_STATION = 30
_BLOCKS = 100
OPEN_END = 2**53  # the last row of a stretch that runs to the end, which is not known yet


@dataclass(frozen=True, eq=False)
class Excerpt:
    table: Table
    rows: Ints  # their numbers in the whole
    length: int  # of the whole


def excerpt_of(
    data: Data, stretches: Sequence[Stretch] = (), **options: Unpack[ReadOptions]
) -> Excerpt:
    """All of it, unless it is one large file. Of that, only rows in any `stretches` are kept."""
    if isinstance(data, Excerpt):
        return data
    path = data[0] if isinstance(data, list) and len(data) == 1 else data
    if isinstance(path, str | Path) and _is_large(path):
        return stream(
            path, partial(_thinned, stretches=stretches_of(stretches or [(1, OPEN_END)])), **options
        )
    table = read(data, **options)
    return Excerpt(table, 1 + np.arange(len(table)), len(table))


def _is_large(path: str | Path) -> bool:
    try:
        return Path(path).expanduser().stat().st_size > _LARGE_BYTES
    except OSError, ValueError:  # such as pasted text
        return False


def _thinned(batches: Iterator[Table], stretches: Sequence[Stretch]) -> Excerpt:
    """Whenever too much is kept, every other block goes."""
    kept: list[tuple[Table, Ints]] = []
    length, stride = 0, 1
    for batch in batches:
        p = batch.values.width
        most = max(_CELLS // p, 2 * _ROWS_PER_STATION * p)
        rows, length = length + 1 + np.arange(len(batch)), length + len(batch)
        wanted = partial(_wanted, stretches=stretches, block=most // _BLOCKS)
        kept.append(_only(batch, rows, wanted(rows, stride)))
        while sum(len(own) for _, own in kept) > most:
            stride *= 2
            for i, (part, own) in enumerate(kept):
                kept[i] = _only(part, own, wanted(own, stride))
        kept = [(part, own) for part, own in kept[:-1] if len(own)] + kept[-1:]
    table = stacked([part for part, _ in kept])
    table = replace(table, labels=typed_labels(table.labels)) if table.layout.dialect else table
    return Excerpt(table, np.concatenate([own for _, own in kept]), length)


def _wanted(rows: Ints, stride: int, stretches: Sequence[Stretch], block: int) -> np.ndarray:
    """Every `stride`-th block of the stretches, laid end to end."""
    firsts, lasts = np.array(stretches).T
    own = np.maximum(firsts.searchsorted(rows, side="right") - 1, 0)
    inside = (rows >= firsts[own]) & (rows <= lasts[own])
    position = np.cumsum(lasts - firsts + 1)[own] - 1 - (lasts[own] - rows)
    return inside & (position // block % stride == 0)


def _only(table: Table, rows: Ints, keep: np.ndarray) -> tuple[Table, Ints]:
    return (table, rows) if keep.all() else (table[np.flatnonzero(keep)], rows[keep])
