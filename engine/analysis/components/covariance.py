"""`engine.robust_covariance`: a centre and covariance that outliers do not move."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from engine.analysis.matrix import sample_of, spread_out
from engine.baseline.estimators.classical import check_rows
from engine.baseline.estimators.method import weights_of
from engine.baseline.estimators.robust import NO_WEIGHT
from engine.baseline.reference.sample import choose_stations
from engine.control.spec import checked_support
from engine.errors import FitError
from engine.reading import Data, read
from engine.stats.arrays import Floats, Mask
from engine.stats.gaussian.covariance import filled_in, moments
from engine.stats.robust import outliers
from engine.stats.robust.chebyshev import weighted_moments


@dataclass(frozen=True, eq=False)
class RobustCovariance:
    """`outliers`, `support` and `weights` have an entry per table row."""

    stations: list[str]  # constant and empty ones are left out
    center: Floats
    covariance: Floats
    raw_log_det: float  # of the covariance of the `support` rows, with divisor h - 1
    outliers: Mask
    support: Mask
    weights: Floats | None = None


def robust_covariance(
    data: Data,
    method: str = "mcd",
    support: float = 0.75,
    *,
    stations: Sequence[str] | None = None,
    weights: Any = None,
    refine: bool = True,
) -> RobustCovariance:
    """The moments of the rows that belong together, found by "mcd" or by "chebyshev".

    support: the share of rows in the raw subset of "mcd"; 0.5 resists the most outliers.
    weights: one per row, or a column's name, in place of those that "chebyshev" works out.
    refine: False gives the plain weighted moments of "chebyshev", which are not fit for limits.
    """
    if method not in ("mcd", "chebyshev"):
        raise FitError(f"There is no method {method!r}; choose 'mcd' or 'chebyshev'.")
    if method == "mcd" and (weights is not None or not refine):
        raise FitError("Weights and refine=False go with the method 'chebyshev'.")
    support = checked_support(support)
    table = read(data)
    given = weights_of(table, weights)
    sample, _ = sample_of(table, choose_stations(table, stations, weights))
    if given is not None:
        sample = sample.without(given[sample.points.rows - 1] == 0, NO_WEIGHT)
        given = given[sample.points.rows - 1]
    x, n = sample.x, len(table)
    check_rows(len(x), x.shape[1], "its rows")
    found = outliers.by_mcd(x, support) if method == "mcd" else outliers.by_chebyshev(x, given)
    filled = filled_in(x)
    if not refine:
        center, covariance = weighted_moments(filled, np.asarray(found.weights))
    elif given is not None:
        center, covariance = weighted_moments(filled, given * found.kept)
    else:
        kept = x[found.kept]
        varies = filled is x or (np.fmax.reduce(kept) > np.fmin.reduce(kept)).all()
        estimate = moments(kept if varies else filled[found.kept])
        center, covariance = estimate.center, estimate.covariance
    return RobustCovariance(
        sample.names,
        center,
        covariance * (found.factor if refine else 1.0),
        float(np.linalg.slogdet(moments(filled[found.core]).covariance)[1]),
        spread_out(found.outliers, sample, n, False),
        spread_out(found.core, sample, n, False),
        None if found.weights is None else spread_out(found.weights, sample, n, 0.0),
    )
