"""Exponential smoothing that can be stopped and resumed at any row with the same result.

numpy has no recursive filter, and importing scipy's costs more than scoring a million rows, so
this one file borrows that of polars.
"""

import numpy as np
import polars as pl

from engine.stats.arrays import Floats, Mask


def smooth(x: Floats, weight: float, before: Floats) -> Floats:
    """sₜ = (1 − weight) sₜ₋₁ + weight xₜ down each column of (n, p). A gap holds the value."""
    frame = pl.DataFrame(list(np.hstack([before[:, None], x.T])), orient="col")
    each = pl.all().fill_nan(None) if np.isnan(x).any() else pl.all()
    smoothed = each.ewm_mean(alpha=weight, adjust=False, ignore_nulls=True).forward_fill()
    return frame.select(smoothed).to_numpy()[1:]


def smooth_afresh(x: Floats, weight: float, before: float, restart: Mask) -> Floats:
    """The same for one column (n,), starting again from `x` itself at each `restart`."""
    if not restart[1:].any():
        skip = int(restart[:1].any())
        start = x[:1] if skip else np.array([before])
        return np.append(x[:skip], smooth(x[skip:, None], weight, start)[:, 0])
    frame = pl.DataFrame({"x": np.append(before, x), "run": np.append(0, np.cumsum(restart))})
    smoothed = pl.col("x").fill_nan(None).ewm_mean(alpha=weight, adjust=False, ignore_nulls=True)
    return frame.select(smoothed.forward_fill().over("run")).to_series().to_numpy()[1:]
