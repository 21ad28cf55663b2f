"""Signs of poor station health merged into episodes, whatever the batch boundaries."""

from dataclasses import dataclass, replace
from datetime import datetime

import numpy as np

from engine.monitor.chart import Chart
from engine.monitor.health import Kind, Recent, Sign
from engine.monitor.points import Points

_LONGEST_CALM = 200  # rows


@dataclass(frozen=True)
class Episode:
    kind: Kind
    station: int  # position in the chart's stations
    direction: int
    start_row: int
    end_row: int
    start_time: datetime | None
    end_time: datetime | None
    count: int
    strong: int
    total: float  # of the sign's values in the strong rows
    sums: tuple[list[float], list[float]]  # the sign's, before and after it
    peak_row: int
    peak_severity: float

    @property
    def key(self) -> tuple[Kind, int, int]:
        return self.kind, self.station, self.direction

    def shift(self, chart: Chart) -> float:
        """Of a drift, in sd: the mean over its whole span, calm rows included.

        It is measured from what the others imply, unless they went along with it.
        """
        assert chart.health
        apart, level, count = np.subtract(self.sums[1], self.sums[0])
        limit = (chart.health.spreads * chart.drift_limits())[self.station]
        shared = self.direction * apart < min(count * limit / 4, self.direction * level)
        return float((level if shared or 2 * self.total < self.strong else apart) / count)

    def joined(self, later: "Episode") -> "Episode":
        worst = later if later.peak_severity > self.peak_severity else self
        return replace(
            worst,
            start_row=self.start_row,
            start_time=self.start_time,
            end_row=later.end_row,
            end_time=later.end_time,
            count=self.count + later.count,
            strong=self.strong + later.strong,
            total=self.total + later.total,
            sums=(self.sums[0], later.sums[1]),
        )


def is_event(chart: Chart, episode: Episode) -> bool:
    assert chart.health
    before, after = episode.sums
    if before and before[2] == after[2]:  # it only mirrors its neighbours, having no reading
        return False
    return episode.strong >= chart.health.delays(episode.kind, episode.station)[0]


def _goes_on(chart: Chart, episode: Episode, row: int) -> bool:
    """Whether it is still open just before `row`. A long drift takes a long calm to end."""
    assert chart.health
    bridge = chart.health.delays(episode.kind, episode.station)[1]
    if bridge and is_event(chart, episode):
        bridge = max(bridge, min(2 * episode.strong, _LONGEST_CALM))
    return row - episode.end_row <= bridge + 1


def merge_episodes(
    chart: Chart, points: Points, last_row: int, recent: Recent | None, current: list[Episode]
) -> tuple[list[Episode], list[Episode], Recent | None]:
    """The events that have ended by `last_row`, the episodes still open, and what to remember."""
    health = chart.health
    if not health:
        return [], [], None
    limits, ended = chart.drift_limits(), []
    latest = {episode.key: episode for episode in current}
    for chunk in chart.chunks(points):
        x = chunk.finite()
        z = chart.deviations(x) / chart.model.scale
        signs, recent = health.signs(x, z, limits, recent)
        for sign in signs:
            need, bridge = health.delays(sign.kind, sign.station)
            before = latest.pop((sign.kind, sign.station, sign.direction), None)
            every = bool(bridge) and sign.strong.sum() + (before.strong if before else 0) >= need
            for episode in _episodes(sign, chunk, 0 if every else need, bridge):
                if before and _goes_on(chart, before, episode.start_row):
                    episode = before.joined(episode)
                elif before:
                    ended.append(before)
                before = episode
            if before:
                latest[before.key] = before
    still: list[Episode] = []
    for episode in latest.values():
        (still if _goes_on(chart, episode, last_row + 1) else ended).append(episode)
    return [episode for episode in ended if is_event(chart, episode)], still, recent


def _episodes(sign: Sign, points: Points, need: float, bridge: int) -> list[Episode]:
    """The runs that are events, and those at either end, which may join another batch's."""
    at = np.flatnonzero(sign.on)
    if not at.size:
        return []
    rows = points.rows[at]
    starts = np.flatnonzero(np.diff(rows, prepend=rows[0] - bridge - 2) > bridge + 1)
    stops, strong = np.append(starts[1:], len(at)), np.add.reduceat(1 * sign.strong[at], starts)
    wanted = strong >= need
    wanted[0] |= rows[0] - points.rows[0] <= bridge
    wanted[-1] |= points.rows[-1] - rows[-1] <= bridge
    episodes, sums = [], sign.sums() if sign.sums and wanted.any() else None
    for a, b, count in zip(starts[wanted], stops[wanted], strong[wanted], strict=True):
        run, time = at[a:b], points.time
        peak = run[0 if sign.severity is None else sign.severity[run].argmax()]
        episodes.append(
            Episode(
                sign.kind,
                sign.station,
                sign.direction,
                int(rows[a]),
                int(rows[b - 1]),
                None if time is None else time[int(run[0])],
                None if time is None else time[int(run[-1])],
                len(run),
                int(count),
                0.0 if sign.values is None else float(sign.values[run][sign.strong[run]].sum()),
                ([], []) if sums is None else (sums[run[0]].tolist(), sums[run[-1] + 1].tolist()),
                int(points.rows[peak]),
                0.0 if sign.severity is None else float(sign.severity[peak]),
            )
        )
    return episodes
