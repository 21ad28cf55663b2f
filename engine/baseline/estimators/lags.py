"""Fitting the checks with lags, where the rows of a reference follow from each other."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from engine import words
from engine.control.checks.smoothed import smoothed_t2
from engine.control.continuity import cold_rows, usual_gap
from engine.control.expectations.forecast import Forecast, changes
from engine.control.model import Calibration, Model
from engine.control.points import Points
from engine.stats.arrays import Floats
from engine.stats.gaussian.covariance import precision_of
from engine.stats.limits.tails import Tail, Tails, size_ratios
from engine.stats.series import autoregression, held_out
from engine.stats.series.order import autocorrelation_time, inertia

_WANDERING = 10  # independent values; with fewer, a station's level is unknown
_MOST_STACKED = 1_200  # stations times lags
_CAP = 2.0  # times the 99% point


@dataclass(frozen=True)
class Lags:
    forecast: Forecast
    typical: float  # these three are the smoothed check's
    cap: float
    tails: Tails
    sudden: Floats  # (n,) each check's statistic, in rows held out of the fit
    smoothed: Floats
    independent: Floats  # values of each station, going by its inertia
    notes: list[str]


def fit(points: Points, x: Floats, model: Model) -> Lags | None:
    """A forecast of the readings `x` of the points; None if the past says nothing about a row."""
    (n, p), gap = x.shape, usual_gap(points)
    cold = cold_rows(points, gap)
    counts, memories = np.count_nonzero(~np.isnan(x), axis=0), autocorrelation_time(x)
    steps = np.count_nonzero(~np.isnan(np.diff(x, axis=0)[~cold[1:]]), axis=0)
    wandering = tuple(
        ((counts < _WANDERING * memories) & (memories > 3) & (steps > n / 4)).tolist()
    )
    u = changes(x, cold, wandering)
    offset = np.where(wandering, 0.0, model.center)
    scale = np.sqrt(np.nanmean((u - offset) ** 2, axis=0))
    # A station that never moves between neighbouring rows is scaled as if it had once, by its sd.
    scale = np.where(scale > 0, np.maximum(scale, 1e-6 * model.scale), model.scale / np.sqrt(n))
    u = (u - offset) / scale
    most = int(np.clip(min(_MOST_STACKED // p, n // 40), 1, autoregression.MOST_LAGS))
    rows, _ = autoregression.fitting_rows(autoregression.stacked(u, cold, most), p)
    if len(rows) < max(30, n / 4):
        return None
    choice = autoregression.choose(rows, p)
    if not choice.lags and not any(wandering):
        return None
    choice = autoregression.Choice(max(1, choice.lags), choice.ridge, choice.shrink)
    stack = autoregression.stacked(u, cold, choice.lags)
    rows, at = autoregression.fitting_rows(stack, p)
    t2, present, terms = np.empty(n), np.empty(n, np.int64), []
    edges = np.append(at, n)
    edges[0] = 0
    for fold in held_out.fold_moments(rows):
        test = slice(edges[fold.test.start], edges[fold.test.stop])
        forecaster = autoregression.fitted(fold, p, choice)
        found = forecaster.surprise(stack[test])
        t2[test], present[test] = found.t2, found.present
        errors = stack[test, :p] - forecaster.forecast(stack[test])
        terms.append(held_out.judged(errors, precision_of(forecaster.errors)).terms)
    forecaster = autoregression.fitted(held_out.whole_moments(rows), p, choice)
    own, fewer = forecaster.surprise(stack).t2, size_ratios(p)[present]
    typical = float(np.nansum(t2) / (present.sum() / p))
    cap = _CAP * Tail.of(t2 / fewer).limit(0.01)
    smoother = partial(smoothed_t2, typical=typical, cap=cap, before=typical)
    smoothed, own_smoothed = (
        np.where(np.isnan(t2), np.nan, smoother(values, present / p, cold)) for values in (t2, own)
    )
    calibration = Calibration.of(t2 / fewer, np.vstack(terms), own / fewer)
    covariance = forecaster.errors * np.outer(scale, scale)
    errors_model = Model(
        model.stations, np.zeros(p), covariance, "held out", n, n - 1, None, calibration
    )
    forecast = Forecast(model, offset, scale, wandering, gap, forecaster, errors_model)
    notes = [
        "Each row resembles those before it, so it is also judged against a forecast from the last "
        f"{f'{choice.lags} rows' if choice.lags > 1 else 'row'}, at once and smoothed. Limits come "
        "from rows held out of the fit."
    ]
    if loose := [name for name, moves in zip(model.stations, wandering, strict=True) if moves]:
        notes.append(
            "These wander, so their steps are forecast rather than their levels: "
            f"{words.names(loose)}."
        )
    tails = Tails.of(smoothed, own_smoothed, p)
    return Lags(forecast, typical, cap, tails, t2 / fewer, smoothed, counts / inertia(x), notes)
