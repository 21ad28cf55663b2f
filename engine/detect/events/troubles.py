"""The rows of a look in which new trouble begins, by each of the ways that it can."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from engine.control.checks.drift import STRONG_ROWS
from engine.detect.events import slow
from engine.detect.events.fault import Fault
from engine.detect.events.look import Look
from engine.detect.events.onsets import Onset, Onsets
from engine.detect.events.runs import Run
from engine.detect.events.spell import Course
from engine.detect.events.tally import ALL, Sum
from engine.detect.events.window import LATELY
from engine.stats.arrays import Ints, Mask

_LEAP, _LEAP_IN_UPSET = 2.0, 10.0  # times a station's largest step: such a step is another fault

Courses = list[tuple[Fault, Course]]
Trouble = tuple[Mask, Callable[[Onsets], list[Onset]]]  # the rows it begins in, and its onsets


@dataclass(frozen=True, eq=False)
class Troubles:
    look: Look
    courses: Courses  # of the look's spells
    slow_sums: slow.SlowSums | None  # before its first row
    cooling: Mapping[int, int]  # these two as in `Track`
    quiet_until: int
    earliest: Callable[[int], int]  # the first row in which a station's next spell can start

    def in_order(self) -> list[Trouble]:
        """As they are tried in one row; `Look.settled` relies on red rows being second."""
        found = [self._runs(), self._red_rows(), self._leaps()]
        if self.look.drifting:
            found += [self._outgrowths(), self._drifts(), self._slow_drifts()]
        return found

    @cached_property
    def slow_course(self) -> tuple[Ints, Ints]:
        """The look's points at which the slow sums take a value, and the sums after each."""
        look, drift = self.look, self.look.window.chart.drift
        assert look.drifting and drift and self.slow_sums
        at = np.flatnonzero(look.numbers % slow.EVERY == 0)
        apart = look.drifting.apart[STRONG_ROWS - 1 + at]
        apart[:, slice(None) if look.in_upset else look.unheeded] = np.nan
        apart[np.isnan(look.window.x[look.start + at, : apart.shape[1]])] = np.nan
        for j, until in self.cooling.items():
            if j != ALL and until > look.numbers[0]:
                apart[look.numbers[at] < until, j] = np.nan
        return at, self.slow_sums.course(drift, apart)

    def _runs(self) -> Trouble:
        """A station has been stuck or silent for too long."""
        look = self.look
        known = {(spell.tally.run, spell.tally.station) for spell in look.spells}
        rows, raised = np.zeros(len(look), dtype=bool), []
        for one in look.window.runs:
            seen = (one.run.kind, one.run.station) in known or one.run.station in look.idle
            if one.stop > look.start and one.first < look.stop and not seen:
                rows[max(0, one.first - look.start)] = True
                raised.append(one)

        def onsets(make: Onsets) -> list[Onset]:
            together: dict[object, list[Run]] = {}
            for run in (one.run for one in raised if one.first <= make.at):
                together.setdefault((run.kind, run.start), []).append(run)
            return list(map(make.of_run, together.values()))

        return rows, onsets

    def _red_rows(self) -> Trouble:
        """A row is out of control, and the stations aside do not account for that."""
        look = self.look
        rows = look.rest > 1
        if not look.aside.size and not look.whole:
            rows = rows | (look.red & (look.numbers >= self.quiet_until))
        for _, one in self.courses:
            if one.spell is look.whole:  # look for a culprit again whenever its rows have doubled
                count = one.sums[:, Sum.RED].astype(np.int64)
                rows = (one.red & (count & (count - 1) == 0)) | look.abrupt

        def onsets(make: Onsets) -> list[Onset]:
            i, window = make.at - look.start, look.window
            since = make.at if look.alone[i] else window.reach(make.at, LATELY - 1)
            if look.whole and not look.abrupt[i]:
                since = window.reach(make.at, min(LATELY - 1, look.numbers[i] - look.whole.raised))
            onset = make.of_red_row(since)
            return [] if look.whole and onset.first.station == ALL else [onset]

        return rows, onsets

    def _leaps(self) -> Trouble:
        """A station that is off already leaps further."""
        look = self.look
        factor = _LEAP_IN_UPSET if any(fault.is_upset for fault in look.faults) else _LEAP
        leaps = [
            (one, one.leaps(factor, look.off_limit))
            for _, one in self.courses
            if one.signs.alone.any()
        ]

        def onsets(make: Onsets) -> list[Onset]:
            i = make.at - look.start
            leaping = [
                (
                    replace(one.spell, last=one.residuals[i - 1]) if i else one.spell,
                    one.residuals[i],
                )
                for one, rows in leaps
                if rows[i]
            ]
            return [make.of_leap(leaping)]

        return np.any([np.zeros(len(look), dtype=bool), *(rows for _, rows in leaps)], 0), onsets

    def _outgrowths(self) -> Trouble:
        """A station with a small lasting bias goes far beyond it, in no single leap."""
        look = self.look
        upset = any(fault.is_upset for fault in look.faults)
        grown = [] if upset else [(one, one.outgrowths()) for _, one in self.courses]

        def onsets(make: Onsets) -> list[Onset]:
            i = make.at - look.start
            growing = [
                (replace(one.spell, last=one.means[i]), one.residuals[i])
                for one, rows in grown
                if rows[i]
            ]
            return [make.of_leap(growing)]

        return np.any([np.zeros(len(look), dtype=bool), *(rows for _, rows in grown)], 0), onsets

    def _drifts(self) -> Trouble:
        """A smoothed reading, or those of many stations, stay beyond their limit."""
        look = self.look
        assert look.drifting
        ratios = np.column_stack([look.drifting.ratios, look.drifting.many])
        ratios[:, look.unheeded] = 0.0
        if look.whole:
            ratios[:, slice(None) if look.in_upset else ALL] = 0.0
        columns = np.flatnonzero((np.abs(ratios) > 1).any(axis=0))
        stations = np.where(columns == ratios.shape[1] - 1, ALL, columns).tolist()
        lagged = np.stack([ratios[k : k + len(look), columns] for k in range(STRONG_ROWS)])
        beyond = np.maximum(lagged.min(axis=0), -lagged.max(axis=0))
        for k, j in enumerate(stations):
            beyond[look.numbers < self.cooling.get(j, 0), k] = 0.0
            if j != ALL:
                beyond[np.isnan(look.window.x[look.start : look.stop, j]), k] = 0.0

        def onsets(make: Onsets) -> list[Onset]:
            j = stations[beyond[make.at - look.start].argmax()]
            return [make.of_drift(j, self.earliest(j))]

        return (beyond > 1).any(axis=1), onsets

    def _slow_drifts(self) -> Trouble:
        """A small bias has added up."""
        look = self.look
        drift, rows = look.window.chart.drift, np.zeros(len(look), dtype=bool)
        assert drift
        at, sums = self.slow_course
        shares = sums / slow.limits(drift)
        shares[:, :, look.unheeded] = 0.0
        shares *= not look.in_upset
        rows[at] = (shares > 1).any(axis=(1, 2))

        def onsets(make: Onsets) -> list[Onset]:
            # Its neighbours have added up its shadow; the largest MYT term tells which is which.
            now = shares[at.searchsorted(make.at - look.start)]
            terms = (now > 0.5) * make.slow.means(drift) * drift.usual.sds[: now.shape[1]]
            terms *= drift.usual.spill.weights
            low, j = map(int, np.unravel_index(terms.argmax(), terms.shape))
            return [make.of_drift(j, self.earliest(j), side=-1.0 if low else 1.0)]

        return rows, onsets
