"""Frames and arrays as they arrive from Python."""

from typing import Any

import numpy as np
import polars as pl
lazy import pandas as pd

from engine.errors import ReadError
from engine.reading import bounds
from engine.reading.text.header import distinct_names
from engine.stats.arrays import Floats


def as_frame(data: Any) -> pl.DataFrame | pl.LazyFrame | None:
    """`data` in polars, if it is a polars or pandas frame."""
    if isinstance(data, pl.DataFrame | pl.LazyFrame):
        return data
    if type(data).__module__.startswith("pandas") and hasattr(data, "columns"):
        return _from_pandas(data)
    return None


def as_matrix(data: Any) -> tuple[Floats, list[str]]:
    """A 2-D array of floats, not copied if it is one already, and the names x1, x2, ..."""
    try:
        matrix = np.ma.filled(np.asanyarray(data, dtype=np.float64), np.nan)
    except TypeError, ValueError:
        matrix = np.empty(())
    if matrix.ndim != 2 or not matrix.size:
        got = f"shape {matrix.shape}" if matrix.ndim else f"a {type(data).__name__}"
        raise ReadError(
            "Give a path, a Table, a polars or pandas frame, or a 2-D array of numbers with a row "
            f"per time and a column per station; got {got}."
        )
    bounds.check_columns(matrix.shape[1])
    return np.asarray(matrix), distinct_names([""] * matrix.shape[1])


def _from_pandas(data: Any) -> pl.DataFrame:
    """A pandas frame in polars; an index that carries a name or times becomes a column."""
    if any(data.index.names) or isinstance(data.index, pd.DatetimeIndex | pd.PeriodIndex):
        levels = [name or "time" for name in data.index.names]
        data = data.reset_index(names=levels, allow_duplicates=True)
    unnamed = isinstance(data.columns, pd.RangeIndex)
    names = distinct_names(["" if unnamed else str(name) for name in data.columns])
    columns = []
    for name, (_, column) in zip(names, data.items(), strict=True):
        if isinstance(column.dtype, pd.PeriodDtype):
            column = column.dt.to_timestamp()
        elif column.dtype == object:
            column = column.astype("string")
        columns.append(pl.Series(name, column))
    return pl.DataFrame(columns)
