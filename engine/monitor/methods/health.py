"""Learning from a reference how far, how flat and how silent a healthy station gets."""

from dataclasses import replace

import numpy as np

from engine import words
from engine.monitor.chart import Chart
from engine.monitor.health import NEVER, WEIGHT, Health
from engine.monitor.points import Points
from engine.stats import drift
from engine.stats.arrays import Floats, Mask
from engine.stats.gaussian import correlation_of, imputed, precision_of
from engine.stats.held_out import best_shape, fold_moments, shrunk
from engine.stats.series import inertia, memory, run_edges, spread_blocks
from engine.stats.smoothing import smooth
from engine.stats.tails import Tail

_LEAST_ROWS = 20
_MOST_CELLS = 600_000
_SHRINK = 0.05  # without it, a biased station and its twin look equally guilty
_WIDEST_APART, _WIDEST_LEVEL = 10.75, 7.75  # sd
_BEYOND_SEEN = 1.5
_LEAST_DOF = 1
_PINNED = 7  # independent values
_LEAST_FLAT, _LEAST_DROPOUT = 15, 5  # rows


def with_health(chart: Chart, points: Points, kept: Mask) -> tuple[Chart, list[str]]:
    """`points` has the chart's stations; `kept` are those that the chart was fitted to."""
    if kept.sum() < _LEAST_ROWS:
        return chart, [f"Station health is not watched: that needs {_LEAST_ROWS} reference rows."]
    p = len(chart.model.stations)
    some = spread_blocks(len(points), max(2_000, _MOST_CELLS // p), blocks=10)
    x = points[np.flatnonzero(some)].finite()
    z = (chart.deviations(x) / chart.model.scale)[kept[some]]
    filled = imputed(z)
    reach = 2.5 * np.quantile(np.abs(filled), 0.9, axis=0)
    filled = np.clip(filled, -np.maximum(reach, 1.0), np.maximum(reach, 1.0))
    shape = best_shape(filled, in_order=True) if chart.dynamics else np.asarray
    shrink = max(_SHRINK, min(0.5, p / len(z) / 2))

    def precision(covariance: Floats) -> Floats:
        return precision_of(shrunk(shape(covariance), np.eye(p), shrink))

    apart = [
        drift.residuals(z[f.test] - f.center, precision(f.covariance)) for f in fold_moments(filled)
    ]
    raw = np.nan_to_num(np.hstack([np.vstack(apart), z]))
    present = np.tile(np.maximum(np.mean(~np.isnan(z), axis=0), 0.01), 2)
    spread = np.maximum(np.sqrt(np.mean(raw**2, axis=0) / present), 1e-6)
    # Spikes that were too mild to leave out of the fit should not hide a drift.
    spread = np.clip(np.quantile(np.abs(raw), 0.9, axis=0) / 1.5 / present, spread / 3, spread)
    scaled = np.where(
        np.tile(np.isnan(z), 2), np.nan, np.clip(raw / spread, -drift.CLIP, drift.CLIP)
    )
    s = smooth(scaled, WEIGHT, np.zeros(2 * p))
    # A variance is pinned down twice as fast as a mean; but where a smooth series happens to vary
    # little, its inertia is underestimated too, and that of the other stations is a guide.
    slow = np.maximum(inertia(raw), np.tile(np.minimum(inertia(z), 4 * inertia(raw[:, :p])), 2))
    slow = np.maximum(slow, np.minimum(np.median(inertia(z)), 3 * slow))
    dofs = _LEAST_DOF + len(s) * present / np.maximum(memory(s) / 2, 1.5 * slow)
    widest = np.maximum(
        np.repeat([_WIDEST_APART, _WIDEST_LEVEL], p), _BEYOND_SEEN * np.abs(s).max(axis=0)
    )
    sds = np.maximum(np.sqrt(np.mean(s**2, axis=0)), 0.25)
    flat, dropout = np.array([_usual_runs(column) for column in x.T]).T

    def scaled_by(wider: Floats) -> Health:
        return Health(
            precision(
                correlation_of(np.cov(filled, rowvar=False).reshape(p, p) + 1e-9 * np.eye(p))
            ),
            spread * wider,
            sds / wider,
            dofs,
            np.minimum(widest, (drift.CLIP - 0.5) * wider) / wider,
            [Tail.of(column**2) for column in (s / wider).T],
            flat,
            dropout,
        )

    # Clipping must leave room above every limit.
    limits = scaled_by(widest).limits(chart.alpha) * widest
    loose = [name for name, dof in zip(chart.model.stations, dofs, strict=False) if dof < _PINNED]
    notes = [
        f"The reference is too short to pin down the level of {words.names(loose)}, so only a "
        "large drift is reported there."
    ]
    return replace(chart, health=scaled_by(np.maximum(1.0, limits / 2.5))), notes * bool(loose)


def _usual_runs(column: Floats) -> tuple[float, float]:
    """How many rows of one value, and how many without any, are far from usual."""
    absent = np.isnan(column)
    same, gaps = (
        np.diff(run_edges(mask), axis=0)[0] for mask in (np.diff(column[~absent]) == 0, absent)
    )
    longest = 1 + same.max(initial=0)
    flat = max(_LEAST_FLAT, 4 * longest) if longest < (~absent).sum() else NEVER
    return flat, max(_LEAST_DROPOUT, 5 * np.quantile(gaps, 0.9) if len(gaps) > 4 else 0)
