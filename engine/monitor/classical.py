"""Classical models: the sample, successive-difference, pooled or known covariance."""

from collections.abc import Callable
from functools import partial

import numpy as np

from engine import words
from engine.errors import FitError
from engine.monitor.model import Links, Model
from engine.stats import gaussian, successive
from engine.stats.arrays import Floats, Ints
from engine.stats.gaussian import Moments

_LINK_SD = 1e-3  # a link may be off by this much of its station's sd
_LINK_MARGIN = 10  # or by this many times its worst error in the reference

# Given the names and the moments of the independent stations, their model.
Finish = Callable[[tuple[str, ...], Floats, Floats], Model]


def sample(x: Floats) -> tuple[Moments, Finish]:
    found = gaussian.moments(x)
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

    return Moments(gaussian.moments(x).center, steps.covariance / 2, n), finish


def pooled(x: Floats, starts: Ints) -> tuple[Moments, Finish]:
    """The covariance within subgroups, from Helmert contrasts: r - 1 independent rows each."""
    overall = gaussian.moments(x)
    d, sizes = x - overall.center, np.diff(starts, append=len(x))
    if (sizes < 2).all():
        raise FitError("No subgroup has two rows; a subgroup is a run of rows with the same label.")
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
        and np.allclose(r := gaussian.correlation_of(covariance), r.T, atol=1e-6)
        and gaussian.independent_columns(covariance).all()
    ):
        raise FitError("The known covariance must be finite, symmetric and positive definite.")
    return Model(tuple(names), mean, (covariance + covariance.T) / 2, "known", None, None)


def check_rows(rows: float, p: int, what: str) -> None:
    if rows < p + 2:
        raise FitError(
            f"The reference is too short: {what} count as {rows:,.0f}, and "
            f"{words.count(p, 'station')} need at least {p + 2:,}; give more rows or fewer "
            "stations, or use the method 'pca'."
        )


def split_links(
    x: Floats, names: list[str], found: Moments, constants: dict[str, float]
) -> tuple[Ints, Links | None]:
    """The independent columns of `x`, and links for the others and for the constant stations."""
    keep = gaussian.independent_columns(found.covariance)
    own, tied = np.flatnonzero(keep), np.flatnonzero(~keep)
    if not tied.size and not constants:
        return own, None
    slopes = gaussian.regression(found.covariance, tied, own)
    draft = Links((), found.center[tied], slopes, np.ones(len(tied)))
    errors = np.abs(x[:, tied] - draft.implied(x[:, own] - found.center[own]))
    worst = np.nan_to_num(errors).max(axis=0, initial=0.0)
    tolerance = np.maximum(
        _LINK_SD * np.sqrt(np.diag(found.covariance))[tied], _LINK_MARGIN * worst
    )
    values = np.array(list(constants.values()))
    return own, Links(
        (*(names[j] for j in tied), *constants),
        np.append(draft.levels, values),
        np.vstack([slopes, np.zeros((len(values), len(own)))]),
        np.append(tolerance, np.maximum(1e-6 * np.abs(values), 1e-12)),
    )


def _about_zero(x: Floats) -> Moments:
    """Second moments of rows whose mean is known to be zero."""
    x = x[~np.isnan(x).all(axis=1)]
    if len(x) < 2 or not np.nan_to_num(x).any(axis=0).all():
        raise FitError(
            "A station never changes between the rows that are compared; leave it out, or use "
            "longer subgroups or stretches."
        )
    both = gaussian.moments(np.vstack([x, -x]))
    rows = gaussian.moments(x).rows if np.isnan(x).any() else len(x)
    return Moments(both.center, both.covariance * (2 * len(x) - 1) / (2 * len(x)), rows)
