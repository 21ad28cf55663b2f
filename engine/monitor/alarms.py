"""Exceedances merged into alarms, in a way that does not depend on batch boundaries."""

from dataclasses import dataclass, replace
from datetime import datetime

import numpy as np
import polars as pl

from engine.monitor.points import Points
from engine.stats.arrays import Floats
from engine.stats.series import runs

OFF_DELAY = 5  # points in control that an alarm bridges
_EVIDENCE = 32  # points kept per alarm for its diagnosis


@dataclass(frozen=True, eq=False)
class Alarm:
    start_row: int
    end_row: int
    start_time: datetime | None
    end_time: datetime | None
    last_point: int  # counted from the first ever scored
    count: int  # points out of control
    # Its worst point first, then others from all over it, each as row, severity, subgroup size,
    # whether it was in the reference, and the readings.
    evidence: Floats

    @property
    def peak_row(self) -> int:
        return int(self.evidence[0, 0])

    @property
    def peak_severity(self) -> float:
        return float(self.evidence[0, 1])

    @property
    def points(self) -> Points:
        rows, sizes, own = self.evidence[:, [0, 2, 3]].astype(np.int64).T
        return Points(self.evidence[:, 4:], rows, sizes=sizes, own=own > 0)

    def joined(self, later: "Alarm") -> "Alarm":
        return replace(
            later,
            start_row=self.start_row,
            start_time=self.start_time,
            count=self.count + later.count,
            evidence=_thinned(np.vstack([self.evidence, later.evidence])),
        )


def _thinned(evidence: Floats) -> Floats:
    """The same points whatever the order they came in, so batches do not matter."""
    peak = np.lexsort((evidence[:, 0], -evidence[:, 1]))[0]
    # Multiples of the golden ratio spread evenly over any stretch of rows.
    spread = np.argsort(evidence[:, 0] * 0.6180339887498949 % 1)[:_EVIDENCE]
    return evidence[[peak, *spread[spread != peak]]]


def merge_alarms(
    points: Points, scores: pl.DataFrame, seen: int, current: Alarm | None
) -> tuple[list[Alarm], Alarm | None]:
    """The alarms that have ended, and the one still open. `seen` points came before these."""
    at = scores["out_of_control"].arg_true().to_numpy().astype(np.int64)
    out, severity = points[at], scores["severity"].gather(at).to_numpy()
    sizes = np.ones(len(at)) if out.sizes is None else out.sizes
    own = np.zeros(len(at)) if out.own is None else out.own
    evidence, ends = np.column_stack([out.rows, severity, sizes, own, out.finite()]), out.ends
    alarms = [current] if current else []
    for a, b in runs(at, OFF_DELAY):
        alarm = Alarm(
            int(out.rows[a]),
            int(ends[b - 1]),
            None if out.time is None else out.time[a],
            None if out.time is None else out.time[b - 1],
            seen + int(at[b - 1]),
            b - a,
            _thinned(evidence[a:b]),
        )
        if alarms and seen + at[a] - alarms[-1].last_point <= OFF_DELAY + 1:
            alarm = alarms.pop().joined(alarm)
        alarms.append(alarm)
    still_open = alarms and seen + len(points) - alarms[-1].last_point <= OFF_DELAY + 1
    return (alarms[:-1], alarms[-1]) if still_open else (alarms, None)
