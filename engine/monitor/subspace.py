"""The two checks of a PCA chart: T² within the components, and SPE away from them."""

from dataclasses import dataclass

import numpy as np

from engine.stats.arrays import Floats, Mask
from engine.stats.limits import Law
from engine.stats.products import product
from engine.stats.tails import Tails


@dataclass(frozen=True, eq=False)
class Subspace:
    scale: Floats  # (p,) each station is divided by
    loadings: Floats  # (p, k)
    variances: Floats  # (k,)
    rows: int
    t2_factor: float  # T² of held-out rows over what the exact law expects
    spe: Tails | None  # None if the components leave nothing

    def parts(self, d: Floats, missing: Mask) -> tuple[Floats, Floats]:
        """Each station's part (n, p) of T² and of SPE; they sum to those. `d` has gaps filled."""
        z = d / self.scale
        scores = product(z, self.loadings)
        left = np.where(missing, 0.0, z - product(scores, self.loadings.T))
        within = product(scores / np.sqrt(self.variances), self.loadings.T)
        return within**2, left**2

    def t2_limit(self, alpha: float, *, own: bool) -> float:
        law = Law(self.rows - 1, 1 + (-1 if own else 1) / self.rows, own)
        return float(law.limit(alpha, len(self.variances))) * (1.0 if own else self.t2_factor)
