"""One table judged as a whole: its scores, its events, and what deserves attention."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from engine.baseline.baseline import Baseline
from engine.baseline.fitting import fit, own_rows, spec_of
from engine.baseline.reference.choice import Reference, choose_reference
from engine.control import sensitivity
from engine.control.checks.station_check import SlowDrift
from engine.control.points import labelled
from engine.control.scheme import interleaved
from engine.control.spec import Spec
from engine.detect.diagnosis.diagnosis import Diagnosis
from engine.detect.event_table import Event, diagnosed, in_order, table_of
from engine.detect.events.alarms import Alarm
from engine.detect.step import Step, step
from engine.reading import Data, Table, read
from engine.stats.series.drift import untangled
from engine.studies.ranking import Ranked, ranked
from engine.studies.verdict import Verdict, open_alarm, verdict_of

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
            rows = replace(rows, phase_one=own_rows(self.baseline, len(rows)))
        start = replace(self.baseline.start(), rows=self.first_row - 1)
        return step(self.baseline, start, rows, last=True)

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
        table = table_of(self.baseline, [diagnosed(self.baseline, one.group) for one in listed])
        return table.with_columns(notable=pl.Series([e.notable for e in listed], dtype=pl.Boolean))

    def all_events(self) -> pl.DataFrame:
        """Every event, in time order."""
        return in_order(self.step.events)

    @cached_property
    def notable_spans(self) -> list[tuple[int, int]]:
        """The first and last row of every notable alarm."""
        alarms = (event.what for event in self._ranked if event.notable and event.is_alarm)
        return sorted((alarm.start_row, alarm.end_row) for alarm in alarms)

    @cached_property
    def slow_drifts(self) -> list[SlowDrift]:
        """The clearest first, of the stations whose offset no open, notable event gives."""
        sized = self.events.filter("notable", "open", pl.col("offset").is_not_null())
        told, found = {names[0] for names in sized["suspects"]}, []
        for portion in self.step.portions:
            for check in portion.chart.station_checks:
                for one in check.look_back(portion.points, self.baseline.units):
                    if one.station not in told:
                        told.add(one.station)
                        found.append(one)
        return found

    @property
    def reported_slow_drifts(self) -> list[SlowDrift]:
        """None while the process is out of control, as the alarm outranks them."""
        return [] if open_alarm(self._ranked) else self.slow_drifts

    @cached_property
    def verdict(self) -> Verdict:
        slow, doubt = [one.summary for one in self.reported_slow_drifts], self.reference_in_doubt
        return verdict_of(self.baseline, self.scores, self._ranked, slow, reference_in_doubt=doubt)

    @property
    def reference_in_doubt(self) -> bool:
        """Whether it is only a part of the table, and a third of the rows are out of control."""
        flagged, judged = self.scores["out_of_control"].sum(), self.scores["severity"].count()
        return bool(
            self.reference and self.reference.last < len(self.table) and flagged > judged / 3
        )

    def explain_event(self, position: int) -> Diagnosis:
        """Of the event at that position in `events`."""
        event = self._ranked[position]
        if isinstance(event.what, Alarm):
            return Diagnosis.of(event.found.chart, self.baseline.units, event.what.evidence)
        return self.explain_as(diagnosed(self.baseline, event.group))

    def explain_row(self, row: int) -> Diagnosis:
        return self.step.explain(self.step.points.index_of(row))

    def explain_as(self, event: Event) -> Diagnosis:
        """The numbers behind an event that has been diagnosed, at the row that it quotes."""
        chart, evidence = self.step.locate(self.step.points.index_of(event["summary_row"]))
        told = event["expectation"], event["suspects"], event["summary"]
        return Diagnosis.as_told(chart, self.baseline.units, evidence, *told)

    def rows_behind(self, rows: Iterable[int]) -> list[int]:
        """The table rows of the points at these rows: with subgroups, all of each one's."""
        points = self.step.points
        at = [points.index_of(row) for row in rows]
        return [row for i in at for row in range(points.rows[i], points.ends[i] + 1)]

    def trace(self, diagnosis: Diagnosis, station: str, first: int, last: int) -> pl.DataFrame:
        """row, time, reading, expected, low and high, between two rows, in the diagnosis's mode."""
        [portion] = [one for one in self.step.portions if one.chart.mode == diagnosis.mode]
        start, stop = np.searchsorted(portion.points.rows, [first, last + 1]).tolist()
        points = portion.points[start:stop]
        expected, half = np.hstack([diagnosis.band(station, chunk) for chunk in points.chunks()])
        columns = {
            "reading": points.columns([portion.chart.stations.index(station)]).finite()[:, 0],
            "expected": expected,
            "low": expected - half,
            "high": expected + half,
        }
        return labelled(points, pl.DataFrame(columns, nan_to_null=True))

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
        for portion in self.step.portions:
            _, at, own = np.intersect1d(
                rows, portion.points.rows, assume_unique=True, return_indices=True
            )
            points, model = portion.points[own], portion.chart.model
            z = points.per_row(model.deviations(points.finite())) / model.scale
            if given:
                z = untangled(z, model.precision * np.outer(model.scale, model.scale))
            parts.append(
                (at, pl.DataFrame(z, schema=model.stations, orient="row", nan_to_null=True))
            )
        return interleaved(parts, len(rows)).insert_column(0, pl.Series(ROW, rows))

    @cached_property
    def _ranked(self) -> list[Ranked]:
        return ranked(self.baseline, self.step)


def study(data: Data, *, spec: Spec | None = None, **choices: Any) -> Study:
    """Judge a single file against its own earliest steady stretch, as the first page does.

    The keywords are those of `engine.fit`. Unless they say otherwise, alpha is 0.0027 or one
    false event a week, whichever is stricter, and station health is watched.
    """
    table, spec = read(data), spec_of(spec, choices)
    reference = Reference(*spec.rows, "your choice") if spec.rows else choose_reference(table, spec)
    if spec.health is None:
        spec = spec.changed(health=True)
    if not (spec.alpha or spec.events_per_week or spec.subgroup):
        spec = spec.changed(alpha=sensitivity.quiet_alpha(sensitivity.rows_per_week(table.time)))
    rows, excluded = (reference.first, reference.last), spec.exclude_rows + reference.skipped
    return Study(fit(table, spec=spec, rows=rows, exclude_rows=excluded), table, reference)
