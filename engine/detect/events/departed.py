"""The faults of a chart that follows its plant, put together from its stations' departures.

Each departure or run is placed in the point that raised it, going only by what was known then.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from engine.control.chart import Chart, Judged
from engine.control.points import Points
from engine.control.spec import Spec
from engine.detect.diagnosis.evidence import GROSS, Evidence, Quote
from engine.detect.events.fault import TOGETHER, Fault, joined
from engine.detect.events.place import Place
from engine.detect.events.runs import TooLong, runs_in
from engine.detect.events.spell import ALIKE, Spell
from engine.detect.events.tally import Sum, Tally
from engine.detect.events.track import Track
from engine.stats.following.bands import QUICK, REACH
from engine.stats.following.departures import Departure

_REST = 30  # rows after its end, within which a station's like departure is the same fault
_LASTING = 25  # rows past the reach of its band, which no departure lasts by chance
_LIMIT = 4.0  # about a limit's size in sd, which only ranks one fault's stations


def tracked(
    chart: Chart, points: Points, judged: Judged, before: Track, spec: Spec
) -> tuple[list[Fault], Track]:
    """The faults that are over for good after these points, and the chart's next track."""
    if not len(points):
        return [], before
    first, trusted = before.seen, points.readings().copy()
    for one in judged.departures:
        trusted[
            max(0, one.raised - first) : one.over - first + 1 if one.over else None, one.station
        ] = np.nan
    runs, memories, going = runs_in(chart, points, trusted, before.memories, before.runs)
    runs = [one for one in runs if chart.stations[one.run.station] not in spec.out_of_service]
    placer = _Placer(chart, points, judged, first, [fault.copy() for fault in before.faults])
    placer.place(runs)
    seen = first + len(points)
    over = [one for one in placer.faults if not one.spells and one.rests_until < seen]
    of_health = {check.name: memories[check.name] for check in chart.station_checks}
    memories = {**judged.memories, **{name: one for name, one in of_health.items() if one}}
    faults = [one for one in placer.faults if one not in over]
    return placer.retired + over, Track(
        memories, seen, before.last_point, faults=faults, runs=going
    )


@dataclass(eq=False)
class _Placer:
    """A spell's `last` is the size that it was raised at, and `fades` the rows that took."""

    chart: Chart
    points: Points
    judged: Judged
    first: int  # how many points the chart had judged before these
    faults: list[Fault]

    def __post_init__(self) -> None:
        self.retired: list[Fault] = []
        self._times = self.points.times()

    def place(self, runs: list[TooLong]) -> None:
        for point, ends, _, _, one in sorted(self._happenings(runs), key=lambda one: one[:4]):
            if ends:
                self._end(one, point)
            elif not self._goes_on(one):
                self._begin(one, point)

    def _happenings(self, runs: list[TooLong]) -> Iterator[tuple[int, bool, float, int, Spell]]:
        """The point, whether the spell ends in it, two numbers to order by, and the spell."""
        known = {_key(spell): spell for fault in self.faults for spell in fault.spells}
        for one in self.judged.departures:
            spell = self._of_departure(one, known.get((one.station, None, one.raised)))
            yield one.raised, False, -abs(one.size) / one.limit, one.station, spell
            if one.over:
                yield one.over, True, one.raised, one.station, spell
        for run in runs:
            spell = self._of_run(
                run, known.pop((run.run.station, run.run.kind, run.run.start.row), None)
            )
            yield spell.raised, False, 0.0, run.run.station, spell
            if run.stop < len(self.points):
                yield self.first + run.stop, True, spell.raised, run.run.station, spell
        for spell in known.values():
            if spell.tally.run:  # it ended with the last batch
                yield self.first, True, spell.raised, spell.tally.station, spell

    def _goes_on(self, spell: Spell) -> bool:
        """Bring it up to date, if it is known."""
        if spell.raised >= self.first:
            return False
        for fault in self.faults:
            for k, old in enumerate(fault.spells):
                if _key(old) == _key(spell):
                    fault.spells[k] = spell
                    fault.count += _red(spell) - _red(old)
        return True

    def _begin(self, spell: Spell, point: int) -> None:
        self.retired += [one for one in self.faults if not one.spells and one.rests_until < point]
        self.faults = [one for one in self.faults if one.spells or one.rests_until >= point]
        tally = spell.tally
        fault = next((one for one in self.faults[::-1] if self._belongs(spell, one)), None)
        if fault is None:
            self.faults.append(fault := Fault(f"{point} {tally.run or 'off'} {tally.station}"))
        fault.spells.append(spell)
        fault.count += _red(spell)

    def _end(self, spell: Spell, point: int) -> None:
        for fault in self.faults:
            if any(_key(one) == _key(spell) for one in fault.spells):
                fault.spells = [one for one in fault.spells if _key(one) != _key(spell)]
                fault.past, fault.rests_until = joined([*fault.past, spell.tally]), point + _REST

    def _belongs(self, spell: Spell, fault: Fault) -> bool:
        if spell.tally.run:
            return self._takes_run(spell.tally, fault)
        now, checks = spell.tally, self.chart.run_checks
        for one in (one for one in fault.spells if one.tally.station == now.station):
            if one.tally.run and checks[one.tally.run].misleads:  # it is known to be stuck
                return True
            lately = spell.raised - one.raised < _REST and one.plain == spell.plain
            if lately and not one.tally.run and abs(spell.last) < ALIKE * abs(one.last):
                return True
        earlier = next((t for t in fault.past if t.station == now.station and not t.run), None)
        if earlier and now.start.row - earlier.end.row <= _REST:
            return abs(spell.last) < ALIKE * earlier.furthest
        # Stations that fail together share a fault; the start of a slow change is less sure.
        leader = next((one for one in fault.spells if not one.tally.run), None)
        together = abs(now.start.row - fault.start.row) <= max(TOGETHER, spell.fades // 2)
        return bool(leader and leader.plain == spell.plain and together)

    def _takes_run(self, now: Tally, fault: Fault) -> bool:
        """A run that began with another, that comes again, or that a departure was the sign of."""
        check, going = self.chart.run_checks[str(now.run)], [one.tally for one in fault.spells]
        alike = [one for one in (*fault.past, *going) if one.run == now.run]
        if any(not check.is_fault or one.start == now.start for one in alike):
            return True
        return any(one.station == now.station for one in alike) or (
            check.misleads
            and any(one.station == now.station and one.start.row >= now.start.row for one in going)
        )

    def _of_departure(self, one: Departure, known: Spell | None) -> Spell:
        sums, sudden, severity = np.zeros(len(Sum)), bool(QUICK[one.band] == 1), one.peak**2
        sums[: Sum.OFF_READINGS], sums[Sum.RED] = (one.readings, one.total, one.squares), one.red
        lasting = one.readings > REACH[one.band] + _LASTING
        spread = np.sqrt(one.squares / max(one.readings, 1))
        tally = Tally(
            one.station,
            None,
            Place.of(one.start_row, one.start_time),
            Place.of(one.end_row, one.end_time),
            known.tally.quote if known else self._quote(one.raised - self.first, one.station),
            max(float(spread) / (_LIMIT * one.peak), 1e-100),
            sums,
            peak_row=one.peak_row,
            peak_severity=severity,
            furthest=abs(one.size),
            gross=sudden and severity >= GROSS,
            far=bool(severity >= GROSS or lasting),
            # One that is gone again before its own average has turned over was only noise.
            drifted=not sudden and bool(2 * one.readings >= QUICK[one.band]),
        )
        return Spell(
            tally, sums, one.raised, 0, fades=int(QUICK[one.band]), plain=sudden, last=one.size
        )

    def _of_run(self, one: TooLong, known: Spell | None) -> Spell:
        run, sums = one.run, np.zeros(len(Sum))
        end = Place.of(self.points.rows[one.stop - 1], self._times[one.stop - 1])
        sums[Sum.SHOWN] = end.row - run.start.row + 1
        quote = known.tally.quote if known else self._quote(one.first, run.station)
        tally = Tally(run.station, run.kind, run.start, end, quote, 1.0, sums)
        tally = replace(tally, peak_row=quote.row if quote else end.row)
        return Spell(tally, sums, known.raised if known else self.first + one.first, 0)

    def _quote(self, at: int, station: int) -> Quote:
        evidence = Evidence.of((), self.points, self.judged.standing, {}, np.array([at]))
        return Quote(evidence, self.chart.expectations[0].name, (station,), "stations")


def _key(spell: Spell) -> tuple[int, str | None, int]:
    tally = spell.tally
    return tally.station, tally.run, tally.start.row if tally.run else spell.raised


def _red(spell: Spell) -> int:
    return int(spell.tally.sums[Sum.RED])
