"""`engine.correspondence`: which categories of one column go with which of another."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy import stats

from engine import words
from engine.analysis.patterns.categories import categories, named_columns
from engine.errors import FitError
from engine.reading import Data, read_records
from engine.stats.arrays import Floats
from engine.stats.inference.roots import paired

_MOST_CATEGORIES = 1_000
_DRAWN_CELLS = 2_000_000


@dataclass(frozen=True, eq=False)
class Correspondence:
    """`rows` and `columns` have name, mass, and per axis its coordinate, contribution and cos2."""

    summary: str
    chi_square: float
    p_value: float
    inertias: Floats  # per axis; they sum to chi-square over the total count
    rows: pl.DataFrame
    columns: pl.DataFrame
    cells: pl.DataFrame  # row, column, count, expected, z


def correspondence(
    data: Data, rows: str | None = None, columns: str | None = None
) -> Correspondence:
    """Of two columns of categories; or, without them, of a table of counts with its names first."""
    frame = data if isinstance(data, pl.DataFrame) else read_records(data)
    across, down, counts = (
        _as_counts(frame) if rows is columns is None else _counted(frame, rows, columns)
    )
    keep, also = counts.sum(axis=1) > 0, counts.sum(axis=0) > 0
    across, down, counts = across.filter(keep), down.filter(also), counts[keep][:, also]
    if min(counts.shape) < 2:
        raise FitError("Both columns need two categories or more; choose others, or collect more.")
    n, r, c = counts.sum(), counts.sum(axis=1) / counts.sum(), counts.sum(axis=0) / counts.sum()
    expected = n * np.outer(r, c)
    off = (counts - expected) / np.sqrt(expected)
    values, left, right = (part[..., : min(counts.shape) - 1] for part in paired(off / np.sqrt(n)))
    z, chi_square = off / np.sqrt(np.outer(1 - r, 1 - c)), float(np.vdot(off, off))
    cells = (
        across.alias("row")
        .to_frame()
        .join(down.alias("column").to_frame(), how="cross", maintain_order="left_right")
    )
    cells = cells.with_columns(count=counts.ravel(), expected=expected.ravel(), z=z.ravel())
    p_value = _p_value(counts, expected, chi_square)
    summary = f"There is no sign that they go together ({words.chance(p_value)})."
    if p_value <= 0.05:
        row, column, seen, usual, _ = cells.row(int((z + 1e-6 * off).argmax()))
        summary = (
            f"They go together ({words.chance(p_value)}), most of all {words.quoted(row)} with "
            f"{words.quoted(column)}: {seen:,.0f} times, where chance gives "
            f"{words.number(usual, usual)}."
        )
    points = _points(across, r, left, values), _points(down, c, right, values)
    return Correspondence(summary, chi_square, p_value, values**2, *points, cells)


def is_counts(frame: pl.DataFrame) -> bool:
    """Whether it is a contingency table: different names, then columns of counts."""
    names, *rest = frame.get_columns() or [pl.Series()]
    numbers = all(c.dtype.is_numeric() and not (c.fill_null(0) < 0).any() for c in rest)
    return len(rest) > 1 and numbers and names.dtype == pl.String and names.is_unique().all()


def _as_counts(frame: pl.DataFrame) -> tuple[pl.Series, pl.Series, Floats]:
    if not is_counts(frame) or frame.height > _MOST_CATEGORIES:
        raise FitError(
            "Name two columns of categories, or give a table of counts with names first."
        )
    counts = frame[:, 1:].cast(pl.Float64).fill_nan(0).fill_null(0).to_numpy()
    # Margins that a spreadsheet added are not categories.
    rows, columns = (
        len(c) - np.allclose(c[:-1].sum(axis=0), c[-1]) * (len(c) > 2) for c in (counts, counts.T)
    )
    return frame[:rows, 0], pl.Series(frame.columns[1 : columns + 1]), counts[:rows, :columns]


def _counted(frame: pl.DataFrame, *names: str | None) -> tuple[pl.Series, pl.Series, Floats]:
    found = categories(frame)
    if len(chosen := named_columns(found, [name for name in names if name])) != 2:
        raise FitError("Name two different columns of categories.")
    pairs = pl.DataFrame({"a": found[chosen[0]], "b": found[chosen[1]]})
    for column in pairs.select(pl.col(pl.List(pl.String))).columns:
        pairs = pairs.explode(column)
    pairs = pairs.drop_nulls().cast(pl.String)
    across, down = (column.unique().sort() for column in pairs)
    if max(len(across), len(down)) > _MOST_CATEGORIES:
        raise FitError(f"A column can have up to {_MOST_CATEGORIES:,} categories; choose another.")
    at = (
        across.search_sorted(pairs["a"]).to_numpy() * len(down)
        + down.search_sorted(pairs["b"]).to_numpy()
    )
    counts = np.bincount(at, minlength=len(across) * len(down)).reshape(len(across), len(down))
    return across, down, counts.astype(np.float64)


def _p_value(counts: Floats, expected: Floats, chi_square: float) -> float:
    """With counts too small for the chi-square law, from random tables with the same margins."""
    if expected.min() >= 5 or (counts % 1).any():
        return float(stats.chi2.sf(chi_square, (len(counts) - 1) * (counts.shape[1] - 1)))
    draws = int(np.clip(_DRAWN_CELLS / counts.size, 39, 1_999))
    tables = stats.random_table(counts.sum(axis=1), counts.sum(axis=0), seed=0).rvs(draws)
    chance = ((tables - expected) ** 2 / expected).sum(axis=(1, 2))
    return float(1 + (chance >= chi_square - 1e-9).sum()) / (1 + draws)


def _points(names: pl.Series, mass: Floats, vectors: Floats, values: Floats) -> pl.DataFrame:
    """Principal coordinates."""
    places = vectors * values / np.sqrt(mass)[:, None]
    cos2 = places**2 / np.maximum(np.vecdot(places, places), 1e-300)[:, None]
    columns = {
        f"{what} {i + 1}": table[:, i]
        for what, table in (("Axis", places), ("Contribution", vectors**2), ("Cos2", cos2))
        for i in range(min(len(values), 5))
    }
    return pl.DataFrame({"name": names, "mass": mass, **columns})
