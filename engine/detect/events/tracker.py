"""Following a chart's faults through its points.

While the same stations are set aside, many points are looked at in one go. That holds up to the
first in which trouble begins or a spell changes; the next look starts there. No decision rests on
a later point, so the result is that of taking the points one by one.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from engine.control.chart import Chart, Judged, Memories
from engine.control.checks.drift import STRONG_ROWS
from engine.control.checks.row_check import Standing
from engine.control.points import Points
from engine.control.spec import Spec
from engine.detect.events import slow
from engine.detect.events.adoption import adopted
from engine.detect.events.belonging import belonging, own_tally, parted
from engine.detect.events.fault import LEAST_REST, MOST_REST, Fault, joined
from engine.detect.events.look import Look, term_limit
from engine.detect.events.onsets import Onset, Onsets
from engine.detect.events.runs import Run
from engine.detect.events.spell import Course, Spell, course
from engine.detect.events.tally import ALL, Sum
from engine.detect.events.track import Track
from engine.detect.events.window import LATELY, Recent, Window, window_of
from engine.stats.arrays import Floats, Ints, Mask
from engine.stats.gaussian.suspects import MOST_SUSPECTS

_COOLING = 15  # points, in which the drift check's average falls to a thirtieth
_LEAP, _LEAP_IN_UPSET = 2.0, 10.0  # times a station's largest step: such a step is another fault
_FIRST_LOOK, _GROWTH = 32, 4  # points; a look grows for as long as nothing happens

Courses = list[tuple[Fault, Course]]
Trouble = tuple[Mask, Callable[[Onsets], list[Onset]]]  # the rows it begins in, and its onsets


def tracked(
    chart: Chart, points: Points, judged: Judged, before: Track, spec: Spec
) -> tuple[list[Fault], Track]:
    """The faults that are over for good after these points, and the chart's next track."""
    if before.inherited:
        before = replace(before, faults=adopted(chart, before, spec), inherited=[])
    tracker, done = _Tracker(chart, before, spec), 0
    recent, runs = before.recent or Recent.none(chart), before.runs
    memories: Memories = before.memories
    for chunk in points.chunks():
        at = slice(done, done + len(chunk))
        standing = Standing(*(values[at] for values in vars(judged.standing).values()))
        window, memories, runs = window_of(
            chart, chunk, judged.scores[at], standing, recent, before.seen + done, memories, runs
        )
        tracker.follow(window)
        recent, done = window.recent, at.stop
    tracker.retire(before.seen + done)
    of_health = {
        name: memories[name] for name in memories if chart.parts[name] in chart.station_checks
    }
    after = Track(
        {**judged.memories, **of_health},
        before.seen + done,
        before.last_point,
        recent if len(recent.rows) else None,
        tracker.faults,
        runs,
        tracker.slow,
        [(j, until) for j, until in tracker.cooling.items() if until > before.seen + done],
        tracker.quiet_until,
    )
    return tracker.over, after


class _Tracker:
    def __init__(self, chart: Chart, track: Track, spec: Spec):
        self.faults, self.over = [fault.copy() for fault in track.faults], list[Fault]()
        self.slow = track.slow
        if chart.drift and not self.slow:
            self.slow = slow.SlowSums.none(len(chart.model.stations))
        self.cooling, self.quiet_until = dict(track.cooling), track.quiet_until
        self._chart, self._off_delay, self._width = chart, spec.off_delay, _FIRST_LOOK
        self._idle = {j for j, name in enumerate(chart.stations) if name in spec.out_of_service}
        self._off_limit = term_limit(chart, chart.alpha)

    def follow(self, window: Window) -> None:
        at, tried = window.first, 0  # how many kinds of trouble the point `at` has been tried for
        while at < len(window):
            going = [fault for fault in self.faults if fault.spells]
            stop = min(len(window), at + self._width)
            if not going:  # then nothing is gained by looking past a red row
                stop = at + 1 + _first(window.red[at : stop - 1])
            look = Look(window, at, stop, going, self._idle, self._off_limit, settled=tried > 1)
            courses = [
                (fault, course(spell, look.signs(fault, spell), window.zero + at, self._off_delay))
                for fault in going
                for spell in fault.spells
            ]
            sums = self._slow_course(look)
            troubles = self._troubles(look, courses, sums)
            begins = [_first(rows, skip=k < tried) for k, (rows, _) in enumerate(troubles)]
            change = min(
                (_first(one.over | one.confirmed) for _, one in courses), default=len(look)
            )
            kind = int(np.argmin(begins))
            rows = min(begins[kind], change + 1)
            if rows:
                self._advance(look, courses, sums, rows)
            at, tried = at + rows, 0 if rows else tried
            if rows > change:
                self._settle(look, courses, at - 1)
            elif rows < len(look):
                self.retire(window.zero + at)
                crowded = any(fault.is_notable(self._chart) for fault in self.faults)
                for onset in troubles[kind][1](Onsets(look, at, self._off_delay, crowded)):
                    for part in parted(onset, self.faults):
                        self._begin(part, window, at)
                tried, self._width = kind + 1, _FIRST_LOOK
            if at >= stop:
                self._width = min(self._width * _GROWTH, len(window) + _FIRST_LOOK)

    def retire(self, point: int) -> None:
        """Put away the faults that can no longer come back in that point."""
        over = [one for one in self.faults if not one.spells and one.rests_until < point]
        self.faults = [one for one in self.faults if one not in over]
        self.over += over

    def _troubles(self, look: Look, courses: Courses, sums: tuple[Ints, Ints]) -> list[Trouble]:
        """In the order in which they are tried; `Look.settled` relies on red rows being second."""
        found = [self._runs(look), self._red_rows(look, courses), self._leaps(look, courses)]
        if look.drifting:
            found += [self._drifts(look), self._slow_drifts(look, *sums)]
        return found

    def _runs(self, look: Look) -> Trouble:
        """A station has been stuck or silent for too long."""
        known = {(spell.tally.run, spell.tally.station) for spell in look.spells}
        rows, raised = np.zeros(len(look), dtype=bool), []
        for one in look.window.runs:
            seen = (one.run.kind, one.run.station) in known or one.run.station in self._idle
            if one.stop > look.start and one.first < look.stop and not seen:
                rows[max(0, one.first - look.start)] = True
                raised.append(one)

        def onsets(make: Onsets) -> list[Onset]:
            together: dict[object, list[Run]] = {}
            for run in (one.run for one in raised if one.first <= make.at):
                together.setdefault((run.kind, run.start), []).append(run)
            return list(map(make.of_run, together.values()))

        return rows, onsets

    def _red_rows(self, look: Look, courses: Courses) -> Trouble:
        """A row is out of control, and the stations aside do not account for that."""
        rows = look.rest > 1
        if not look.aside.size and not look.whole:
            rows = rows | (look.red & (look.numbers >= self.quiet_until))
        for _, one in courses:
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

    def _leaps(self, look: Look, courses: Courses) -> Trouble:
        """A station that is off already leaps further."""
        factor = _LEAP_IN_UPSET if any(fault.is_upset for fault in look.faults) else _LEAP
        leaps = [
            (one, one.leaps(factor, self._off_limit)) for _, one in courses if one.signs.alone.any()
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

    def _drifts(self, look: Look) -> Trouble:
        """A smoothed reading, or those of many stations, stay beyond their limit."""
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
            return [make.of_drift(j, self._earliest(j), self._sums)]

        return (beyond > 1).any(axis=1), onsets

    def _slow_drifts(self, look: Look, at: Ints, sums: Ints) -> Trouble:
        """A small bias has added up. `sums` are those after each of the look's points `at`."""
        drift, rows = self._chart.drift, np.zeros(len(look), dtype=bool)
        assert drift
        shares = sums / slow.limits(drift)
        shares[:, :, look.unheeded] = 0.0
        shares *= not look.in_upset
        rows[at] = (shares > 1).any(axis=(1, 2))

        def onsets(make: Onsets) -> list[Onset]:
            # Its neighbours have added up its shadow; the largest MYT term tells which is which.
            now = shares[at.searchsorted(make.at - look.start)]
            terms = (now > 0.5) * (self._sums.sums / np.maximum(self._sums.lengths, 1) / 1e3 + 1)
            terms = terms * drift.usual.sds[: now.shape[1]] * drift.usual.spill.weights
            low, j = map(int, np.unravel_index(terms.argmax(), terms.shape))
            return [make.of_drift(j, self._earliest(j), self._sums, side=-1.0 if low else 1.0)]

        return rows, onsets

    def _slow_course(self, look: Look) -> tuple[Ints, Ints]:
        """The look's points at which the slow sums take a value, and the sums after each."""
        at = np.flatnonzero(look.numbers % slow.EVERY == 0)
        if not (look.drifting and self._chart.drift):
            return at[:0], at[:0]
        apart: Floats = look.drifting.apart[STRONG_ROWS - 1 + at]
        apart[:, slice(None) if look.in_upset else look.unheeded] = np.nan
        apart[np.isnan(look.window.x[look.start + at, : apart.shape[1]])] = np.nan
        for j, until in self.cooling.items():
            if j != ALL:
                apart[look.numbers[at] < until, j] = np.nan
        return at, self._sums.course(self._chart.drift, apart)

    def _advance(self, look: Look, courses: Courses, sums: tuple[Ints, Ints], rows: int) -> None:
        """Take in the look's first `rows`."""
        window = look.window
        for fault in look.faults:
            own = [one for whose, one in courses if whose is fault]
            fault.spells = [one.after(rows, window, look.start) for one in own]
            red = np.any(
                [one.signs.blamed[:rows] & one.signs.red[:rows] | one.red[:rows] for one in own], 0
            )
            if (end := max(one.ends[rows - 1] for one in own)) >= 0:
                fault.count, fault.since_end = (
                    fault.count + fault.since_end + int(red[: end + 1].sum()),
                    0,
                )
            fault.since_end += int(red[end + 1 :].sum())
        if self.slow:
            at = look.start + sums[0][sums[0] < rows]
            self.slow = self.slow.after(
                sums[1][: len(at)], window.points.rows[at], window.times[at]
            )

    def _settle(self, look: Look, courses: Courses, at: int) -> None:
        """End the spells that were over in the point `at`, and date back those known to last."""
        i, make = at - look.start, Onsets(look, at, self._off_delay, crowded=False)
        for fault in look.faults:
            own = [one for whose, one in courses if whose is fault]
            spells, fault.spells = fault.spells, []
            for spell, one in zip(spells, own, strict=True):
                if one.over[i]:
                    self._end(fault, spell, int(look.numbers[i]))
                    continue
                if one.confirmed[i]:
                    j = spell.tally.station
                    spell = make.lasting(spell, self._earliest(j), self._sums, spell.tally.mean)
                    self._clear_slow_sums(spell)
                fault.spells.append(spell)
            if not fault.spells and self._chart.station_checks:
                rest = np.clip(fault.end.row - fault.start.row, LEAST_REST, MOST_REST)
                fault.rests_until = int(look.numbers[i] + rest)

    def _end(self, fault: Fault, spell: Spell, point: int) -> None:
        tally, ended = spell.tally, point - spell.calm
        fault.past = joined([*fault.past, tally])
        if tally.gross or tally.drifted or tally.run:
            p = len(self._chart.model.stations)
            for j in (ALL, *(range(p) if tally.station == ALL else [tally.station])):
                if j < p:
                    self.cooling[j] = max(self.cooling.get(j, 0), ended + _COOLING)
        if tally.gross or tally.run or abs(tally.size) > self._off_limit * tally.sd:
            lingers = 2 * max(check.chance_run for check in self._chart.checks)
            lasted = ended - spell.raised + 1
            self.quiet_until = max(self.quiet_until, ended + min(lingers, LATELY * lasted))

    def _begin(self, onset: Onset, window: Window, at: int) -> None:
        found = belonging(self._chart, onset, self.faults, self._off_delay)
        first, spells = onset.first, onset.spells
        if found is None:
            fault = Fault(
                f"{first.end.row} {first.run or 'off'} {first.station}", grew=first.start.row
            )
            fault.overshadowed = any(
                2 * spell.tally.sums[Sum.RED] > max(spell.tally.sums[Sum.READINGS], LATELY)
                for other in self.faults
                for spell in other.spells
            )
            self.faults.append(fault)
        else:
            fault, earlier = found.fault, own_tally(found.fault, first)
            if earlier and _is_return(earlier.origin, earlier.size, onset):
                fault.past = [
                    replace(one, end=window.end(at - 1)) if one is earlier else one
                    for one in fault.past
                ]
                return
            if onset.nested:  # that leap is part of the station's spell
                return
            if found.follows:
                fault.followers += 1 + (not fault.is_upset and onset.restless())
                fault.grew = max(fault.grew, first.start.row)
            if found.unbroken:
                spells = [replace(spells[0], tally=replace(first, occurrences=0)), *spells[1:]]
            crowd = len(fault.spells) + len(spells) > MOST_SUSPECTS
            if fault.is_upset and not first.run and (crowd or onset.restless()):
                if any(spell.tally.station == ALL for spell in fault.spells):
                    return
                spells = onset.of_process().spells
        fault.spells = [*fault.spells, *spells]
        if first.drifted:
            self._clear_slow_sums(spells[0])

    def _clear_slow_sums(self, spell: Spell) -> None:
        if self._chart.drift and (j := spell.tally.station) != ALL:
            self.slow = self._sums.without(self._chart.drift, j)

    def _earliest(self, station: int) -> int:
        """The first row after that station's last spell."""
        past = (tally for fault in self.faults for tally in fault.past)
        return 1 + max((one.end.row for one in past if one.station == station), default=0)

    @property
    def _sums(self) -> slow.SlowSums:
        assert self.slow
        return self.slow


def _is_return(origin: float, size: float, onset: Onset) -> bool:
    """Whether a jump takes a station back to the `origin` of an earlier jump of that `size`."""
    now = onset.first.origin
    undoes = onset.size * size < 0 and abs(now - origin) > abs(size) / 2
    return bool(origin and now and undoes and abs(now + onset.size - origin) < abs(size))


def _first(rows: Mask, *, skip: bool = False) -> int:
    """The position of the first true one, or else the length. With `skip`, 0 does not count."""
    at = np.flatnonzero(rows[skip:])
    return int(at[0]) + skip if at.size else len(rows)
