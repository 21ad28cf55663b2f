"""The one scoring path: a state and a batch in; scores, events and the next state out."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from engine.control import subgroups
from engine.control.chart import Chart, Judged
from engine.control.points import Points, labelled
from engine.control.scheme import Scheme, interleaved
from engine.control.spec import Spec
from engine.detect.coverage import NO_READINGS, NOT_RUNNING
from engine.detect.diagnosis.evidence import Evidence
from engine.detect.events.finding import Finding
from engine.detect.events.gaps import Gap, gaps_in
from engine.detect.events.track import Track
from engine.detect.state import State
from engine.errors import ScoreError
from engine.reading.time.times import zone_of
from engine.stats.arrays import Ints, Mask
lazy from engine.detect.diagnosis.diagnosis import Diagnosis
lazy from engine.detect.event_table import Event, events_of, table_of
lazy from engine.detect.events import departed, tracker


@dataclass(frozen=True, eq=False)
class Portion:
    """The points of a batch that one chart judged."""

    chart: Chart
    at: Ints  # their positions in the batch
    judged: Judged
    before: Track

    @property
    def points(self) -> Points:
        """With the chart's stations, as it judged them."""
        return self.judged.points

    def evidence(self, at: Ints) -> Evidence:
        """Of the points at these positions among its own."""
        return Evidence.of(
            self.chart.expectations[1:], self.points, self.judged.standing, self.before.memories, at
        )

    def followed(self, spec: Spec, before: int, after: int) -> tuple[list[Finding], Track]:
        """Its findings and next track, in a batch that took the count of points to `after`."""
        tracked = departed.tracked if self.chart.follower else tracker.tracked
        over, track = tracked(self.chart, self.points, self.judged, self.before, spec)
        if len(self.at):
            track = replace(track, last_point=before + int(self.at[-1]) + 1)
        # While another mode runs, or none, its faults wait for its next point.
        watching = after - track.last_point <= spec.off_delay
        findings = [Finding(self.chart, fault, open=False, over=True) for fault in over]
        findings += [
            Finding(self.chart, fault, open=watching and fault.is_open, over=False)
            for fault in track.faults
        ]
        return [found for found in findings if found.is_event(spec.on_delay)], track


@dataclass(frozen=True, eq=False)
class Step:
    """The result of one batch. Events and the state are worked out when first asked for."""

    scores: pl.DataFrame
    points: Points
    portions: list[Portion]
    scoring_state: State  # enough for the next batch's scores, though not its events; much quicker
    _scheme: Scheme
    _before: State
    _rows: Points
    _unwatched: Sequence[str]
    _last: bool

    @cached_property
    def events(self) -> pl.DataFrame:
        """The events that are over for good as of this batch; after the last, all that remain."""
        return self._table(
            [found for found in self.findings if self._last or found.over], self.gaps
        )

    @cached_property
    def open_events(self) -> pl.DataFrame:
        """The events that are `open`, or so lately ended that they may still come back."""
        return self._table([found for found in self.findings if not found.over], [])

    @cached_property
    def state(self) -> State:
        tracks = {mode: track for mode, (_, track) in self._followed.items()}
        if self._last:
            tracks = {mode: replace(track, faults=[], runs=[]) for mode, track in tracks.items()}
        coverage = self._before.coverage.after(
            self._scheme, self._rows, self.scores, self._unwatched
        )
        return replace(self.scoring_state, tracks=tracks, newest=self._gaps[1], coverage=coverage)

    @property
    def stations(self) -> list[str]:
        return self._scheme.stations

    @property
    def findings(self) -> list[Finding]:
        return [found for findings, _ in self._followed.values() for found in findings]

    @property
    def gaps(self) -> list[Gap]:
        return self._gaps[0]

    def diagnosed(self, findings: Sequence[Finding], gaps: Sequence[Gap]) -> list[Event]:
        """Some of its own as events, earliest first."""
        return events_of(self._scheme, findings, gaps, self.scoring_state.zone)

    def locate(self, at: int) -> tuple[Chart, Evidence]:
        """The chart that judged the point at this position, and that point."""
        for portion in self.portions:
            if (own := np.flatnonzero(portion.at == at)).size:
                return portion.chart, portion.evidence(own)
        row, why = self.scores["row"][at], self.scores["unscored"][at]
        raise ScoreError(f"Row {row:,} is not scored ({why}), so there is nothing to explain.")

    def explain(self, at: int) -> Diagnosis:
        """The point at this position."""
        chart, evidence = self.locate(at)
        return Diagnosis.of(chart, self._scheme.units, evidence)

    def _table(self, findings: list[Finding], gaps: list[Gap]) -> pl.DataFrame:
        return table_of(self._scheme, self.diagnosed(findings, gaps), self.scoring_state.zone)

    @cached_property
    def _followed(self) -> dict[str, tuple[list[Finding], Track]]:
        counts = self._before.points, self.scoring_state.points
        return {one.chart.mode: one.followed(self._scheme.spec, *counts) for one in self.portions}

    @cached_property
    def _gaps(self) -> tuple[list[Gap], int | None]:
        pauses = self._scheme.pauses if self._scheme.chart.station_checks else None
        return gaps_in(pauses, self._rows, self._before.newest) if pauses else ([], None)


def step(
    scheme: Scheme, state: State, rows: Points, *, last: bool, unwatched: Sequence[str] = ()
) -> Step:
    """Score `rows`. Unless they are the `last`, an unfinished subgroup waits for the next batch.

    `unwatched` are the stations of the data that the scheme does not have.
    """
    spec, points, running = scheme.spec, rows, None
    stopped, pending = state.stopped, state.pending
    if spec.condition and rows.running is not None:
        running, stopped = spec.condition.settled(rows, stopped)
    if rows.groups is not None:
        points, pending = subgroups.resumed(pending, rows), None
        if not last and len(points):
            points, pending = subgroups.hold_back(
                points, spec.subgroup if isinstance(spec.subgroup, int) else None
            )
        points = subgroups.means(points)
    portions = []
    for chart, at, own in scheme.divided(points, running):
        track = state.tracks.get(chart.mode, Track())
        portions.append(Portion(chart, at, chart.judge(own, track.memories), track))
    scores = interleaved([(one.at, one.judged.scores) for one in portions], len(points))
    scores = labelled(points, scores)
    if spec.by or spec.running:
        scores = scores.with_columns(_why_unscored(scores, portions, running, points.unsure))
    tracks = {
        one.chart.mode: Track(dict(one.judged.memories), one.before.seen + len(one.at))
        for one in portions
    }
    counts = state.rows + len(rows), state.points + len(points)
    zone = state.zone if rows.time is None else zone_of(rows.time)
    after = State(state.baseline, *counts, stopped, pending, tracks, zone, stepped=True)
    return Step(scores, points, portions, after, scheme, state, rows, unwatched, last)


def _why_unscored(
    scores: pl.DataFrame, portions: list[Portion], running: Mask | None, unsure: Mask | None
) -> pl.Series:
    charted = np.zeros(scores.height, dtype=bool)
    for portion in portions:
        charted[portion.at] = True
    # The first that applies.
    cases: list[tuple[str | None, Mask]] = [(None, scores["severity"].is_not_null().to_numpy())]
    if running is not None and unsure is not None:
        cases += [("not known to be running", unsure), (NOT_RUNNING, ~running)]
    cases += [(NO_READINGS, charted), ("unknown mode", ~charted)]
    reasons, applies = zip(*cases, strict=True)
    return pl.Series("unscored", reasons, pl.String).gather(np.select(applies, range(len(cases))))
