"""The stored form of a layout, which baseline and classifier files hold."""

from typing import Annotated, Literal

import msgspec

from engine.stored.records import Count, Record, require

_DateOrder = Literal["dmy", "mdy", "ymd"]
_Role = Literal[
    "stamp", "clock", "year", "month", "day", "yday", "hour", "minute", "second", "hhmm"
]
_Length = Annotated[int, msgspec.Meta(ge=0, le=2**60)]  # of time, in microseconds


class OptionsRecord(Record, frozen=True):
    """Stationwatch 0.1.0 sometimes left out those that were not chosen."""

    sheet: str | None = None
    encoding: str | None = None
    separator: str | None = None
    header_row: int | None = None
    first_row: int | None = None
    decimal: Literal[".", ","] | None = None
    time: tuple[str, ...] | None = None
    time_format: str | None = None
    date_order: _DateOrder | None = None
    timezone: str | None = None
    stations: tuple[str, ...] | None = None
    labels: tuple[str, ...] | None = None
    missing: tuple[float, ...] | None = None
    units: dict[str, str] | None = None
    key: tuple[str, ...] | None = None
    value: tuple[str, ...] | None = None
    grid: str | None = None
    usual_first_row: Count | None = None


class DialectRecord(Record, frozen=True):
    separator: str
    header_row: Count
    first_row: Count


class ClockRecord(Record, frozen=True):
    parts: dict[_Role, str]
    unit: str | None
    order: _DateOrder | None
    zoned: bool
    swapped: bool

    def __post_init__(self) -> None:
        require("stamp" in self.parts or "year" in self.parts, "the time has no date")


class LongRecord(Record, frozen=True):
    keys: tuple[str, ...]
    unit: str | None
    opc: tuple[str, ...] = ()
    qualified: bool = False


class GridRecord(Record, frozen=True):
    step: Annotated[int, msgspec.Meta(ge=1, le=2**60)]
    hold: dict[str, _Length]


class LayoutRecord(Record, frozen=True):
    options: OptionsRecord
    sheet: str | None
    dialect: DialectRecord | None
    columns: tuple[str, ...]
    numbers: tuple[str, ...]
    labels: tuple[str, ...]
    comma: tuple[str, ...]
    grouped: tuple[str, ...]
    suffixes: dict[str, str]
    units: dict[str, str]
    clock: ClockRecord | None
    long: LongRecord | None
    grid: GridRecord | None
    sentinels: dict[str, tuple[float, ...]]
