"""Choosing the reference in a single file, so that a fault is not learnt as normal."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from engine import words
from engine.baseline.reference.sample import choose_stations
from engine.control.points import label, points_of
from engine.control.spec import Spec
from engine.control.stretches import stretches_in
from engine.reading import Table
from engine.stats.series.changes import earliest_steady

_JUDGED_ROWS = 4_000


@dataclass(frozen=True)
class Reference:
    first: int  # rows from 1, both included
    last: int
    reason: str
    skipped: tuple[tuple[int, int], ...] = ()  # stretches between those that are not part of it

    def sentence(self, table: Table) -> str:
        when = ""
        if table.time is not None:
            start, end = (words.moment(table.time[row - 1]) for row in (self.first, self.last))
            when = f" ({start} to {end})"
        return f"The reference is rows {self.first:,} to {self.last:,}{when}: {self.reason}."


def choose_reference(table: Table, spec: Spec | None = None) -> Reference:
    """The earliest steady stretch: at most half the file, ending before any lasting change.

    Of the `spec`, the method, the stations, the modes and the running condition matter.
    """
    spec = spec or Spec()
    if spec.by:
        return _of_every_mode(label(table, spec.by, "tell the modes apart"))
    values = points_of(table, choose_stations(table, spec.stations, spec.subgroup)).values
    assert isinstance(values, pl.DataFrame)
    any_width = spec.method in ("auto", "pca")
    if not spec.condition:
        return _steady(values, any_width=any_width)
    rows = spec.condition.holds(table).arg_true().to_numpy()
    if not rows.size:
        return Reference(1, len(table), "all rows")
    found = _steady(values[rows], any_width=any_width)
    return Reference(int(rows[found.first - 1]) + 1, int(rows[found.last - 1]) + 1, found.reason)


def _of_every_mode(modes: pl.Series) -> Reference:
    mode = pl.first()
    early = pl.int_range(pl.len()).over(mode) < (pl.len().over(mode) + 1) // 2
    chosen = modes.to_frame().select(early).to_series().to_numpy()
    half = np.arange(len(modes)) < max(1, len(modes) // 2)
    if pl.DataFrame([modes, pl.Series("\0", half)]).group_by(mode).mean()["\0"].min() >= 0.25:  # type: ignore[operator]
        return Reference(1, int(half.sum()), "the first half, which holds every mode")
    last = int(np.flatnonzero(chosen)[-1]) + 1
    skipped = tuple(stretches_in(~chosen[:last]))
    return Reference(1, last, "of those, the first half of each mode's rows", skipped)


def _steady(values: pl.DataFrame, *, any_width: bool) -> Reference:
    """With `any_width` the method does not need more rows than stations."""
    n, p = values.height, sum(column.min() != column.max() for column in values)
    p = min(p, max(30, n // 4)) if any_width else p
    if n // 2 < max(25, 1.5 * p + 10):
        return Reference(
            1, n, "the file is too short to split, so this is a Phase I study of all its rows"
        )
    shortest = max(p + 10, 20, n // 25)
    stride = -(-n // _JUDGED_ROWS)
    stretch = earliest_steady(values.gather_every(stride).to_numpy(), -(-shortest // stride))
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
