"""Which rows of a real reference belong together, with its ties, repeats and gaps."""

from dataclasses import dataclass

import numpy as np

from engine.stats.arrays import Floats, Mask
from engine.stats.gaussian.covariance import independent_columns, scattered
from engine.stats.robust import chebyshev, mcd
from engine.stats.robust.reweighting import regrown
from engine.stats.scaling import robust_z

_FAR_CELL = 4.0  # robust sd; such a row may be kept, but does not start in the core
_FAR_TIED = 8.0  # times a tied column's usual move


@dataclass(frozen=True)
class Screened:
    outliers: Mask
    repeats: Mask  # copies of an earlier row, which would otherwise vouch for it
    core: Mask  # the raw subset
    factor: float  # for the covariance of the rows kept
    weights: Floats | None = None

    @property
    def kept(self) -> Mask:
        return ~self.outliers & ~self.repeats


def by_mcd(x: Floats, support: float, *, gently: bool = False) -> Screened:
    """`x` is (n, p), with no empty row and no constant column. `gently` spares the clean tail."""
    rows = _Rows(x)
    n, p = rows.filled.shape
    if not rows.searchable:
        return rows.screened(np.ones(n, dtype=bool))
    return rows.screened(
        mcd.smallest_subset(rows.filled, mcd.support_size(n, p, support)), gently=gently
    )


def by_chebyshev(x: Floats, weights: Floats | None = None) -> Screened:
    """The core grows from the heaviest half of the rows."""
    rows = _Rows(x)
    n, p = rows.filled.shape
    if weights is None:
        own = chebyshev.row_weights(rows.filled if p else np.nan_to_num(rows.z))
        weights = own[rows.original]
    core = np.ones(n, dtype=bool)
    if rows.searchable:
        heaviest = np.lexsort((np.vecdot(rows.filled, rows.filled), -weights[~rows.repeats]))
        core[heaviest[mcd.support_size(n, p, 0.5) :]] = False
        core = mcd.concentrate(rows.filled, core)[0]
    return rows.screened(core, weights)


def first_copies(x: Floats) -> np.ndarray:
    """For each row, the position of its first exact copy; itself if copies arise by chance."""
    n, p = x.shape
    own = np.arange(n)
    bits = np.ascontiguousarray(x + 0.0).view(np.uint64)
    keys = (bits ^ (bits >> 29)) @ (
        np.random.default_rng(0).integers(2**62, size=p, dtype="u8") | 1
    )
    _, first, which = np.unique(keys, return_index=True, return_inverse=True)
    if len(first) == n or len(first) < p + 2:
        return own
    shares = (np.unique(column, return_counts=True)[1] / len(first) for column in x[first].T)
    chance = np.prod([share @ share for share in shares]) * len(first)
    return first[which] if chance < 0.01 else own


class _Rows:
    """The distinct rows, and the columns in which a subset can be searched for."""

    def __init__(self, x: Floats):
        copies = first_copies(x)
        self.repeats = copies != np.arange(len(x))
        self.original = (np.cumsum(~self.repeats) - 1)[copies]
        self.z, _, tied = robust_z(x[~self.repeats] if self.repeats.any() else x)
        self.far = np.count_nonzero(np.abs(self.z[:, tied]) > _FAR_TIED, axis=1) > 0
        self.free = self.z[:, ~tied] if tied.any() else self.z
        self.filled = scattered(self.free)
        if self.free.size:
            tame = self.filled[np.abs(self.filled).max(axis=1) < 100]
            tame = tame[:: -(-len(tame) // max(2_000, 10 * tame.shape[1])) or 1]
            if len(tame) > tame.shape[1] + 1:
                covariance = np.cov(tame, rowvar=False).reshape(tame.shape[1], -1)
                own = independent_columns(covariance + 1e-14 * np.eye(len(covariance)))
                if not own.all():
                    self.free, self.filled = self.free[:, own], self.filled[:, own]
        self.searchable = 0 < self.filled.shape[1] < len(self.filled) - 3

    def screened(
        self, core: Mask, weights: Floats | None = None, *, gently: bool = False
    ) -> Screened:
        outliers, factor = self.far, 1.0
        if self.searchable:
            # A tight cluster of outliers can have the smaller determinant; plain distance finds it.
            near = core & (np.abs(self.filled).max(axis=1) < _FAR_CELL)
            enough = near.sum() > max(self.filled.shape[1] + 2, 0.4 * len(core))
            found = regrown(self.free, self.filled, near if enough else core, gently=gently)
            outliers, factor = outliers | ~found.rows, found.factor
        in_core = core[self.original] & ~self.repeats
        return Screened(outliers[self.original], self.repeats, in_core, factor, weights)
