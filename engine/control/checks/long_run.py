"""The base of checks for a state of a station that lasts far more rows than is usual for it."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from engine.control.checks.check import Lesson
from engine.control.checks.station_check import StationCheck
from engine.control.part import Memory
from engine.stats.arrays import Floats, Mask
from engine.stored.records import Record, require_array

NEVER = 1e18  # rows


@dataclass(frozen=True)
class Sign:
    """One station's state, over the rows of a batch."""

    station: int  # position in the chart's stations
    on: Mask  # rows that a run may start on, and goes on through
    strong: Mask  # rows that count towards making it an event


class _Fitted(Record, frozen=True):
    rows: Floats


@dataclass(frozen=True, eq=False)
class LongRun(StationCheck):
    Fitted: ClassVar[type[Record]] = _Fitted
    # Whether the station gives readings in that state. They are then wrong, and the row checks may
    # see the same fault.
    misleads: ClassVar[bool]
    is_fault: ClassVar[bool] = True  # else its events are for information, and need no attention

    rows: Floats  # (p + q,) in that state, that make an event

    @staticmethod
    def too_long(column: Floats, kind: str) -> float:
        """How many rows make an event, for a `kind` of station with these reference readings."""
        raise NotImplementedError

    @abstractmethod
    def signs(self, x: Floats, memory: Memory) -> tuple[list[Sign], Memory]:
        """The signs in one or more rows of readings (n, p + q), and its memory after them."""

    @abstractmethod
    def finding(self, value: str, when: str) -> str:
        """What follows "Station 'a' has", for one that last read `value`, in the period `when`."""

    def needed(self, station: int) -> float:
        """How many strong rows make an event."""
        return self.limits()[station]

    @classmethod
    def fit(cls, lesson: Lesson, share: float, setting: float | None) -> Self:
        columns = zip(lesson.studied[0].readings().T, lesson.kinds, strict=True)
        rows = np.array([cls.too_long(column, kind) for column, kind in columns], dtype=float)
        return cls(lesson.expectations[0], share, lesson.alpha, rows)

    def limits_at(self, alpha: float, *, phase_one: bool, size: int) -> Floats:
        return self.rows

    def validate(self) -> None:
        for rows in (self.rows, self.limits()):
            require_array(rows - 1, len(self.model.watched), positive=True)
