"""The state file."""

from typing import Annotated, Any, Literal

import msgspec
import numpy as np
import polars as pl

from engine.detect.events.tally import ALL, Sum
from engine.stats.arrays import Floats, Ints, Mask
from engine.stats.gaussian.distances import LARGEST
from engine.stored.formats import Format
from engine.stored.records import Count, Micros, Record, Row, Size, require, require_array
lazy from engine.detect.state_version_1 import migrated

_FURTHEST = 1e20 * LARGEST  # a forecast can go beyond the readings
_EARLIEST, _LATEST = -62 * 10**15, 253 * 10**15  # microseconds: within the years 1 to 9999
_Time = Annotated[int, msgspec.Meta(ge=_EARLIEST, le=_LATEST)]
_Station = Annotated[int, msgspec.Meta(ge=ALL, le=2**31)]
_Residual = Annotated[float, msgspec.Meta(ge=-_FURTHEST, le=_FURTHEST)]


class ScalingRecord(Record, frozen=True):
    readings: Floats
    shift: Floats
    gain: Floats

    def __post_init__(self) -> None:
        _require_readings(self.readings)
        require_array(self.shift, *self.readings.shape, gaps=True)
        require_array(np.nan_to_num(self.gain, nan=1), *self.readings.shape, positive=True)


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
    scaling: ScalingRecord | None = None

    def __post_init__(self) -> None:
        _require_scaling(self.scaling, self.readings)
        k = max(1, self.rows.size)
        for values in (self.rows, self.sizes, self.severity + 1, self.accuser + 2, self.top + 1):
            require_array(values, k, positive=True)
        require_array(self.phase_one, k)
        require_array(self.side, k)
        for values in (self.readings, *self.expected.values()):
            _require_readings(values)
            require(len(values) == k, "an event's evidence is cut short")


class QuoteRecord(Record, frozen=True):
    evidence: EvidenceRecord
    expectation: str
    blamed: tuple[Count, ...]
    verdict: Literal["stations", "diffuse", "process-wide", "in control"]

    def __post_init__(self) -> None:
        require(self.evidence.rows.size == 1, "an event quotes several rows")


class PlaceRecord(Record, frozen=True):
    row: Row
    time: _Time | None


class TallyRecord(Record, frozen=True):
    station: _Station
    run: str | None
    start: PlaceRecord
    end: PlaceRecord
    quote: QuoteRecord | None
    sd: Annotated[float, msgspec.Meta(ge=1e-120, le=_FURTHEST)]
    sums: Floats
    occurrences: Count
    peak_row: Row
    peak_severity: Size
    furthest: Size
    gross: bool
    far: bool
    drifted: bool
    origin: _Residual

    def __post_init__(self) -> None:
        _require_sums(self.sums)


class SpellRecord(Record, frozen=True):
    tally: TallyRecord
    running: Floats
    raised: Count
    patience: Count
    sharpness: Annotated[float, msgspec.Meta(ge=1e-30, le=1e30)]
    fades: Count
    least: _Residual
    plain: bool
    calm: Count
    behind: Count
    last: _Residual
    roughness: _Residual

    def __post_init__(self) -> None:
        _require_sums(self.running)


class FaultRecord(Record, frozen=True):
    key: str
    spells: list[SpellRecord]
    past: list[TallyRecord]
    count: Count
    since_end: Count
    overshadowed: bool
    grew: Count
    followers: Count
    rests_until: Count

    def __post_init__(self) -> None:
        require(self.spells or self.past, "a fault has no station")


class RunRecord(Record, frozen=True):
    kind: str
    station: Count
    start: PlaceRecord
    strong: Count


class RecentRecord(Record, frozen=True):
    readings: Floats
    rows: Ints
    times: Floats
    sizes: Ints
    scaling: ScalingRecord | None = None

    def __post_init__(self) -> None:
        _require_scaling(self.scaling, self.readings)
        _require_readings(self.readings)
        _require_times(self.times, len(self.readings))
        for values in (self.rows, self.sizes):
            require_array(values, len(self.readings), positive=True)


class SlowSumsRecord(Record, frozen=True):
    sums: Ints
    lengths: Ints
    rows: Ints
    times: Floats

    def __post_init__(self) -> None:
        _require_times(self.times, *self.sums.shape)
        for values in (self.sums, self.lengths, self.rows - (self.sums > 0)):
            require_array(values + 1, *self.sums.shape, positive=True)


class InheritedRecord(Record, frozen=True):
    kind: str
    station: _Station
    start: PlaceRecord
    end: PlaceRecord
    count: Count
    readings: Annotated[float, msgspec.Meta(ge=0, le=1e15)]
    total: _Residual
    peak_row: Row
    peak_severity: Size
    evidence: EvidenceRecord | None


class TrackRecord(Record, frozen=True):
    memories: dict[str, dict[str, Floats]]
    seen: Count
    last_point: Count
    recent: RecentRecord | None = None
    faults: list[FaultRecord] = msgspec.field(default_factory=list)
    runs: list[RunRecord] = msgspec.field(default_factory=list)
    slow: SlowSumsRecord | None = None
    cooling: list[tuple[_Station, Count]] = msgspec.field(default_factory=list)
    quiet_until: Count = 0
    inherited: list[InheritedRecord] = msgspec.field(default_factory=list)

    def __post_init__(self) -> None:
        require(not self.recent or len(self.recent.rows) <= self.seen, "points are too few")
        for memory in self.memories.values():
            for values in memory.values():
                require_array(values, *values.shape, gaps=True)


class BlindRecord(Record, frozen=True):
    since: PlaceRecord
    points: Count
    why: str


class CoverageRecord(Record, frozen=True):
    alpha: Annotated[float, msgspec.Meta(ge=0, le=1)] = 0.0
    point: Literal["row", "subgroup"] = "row"
    judged: Count = 0
    flagged: Count = 0
    unscored: dict[str, Count] = msgspec.field(default_factory=dict)
    blind: BlindRecord | None = None
    stations: Count = 0
    unjudged: dict[str, str] = msgspec.field(default_factory=dict)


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
    zone: str | None = None
    newest: _Time | None = None
    coverage: CoverageRecord = CoverageRecord()

    def __post_init__(self) -> None:
        pl.Series([0]).cast(pl.Datetime("us", self.zone)).item()


def _require_sums(sums: Floats) -> None:
    require_array(sums, len(Sum))
    counts = np.delete(sums, [Sum.RESIDUALS, Sum.OFF_RESIDUALS])
    require((counts >= 0).all() and abs(sums[Sum.RESIDUALS]) < 1e15 * _FURTHEST, "a sum is wrong")


def _require_scaling(scaling: ScalingRecord | None, values: Floats) -> None:
    require(not scaling or scaling.readings.shape == values.shape, "a scaling is cut short")


def _require_times(times: Floats, *shape: int) -> None:
    require_array(times, *shape, gaps=True)
    require(not ((times < _EARLIEST) | (times > _LATEST)).any(), "a time is out of range")


def _require_readings(values: Floats) -> None:
    require(values.ndim == 2 and not (np.abs(values) > _FURTHEST).any(), "readings are unusable")


def _from_version_1(content: Any) -> Any:
    return migrated(content)


EVIDENCE_FORMAT = Format("evidence", QuoteRecord)  # of a stored event
FORMAT = Format("state", StateRecord, (_from_version_1,))
