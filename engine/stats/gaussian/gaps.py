"""Gaussian conditioning for rows with missing cells, many rows at a time."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from engine.stats.arrays import Counts, Floats, Ints, Mask
from engine.stats.products import product

FEW_GAPS = 8  # in a row, up to which sweeping is quicker than inverting
_CELLS = 250_000  # per group, so that the gathered matrices stay in cache


@dataclass(frozen=True)
class GapGroup:
    """Rows that each miss m stations. Neighbouring rows with the same gaps share a pattern."""

    rows: Ints  # (r,)
    pattern: Ints  # (r,) index into the next two
    absent: Ints  # (u, m) the missing stations
    covariance: Floats  # (u, m, m) of the missing given the present: (P_MM)⁻¹

    def fill(self, deviations: Floats, g: Floats) -> None:
        """Put expected values in the gaps, given g = Pd computed with zeros in them."""
        cells = self.rows[:, None], self.absent[self.pattern]
        deviations[cells] = -np.einsum("rij,rj->ri", self.covariance[self.pattern], g[cells])

    def lost_precision(self, precision: Floats) -> Floats:
        """(r, p): how far each P_jj falls once the missing stations are integrated out."""
        cross = precision[self.absent]
        return np.einsum("ump,ump->up", cross, self.covariance @ cross)[self.pattern]


def gap_groups(missing: Mask, precision: Floats) -> Iterator[GapGroup]:
    """Group rows by how many stations they miss, so that scattered gaps invert in one call."""
    counts = np.count_nonzero(missing, axis=1)
    for m in np.unique(counts[counts > 0]):
        alike = np.flatnonzero(counts == m)
        mask = missing[alike]
        fresh = np.concatenate([[True], (mask[1:] != mask[:-1]).any(axis=1)])
        absent = np.nonzero(mask)[1].reshape(-1, m)
        most = max(1, _CELLS // (m * len(precision)))
        covariance = np.empty((0, m, m))
        for start in range(0, len(alike), most):
            part = slice(start, start + most)
            first = fresh[part].copy()
            first[0] = True
            patterns = absent[part][first]
            if fresh[part].any():
                covariance = np.linalg.inv(precision[patterns[:, :, None], patterns[:, None, :]])
            else:  # a dead station: the last inverse still serves
                covariance = covariance[-1:]
            yield GapGroup(alike[part], np.cumsum(first) - 1, patterns, covariance)


def fill_gaps(deviations: Floats, missing: Mask, precision: Floats) -> Iterator[GapGroup]:
    """Overwrite missing cells with their expected values, yielding each group as it is done.

    A row filled in this way has exactly the T² and the g = Pd of its present stations alone.
    """
    deviations[missing] = 0.0
    g = product(deviations, precision)
    for group in gap_groups(missing, precision):
        group.fill(deviations, g)
        yield group


def swept_terms(
    g: Floats, missing: Mask, counts: Counts, precision: Floats, blank: float
) -> tuple[Floats, Floats]:
    """Conditional terms (n, p) once each row's `counts` gaps are swept out, and the T² that takes.

    `g` is Pd with zeros in the gaps. Rows go in order of their gaps, so that step k, which removes
    every row's k-th gap, works on the first rows alone.
    """
    (n, p), order = g.shape, np.argsort(-counts, kind="stable")
    counts, g = counts[order], g.take(order, axis=0)
    gaps = np.flatnonzero(missing.take(order[: np.count_nonzero(counts)], axis=0))
    firsts, left = np.cumsum(counts) - counts, np.tile(np.diag(precision), (n, 1))
    columns: list[Floats] = []
    removed = np.zeros(n)
    for k in range(counts[0]):
        cells = gaps[firsts[: (m := np.count_nonzero(counts > k))] + k]
        column = precision.take(cells % p, axis=0)
        for earlier in columns:
            column -= np.einsum("ij,i->ij", earlier[:m], earlier.take(cells))
        scale = 1 / np.sqrt(column.take(cells))
        column, step = np.einsum("ij,i->ij", column, scale), g.take(cells) * scale
        g[:m] -= np.einsum("ij,i->ij", column, step)
        left[:m] -= column * column
        removed[:m] += step * step
        columns.append(column)
    g *= g
    g *= np.reciprocal(left, out=left)
    g.put(gaps, blank)
    back = np.argsort(order)
    return g.take(back, axis=0), removed[back]


def with_gaps_filled(deviations: Floats, precision: Floats) -> Floats:
    """The deviations, or a copy with expected values in place of NaN."""
    missing = np.isnan(deviations)
    if missing.any():
        deviations = deviations.copy()
        for _ in fill_gaps(deviations, missing, precision):
            pass
    return deviations
