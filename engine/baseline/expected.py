"""What each station should have read, row by row."""

import numpy as np
import polars as pl

from engine.control.chart import Chart
from engine.control.points import Points, Scaling
from engine.stats.arrays import Floats
from engine.stats.gaussian.myt import implied_by_the_innocent

_OFF = 0.0027  # of healthy rows have some station so far off that it is not trusted


def expected_readings(chart: Chart, points: Points) -> pl.DataFrame:
    """A column for each of the chart's stations, within what it can read."""
    points = chart.adjusted(points, {})[0]
    chunks = (_of_chunk(chart, chunk) for chunk in points.chunks())
    expected = np.vstack([np.empty((0, len(chart.stations))), *chunks])
    return pl.DataFrame(expected, schema=chart.stations, orient="row", nan_to_null=True)


def _of_chunk(chart: Chart, points: Points) -> Floats:
    model, x = chart.model, points.finite()
    d, p, root = model.deviations(x), len(model.stations), points.per_row(np.ones((len(x), 1)))
    limits = np.sqrt(model.law(phase_one=False).limit(_OFF / p, 1, p - 1, p - 1)) * np.ones(p)
    found = implied_by_the_innocent(d * root, model.precision, limits, np.zeros(p))[0] / root
    # A dependent station follows from the readings of its terms, unless those are off.
    trusted = np.where(np.abs(d - found) * np.sqrt(np.diag(model.precision)) < limits, d, found)
    values = np.hstack([model.center + found, model.relations.implied(trusted)])
    readings = (points.scaling or Scaling.none(x)).in_units(values)
    for adjustment in chart.adjustments:
        at = [chart.stations.index(name) for name in adjustment.stations]
        readings[:, at] = adjustment.on_scale(readings[:, at])
    return chart.possible(readings)
