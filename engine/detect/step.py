"""The one scoring path: a state and a batch in; scores, events and the next state out."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from engine.control import subgroups
from engine.control.chart import Chart, Judged, recalled
from engine.control.points import Points, labelled
from engine.control.scheme import Scheme, interleaved
from engine.control.spec import Spec
from engine.detect.events.alarms import merge_alarms
from engine.detect.events.episodes import merge_episodes
from engine.detect.events.evidence import Evidence
from engine.detect.events.finding import Finding
from engine.detect.state import State, Track
from engine.errors import ScoreError
from engine.stats.arrays import Ints, Mask

# Diagnosis is imported where it is used, so that scoring a small file does not pay for it.
if TYPE_CHECKING:
    from engine.detect.diagnosis.diagnosis import Diagnosis
    from engine.detect.event_table import Event

NO_READINGS, NOT_RUNNING = "no readings", "not running"


@dataclass(frozen=True, eq=False)
class Portion:
    """The points of a batch that one chart judged."""

    chart: Chart
    at: Ints  # their positions in the batch
    points: Points  # with the chart's stations
    judged: Judged
    before: Track

    def evidence(self, at: Ints) -> Evidence:
        """Of the points at these positions among its own."""
        points, standing, memories = self.points[at], self.judged.standing, self.before.memories
        expected = {
            one.name: one.expected(self.points, recalled(one, memories), at)
            for one in self.chart.expectations[1:]
        }
        return Evidence(
            points.rows,
            standing.severity[at],
            np.ones(len(at), np.int64) if points.sizes is None else points.sizes,
            np.zeros(len(at), bool) if points.phase_one is None else points.phase_one,
            points.finite(),
            expected,
            standing.accuser[at],
            standing.top[at],
            standing.side[at],
        )

    def merged(self, spec: Spec, first: int, after: State) -> tuple[list[Finding], Track]:
        """Its findings and next track, in a batch that began at point `first` and left `after`."""
        chart, before = self.chart, self.before
        out = np.flatnonzero(self.judged.standing.severity > 1)
        alarms = merge_alarms(
            self.points[out], first + self.at[out], self.evidence(out), before.alarm, spec.off_delay
        )
        going = alarms[-1] if alarms and alarms[-1].reaches(after.points, spec.off_delay) else None
        episodes = merge_episodes(chart, self.points, after.rows, before.memories, before.episodes)
        findings = [
            Finding(chart, one, one is going) for one in alarms if one.is_event(spec.on_delay)
        ]
        findings += [Finding(chart, one, False) for one in episodes.ended]
        findings += [
            Finding(chart, one, True)
            for one in episodes.going
            if chart.station_check(one.kind).is_event(one)
        ]
        return findings, Track({**self.judged.memories, **episodes.memories}, going, episodes.going)


@dataclass(frozen=True, eq=False)
class Step:
    """The result of one batch. Events and the state are worked out when first asked for."""

    scores: pl.DataFrame
    points: Points
    portions: list[Portion]
    scoring_state: State  # enough for the next batch's scores, though not its events; much quicker
    _scheme: Scheme
    _last: bool

    @cached_property
    def events(self) -> pl.DataFrame:
        """The events that ended in this batch, diagnosed; after the last batch, all that remain."""
        return self._table([found for found in self.findings if self._last or not found.open])

    @cached_property
    def open_events(self) -> pl.DataFrame:
        """The events that are still going on, as far as they have got."""
        return self._table([found for found in self.findings if found.open])

    @cached_property
    def state(self) -> State:
        tracks = {mode: track for mode, (_, track) in self._merged.items()}
        if self._last:
            tracks = {mode: Track(track.memories) for mode, track in tracks.items()}
        return replace(self.scoring_state, tracks=tracks)

    @property
    def stations(self) -> list[str]:
        return self._scheme.stations

    @property
    def findings(self) -> list[Finding]:
        return [found for findings, _ in self._merged.values() for found in findings]

    def diagnosed(self) -> list["Event"]:
        """Both the ended and the open events, earliest first."""
        from engine.detect.event_table import events_of

        return events_of(self._scheme, self.findings)

    def locate(self, at: int) -> tuple[Chart, Evidence]:
        """The chart that judged the point at this position, and that point."""
        for portion in self.portions:
            if (own := np.flatnonzero(portion.at == at)).size:
                return portion.chart, portion.evidence(own)
        row, why = self.scores["row"][at], self.scores["unscored"][at]
        raise ScoreError(f"Row {row:,} is not scored ({why}), so there is nothing to explain.")

    def explain(self, at: int) -> "Diagnosis":
        """The point at this position."""
        from engine.detect.diagnosis.diagnosis import Diagnosis

        chart, evidence = self.locate(at)
        return Diagnosis.of(chart, self._scheme.units, evidence)

    def _table(self, findings: list[Finding]) -> pl.DataFrame:
        from engine.detect.event_table import events_of, table_of

        return table_of(self._scheme, events_of(self._scheme, findings))

    @cached_property
    def _merged(self) -> dict[str, tuple[list[Finding], Track]]:
        spec, after = self._scheme.spec, self.scoring_state
        first = after.points - len(self.points)
        return {one.chart.mode: one.merged(spec, first, after) for one in self.portions}


def step(scheme: Scheme, state: State, rows: Points, *, last: bool) -> Step:
    """Score `rows`. Unless they are the `last`, an unfinished subgroup waits for the next batch."""
    spec, points, running = scheme.spec, rows, None
    stopped, pending = state.stopped, state.pending
    if spec.condition and rows.running is not None:
        running, stopped = spec.condition.settled(rows, stopped)
    if rows.groups is not None:
        points, pending = subgroups.resumed(pending, rows), None
        if not last and len(points):
            points, pending = subgroups.hold_back(points)
        points = subgroups.means(points)
    portions = []
    for chart, at, own in scheme.divided(points, running):
        track = state.tracks.get(chart.mode, Track())
        portions.append(Portion(chart, at, own, chart.judge(own, track.memories), track))
    scores = interleaved([(one.at, one.judged.scores) for one in portions], len(points))
    scores = labelled(points, scores)
    if spec.by or spec.running:
        scores = scores.with_columns(_why_unscored(scores, portions, running, points.unsure))
    tracks = {one.chart.mode: Track(dict(one.judged.memories)) for one in portions}
    counts = state.rows + len(rows), state.points + len(points)
    after = State(state.baseline, *counts, stopped, pending, tracks)
    return Step(scores, points, portions, after, scheme, last)


def unscored_reasons(scores: pl.DataFrame) -> pl.Series:
    """Why each point that has no score has none, in order."""
    if "unscored" in scores:
        return scores["unscored"].drop_nulls()
    return pl.repeat(NO_READINGS, scores["severity"].null_count(), eager=True)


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
