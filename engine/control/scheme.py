"""A control scheme: the charts of a baseline, with the choices that say which rows each judges."""

from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl

from engine import words
from engine.control import subgroups
from engine.control.chart import Chart
from engine.control.checks.row_check import RowCheck
from engine.control.pauses import Pauses
from engine.control.points import Points, absence, absent_stations, label, points_of
from engine.control.spec import Spec
from engine.errors import AbsentStationsError
from engine.reading import Data, Layout, Table, read
from engine.reading.sources.frames import as_matrix
from engine.stats.arrays import Ints, Mask

_SPELLED_OUT = 6  # stations in the code that a message offers; as many as its lists name


@dataclass(frozen=True, eq=False)
class Scheme:
    """All that scoring needs of a baseline."""

    spec: Spec = field(repr=False)
    charts: tuple[Chart, ...] = field(repr=False)  # one per mode, the first to occur first
    stations: list[str]  # all that are watched, in the order of the reference's columns
    layout: Layout = field(repr=False)  # how the reference was read
    pauses: Pauses | None = field(repr=False)  # None if it had no times

    @property
    def chart(self) -> Chart:
        """The only chart, or that of the first mode."""
        return self.charts[0]

    @property
    def alpha(self) -> float:
        return self.chart.alpha

    @property
    def units(self) -> dict[str, str]:
        return self.layout.units

    @property
    def checks(self) -> list[RowCheck]:
        """One for each statistic in the scores, whichever modes have it."""
        by_column: dict[str, RowCheck] = {}
        for check in (check for chart in self.charts for check in chart.checks):
            by_column.setdefault(check.column, check)
        return list(by_column.values())

    def rows_of(self, data: Data, first_row: int = 1) -> Points:
        """A point per row, with its subgroup and mode, and whether the process was running."""
        points = rows_of(data, self.spec, self.stations, self.layout, first_row)
        if self.spec.by and points.modes is None:
            return replace(points, modes=self._nearest_modes(points))
        return points

    def unwatched(self, table: Table) -> list[str]:
        """The table's stations that it does not have, but for any that has another job."""
        if table.stations == self.stations:
            return []
        jobs = [*self.spec.columns, *self.spec.out_of_service, self.spec.weights]
        known = [*self.stations, *(name for name in jobs if isinstance(name, str))]
        found = set(words.match_names(dict.fromkeys(known), table.stations).values())
        return [name for name in table.stations if name not in found]

    def points_of(self, data: Data) -> Points:
        """A point per row, or per subgroup."""
        rows = self.rows_of(data)
        return subgroups.means(rows) if self.spec.subgroup else rows

    def settled(self, points: Points) -> Mask | None:
        """Which points of a whole table count as running; None if there is no such condition."""
        return self.spec.condition.settled(points, None)[0] if self.spec.condition else None

    def divided(self, points: Points, running: Mask | None) -> list[tuple[Chart, Ints, Points]]:
        """For each chart: the positions of its points, and those points with its stations."""
        parts, place = [], {name: j for j, name in enumerate(self.stations)}
        for chart in self.charts:
            mine = running
            if points.modes is not None:
                mine = (points.modes == chart.mode).fill_null(False).to_numpy()
                mine = mine if running is None else mine & running
            at = np.arange(len(points)) if mine is None else np.flatnonzero(mine)
            own = points.columns([place[name] for name in chart.stations])
            parts.append((chart, at, own if len(at) == len(points) else own[at]))
        return parts

    def _nearest_modes(self, points: Points) -> pl.Series:
        """For each point, the mode in which its readings alone are least unusual."""
        misfits = [chart.model.misfit(own) for chart, _, own in self.divided(points, None)]
        return pl.Series([chart.mode for chart in self.charts]).gather(np.argmin(misfits, axis=0))


def rows_of(
    data: Data, spec: Spec, stations: list[str], like: Layout, first_row: int = 1
) -> Points:
    """A point per row. Its mode is None where the data leaves that to be recognised."""
    if isinstance(data, np.ndarray) and not spec.columns and not spec.out_of_service:
        matrix, names = as_matrix(data)
        if names == stations:  # then it is never copied
            rows = first_row + np.arange(len(matrix))
            return numbered(Points(matrix, rows), spec, rows)
    table = read(data, like=like)
    _check_stations(table, spec, stations)
    points = points_of(table, stations, spec.out_of_service)
    if idle := [name for name in spec.out_of_service if name in stations]:
        assert isinstance(points.values, pl.DataFrame)
        blanks = [pl.lit(None, pl.Float64).alias(name) for name in idle]
        points = replace(points, values=points.values.with_columns(blanks))
    if isinstance(spec.subgroup, str):
        points = replace(points, groups=label(table, spec.subgroup, "form subgroups by"))
    if spec.by and (not spec.recognise_modes or words.match_names([spec.by], table.labels.columns)):
        points = replace(points, modes=label(table, spec.by, "tell the modes apart"))
    if spec.condition:
        holds = spec.condition.holds(table)
        running, unsure = holds.fill_null(False).to_numpy(), holds.is_null().to_numpy()
        points = replace(points, running=running, unsure=unsure)
    return numbered(points, spec, points.rows + first_row - 1)


def _check_stations(table: Table, spec: Spec, stations: list[str]) -> None:
    """Raise an AbsentStationsError if the table could be judged without the stations it lacks."""
    absent = absent_stations(table, stations, spec.out_of_service)
    idle = [*spec.out_of_service, *absent]
    if not absent or set(stations) <= set(idle):
        return
    if spec.condition:  # no row can be judged without that column, so it is the one to name
        spec.condition.holds(table)
    it = "it" if len(absent) == 1 else "them"
    listed = repr(idle) if len(idle) <= _SPELLED_OUT else "error.stations"
    raise AbsentStationsError(
        f"{absence(table, stations, absent, 'the baseline')} To judge the others, take {it} out of "
        f"service: baseline.without({listed}) in Python, or --without with the score command.",
        absent,
    )


def numbered(points: Points, spec: Spec, rows: Ints) -> Points:
    """With these row numbers, and the subgroups of a fixed size that follow from them."""
    if not isinstance(spec.subgroup, int):
        return replace(points, rows=rows)
    groups = pl.Series((rows - 1) // spec.subgroup + 1).cast(pl.String)
    return replace(points, rows=rows, groups=groups)


def interleaved(parts: list[tuple[Ints, pl.DataFrame]], n: int) -> pl.DataFrame:
    """Each part's rows at its positions among `n`; nulls elsewhere."""
    if len(parts) == 1 and len(parts[0][0]) == n:
        return parts[0][1]
    positions = np.concatenate([at for at, _ in parts])
    source = np.full(n, len(positions))  # the row of nulls that is put last
    source[positions] = np.arange(len(positions))
    frames = [frame for _, frame in parts]
    return pl.concat([*frames, frames[0].clear(1)], how="diagonal")[source]
