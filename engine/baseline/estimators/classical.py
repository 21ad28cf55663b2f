"""Classical models: the sample, successive-difference, pooled or known covariance."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from engine import words
from engine.baseline.estimators import relations
from engine.baseline.estimators.fitted import Fitted, t2_chart
from engine.baseline.reference.sample import Sample
from engine.control.model import Model
from engine.control.subgroups import starts_of
from engine.errors import FitError
from engine.stats.arrays import Floats, Ints
from engine.stats.gaussian.covariance import (
    Moments,
    correlation_of,
    filled_in,
    independent_columns,
    moments,
)
from engine.stats.limits import successive
from engine.stats.robust.chebyshev import weighted_moments

# Given the names and the moments of the independent stations, their model.
Finish = Callable[[tuple[str, ...], Floats, Floats], Model]


def fit(
    sample: Sample,
    alpha: float,
    covariance: str,
    *,
    weights: Floats | None = None,
    factor: float = 1.0,
) -> Fitted:
    """Hotelling's chart of the sample, with its exact limits.

    `weights` has one per table row; the covariance is multiplied by `factor`.
    """
    x, points, names = sample.x, sample.points, sample.names
    check_rows(len(x), len(names), "its rows")
    what = "its rows, with their gaps," if np.isnan(x).any() else "its rows"
    if points.groups is not None:
        (found, finish), what = pooled(x, starts_of(points.groups)), f"within subgroups {what}"
    elif covariance == "successive":
        found, finish = successive_differences(x, points.rows, alpha)
    else:
        found, finish = plain(x, None if weights is None else weights[points.rows - 1])
    check_rows(found.rows, len(names), what)
    own, exact = relations.split_off(sample, found)
    kept = factor * found.covariance[np.ix_(own, own)]
    model = replace(finish(tuple(names[j] for j in own), found.center[own], kept), relations=exact)
    notes = relations.exact_notes(model) + relations.nearly_exact_notes(model)
    return Fitted(t2_chart(model, alpha), sample, notes)


def plain(x: Floats, weights: Floats | None) -> tuple[Moments, Finish]:
    found = moments(x)
    if weights is not None:
        share = weights.sum() ** 2 / (weights @ weights) / len(x)  # Kish's effective sample size
        found = Moments(*weighted_moments(filled_in(x), weights), found.rows * share)
    return found, partial(Model, estimator="sample", rows=found.rows, dof=found.rows - 1)


def successive_differences(x: Floats, rows: Ints, alpha: float) -> tuple[Moments, Finish]:
    """Differences are taken between neighbouring rows only, never across an excluded one."""
    steps = _about_zero(np.diff(x, axis=0)[np.diff(rows) == 1])
    n = round(steps.rows) + 1

    def finish(names: tuple[str, ...], center: Floats, covariance: Floats) -> Model:
        dof = successive.effective_dof(n)
        check_rows(dof + 1, len(names), f"the {n:,} rows, as successive differences,")
        limits = np.array(successive.simulated_limits(n, len(names), alpha))
        return Model(names, center, covariance, "successive", len(x), dof, limits)

    return Moments(moments(x).center, steps.covariance / 2, n), finish


def pooled(x: Floats, starts: Ints) -> tuple[Moments, Finish]:
    """The covariance within subgroups, from Helmert contrasts: r - 1 independent rows each."""
    overall = moments(x)
    d, sizes = x - overall.center, np.diff(starts, append=len(x))
    if (sizes < 2).all():
        raise FitError("No subgroup has two rows; a subgroup is a run of rows with the same label.")
    if len(sizes) < 2:
        raise FitError("The reference is one subgroup; give at least two, and better twenty.")
    before = (np.arange(len(x)) - np.repeat(starts, sizes))[:, None]

    def earlier(values: Floats) -> Floats:
        sums = np.cumsum(values, axis=0) - values
        return sums - np.repeat(sums[starts], sizes, axis=0)

    counts = earlier(1.0 * ~np.isnan(d))
    means = earlier(np.nan_to_num(d)) / np.where(counts > 0, counts, np.nan)
    within = _about_zero(((d - means) * np.sqrt(counts / (counts + 1)))[before[:, 0] > 0])
    found = Moments(overall.center, within.covariance, within.rows + 1)
    return found, partial(Model, estimator="pooled", rows=len(x), dof=within.rows)


def known(names: list[str], mean: Floats, covariance: Floats) -> Model:
    p = len(names)
    if mean.shape != (p,) or covariance.shape != (p, p):
        raise FitError(
            f"For {words.count(p, 'station')} the known mean needs {p} values and the covariance "
            f"{p} × {p}; their shapes are {mean.shape} and {covariance.shape}."
        )
    usable = (
        np.isfinite(mean).all() and np.isfinite(covariance).all() and np.diag(covariance).min() > 0
    )
    if not (
        usable
        and np.allclose(r := correlation_of(covariance), r.T, atol=1e-6)
        and independent_columns(covariance).all()
    ):
        raise FitError("The known covariance must be finite, symmetric and positive definite.")
    return Model(tuple(names), mean, (covariance + covariance.T) / 2, "known", None, None)


def check_rows(rows: float, p: int, what: str) -> None:
    """Raise a FitError unless `what`, which count as `rows`, are enough for T² on p stations."""
    if rows < p + 2:
        hint = " (the method 'pca' needs only 10 rows)" if p > 8 else ""
        raise FitError(
            f"The reference is too short: {what} count as {rows:,.0f}, and "
            f"T² on {words.count(p, 'station')} needs at least {p + 2:,}; give more rows or fewer "
            f"stations{hint}."
        )


def _about_zero(x: Floats) -> Moments:
    """Second moments of rows whose mean is known to be zero."""
    x = x[~np.isnan(x).all(axis=1)]
    if len(x) < 2 or not np.nan_to_num(x).any(axis=0).all():
        raise FitError(
            "A station never changes between the rows that are compared; leave it out, or use "
            "longer subgroups or stretches."
        )
    both = moments(np.vstack([x, -x]))
    rows = moments(x).rows if np.isnan(x).any() else len(x)
    return Moments(both.center, both.covariance * (2 * len(x) - 1) / (2 * len(x)), rows)
