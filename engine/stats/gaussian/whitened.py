"""Residuals turned so that, in control, they have unit covariance."""

from dataclasses import dataclass

import numpy as np

from engine.stats.arrays import Floats, Mask
from engine.stats.gaussian.gaps import gap_groups, with_gaps_filled
from engine.stats.products import product


@dataclass(frozen=True, eq=False)
class Whitened:
    values: Floats  # (n, p); a gap has taken its expected value, given the rest of its row
    missing: Mask  # (n, p) by station
    root: Floats  # (p, p) L, with LL' the precision; the values are the residuals times L

    @classmethod
    def of(cls, d: Floats, precision: Floats) -> Whitened:
        """From residuals (n, p), which may have gaps."""
        root = np.asarray(np.linalg.cholesky(precision), np.float64)
        values = product(with_gaps_filled(d, precision), root) if len(d) else d
        return cls(values, np.isnan(d), root)

    def with_values(self, values: Floats) -> Whitened:
        """Other rows of the same stations, already white and without gaps."""
        return Whitened(values, np.zeros(values.shape, dtype=bool), self.root)

    @property
    def lengths(self) -> Floats:
        """(n,) the root of each row's T²."""
        rows = np.ascontiguousarray(self.values)  # so that rounding is the same in any batch
        return np.sqrt(np.vecdot(rows, rows))

    def shortened(self, longest: float) -> Whitened:
        """With any longer row pulled in to that length."""
        factor = longest / np.maximum(self.lengths, longest)
        return Whitened(self.values * factor[:, None], self.missing, self.root)

    def by_station(self, vectors: Floats) -> Floats:
        """White `vectors` (n, p) as the signed root of each station's conditional MYT term."""
        return product(vectors, self.root.T / np.linalg.norm(self.root, axis=1))

    def outer_products(self, rows: slice) -> Floats:
        """(r, p, p) each row times itself; with gaps, the expected value of that."""
        values = self.values[rows]
        products = values[:, :, None] * values[:, None, :]
        if self.missing[rows].any():
            for group in gap_groups(self.missing[rows], self.root @ self.root.T):
                absent = self.root[group.absent]
                products[group.rows] += (absent.mT @ group.covariance @ absent)[group.pattern]
        return products
