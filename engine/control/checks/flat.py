"""A station that repeats one value for far longer than it ever did in the reference."""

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

_LEAST_ROWS = 15
_TIMES_LONGEST = 4
_NEVER = 1e18  # rows; a station that was constant in the reference is never called flat


class _Fitted(Record, frozen=True):
    rows: Floats


@dataclass(frozen=True, eq=False)
class Flat(StationCheck):
    """It remembers each station's `last` reading."""

    name = "flat"
    title = "Stuck"
    meaning = "A flat station repeats one value for far longer than usual."
    Fitted = _Fitted

    rows: Floats  # (p + q,) of one value, that make an event

    @classmethod
    def fit(cls, lesson: Lesson, share: float, setting: float | None) -> Self:
        rows = [_too_long(column[~np.isnan(column)]) for column in studied_rows(lesson)[0].T]
        return cls(lesson.expectations[0], share, lesson.alpha, np.array(rows, dtype=float))

    def start(self) -> Memory:
        return {"last": np.full(len(self.rows), np.nan)}

    def limits_at(self, alpha: float, *, phase_one: bool, size: int) -> Floats:
        return self.rows

    def needed(self, station: int) -> float:
        return self.limits()[station] - 1  # the first row of a value is no repeat

    def signs(self, x: Floats, memory: Memory) -> tuple[list[Sign], Memory]:
        signs, last = [], memory["last"].copy()
        for j, column in enumerate(np.asfortranarray(x).T):
            held, absent = np.append(last[j], column), np.isnan(column)
            if absent.any():  # a gap holds the value before it
                held = held[np.maximum.accumulate(np.append(0, ~absent * np.arange(1, len(held))))]
            same, last[j] = column == held[:-1], held[-1]
            if self.rows[j] < _NEVER and (same.any() or absent.any()):
                signs.append(Sign(j, 0, same | absent, same, values=held[1:]))
        return signs, {"last": last}

    def sentence(self, episode: Episode, names: list[str], unit: str, going: bool) -> str:
        value = f"{episode.total / episode.strong:.7g}{unit}" if len(names) == 1 else "one value"
        return (
            f"{subject(names, going)} stayed at {value} {period(episode, going)}, far longer than "
            "ever in the reference."
        )

    def validate(self) -> None:
        for rows in (self.rows, self.limits()):
            require_array(rows - 1, len(self.model.watched), positive=True)


def _too_long(readings: Floats) -> float:
    longest = 1 + run_lengths(np.diff(readings) == 0).max(initial=0)
    return max(_LEAST_ROWS, _TIMES_LONGEST * longest) if longest < len(readings) else _NEVER
