"""Exponential smoothing that can be stopped and resumed at any row with the same result.

numpy has no recursive filter, and importing scipy's costs more than scoring a million rows, so
this one file borrows that of polars.
"""

import numpy as np
import polars as pl

from engine.stats.arrays import Floats, Ints, Mask


def smooth(x: Floats, weight: float, before: Floats) -> Floats:
    """sₜ = (1 − weight) sₜ₋₁ + weight xₜ down each column of (n, p). A gap holds the value."""
    seeded = np.empty((len(x) + 1, x.shape[1]), order="F")
    seeded[0], seeded[1:] = before, x
    if len(x) < x.shape[1]:  # making a series of each column would take longer
        column = np.repeat(np.arange(x.shape[1]), len(seeded))
        return _in_runs(seeded.ravel(order="F"), weight, column).reshape(seeded.shape, order="F")[
            1:
        ]
    frame = pl.DataFrame(seeded, orient="row")
    if not np.isnan(x).any():
        return frame.select(pl.all().ewm_mean(alpha=weight, adjust=False)).to_numpy()[1:]
    return frame.select(_over_gaps(pl.all(), weight)).to_numpy()[1:]


def smooth_afresh(x: Floats, weight: float, before: float, restart: Mask) -> Floats:
    """Smooth one column (n,) from `before`, starting again from `x` itself at each `restart`."""
    if not restart[1:].any():
        skip = int(restart[:1].any())
        start = x[:1] if skip else np.array([before])
        return np.append(x[:skip], smooth(x[skip:, None], weight, start)[:, 0])
    return _in_runs(np.append(before, x), weight, np.append(0, np.cumsum(restart)))[1:]


def smooth_from_zero(x: Floats, weight: float, age: Ints) -> Floats:
    """Down each column of (n, p), starting from zero in each row whose `age` is 0."""
    s = smooth(x, weight, np.zeros(x.shape[1]))
    carried = np.flatnonzero(age < np.arange(len(x)))
    if carried.size:
        s = s.copy()
        s[carried] -= (1 - weight) ** (age[carried, None] + 1) * s[carried - age[carried] - 1]
    return s


def _in_runs(x: Floats, weight: float, run: Ints) -> Floats:
    """(n,) with each `run` smoothed from its own first value."""
    frame = pl.DataFrame({"x": x, "run": run})
    return frame.select(_over_gaps(pl.col("x"), weight).over("run")).to_series().to_numpy()


def _over_gaps(x: pl.Expr, weight: float) -> pl.Expr:
    return x.fill_nan(None).ewm_mean(alpha=weight, adjust=False, ignore_nulls=True).forward_fill()
