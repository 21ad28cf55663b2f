"""A station that sends no readings for far longer than its usual gaps."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from engine.control.checks.check import Lesson
from engine.control.checks.station_check import (
    Episode,
    Sign,
    StationCheck,
    period,
    studied_rows,
    subject,
)
from engine.control.part import Memory
from engine.stats.arrays import Floats
from engine.stats.series.order import run_lengths
from engine.stored.records import Record, require_array

_LEAST_ROWS = 5
_TIMES_USUAL = 5  # the usual gap is the 90% point of those in the reference
_LEAST_GAPS = 5  # with fewer, gaps are accidents rather than the station's habit


class _Fitted(Record, frozen=True):
    rows: Floats


@dataclass(frozen=True, eq=False)
class Dropout(StationCheck):
    name = "dropout"
    title = "No readings"
    meaning = "A dropout is a station that is silent for far longer than usual."
    Fitted = _Fitted

    rows: Floats  # (p + q,) without a reading, that make an event

    @classmethod
    def fit(cls, lesson: Lesson, share: float, setting: float | None) -> Self:
        every = [run_lengths(np.isnan(column)) for column in studied_rows(lesson)[0].T]
        usual = [np.quantile(gaps, 0.9) if len(gaps) >= _LEAST_GAPS else 0.0 for gaps in every]
        rows = np.maximum(_LEAST_ROWS, _TIMES_USUAL * np.array(usual))
        return cls(lesson.expectations[0], share, lesson.alpha, rows)

    def limits_at(self, alpha: float, *, phase_one: bool, size: int) -> Floats:
        return self.rows

    def needed(self, station: int) -> float:
        return self.limits()[station]

    def signs(self, x: Floats, memory: Memory) -> tuple[list[Sign], Memory]:
        absent = np.isnan(x)
        stations = np.flatnonzero(absent.any(axis=0)).tolist()
        return [Sign(j, 0, absent[:, j], absent[:, j]) for j in stations], memory

    def sentence(self, episode: Episode, names: list[str], unit: str, going: bool) -> str:
        return f"{subject(names, going)} sent no readings {period(episode, going)}."

    def validate(self) -> None:
        for rows in (self.rows, self.limits()):
            require_array(rows - 1, len(self.model.watched), positive=True)
