"""Choosing the reference in a single file, so that a fault is not learnt as normal."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from engine import words
from engine.baseline.estimators.adjusting import Adjusting
from engine.baseline.estimators.following import LEAST_ROWS
from engine.baseline.estimators.method import may_follow
from engine.baseline.estimators.roles import habits_of
from engine.baseline.reference.sample import watched_stations
from engine.control.points import Points, label, points_of
from engine.control.sensitivity import DEFAULT_ALPHA
from engine.control.spec import Spec
from engine.control.stretches import idle_exclusions, outside, row_count, stretches_in
from engine.reading import Table
from engine.stats.series.changes import Stretch, earliest_steady, steady_after

_CHOSEN = "your choice"
_JUDGED_ROWS = 4_000
_FOLLOWED_FROM = 4  # the part of a file that a baseline that follows starts from
_ODD_START = 0.1  # of the rows; a steady start that is shorter may well be the fault


@dataclass(frozen=True)
class Reference:
    first: int  # rows from 1, both included
    last: int
    reason: str
    skipped: tuple[tuple[int, int], ...] = ()  # stretches between those that are not part of it
    follows: bool = False  # it is only where a baseline that follows begins
    other: tuple[int, int] | None = None  # rows beyond a change, which may be the normal ones

    @classmethod
    def of_choice(cls, stretches: Sequence[tuple[int, int]]) -> Reference:
        """The one that a user named, as stretches in order."""
        first, last = stretches[0][0], stretches[-1][1]
        return cls(first, last, _CHOSEN, tuple(outside([(first, last)], stretches)))

    @property
    def stretches(self) -> list[tuple[int, int]]:
        """Its rows from `first` to `last`, less those `skipped`."""
        return outside([(self.first, self.last)], self.skipped)

    def within(self, stretches: Iterable[tuple[int, int]]) -> list[tuple[int, int]]:
        """The parts of those stretches that are in it."""
        stretches = list(stretches)
        return outside(stretches, outside(stretches, self.stretches))

    def exclusions(self, excluded: Sequence[tuple[int, int]]) -> str:
        """What excluding those rows does to it, in a sentence or two; empty if there are none."""
        n = row_count(self.within(excluded))
        done = f"You excluded {words.count(n, 'row')}." if n else None
        return " ".join(filter(None, [done, idle_exclusions(excluded, self.stretches)]))

    def sentence(self, table: Table) -> str:
        # Any other reason tells which of the rows between its ends it has.
        named = self.stretches if self.reason == _CHOSEN else [(self.first, self.last)]
        rows = words.listing(_with_times(table, first, last) for first, last in named)
        told = f"The reference is rows {rows}: {self.reason}."
        if not self.other:
            return told
        return (
            f"{told} Rows {self.other[0]:,} to {self.other[1]:,} are steady too, and the file "
            "cannot tell which of the two is right."
        )


def _with_times(table: Table, first: int, last: int) -> str:
    if table.time is None:
        return f"{first:,} to {last:,}"
    start, end = (words.moment(table.time[row - 1]) for row in (first, last))
    return f"{first:,} to {last:,} ({start} to {end})"


def choose_reference(table: Table, spec: Spec | None = None) -> Reference:
    """The earliest steady stretch: at most half the file, ending before any lasting change.

    A plant that never settles has none, and gets the first quarter. Of the `spec`, the rows do not
    matter.
    """
    spec = spec or Spec()
    if spec.by:
        return _of_every_mode(label(table, spec.by, "tell the modes apart"))
    stations = watched_stations(table, spec)
    points = points_of(table, stations)
    if spec.condition:
        points = points[spec.condition.holds(table).arg_true().to_numpy()]
    if not len(points):
        return Reference(1, len(table), "all rows")
    found = _among(points, stations, spec)
    first, last, *other = points.rows[
        np.array([found.first, found.last, *(found.other or ())]) - 1
    ].tolist()
    return replace(found, first=first, last=last, other=(other[0], other[1]) if other else None)


def _among(points: Points, stations: list[str], spec: Spec) -> Reference:
    """Counted among the points. Changes in a driver, and what those explain, do not end it."""
    n, infer = len(points), spec.method == "auto" and not spec.subgroup
    plain, follows = Adjusting(points, habits_of(points, stations, spec, infer=infer)), spec.follow
    if follows is None:
        follows = may_follow(spec, n, len(stations)) and plain.never_settles(np.arange(n))
    if follows:
        last = max(n // _FOLLOWED_FROM, min(n, LEAST_ROWS))
        reason = "the plant never settles, so these are only where the baseline starts to learn"
        return Reference(
            1,
            last,
            "the baseline starts to learn from these" if spec.follow else reason,
            follows=True,
        )
    # A driver's curve over the whole file would take in a fault that comes with a change of it.
    values = plain.for_fixed(np.arange(-(-n // 2)), DEFAULT_ALPHA).points.values
    assert isinstance(values, pl.DataFrame)
    judged = [values[one.name] for one in plain.habits if not (one.role.drives or one.roams)]
    return _steady(
        pl.DataFrame(judged) if judged else values, any_width=spec.method in ("auto", "pca")
    )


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
    n, p = values.height, sum(bool(column.min() != column.max()) for column in values)
    p = min(p, max(30, n // 4)) if any_width else p
    if n // 2 < max(25, 1.5 * p + 10):
        return Reference(
            1, n, "the file is too short to split, so this is a Phase I study of all its rows"
        )
    shortest = max(p + 10, 20, n // 25)
    stride = -(-n // _JUDGED_ROWS)
    x, shortest = values.gather_every(stride).to_numpy(), -(-shortest // stride)

    def rows_of(stretch: Stretch) -> tuple[int, int]:
        return stretch.start * stride + 1, min(
            n, stretch.stop * stride, stretch.start * stride + n // 2
        )

    stretch = earliest_steady(x, shortest)
    if not stretch.steady:
        return Reference(
            *rows_of(stretch), "the earliest rows, as the readings drift from the start"
        )
    skipped = ", after an unsettled start" if stretch.start else ""
    if (stretch.stop - stretch.start) * stride > n // 2:
        reason = (
            "the earliest steady half of the file"
            if skipped
            else "the first half of the file, which is steady"
        )
        return Reference(*rows_of(stretch), reason + skipped)
    reason = f"the earliest steady stretch{skipped}, ending before the first lasting change"
    later = steady_after(x, stretch, shortest)
    if later is None or later.stop - later.start < stretch.stop - stretch.start:
        return Reference(*rows_of(stretch), reason)
    if later.start <= _ODD_START * len(x) and later.stop - later.start > len(x) / 4:
        reason = "the first long steady stretch, as the few rows before it are unlike the rest"
        return Reference(*rows_of(later), reason, other=rows_of(stretch))
    return Reference(*rows_of(stretch), reason, other=rows_of(later))
