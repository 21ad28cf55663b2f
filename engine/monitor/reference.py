"""Choosing the reference in a single file, so that a fault is not learnt as normal."""

from dataclasses import dataclass

from engine.reading import Table
from engine.stats.changes import earliest_steady

_JUDGED_ROWS = 4_000


@dataclass(frozen=True)
class Reference:
    first: int  # rows from 1, both included
    last: int
    reason: str


def choose_reference(table: Table) -> Reference:
    """The earliest steady stretch: at most half the file, ending before any lasting change."""
    n = len(table)
    p = sum(column.min() != column.max() for column in table.values)
    if n // 2 < max(25, 1.5 * p + 10):
        return Reference(
            1, n, "the file is too short to split, so this is a Phase I study of all its rows"
        )
    shortest = max(p + 10, 20, n // 25)
    stride = -(-n // _JUDGED_ROWS)
    stretch = earliest_steady(table.values.gather_every(stride).to_numpy(), -(-shortest // stride))
    start, stop = stretch.start * stride, min(n, stretch.stop * stride)
    if not stretch.steady:
        return Reference(
            start + 1,
            min(stop, start + n // 2),
            "the earliest rows, as the readings drift from the start",
        )
    skipped = ", after an unsettled start" if start else ""
    if stop - start > n // 2:
        reason = (
            "the earliest steady half of the file"
            if start
            else "the first half of the file, which is steady"
        )
        return Reference(start + 1, start + n // 2, reason + skipped)
    return Reference(
        start + 1,
        stop,
        f"the earliest steady stretch{skipped}, ending before the first lasting change",
    )
