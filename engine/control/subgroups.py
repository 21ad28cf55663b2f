"""Rows into subgroup means. A subgroup is a run of rows with the same label."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from engine.control.points import Points
from engine.reading.time.times import zone_of
from engine.stats.arrays import Floats, Ints


@dataclass(frozen=True, eq=False)
class Pending:
    """The rows of the last subgroup so far, which the next batch may continue."""

    values: Floats
    first_row: int
    group: str | None
    time: int | None  # of the first row, in microseconds
    zone: str | None


def starts_of(groups: pl.Series) -> Ints:
    changed = groups.ne_missing(groups.shift()).to_numpy(writable=True)
    changed[:1] = True
    return np.flatnonzero(changed)


def means(points: Points) -> Points:
    """One point per subgroup.

    T² is exact only if every mean rests on the same rows. So a subgroup with gaps uses either its
    complete rows or its complete stations, whichever keeps more readings.
    """
    assert points.groups is not None
    x, starts = points.finite(), starts_of(points.groups)
    lengths = np.diff(starts, append=len(x))
    present = ~np.isnan(x)

    def total(values: Floats) -> Floats:
        return np.add.reduceat(values, starts, axis=0)

    counts, filled = total(1.0 * present), 1.0 * present.any(axis=1)
    complete = 1.0 * (present == np.repeat(counts > 0, lengths, axis=0)).all(axis=1) * filled
    full = counts == total(filled)[:, None]
    by_rows = total(complete) * (counts > 0).sum(axis=1) >= total(filled) * full.sum(axis=1)
    used = np.where(np.repeat(by_rows, lengths), complete, filled)
    sizes = total(used)
    mean = total(np.where(used[:, None] > 0, x, 0.0)) / np.maximum(sizes, 1)[:, None]
    mean[sizes == 0] = np.nan
    return replace(
        points[starts],
        values=mean,
        sizes=np.maximum(sizes, 1).astype(np.int64),
        last_rows=points.rows[starts + lengths - 1],
        phase_one=None
        if points.phase_one is None
        else np.logical_or.reduceat(points.phase_one, starts),
    )


def resumed(pending: Pending | None, points: Points) -> Points:
    """The pending rows followed by the new ones."""
    if pending is None:
        return points
    assert points.groups is not None
    n = len(pending.values)
    time = None
    if pending.time is not None:
        time = pl.Series([pending.time] * n).cast(pl.Datetime("us", pending.zone))
        time = time if points.time is None else time.append(points.time)
    return Points(
        np.vstack([pending.values, points.block()]),
        np.append(pending.first_row + np.arange(n), points.rows),
        time,
        pl.Series([pending.group] * n, dtype=pl.String).append(points.groups),
    )


def hold_back(points: Points, size: int | None) -> tuple[Points, Pending | None]:
    """The finished subgroups' rows, and the last subgroup unless it has reached a fixed `size`."""
    assert points.groups is not None
    if size and points.rows[-1] % size == 0:
        return points, None
    last, time = int(starts_of(points.groups)[-1]), points.time
    return points[:last], Pending(
        points[last:].finite(),
        int(points.rows[last]),
        points.groups[last],
        None if time is None else time.dt.epoch("us")[last],
        None if time is None else zone_of(time),
    )
