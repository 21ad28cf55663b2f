"""Rows on a horizontal axis, and drawing fewer of them without losing a peak."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

import numpy as np
import plotly.graph_objects as go
import polars as pl

from engine.reading import Table
from engine.stats.arrays import Floats, Ints

BUCKETS = 1_000


@dataclass(frozen=True, eq=False)
class Timeline:
    """Positions of a table's rows: their times on the wall clock, or else their numbers."""

    positions: np.ndarray

    @classmethod
    def of(cls, table: Table) -> "Timeline":
        if table.time is None or table.time[0] == table.time[-1]:
            return cls(np.arange(1, len(table) + 1))
        return cls(table.time.dt.replace_time_zone(None).to_numpy())

    @property
    def timed(self) -> bool:
        return self.positions.dtype.kind == "M"

    def at(self, rows: Any) -> Any:
        return self.positions[np.asarray(rows) - 1]

    def rows_between(self, start: Any, end: Any) -> tuple[int, int]:
        """The first and last row in a range, as plotly or a slider gives it; at least one."""
        if self.timed:
            start, end = (np.datetime64(datetime.fromisoformat(str(x)), "us") for x in (start, end))
        low, high = sorted([start, end])
        n, ordered = len(self.positions), np.maximum.accumulate(self.positions)
        first = min(n, int(np.searchsorted(ordered, low)) + 1)
        return first, max(first, int(np.searchsorted(ordered, high, side="right")))

    def axis(self, first: int, last: int) -> dict[str, Any]:
        start, end = self.at([first, last])
        margin = (end - start) / 150 if end > start else np.timedelta64(1, "s") if self.timed else 1
        return {
            "range": [self.plain(start - margin), self.plain(end + margin)],
            "title": None if self.timed else "Row",
            "showgrid": False,
            "hoverformat": "%Y-%m-%d %H:%M:%S" if self.timed else ",d",
        }

    def shade(
        self, figure: go.Figure, spans: list[tuple[int, int]], colour: str, label: str = ""
    ) -> None:
        shapes = [
            {
                "type": "rect",
                "x0": self.plain(self.at(first)),
                "x1": self.plain(self.at(last)),
                "yref": "paper",
                "y0": 0,
                "y1": 1,
                "fillcolor": colour,
                "line": {"width": 0},
                "layer": "below",
                "name": label,
                "showlegend": bool(label) and not i,
            }
            for i, (first, last) in enumerate(spans[:200])
        ]
        figure.update_layout(shapes=[*figure.layout.shapes, *shapes])

    @staticmethod
    def plain(position: Any) -> Any:
        return position.item() if isinstance(position, np.generic) else position


def extremes(y: Floats, buckets: int = BUCKETS) -> Ints:
    """Positions of the lowest and highest value in each bucket; an empty one keeps its gap."""
    if len(y) <= 2 * buckets:
        return np.arange(len(y))
    width = -(-len(y) // buckets)
    grid = np.append(y, np.full(-len(y) % width, np.nan)).reshape(-1, width)
    starts, gaps = width * np.arange(len(grid)), np.isnan(grid)
    low, high = (
        np.where(gaps, np.inf, grid).argmin(axis=1),
        np.where(gaps, -np.inf, grid).argmax(axis=1),
    )
    return np.unique([starts + low, starts + high])


def thinned(frame: pl.DataFrame, column: str, buckets: int = BUCKETS) -> pl.DataFrame:
    return frame[extremes(frame[column].to_numpy(), buckets)]
