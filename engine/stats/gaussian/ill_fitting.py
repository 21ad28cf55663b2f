"""Which stations a covariance cannot judge, once the readings have another."""

import numpy as np

from engine.stats.arrays import Floats, Mask
from engine.stats.gaussian.covariance import precision_of

# Times its usual variance, that T² may have. A station that is left out is not watched at all, so
# a few more rows over the limit are the lesser harm.
_TOLERATED = 2.0


def ill_fitting(assumed: Floats, actual: Floats, eligible: Mask) -> list[int]:
    """The `eligible` stations to leave out, worst first, until T² varies about as it should.

    T² is by the `assumed` covariance (p, p), of rows that have the `actual` one.
    """
    precision, left_out, eligible = precision_of(assumed), list[int](), eligible.copy()
    while (at := np.flatnonzero(eligible)).size:
        product = precision @ actual  # the variance of T² is twice the trace of its square
        if np.vdot(product, product.T) <= _TOLERATED * (len(assumed) - len(left_out)):
            break
        terms = np.vecdot(product[at], precision[at]) / precision[at, at]
        left_out.append(j := int(at[terms.argmax()]))
        precision = precision - np.outer(precision[j], precision[j]) / precision[j, j]
        eligible[j] = False
    return left_out
