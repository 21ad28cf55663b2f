"""The state file."""

from datetime import datetime
from typing import Annotated, Any, Literal

import msgspec
import numpy as np
import polars as pl

from engine.stats.arrays import Floats, Ints, Mask
from engine.stats.gaussian.distances import LARGEST
from engine.stored.formats import Format
from engine.stored.records import Count, Micros, Number, Record, Row, Size, require, require_array

_FURTHEST = 1e20 * LARGEST  # a forecast can go beyond the readings


class EvidenceRecord(Record, frozen=True):
    rows: Ints
    severity: Floats
    sizes: Ints
    phase_one: Mask
    readings: Floats
    expected: dict[str, Floats]
    accuser: Ints
    top: Ints
    side: Floats

    def __post_init__(self) -> None:
        k = max(1, self.rows.size)
        for values in (self.rows, self.sizes, self.severity - 1, self.accuser + 2, self.top + 1):
            require_array(values, k, positive=True)
        require_array(self.phase_one, k)
        require_array(self.side, k)
        for values in (self.readings, *self.expected.values()):
            _require_readings(values)
            require(len(values) == k, "an alarm's evidence is cut short")


class AlarmRecord(Record, frozen=True):
    start_row: Row
    end_row: Row
    start_time: datetime | None
    end_time: datetime | None
    last_point: Count
    count: Row
    evidence: EvidenceRecord


class EpisodeRecord(Record, frozen=True):
    kind: str
    station: Annotated[int, msgspec.Meta(ge=-1)]
    direction: Literal[-1, 0, 1]
    start_row: Row
    end_row: Row
    start_time: datetime | None
    end_time: datetime | None
    count: Row
    strong: Count
    total: Number
    sums: tuple[list[Number], list[Number]]
    peak_row: Row
    peak_severity: Size


class TrackRecord(Record, frozen=True):
    memories: dict[str, dict[str, Floats]]
    alarm: AlarmRecord | None
    episodes: list[EpisodeRecord]

    def __post_init__(self) -> None:
        for memory in self.memories.values():
            for values in memory.values():
                require_array(values, *values.shape, gaps=True)


class PendingRecord(Record, frozen=True):
    values: Floats
    first_row: Row
    group: str | None
    time: Micros | None
    zone: str | None

    def __post_init__(self) -> None:
        _require_readings(self.values)
        if self.time is not None:
            pl.Series([self.time]).cast(pl.Datetime("us", self.zone)).item()


class StateRecord(Record, frozen=True):
    baseline: str
    rows: Count
    points: Count
    stopped: Micros | None
    pending: PendingRecord | None
    tracks: dict[str, TrackRecord]


def _require_readings(values: Floats) -> None:
    require(values.ndim == 2 and not (np.abs(values) > _FURTHEST).any(), "readings are unusable")


def _from_version_1(content: Any) -> Any:
    from engine.detect.state_version_1 import migrated

    return migrated(content)


FORMAT = Format("state", StateRecord, (_from_version_1,))
