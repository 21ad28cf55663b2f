"""The moving average of the residuals' T², which sees many rows that are each a little off."""

from dataclasses import dataclass

import numpy as np

from engine.control.checks.row_check import RowCheck, Statistic, held_out_line
from engine.control.expectations.expectation import Residuals
from engine.control.model_record import TailsRecord
from engine.control.part import Memory
from engine.stats.arrays import Floats, Mask
from engine.stats.limits.tails import Tails
from engine.stats.series.smoothing import smooth_afresh
from engine.stored.records import Positive, Record, Size

WEIGHT = 0.15  # of the newest row


def smoothed_t2(
    t2: Floats, share: Floats, cold: Mask, *, typical: float, cap: float, before: float
) -> Floats:
    """(n,) the average, which goes on from `before` and starts again from `typical` in a cold row.

    `share` of the stations is behind each T², and the rest count as typical. A T² counts for at
    most `cap`, so that one wild row does not linger.
    """
    whole = np.minimum(t2 + (1 - share) * typical, cap)
    return smooth_afresh(np.where(cold, typical, whole), WEIGHT, before, cold)


class _Fitted(Record, frozen=True):
    typical: Size
    cap: Positive
    tails: TailsRecord


@dataclass(frozen=True, eq=False)
class Smoothed(RowCheck):
    name = "smoothed"
    title = "Smoothed"
    meaning = "Smoothed is the moving average of the sudden check."
    Fitted = _Fitted
    remembered_rows = 400  # further back, a row's weight is below rounding
    chance_run = 25  # an average stays over its limit for several rows

    typical: float  # the mean T² of held-out rows
    cap: float
    tails: Tails

    def start(self) -> Memory:
        return {"average": np.array([self.typical])}

    def statistic(self, residuals: Residuals, memory: Memory) -> Statistic:
        found = residuals.distances
        average = smoothed_t2(
            found.t2,
            found.present / len(self.model.stations),
            residuals.cold,
            typical=self.typical,
            cap=self.cap,
            before=memory["average"][0],
        )
        values = np.where(np.isnan(found.t2), np.nan, average)
        return Statistic(values, found.present, memory={"average": average[-1:].copy()})

    def limits_at(self, alpha: float, *, phase_one: bool, size: int) -> Floats:
        return np.full(len(self.model.stations), self.tails.limit(alpha, phase_one=phase_one))

    def describe(self, size: int) -> list[str]:
        return [held_out_line(f"Smoothed, the same with weight {WEIGHT}", self.tails, self.alpha)]
