"""The Mason-Tracy-Young decomposition of one row's T², and expected values.

Mason, Tracy and Young (1995), Journal of Quality Technology 27(2).
"""

from dataclasses import dataclass

import numpy as np

from engine.stats.arrays import Floats, Ints, Mask
from engine.stats.gaussian.covariance import correlation_of
from engine.stats.gaussian.gaps import fill_gaps, gap_groups, with_gaps_filled
from engine.stats.limits.laws import Law
from engine.stats.products import padded, product, product_into

_MOST_ASIDE = 4  # stations in one row; where more are off, they are judged as they stand


@dataclass(frozen=True)
class Terms:
    """Stations each regressed on some others. All fields have one shape."""

    predicted: Floats  # the deviation that the others imply
    residual: Floats  # NaN where the station is missing
    variance: Floats  # of the station given the others
    given: Ints  # how many others
    given_t2: Floats  # their own T²

    @property
    def value(self) -> Floats:
        return self.residual**2 / self.variance

    def limit(self, law: Law, alpha: float) -> Floats:
        return law.limit(alpha, 1, self.given, self.given_t2)

    def p_value(self, law: Law) -> Floats:
        return law.p_value(self.value, 1, self.given, self.given_t2)

    def interval(self, law: Law, level: float) -> tuple[Floats, Floats]:
        """The predicted deviation, and the half-width of its prediction interval."""
        limit = self.limit(law, 1 - level)
        if not law.own_row or law.dof is None:
            return self.predicted, np.sqrt(limit * self.variance)
        # A reference row pulled the fit towards itself; undo that, as if it had been left out.
        free = np.maximum(law.inflation - self.given_t2 / law.dof, 1e-9)
        share, own = limit / (law.dof * free), np.nan_to_num(self.residual)
        squares = np.maximum(law.dof * self.variance - own**2 / free, 0.0)
        return self.predicted + own - own / free, np.sqrt(squares / free * share / (1 - share))


def marginal_precision(precision: Floats, keep: Mask) -> Floats:
    """The precision of the kept stations alone."""
    if keep.all():
        return precision
    cross = precision[np.ix_(~keep, keep)]
    lost = cross.T @ np.linalg.solve(precision[np.ix_(~keep, ~keep)], cross)
    return precision[np.ix_(keep, keep)] - lost


def unconditional(d: Floats, covariance: Floats) -> Terms:
    zero = np.zeros(len(d))
    return Terms(zero, d, np.diag(covariance), zero.astype(np.int64), zero)


def conditional(d: Floats, precision: Floats, trusted: Mask) -> Terms:
    """Each station of one row (p,) given the trusted ones other than itself."""
    inner = marginal_precision(precision, trusted)
    g = inner @ d[trusted]
    t2 = float(d[trusted] @ g)
    outer = np.linalg.inv(precision[np.ix_(~trusted, ~trusted)])
    predicted, variance = np.empty(len(d)), np.empty(len(d))
    predicted[trusted], variance[trusted] = d[trusted] - g / np.diag(inner), 1 / np.diag(inner)
    predicted[~trusted] = -outer @ precision[np.ix_(~trusted, trusted)] @ d[trusted]
    variance[~trusted] = np.diag(outer)
    given_t2 = np.full(len(d), t2)
    given_t2[trusted] = np.maximum(t2 - g * (g / np.diag(inner)), 0.0)
    return Terms(predicted, d - predicted, variance, trusted.sum() - trusted, given_t2)


def sequential(d: Floats, covariance: Floats) -> Terms:
    """Each station given those before it. The terms sum to T²."""
    factor = np.linalg.cholesky(correlation_of(covariance)) * np.sqrt(np.diag(covariance))[:, None]
    white = np.linalg.solve(factor, d)
    residual, before = white * np.diag(factor), np.cumsum(np.append(0.0, white[:-1] ** 2))
    return Terms(d - residual, residual, np.diag(factor) ** 2, np.arange(len(d)), before)


def given_the_rest(d: Floats, precision: Floats, aside: Ints) -> tuple[Floats, Floats]:
    """The stations `aside` in rows (n, p), each less what all that are not aside imply.

    Returns those residuals (n, k), and their sd (k,) in a row without gaps.
    """
    covariance = np.linalg.inv(precision[np.ix_(aside, aside)])
    slopes = -precision[:, aside] @ covariance
    slopes[aside] = 0.0
    implied = product(d, slopes)
    if (gaps := np.isnan(implied[:, 0])).any():
        trusted = d[gaps]
        trusted[:, aside] = np.nan
        implied[gaps] = with_gaps_filled(trusted, precision)[:, aside]
    return d[:, aside] - implied, np.sqrt(np.diag(covariance))


def implied(d: Floats, unknown: Mask, precision: Floats) -> tuple[Floats, Floats]:
    """(n, p) each station's deviation as the others imply it, and the sd of a reading about that.

    The cells of `d` (n, p) that are `unknown` imply nothing, but get their own numbers too.
    """
    (n, p), rows = d.shape, unknown.any(axis=1)
    filled = np.zeros((padded(n), p))
    np.copyto(filled[:n], d, where=~unknown)
    filled, g = filled[:n], product_into(filled, precision, np.empty_like(filled))[:n]
    variances = np.tile(1 / np.diag(precision), (n, 1))
    if rows.any():
        for group in gap_groups(unknown, precision):
            group.fill(filled, g)
            cells = group.rows[:, None], group.absent[group.pattern]
            diagonal = np.diag(precision) - group.lost_precision(precision)
            variances[group.rows] = 1 / np.where(unknown[group.rows], 1.0, diagonal)
            variances[cells] = np.diagonal(group.covariance, axis1=1, axis2=2)[group.pattern]
        # Row by row, so that no rounding depends on the batch.
        g[rows] = np.vecmat(filled[rows], precision) * ~unknown[rows]
    return filled - g * variances, np.sqrt(variances)


def implied_by_the_innocent(
    d: Floats, precision: Floats, limits: Floats, deadbands: Floats
) -> tuple[Floats, Floats]:
    """As `implied`; while a residual is beyond its limit, the largest term's station is set aside.

    d: (n, p) with NaN in gaps. limits: (p,) in sd; NaN for a station that is never set aside.
    """
    unknown, watched = np.isnan(d), ~np.isnan(limits)
    values, sds = implied(d, unknown, precision)
    rows = np.flatnonzero((np.abs(d - values) > limits * sds).any(axis=1))
    for _ in range(min(_MOST_ASIDE, d.shape[1] - 1) if rows.size else 0):
        sizes = np.where(watched & ~unknown[rows], np.abs(d[rows] - values[rows]), 0.0)
        beyond = (sizes > np.maximum(limits * sds[rows], deadbands)).any(axis=1)
        if not (rows := rows[beyond]).size:
            break
        unknown[rows, (sizes[beyond] / sds[rows]).argmax(axis=1)] = True
        values[rows], sds[rows] = implied(d[rows], unknown[rows], precision)
    return values, sds


def along_rows(d: Floats, precision: Floats, station: int, trusted: Mask) -> Terms:
    """One station in each of many rows (n, p), given the trusted stations present in that row."""
    missing = np.isnan(d) | ~trusted
    missing[:, station] = True
    filled, variance = d.copy(), np.empty(len(d))
    for group in fill_gaps(filled, missing, precision):
        variances = np.diagonal(group.covariance, axis1=1, axis2=2)[group.absent == station]
        variance[group.rows] = variances[group.pattern]
    predicted, given_t2 = filled[:, station], np.vecdot(filled, filled @ precision)
    return Terms(predicted, d[:, station] - predicted, variance, (~missing).sum(axis=1), given_t2)
