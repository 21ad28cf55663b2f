"""A station that repeats one value for far longer than it ever did in the reference."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from engine.control.checks.check import Lesson
from engine.control.checks.long_run import NEVER, LongRun, Sign
from engine.control.kinds import ANGLE, MEASURED
from engine.control.part import Memory
from engine.stats.arrays import Floats, Mask
from engine.stats.rounding import MOST_DECIMALS, is_uneven
from engine.stats.series.order import run_lengths
from engine.stored.records import Record, require_array

_LEAST_ROWS = 15
_TIMES_LONGEST = 4
_ROUND_ONES = 4  # new values in a row; with another decimal, that happens once in 10,000 times


class _Fitted(Record, frozen=True):
    rows: Floats
    coarse: Floats | None = None


@dataclass(frozen=True, eq=False)
class Flat(LongRun):
    """It remembers each station's `last` reading, and how many new ones in a row were `round`."""

    name = "flat"
    title = "Stuck"
    meaning = "A flat station repeats one value for far longer than usual."
    Fitted = _Fitted
    misleads = True

    # (p + q,) the last decimal at which rounding alone makes a station repeat for too long; else 0
    coarse: Floats | None = None

    @classmethod
    def fit(cls, lesson: Lesson, share: float, setting: float | None) -> Self:
        found = super().fit(lesson, share, setting)
        columns = zip(lesson.studied[0].readings().T, found.rows, strict=True)
        return replace(found, coarse=np.array([_too_coarse(*one) for one in columns]))

    @staticmethod
    def too_long(column: Floats, kind: str) -> float:
        if kind not in (MEASURED, ANGLE):  # the others keep a value for as long as they like
            return NEVER
        readings = column[~np.isnan(column)]
        longest = _longest(readings)
        return max(_LEAST_ROWS, _TIMES_LONGEST * longest) if longest < len(readings) else NEVER

    def start(self) -> Memory:
        last = {"last": np.full(len(self.rows), np.nan)}
        return last if self.coarse is None else last | {"round": np.zeros(len(self.rows))}

    def needed(self, station: int) -> float:
        return self.limits()[station] - 1  # the first row of a value is no repeat

    def signs(self, x: Floats, memory: Memory) -> tuple[list[Sign], Memory]:
        signs, after = [], {name: values.copy() for name, values in memory.items()}
        last = after["last"]
        for j, column in enumerate(np.asfortranarray(x).T):
            held, absent = np.append(last[j], column), np.isnan(column)
            if absent.any():  # a gap holds the value before it
                held = held[np.maximum.accumulate(np.append(0, ~absent * np.arange(1, len(held))))]
            same, last[j] = column == held[:-1], held[-1]
            rounded = np.zeros(len(column), dtype=bool)
            if self.coarse is not None and self.coarse[j]:
                counts = _round_ones(column, ~(same | absent), self.coarse[j], after["round"][j])
                rounded, after["round"][j] = counts >= _ROUND_ONES, counts[-1]
            if self.rows[j] < NEVER and (same.any() or absent.any()):
                signs.append(Sign(j, same | absent, same & ~rounded))
        return signs, after

    def finding(self, value: str, when: str) -> str:
        return f"stayed at {value} {when}, far longer than ever in the reference"

    def validate(self) -> None:
        super().validate()
        if self.coarse is not None:
            require_array(self.coarse, len(self.rows))


def _longest(readings: Floats) -> int:
    return 1 + int(run_lengths(np.diff(readings) == 0).max(initial=0))


def _too_coarse(column: Floats, rows: float) -> float:
    """The finest of 1, 0.1 ... at which these readings repeat for half of that many `rows`."""
    readings, step = column[~np.isnan(column)], 0.0
    for decimals in range(MOST_DECIMALS + 1):
        if 2 * _longest(readings.round(decimals)) <= rows:
            break
        step = 10.0**-decimals
    return step


def _round_ones(column: Floats, new: Mask, step: float, before: float) -> Floats:
    """In each row, how many `new` values in a row have been multiples of `step`."""
    counts = np.cumsum(new)
    fine = new & is_uneven(column / step)
    return counts - np.maximum.accumulate(np.where(fine, counts, -before))
