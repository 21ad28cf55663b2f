"""The exact in-control distribution of T² and of its MYT terms.

Mason and Young (2002), Multivariate Statistical Process Control with Industrial Applications.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from engine.stats.arrays import Floats


@dataclass(frozen=True)
class Law:
    """How d'S⁻¹d is distributed for a Gaussian deviation d from an estimated mean.

    dof: degrees of freedom of S; None when the covariance is known.
    inflation: variance of d over that of one reading, e.g. 1 + 1/n for a new row.
    own_row: d is one of the rows that S was computed from, which makes the law a Beta, not an F.

    Every method is about the term of `size` stations given `given` others whose own T² is
    `given_t2`. With nothing given, that term is plain T². Arguments broadcast.
    """

    dof: float | None
    inflation: float | Floats = 1.0
    own_row: bool = False

    def limit(
        self, alpha: float, size: ArrayLike, given: ArrayLike = 0, given_t2: ArrayLike = 0.0
    ) -> Floats:
        """The value that the term exceeds with probability `alpha`."""
        half = np.asarray(size) / 2
        if self.dof is None:
            return self.inflation * 2 * special.gammainccinv(half, alpha)
        other, scale = self._beta(self.dof, size, given, given_t2)
        share = special.betainccinv(half, other, alpha)
        if self.own_row:
            return scale * share
        return scale * share / special.betaincinv(other, half, alpha)

    def p_value(
        self, term: ArrayLike, size: ArrayLike, given: ArrayLike = 0, given_t2: ArrayLike = 0.0
    ) -> Floats:
        """The probability of a term at least this large."""
        half, value = np.asarray(size) / 2, np.maximum(term, 0.0)
        if self.dof is None:
            return special.gammaincc(half, value / (2 * self.inflation))
        other, scale = self._beta(self.dof, size, given, given_t2)
        if self.own_row:
            return special.betaincc(half, other, np.minimum(value / scale, 1.0))
        return special.betainc(other, half, scale / (scale + value))

    def _beta(
        self, dof: float, size: ArrayLike, given: ArrayLike, given_t2: ArrayLike
    ) -> tuple[Floats, Floats]:
        """The second Beta shape, and the scale that carries the leverage of the given stations."""
        left = dof - np.asarray(size) - np.asarray(given)
        if self.own_row:
            return left / 2, np.maximum(dof * self.inflation - np.asarray(given_t2), 1e-300)
        return (left + 1) / 2, dof * self.inflation + np.asarray(given_t2)


@dataclass(frozen=True)
class HeavyLaw(Law):
    """Terms as `inflation` times a squared Student's t, matched to residuals that were held out."""

    def limit(
        self, alpha: float, size: ArrayLike, given: ArrayLike = 0, given_t2: ArrayLike = 0.0
    ) -> Floats:
        sizes = np.add(size, np.zeros(np.shape(given_t2)))
        return self.inflation * sizes * special.fdtri(sizes, self.dof, 1 - alpha)

    def p_value(
        self, term: ArrayLike, size: ArrayLike, given: ArrayLike = 0, given_t2: ArrayLike = 0.0
    ) -> Floats:
        return special.fdtrc(size, self.dof, np.maximum(term, 0.0) / self.inflation / np.asarray(size))

    @staticmethod
    def matched(terms: Floats) -> tuple[float, float]:
        """The dof and inflation that give these one-station terms their 95% and 99.5% points."""
        usual, rare = np.maximum(np.nanquantile(terms, [0.95, 0.995]), 1e-12)
        dofs = np.geomspace(2.5, 200, 40)
        unit = special.fdtri(1, dofs, [[0.95], [0.995]])
        best = np.abs(unit[1] / unit[0] - rare / usual).argmin()
        return float(dofs[best]), float(usual / unit[0, best])
