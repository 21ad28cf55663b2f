"""Biases too small for a drift event, which show once a whole file is looked back on."""

import numpy as np
import polars as pl

from engine import words
from engine.control.checks.station_check import SlowDrift
from engine.control.model import Model
from engine.control.points import Points
from engine.stats import special
from engine.stats.series import drift
from engine.stats.series.drift_scale import DriftScale

_BLOCKS, _LEAST_BLOCK, _MOST_CELLS = 60, 5, 400_000
_LEAST = 1.5  # sd of a station's smoothed residual
_CHANCE = 0.01
_MOST_STATIONS = 3


def slow_drifts(
    model: Model, usual: DriftScale, points: Points, units: dict[str, str]
) -> list[SlowDrift]:
    """The stations whose mean left what the others imply, and stayed off; the clearest first."""
    n, p = len(points), len(model.stations)
    size = min(n // _BLOCKS, max(20, _MOST_CELLS // p // _BLOCKS))
    if size < _LEAST_BLOCK or p < 3:
        return []
    points = points[np.linspace(0, n - 1, size * _BLOCKS).astype(np.int64)]
    r = drift.residuals(model.deviations(points.finite()) / model.scale, usual.precision)
    r = drift.tamed(r / usual.spreads[:p], usual.spill).reshape(_BLOCKS, size, p)
    means = np.nansum(r, axis=1) / np.maximum(np.count_nonzero(~np.isnan(r), axis=1), 1)
    sds, found = usual.sds[:p], []
    for j, block, shift in drift.lasting(means, _LEAST * sds, usual.spill, _MOST_STATIONS):
        # A mean is pinned down half as fast as a variance.
        worth, rows = usual.dofs[j] / 2, n * (1 - block / _BLOCKS)
        error = sds[j] * np.sqrt((1 + (model.rows or 0) / rows) / worth)
        if abs(shift) < -special.stdtrit(worth, _CHANCE / p) * error:
            continue
        name, unit, at = model.stations[j], usual.spreads[j] * model.scale[j], block * size
        offset, row = float(shift * unit), int(points.rows[at])
        amount = f"{words.number(abs(offset), abs(offset))} {units.get(name, '')}".strip()
        summary = (
            f"Station {words.quoted(name)} has drifted slowly: it has read about {amount} too "
            f"{words.side(offset)} since around "
            f"{words.when(None if points.time is None else points.time[at], row)}."
        )
        course = pl.DataFrame({"row": points.rows[size // 2 :: size], "offset": means[:, j] * unit})
        found.append(SlowDrift(name, row, offset, summary, course))
    return found
