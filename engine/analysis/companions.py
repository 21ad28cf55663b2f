"""Charts that go beside T²: for small lasting shifts, and for changes in scatter.

Their limits assume independent Gaussian rows, so with a baseline that has lags they chart its
forecast errors.
"""

from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
import polars as pl

from engine.errors import ScoreError
from engine.monitor import scoring, subgroups
from engine.monitor.baseline import Baseline
from engine.monitor.model import Model
from engine.monitor.points import Points
from engine.reading import Data
from engine.stats import dispersion
from engine.stats import mewma as ewma
from engine.stats.arrays import Floats
from engine.stats.gaps import with_gaps_filled

MOST_STATIONS = 60  # for the charts of scatter, which hold a whole covariance per point
_mewma_limit = lru_cache(64)(ewma.limit)
_mewmc_limit = lru_cache(64)(dispersion.mewmc_limit)
_variance_limits = lru_cache(64)(dispersion.log_variance_limits)


@dataclass(frozen=True)
class _Whitened:
    points: Points
    values: Floats  # unit covariance when in control
    model: Model
    whole: np.ndarray  # which points had every station

    @property
    def rows(self) -> float | None:
        """Behind the estimates; None where their error no longer matters."""
        rows = self.model.dof and self.model.dof + 1
        return None if not rows or rows > 2_000 * self.values.shape[1] else rows

    def frame(self, name: str, values: Floats, limit: float) -> pl.DataFrame:
        columns = {
            name: values,
            "limit": np.full(len(values), limit),
            "out_of_control": values > limit,
        }
        return scoring.labelled(self.points, pl.DataFrame(columns))


def mewma(
    baseline: Baseline,
    data: Data,
    *,
    weight: float = 0.1,
    run_length: float = 200,
    exact_start: bool = False,
) -> pl.DataFrame:
    """row, time, mewma, limit, out_of_control; a false signal comes every `run_length` points.

    With `exact_start` the first points are judged by their exact variance, and so react sooner.
    """
    _check(weight, run_length)
    white = _whitened(baseline, data, means=True)
    values = ewma.statistic(white.values, weight, exact_start=exact_start)
    p = white.values.shape[1]
    return white.frame(
        "mewma", values, _mewma_limit(p, weight, run_length, white.rows, exact_start=exact_start)
    )


def mewmc(
    baseline: Baseline, data: Data, *, weight: float | None = None, run_length: float = 200
) -> pl.DataFrame:
    """row, time, mewmc, limit, out_of_control. The default weight is 0.1, or 1/p if less."""
    p = _few_stations(baseline)
    weight = min(0.1, 1 / p) if weight is None else weight
    _check(weight, run_length)
    white = _whitened(baseline, data, means=True)
    return white.frame(
        "mewmc",
        dispersion.mewmc(white.values, weight),
        _mewmc_limit(p, weight, run_length, white.rows),
    )


def generalized_variance(
    baseline: Baseline, data: Data, *, size: int | None = None
) -> pl.DataFrame:
    """A row per subgroup: its covariance's determinant, and a two-sided check at the chart's alpha.

    `ratio`, `low` and `limit` are relative to the baseline and per station: (det S / det Σ)^(1/p).
    Without subgroups in the baseline, `size` rows (2p + 2 by default) make one.
    """
    p = _few_stations(baseline)
    white = _whitened(baseline, data, means=False)
    at = np.flatnonzero(white.whole)
    points = white.points[at]
    if size or points.groups is None:
        size = size or 2 * p + 2
        if not isinstance(size, int) or size <= p:
            raise ScoreError(f"A subgroup needs more rows than the {p} stations, not {size!r}.")
        points = replace(points, groups=pl.Series(np.arange(len(at)) // size).cast(pl.String))
    assert points.groups is not None
    starts = subgroups.starts_of(points.groups)
    sizes = np.diff(starts, append=len(at))
    starts, sizes = starts[sizes > p], sizes[sizes > p]
    if not starts.size:
        raise ScoreError(f"No subgroup has more than {p} complete rows; use larger subgroups.")
    logs, bounds = np.empty(len(starts)), np.empty((len(starts), 2))
    for r in np.unique(sizes).tolist():
        rows = white.values[at[starts[sizes == r, None] + np.arange(r)]]
        d = rows - rows.mean(axis=1, keepdims=True)
        logs[sizes == r] = np.linalg.slogdet(d.mT @ d / (r - 1))[1]
        bounds[sizes == r] = _variance_limits(p, r, white.rows and white.rows - 1, baseline.alpha)
    with np.errstate(over="ignore"):
        determinant = np.exp(logs + np.linalg.slogdet(white.model.covariance)[1])
    columns = {
        "size": sizes,
        "determinant": determinant,
        "ratio": np.exp(logs / p),
        "low": np.exp(bounds[:, 0] / p),
        "limit": np.exp(bounds[:, 1] / p),
        "out_of_control": (logs < bounds[:, 0]) | (logs > bounds[:, 1]),
    }
    return scoring.labelled(replace(points[starts], groups=None), pl.DataFrame(columns))


def _whitened(baseline: Baseline, data: Data, *, means: bool) -> _Whitened:
    """Rows that are empty or not running are skipped; a gap takes its expected value."""
    if len(baseline.charts) > 1:
        raise ScoreError("These charts follow one mode; fit a baseline to the rows of one.")
    points, running = baseline.rows_of(data), baseline.rules.running
    if means and points.groups is not None:
        points = subgroups.means(points)
    points = scoring.divided(
        baseline, points, running.settled(points, None)[0] if running else None
    )[0][2]
    chart, x = baseline.chart, points.finite()
    d, model = chart.deviations(x, 1 if points.sizes is None else points.sizes), chart.model
    if chart.dynamics and len(x):
        forecast = chart.forecast(points, None, np.arange(len(x)))
        d, model = chart.modelled(x) - np.asarray(forecast), chart.dynamics.errors
    at = np.flatnonzero(~np.isnan(d).all(axis=1))
    if not at.size:
        raise ScoreError("No row of the data can be charted; it needs more readings.")
    white = with_gaps_filled(d[at], model.precision) @ np.linalg.cholesky(model.precision)
    return _Whitened(points[at], white, model, np.isfinite(d[at].sum(axis=1)))


def _few_stations(baseline: Baseline) -> int:
    if (p := len(baseline.chart.model.stations)) > MOST_STATIONS:
        raise ScoreError(
            f"Charts of scatter take up to {MOST_STATIONS} stations, not {p:,}; watch fewer."
        )
    return p


def _check(weight: float, run_length: float) -> None:
    if not (0.005 <= weight <= 0.9 and 10 <= run_length <= 10_000):
        raise ScoreError(
            "The weight must be from 0.005 to 0.9 and the run length from 10 to 10,000, "
            f"not {weight!r} and {run_length!r}."
        )
