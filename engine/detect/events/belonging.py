"""Whether trouble that has just begun is a fault of its own, or part of one that is known."""

from dataclasses import dataclass, replace

from engine.control.chart import Chart
from engine.detect.events.fault import MOST_REST, TOGETHER, Fault, rest_after
from engine.detect.events.onsets import Onset
from engine.detect.events.spell import ALIKE, Spell
from engine.detect.events.tally import ALL, Tally
from engine.detect.events.window import LATELY

_STILL_OFF = 1.0  # sd; the mean of `LATELY` healthy residuals passes it once in a thousand times
_COINCIDENCES = 3  # faults at about the same time; any more have a common cause
_OVERWHELMING = 10.0  # a severity that is news even while the whole process is restless
_VARIED = 1.5  # times its size: a fault that has reached this may come back at any size
_SOON = 10  # rows after a fault reached a station, in which another one is no coincidence


@dataclass(frozen=True)
class Belonging:
    fault: Fault
    unbroken: bool = False  # the station was off all the while, so this is no new occurrence
    follows: bool = False  # the fault has spread to these stations


def parted(onset: Onset, faults: list[Fault]) -> list[Onset]:
    """Stations that have failed lately, apart from those that fail with them for the first time."""
    parts: dict[int, list[Spell]] = {}
    for spell in onset.spells:
        known = (k for k, one in enumerate(faults) if own_tally(one, spell.tally))
        parts.setdefault(-1 if spell.tally.run else max(known, default=-1), []).append(spell)
    return [replace(onset, spells=spells) for spells in parts.values()]


def belonging(chart: Chart, onset: Onset, faults: list[Fault], off_delay: int) -> Belonging | None:
    """Among the `faults` that are open or may still come back, the latest last."""
    latest_first = faults[::-1]
    if onset.first.run:
        return next((Belonging(one) for one in latest_first if _takes_run(chart, one, onset)), None)
    off = [one for one in latest_first if _is_of_readings(one)]
    off.sort(key=lambda fault: (not fault.is_upset, not fault.is_notable(chart)))
    for fault in [] if onset.nested else off:
        if earlier := own_tally(fault, onset.first):
            if _goes_on(earlier, onset, off_delay):
                return Belonging(fault, unbroken=True)
            if fault.is_notable(chart) and _resembles(earlier, onset):
                return Belonging(fault)
    if found := next((one for one in off if _began_with(chart, one, onset)), None):
        return Belonging(found)
    young = [
        one
        for one in off
        if one.is_notable(chart) and abs(onset.first.start.row - one.grew) < MOST_REST
    ]
    # A fault of several stations is half way to an upset already.
    if sum(min(2, len(one.tallies)) for one in young) >= _COINCIDENCES and not onset.abrupt:
        return Belonging(young[0], follows=True)
    found = next((one for one in off if _spreads_to(chart, one, onset)), None)
    return Belonging(found, follows=found.is_notable(chart)) if found else None


def own_tally(fault: Fault, like: Tally) -> Tally | None:
    """The fault's earlier tally of the same station, failing in the same way, if that is recent.

    Another station may have kept the fault open for much longer than it would have rested.
    """
    for tally in fault.past:
        stale = fault.spells and like.start.row - tally.end.row > rest_after(tally.start, tally.end)
        if (tally.station, tally.run) == (like.station, like.run) and not stale:
            return tally
    return None


def _is_of_readings(fault: Fault) -> bool:
    return any(not tally.run for tally in fault.tallies)


def _goes_on(earlier: Tally, onset: Onset, off_delay: int) -> bool:
    """Whether a station has been off ever since, though no check said so for a while."""
    now = onset.first
    if earlier.size * onset.size < 0 or (now.gross and not _resembles(earlier, onset)):
        return False
    if earlier.gross and now.start.row < earlier.start.row:  # a spike on top of a slow drift
        return False
    adjoins = now.start.row <= earlier.end.row + off_delay + 1
    return adjoins or (onset.spells[0].lately > _STILL_OFF and not (now.origin or earlier.gross))


def _resembles(earlier: Tally, onset: Onset) -> bool:
    if earlier.station == ALL:
        return onset.first.gross == earlier.gross or not onset.abrupt
    if earlier.drifted and not earlier.scatters and earlier.size * onset.size < 0:
        return False
    size = max(abs(earlier.size), earlier.spread)
    varies = earlier.scatters or (earlier.occurrences > 2 and earlier.furthest > _VARIED * size)
    least = 0.0 if varies else size / 2
    return least < abs(onset.size) < ALIKE * max(size, earlier.furthest)


def _began_with(chart: Chart, fault: Fault, onset: Onset) -> bool:
    """Stations that fail together share an event. The start of a drift is less sure."""
    now, apart = onset.first, abs(onset.first.start.row - fault.start.row)
    if now.gross and not fault.is_notable(chart):
        return apart == 0
    if now.drifted or not fault.is_gross:
        return bool(fault.spells) and apart <= (LATELY if now.drifted else TOGETHER)
    return apart <= TOGETHER and bool(fault.spells)


def _spreads_to(chart: Chart, fault: Fault, onset: Onset) -> bool:
    """Whether the trouble is more likely a consequence of the fault than a second one.

    A failing station is off at once, and leaves the others as they were. An upset of the process
    reaches one station after another, and stirs the rest too.
    """
    if fault.is_spreading(onset.first.end.row):
        if not onset.abrupt or onset.first.station == ALL:
            return True
        return onset.first.peak_severity < _OVERWHELMING and onset.restless()
    if not fault.spells:
        return False
    if not fault.is_notable(chart):
        return not onset.first.gross and not any(tally.drifted for tally in fault.tallies)
    unnamed = all(spell.tally.station == ALL for spell in fault.spells)
    soon = abs(onset.first.start.row - fault.grew) <= _SOON
    return (soon and onset.restless()) if onset.abrupt else (unnamed or soon or onset.restless())


def _takes_run(chart: Chart, fault: Fault, onset: Onset) -> bool:
    """A run that began with another, that comes again, or that the row checks saw first."""
    now, stations = onset.first, {spell.tally.station for spell in onset.spells}
    if any((one.run, one.start) == (now.run, now.start) for one in fault.tallies):
        return True
    if not chart.run_checks[str(now.run)].is_fault:
        return any(spell.tally.run == now.run for spell in fault.spells)
    if all(own_tally(fault, spell.tally) for spell in onset.spells):
        return True
    if not chart.run_checks[str(now.run)].misleads:
        return False
    if fault.is_upset:  # a valve that it drove to its stop, say
        return any(spell.tally.station in {ALL, *stations} for spell in fault.spells)
    early = 1 if fault.is_gross else LATELY  # a run starts at its first repeat
    return fault.start.row >= now.start.row - early and any(
        not tally.run and tally.station in stations | {ALL} for tally in fault.tallies
    )
