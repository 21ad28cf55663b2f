"""Biases too small for a drift event, which show once a whole file is looked back on."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from engine import words
from engine.monitor.scoring import Part
from engine.stats import drift, special

_BLOCKS, _LEAST_BLOCK, _MOST_CELLS = 60, 5, 400_000
_LEAST = 1.5  # sd of a station's smoothed residual
_CHANCE = 0.01
_MOST_STATIONS = 3


@dataclass(frozen=True, eq=False)
class SlowDrift:
    station: str
    start_row: int
    offset: float  # from what the other stations imply, in its units
    summary: str
    course: pl.DataFrame  # row and offset, for each block of rows


def slow_drifts(parts: Sequence[Part], units: dict[str, str]) -> list[SlowDrift]:
    """The clearest first, and each station once."""
    found: dict[str, SlowDrift] = {}
    for part in parts:
        for one in _of_mode(part, units):
            found.setdefault(one.station, one)
    return list(found.values())


def _of_mode(part: Part, units: dict[str, str]) -> list[SlowDrift]:
    chart, n = part.chart, len(part.points)
    health, model, p = chart.health, chart.model, len(chart.model.stations)
    size = min(n // _BLOCKS, max(20, _MOST_CELLS // p // _BLOCKS))
    if not health or size < _LEAST_BLOCK or p < 3:
        return []
    points = part.points[np.linspace(0, n - 1, size * _BLOCKS).astype(np.int64)]
    r = drift.residuals(chart.deviations(points.finite()) / model.scale, health.precision)
    r = drift.tamed(r / health.spreads[:p], health.spills).reshape(_BLOCKS, size, p)
    means = np.nansum(r, axis=1) / np.maximum(np.count_nonzero(~np.isnan(r), axis=1), 1)
    sds, found = health.sds[:p], []
    for j, block, shift in drift.lasting(means, _LEAST * sds, health.spills, _MOST_STATIONS):
        # A mean is pinned down half as fast as a variance.
        worth, rows = health.dofs[j] / 2, n * (1 - block / _BLOCKS)
        error = sds[j] * np.sqrt((1 + (model.rows or 0) / rows) / worth)
        if abs(shift) < -special.stdtrit(worth, _CHANCE / p) * error:
            continue
        name, unit, at = model.stations[j], health.spreads[j] * model.scale[j], block * size
        offset, row = float(shift * unit), int(points.rows[at])
        amount = f"{words.number(abs(offset), abs(offset))} {units.get(name, '')}".strip()
        summary = (
            f"Station {words.quoted(name)} has drifted slowly: it has read about {amount} too "
            f"{'high' if offset > 0 else 'low'} since around "
            f"{words.when(None if points.time is None else points.time[at], row)}."
        )
        course = pl.DataFrame({"row": points.rows[size // 2 :: size], "offset": means[:, j] * unit})
        found.append(SlowDrift(name, row, offset, summary, course))
    return found
