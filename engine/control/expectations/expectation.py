"""The contract of an expectation, and the residuals that it hands to the checks."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from engine.control.model import Model
from engine.control.part import Memory, Part
from engine.control.points import Points
from engine.stats.arrays import Floats, Ints, Mask
from engine.stats.gaussian.distances import Distances, distances_of


@dataclass(frozen=True, eq=False)
class Residuals:
    """How far a batch of points is from what one expectation said."""

    points: Points
    before: Memory  # the expectation's, before and after these points
    after: Memory
    distances: Distances  # each point's T², stations with a residual, and top station
    cold: Mask  # points for which the expectation had no past


@dataclass(frozen=True, eq=False)
class Expectation(Part):
    """Says what the independent stations of `model` should have read, and how surely."""

    # For a diagnosis: "... imply 50.1", the same for a lone station, and "out of step with ...".
    implies: ClassVar[str] = "the other stations imply"
    implies_alone: ClassVar[str] = "the reference implies"
    out_of_step_with: ClassVar[str] = "the others"
    residuals_are: ClassVar[str] = "the deviations from the centre"

    model: Model

    @property
    def errors(self) -> Model:
        """How the readings scatter about what is expected. Its centre is not used."""
        return self.model

    @abstractmethod
    def expected(self, points: Points, memory: Memory, at: Ints) -> Floats:
        """(len(at), p) for the points at those positions, from no later row; NaN if unknown."""

    def remember(self, points: Points, memory: Memory) -> Memory:
        """Its memory after these points."""
        return memory

    def differences(self, points: Points, memory: Memory) -> Floats:
        """(n, p) readings less expected values, with subgroups scaled to vary as a row does."""
        expected = self.expected(points, memory, np.arange(len(points)))
        return points.per_row(self.model.independent(points.finite()) - expected)

    def residuals_without(self, points: Points, first: int, absent: Mask) -> Residuals:
        """Of the points from `first` on, with no memory but of those before them.

        The `absent` stations (p,) have no readings in any of the points.
        """
        memory = self.remember(points[:first], self.start()) if first else self.start()
        return self.residuals(points[first:], memory)

    def residuals(self, points: Points, memory: Memory) -> Residuals:
        """Of one or more points. A subclass may have a quicker way to the same result."""
        found = distances_of(self.differences(points, memory), self.errors.precision)
        return Residuals(points, memory, self.remember(points, memory), found, found.present == 0)
