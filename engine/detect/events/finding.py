"""An event before its diagnosis."""

from dataclasses import dataclass

from engine.control.chart import Chart
from engine.detect.events.fault import Fault
from engine.detect.events.tally import ALL


@dataclass(frozen=True, eq=False)
class Finding:
    chart: Chart
    fault: Fault
    open: bool
    over: bool  # it can no longer come back

    def is_event(self, on_delay: int) -> bool:
        """Whether it has shown enough, in a station that it took beyond any deadband."""
        extent = self.chart.extent
        return self.fault.is_event(on_delay) and any(
            not extent
            or tally.run
            or tally.station == ALL
            or not extent.deadbands[tally.station]
            or abs(tally.size) * tally.unit >= extent.deadbands[tally.station]
            or tally.scatters
            for tally in self.fault.tallies
        )

    @property
    def key(self) -> str:
        """Tells it from a baseline's other events, however it grows."""
        return f"{self.fault.key} {self.chart.mode}".strip()

    @property
    def mark(self) -> object:
        """Changes whenever its event would."""
        going = [(spell.tally.station, spell.calm > 0) for spell in self.fault.spells]
        tallies = [(one.start, one.end, one.drifted) for one in self.fault.tallies]
        return self.open, self.fault.count, going, tallies
