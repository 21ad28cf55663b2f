"""T² of the stations whose level the reference pins down.

A slow station will go further than any short reference shows, so the T² of all stations needs a
very wide limit. This check keeps a tight one for the rest.
"""

from dataclasses import dataclass
from functools import cached_property

from engine.control.checks.hotelling import Hotelling
from engine.control.checks.row_check import Statistic
from engine.control.expectations.expectation import Residuals
from engine.control.model import Model
from engine.control.model_record import ModelRecord
from engine.control.part import Memory
from engine.stats.arrays import Floats
from engine.stored.records import Record, require


class _Fitted(Record, frozen=True):
    subset: ModelRecord


@dataclass(frozen=True, eq=False)
class Steady(Hotelling):
    name = "steady"
    title = "Steady"
    meaning = "Steady is T² without the slow stations."
    Fitted = _Fitted

    subset: Model

    @property
    def errors(self) -> Model:
        return self.subset

    @property
    def subject(self) -> str:
        return f"Steady, the T² of the {len(self.subset.stations)} quicker stations"

    def statistic(self, residuals: Residuals, memory: Memory) -> Statistic:
        found = self.subset.distances(residuals.points.columns(self._columns))
        return Statistic(found.t2, found.present)

    def t2_ratios(self, d: Floats, *, phase_one: bool) -> Floats:
        return super().t2_ratios(d[:, self._columns], phase_one=phase_one)

    def validate(self) -> None:
        super().validate()
        require(set(self.subset.watched) <= set(self.model.stations), "a steady station is unknown")

    @cached_property
    def _columns(self) -> list[int]:
        return [self.model.stations.index(name) for name in self.subset.stations]
