"""The plainest expectation: every station reads its mean in the reference."""

from dataclasses import dataclass, replace

import numpy as np

from engine.control.expectations.expectation import Expectation, Residuals
from engine.control.part import Memory
from engine.control.points import Points
from engine.stats.arrays import Floats, Ints


@dataclass(frozen=True, eq=False)
class Centre(Expectation):
    name = "centre"

    def expected(self, points: Points, memory: Memory, at: Ints) -> Floats:
        return np.broadcast_to(self.model.center, (len(at), len(self.model.center)))

    def residuals(self, points: Points, memory: Memory) -> Residuals:
        found = self.model.distances(points)
        if points.sizes is not None:
            found = replace(found, t2=found.t2 * points.sizes)
        return Residuals(points, memory, memory, found, np.zeros(len(points), dtype=bool))
