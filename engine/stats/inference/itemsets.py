"""Frequent sets of items, level by level (Agrawal and Srikant 1994), counted on packed bits."""

import numpy as np

from engine.stats.arrays import Mask


def frequent(holds: Mask, least: int, size: int, most: int) -> dict[tuple[int, ...], int]:
    """`holds` is (items, records). Counts of the sets of up to `size` items in `least` records.

    Each level keeps its `most` commonest sets, whose subsets are all in the level before.
    """
    bits = np.packbits(np.pad(holds, ((0, 0), (0, -holds.shape[1] % 64))), axis=1).view(np.uint64)
    counts: dict[tuple[int, ...], int] = {(): holds.shape[1]}
    level: list[tuple[int, ...]] = [()]
    for _ in range(size):
        found = []
        for items in level:
            later = [
                j
                for j in range(items[-1] + 1 if items else 0, len(bits))
                if all((*items[:i], *items[i + 1 :], j) in counts for i in range(len(items)))
            ]
            shared = np.bitwise_and.reduce(bits[list(items)], axis=0)
            sums = np.bitwise_count(bits[later] & shared).sum(axis=1).tolist()
            found += [(n, (*items, j)) for j, n in zip(later, sums, strict=True) if n >= least]
        kept = {items: n for n, items in sorted(found, reverse=True)[:most]}
        counts, level = counts | kept, list(kept)
    return counts
