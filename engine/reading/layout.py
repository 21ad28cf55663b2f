"""How a source is read: the user's choices, and everything inferred from the data."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, TypedDict

import msgspec

from engine.errors import ReadError

DateOrder = Literal["dmy", "mdy", "ymd"]


class ReadOptions(TypedDict, total=False):
    """The keywords of `engine.read`. Each overrides an inference; see docs/reading.md."""

    sheet: str | None
    encoding: str | None
    separator: str | None
    header_row: int | None
    first_row: int | None
    decimal: str | None
    time: str | Sequence[str] | None
    time_format: str | None
    date_order: str | None
    timezone: str | None
    stations: Sequence[str] | None
    labels: Sequence[str] | None
    missing: Sequence[float | str] | None
    units: Mapping[str, str] | None
    key: str | Sequence[str] | None
    value: str | Sequence[str] | None
    grid: str | None


@dataclass(frozen=True)
class Options:
    """`ReadOptions` once checked. None means "infer it"; an empty tuple means "there is none"."""

    sheet: str | None = None
    encoding: str | None = None
    separator: str | None = None
    header_row: int | None = None
    first_row: int | None = None
    decimal: Literal[".", ","] | None = None
    time: tuple[str, ...] | None = None
    time_format: str | None = None
    date_order: DateOrder | None = None
    timezone: str | None = None
    stations: tuple[str, ...] | None = None
    labels: tuple[str, ...] | None = None
    missing: tuple[float, ...] | None = None
    units: dict[str, str] | None = None
    key: tuple[str, ...] | None = None
    value: tuple[str, ...] | None = None
    grid: str | None = None
    # The rest are no keywords. The first is where the heading of an earlier file ended, if the user
    # had to say so; it is heeded only where it skips no readings.
    usual_first_row: int | None = None
    written_missing: tuple[str, ...] = ()  # codes that wait for the file's decimal mark

    @classmethod
    def of(cls, keywords: Mapping[str, Any]) -> Options:
        known = list(ReadOptions.__annotations__)
        given = {name: value for name, value in keywords.items() if value is not None}
        for name, value in given.items():
            if name not in known:
                raise ReadError(f"There is no option '{name}'; the options are {', '.join(known)}.")
            if name in ("time", "stations", "labels", "missing", "key", "value"):
                given[name] = [value] if isinstance(value, str | int | float) else list(value)
        if written := [code for code in given.get("missing", ()) if isinstance(code, str)]:
            given["missing"] = [code for code in given["missing"] if not isinstance(code, str)]
            given["written_missing"] = written
        try:
            found = msgspec.convert(given, cls)
        except msgspec.ValidationError as error:
            raise ReadError(f"A reading option is not valid: {error}.") from None
        # NaN and infinity are missing anyway, and JSON has no way to store them.
        return replace(found, missing=found.missing and tuple(filter(math.isfinite, found.missing)))

    def after(self, earlier: Options) -> Options:
        """These options, with an earlier file's choices where they name no column or sheet."""
        carried = ["encoding", "separator", "header_row", "decimal", "time_format"]
        carried += ["date_order", "timezone", "missing", "grid"]
        unset = [name for name in carried if getattr(self, name) is None]
        return replace(
            self,
            usual_first_row=self.usual_first_row or earlier.usual_first_row or earlier.first_row,
            **{name: getattr(earlier, name) for name in unset},
        )

    def without_line_numbers(self) -> Options:
        """For a later part of a file, as those that were chosen hold for its top alone."""
        return replace(self, header_row=None, first_row=None, usual_first_row=None)


@dataclass(frozen=True)
class Dialect:
    """Where the table is in a text file. Lines count from 1; `header_row` 0 means none."""

    separator: str  # " " stands for any run of spaces and tabs
    header_row: int
    first_row: int  # the line below the heading, even if the first readings were skipped


@dataclass(frozen=True)
class Clock:
    """How each row's time is put together.

    parts: column per role. The roles are stamp (a date, or a date and time), clock (a time of
        day), year, month, day, yday, hour, minute, second and hhmm.
    unit: how a numeric stamp counts; None for text.
    swapped: a spreadsheet took the days up to 12 for months, and left the other dates as text.
    """

    parts: dict[str, str]
    unit: str | None = None
    order: DateOrder | None = None
    zoned: bool = False
    swapped: bool = False

    @property
    def column(self) -> str:
        """The one that the time starts in, and is named after."""
        return self.parts["stamp" if "stamp" in self.parts else "year"]


@dataclass(frozen=True)
class Long:
    """A file with one reading per row: `keys` name the station."""

    keys: tuple[str, ...]
    unit: str | None = None
    opc: tuple[str, ...] = ()  # its columns of OPC quality codes
    qualified: bool = False  # its one column of values is part of each station's name


@dataclass(frozen=True)
class Grid:
    """Common times for stations logged at different instants, in microseconds."""

    step: int
    hold: dict[str, int]  # how long each station's reading stays valid


@dataclass(frozen=True)
class Layout:
    """Small enough to save with a baseline, where it settles whatever a later file leaves open."""

    options: Options = field(default_factory=Options)
    sheet: str | None = None
    dialect: Dialect | None = None
    columns: tuple[str, ...] = ()
    numbers: tuple[str, ...] = ()  # columns of readings: the stations, or a long file's values
    labels: tuple[str, ...] = ()
    comma: tuple[str, ...] = ()  # columns with a decimal comma
    grouped: tuple[str, ...] = ()  # columns with thousands marks
    suffixes: dict[str, str] = field(default_factory=dict)  # a unit written in every cell
    units: dict[str, str] = field(default_factory=dict)
    clock: Clock | None = None
    long: Long | None = None
    grid: Grid | None = None
    sentinels: dict[str, tuple[float, ...]] = field(default_factory=dict)  # per station

    def plain(self) -> tuple[list[str], bool]:
        """The columns of numbers that can be parsed as they are, and whether with a comma."""
        comma, bare = set(self.comma), [n for n in self.numbers if n not in self.suffixes]
        usual = 2 * len(comma) > len(self.numbers)
        return [name for name in bare if (name in comma) == usual], usual
