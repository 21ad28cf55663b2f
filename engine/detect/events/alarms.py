"""Points out of control, merged into alarms in a way that does not depend on batch boundaries."""

from dataclasses import dataclass, replace
from datetime import datetime
from typing import ClassVar

from engine.control.points import Points
from engine.detect.events.evidence import GROSS, Evidence
from engine.stats.arrays import Ints
from engine.stats.series.order import runs


@dataclass(frozen=True, eq=False)
class Alarm:
    kind: ClassVar[str] = "alarm"

    start_row: int
    end_row: int
    start_time: datetime | None
    end_time: datetime | None
    last_point: int  # counted from the first ever scored
    count: int  # points out of control
    evidence: Evidence

    @property
    def peak_row(self) -> int:
        return int(self.evidence.rows[0])

    @property
    def peak_severity(self) -> float:
        return float(self.evidence.severity[0])

    def is_event(self, on_delay: int) -> bool:
        return self.count >= on_delay or self.peak_severity >= GROSS

    def reaches(self, point: int, off_delay: int) -> bool:
        """Whether that point, were it out of control, would belong to this alarm."""
        return point - self.last_point <= off_delay + 1

    def joined(self, later: "Alarm") -> "Alarm":
        return replace(
            later,
            start_row=self.start_row,
            start_time=self.start_time,
            count=self.count + later.count,
            evidence=self.evidence.joined(later.evidence),
        )


def merge_alarms(
    out: Points, numbers: Ints, evidence: Evidence, current: Alarm | None, off_delay: int
) -> list[Alarm]:
    """The `current` alarm and those that follow from the points `out` of control, in order.

    `numbers` count those points among all points, and `evidence` has an entry for each.
    """
    alarms = [current] if current else []
    for a, b in runs(numbers, off_delay):
        alarm = Alarm(
            int(out.rows[a]),
            int(out.ends[b - 1]),
            None if out.time is None else out.time[a],
            None if out.time is None else out.time[b - 1],
            int(numbers[b - 1]),
            b - a,
            evidence[a:b].thinned(),
        )
        if alarms and alarms[-1].reaches(numbers[a], off_delay):
            alarm = alarms.pop().joined(alarm)
        alarms.append(alarm)
    return alarms
