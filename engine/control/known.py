"""A mean or a covariance that the user gives, by position or by station name."""

from typing import Any

import numpy as np
import polars as pl

from engine import words
from engine.errors import FitError
from engine.stats.arrays import Floats


def frozen(known: Any, problem: str) -> Any:
    """Nested tuples of floats; dicts of those where it names its stations."""
    if (named := _by_name(known)) is not None:
        return {name: frozen(value, problem) for name, value in named.items()}
    values = floats(known, problem)
    if values.ndim > 1:
        return tuple(frozen(row, problem) for row in values)
    return tuple(values.tolist()) if values.ndim else float(values)


def in_order(known: Any, names: list[str]) -> Any:
    """If it names its stations, its values in the order of `names`; else as it is."""
    if (named := _by_name(known)) is None:
        return known
    found = words.match_names(names, named)
    if absent := [name for name in names if name not in found]:
        spare = [name for name in named if name not in found.values()]
        instead = f" There is one for {words.names(spare)}, which is not watched." if spare else ""
        raise FitError(f"No value is given for station {words.names(absent)}.{instead}")
    return [in_order(named[found[name]], names) for name in names]


def floats(values: Any, problem: str) -> Floats:
    try:
        return np.array(values, dtype=np.float64)
    except TypeError, ValueError:
        raise FitError(problem) from None


def _by_name(known: Any) -> dict[str, Any] | None:
    if isinstance(known, pl.DataFrame):  # a row of means, or a row for each of its columns
        if known.height == 1 < known.width:
            return known.row(0, named=True)
        return {column.name: dict(zip(known.columns, column, strict=False)) for column in known}
    if not hasattr(known, "keys"):
        return None
    keys = list(known.keys())
    return {key: known[key] for key in keys} if all(isinstance(k, str) for k in keys) else None
