"""What a reference shows of each station's own readings, and the deadbands that follow."""

from dataclasses import replace

import numpy as np

from engine.baseline.estimators.roles import Habit
from engine.control.adjustments.deadband import Deadband
from engine.control.chart import Chart, Extent
from engine.control.kinds import ANGLE, TOTAL
from engine.control.model import Model
from engine.stats.arrays import Floats
from engine.stats.rounding import decimal_step

_RESTING = 0.01  # of its readings at its lowest or highest value: then that is the end of its scale
_CLOSE = 0.1  # of a station's sd: one that the others imply so closely is upset by rounding


def extent_of(readings: Floats, found: list[Habit]) -> Extent:
    """From the reference's readings (n, p)."""
    seen = np.array([np.fmin.reduce(readings), np.fmax.reduce(readings)])
    possible = np.array([scale_ends(column) for column in readings.T]).T
    possible[:, [one.role.kind in (ANGLE, TOTAL) or one.role.drives for one in found]] = np.nan
    deadbands = np.array([one.role.deadband if one.banded else 0.0 for one in found])
    return Extent(seen, possible, deadbands, np.array([one.role.computed for one in found]))


def with_deadband(chart: Chart, readings: Floats, *, rounding: bool) -> Chart:
    """If its extent has any; with `rounding`, also if that could set its stations apart."""
    assert chart.extent
    model: Model = chart.model
    p, sds = len(model.stations), np.diag(model.precision) ** -0.5
    close = (sds < _CLOSE * model.scale) & rounding
    if not (close.any() or chart.extent.deadbands[:p].any()):
        return chart
    roundings = np.zeros((2, p))
    if close.any():
        finest = decimal_step(readings[:1_000, :p][:, close].reshape(1, -1))[0]
        roundings[:, close] = [np.maximum(finest, sds[close]), model.scale[close] / 5]
    widths = chart.extent.deadbands[:p]
    if not ((roundings[1] > roundings[0]).any() or widths.any()):
        return chart
    deadband = Deadband(model.stations, model.center, model.precision, widths, roundings)
    return replace(chart, adjustments=(*chart.adjustments, deadband))


def scale_ends(column: Floats) -> tuple[float, float]:
    """The ends of a station's scale, where its readings show them; else NaN."""
    x = column[~np.isnan(column)]
    if len(np.unique(x[:5_000])) < 50:  # then any value is one that many readings have
        return 0.0 if x.size and x.min() == 0 < x.max() else np.nan, np.nan
    low, high = (end if np.mean(x == end) >= _RESTING else np.nan for end in (x.min(), x.max()))
    if np.isnan(low) and np.mean(x == 0) >= _RESTING and -x.min() < _RESTING * x.max():
        low = 0.0
    if np.isnan(low) and 0 <= x.min() < x.std():
        low = 0.0
    return low, high
