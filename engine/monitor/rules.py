"""Which rows a baseline judges, and how: everything about it that was chosen rather than fitted."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from engine.monitor.points import Points, label, points_of
from engine.monitor.running import Running
from engine.reading import Data, Layout, read
from engine.reading.frames import as_matrix
from engine.stats.arrays import Ints


@dataclass(frozen=True)
class Rules:
    subgroup: str | int | None = None
    by: str | None = None
    running: Running | None = None
    out_of_service: tuple[str, ...] = ()
    on_delay: int = 1  # points out of control that make an alarm
    off_delay: int = 5  # points in control that an alarm bridges
    recognise_modes: bool = False  # where the data has no column `by`

    @property
    def columns(self) -> list[str]:
        """The columns it reads besides the stations."""
        named = [self.subgroup, self.by, self.running and self.running.column]
        return [name for name in named if isinstance(name, str)]

    def rows(self, data: Data, stations: Sequence[str], like: Layout, first_row: int = 1) -> Points:
        """A point per row, with its subgroup and mode, and whether the process was running."""
        points = None
        if isinstance(data, np.ndarray) and not self.columns and not self.out_of_service:
            matrix, names = as_matrix(data)
            if names == list(stations):
                points = Points(matrix, first_row + np.arange(len(matrix)))
        if points is None:
            table = read(data, like=like)
            points = points_of(table, stations, self.out_of_service)
            assert isinstance(points.values, pl.DataFrame)
            told = not self.recognise_modes or self.by in table.labels.columns
            running = self.running.holds(table) if self.running else None
            idle = (pl.lit(None, pl.Float64).alias(name) for name in self.out_of_service)
            points = Points(
                points.values.with_columns(idle) if self.out_of_service else points.values,
                points.rows + first_row - 1,
                points.time,
                label(table, self.subgroup, "form subgroups by")
                if isinstance(self.subgroup, str)
                else None,
                modes=label(table, self.by, "tell the modes apart") if self.by and told else None,
                running=None if running is None else running.fill_null(False).to_numpy(),
                unsure=None if running is None else running.is_null().to_numpy(),
            )
        return self.numbered(points, points.rows)

    def numbered(self, points: Points, rows: Ints) -> Points:
        """With these row numbers, and the subgroups that follow from them."""
        if not isinstance(self.subgroup, int):
            return replace(points, rows=rows)
        return replace(
            points, rows=rows, groups=pl.Series((rows - 1) // self.subgroup + 1).cast(pl.String)
        )
