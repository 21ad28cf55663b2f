"""A limit for each station from two quantiles of its own residuals, which a few faults leave alone.

The tail is continued as a power of the Gaussian one: the quantile with the normal score z is
c·zᵞ. So γ = 1 is Gaussian, a bounded station has less, and a heavy-tailed one more.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from engine.stats import special
from engine.stats.arrays import Floats

SHARES = 0.95, 0.998
_POWERS = 0.6, 3.0  # about those of a uniform law, and of Student's t with two degrees of freedom
_FAULTS = 3  # of the largest values in a short record, which say nothing of its tail
_LEAST_WORTH = 3.0


@dataclass(frozen=True, eq=False)
class OwnTails:
    """Of the sizes of residuals. The arrays have one shape, with an entry for each station."""

    usual: Floats  # the quantiles at the two `shares`
    rare: Floats
    worth: Floats  # how many independent values are behind them
    shares: tuple[float, float] = SHARES

    @classmethod
    def of(cls, sizes: Floats, worth: Floats) -> OwnTails:
        """From (n, p) with NaN in gaps; every station has some."""
        fewest = int(np.count_nonzero(~np.isnan(sizes), axis=0).min())
        rare = float(np.clip(1 - _FAULTS / fewest, 0.8, SHARES[1]))
        shares = float(np.clip(1 - 10 * (1 - rare), 0.5, SHARES[0])), rare
        usual, rare_ones = np.maximum(np.nanquantile(sizes, shares, axis=0), 1e-300)
        return cls(usual, rare_ones, worth, shares)

    def limits(self, alpha: float | Floats, *, least_power: float | Floats = _POWERS[0]) -> Floats:
        """The sizes that a share `alpha` of residuals pass."""
        power = np.maximum(self.powers, least_power)
        return self.rare * (self.scores(alpha) / self._scores[1]) ** power

    def through_usual(self, alpha: float | Floats, most_power: float) -> Floats:
        """The same from the usual quantile alone, had the tail no more than that power."""
        power = np.minimum(self.powers, most_power)
        return self.usual * (self.scores(alpha) / self._scores[0]) ** power

    def scores(self, alpha: float | Floats) -> Floats:
        """Student's t in place of the normal score, as few values leave the scale in doubt."""
        return -special.stdtrit(np.maximum(self.worth, _LEAST_WORTH), alpha / 2)

    @cached_property
    def scale(self) -> Floats:
        """The sd of a Gaussian with the same `usual` quantile."""
        return self.usual / self._scores[0]

    @property
    def powers(self) -> Floats:
        usual, rare = self._scores
        return np.clip((np.log(self.rare) - np.log(self.usual)) / np.log(rare / usual), *_POWERS)

    @property
    def _scores(self) -> Floats:
        return special.ndtri((1 + np.array(self.shares)) / 2)
