"""Rows on a horizontal axis, and drawing fewer of them without losing a peak."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

import numpy as np
import plotly.graph_objects as go
import polars as pl

from engine.control.pauses import LONG_STEP
from engine.reading import Table
from engine.reading.time.ordering import typical_step
from engine.stats.arrays import Floats, Ints

BUCKETS = 500
_VISIBLE = 500  # a gap narrower than this share of a chart is too thin to see
_STEPS = 10_000  # that the usual step is taken from


@dataclass(frozen=True, eq=False)
class Timeline:
    """Positions of a table's rows: their times on the wall clock, or else their numbers."""

    positions: np.ndarray
    rows: Ints | None = None  # their numbers, unless those are 1, 2, 3, ...

    @classmethod
    def of(cls, table: Table, first_row: int = 1) -> Timeline:
        return cls._of(table.time, first_row + np.arange(len(table)), first_row > 1)

    @classmethod
    def of_scores(cls, scores: pl.DataFrame) -> Timeline:
        return cls._of(scores["time"], scores["row"].to_numpy(), True)

    @classmethod
    def _of(cls, time: pl.Series | None, rows: Ints, numbered: bool) -> Timeline:
        if time is None or time.has_nulls() or time[0] == time[-1]:
            return cls(rows, rows if numbered else None)
        return cls(time.dt.replace_time_zone(None).to_numpy(), rows if numbered else None)

    @property
    def timed(self) -> bool:
        return self.positions.dtype.kind == "M"

    def at(self, rows: Any) -> Any:
        return self.positions[self._places(rows)]

    def breaks(self, rows: Ints) -> Ints:
        """The positions among some `rows`, in order, that come after a visible gap in time."""
        if not self.timed or len(rows) < 2:
            return rows[:0]
        first, last = self._places(rows[[0, -1]])
        steps = np.diff(self.positions[first : last + 1].astype(np.int64))
        least = max(LONG_STEP * typical_step(np.cumsum(steps[:_STEPS])), steps.sum() / _VISIBLE)
        after = first + 1 + np.flatnonzero(steps > least)
        return np.unique(np.searchsorted(self._places(rows), after))

    def line(self, rows: Ints, y: Floats) -> tuple[Ints, Floats]:
        """The rows and values of a line, with a NaN that breaks it at each gap in time."""
        at = self.breaks(rows)
        return np.insert(rows, at, rows[at - 1]), np.insert(y.astype(float), at, np.nan)

    def _places(self, rows: Any) -> Ints:
        if self.rows is None:
            return np.asarray(rows) - 1
        return np.minimum(np.searchsorted(self.rows, rows), len(self.rows) - 1)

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

    def rule(self, figure: go.Figure, row: int, line: dict[str, Any], label: str = "") -> None:
        x, tall = self.plain(self.at(row)), {"yref": "paper", "y0": 0, "y1": 1, "layer": "below"}
        figure.add_shape(
            type="line", x0=x, x1=x, line=line, name=label, showlegend=bool(label), **tall
        )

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
