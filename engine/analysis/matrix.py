"""The readings of a table as a matrix to analyse: stations that vary, rows that are not empty."""

from collections.abc import Iterable, Sequence

import numpy as np

from engine import words
from engine.baseline.reference.sample import Sample, choose_stations, usable
from engine.control.points import points_of
from engine.control.stretches import Stretch, choose_rows
from engine.reading import Table


def sample_of(
    table: Table,
    stations: Sequence[str] | None = None,
    rows: tuple[int, int] | None = None,
    exclude_rows: Iterable[int | Stretch] = (),
    *,
    cells: int | None = None,
) -> tuple[Sample, list[str]]:
    """Past `cells`, blocks of rows spread over the table stand for it."""
    points = points_of(table, choose_stations(table, stations))
    return usable(points, np.flatnonzero(choose_rows(len(table), rows, exclude_rows)), cells)


def constant_notes(sample: Sample) -> list[str]:
    return [f"Constant, so left out: {words.names(sample.constants)}."] if sample.constants else []


def spread_out(values: np.ndarray, sample: Sample, n: int, rest: float) -> np.ndarray:
    """A value per row of the sample, as one per row of its table."""
    full = np.full(n, rest, dtype=values.dtype)
    full[sample.points.rows - 1] = values
    return full
