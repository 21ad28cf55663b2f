"""The two checks of a PCA chart: T² within the components, and SPE away from them."""

from dataclasses import dataclass
from typing import cast

import numpy as np

from engine.control.checks.hotelling import sizes_of
from engine.control.checks.row_check import RowCheck, Statistic, held_out_line, ratios_to
from engine.control.expectations.components import Projected, SplitResiduals
from engine.control.expectations.expectation import Residuals
from engine.control.model_record import TailsRecord
from engine.control.part import Memory
from engine.control.points import Points
from engine.stats.arrays import Floats
from engine.stats.limits.laws import Law
from engine.stats.limits.tails import Tails, size_ratios
from engine.stored.records import Positive, Record, require


@dataclass(frozen=True, eq=False)
class _OfComponents(RowCheck):
    expectation: Projected

    def validate(self) -> None:
        super().validate()
        require(isinstance(self.expectation, Projected), "a check of components has none")
        require((self.model.rows or 0) > self.expectation.variances.size + 1, "rows are too few")


class _T2Fitted(Record, frozen=True):
    factor: Positive


@dataclass(frozen=True, eq=False)
class ComponentT2(_OfComponents):
    name = "component_t2"
    title = "T²"
    meaning = "T² judges the readings along the components."
    Fitted = _T2Fitted

    factor: float  # the T² of held-out rows over what the exact law expects

    @property
    def column(self) -> str:
        return "t2"

    def statistic(self, residuals: Residuals, memory: Memory) -> Statistic:
        found = residuals.distances
        return Statistic(cast(SplitResiduals, residuals).within, found.present, found.top)

    def limits_at(self, alpha: float, *, phase_one: bool, size: int) -> Floats:
        n, k = cast(float, self.model.rows), len(self.expectation.variances)
        if phase_one:
            limit = Law(n - 1, 1 - 1 / n, own_row=True).limit(alpha, k)
        else:
            limit = self.factor * Law(n - 1, 1 + 1 / n).limit(alpha, k)
        return np.full(len(self.model.stations), limit)

    def t2_ratios(self, d: Floats, *, phase_one: bool) -> Floats:
        """Of all stations, as a diagnosis conditions on the components and the noise."""
        return ratios_to(self.model.limits(self.alpha, phase_one=phase_one), d, self.model)

    def station_parts(self, points: Points) -> Floats:
        return self.expectation.split(points)[0]

    def describe(self, size: int) -> list[str]:
        return [
            f"T² of k = {len(self.expectation.variances)} components: limit "
            f"{self.limits()[-1]:.3f} = c · k(n+1)(n−1)/(n(n−k)) · F(1−α; k, n−k), with "
            f"{sizes_of(self.model)}, α = {self.alpha:.4g} and c = {self.factor:.3f} from held-out "
            f"rows ({self.limits(phase_one=True)[-1]:.3f} for reference rows)."
        ]


class _SpeFitted(Record, frozen=True):
    tails: TailsRecord


@dataclass(frozen=True, eq=False)
class Spe(_OfComponents):
    name = "spe"
    title = "SPE"
    meaning = "SPE is how far a row lies from the components."
    Fitted = _SpeFitted

    tails: Tails

    def statistic(self, residuals: Residuals, memory: Memory) -> Statistic:
        return Statistic(cast(SplitResiduals, residuals).away, residuals.distances.present)

    def limits_at(self, alpha: float, *, phase_one: bool, size: int) -> Floats:
        return (
            self.tails.limit(alpha, phase_one=phase_one) * size_ratios(len(self.model.stations))[1:]
        )

    def station_parts(self, points: Points) -> Floats:
        return self.expectation.split(points)[1]

    def describe(self, size: int) -> list[str]:
        return [held_out_line("SPE", self.tails, self.alpha)]
