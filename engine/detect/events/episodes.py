"""Signs of poor station health merged into episodes, whatever the batch boundaries."""

from dataclasses import dataclass, replace

import numpy as np

from engine.control.chart import Chart, Memories, recalled
from engine.control.checks.station_check import Episode, Sign, StationCheck
from engine.control.points import Points

_LONGEST_CALM = 200  # rows


@dataclass(frozen=True, eq=False)
class Merged:
    ended: list[Episode]  # those that were events
    going: list[Episode]  # events or not, as yet
    memories: Memories  # of the station checks


def merge_episodes(
    chart: Chart, points: Points, last_row: int, memories: Memories, going: list[Episode]
) -> Merged:
    """Go on from the episodes that were `going`, with a chart's points up to `last_row`."""
    latest = {(episode.kind, episode.station, episode.direction): episode for episode in going}
    after = {check.name: recalled(check, memories) for check in chart.station_checks}
    ended: list[Episode] = []
    for chunk in points.chunks() if chart.station_checks else ():
        x = chunk.finite()
        for check in chart.station_checks:
            signs, after[check.name] = check.signs(x, after[check.name])
            for sign in signs:
                key = check.name, sign.station, sign.direction
                if episodes := _continued(check, sign, chunk, latest.pop(key, None)):
                    ended += episodes[:-1]
                    latest[key] = episodes[-1]
    still: list[Episode] = []
    for episode in latest.values():
        goes_on = _goes_on(chart.station_check(episode.kind), episode, last_row + 1)
        (still if goes_on else ended).append(episode)
    events = [episode for episode in ended if chart.station_check(episode.kind).is_event(episode)]
    return Merged(events, still, {name: memory for name, memory in after.items() if memory})


def _continued(
    check: StationCheck, sign: Sign, points: Points, before: Episode | None
) -> list[Episode]:
    """The episode `before`, and those of the sign, joined where one goes on into the next."""
    need = check.needed(sign.station)
    if check.bridge and sign.strong.sum() + (before.strong if before else 0) >= need:
        need = 0  # an event bridges longer calms, so any run may belong to it
    episodes = [before] if before else []
    for episode in _runs(check, sign, points, need):
        if episodes and _goes_on(check, episodes[-1], episode.start_row):
            episode = _joined(episodes.pop(), episode)
        episodes.append(episode)
    return episodes


def _goes_on(check: StationCheck, episode: Episode, row: int) -> bool:
    """Whether it is still open just before `row`. A long drift takes a long calm to end."""
    bridge = check.bridge
    if bridge and episode.strong >= check.needed(episode.station):
        bridge = max(bridge, min(2 * episode.strong, _LONGEST_CALM))
    return row - episode.end_row <= bridge + 1


def _joined(first: Episode, later: Episode) -> Episode:
    return replace(
        later if later.peak_severity > first.peak_severity else first,
        start_row=first.start_row,
        start_time=first.start_time,
        end_row=later.end_row,
        end_time=later.end_time,
        count=first.count + later.count,
        strong=first.strong + later.strong,
        total=first.total + later.total,
        sums=(first.sums[0], later.sums[1]),
    )


def _runs(check: StationCheck, sign: Sign, points: Points, need: float) -> list[Episode]:
    """The runs with `need` strong rows, and those at either end, which may join another batch's."""
    at, bridge = np.flatnonzero(sign.on), check.bridge
    if not at.size:
        return []
    rows = points.rows[at]
    starts = np.flatnonzero(np.diff(rows, prepend=rows[0] - bridge - 2) > bridge + 1)
    stops = np.append(starts[1:], len(at))
    strong = np.add.reduceat(sign.strong[at], starts, dtype=np.int64)
    wanted = strong >= need
    wanted[0] |= rows[0] - points.rows[0] <= bridge
    wanted[-1] |= points.rows[-1] - rows[-1] <= bridge
    episodes, sums = [], sign.sums() if sign.sums and wanted.any() else None
    for a, b, count in zip(starts[wanted], stops[wanted], strong[wanted], strict=True):
        run, time = at[a:b], points.time
        peak = run[0 if sign.severity is None else sign.severity[run].argmax()]
        episodes.append(
            Episode(
                check.name,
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
