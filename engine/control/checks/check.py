"""What every check has: an expectation to judge, a share of alpha, limits and a description."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import ClassVar, Self

from engine.control.expectations.expectation import Expectation
from engine.control.model import Model
from engine.control.part import Part
from engine.control.points import Points
from engine.stats.arrays import Floats, Mask
from engine.stats.series.order import spread_blocks

_LEAST_STUDIED_ROWS, _STUDIED_CELLS = 2_000, 600_000


@dataclass(frozen=True, eq=False)
class Lesson:
    """What a check that is added to a fitted chart learns from."""

    expectations: tuple[Expectation, ...]  # the chart's; the last has the smallest residuals
    points: Points  # the reference, with the chart's stations
    kept: Mask  # those points that the chart was fitted to
    alpha: float  # of the whole chart
    kinds: Sequence[str]  # of the chart's stations

    @cached_property
    def studied(self) -> tuple[Points, Mask]:
        """The points that health is learnt from, in blocks if many; and which were kept."""
        most = max(_LEAST_STUDIED_ROWS, _STUDIED_CELLS // len(self.expectations[0].model.stations))
        some = spread_blocks(len(self.points), most, blocks=10)
        return self.points[some.nonzero()[0]], self.kept[some]


@dataclass(frozen=True, eq=False)
class Check(Part):
    title: ClassVar[str]  # its name on pages
    meaning: ClassVar[str]  # a sentence on what it finds

    expectation: Expectation
    share: float  # of the chart's alpha
    chart_alpha: float
    # A file keeps its limits for new rows, whatever a later version would work out.
    saved_limits: Floats | None = field(default=None, kw_only=True)

    @classmethod
    def fit(cls, lesson: Lesson, share: float, setting: float | None) -> Self:
        """Learn its limits, to be added to a fitted chart. `setting` is the user's, if any."""
        raise NotImplementedError(f"Only a method fits the check {cls.name!r}.")

    @property
    def alpha(self) -> float:
        return self.share * self.chart_alpha

    @property
    def model(self) -> Model:
        return self.expectation.model

    @abstractmethod
    def limits_at(self, alpha: float, *, phase_one: bool, size: int) -> Floats:
        """Its limits for a point of `size` rows, which is one of the reference's if `phase_one`."""

    def limits(self, *, phase_one: bool = False, size: int = 1) -> Floats:
        """`limits_at` its own alpha."""
        if (phase_one, size) not in self._known_limits:
            self._known_limits[phase_one, size] = self.limits_at(
                self.alpha, phase_one=phase_one, size=size
            )
        return self._known_limits[phase_one, size]

    def with_alpha(self, chart_alpha: float) -> Self:
        return replace(self, chart_alpha=chart_alpha, saved_limits=None)

    def describe(self, size: int) -> list[str]:
        """Its limits with their formulas and inputs, where a point is usually `size` rows."""
        return []

    def notes(self) -> list[str]:
        """What a user should know of how its fit went."""
        return []

    @cached_property
    def _known_limits(self) -> dict[tuple[bool, int], Floats]:
        return {} if self.saved_limits is None else {(False, 1): self.saved_limits}
