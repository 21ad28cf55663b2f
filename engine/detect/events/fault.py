"""One thing that went wrong: the spells of its stations, from its first row to its last."""

from dataclasses import dataclass, field, replace

from engine.control.chart import Chart
from engine.detect.events.place import Place
from engine.detect.events.spell import Spell
from engine.detect.events.tally import ALARM, ALL, DRIFT, OFF, Sum, Tally
from engine.stats.gaussian.suspects import MOST_SUSPECTS

TOGETHER = 3  # rows, within which stations fail together
# Points for which an ended fault may come back: as many as it lasted, within these bounds.
_LEAST_REST, MOST_REST = 60, 200
_CLEAR, _LONG = 1.6, 25  # times the limit, or rows beyond it, that make a drift notable
# Shares of red rows, below which a bias is a drift and not an alarm; the second if any is gross.
_MOSTLY_CALM, _HARDLY_RED = 0.25, 0.05
_RED_ANYWAY = 3  # mild rows that make an event, where another one is calling for attention
_HEAD_START = 1.5  # for a station that began a fault, against one that followed
_MINOR = 0.5  # of the weight of the worst station: with less, one may be a bystander
_UPSET = 2  # times that a fault has spread; once could be a second fault by chance


@dataclass(eq=False)
class Fault:
    """The tracker changes a copy of it, so a state that holds one stays as it is."""

    key: str  # tells it from the chart's other faults, however it grows
    spells: list[Spell] = field(default_factory=list)  # those that go on
    past: list[Tally] = field(default_factory=list)  # the others, joined station by station
    count: int = 0  # points out of control
    since_end: int = 0  # those after its end so far, which count if it goes on
    overshadowed: bool = False  # it began in rows that another fault kept out of control
    grew: int = 0  # the last row in which it took in other stations
    followers: int = 0  # how often it did so after its start
    rests_until: int = 0  # the chart's last point at which it may come back

    def copy(self) -> Fault:
        return replace(self, spells=[*self.spells], past=[*self.past])

    @property
    def tallies(self) -> list[Tally]:
        """One for each station and way in which it failed, in the order that they did."""
        return joined([*self.past, *(spell.tally for spell in self.spells)])

    @property
    def start(self) -> Place:
        return min((tally.start for tally in self._parts), key=lambda place: place.row)

    @property
    def end(self) -> Place:
        return max((tally.end for tally in self._parts), key=lambda place: place.row)

    @property
    def is_open(self) -> bool:
        """A station that is no longer stuck or silent is back at once."""
        return any(not (spell.tally.run and spell.calm) for spell in self.spells)

    @property
    def is_gross(self) -> bool:
        return any(tally.gross for tally in self._parts)

    @property
    def is_upset(self) -> bool:
        """Whether it is of the process, so that any further trouble is likely part of it."""
        return self.followers >= _UPSET or any(
            one.station == ALL and (one.drifted or one.gross or one.sums[Sum.RED] >= _LONG)
            for one in self._parts
        )

    def is_spreading(self, row: int) -> bool:
        """Whether it is an upset that, in that row, is still of the whole process or growing."""
        whole = any(spell.tally.station == ALL for spell in self.spells)
        return self.is_upset and (whole or row - self.grew <= MOST_REST)

    def is_event(self, on_delay: int) -> bool:
        needed = max(on_delay, _RED_ANYWAY) if self.overshadowed else on_delay
        if self.count >= needed or (self.overshadowed and self.count >= on_delay and self._is_far):
            return True
        return any(t.gross or t.drifted or t.run for t in self._parts)

    def is_notable(self, chart: Chart) -> bool:
        """Whether chance alone could hardly have made it."""
        return self.count >= max(check.chance_run for check in chart.checks) or any(
            tally.far
            or (tally.run and chart.run_is_fault(tally.run, tally.station))
            or (tally.drifted and (tally.peak_severity > _CLEAR or tally.sums[Sum.STRONG] >= _LONG))
            for tally in self.tallies
        )

    def kinds(self, chart: Chart, on_delay: int) -> list[str]:
        """Every way in which it showed; first the one that describes it best."""
        tallies = self.tallies
        runs = list(dict.fromkeys(tally.run for tally in tallies if tally.run))
        drifted, rows = any(one.drifted for one in tallies), self.end.row - self.start.row + 1
        alarm = self.is_gross or self.count >= on_delay
        seen = [ALARM] * alarm + [DRIFT] * drifted + runs
        if runs:  # a station that leapt before it stuck is an alarm
            stuck = min(one.start.row for one in tallies if one.run)
            quoted = [one.quote.row for one in tallies if one.far and one.quote and not one.run]
            leapt = min(quoted, default=stuck) < stuck
            first = seen[0] if leapt else runs[0]
        elif chart.follower and self.is_gross:  # only the first rows of its faults are red
            first = ALARM
        elif drifted and self.count < (_HARDLY_RED if self.is_gross else _MOSTLY_CALM) * rows:
            first = DRIFT
        else:
            first = seen[0] if seen else ALARM
        return list(dict.fromkeys([first, *seen]))

    def suspects(self) -> list[Tally]:
        """Of the stations whose readings are off, the worst first.

        In an upset the consequences can outweigh the cause, so what counts is how long a station
        stayed off, and whether it was among the first.
        """
        named = [one for one in self.tallies if one.station != ALL and not one.run]
        worst = max((one.weight for one in named), default=0.0)
        named = [
            one
            for one in named
            if one.weight >= _MINOR * worst or one.drifted or one.furthest > 2 * OFF * one.sd
        ]
        first, rows = self.start.row, self.end.row - self.start.row

        def rank(one: Tally) -> float:
            return one.persistence * (_HEAD_START if one.start.row <= first + TOGETHER else 1.0)

        named.sort(key=rank, reverse=True)
        whole = next((one for one in self.tallies if one.station == ALL and one.gross), None)
        # If the rest was out of control from the start too, no station can be told from it.
        if whole and whole.start.row <= first + TOGETHER and 2 * whole.sums[Sum.RED] > rows:
            return []
        return named[:MOST_SUSPECTS]

    @property
    def _is_far(self) -> bool:
        return any(tally.far for tally in self._parts)

    @property
    def _parts(self) -> list[Tally]:
        return [*self.past, *(spell.tally for spell in self.spells)]


def rest_after(start: Place, end: Place) -> int:
    """For how many points a fault over those rows may come back."""
    return min(max(end.row - start.row, _LEAST_REST), MOST_REST)


def joined(tallies: list[Tally]) -> list[Tally]:
    """With those of one station, and one way of failing, made into one."""
    found: dict[tuple[int, str | None], Tally] = {}
    for tally in tallies:
        key = tally.station, tally.run
        found[key] = found[key].joined(tally) if key in found else tally
    return list(found.values())
