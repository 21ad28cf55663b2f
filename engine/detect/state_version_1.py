"""Version 1 of the state file, which Stationwatch 0.1.0 wrote, and its way to version 2.

What both versions store alike is `Any` here, and is checked as part of version 2.
"""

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
    smoothed: Any
    last: Any
    sums: Any


class _Alarm(Record, frozen=True):
    start_row: Any
    end_row: Any
    start_time: Any
    end_time: Any
    last_point: Any
    count: Any
    evidence: Floats  # per point: row, severity, size, own, the readings, and any forecast


class _Track(Record, frozen=True):
    past: _Past | None
    recent: _Recent | None
    alarm: _Alarm | None
    episodes: Any


class _State(Record, frozen=True):
    baseline: Any
    rows: Any
    points: Any
    stopped: Any
    pending: Any
    tracks: dict[str, _Track]


def migrated(content: Any) -> dict[str, Any]:
    tracks = converted(content, _State).tracks
    return content | {"tracks": {mode: _track(track) for mode, track in tracks.items()}}


def _track(track: _Track) -> dict[str, Any]:
    memories: dict[str, Any] = {}
    forecast_width = 0
    if past := track.past:
        memories["forecast"] = {"readings": past.values, "last": [past.row, past.time]}
        memories["smoothed"] = {"average": [past.smoothed]}
        forecast_width = past.values.shape[1]
    if recent := track.recent:
        memories["drift"] = {"smoothed": recent.smoothed, "sums": recent.sums}
        memories["flat"] = {"last": recent.last}
    alarm = _alarm(track.alarm, forecast_width) if track.alarm else None
    return {"memories": memories, "alarm": alarm, "episodes": track.episodes}


def _alarm(alarm: _Alarm, forecast_width: int) -> dict[str, Any]:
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
    return {name: getattr(alarm, name) for name in alarm.__struct_fields__} | {"evidence": evidence}
