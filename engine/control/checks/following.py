"""The check of a baseline that follows its plant: the station that is furthest past its limit."""

from dataclasses import dataclass

import numpy as np

from engine.control.checks.row_check import RowCheck, Statistic
from engine.control.expectations.expectation import Residuals
from engine.control.part import Memory
from engine.stats.arrays import Floats


@dataclass(frozen=True, eq=False)
class Following(RowCheck):
    """Its statistic is that station's conditional MYT term, scaled so that all have one limit."""

    name = "following"
    title = "Largest T² term"
    meaning = "The largest T² term is that of the station which has just changed most."

    @property
    def column(self) -> str:
        return "t2"

    def statistic(self, residuals: Residuals, memory: Memory) -> Statistic:
        if (ratios := residuals.points.ratios) is None:
            raise ValueError("the check of a following baseline has nothing to follow")
        present, top = (~np.isnan(ratios)).sum(axis=1), np.nan_to_num(ratios, nan=-1).argmax(axis=1)
        return Statistic(ratios[np.arange(len(top)), top] ** 2 * self.limits()[-1], present, top)

    def limits_at(self, alpha: float, *, phase_one: bool, size: int) -> Floats:
        return np.full(len(self.model.stations), self.model.limits(alpha)[0])

    def describe(self, size: int) -> list[str]:
        return [
            f"Largest T² term: limit {self.limits()[-1]:.3f} = χ²(1−α; 1), with α = "
            f"{self.alpha:.4g}. Each station's term is scaled so that this is its own limit, which "
            "comes from the tail of its earlier terms."
        ]
