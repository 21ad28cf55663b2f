"""An event before its diagnosis."""

from collections.abc import Sequence
from dataclasses import dataclass

from engine.control.chart import Chart
from engine.control.checks.station_check import ALL, Episode
from engine.detect.events.alarms import Alarm


@dataclass(frozen=True, eq=False)
class Finding:
    chart: Chart
    what: Alarm | Episode
    open: bool

    @property
    def stations(self) -> list[int]:
        """The position in the chart of the station that an episode is of, if it is of one."""
        return (
            [] if isinstance(self.what, Alarm) or self.what.station == ALL else [self.what.station]
        )


def grouped(findings: Sequence[Finding], out_of_service: Sequence[str]) -> list[list[Finding]]:
    """A group per event, earliest first. Stations that fall silent or freeze together make one."""
    groups: dict[object, list[Finding]] = {}
    for found in sorted(findings, key=lambda found: found.what.start_row):
        what, chart = found.what, found.chart
        if isinstance(what, Alarm) or not chart.station_check(what.kind).together:
            groups[found] = [found]
        elif chart.stations[what.station] not in out_of_service:
            groups.setdefault((what.kind, what.start_row, what.end_row), []).append(found)
    return list(groups.values())
