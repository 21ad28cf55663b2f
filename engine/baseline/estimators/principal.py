"""PCA charts, which also work with more stations than rows."""

import numpy as np

from engine import words
from engine.baseline.estimators import relations
from engine.baseline.estimators.fitted import Fitted, chart_with
from engine.baseline.estimators.robust import FAR
from engine.baseline.reference.sample import Sample
from engine.control.checks.principal import ComponentT2, Spe
from engine.control.checks.row_check import RowCheck
from engine.control.expectations.components import Projected
from engine.control.model import Calibration, Model
from engine.errors import FitError
from engine.stats.arrays import Floats
from engine.stats.components import pca
from engine.stats.gaussian.covariance import imputed, precision_of
from engine.stats.limits.tails import Tails, size_ratios
from engine.stats.robust import outliers
from engine.stats.scaling import robust_z
from engine.stats.series import held_out
from engine.stats.series.order import folds

_LEAST_ROWS = 10
# Held-out rows score lower on noisy components than the exact law expects. The limit follows the
# shortfall only to this power, since the folds overstate it.
_TRUST = 0.85
_AMPLE = 4  # rows per station, from which outliers are sought in all dimensions


def fit(
    sample: Sample, alpha: float, components: int | None, *, scale: bool, screen: bool
) -> Fitted:
    n, p = sample.x.shape
    if n < _LEAST_ROWS:
        raise FitError(f"The reference is too short: PCA needs {_LEAST_ROWS} rows, not {n}.")
    most = min(p, n // 2)
    if components is not None and components > most:
        raise FitError(
            f"With this reference PCA takes 1 to {most:,} components, not {components!r}."
        )
    if screen:
        sample = sample.without(outliers_of(sample.x, components, scale=scale), FAR)
    x = sample.x
    spread = np.nanstd(x, axis=0, ddof=1)
    offset, unit = np.nanmean(x, axis=0), spread if scale else np.ones(x.shape[1])
    z, filled = (x - offset) / unit, imputed((x - offset) / spread) * spread / unit
    axes = pca.axes_of(filled)
    rank = int(np.count_nonzero(axes.variances > 1e-12 * axes.variances[0]))
    k = min(components or pca.choose_components(filled), rank)
    within, spe, squares, judged = _held_out(z, filled, k, scale=scale)
    left = np.where(np.isnan(z), 0.0, axes.split(filled, k)[1])
    fewer = size_ratios(x.shape[1])[np.count_nonzero(~np.isnan(z), axis=1)]
    tails = None
    if k < x.shape[1]:
        floor = 1e-9 * axes.variances[0]  # where the components leave nothing but rounding
        tails = Tails.of(spe / fewer + floor, np.vecdot(left, left) / fewer + floor, x.shape[1])
    m, loadings = len(x), axes.loadings[:, :k]
    expected = k * (1 + 1 / m) * (m - 1) / max(m - k - 2, 1)
    factor = float(min(1.0, within.mean() / expected) ** _TRUST)
    covariance = _covariance(axes, k, squares, filled)
    own = held_out.judged(z - axes.center, precision_of(covariance))
    model = Model(
        tuple(sample.names),
        offset + axes.center * unit,
        covariance * np.outer(unit, unit),
        "held out",
        m,
        m - 1,
        calibration=Calibration.of(judged.t2, judged.terms, own.t2),
        relations=relations.of_constants(sample, x.shape[1]),
    )
    projected = Projected(model, unit, loadings, axes.variances[:k])
    checks: list[RowCheck] = [ComponentT2(projected, 0.5 if tails else 1.0, alpha, factor)]
    if tails:
        checks.append(Spe(projected, 0.5, alpha, tails))
    how = "as chosen" if components else "by cross-validation"
    share = axes.variances[:k].sum() / axes.variances.sum()
    notes = [
        f"The chart keeps {words.count(k, 'component')} ({how}), with {share:.1%} of the variance "
        f"of the {'scaled' if scale else 'unscaled'} stations."
    ]
    if screen:
        notes.append(f"Left out {n - m:,} of {words.count(n, 'row')} as {FAR}.")
    chart = chart_with(alpha, [projected], checks)
    return Fitted(chart, sample, notes + relations.exact_notes(model))


def outliers_of(x: Floats, components: int | None, *, scale: bool) -> np.ndarray:
    if len(x) >= _AMPLE * x.shape[1]:
        return outliers.by_mcd(x, 0.75, gently=True).outliers
    z, spread, _ = robust_z(x)
    return pca.outliers(imputed(z) * (1.0 if scale else spread), components)


def _covariance(axes: pca.Axes, k: int, noise: Floats, filled: Floats) -> Floats:
    """The components, plus noise of each station's own; what a diagnosis conditions on."""
    loadings = axes.loadings[:, :k]
    noise = 0.8 * noise + 0.2 * np.median(noise) + 1e-8 * filled.var(axis=0)
    return (loadings * axes.variances[:k]) @ loadings.T + np.diag(noise)


def _held_out(
    z: Floats, filled: Floats, k: int, *, scale: bool
) -> tuple[Floats, Floats, Floats, held_out.HeldOut]:
    """Each row's T² and SPE in a fit without it, and each station's mean square left."""
    within, left, parts = np.empty(len(z)), np.empty(z.shape), []
    for test, out in folds(len(z), gap=2):
        others = np.delete(filled, out, axis=0)
        unit = np.maximum(others.std(axis=0, ddof=1), 0.3) if scale else np.ones(z.shape[1])
        axes = pca.axes_of(others / unit)
        scores, left[test] = axes.split(filled[test] / unit, k)
        within[test] = (scores**2 / np.maximum(axes.variances[:k], 1e-300)).sum(axis=1)
        noise = (
            np.mean(axes.split(others / unit, k)[1] ** 2, axis=0)
            * len(others)
            / max(len(others) - k, 1)
        )
        precision = precision_of(_covariance(axes, k, noise, filled))
        parts.append(held_out.judged(z[test] / unit - axes.center, precision))
    left[np.isnan(z)] = 0.0
    squares = (left**2).sum(axis=0) / np.count_nonzero(~np.isnan(z), axis=0)
    return within, np.vecdot(left, left), squares, held_out.joined(parts)
