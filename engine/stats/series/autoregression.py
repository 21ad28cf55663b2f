"""Forecasting each row from the rows before it.

Each station first follows its own past; a ridge regression on every station's past then explains
what it can of the rest. The number of lags and the ridge are chosen on held-out rows.
"""

from dataclasses import dataclass
from functools import cached_property, reduce

import numpy as np

from engine.stats.arrays import Floats, Ints, Mask
from engine.stats.gaussian.covariance import imputed, precision_of, ridged
from engine.stats.gaussian.distances import distances_of
from engine.stats.gaussian.gaps import with_gaps_filled
from engine.stats.products import product
from engine.stats.series.held_out import Fold, best_shrink, fold_moments, shrunk
from engine.stats.series.order import lagged

MOST_LAGS = 3
_RIDGES = (np.inf, 3.0, 1.0, 0.5, 0.25, 0.1, 0.03, 0.01, 0.001)
_FLOOR = 1e-6  # of the variance; relations finer than this are rounding
_MOST_REGRESSORS = 330
_WORTHWHILE = 10.0  # held-out deviance that a lag has to gain
_FURTHER = 0.15  # per reading, past the first lag: each one also learns more of a lasting fault


@dataclass(frozen=True)
class Surprise:
    t2: Floats  # of the forecast errors; NaN for a row without a past
    present: Ints
    top: Ints


@dataclass(frozen=True, eq=False)
class Forecaster:
    """Works on stacks (n, p + Lp): a row, then the L rows before it, latest first."""

    center: Floats  # (p + Lp,)
    slopes: Floats  # (Lp, p)
    errors: Floats  # (p, p) covariance
    past: Floats  # (Lp, Lp) covariance, which serves where some of the past is missing

    @property
    def lags(self) -> int:
        return len(self.slopes) // len(self.errors)

    def forecast(self, stack: Floats) -> Floats:
        """(n, p); NaN for a station whose last reading is missing."""
        p = len(self.errors)
        past = with_gaps_filled(stack[:, p:] - self.center[p:], self._past_precision)
        expected = self.center[:p] + self._explained(past)
        return np.where(np.isnan(stack[:, p : 2 * p]), np.nan, expected)

    def among(self, kept: Mask) -> Forecaster:
        """That of the `kept` stations (p,), were the others never read."""
        known, precision = np.tile(kept, self.lags), self._past_precision
        unknown = np.linalg.inv(precision[np.ix_(~known, ~known)])
        lost = self.slopes[np.ix_(~known, kept)]
        return Forecaster(
            self.center[np.append(kept, known)],
            self.slopes[np.ix_(known, kept)] - precision[np.ix_(known, ~known)] @ unknown @ lost,
            self.errors[np.ix_(kept, kept)] + lost.T @ unknown @ lost,
            self.past[np.ix_(known, known)],
        )

    def white_errors(self, stack: Floats) -> Floats:
        """(n, p) the forecast errors, turned so that the sum of their squares is their T²."""
        errors = stack[:, : len(self.errors)] - self.forecast(stack)
        return product(with_gaps_filled(errors, self._precision), self._precision_root)

    def surprise(self, stack: Floats) -> Surprise:
        """Each row's T² given what is known of its past, exact for any pattern of gaps."""
        p, d = len(self.errors), stack - self.center
        errors = d[:, :p] - self._explained(d[:, p:])
        unknown = np.isnan(d[:, p:])
        partial, cold = unknown.any(axis=1), unknown.all(axis=1)
        errors[partial] = 0.0
        found = distances_of(errors, self._precision)
        if (partial := partial & ~cold).any():
            both = distances_of(d[partial], self._joint_precision, among=p)
            before = distances_of(d[partial, p:], self._past_precision)
            found.t2[partial] = np.maximum(both.t2 - before.t2, 0.0)
            found.present[partial], found.top[partial] = both.present - before.present, both.top
        found.present[cold] = 0
        return Surprise(np.where(found.present > 0, found.t2, np.nan), found.present, found.top)

    def _explained(self, past: Floats) -> Floats:
        if (own := self._own_slopes) is None:
            return product(past, self.slopes)
        return reduce(np.add, map(np.multiply, np.hsplit(past, self.lags), own, strict=True))

    @cached_property
    def _own_slopes(self) -> Floats | None:
        """(L, p) if each station follows its own past alone, which needs no matrix product."""
        own = np.diagonal(self.slopes.reshape(self.lags, *self.errors.shape), axis1=1, axis2=2)
        return own.copy() if np.count_nonzero(own) == np.count_nonzero(self.slopes) else None

    @cached_property
    def _precision(self) -> Floats:
        return precision_of(self.errors)

    @cached_property
    def _precision_root(self) -> Floats:
        return np.linalg.cholesky(self._precision).astype(float)

    @cached_property
    def _past_precision(self) -> Floats:
        return precision_of(self.past)

    @cached_property
    def _joint_precision(self) -> Floats:
        p = len(self.errors)
        to_errors = np.hstack([np.eye(p), -self.slopes.T])
        joint = to_errors.T @ self._precision @ to_errors
        joint[p:, p:] += self._past_precision
        return joint


@dataclass(frozen=True)
class Choice:
    lags: int
    ridge: float
    shrink: float  # of the errors' correlations towards zero


def stacked(u: Floats, cold: Mask, lags: int) -> Floats:
    stack, p = np.empty((len(u), (lags + 1) * u.shape[1]), order="F"), u.shape[1]
    for lag in range(lags + 1):
        lagged(u, cold, lag, stack[:, lag * p : (lag + 1) * p])
    return stack


def fitting_rows(stack: Floats, p: int) -> tuple[Floats, Ints]:
    """The stacks to fit on, without gaps, and their positions: the whole ones if they are many."""
    gaps = np.isnan(stack)
    whole = np.flatnonzero(~gaps.any(axis=1))
    if 2 * len(whole) >= len(stack):
        return stack[whole], whole
    most = np.flatnonzero((gaps.reshape(len(stack), -1, p).mean(axis=2) < 0.7).all(axis=1))
    return imputed(stack[most]), most


def choose(rows: Floats, p: int) -> Choice:
    """`rows` are stacks with as many lags as may be used."""
    most = rows.shape[1] // p - 1
    deviance = np.zeros((most + 1, len(_RIDGES)))
    safety = min(0.5, (p / len(rows)) ** 2 / 2) if len(rows) < 5 * p else 0.0
    for fold in fold_moments(rows):
        d = rows[fold.test] - fold.center
        for lags in range(most + 1):
            size = p * (lags + 1)
            ridges = _RIDGES if 0 < lags * p <= _MOST_REGRESSORS else _RIDGES[:1]
            slopes, errors = _regressions(fold.covariance[:size, :size], p, ridges)
            errors = (1 - safety) * errors + safety * errors * np.eye(p)
            factor = np.linalg.cholesky(ridged(errors))
            white = np.linalg.inv(factor) @ (d[:, :p] - d[:, p:size] @ slopes).mT
            log_det = 2 * np.log(np.diagonal(factor, axis1=1, axis2=2)).sum(axis=1)
            deviance[lags] += (white**2).sum(axis=(1, 2)) + len(d) * log_det
    costs = np.cumsum([0.0, _WORTHWHILE, *[_WORTHWHILE + _FURTHER * len(rows) * p] * (most - 1)])
    lags = int((deviance.min(axis=1) + costs).argmin())
    ridge = _RIDGES[deviance[lags].argmin()]
    size = p * (lags + 1)
    slopes = _regressions(np.cov(rows[:, :size], rowvar=False).reshape(size, size), p, (ridge,))[0]
    errors = rows[:, :p] - rows[:, p:size] @ slopes[0]
    return Choice(lags, ridge, best_shrink(errors, np.eye(p))[0])


def fitted(fold: Fold, p: int, choice: Choice) -> Forecaster:
    """From the moments of stacks with `choice.lags` lags."""
    slopes, errors = _regressions(fold.covariance, p, (choice.ridge,))
    past = fold.covariance[p:, p:]
    return Forecaster(
        fold.center,
        slopes[0],
        shrunk(ridged(errors[0]), np.eye(p), choice.shrink),
        shrunk(ridged(past), np.eye(len(past)), max(1e-3, choice.shrink / 10)),
    )


def _regressions(covariance: Floats, p: int, ridges: tuple[float, ...]) -> tuple[Floats, Floats]:
    """Slopes (r, Lp, p) and error covariances (r, p, p) for each of r ridges."""
    now, cross, past = covariance[:p, :p], covariance[p:, :p], covariance[p:, p:]
    own = np.zeros(cross.shape)
    if len(past):
        at, each = np.arange(len(past)).reshape(-1, p).T, np.arange(p)[:, None]
        blocks = ridged(past[at[:, :, None], at[:, None, :]])
        own[at, each] = np.linalg.solve(blocks, cross[at, each][..., None])[..., 0]
    slopes = own[None]
    if np.isfinite(ridges).any():
        left = cross - past @ own
        errors = np.linalg.cholesky(ridged(now - own.T @ cross - left.T @ own))
        whiten = np.linalg.inv(np.linalg.cholesky(ridged(past) + _FLOOR * np.eye(len(past))))
        before, links, after = np.linalg.svd(
            whiten @ np.linalg.solve(errors, left.T).T, full_matrices=False
        )
        noise = np.maximum(1 - links**2, 1e-12) / np.maximum(links**2, 1e-12)
        kept = links * np.maximum(1 - np.outer(ridges, noise), 0.0)
        slopes = own + (whiten.T @ before * kept[:, None, :]) @ (after @ errors.T)
    explained = slopes.mT @ cross
    return slopes, now - explained - explained.mT + slopes.mT @ past @ slopes
