"""Exceedances merged into alarms, in a way that does not depend on batch boundaries."""

from dataclasses import dataclass, replace
from datetime import datetime

import numpy as np

from engine.monitor.points import Points
from engine.stats.arrays import Floats, Ints
from engine.stats.series import runs

GROSS = 2.0  # a severity that makes an event without waiting for the on-delay
_EVIDENCE = 32  # points kept per alarm for its diagnosis


@dataclass(frozen=True, eq=False)
class Alarm:
    start_row: int
    end_row: int
    start_time: datetime | None
    end_time: datetime | None
    last_point: int  # counted from the first ever scored
    count: int  # points out of control
    # Its worst point first, then its onset and others from all over it, each as row, severity,
    # subgroup size, whether it was in the reference, the readings, and any forecast of them.
    evidence: Floats

    @property
    def peak_row(self) -> int:
        return int(self.evidence[0, 0])

    @property
    def peak_severity(self) -> float:
        return float(self.evidence[0, 1])

    def points(self, stations: int) -> Points:
        rows, sizes, own = self.evidence[:, [0, 2, 3]].astype(np.int64).T
        values, forecast = np.hsplit(self.evidence[:, 4:], [stations])
        return Points(
            values, rows, sizes=sizes, own=own > 0, forecast=forecast if forecast.size else None
        )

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
    rows, severity = evidence[:, 0], evidence[:, 1]
    peak, onset = np.lexsort((rows, -severity))[0], np.lexsort((rows, severity < GROSS))[0]
    # Multiples of the golden ratio spread evenly over any stretch of rows.
    spread = np.argsort(rows * 0.6180339887498949 % 1)[:_EVIDENCE]
    return evidence[list(dict.fromkeys([peak, onset, *spread]))]


def merge_alarms(
    out: Points, numbers: Ints, severity: Floats, current: Alarm | None, bridge: int
) -> list[Alarm]:
    """`out` are the points out of control, and `numbers` count them among all points."""
    sizes = np.ones(len(out)) if out.sizes is None else out.sizes
    own = np.zeros(len(out)) if out.own is None else out.own
    forecast = [] if out.forecast is None else [out.forecast]
    columns: list[np.ndarray] = [out.rows, severity, sizes, own, out.finite(), *forecast]
    evidence = np.column_stack(columns)
    alarms = [current] if current else []
    for a, b in runs(numbers, bridge):
        alarm = Alarm(
            int(out.rows[a]),
            int(out.ends[b - 1]),
            None if out.time is None else out.time[a],
            None if out.time is None else out.time[b - 1],
            int(numbers[b - 1]),
            b - a,
            evidence[a:b] if b - a == 1 else _thinned(evidence[a:b]),
        )
        if alarms and numbers[a] - alarms[-1].last_point <= bridge + 1:
            alarm = alarms.pop().joined(alarm)
        alarms.append(alarm)
    return alarms
