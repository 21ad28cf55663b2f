"""A reference too large to hold: blocks of rows from all over it, read in one pass."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Unpack

import numpy as np

from engine.reading import Data, ReadOptions, Table, read, stream
from engine.reading.columns.rows import typed_labels
from engine.reading.table import stacked
from engine.stats.arrays import Ints

_LARGE_BYTES = 32 * 1024**2
_CELLS = 8_000_000  # at most; at least half as many are kept
_ROWS_PER_STATION = 30
_BLOCKS = 100


@dataclass(frozen=True, eq=False)
class Excerpt:
    table: Table
    rows: Ints  # their numbers in the whole
    length: int  # of the whole


def excerpt_of(
    data: Data, span: tuple[int, int | None] | None = None, **options: Unpack[ReadOptions]
) -> Excerpt:
    """All of it, unless it is one large file. Of that, only rows within `span` are kept."""
    if isinstance(data, Excerpt):
        return data
    path = data[0] if isinstance(data, list) and len(data) == 1 else data
    if isinstance(path, str | Path) and _is_large(path):
        return stream(path, partial(_thinned, span=span or (1, None)), **options)
    table = read(data, **options)
    return Excerpt(table, 1 + np.arange(len(table)), len(table))


def _is_large(path: str | Path) -> bool:
    try:
        return Path(path).expanduser().stat().st_size > _LARGE_BYTES
    except (OSError, ValueError):  # such as pasted text
        return False


def _thinned(batches: Iterator[Table], span: tuple[int, int | None]) -> Excerpt:
    """Whenever too much is kept, every other block goes."""
    kept: list[tuple[Table, Ints]] = []
    length, stride = 0, 1
    for batch in batches:
        p = batch.values.width
        most = max(_CELLS // p, 2 * _ROWS_PER_STATION * p)
        rows, length = length + 1 + np.arange(len(batch)), length + len(batch)
        wanted = partial(_wanted, span=span, block=most // _BLOCKS)
        kept.append(_only(batch, rows, wanted(rows, stride)))
        while sum(len(own) for _, own in kept) > most:
            stride *= 2
            for i, (part, own) in enumerate(kept):
                kept[i] = _only(part, own, wanted(own, stride))
        kept = [(part, own) for part, own in kept[:-1] if len(own)] + kept[-1:]
    table = stacked([part for part, _ in kept])
    table = replace(table, labels=typed_labels(table.labels)) if table.layout.dialect else table
    return Excerpt(table, np.concatenate([own for _, own in kept]), length)


def _wanted(rows: Ints, stride: int, span: tuple[int, int | None], block: int) -> np.ndarray:
    inside = (rows >= span[0]) & (rows <= (span[1] or np.inf))
    return inside & ((rows - span[0]) // block % stride == 0)


def _only(table: Table, rows: Ints, keep: np.ndarray) -> tuple[Table, Ints]:
    return (table, rows) if keep.all() else (table[np.flatnonzero(keep)], rows[keep])
