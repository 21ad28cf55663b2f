"""The one scoring path: a state and a batch in; scores, events and the next state out."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from engine import saved
from engine.monitor import subgroups
from engine.monitor.alarms import GROSS, Alarm, merge_alarms
from engine.monitor.chart import Chart
from engine.monitor.dynamics import Past
from engine.monitor.episodes import Episode, is_event, merge_episodes
from engine.monitor.health import Recent
from engine.monitor.points import Points
from engine.stats.arrays import Ints, Mask

if TYPE_CHECKING:
    from engine.monitor.baseline import Baseline

_VERSION = 1
NO_READINGS, NOT_RUNNING = "no readings", "not running"


@dataclass(frozen=True, eq=False)
class Track:
    """What one mode's chart carries from batch to batch."""

    past: Past | None = None
    recent: Recent | None = None
    alarm: Alarm | None = None
    episodes: list[Episode] = field(default_factory=list)


@dataclass(frozen=True, eq=False)
class State:
    """Everything that one batch leaves for the next."""

    baseline: str  # the fingerprint of the baseline it belongs to
    rows: int = 0
    points: int = 0
    stopped: int | None = None  # the last row or time that was not running
    pending: subgroups.Pending | None = None
    tracks: dict[str, Track] = field(default_factory=dict)

    def save(self, path: saved.PathLike) -> None:
        with saved.whole_file(path) as file:
            file.write(self.to_json())

    def to_json(self) -> bytes:
        return saved.encode("state", _VERSION, self)

    @staticmethod
    def load(source: saved.PathLike | bytes) -> "State":
        return saved.decode(saved.contents(source), "state", _VERSION, State)


@dataclass(frozen=True, eq=False)
class Finding:
    """An event before its diagnosis."""

    mode: str
    what: Alarm | Episode
    open: bool


@dataclass(frozen=True, eq=False)
class Part:
    """The points of a batch that one mode's chart judged."""

    mode: str
    chart: Chart
    at: Ints  # their positions in the batch
    points: Points  # with the chart's stations
    scores: pl.DataFrame
    before: Track
    past: Past | None

    def with_forecast(self, at: Ints) -> Points:
        forecast = self.chart.forecast(self.points, self.before.past, at)
        return replace(self.points[at], forecast=forecast)


@dataclass(frozen=True, eq=False)
class Step:
    """The result of one batch. Events and the state are worked out when first asked for."""

    scores: pl.DataFrame
    points: Points
    parts: list[Part]
    _baseline: "Baseline"
    _before: State  # but for its tracks and count of points, already moved on
    _last: bool

    @cached_property
    def events(self) -> pl.DataFrame:
        """The events that ended in this batch, diagnosed; after the last batch, all that remain."""
        return self._table([found for found in self.findings if self._last or not found.open])

    @cached_property
    def open_events(self) -> pl.DataFrame:
        """The events that are still going on, as far as they have got."""
        return self._table([found for found in self.findings if found.open])

    @property
    def stations(self) -> list[str]:
        return self._baseline.stations

    @property
    def findings(self) -> list[Finding]:
        return self._merged[0]

    @cached_property
    def state(self) -> State:
        tracks = self._merged[1]
        if self._last:
            tracks = {mode: Track(track.past, track.recent) for mode, track in tracks.items()}
        return replace(self.scoring_state, tracks=tracks)

    @property
    def scoring_state(self) -> State:
        """Enough for the next batch's scores, though not for its events, and much quicker."""
        tracks = {part.mode: Track(part.past) for part in self.parts}
        return replace(self._before, points=self._before.points + len(self.points), tracks=tracks)

    def _table(self, findings: list[Finding]) -> pl.DataFrame:
        from engine.monitor.events import event_table

        return event_table(self._baseline, findings)

    @cached_property
    def _merged(self) -> tuple[list[Finding], dict[str, Track]]:
        rules, seen, findings, tracks = self._baseline.rules, self._before.points, [], {}
        for part in self.parts:
            at = part.scores["out_of_control"].arg_true().to_numpy().astype(np.int64)
            severity = part.scores["severity"].gather(at).to_numpy()
            alarms = merge_alarms(
                part.with_forecast(at),
                seen + part.at[at],
                severity,
                part.before.alarm,
                rules.off_delay,
            )
            going = [
                a
                for a in alarms[-1:]
                if seen + len(self.points) - a.last_point <= rules.off_delay + 1
            ]
            findings += [
                Finding(part.mode, alarm, alarm in going)
                for alarm in alarms
                if alarm.count >= rules.on_delay or alarm.peak_severity >= GROSS
            ]
            ended, still, recent = merge_episodes(
                part.chart, part.points, self._before.rows, part.before.recent, part.before.episodes
            )
            findings += [Finding(part.mode, episode, False) for episode in ended]
            findings += [Finding(part.mode, e, True) for e in still if is_event(part.chart, e)]
            tracks[part.mode] = Track(part.past, recent, next(iter(going), None), still)
        return findings, tracks


def step(baseline: "Baseline", state: State, rows: Points, *, last: bool) -> Step:
    """Score `rows`. Unless they are the `last`, an unfinished subgroup waits for the next batch."""
    state, points, running = replace(state, rows=state.rows + len(rows)), rows, None
    if baseline.rules.running and rows.running is not None:
        running, stopped = baseline.rules.running.settled(rows, state.stopped)
        state = replace(state, stopped=stopped)
    if rows.groups is not None:
        points, pending = subgroups.resumed(state.pending, rows), None
        if not last and len(points):
            points, pending = subgroups.hold_back(points)
        points, state = subgroups.means(points), replace(state, pending=pending)
    parts = []
    for mode, at, own in divided(baseline, points, running):
        chart, track = baseline.charts[mode], state.tracks.get(mode, Track())
        scores, past = chart.scores(own, track.past)
        parts.append(Part(mode, chart, at, own, scores, track, past))
    scores = labelled(points, in_order([(part.at, part.scores) for part in parts], len(points)))
    if baseline.rules.by or baseline.rules.running:
        scores = scores.with_columns(unscored=_why_unscored(scores, parts, running, points.unsure))
    return Step(scores, points, parts, baseline, state, last)


def divided(
    baseline: "Baseline", points: Points, running: Mask | None
) -> list[tuple[str, Ints, Points]]:
    """For each mode: the positions of its points, and those points with its chart's stations."""
    parts, place = [], {name: j for j, name in enumerate(baseline.stations)}
    for mode, chart in baseline.charts.items():
        mine = running
        if points.modes is not None:
            mine = (points.modes == mode).fill_null(False).to_numpy()
            mine = mine if running is None else mine & running
        at = np.arange(len(points)) if mine is None else np.flatnonzero(mine)
        own = points.columns([place[name] for name in chart.stations])
        parts.append((mode, at, own if len(at) == len(points) else own[at]))
    return parts


def nearest_modes(baseline: "Baseline", points: Points) -> pl.Series:
    """For each point, the mode in which its readings alone are least unusual."""
    misfits = []
    for mode, _, own in divided(baseline, points, None):
        chart = baseline.charts[mode]
        scores = Chart(chart.model, chart.alpha, chart.links).scores(own)[0]
        broken = scores["link"] * (scores["link"] > 1) if chart.links else 0
        misfits.append((scores["t2"] / len(chart.model.stations) + broken).fill_null(np.inf))
    return pl.Series(list(baseline.charts)).gather(np.argmin(misfits, axis=0))


def in_order(parts: list[tuple[Ints, pl.DataFrame]], n: int) -> pl.DataFrame:
    """Each part's rows at its positions among `n`; nulls elsewhere."""
    if len(parts) == 1 and len(parts[0][0]) == n:
        return parts[0][1]
    positions, source = np.concatenate([at for at, _ in parts]), np.full(n, -1)
    source[positions] = np.arange(len(positions))
    frames = [frame for _, frame in parts]
    return pl.concat([*frames, frames[0].clear(1)], how="diagonal")[source % (len(positions) + 1)]


def labelled(points: Points, scores: pl.DataFrame) -> pl.DataFrame:
    """With each point's row and time before, and its subgroup or mode after."""
    time = points.time
    if time is None:
        time = pl.repeat(None, len(points), dtype=pl.Datetime("us"), eager=True)
    extra = {"subgroup": points.groups, "size": points.sizes, "mode": points.modes}
    named = [pl.Series(name, values) for name, values in extra.items() if values is not None]
    return pl.DataFrame([pl.Series("row", points.rows), time.alias("time"), *scores, *named])


def _why_unscored(
    scores: pl.DataFrame, parts: list[Part], running: Mask | None, unsure: Mask | None
) -> pl.Series:
    reason = np.full(scores.height, 1)
    for part in parts:
        reason[part.at] = 2
    if running is not None and unsure is not None:
        reason[~running], reason[unsure] = 3, 4
    reason[scores["severity"].is_not_null().to_numpy()] = 0
    reasons = [None, "unknown mode", NO_READINGS, NOT_RUNNING, "not known to be running"]
    return pl.Series(reasons).gather(reason)


def unscored_reasons(scores: pl.DataFrame) -> pl.Series:
    """Why each point that has no score has none, in order."""
    if "unscored" in scores:
        return scores["unscored"].drop_nulls()
    return pl.repeat(NO_READINGS, scores["severity"].null_count(), eager=True)
