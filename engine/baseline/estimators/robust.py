"""Robust charts: the classical one, on the rows that a robust estimate keeps."""

from dataclasses import replace

import numpy as np

from engine import words
from engine.baseline.estimators import classical
from engine.baseline.estimators.fitted import Fitted
from engine.baseline.reference.sample import Sample
from engine.stats.arrays import Floats
from engine.stats.robust import outliers

FAR, REPEAT, NO_WEIGHT = "far from the other rows", "a copy of an earlier row", "given no weight"
_AMPLE = 5  # rows per station


def by_mcd(sample: Sample, alpha: float, support: float, covariance: str) -> Fitted:
    classical.check_rows(len(sample.x), len(sample.names), "its rows")
    found = outliers.by_mcd(sample.x, support)
    return _refitted(sample, found, alpha, covariance, None, "The minimum covariance determinant")


def by_chebyshev(sample: Sample, alpha: float, weights: Floats | None, covariance: str) -> Fitted:
    """The user's `weights`, one per table row, also weight the final mean and covariance."""
    if weights is not None:
        sample = sample.without(weights[sample.points.rows - 1] == 0, NO_WEIGHT)
    classical.check_rows(len(sample.x), len(sample.names), "its rows")
    own = None if weights is None else weights[sample.points.rows - 1]
    found = outliers.by_chebyshev(sample.x, own)
    fitted = _refitted(sample, found, alpha, covariance, weights, "The refined weighted estimate")
    return replace(fitted, weights=(sample.points.rows, np.asarray(found.weights)))


def _refitted(
    sample: Sample,
    found: outliers.Screened,
    alpha: float,
    covariance: str,
    weights: Floats | None,
    who: str,
) -> Fitted:
    (n, p), far = sample.x.shape, found.outliers & ~found.repeats
    kept = sample.without(far, FAR).without(found.repeats[~far], REPEAT)
    fitted = classical.fit(kept, alpha, covariance, weights=weights, factor=found.factor)
    notes = [f"{who} left out {far.sum():,} of {words.count(n, 'row')} as {FAR}."]
    if repeats := int(found.repeats.sum()):
        notes.append(
            f"Counted once: {words.count(repeats, 'exact copy', 'exact copies')} of other rows."
        )
    if n < _AMPLE * p:
        notes.append(
            f"{n:,} rows are very little for {p:,} stations, so the limit is wide and only gross "
            f"outliers are found; {_AMPLE * p:,} rows or more would be better."
        )
    return replace(fitted, notes=notes + fitted.notes)
