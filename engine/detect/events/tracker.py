"""Following a chart's faults through its points.

While the same stations are set aside, many points are looked at in one go. That holds up to the
first in which trouble begins or a spell changes; the next look starts there. No decision rests on
a later point, so the result is that of taking the points one by one.
"""

from dataclasses import replace

import numpy as np

from engine.control.chart import Chart, Judged, Memories
from engine.control.checks.row_check import Standing
from engine.control.points import Points
from engine.control.spec import Spec
from engine.detect.events import slow
from engine.detect.events.adoption import adopted
from engine.detect.events.belonging import belonging, own_tally, parted
from engine.detect.events.fault import Fault, joined, rest_after
from engine.detect.events.look import Look, term_limit
from engine.detect.events.onsets import Onset, Onsets
from engine.detect.events.spell import Spell, course
from engine.detect.events.tally import ALL, Sum
from engine.detect.events.track import Track
from engine.detect.events.troubles import Courses, Troubles
from engine.detect.events.window import LATELY, Recent, Window, window_of
from engine.stats.arrays import Mask
from engine.stats.gaussian.suspects import MOST_SUSPECTS
from engine.stats.products import one_thread

_COOLING = 15  # points, in which the drift check's average falls to a thirtieth
_FIRST_LOOK, _IDLE_LOOK, _GROWTH = (
    32,
    1_000,
    4,
)  # points; a look grows for as long as nothing happens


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
        with one_thread():  # once, rather than for each of its many small products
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
            if not going:  # then a look is cheap, but nothing is gained by going past a red row
                stop = min(len(window), at + max(self._width, _IDLE_LOOK))
                stop = at + 1 + _first(window.red[at : stop - 1])
            look = Look(window, at, stop, going, self._idle, self._off_limit, settled=tried > 1)
            courses = [
                (fault, course(spell, look.signs(fault, spell), window.zero + at, self._off_delay))
                for fault in going
                for spell in fault.spells
            ]
            ahead = Troubles(
                look, courses, self.slow, self.cooling, self.quiet_until, self._earliest
            )
            troubles = ahead.in_order()
            begins = [_first(rows, skip=k < tried) for k, (rows, _) in enumerate(troubles)]
            change = min(
                (_first(one.over | one.confirmed) for _, one in courses), default=len(look)
            )
            kind = int(np.argmin(begins))
            rows = min(begins[kind], change + 1)
            if rows:
                self._advance(ahead, rows)
            at, tried = at + rows, 0 if rows else tried
            if rows > change:
                self._settle(look, courses, at - 1)
            elif rows < len(look):
                self.retire(window.zero + at)
                crowded = any(fault.is_notable(self._chart) for fault in self.faults)
                for onset in troubles[kind][1](
                    Onsets(look, at, self._off_delay, self.slow, crowded)
                ):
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

    def _advance(self, ahead: Troubles, rows: int) -> None:
        """Take in the look's first `rows`."""
        look, courses, window = ahead.look, ahead.courses, ahead.look.window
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
            taken, sums = ahead.slow_course
            at = look.start + taken[taken < rows]
            self.slow = self.slow.after(sums[: len(at)], window.points.rows[at], window.times[at])

    def _settle(self, look: Look, courses: Courses, at: int) -> None:
        """End the spells that were over in the point `at`, and date back those known to last."""
        i, make = at - look.start, Onsets(look, at, self._off_delay, self.slow, crowded=False)
        for fault in look.faults:
            own = [one for whose, one in courses if whose is fault]
            spells, fault.spells = fault.spells, []
            for spell, one in zip(spells, own, strict=True):
                if one.over[i]:
                    self._end(fault, spell, int(look.numbers[i]))
                    continue
                if one.confirmed[i]:
                    j = spell.tally.station
                    spell = make.lasting(spell, self._earliest(j), spell.tally.mean)
                    self._clear_slow_sums(spell)
                fault.spells.append(spell)
            if not fault.spells and self._chart.station_checks:
                fault.rests_until = int(look.numbers[i]) + rest_after(fault.start, fault.end)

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
        if self._chart.drift and self.slow and (j := spell.tally.station) != ALL:
            self.slow = self.slow.without(self._chart.drift, j)

    def _earliest(self, station: int) -> int:
        """The first row after that station's last spell."""
        past = (tally for fault in self.faults for tally in fault.past)
        return 1 + max((one.end.row for one in past if one.station == station), default=0)


def _is_return(origin: float, size: float, onset: Onset) -> bool:
    """Whether a jump takes a station back to the `origin` of an earlier jump of that `size`."""
    now = onset.first.origin
    undoes = onset.size * size < 0 and abs(now - origin) > abs(size) / 2
    return bool(origin and now and undoes and abs(now + onset.size - origin) < abs(size))


def _first(rows: Mask, *, skip: bool = False) -> int:
    """The position of the first true one, or else the length. With `skip`, 0 does not count."""
    at = np.flatnonzero(rows[skip:])
    return int(at[0]) + skip if at.size else len(rows)
