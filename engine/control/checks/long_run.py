"""The base of checks for a state of a station that lasts far more rows than is usual for it."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Self

import numpy as np

from engine.control.checks.check import Lesson
from engine.control.checks.station_check import StationCheck, studied_rows
from engine.stats.arrays import Floats
from engine.stored.records import Record, require_array


class _Fitted(Record, frozen=True):
    rows: Floats


@dataclass(frozen=True, eq=False)
class LongRun(StationCheck):
    Fitted = _Fitted

    rows: Floats  # (p + q,) in that state, that make an event

    @staticmethod
    @abstractmethod
    def too_long(column: Floats) -> float:
        """How many rows make an event, for a station with these readings in the reference."""

    @classmethod
    def fit(cls, lesson: Lesson, share: float, setting: float | None) -> Self:
        rows = np.array([cls.too_long(column) for column in studied_rows(lesson)[0].T], dtype=float)
        return cls(lesson.expectations[0], share, lesson.alpha, rows)

    def limits_at(self, alpha: float, *, phase_one: bool, size: int) -> Floats:
        return self.rows

    def validate(self) -> None:
        for rows in (self.rows, self.limits()):
            require_array(rows - 1, len(self.model.watched), positive=True)
