"""Version 1 of the state file, which Stationwatch 0.1.0 wrote, and its way to version 2.

What both versions store alike is `Any` here, and is checked as part of version 2.
"""

from datetime import UTC, datetime, timedelta
from typing import Any

import numpy as np

from engine.stats.arrays import Floats
from engine.stored.records import Record, converted, require


class _Past(Record, frozen=True):
    values: Floats
    smoothed: float
    row: int
    time: int | None


class _Recent(Record, frozen=True):
    smoothed: list[float]
    last: Any
    sums: Any


class _Alarm(Record, frozen=True):
    start_row: Any
    end_row: Any
    start_time: datetime | None
    end_time: datetime | None
    last_point: Any
    count: Any
    evidence: Floats  # per point: row, severity, size, own, the readings, and any forecast


class _Episode(Record, frozen=True):
    kind: str
    station: Any
    direction: Any
    start_row: Any
    end_row: Any
    start_time: datetime | None
    end_time: datetime | None
    count: Any
    strong: Any
    total: Any
    # Of a drift, before and after it: the sums of its residuals and levels, and how many they are.
    sums: tuple[list[float], list[float]]
    peak_row: Any
    peak_severity: Any


class _Track(Record, frozen=True):
    past: _Past | None
    recent: _Recent | None
    alarm: _Alarm | None
    episodes: list[_Episode]


class _State(Record, frozen=True):
    baseline: Any
    rows: Any
    points: Any
    stopped: Any
    pending: Any
    tracks: dict[str, _Track]


def migrated(content: Any) -> dict[str, Any]:
    state = converted(content, _State)
    tracks = {mode: _track(track, state.points) for mode, track in state.tracks.items()}
    return content | {"tracks": tracks}


def _track(track: _Track, points: Any) -> dict[str, Any]:
    memories: dict[str, Any] = {}
    forecast_width = 0
    if past := track.past:
        memories["forecast"] = {"readings": past.values, "last": [past.row, past.time]}
        memories["smoothed"] = {"average": [past.smoothed]}
        forecast_width = past.values.shape[1]
    if recent := track.recent:
        memories["drift"] = {"smoothed": [recent.smoothed] * 2}
        memories["flat"] = {"last": recent.last}
    inherited = list(map(_episode, track.episodes))
    runs = [
        {name: one[name] for name in ("kind", "station", "start")} | {"strong": one["count"]}
        for one in inherited
        if one["kind"] != "drift"
    ]
    if track.alarm:
        inherited.append(_alarm(track.alarm, forecast_width))
    counts = {"seen": points, "last_point": points}
    return counts | {"memories": memories, "runs": runs, "inherited": inherited}


def _episode(episode: _Episode) -> dict[str, Any]:
    total, _, readings = np.subtract(*episode.sums[::-1]).tolist() or (0.0, 0.0, 0.0)
    same = {
        name: getattr(episode, name) for name in ("kind", "station", "peak_row", "peak_severity")
    }
    sizes = {"count": episode.strong, "readings": readings, "total": total, "evidence": None}
    return same | _span(episode) | sizes


def _alarm(alarm: _Alarm, forecast_width: int) -> dict[str, Any]:
    """Its worst point comes first in the evidence, and its onset next."""
    require(alarm.evidence.ndim == 2, "an alarm has no evidence")
    (rows, severity, sizes, phase_one), values = alarm.evidence[:, :4].T, alarm.evidence[:, 4:]
    readings, forecast = np.hsplit(values, [values.shape[1] - forecast_width])
    evidence = {
        "rows": rows,
        "severity": severity,
        "sizes": sizes,
        "phase_one": phase_one > 0,
        "readings": readings,
        "expected": {"forecast": forecast} if forecast_width else {},
        "accuser": np.full(len(rows), -1),
        "top": np.zeros(len(rows)),
        "side": np.zeros(len(rows)),
    }
    peak = {"peak_row": int(rows[0]), "peak_severity": float(severity[0])}
    known = {"count": alarm.count, "readings": 0.0, "total": 0.0, "evidence": evidence}
    return {"kind": "alarm", "station": -1} | _span(alarm) | peak | known


def _span(what: _Alarm | _Episode) -> dict[str, Any]:
    return {
        "start": {"row": what.start_row, "time": _micros(what.start_time)},
        "end": {"row": what.end_row, "time": _micros(what.end_time)},
    }


def _micros(time: datetime | None) -> int | None:
    if time is None:
        return None
    since = (time if time.tzinfo else time.replace(tzinfo=UTC)) - datetime(1970, 1, 1, tzinfo=UTC)
    return since // timedelta(microseconds=1)
