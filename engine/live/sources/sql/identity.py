"""Knowing a table's rows again."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import msgspec
import numpy as np

from engine import words
from engine.live.sources.sql.selection import Page
from engine.reading import Layout
from engine.stats.arrays import Ints, Mask

Columns = tuple[str, ...]


def telling_columns(layout: Layout, column: str, stations: list[str]) -> tuple[Columns, Columns]:
    """Those that say which row it is; and those with the readings. Others may change freely.

    The rising `column` comes first, and a second time if it is the row's time.
    """
    clock, long = layout.clock, layout.long
    identity = (column, *(clock.parts.values() if clock else ()), *(long.keys if long else ()))
    readings = layout.numbers if long else words.match_names(stations, layout.columns).values()
    return identity, (*identity, *readings)


def digests_of(page: Page, *columns: Sequence[str]) -> Ints:
    """For each row, a number for each set of columns."""
    parts = [
        [page.names.index(name) for name in words.match_names(own, page.names).values()]
        for own in columns
    ]
    encode = msgspec.msgpack.Encoder(enc_hook=str).encode
    content = b"".join(
        hashlib.blake2b(encode([row[j] for j in part]), digest_size=8).digest()
        for row in page.rows
        for part in parts
    )
    return np.frombuffer(content, "<i8").reshape(-1, len(columns))


@dataclass(frozen=True, eq=False)
class Difference:
    """Between the rows that a block had and those that it has."""

    new: Mask
    changed: Mask  # they have taken the place of one that is gone
    gone: Ints  # the digests of rows that it no longer has
    purged: bool  # whether those were its first ones

    @classmethod
    def of(cls, had: Ints, has: Ints, *, by_time: bool) -> Difference:
        """From digests (n, 2) of each row's identity and content. `by_time`: it has no id."""
        unknown, missing = _unmatched(has[:, 1], had[:, 1]), _unmatched(had[:, 1], has[:, 1])
        gone = had[missing]
        identities, counts = np.unique(had[:, 0], return_counts=True)
        changed = unknown & np.isin(has[:, 0], np.intersect1d(gone[:, 0], identities[counts == 1]))
        if by_time and changed.sum() < len(gone):  # old rows were purged, as their times came again
            changed[:] = False
        return cls(unknown & ~changed, changed, gone, bool(missing[: len(gone)].all()))


def _unmatched(digests: Ints, others: Ints) -> Mask:
    """Those left over when each of the `others` has taken away the first that equals it."""
    left, unmatched = Counter(others.tolist()), np.zeros(len(digests), dtype=bool)
    for at, digest in enumerate(digests.tolist()):
        unmatched[at] = left[digest] <= 0
        left[digest] -= 1
    return unmatched
