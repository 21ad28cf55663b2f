"""The check of exact relations: a row signals if a constant moves, or a copy or a sum is off."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from engine import words
from engine.control.checks.row_check import RowCheck, Standing, Statistic
from engine.control.expectations.expectation import Residuals
from engine.control.part import Memory
from engine.control.relations import UNJUDGED
from engine.stats.arrays import Floats
from engine.stored.records import require


@dataclass(frozen=True, eq=False)
class Link(RowCheck):
    """Its statistic is the worst relation's error over its tolerance. It needs none of alpha."""

    name = "link"
    title = "Outside T²"
    meaning = "Above 1, an exact relation is broken, or a station that is judged alone is off."

    @property
    def limit_column(self) -> None:
        return None

    def statistic(self, residuals: Residuals, memory: Memory) -> Statistic:
        strains = (self.model.strain(chunk.finite()) for chunk in residuals.points.chunks())
        parts = [(strain.max(axis=1), strain.argmax(axis=1)) for strain in strains]
        worst, relation = map(np.concatenate, zip(*parts, strict=True))
        return Statistic(worst, np.ones_like(relation), len(self.model.stations) + relation)

    def limits_at(self, alpha: float, *, phase_one: bool, size: int) -> Floats:
        return np.ones(len(self.model.stations))

    def weigh(self, found: Statistic, ratio: Floats, before: Standing, position: int) -> Standing:
        """A relation counts only once it is broken.

        The dependent station is then on top, unless another check points at one of its terms.
        """
        assert found.top is not None
        broken, relation = ratio > 1, found.top - len(self.model.stations)
        explained = (before.severity > 1) & (self.model.relations.slopes[relation, before.top] != 0)
        return replace(
            before,
            severity=np.where(broken, np.fmax(before.severity, ratio), before.severity),
            top=np.where(broken & ~explained, found.top, before.top),
        )

    def is_shown(self, scores: pl.DataFrame) -> bool:
        return bool((scores[self.column] > 1).any())

    def describe(self, size: int) -> list[str]:
        relations = self.model.relations
        exact = [i for i in range(len(relations.stations)) if relations.is_exact(i)]
        lines = [
            f"{words.quoted(name)} is judged alone, and signals at {relations.tolerance[i]:.4g} "
            "from what is expected of it."
            for i, name in enumerate(relations.stations)
            if i not in exact and relations.tolerance[i] != UNJUDGED
        ]
        if exact:
            counted = words.count(len(exact), "exact relation")
            lines.append(
                f"A row also signals if it breaks one of {counted} found in the reference."
            )
        return lines

    def validate(self) -> None:
        super().validate()
        require(self.model.relations.stations, "there is no relation to check")
