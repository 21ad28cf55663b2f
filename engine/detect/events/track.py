"""What one chart carries from batch to batch."""

from dataclasses import dataclass, field

from engine.control.chart import Chart, recalled
from engine.control.part import Memory
from engine.detect.diagnosis.evidence import Evidence
from engine.detect.events.fault import Fault
from engine.detect.events.place import Place
from engine.detect.events.runs import Run
from engine.detect.events.slow import SlowSums
from engine.detect.events.tally import ALL, DRIFT
from engine.detect.events.window import Recent


@dataclass(frozen=True, eq=False)
class Inherited:
    """What one check had open in a state of release 0.1.0. It takes the chart to make a fault."""

    kind: str
    station: int  # ALL for an alarm, whose `evidence` tells
    start: Place
    end: Place
    count: int  # rows beyond the limit
    readings: float  # of a drift; `total` is the sum of their residuals, in sd of the station
    total: float
    peak_row: int
    peak_severity: float
    evidence: Evidence | None

    def fits(self, chart: Chart) -> bool:
        if self.evidence:
            return self.evidence.fits(chart)
        if self.kind in chart.run_checks:
            return 0 <= self.station < len(chart.stations)
        return bool(self.kind == DRIFT and chart.drift and self.station < len(chart.model.stations))


@dataclass(frozen=True, eq=False)
class Track:
    memories: dict[str, Memory] = field(default_factory=dict)
    seen: int = 0  # points that the chart has judged
    last_point: int = 0  # how many all charts had been given, up to the last of those
    recent: Recent | None = None
    faults: list[Fault] = field(default_factory=list)  # those that are open or may come back
    runs: list[Run] = field(default_factory=list)  # that reach the last point, events or not
    slow: SlowSums | None = None
    # After a fault, averages take a while to come down. They raise nothing before these points:
    # the drift check's for each station, and the row checks'.
    cooling: list[tuple[int, int]] = field(default_factory=list)
    quiet_until: int = 0
    inherited: list[Inherited] = field(default_factory=list)

    def fits(self, chart: Chart) -> bool:
        """Whether it can have come from this chart."""
        tallies = [tally for fault in self.faults for tally in fault.tallies]
        quotes = [one.tally.quote for fault in self.faults for one in fault.spells]
        p, width = len(chart.model.stations), len(chart.stations)
        return (
            all(name in chart.parts for name in self.memories)
            and all(chart.parts[name].accepts(memory) for name, memory in self.memories.items())
            and self._has_followed_all(chart)
            and all(run.kind in chart.run_checks and run.station < width for run in self.runs)
            and all(one.run in (None, *chart.run_checks) and one.station < width for one in tallies)
            and not any(one.run and one.station == ALL for one in tallies)
            and all(
                quote.fits(chart) for quote in (*quotes, *(one.quote for one in tallies)) if quote
            )
            and (self.recent is None or self.recent.readings.shape[1] == width)
            and (self.slow is None or self.slow.sums.shape == (2, p))
            and all(station < p for station, _ in self.cooling)
            and all(one.fits(chart) for one in self.inherited)
        )

    def _has_followed_all(self, chart: Chart) -> bool:
        follower = chart.follower
        return not follower or follower.points_in(recalled(follower, self.memories)) == self.seen
