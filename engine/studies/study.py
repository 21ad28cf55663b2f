"""One table judged as a whole: its scores, its events, and what deserves attention."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from engine.baseline.baseline import Baseline
from engine.baseline.choice import Reference, choose_reference
from engine.baseline.fitting import check_out_of_service, fit, own_rows, spec_of
from engine.control import sensitivity
from engine.control.points import labelled
from engine.control.scheme import interleaved
from engine.control.spec import Spec
from engine.detect.diagnosis.diagnosis import Diagnosis
from engine.detect.diagnosis.evidence import Quote
from engine.detect.event_table import Event, table_of
from engine.detect.events.tally import DRIFT
from engine.detect.events.window import residuals_of
from engine.detect.step import Step, step
from engine.reading import Data, Table, read
from engine.stats.series.drift import untangled
from engine.studies.verdict import Outstanding, Verdict, rank, verdict_of

ROW = "\0row"  # a column name that no station can have
_BLOCKS, _SAMPLED_ROWS = 60, 20_000  # of the picture of a slow drift
_PHASE_ONE = 2 / 3  # of the rows; an automatic reference is half of them, or else all


@dataclass(frozen=True)
class SlowDrift:
    """A bias that has lasted to the end of the table, too small for an alarm."""

    station: str
    start_row: int
    offset: float  # from what the other stations imply, in its units
    summary: str


@dataclass(frozen=True, eq=False)
class Study:
    """With `reference`, the baseline was fitted to those rows of this very table."""

    baseline: Baseline
    table: Table
    reference: Reference | None = None
    first_row: int = 1  # where the table is a stretch of a longer history

    @cached_property
    def step(self) -> Step:
        baseline = self.baseline
        rows = baseline.rows_of(self.table, self.first_row)
        if self.is_phase_one:
            rows = replace(rows, phase_one=own_rows(baseline, len(rows)))
        start = replace(baseline.start(), rows=self.first_row - 1)
        return step(baseline, start, rows, last=True, unwatched=baseline.unwatched(self.table))

    @property
    def is_phase_one(self) -> bool:
        """Whether most of the table is the reference, whose rows then get their Phase I limits.

        Otherwise every row is judged as a monitor would judge it.
        """
        return bool(self.reference) and self.baseline.n > len(self.table) * _PHASE_ONE

    @cached_property
    def scores(self) -> pl.DataFrame:
        return self.step.scores

    @cached_property
    def latest_baseline(self) -> Baseline:
        """The one for the rows that come next: with all that it has learnt here, if it follows."""
        return self.baseline.taught_by(self.step.scoring_state)

    @property
    def event_count(self) -> int:
        return len(self._ranked)

    @cached_property
    def events(self) -> pl.DataFrame:
        """The most pressing first. One that is not `notable` may well be chance."""
        return self._table_of(self._ranked)

    def all_events(self) -> pl.DataFrame:
        """The same events, in time order."""
        return self._table_of(self._events)

    @cached_property
    def slow_drifts(self) -> list[SlowDrift]:
        """The notable drifts that are still open, the clearest first."""
        return [
            SlowDrift(event["suspects"][0], event["start_row"], event["offset"], event["summary"])
            for event in self._ranked
            if event["kind"] == DRIFT and event["open"] and event["notable"] and event["suspects"]
        ]

    @cached_property
    def verdict(self) -> Verdict:
        found = verdict_of(self.step.state, Outstanding.of(self._events))
        if not self.reference_in_doubt:
            return found
        doubt = "If these rows are normal too, the reference should be longer."
        return replace(found, detail=f"{found.detail} {doubt}")

    @property
    def reference_in_doubt(self) -> bool:
        """Whether it is only a part of the table, and a third of the rows are out of control."""
        flagged, judged = self.scores["out_of_control"].sum(), self.scores["severity"].count()
        reference = self.reference
        is_part = reference and (reference.last < len(self.table) or reference.skipped)
        return bool(is_part and flagged > judged / 3)

    def explain_event(self, position: int) -> Diagnosis:
        """Of the event at that position in `events`."""
        return self.explain_as(self._ranked[position])

    def explain_row(self, row: int) -> Diagnosis:
        return self.step.explain(self.step.points.index_of(row))

    def explain_as(self, event: Event) -> Diagnosis:
        """The evidence that an event was raised on.

        A gap has none, nor has an event of release 0.1.0; the row that it quotes is judged again.
        """
        if quote := event["quote"]:
            [chart] = [one for one in self.baseline.charts if one.mode == (event["mode"] or "")]
        else:
            chart, evidence = self.step.locate(self.step.points.index_of(event["summary_row"]))
            blamed = tuple(j for j, name in enumerate(chart.stations) if name in event["suspects"])
            named = event.get("expectation") or chart.expectations[0].name
            quote = Quote(evidence, named, blamed, "stations" if blamed else "process-wide")
        found = Diagnosis.of_quote(chart, self.baseline.units, quote)
        return found.as_told(event["suspects"], event["summary"], lasting=DRIFT in event["kinds"])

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
        band = np.hstack([diagnosis.band(station, chunk) for chunk in points.chunks()])
        columns = {
            "reading": points.columns([portion.chart.stations.index(station)]).readings()[:, 0],
            **dict(zip(("expected", "low", "high"), band, strict=True)),
        }
        return labelled(points, pl.DataFrame(columns, nan_to_null=True))

    def offsets(self, station: str) -> pl.DataFrame:
        """row and offset: its median residual, given the other stations, block by block."""
        parts = []
        for portion in self.step.portions:
            if station in portion.chart.stations and (n := len(portion.points)):
                points = portion.points[:: -(-n // _SAMPLED_ROWS)]
                aside = np.array([portion.chart.stations.index(station)])
                offset = residuals_of(portion.chart.model, points.finite(), aside)[0][:, 0]
                offset *= points.scaling.gain[:, aside[0]] if points.scaling else 1.0
                parts.append(pl.DataFrame({"row": points.rows, "offset": offset}, nan_to_null=True))
        block = (pl.col("row") - self.first_row) * _BLOCKS // len(self.table)
        found = pl.concat(parts).group_by(block=block).median()
        return found.select(pl.col("row").cast(pl.Int64), "offset").sort("row")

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
            if portion.chart.follower and not given:
                usual = portion.chart.usual
                z = usual.deviations(points.readings()) / usual.scale
            elif given and not portion.chart.follower:
                z = untangled(z, model.precision * np.outer(model.scale, model.scale))
            parts.append(
                (at, pl.DataFrame(z, schema=model.stations, orient="row", nan_to_null=True))
            )
        return interleaved(parts, len(rows)).insert_column(0, pl.Series(ROW, rows))

    def _table_of(self, events: list[Event]) -> pl.DataFrame:
        return table_of(self.baseline, events, self.step.scoring_state.zone)

    @cached_property
    def _events(self) -> list[Event]:
        return self.step.diagnosed(self.step.findings, self.step.gaps)

    @cached_property
    def _ranked(self) -> list[Event]:
        return sorted(self._events, key=rank)


def study(data: Data, *, spec: Spec | None = None, **choices: Any) -> Study:
    """Judge a single file against its own earliest steady stretch, as the first page does.

    The keywords are those of `engine.fit`. Unless they say otherwise, alpha is 0.0027 or one
    false event a week, whichever is stricter, and station health is watched.
    """
    table, earlier, spec = read(data), spec, spec_of(spec, choices)
    check_out_of_service(table, spec, earlier)
    if spec.rows:
        reference = Reference.of_choice(spec.stretches)
    else:
        reference = choose_reference(table, spec)
        spec = spec.changed(
            rows=(reference.first, reference.last),
            exclude_rows=spec.exclude_rows + reference.skipped,
            # The whole file has had its say.
            follow=reference.follows if spec.follow is None else spec.follow,
        )
    if spec.health is None:
        spec = spec.changed(health=True)
    if not (spec.alpha or spec.events_per_week or spec.subgroup):
        spec = spec.changed(alpha=sensitivity.quiet_alpha(sensitivity.rows_per_week(table.time)))
    return Study(fit(table, spec=spec, rows=spec.rows), table, reference)
