"""Of the rows that a source gave, those to store; and an incident for each kind of the others."""

import time
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from engine import words
from engine.baseline.baseline import Baseline
from engine.control.pauses import LONG_STEP
from engine.control.points import label
from engine.live import likeness
from engine.live.copies import Comparison, Match
from engine.live.incident import Incident, left_out, reset
from engine.live.intake.clock import is_future
from engine.live.intake.intake import Rows
from engine.live.sources.poller import Batch
from engine.reading import Table
from engine.reading.time.autumn import is_put_back
from engine.reading.time.ordering import micros, typical_step
from engine.stats.arrays import Ints, Mask
from engine.workspace.events import LOST
from engine.workspace.history import History, Stored
from engine.workspace.monitors import Monitor, Progress

_LONE = 3  # fewer rows than this, far ahead of the next one, had a wrong stamp
_OUTLYING = 100  # so had more, if they lie this many times their own span ahead
_RECENT = 500  # rows that show how a source steps in time
_REPLACED = (
    "The file was replaced while no watcher ran, and the old one was not found. It has no times, "
    "so rows that the old one got meanwhile cannot be counted."
)


@dataclass(frozen=True, eq=False)
class Admitted:
    table: Table
    incidents: list[Incident]
    late: int = 0  # how many of its first rows are older than rows stored before
    newest: int | None = None  # the time before these rows that they go on from
    claimed: list[int] = field(default_factory=list)  # stored rows that are now of its origin


@dataclass(frozen=True, eq=False)
class Admission:
    """For the batch that comes to a monitor with that `progress`."""

    history: History
    monitor: Monitor
    baseline: Baseline
    progress: Progress
    batch: Batch

    def of(self, rows: Rows) -> Admitted:
        table, newest = rows.table, self.progress.newest
        assert table is not None
        if table.time is None:
            return self._untimed(table)
        times = micros(table.time)
        match, claimed, incidents = self._matched(rows, table, times)
        forgotten = self._forgotten(times, match)
        if not match.known.any():
            if forgotten.any() and not self.batch.replaces:
                why = "from before the readings that are still kept, as they may be copies."
                incidents.append(left_out("old", why, times[forgotten].tolist()))
            incidents += self._hole(int(times[0]))
        if not len(kept := np.flatnonzero(~(match.known | forgotten))):
            return Admitted(table[:0], incidents, 0, newest, claimed)
        if newest is not None and self._starts_anew(int(times[kept[0]]), newest):
            newest = None
        late = 0 if newest is None else int(np.cumprod(times[kept] < newest).sum())
        if match.restamped[kept[:late]].any():
            sentence = (
                f"Rows came for times that have rows already, from {_moment(table, kept[0])}, as "
                "after a clock is set back. Their readings are unlike those, so both are stored."
            )
            incidents.append(reset("clock", sentence))
        new = table[kept] if len(kept) < len(table) else table
        return Admitted(new, incidents, late, newest, claimed)

    def _matched(
        self, rows: Rows, table: Table, times: Ints
    ) -> tuple[Match, list[int], list[Incident]]:
        """With the stored rows that it claims, and any incident of corrections."""
        first, last = int(times.min()), int(times.max())
        own = None if rows.pivoted else self.batch.origin
        if not (stored := self.history.between_times(self.monitor, first, last, own)):
            return Match.none(len(table)), [], []
        compared = self._compared(stored, table, times)
        again = np.zeros(len(table), dtype=bool) if rows.again is None else rows.again
        if rows.pivoted:
            match = compared.by_instant(again)
            return match, [], self._revisions(stored, table, compared, match)
        match = self._of_coarse(stored, table, compared, again) or compared.by_identity()
        # More rows with its last time may follow, and are not copies of the same ones.
        claimed = stored.rows[match.partners[match.known & (times == last)]].tolist()
        return match, claimed, self._revisions(stored, table, compared, match)

    def _of_coarse(
        self, stored: Stored, table: Table, compared: Comparison, again: Mask
    ) -> Match | None:
        """Where coarse readings have to come in sequence to be copies; else None.

        That is where their times may well come again: in autumn, and where rows share a stamp.
        """
        if not compared.is_coarse:
            return None
        match, times = compared.in_sequence(), compared.times
        copies = compared.new[match.known]
        if len(copies) >= likeness.COMPARABLE and len(np.unique(np.nan_to_num(copies), axis=0)) > 1:
            return match
        labels = stored.labels(int(match.partners[0]))
        relabelled = any(
            label(table[:1], name, "compare")[0] != text
            for name, text in labels.items()
            if name in table.labels.columns
        )
        newest = self.progress.newest
        shared = max(np.sum(own == newest) for own in (times, stored.times)) > 1
        recurring = again | ((times == newest) & (shared or relabelled))
        if not recurring[np.isin(times, stored.times)].all():
            return None
        if self.batch.replaces and not (relabelled or again.any()) and match.known.any():
            return match
        return Match.none(len(table))

    def _untimed(self, table: Table) -> Admitted:
        batch = self.batch
        stored = batch.replaces and self.history.between_rows(
            self.monitor, *batch.replaces, batch.origin
        )
        if not stored:
            return Admitted(table, [])
        compared = self._compared(stored, table, np.zeros(len(table), np.int64))
        match = compared.in_sequence() if compared.is_coarse else compared.by_identity()
        if not match.known.any():
            return Admitted(table, [reset("replaced", _REPLACED)] if batch.unobserved else [])
        incidents = self._revisions(stored, table, compared, match)
        reached = int(stored.rows[match.partners.max()])
        return Admitted(table[np.flatnonzero(~match.known)], incidents, claimed=[reached])

    def _shared(self, stored: Stored) -> list[str]:
        """The stations that the baselines of those readings have too."""
        return [name for name in self.baseline.stations if name in stored.values.columns]

    def _compared(self, stored: Stored, table: Table, times: Ints) -> Comparison:
        names, ranges = self._shared(stored), likeness.usual_ranges(self.baseline)
        new = self.baseline.rows_of(table).finite()
        return Comparison(
            pl.DataFrame([stored.values[name] for name in names]).to_numpy(),
            stored.times,
            new[:, np.isin(self.baseline.stations, names)],
            times,
            np.array([ranges[name][1] - ranges[name][0] for name in names]),
        )

    def _revisions(
        self, stored: Stored, table: Table, compared: Comparison, match: Match
    ) -> list[Incident]:
        if not len(at := np.flatnonzero(match.revisions >= 0)):
            return []
        before, after = compared.old[match.revisions[at]], compared.new[at]
        differs = ~np.isnan(after) & (before != after)
        names = [n for n, own in zip(self._shared(stored), differs.any(axis=0), strict=True) if own]
        where = f" in {words.names(names, 3)}" if names else ""
        rows = zip(compared.times[at].tolist(), after.tolist(), strict=True)
        example = "" if table.time is None else f", such as at {_moment(table, at[0])}"
        if names and np.isnan(before[differs]).all():
            why = f"that came{where} after their instants were stored without them{example}."
            return [left_out("behind", why, rows)]
        why = f"that came again with other readings{where}{example}. The first version stays."
        return [left_out("revised", why, rows)]

    def _forgotten(self, times: Ints, match: Match) -> Mask:
        """The rows that cannot be compared, as those of their time are past the retention."""
        none, newest = np.zeros(len(times), dtype=bool), self.progress.newest
        if newest is None or times.min() > newest:
            return none
        if (until := self.history.forgotten_until(self.monitor)) is None:
            return none
        before_a_copy = np.logical_or.accumulate(match.copies[::-1] >= 0)[::-1]
        older = (times < min(until, newest)) | ((times == until) & before_a_copy)
        return older & ~match.known

    def _hole(self, first: int) -> list[Incident]:
        """If a file that took another's place starts later than the source's steps explain."""
        newest, last, pauses = self.progress.newest, self.progress.rows, self.baseline.pauses
        if not self.batch.succeeds or newest is None:
            return []
        recent = self.history.between_rows(self.monitor, last - _RECENT, last, self.batch.origin)
        if not (usual := typical_step(recent.times)):
            return []
        step = first - newest
        if step <= np.diff(recent.times).max() or (rows := round(step / usual) - 1) < 1:
            return []
        if pauses and step > LONG_STEP * pauses.step and not len(pauses.unusual(np.array([step]))):
            return []
        return [Incident(LOST, "replaced", _missed, rows)]

    def _starts_anew(self, first: int, newest: int) -> bool:
        """Whether the clock went back to `first`, or `newest` was wrong. Else it is late."""
        if first >= newest:
            return False
        step, now = self.baseline.pauses.step if self.baseline.pauses else 0, time.time()
        if is_put_back(newest, first, step) or is_future(newest, now) > is_future(first, now):
            return True
        if newest - first <= LONG_STEP * step:
            return False
        later = self.history.count_later(self.monitor, first, _RECENT)
        return later < _LONE or (later < _RECENT and 0 < _OUTLYING * later * step < newest - first)


def _missed(rows: int) -> str:
    return (
        f"Missed about {words.count(rows, 'row')}, going by the times: the file was replaced, and "
        "no earlier version with them was found."
    )


def _moment(table: Table, at: np.integer) -> str:
    assert table.time is not None
    return words.moment(table.time[int(at)])
