"""One table judged as a whole: its scores, its events, and what deserves attention."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np
import polars as pl

from engine import words
from engine.monitor import events, scoring, sensitivity
from engine.monitor.alarms import Alarm
from engine.monitor.baseline import Baseline
from engine.monitor.blame import Blamed
from engine.monitor.chart import CHECKS, Chart
from engine.monitor.diagnosis import Diagnosis
from engine.monitor.fitting import fit, own_rows
from engine.monitor.health import ALL
from engine.monitor.points import Points
from engine.monitor.reference import Reference, choose_reference
from engine.monitor.scoring import Finding, Step
from engine.reading import Data, Table, read
from engine.stats.drift import untangled
from engine.stats.suspects import Blame

LISTED = 200  # events that are diagnosed without being asked for
ROW = "\0row"  # a column name that no station can have
_CHANCE = 0.01  # that a healthy file has a row far enough out to count as notable
_LONG = {False: 4, True: 25}  # points out of control that are no accident, without and with lags


@dataclass(frozen=True)
class Verdict:
    state: Literal["in control", "earlier events", "out of control"]
    headline: str
    detail: str


@dataclass(frozen=True, eq=False)
class Study:
    """With `reference`, the baseline was fitted to those rows of this very table."""

    baseline: Baseline
    table: Table
    reference: Reference | None = None

    @cached_property
    def step(self) -> Step:
        rows = self.baseline.rows_of(self.table)
        if self.reference:
            rows = replace(rows, own=own_rows(self.baseline, len(rows)))
        return scoring.step(self.baseline, self.baseline.start(), rows, last=True)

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
        table = events.table_of(self.baseline, [group for group, _ in listed])
        return table.with_columns(
            notable=pl.Series([notable for _, notable in listed], dtype=pl.Boolean)
        )

    def all_events(self) -> pl.DataFrame:
        """Every event, in time order."""
        return events.in_order(self.step.events)

    @property
    def lead(self) -> str:
        """The diagnosis of the most pressing event; empty if none is notable."""
        return self.events["summary"][0] if self.events["notable"].any() else ""

    @cached_property
    def notable_spans(self) -> list[tuple[int, int]]:
        """The first and last row of every notable alarm."""
        alarms = [group[0].what for group, notable in self._ranked if notable]
        return sorted((a.start_row, a.end_row) for a in alarms if isinstance(a, Alarm))

    @cached_property
    def verdict(self) -> Verdict:
        notable = [group[0] for group, is_notable in self._ranked if is_notable]
        scored, flagged = self.scores["severity"].count(), int(self.scores["out_of_control"].sum())
        point = "subgroup" if self.baseline.rules.subgroup else "row"
        expected = scored * self.baseline.alpha
        counts = (
            f"{flagged:,} of {words.count(scored, point)} crossed the limit; chance alone gives "
            f"{'about ' + format(expected, ',.0f') if expected >= 1 else 'less than 1'}."
        )
        if unscored := self.scores.height - scored:
            counts += f" Not scored: {words.count(unscored, point)}."
        if not scored:
            return Verdict("earlier events", "Nothing could be scored", counts)
        if going := [found.what for found in notable if found.open]:
            first = min(going, key=lambda what: what.start_row)
            since = (
                words.moment(first.start_time) if first.start_time else f"row {first.start_row:,}"
            )
            alarming = any(isinstance(what, Alarm) for what in going)
            state = "Out of control" if alarming else "Needs attention"
            return Verdict("out of control", f"{state} since {since}", counts)
        if notable:
            what = words.count(len(notable), "earlier event")
            return Verdict("earlier events", f"In control now, after {what}", counts)
        if self.event_count > 3 * expected + 4 * np.sqrt(expected) + 3:
            return Verdict(
                "earlier events", "No single event stands out, but there are too many", counts
            )
        return Verdict("in control", "In control", counts)

    def explain_event(self, position: int) -> Diagnosis:
        """Of the event at that position in `events`."""
        found = self._ranked[position][0][0]
        what, chart = found.what, self.baseline.charts[found.mode]
        if isinstance(what, Alarm):
            return self.baseline.diagnose(what.points(len(chart.stations)), found.mode)
        blame = (
            Blame((), "process-wide") if what.station == ALL else Blame((what.station,), "stations")
        )
        point = self.points_between(found.mode, what.peak_row, what.peak_row)
        return Diagnosis.showing(chart, self.baseline.units, point, Blamed(blame, 0))

    def explain_row(self, row: int) -> Diagnosis:
        return self.baseline.diagnose_point(self.step, self.step.points.index_of(row))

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
    def _ranked(self) -> list[tuple[list[Finding], bool]]:
        far = self._far_out()
        rows = self.scores["row"].filter(far).to_numpy()

        def notable(found: Finding) -> bool:
            what = found.what
            if not isinstance(what, Alarm):
                return what.kind != "drift" or what.peak_severity > 1.25 or what.strong >= 25
            inside = np.searchsorted(rows, [what.start_row, what.end_row + 1])
            return (
                bool(inside[1] > inside[0])
                or what.count >= _LONG[bool(self.baseline.charts[found.mode].dynamics)]
            )

        def urgency(item: tuple[list[Finding], bool]) -> tuple[bool, bool, float]:
            (found, *_), is_notable = item
            what = found.what
            weight = (
                max(what.peak_severity, 0.3) ** 2
                * np.sqrt(what.count)
                * (1 + isinstance(what, Alarm))
            )
            return not is_notable, not (is_notable and found.open), -weight

        groups = events.grouped(self.baseline, self.step.findings)
        return sorted(((group, notable(group[0])) for group in groups), key=urgency)

    def _far_out(self) -> pl.Series:
        """The points beyond the limits that a whole healthy file of this length stays within."""
        far, alpha = np.zeros(self.scores.height, dtype=bool), _CHANCE / max(self.scores.height, 1)
        for part in self.step.parts:
            usual, strict = (
                _limits(part.chart),
                _limits(replace(part.chart, alpha=min(alpha, part.chart.alpha))),
            )
            beyond = [
                pl.col(check) / pl.col(CHECKS[check]) > strict[check] / usual[check]
                for check in usual
            ]
            beyond += [pl.col("link") > 1] * bool(part.chart.links)
            far[part.at] = (
                part.scores.select(pl.any_horizontal(beyond).fill_null(False))
                .to_series()
                .to_numpy()
            )
        return pl.Series(far)


def _limits(chart: Chart) -> dict[str, float]:
    last = chart.scores(chart.probe())[0].row(-1, named=True)
    return {check: last[limit] for check, limit in CHECKS.items() if limit in last}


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
    baseline = fit(table, rows=(reference.first, reference.last), **defaults | options)
    return Study(baseline, table, reference)
