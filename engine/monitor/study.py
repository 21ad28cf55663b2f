"""One table judged as a whole: its scores, its events, and what deserves attention."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from engine.monitor import events, scoring, sensitivity
from engine.monitor.alarms import Alarm
from engine.monitor.baseline import Baseline
from engine.monitor.blame import Blamed
from engine.monitor.diagnosis import Diagnosis
from engine.monitor.fitting import fit, own_rows
from engine.monitor.health import ALL
from engine.monitor.methods.sample import listed_rows
from engine.monitor.points import Points
from engine.monitor.ranking import Ranked, ranked
from engine.monitor.reference import Reference, choose_reference
from engine.monitor.scoring import Step
from engine.monitor.slow_drift import SlowDrift, slow_drifts
from engine.monitor.verdict import Verdict, verdict_of
from engine.reading import Data, Table, read
from engine.stats.drift import untangled
from engine.stats.suspects import Blame

LISTED = 200  # events that are diagnosed without being asked for
ROW = "\0row"  # a column name that no station can have


@dataclass(frozen=True, eq=False)
class Study:
    """With `reference`, the baseline was fitted to those rows of this very table."""

    baseline: Baseline
    table: Table
    reference: Reference | None = None
    first_row: int = 1  # where the table is a stretch of a longer history

    @cached_property
    def step(self) -> Step:
        rows = self.baseline.rows_of(self.table, self.first_row)
        if self.reference:
            rows = replace(rows, own=own_rows(self.baseline, len(rows)))
        start = replace(self.baseline.start(), rows=self.first_row - 1)
        return scoring.step(self.baseline, start, rows, last=True)

    @cached_property
    def scores(self) -> pl.DataFrame:
        """Reference rows are judged by their Phase I limits, all others as new rows."""
        return self.step.scores

    @property
    def event_count(self) -> int:
        return len(self._ranked)

    @cached_property
    def events(self) -> pl.DataFrame:
        """The `LISTED` most pressing first. One that is not `notable` may well be chance."""
        listed = self._ranked[:LISTED]
        table = events.table_of(self.baseline, [event.group for event in listed])
        return table.with_columns(notable=pl.Series([e.notable for e in listed], dtype=pl.Boolean))

    def all_events(self) -> pl.DataFrame:
        """Every event, in time order."""
        return events.in_order(self.step.events)

    @cached_property
    def notable_spans(self) -> list[tuple[int, int]]:
        """The first and last row of every notable alarm."""
        alarms = (event.what for event in self._ranked if event.notable and event.kind == "alarm")
        return sorted((alarm.start_row, alarm.end_row) for alarm in alarms)

    @cached_property
    def slow_drifts(self) -> list[SlowDrift]:
        """Of the stations that no open, notable drift event names."""
        told = self.events.filter("notable", "open", kind="drift")["suspects"].to_list()
        found = slow_drifts(self.step.parts, self.baseline.units)
        return [one for one in found if [one.station] not in told]

    @cached_property
    def verdict(self) -> Verdict:
        slow = tuple(one.summary for one in self.slow_drifts)
        return verdict_of(self.baseline, self.scores, self._ranked, self.reference_in_doubt, slow)

    @property
    def reference_in_doubt(self) -> bool:
        """Whether it is only a part of the table, and a third of the rows are out of control."""
        flagged, judged = self.scores["out_of_control"].sum(), self.scores["severity"].count()
        return bool(
            self.reference and self.reference.last < len(self.table) and flagged > judged / 3
        )

    def explain_event(self, position: int) -> Diagnosis:
        """Of the event at that position in `events`."""
        found = self._ranked[position].found
        what, chart = found.what, self.baseline.charts[found.mode]
        if isinstance(what, Alarm):
            return self.baseline.diagnose(what.points(len(chart.stations)), found.mode)
        suspects = [] if what.station == ALL else [chart.stations[what.station]]
        return self.explain_with(what.peak_row, found.mode, suspects)[0]

    def explain_row(self, row: int) -> Diagnosis:
        return self.baseline.diagnose_point(self.step, self.step.points.index_of(row))

    def explain_with(self, row: int, mode: str, suspects: Sequence[str]) -> list[Diagnosis]:
        """With those suspects: against the other stations and, with lags, against the forecast."""
        part = next(part for part in self.step.parts if part.mode == mode)
        point = part.with_forecast(np.flatnonzero(part.points.rows == row))
        at = tuple(map(part.chart.stations.index, suspects))
        blame, modelled = (
            Blame(at, "stations" if at else "process-wide"),
            len(part.chart.model.stations),
        )
        lagged = point.forecast is not None and all(j < modelled for j in at)
        return [
            Diagnosis.showing(part.chart, self.baseline.units, point, Blamed(blame, 0, forecast))
            for forecast in (False, True)[: 1 + lagged]
        ]

    def rows_behind(self, rows: Iterable[int]) -> list[int]:
        """The table rows of the points at these rows: with subgroups, all of each one's."""
        points = self.step.points
        at = [points.index_of(row) for row in rows]
        return [row for i in at for row in range(points.rows[i], points.ends[i] + 1)]

    def points_between(self, mode: str, first: int, last: int) -> Points:
        """Those of one mode, with its chart's stations."""
        points = next(part.points for part in self.step.parts if part.mode == mode)
        start, stop = np.searchsorted(points.rows, [first, last + 1]).tolist()
        return points[start:stop]

    def trace(self, diagnosis: Diagnosis, station: str, first: int, last: int) -> pl.DataFrame:
        """row, time, reading, expected, low and high, between two rows."""
        mode = (
            self.scores["mode"][self.step.points.index_of(diagnosis.row)]
            if self.baseline.rules.by
            else ""
        )
        points, chart = self.points_between(mode, first, last), self.baseline.charts[mode]
        parts = [diagnosis.band(station, chunk) for chunk in chart.chunks(points)]
        expected, half = np.hstack(parts)
        reading = points.columns([chart.stations.index(station)]).finite()[:, 0]
        columns = {
            "reading": reading,
            "expected": expected,
            "low": expected - half,
            "high": expected + half,
        }
        return scoring.labelled(points, pl.DataFrame(columns, nan_to_null=True))

    def deviations(self, first: int, last: int, buckets: int, *, given: bool) -> pl.DataFrame:
        """ROW, then each station's z in the worst row of each stretch between two rows.

        It is measured from what the other stations imply if `given`, else from its usual level.
        """
        inside = self.scores.filter(pl.col("row").is_between(first, last))
        stretch = (pl.col("row") - first) // -(-(last - first + 1) // buckets)
        worst = pl.col("row").get(pl.col("severity").fill_null(-1).arg_max())
        rows = (
            inside.group_by(stretch.alias("at"), maintain_order=True).agg(worst)["row"].to_numpy()
        )
        parts = []
        for part in self.step.parts:
            _, at, own = np.intersect1d(
                rows, part.points.rows, assume_unique=True, return_indices=True
            )
            points, model = part.points[own], part.chart.model
            z = (
                part.chart.deviations(points.finite(), 1 if points.sizes is None else points.sizes)
                / model.scale
            )
            if given:
                z = untangled(z, model.precision * np.outer(model.scale, model.scale))
            parts.append(
                (at, pl.DataFrame(z, schema=model.stations, orient="row", nan_to_null=True))
            )
        return scoring.in_order(parts, len(rows)).insert_column(0, pl.Series(ROW, rows))

    @cached_property
    def _ranked(self) -> list[Ranked]:
        return ranked(self.baseline, self.step)


def study(data: Data, **options: Any) -> Study:
    """Judge a single file against its own earliest steady stretch, as the first page does.

    The `options` are those of `engine.fit`. Unless they say otherwise, alpha is 0.0027 or one
    false event a week, whichever is stricter, and station health is watched.
    """
    table = read(data)
    if rows := options.pop("rows", None):
        reference = Reference(rows[0], rows[-1], "your choice")
    else:
        reference = choose_reference(table, options)
    defaults: dict[str, Any] = {"health": True}
    if not options.get("subgroup"):
        defaults["alpha"] = sensitivity.quiet_alpha(sensitivity.rows_per_week(table.time))
    options["exclude_rows"] = [*listed_rows(options.get("exclude_rows")), *reference.skipped]
    baseline = fit(table, rows=(reference.first, reference.last), **defaults | options)
    return Study(baseline, table, reference)
