"""Charts that go beside T²: for small lasting shifts, and for changes in scatter.

They take the textbook form, with limits for independent Gaussian rows, and raise no events. Each
charts the residuals of the baseline's last expectation: with lags, its forecast errors.
"""

from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
import polars as pl

from engine.baseline.baseline import Baseline
from engine.control import subgroups
from engine.control.model import Model
from engine.control.points import Points, labelled
from engine.errors import ScoreError
from engine.reading import Data
from engine.stats.arrays import Floats
from engine.stats.gaussian.whitened import Whitened
from engine.stats.series import dispersion
from engine.stats.series import mewma as ewma
from engine.stats.series.smoothing import smooth

_mewma_limit = lru_cache(64)(ewma.limit)
_mewmc_limit = lru_cache(64)(dispersion.mewmc_limit)
_variance_limits = lru_cache(64)(dispersion.log_variance_limits)


@dataclass(frozen=True)
class _Charted:
    points: Points
    white: Whitened
    model: Model  # of the residuals

    @property
    def rows(self) -> float | None:
        """Behind the estimates; None where their error no longer matters."""
        rows = self.model.dof and self.model.dof + 1
        return None if not rows or rows > 2_000 * len(self.model.stations) else rows

    def frame(self, name: str, values: Floats, limit: float) -> pl.DataFrame:
        columns = {
            name: values,
            "limit": np.full(len(values), limit),
            "out_of_control": values > limit,
        }
        return labelled(self.points, pl.DataFrame(columns))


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
    charted = _charted(baseline, data, means=True)
    p = len(charted.model.stations)
    average = smooth(charted.white.values, weight, np.zeros(p))
    values = ewma.statistic(average, weight, exact_start=exact_start)
    return charted.frame(
        "mewma", values, _mewma_limit(p, weight, run_length, charted.rows, exact_start=exact_start)
    )


def mewmc(
    baseline: Baseline, data: Data, *, weight: float | None = None, run_length: float = 200
) -> pl.DataFrame:
    """row, time, mewmc, limit, out_of_control. The default weight is 0.1, or 1/p if less."""
    p = _few_stations(baseline)
    weight = dispersion.usual_weight(p) if weight is None else weight
    _check(weight, run_length)
    charted = _charted(baseline, data, means=True)
    return charted.frame(
        "mewmc",
        dispersion.mewmc(charted.white, weight, dispersion.unit_covariance(p))[0],
        _mewmc_limit(p, weight, run_length, charted.rows),
    )


def generalized_variance(
    baseline: Baseline, data: Data, *, size: int | None = None
) -> pl.DataFrame:
    """A row per subgroup: its covariance's determinant, and a two-sided check at the chart's alpha.

    `ratio`, `low` and `limit` are relative to the baseline and per station: (det S / det Σ)^(1/p).
    Without subgroups in the baseline, `size` rows (2p + 2 by default) make one.
    """
    p = _few_stations(baseline)
    charted = _charted(baseline, data, means=False)
    at = np.flatnonzero(~charted.white.missing.any(axis=1))
    points = charted.points[at]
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
        rows = charted.white.values[at[starts[sizes == r, None] + np.arange(r)]]
        d = rows - rows.mean(axis=1, keepdims=True)
        logs[sizes == r] = np.linalg.slogdet(d.mT @ d / (r - 1))[1]
        bounds[sizes == r] = _variance_limits(
            p, r, charted.rows and charted.rows - 1, baseline.alpha
        )
    with np.errstate(over="ignore"):
        determinant = np.exp(logs + np.linalg.slogdet(charted.model.covariance)[1])
    columns = {
        "size": sizes,
        "determinant": determinant,
        "ratio": np.exp(logs / p),
        "low": np.exp(bounds[:, 0] / p),
        "limit": np.exp(bounds[:, 1] / p),
        "out_of_control": (logs < bounds[:, 0]) | (logs > bounds[:, 1]),
    }
    return labelled(replace(points[starts], groups=None), pl.DataFrame(columns))


def _charted(baseline: Baseline, data: Data, *, means: bool) -> _Charted:
    """Rows that are empty or not running are skipped; a gap takes its expected value."""
    if len(baseline.charts) > 1:
        raise ScoreError("These charts follow one mode; fit a baseline to the rows of one.")
    points = baseline.points_of(data) if means else baseline.rows_of(data)
    [(chart, _, points)] = baseline.divided(points, baseline.settled(points))
    points, expectation = chart.adjusted(points, {})[0], chart.expectations[-1]
    d = expectation.differences(points, expectation.start())
    at = np.flatnonzero(~np.isnan(d).all(axis=1))
    if not at.size:
        raise ScoreError("No row of the data can be charted; it needs more readings.")
    return _Charted(
        points[at], Whitened.of(d[at], expectation.errors.precision), expectation.errors
    )


def _few_stations(baseline: Baseline) -> int:
    if (p := len(baseline.chart.model.stations)) > dispersion.MOST_STATIONS:
        raise ScoreError(
            f"Charts of scatter take up to {dispersion.MOST_STATIONS} stations, not {p:,}; "
            "watch fewer."
        )
    return p


def _check(weight: float, run_length: float) -> None:
    if not (0.005 <= weight <= 0.9 and 10 <= run_length <= 10_000):
        raise ScoreError(
            "The weight must be from 0.005 to 0.9 and the run length from 10 to 10,000, "
            f"not {weight!r} and {run_length!r}."
        )
