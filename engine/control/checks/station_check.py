"""The contract of a check of station health. It raises events, but makes no row out of control."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from typing import ClassVar

import polars as pl

from engine import words
from engine.control.checks.check import Check, Lesson
from engine.control.part import Memory
from engine.control.points import Points
from engine.stats.arrays import Floats, Mask
from engine.stats.series.order import spread_blocks

ALL = -1  # in place of a station, for many at once
_LEAST_STUDIED_ROWS, _STUDIED_CELLS = 2_000, 600_000


@dataclass(frozen=True)
class Sign:
    """One station's trouble, over the rows of a batch."""

    station: int  # position in the chart's stations, or ALL
    direction: int
    on: Mask  # rows that an episode may start on, and goes on through
    strong: Mask  # rows that count towards making it an event
    severity: Floats | None = None
    values: Floats | None = None  # to be summed over an episode's strong rows
    sums: Callable[[], Floats] | None = None  # (n + 1, k) running sums, before and after each row


@dataclass(frozen=True)
class Episode:
    """A run of rows with one sign."""

    kind: str  # the name of its check
    station: int
    direction: int
    start_row: int
    end_row: int
    start_time: datetime | None
    end_time: datetime | None
    count: int  # rows with the sign on
    strong: int  # strong rows
    total: float  # of the sign's values in the strong rows
    sums: tuple[list[float], list[float]]  # the sign's running sums, before and after it
    peak_row: int
    peak_severity: float  # 0 if the sign has no severity


@dataclass(frozen=True, eq=False)
class SlowDrift:
    """A bias too small for an event, which shows once a whole file is looked back on."""

    station: str
    start_row: int
    offset: float  # from what the other stations imply, in its units
    summary: str
    course: pl.DataFrame  # row and offset, for each block of rows


@dataclass(frozen=True, eq=False)
class StationCheck(Check):
    """Its name is the kind of its events. Its share is 1, as it takes nothing from the alarms."""

    # Whether stations that start and end in the same rows make one event. Stations that are out of
    # service then make none.
    together: ClassVar[bool] = True
    bridge: ClassVar[int] = 0  # quiet rows that an episode goes on through
    follows_from: ClassVar[tuple[str, ...]] = ()  # kinds of event after which this one is no news

    @abstractmethod
    def signs(self, x: Floats, memory: Memory) -> tuple[list[Sign], Memory]:
        """The signs in one or more rows of readings (n, p + q), and its memory after them."""

    @abstractmethod
    def needed(self, station: int) -> float:
        """How many strong rows make an event."""

    @abstractmethod
    def sentence(self, episode: Episode, names: list[str], unit: str, going: bool) -> str:
        """The summary of an event that is `going` on or has ended. `unit` has its leading space."""

    def is_event(self, episode: Episode) -> bool:
        return episode.strong >= self.needed(episode.station)

    def is_notable(self, episode: Episode) -> bool:
        """Whether chance alone could hardly have made it."""
        return True

    def offset(self, episode: Episode) -> float | None:
        """The size of the fault in the station's units, if it has one."""
        return None

    def look_back(self, points: Points, units: dict[str, str]) -> list[SlowDrift]:
        """What it finds in a whole file, beyond its events."""
        return []

    def accepts_episode(self, episode: Episode) -> bool:
        """Whether an episode from a state file can be one of its own."""
        return 0 <= episode.station < len(self.model.watched) and episode.sums == ([], [])


def studied_rows(lesson: Lesson) -> tuple[Floats, Mask]:
    """The readings that health is learnt from, in blocks if they are many; and which were kept."""
    most = max(_LEAST_STUDIED_ROWS, _STUDIED_CELLS // len(lesson.expectations[0].model.stations))
    some = spread_blocks(len(lesson.points), most, blocks=10)
    return lesson.points[some.nonzero()[0]].finite(), lesson.kept[some]


def subject(names: list[str], going: bool) -> str:
    """Such as "Station 'a' has" or "Stations 'a' and 'b'", to go before a past participle."""
    noun, verb = ("Stations", "have") if len(names) > 1 else ("Station", "has")
    return f"{noun} {words.names(names)} {verb}" if going else f"{noun} {words.names(names)}"


def period(episode: Episode, going: bool) -> str:
    start = words.when(episode.start_time, episode.start_row)
    if going:
        return f"since {start}"
    return f"from {start} to {words.when(episode.end_time, episode.end_row)}"
