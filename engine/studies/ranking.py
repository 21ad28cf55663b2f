"""Which events of a whole file deserve attention, and which chance alone could have made."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from engine.control.checks.station_check import Episode
from engine.control.scheme import Scheme
from engine.detect.events.alarms import Alarm
from engine.detect.events.finding import Finding, grouped
from engine.detect.step import Step
from engine.stats.arrays import Ints

_CHANCE = 0.01  # that a healthy file has a row far enough out to count as notable
_ALARM_WEIGHT, _OPEN_WEIGHT = 3, 2  # against an episode of station health, and an ended event
_LEAST_SEVERITY = 0.5  # stands in for that of an event which has none
_MOST_SEVERITY = 1e100  # so that its square cannot overflow


@dataclass(frozen=True, eq=False)
class Ranked:
    group: list[Finding]  # those that make one event
    notable: bool

    @property
    def found(self) -> Finding:
        return self.group[0]

    @property
    def what(self) -> Alarm | Episode:
        return self.found.what

    @property
    def is_alarm(self) -> bool:
        return self.what.kind == Alarm.kind

    @property
    def urgency(self) -> tuple[bool, float]:
        severity = float(np.clip(self.what.peak_severity, _LEAST_SEVERITY, _MOST_SEVERITY))
        weight = severity**2 * np.sqrt(self.what.count)
        if self.is_alarm:
            weight *= _ALARM_WEIGHT
        if self.found.open:
            weight *= _OPEN_WEIGHT
        return self.notable, weight


def ranked(scheme: Scheme, step: Step) -> list[Ranked]:
    """The events of a step that holds a whole file, the most pressing first."""
    far, findings = _far_rows(step), step.findings
    by_station: dict[tuple[str, int], list[Episode]] = {}
    for found in findings:
        if isinstance(found.what, Episode):
            by_station.setdefault((found.what.kind, found.what.station), []).append(found.what)

    def is_notable(found: Finding) -> bool:
        what, chart = found.what, found.chart
        if isinstance(what, Episode):
            return chart.station_check(what.kind).is_notable(what)
        before, after = np.searchsorted(far, [what.start_row, what.end_row + 1])
        return bool(after > before) or what.count >= max(one.chance_run for one in chart.checks)

    def is_news(found: Finding) -> bool:
        """Unless it began during an event of the same station that it follows from."""
        what = found.what
        return isinstance(what, Alarm) or not any(
            cause.start_row <= what.start_row <= cause.end_row
            for kind in found.chart.station_check(what.kind).follows_from
            for cause in by_station.get((kind, what.station), ())
        )

    groups = grouped(findings, scheme.spec.out_of_service)
    listed = [Ranked(group, is_notable(group[0])) for group in groups if is_news(group[0])]
    return sorted(listed, key=lambda event: event.urgency, reverse=True)


def _far_rows(step: Step) -> Ints:
    """The rows beyond the limits that a whole healthy file of this length stays within."""
    far, alpha = np.zeros(len(step.points), dtype=bool), _CHANCE / max(len(step.points), 1)
    for portion in step.portions:
        beyond = [check.beyond(min(alpha, portion.chart.alpha)) for check in portion.chart.checks]
        found = portion.judged.scores.select(pl.any_horizontal(beyond).fill_null(False))
        far[portion.at] = found.to_series().to_numpy()
    return step.points.rows[far]
