"""The default method: look at the reference, then choose the simplest chart that keeps alpha."""

from dataclasses import replace

import numpy as np

from engine import words
from engine.baseline.estimators import classical, lags, principal
from engine.baseline.estimators.fitted import Fitted, chart_with, t2_chart
from engine.baseline.promise import Trial
from engine.baseline.reference.sample import Sample, with_stations
from engine.control.chart import Chart
from engine.control.checks.hotelling import Hotelling
from engine.control.checks.own import Own
from engine.control.checks.row_check import RowCheck
from engine.control.checks.smoothed import Smoothed
from engine.control.checks.steady import Steady
from engine.control.checks.sudden import Sudden
from engine.control.expectations.centre import Centre
from engine.control.model import Calibration, Model
from engine.errors import FitError
from engine.stats.arrays import Floats
from engine.stats.gaussian.covariance import correlation_of, imputed, precision_of
from engine.stats.gaussian.normality import kurtosis_z
from engine.stats.limits.own import OwnTails
from engine.stats.limits.tails import Tail
from engine.stats.robust.outliers import first_copies
from engine.stats.robust.screening import gross_outliers, lone_spikes, upsets
from engine.stats.series import held_out
from engine.stats.series.order import autocorrelation_time, folds, run_edges

GROSS, UPSET, SPIKE = "a gross outlier", "an upset", "a spike in one station"
_LEFT_OUT = {
    UPSET: "in upsets so violent that the limits would otherwise let almost anything pass",
    SPIKE: "in which one station leapt out, so that they do not set the limit for all",
}
_ROUNDS = 2
_LEAST_ROWS = 50  # for anything that is learnt from held-out rows
_HEAVY = 3.0  # Mardia's z
MOST_CELLS = 1_500_000
_PINNED = 30  # independent values that pin down a station's level
# Over a station's independent values: how much wider the limit of the levels gets. These keep alpha
# on the simulated processes of the benchmarks, up to an autocorrelation of 0.99.
_DOUBT, _WANDERING_DOUBT = 5.0, 120.0
_WANDERING_WORTH = 5  # independent values, the most that a wandering station is credited with
# Of alpha. Where the steady stations take the levels' share, the T² of all is a last resort.
_SUDDEN_SHARE, _SMOOTHED_SHARE, _LEVEL_SHARE, _BACKSTOP_SHARE = 0.3, 0.5, 0.2, 0.001
_RANGED = 15  # independent values, that show how far a station goes
_OWN_SHARE = 0.001  # their tails rest on few values, and they are only a backstop
_BLUNT = 2.0  # times a station's own limit, from which that of T² is of no use


def fit(sample: Sample, alpha: float) -> Fitted:
    sample, notes = _screened(sample)
    return _fit(sample, alpha, notes, _ROUNDS)


def _fit(sample: Sample, alpha: float, screening: list[str], rounds: int) -> Fitted:
    """Fit the sample, which has the notes of its `screening`.

    Upsets and spikes are left out and the fit repeated, up to `rounds` times: one can hide another.
    """
    notes = list(screening)
    for why, note in _LEFT_OUT.items():
        if why in sample.left_out:
            rows = words.count(len(sample.left_out[why]), "row")
            notes.append(f"Left out {rows} {note}; another like them will signal.")
    n, p = sample.x.shape
    try:
        textbook = classical.fit(sample, alpha, "sample") if n >= 1.5 * p or p < 10 else None
    except FitError:
        if n < 10:
            raise
        textbook = None
    if textbook is None:
        fitted = principal.fit(sample, alpha, None, scale=True, screen=False)
        why = f"{n:,} rows are too few for T² on {p:,} stations, so this is a PCA chart."
        return replace(fitted, notes=[*notes, why, *fitted.notes])
    if n < _LEAST_ROWS:
        why = (
            f"With {n} rows, tails and autocorrelation cannot be checked, so this is the classical "
            f"chart; {_LEAST_ROWS} rows allow that, and several hundred are better."
        )
        return replace(textbook, notes=[*notes, why, *textbook.notes])

    model = textbook.chart.model
    points = with_stations(sample.points, model.watched)
    x = model.independent(points.finite())
    z = (x - model.center) / model.scale
    filled = imputed(z)
    found = lags.fit(points, x, model)
    if found and rounds and (upset := upsets(found.sudden)).any():
        return _fit(sample.without(upset, UPSET), alpha, screening, rounds - 1)
    plain = held_out.cross_judged(z, filled, lambda covariance: covariance)
    if rounds and (spikes := lone_spikes(plain.terms, plain.t2)).any():
        return _fit(sample.without(spikes, SPIKE), alpha, screening, rounds - 1)
    textbook_rate = np.mean(plain.t2 > model.limits(alpha)[-1])
    own = held_out.judged(z, precision_of(correlation_of(model.covariance))).t2
    if found is None and kurtosis_z(own, z.shape[1]) < _HEAVY:
        why = "The rows look independent and Gaussian, so this is the classical chart."
        rate = _rates(textbook_rate, None, alpha)
        trial = Trial(alpha, n, round(n * textbook_rate), held_out=True)
        return replace(textbook, notes=[*notes, why, rate, *textbook.notes], trial=trial)

    if found:
        chart, tried = _with_lags(model, alpha, z, filled, found)
        notes += found.notes
    else:
        calibrated, judged = _calibrated(model, z, filled, 1.0)
        chart, tried = t2_chart(calibrated, alpha), [(alpha, judged)]
        notes.append(
            "The readings have heavier tails than a Gaussian, so the limit comes from rows held "
            "out of the fit."
        )
    chart = _with_own_limits(chart, z, filled)
    flagged = np.any([_beyond(values, own_alpha) for own_alpha, values in tried], axis=0)
    notes.append(_rates(flagged.mean(), textbook_rate, alpha))
    if (needed := _rows_needed(n, alpha)) > n:
        notes.append(
            f"At this alpha the limits reach beyond what {n:,} rows can show, and rest on the "
            f"shape of the tail; about {needed:,} rows would confirm them."
        )
    trial = Trial(alpha, n, int(flagged.sum()), held_out=True)
    return Fitted(chart, sample, notes + textbook.notes, trial=trial)


def _screened(sample: Sample) -> tuple[Sample, list[str]]:
    n = len(sample.x)
    # A frozen logger repeats its last row; many repeats would hide how much readings move.
    copy = first_copies(sample.x) != np.arange(n)
    frozen = np.zeros(n, dtype=bool)
    for start, stop in zip(*run_edges(copy), strict=True):
        frozen[start - 1 : stop] = stop - start >= 10
    notes = []
    if frozen.any() and frozen.mean() < 0.5:
        sample = sample.without(frozen, "a copy of an earlier row")
        notes.append(
            f"Left out {words.count(int(frozen.sum()), 'row')} that only repeat earlier ones."
        )
    gross = gross_outliers(sample.x)
    if gross.any():
        sample = sample.without(gross, GROSS)
        notes.append(f"Left out {words.count(int(gross.sum()), 'gross outlier')} among {n:,} rows.")
    return sample, notes


def _with_lags(
    model: Model, alpha: float, z: Floats, filled: Floats, found: lags.Lags
) -> tuple[Chart, list[tuple[float, Floats]]]:
    """The chart of a forecast; and for each of its checks, its alpha and its held-out statistic.

    Lags learn a lasting shift, so the levels keep a check too. Neighbouring folds resemble each
    other, and a slow station will go further than they show. The limit is widened for that; so
    much for a wandering one that the others get a T² of their own.
    """
    wandering, slowest = np.array(found.forecast.wandering), found.independent.min()
    pinned = np.flatnonzero((found.independent >= _PINNED) & ~wandering)
    all_pinned = len(pinned) == len(model.stations)
    if all_pinned:
        widen: float = 1 + _DOUBT / slowest
    else:
        widen = 1 + _WANDERING_DOUBT / min(
            slowest, _WANDERING_WORTH if wandering.any() else _PINNED
        )
    whole, level = _calibrated(model, z, filled, widen)
    centre, forecast = Centre(whole), replace(found.forecast, model=whole)
    sudden = Sudden(forecast, _SUDDEN_SHARE, alpha)
    smoothed = Smoothed(forecast, _SMOOTHED_SHARE, alpha, found.typical, found.cap, found.tails)
    t2 = Hotelling(centre, _LEVEL_SHARE, alpha)
    checks: list[RowCheck] = [t2, sudden, smoothed]
    tried = [(sudden.alpha, found.sudden), (smoothed.alpha, found.smoothed)]
    if all_pinned:
        tried.append((t2.alpha, level))
    elif len(pinned):
        widen = 1 + _DOUBT / found.independent[pinned].min()
        subset, level = _calibrated(model.subset(pinned), z[:, pinned], filled[:, pinned], widen)
        steady = Steady(centre, _LEVEL_SHARE, alpha, subset)
        checks = [replace(t2, share=_BACKSTOP_SHARE), sudden, smoothed, steady]
        tried.append((steady.alpha, level))
    return chart_with(alpha, [centre, forecast], checks), tried


def _with_own_limits(chart: Chart, z: Floats, filled: Floats) -> Chart:
    """With a limit for each station, if that of T² would let some station go far past its own."""
    model, (t2, *others) = chart.model, chart.checks
    counts = np.count_nonzero(~np.isnan(z), axis=0)
    if not (judged := counts / autocorrelation_time(z) >= _RANGED).any():
        return chart
    precision = precision_of(correlation_of(model.covariance)[np.ix_(judged, judged)])
    sizes = np.sqrt(held_out.cross_judged(z[:, judged], filled[:, judged], np.asarray).terms)
    worth = counts[judged] / autocorrelation_time(filled[:, judged] @ precision)
    own = Own(t2.expectation, _OWN_SHARE, chart.alpha, judged, OwnTails.of(sizes, worth))
    reach = np.full(len(judged), t2.limits()[-1])
    for check in (check for check in others if isinstance(check, Steady)):
        reach[np.isin(model.stations, check.subset.stations)] = check.limits()[-1]
    if not (reach[judged] - len(judged) > _BLUNT * own.term_limits(own.alpha)).any():
        return chart
    checks = [
        replace(one, share=one.share * (1 - _OWN_SHARE)) for one in chart.checks if one.limit_column
    ]
    return chart_with(chart.alpha, list(chart.expectations), [*checks, own])


def _calibrated(model: Model, z: Floats, filled: Floats, widen: float) -> tuple[Model, Floats]:
    """The covariance shrunk as far as held-out rows reward, with limits from those rows."""
    shape = held_out.best_shape(filled, in_order=widen > 1)
    judged = held_out.cross_judged(z, filled, shape)
    own = held_out.judged(z, precision_of(shape(correlation_of(model.covariance))))
    calibration = Calibration.of(judged.t2, judged.terms, own.t2, widen)
    shrunk = replace(model, covariance=shape(model.covariance), estimator="held out")
    return replace(shrunk, calibration=calibration), judged.t2


def _beyond(values: Floats, alpha: float) -> np.ndarray:
    """Each fold against a limit from the others, so that the rate is not met by construction."""
    beyond = np.zeros(len(values), dtype=bool)
    for test, out in folds(len(values)):
        others = np.delete(values, out)
        if np.count_nonzero(~np.isnan(others)) > 10:
            beyond[test] = values[test] > Tail.of(others).limit(alpha)
    return beyond


def _rates(ours: float, textbook: float | None, alpha: float) -> str:
    other = "" if textbook is None else f"; textbook T² flags {textbook:.2%}"
    return (
        f"Of reference rows held out of the fit it flags {ours:.2%}, for a promised "
        f"{100 * alpha:.2g}%{other}."
    )


def _rows_needed(n: int, alpha: float) -> int:
    return int(float(f"{1 / alpha:.1g}")) if n * alpha < 0.5 else n
