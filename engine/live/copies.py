"""Which rows of a batch are stored already, as they are or before a correction.

A row is known by its time and its readings together, so a time that comes again is no copy by
itself. Where readings are coarse, it also takes the rows around it.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from engine.live import likeness
from engine.stats.arrays import Floats, Ints, Mask

_SURE_RUN = 20  # coarse rows that do not repeat in the same order by chance
_MOSTLY = 0.8  # share of a corrected export's coarse rows that are as they were


@dataclass(frozen=True, eq=False)
class Match:
    """For each row of a batch, the position of the stored row that it stands for, or -1."""

    copies: Ints
    revisions: Ints  # with other readings
    restamped: Mask  # new rows with the time of a stored one

    @classmethod
    def none(cls, rows: int) -> Match:
        return cls(np.full(rows, -1), np.full(rows, -1), np.zeros(rows, dtype=bool))

    @property
    def partners(self) -> Ints:
        return np.maximum(self.copies, self.revisions)

    @property
    def known(self) -> Mask:
        return self.partners >= 0


@dataclass(frozen=True, eq=False)
class Comparison:
    """Stored readings and new ones (n, p), with their times; those are all 0 if there are none."""

    old: Floats
    old_times: Ints
    new: Floats
    times: Ints
    widths: Floats  # of each station's usual range

    @cached_property
    def is_coarse(self) -> bool:
        return likeness.is_coarse(self.old, self.widths)

    def by_identity(self) -> Match:
        """Copies are equal in time and readings; revisions take a stored row's place among them.

        Rows that only share their times with stored ones, as after a clock went back, are neither.
        """
        old_ids, ids = self._identities
        copies = _paired(ids[:, None], old_ids[:, None])
        matched = np.zeros(len(old_ids), dtype=bool)
        matched[copies[copies >= 0]] = True
        # A place is a time, and the last stored row before it that both have.
        old_places = np.maximum.accumulate(np.where(matched, np.arange(len(old_ids)), -1))
        places = np.maximum.accumulate(copies)
        left, old_left = np.flatnonzero(copies < 0), np.flatnonzero(~matched)
        found = _paired(
            np.c_[self.times, places][left], np.c_[self.old_times, old_places][old_left]
        )
        at, partners = left[found >= 0], old_left[found[found >= 0]]
        match = replace(Match.none(len(ids)), copies=copies)
        if matched.sum() >= len(at) or likeness.are_versions(
            self.old[partners], self.new[at], self.widths
        ):
            match.revisions[at] = partners
            return match
        if self.is_coarse and len(at) >= likeness.COMPARABLE:  # the copies are chance
            match = Match.none(len(ids))
        match.restamped[at] = True
        return match

    def in_sequence(self) -> Match:
        """The new rows begin with the last stored ones, or with a long run of them; or end so."""
        (old_ids, ids), match = self._identities, Match.none(len(self.new))
        at = np.arange(min(len(old_ids), len(ids)))
        if self._is_exported_again(len(at)):
            same = old_ids[at] == ids[at]
            match.copies[at[same]], match.revisions[at[~same]] = at[same], at[~same]
            return match
        for start in np.flatnonzero(old_ids == ids[0]).tolist():
            run = min(len(old_ids) - start, len(ids))
            probe = min(run, _SURE_RUN)  # most starts fail at once
            if (
                (start + run == len(old_ids) or run >= _SURE_RUN)
                and np.array_equal(old_ids[start : start + probe], ids[:probe])
                and np.array_equal(old_ids[start : start + run], ids[:run])
            ):
                match.copies[:run] = start + np.arange(run)
                return match
        if len(at) >= likeness.COMPARABLE and np.array_equal(old_ids, ids[-len(at) :]):
            match.copies[-len(at) :] = at  # it runs from newest to oldest
        return match

    def _is_exported_again(self, rows: int) -> bool:
        """Whether the first rows of both are the same ones, though some were corrected."""
        old, new = self.old[:rows], self.new[:rows]
        if rows < likeness.COMPARABLE or (self.old_times[:rows] != self.times[:rows]).any():
            return False
        # Rows at the usual readings agree anyway.
        usual = np.median(np.nan_to_num(old), axis=0)
        telling = ((np.nan_to_num(old) != usual) | (np.nan_to_num(new) != usual)).any(axis=1)
        old_ids, ids = self._identities
        same = (old_ids[:rows] == ids[:rows])[telling]
        mostly = len(same) >= likeness.COMPARABLE and same.mean() >= _MOSTLY
        return bool(mostly) or likeness.are_versions(old, new, self.widths)

    def by_instant(self, again: Mask) -> Match:
        """For rows made of single readings, of which an instant has one; a copy may lack readings.

        `again` marks those in the second pass of a repeated hour, which has a row of its own.
        """
        order = np.argsort(self.old_times, kind="stable")
        first, end = (
            np.searchsorted(self.old_times[order], self.times, side) for side in ("left", "right")
        )
        known = end - first > again
        ends = order[np.minimum(first, len(order) - 1)], order[end - 1]
        same = [((self.old[at] == self.new) | np.isnan(self.new)).all(axis=1) for at in ends]
        copies = np.select([known & same[0], known & same[1]], ends, -1)
        revisions = np.where(known & (copies < 0), np.where(again, ends[1], ends[0]), -1)
        return Match(copies, revisions, np.zeros(len(copies), dtype=bool))

    @cached_property
    def _identities(self) -> tuple[Ints, Ints]:
        """A number for each distinct pair of a time and its readings, on both sides."""
        bits = (np.nan_to_num(np.vstack([self.old, self.new]), nan=np.inf) + 0.0).view(np.int64)
        rows = np.ascontiguousarray(np.c_[np.append(self.old_times, self.times), bits])
        ids = np.unique(rows.view(f"V{rows.shape[1] * 8}").ravel(), return_inverse=True)[1]
        return ids[: len(self.old)], ids[len(self.old) :]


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
