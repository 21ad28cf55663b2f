"""Which rows of a batch are stored already, as they are or before a correction.

A row is known by its time and its readings together, so a time that comes again is no copy by
itself. Rows of one origin are never copies of each other.
"""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from engine.stats.arrays import Floats, Ints, Mask
from engine.workspace.history import Stored

_COMPARABLE = 8  # rows; fewer may rise and fall together by chance
_ALIKE = 0.2  # of a station's own steps, by which those of a corrected copy differ at most
_DISTINCT = 0.99  # share of rows that are unlike all others, for readings alone to identify a row
_SURE_RUN = 20  # rows that do not repeat in the same order by chance


@dataclass(frozen=True, eq=False)
class Match:
    """For each row of a batch, the position of the stored row that it stands for, or -1."""

    copies: Ints
    revisions: Ints  # with other readings
    restamped: Mask  # new rows with the time of a stored one

    @classmethod
    def none(cls, rows: int) -> "Match":
        return cls(np.full(rows, -1), np.full(rows, -1), np.zeros(rows, dtype=bool))

    @property
    def known(self) -> Mask:
        return (self.copies >= 0) | (self.revisions >= 0)


def stored_values(stored: Stored, stations: list[str], x: Floats) -> tuple[Floats, Floats]:
    """The stored readings and `x`, in the stations that the baselines of both have."""
    shared = [j for j, name in enumerate(stations) if name in stored.values.columns]
    names = [stations[j] for j in shared]
    return pl.DataFrame([stored.values[name] for name in names]).to_numpy(), x[:, shared]


def by_identity(old: Floats, old_times: Ints, new: Floats, times: Ints) -> Match:
    """Copies have the same time and readings; revisions stand in a stored row's place among them.

    Rows that only share their times with stored ones, as after a clock went back, are neither.
    """
    old_ids, ids = _identities(old, old_times, new, times)
    copies = _paired(ids[:, None], old_ids[:, None])
    matched = np.zeros(len(old), dtype=bool)
    matched[copies[copies >= 0]] = True
    # A place is a time, and the last stored row before it that both have.
    old_places = np.maximum.accumulate(np.where(matched, np.arange(len(old)), -1))
    places = np.maximum.accumulate(copies)
    left, old_left = np.flatnonzero(copies < 0), np.flatnonzero(~matched)
    found = _paired(np.c_[times, places][left], np.c_[old_times, old_places][old_left])
    at, partners = left[found >= 0], old_left[found[found >= 0]]
    revisions, restamped = np.full(len(new), -1), np.zeros(len(new), dtype=bool)
    before, after, is_telling = old[partners], new[at], _is_distinct(old)
    if (
        matched.sum() >= len(at)
        or _move_together(before, after)
        or (is_telling and matched.any() and 2 * (before == after).any(axis=1).sum() > len(at))
    ):
        revisions[at] = partners
    else:
        restamped[at] = True
        if not is_telling and len(at) >= _COMPARABLE:  # coarse readings recur by chance
            copies = np.full(len(new), -1)
    return Match(copies, revisions, restamped)


def by_position(old: Floats, new: Floats) -> Match:
    """For a file without times that was written anew, and may begin with its old rows."""
    untimed = np.zeros(len(old), np.int64), np.zeros(len(new), np.int64)
    if len(old) >= _SURE_RUN and _is_distinct(old):
        return by_identity(old, untimed[0], new, untimed[1])
    old_ids, ids = _identities(old, untimed[0], new, untimed[1])
    copies = np.full(len(new), -1)
    for start in np.flatnonzero(old_ids == ids[0]).tolist():
        run = min(len(old) - start, len(new))
        reaches_the_end = start + run == len(old)
        probe = min(run, _SURE_RUN)  # most starts fail at once
        if (
            (reaches_the_end or run >= _SURE_RUN)
            and np.array_equal(old_ids[start : start + probe], ids[:probe])
            and np.array_equal(old_ids[start : start + run], ids[:run])
        ):
            copies[:run] = start + np.arange(run)
            break
    return replace(Match.none(len(new)), copies=copies)


def by_instant(old: Floats, old_times: Ints, new: Floats, times: Ints, again: Mask) -> Match:
    """For rows made of single readings, of which an instant has one; a copy may lack readings.

    `again` marks those in the second pass of a repeated hour, which has a row of its own.
    """
    order = np.argsort(old_times, kind="stable")
    first, end = (np.searchsorted(old_times[order], times, side) for side in ("left", "right"))
    known = end - first > again
    ends = order[np.minimum(first, len(old) - 1)], order[end - 1]
    same = [((old[at] == new) | np.isnan(new)).all(axis=1) for at in ends]
    copies = np.select([known & same[0], known & same[1]], ends, -1)
    revisions = np.where(known & (copies < 0), np.where(again, ends[1], ends[0]), -1)
    return Match(copies, revisions, np.zeros(len(new), dtype=bool))


def _is_distinct(x: Floats) -> bool:
    return bool(pl.DataFrame(x, orient="row").n_unique() >= _DISTINCT * len(x))


def _identities(old: Floats, old_times: Ints, new: Floats, times: Ints) -> tuple[Ints, Ints]:
    """A number for each distinct pair of a time and its readings, on both sides."""
    bits = (np.nan_to_num(np.vstack([old, new]), nan=np.inf) + 0.0).view(np.int64)
    rows = np.ascontiguousarray(np.c_[np.append(old_times, times), bits])
    ids = np.unique(rows.view(f"V{rows.shape[1] * 8}").ravel(), return_inverse=True)[1]
    return ids[: len(old)], ids[len(old) :]


def _paired(keys: Ints, others: Ints) -> Ints:
    """For the k-th row with some keys (n, m), the position of the k-th of the `others`, or -1."""
    names = [str(j) for j in range(keys.shape[1])]
    left, right = (
        pl.DataFrame(side, dict.fromkeys(names, pl.Int64), orient="row").with_columns(
            k=pl.int_range(pl.len()).over(names)
        )
        for side in (keys, others)
    )
    joined = left.join(right.with_row_index(), [*names, "k"], "left", maintain_order="left")
    return joined["index"].cast(pl.Int64).fill_null(-1).to_numpy()


def _move_together(old: Floats, new: Floats) -> bool:
    """Whether most stations rise and fall alike in both, as after a change of offset or digits."""
    if len(old) < _COMPARABLE:
        return False
    own, apart = (
        pl.DataFrame(np.diff(x, axis=0), nan_to_null=True, orient="row").std().to_numpy()[0]
        for x in (old, new - old)
    )
    # The steps of a counter vary by rounding alone.
    moving = own > 1e-9 * np.abs(np.nan_to_num(old)).max(axis=0)
    return bool(moving.any() and 2 * (apart < _ALIKE * own)[moving].sum() >= moving.sum())
