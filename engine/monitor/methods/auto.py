"""The default method: look at the reference, then choose the simplest chart that keeps alpha."""

from dataclasses import replace

import numpy as np

from engine import words
from engine.errors import FitError
from engine.monitor.chart import Chart
from engine.monitor.methods import classical, lags, principal
from engine.monitor.methods.sample import Fitted, Sample
from engine.monitor.model import Calibration, Model
from engine.stats import held_out
from engine.stats.arrays import Floats
from engine.stats.gaussian import correlation_of, imputed, precision_of
from engine.stats.normality import kurtosis_z
from engine.stats.robust import first_copies
from engine.stats.screening import gross_outliers, upsets
from engine.stats.series import folds, run_edges
from engine.stats.tails import Tail

GROSS, UPSET = "a gross outlier", "an upset"
_ROUNDS = 2
_LEAST_ROWS = 50  # for anything that is learnt from held-out rows
_HEAVY = 3.0  # Mardia's z
MOST_CELLS = 1_500_000
_PINNED = 30  # independent values that pin down a station's level
_DOUBT, _WANDERING_DOUBT = 5.0, 120.0  # over the independent values: how much wider a limit gets


def fit(sample: Sample, alpha: float) -> Fitted:
    sample, notes = _screened(sample)
    return _fit(sample, alpha, notes, len(sample.x), _ROUNDS)


def _fit(sample: Sample, alpha: float, screening: list[str], before: int, rounds: int) -> Fitted:
    """Of `before` rows, those that are gone were upsets. One can hide another, hence `rounds`."""
    notes = list(screening)
    if gone := before - len(sample.x):
        notes.append(
            f"Left out {words.count(gone, 'row')} in upsets so violent that the limits would "
            "otherwise let almost anything pass; another like them will signal."
        )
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

    chart = textbook.chart
    points = sample.everything(chart.stations)
    x = chart.modelled(points.finite())
    z = (x - chart.model.center) / chart.model.scale
    filled = imputed(z)
    found = lags.fit(points, x, chart.model)
    if found and rounds and (upset := upsets(found.held_out["sudden"])).any():
        return _fit(sample.without(upset, UPSET), alpha, screening, before, rounds - 1)
    plain = held_out.cross_judged(z, filled, lambda covariance: covariance)
    own = held_out.judged(z, precision_of(correlation_of(chart.model.covariance))).t2
    if found is None and kurtosis_z(own, z.shape[1]) < _HEAVY:
        why = "The rows look independent and Gaussian, so this is the classical chart."
        rate = _rates(np.mean(plain.t2 > chart.limits()[-1]), None, alpha)
        return replace(textbook, notes=[*notes, why, rate, *textbook.notes])

    if found:
        chart, checks = _with_lags(chart, z, filled, found)
        notes += found.notes
    else:
        model, judged = _calibrated(chart.model, z, filled, 1.0)
        chart, checks = replace(chart, model=model), {"t2": judged}
        notes.append(
            "The readings have heavier tails than a Gaussian, so the limit comes from rows held "
            "out of the fit."
        )
    flagged = np.any(
        [_beyond(values, chart.alpha_of(name)) for name, values in checks.items()], axis=0
    )
    notes.append(_rates(flagged.mean(), np.mean(plain.t2 > textbook.chart.limits()[-1]), alpha))
    if (needed := _rows_needed(n, alpha)) > n:
        notes.append(
            f"At this alpha the limits reach beyond what {n:,} rows can show, and rest on the "
            f"shape of the tail; about {needed:,} rows would confirm them."
        )
    return Fitted(chart, sample, notes + textbook.notes)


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
    chart: Chart, z: Floats, filled: Floats, found: lags.Lags
) -> tuple[Chart, dict[str, Floats]]:
    """Lags learn a lasting shift, so the levels keep a check too.

    Neighbouring folds resemble each other, and a slow station will go further than they show. The
    limit is widened for that; so much for a wandering one that the others get a T² of their own.
    """
    dynamics, model, checks = found.dynamics, chart.model, dict(found.held_out)
    at = np.flatnonzero((found.independent >= _PINNED) & ~np.array(dynamics.wandering))
    slowest = found.independent.min()
    if len(at) == len(model.stations):
        model, checks["t2"] = _calibrated(model, z, filled, 1 + _DOUBT / slowest)
        return replace(chart, model=model, dynamics=dynamics), checks
    if len(at):
        part = replace(
            model,
            stations=tuple(model.stations[j] for j in at),
            center=model.center[at],
            covariance=model.covariance[np.ix_(at, at)],
        )
        widen = 1 + _DOUBT / found.independent[at].min()
        steady, checks["steady"] = _calibrated(part, z[:, at], filled[:, at], widen)
        dynamics = replace(dynamics, steady=steady)
    model, _ = _calibrated(
        model,
        z,
        filled,
        1 + _WANDERING_DOUBT / min(slowest, 5 if any(dynamics.wandering) else _PINNED),
    )
    return replace(chart, model=model, dynamics=dynamics), checks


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
