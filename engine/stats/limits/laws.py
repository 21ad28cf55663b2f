"""The exact in-control distribution of T² and of its MYT terms.

Mason and Young (2002), Multivariate Statistical Process Control with Industrial Applications.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from engine.stats import special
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
        self,
        alpha: float | Floats,
        size: ArrayLike,
        given: ArrayLike = 0,
        given_t2: ArrayLike = 0.0,
    ) -> Floats:
        """The value that the term exceeds with probability `alpha`."""
        half = np.broadcast_arrays(size, given)[0] / 2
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
    """Terms as `inflation` times a squared Student's t, matched to residuals that were held out.

    On a rough day every station scatters more. `coupling`, from 0 to 1, is how far the scale of a
    term follows the T² of the given stations, which is `typical` per station on average.
    """

    inflation: float = 1.0
    coupling: float = 0.0
    typical: float = 1.0

    def limit(
        self,
        alpha: float | Floats,
        size: ArrayLike,
        given: ArrayLike = 0,
        given_t2: ArrayLike = 0.0,
    ) -> Floats:
        return self._scale(size, given, given_t2) * special.fdtri(size, self.dof, 1 - alpha)

    def p_value(
        self, term: ArrayLike, size: ArrayLike, given: ArrayLike = 0, given_t2: ArrayLike = 0.0
    ) -> Floats:
        scale = self._scale(size, given, given_t2)
        return special.fdtrc(size, self.dof, np.maximum(term, 0.0) / scale)

    def _scale(self, size: ArrayLike, given: ArrayLike, given_t2: ArrayLike) -> Floats:
        expected = np.asarray(given) * self.typical
        rough = np.where(
            expected > 0, np.divide(given_t2, np.where(expected > 0, expected, 1)), 1.0
        )
        return self.inflation * np.asarray(size) * (1 + self.coupling * (rough - 1))

    @classmethod
    def matched(cls, terms: Floats, t2: Floats) -> HeavyLaw:
        """To the 95% and 99.5% points of conditional `terms` (n, p) in rows with this `t2` (n,)."""
        step = -(-terms.size // 50_000)
        terms, known = terms[::step], ~np.isnan(terms[::step])
        rest = np.maximum(t2[::step, None] - terms, 0.0)[known] / max(terms.shape[1] - 1, 1)
        typical = max(float(rest.mean()), 1e-12)
        couplings = np.array([0.0, 0.2, 0.4, 0.6, 0.8, 0.9])[: 6 if terms.shape[1] > 2 else 1]
        scales = 1 + np.outer(couplings, rest / typical - 1)
        scaled = terms[known] / scales
        best = (np.log(scales).mean(axis=1) + np.log(scaled.mean(axis=1) + 1e-300)).argmin()
        usual, rare = np.maximum(np.quantile(scaled[best], [0.95, 0.995]), 1e-12)
        dofs = np.geomspace(2.5, 200, 40)
        unit = special.fdtri(1, dofs, [[0.95], [0.995]])
        at = np.abs(unit[1] / unit[0] - rare / usual).argmin()
        return cls(
            float(dofs[at]), float(usual / unit[0, at]), False, float(couplings[best]), typical
        )
