"""The readings of a table as a matrix to analyse: stations that vary, rows that are not empty."""

from collections.abc import Iterable, Sequence

import numpy as np

from engine.monitor.methods.sample import Sample, choose_rows, choose_stations, usable
from engine.monitor.points import points_of
from engine.reading import Table


def sample_of(
    table: Table,
    stations: Sequence[str] | None = None,
    rows: tuple[int, int] | None = None,
    exclude_rows: Iterable[int] = (),
    *,
    cells: int | None = None,
) -> tuple[Sample, list[str]]:
    """Past `cells`, blocks of rows spread over the table stand for it."""
    points = points_of(table, choose_stations(table, stations))
    return usable(points, np.flatnonzero(choose_rows(len(table), rows, exclude_rows)), cells)


def spread_out(values: np.ndarray, sample: Sample, n: int, rest: float) -> np.ndarray:
    """A value per row of the sample, as one per row of its table."""
    full = np.full(n, rest, dtype=values.dtype)
    full[sample.points.rows - 1] = values
    return full
