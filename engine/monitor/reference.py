"""Choosing the reference in a single file, so that a fault is not learnt as normal."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from engine import words
from engine.monitor.methods.sample import choose_stations
from engine.monitor.points import label, points_of
from engine.monitor.running import Running
from engine.reading import Table
from engine.stats.changes import earliest_steady
from engine.stats.series import run_edges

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


def choose_reference(table: Table, options: Mapping[str, Any] | None = None) -> Reference:
    """The earliest steady stretch: at most half the file, ending before any lasting change.

    `options` are those of `engine.fit`; the stations, modes and running condition matter.
    """
    options = options or {}
    if options.get("by"):
        return _of_every_mode(label(table, options["by"], "tell the modes apart"))
    names = choose_stations(table, options.get("stations"), options.get("subgroup"))
    values = points_of(table, names).values
    assert isinstance(values, pl.DataFrame)
    any_width = options.get("method", "auto") in ("auto", "pca")
    if not options.get("running"):
        return _steady(values, any_width=any_width)
    rows = Running.of(options["running"], 0).holds(table).arg_true().to_numpy()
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
    skipped = tuple((int(a) + 1, int(b)) for a, b in zip(*run_edges(~chosen[:last]), strict=True))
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
