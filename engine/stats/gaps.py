"""Gaussian conditioning for rows with missing cells, many rows at a time."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from engine.stats.arrays import Floats, Ints, Mask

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
    g = deviations @ precision
    for group in gap_groups(missing, precision):
        group.fill(deviations, g)
        yield group


def with_gaps_filled(deviations: Floats, precision: Floats) -> Floats:
    """The deviations, or a copy with expected values in place of NaN."""
    missing = np.isnan(deviations)
    if missing.any():
        deviations = deviations.copy()
        for _ in fill_gaps(deviations, missing, precision):
            pass
    return deviations
