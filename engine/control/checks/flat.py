"""A station that repeats one value for far longer than it ever did in the reference."""

from dataclasses import dataclass

import numpy as np

from engine.control.checks.long_run import NEVER, LongRun, Sign
from engine.control.kinds import ANGLE, MEASURED
from engine.control.part import Memory
from engine.stats.arrays import Floats
from engine.stats.series.order import run_lengths

_LEAST_ROWS = 15
_TIMES_LONGEST = 4


@dataclass(frozen=True, eq=False)
class Flat(LongRun):
    """It remembers each station's `last` reading."""

    name = "flat"
    title = "Stuck"
    meaning = "A flat station repeats one value for far longer than usual."
    misleads = True

    @staticmethod
    def too_long(column: Floats, kind: str) -> float:
        if kind not in (MEASURED, ANGLE):  # the others keep a value for as long as they like
            return NEVER
        readings = column[~np.isnan(column)]
        longest = 1 + run_lengths(np.diff(readings) == 0).max(initial=0)
        return max(_LEAST_ROWS, _TIMES_LONGEST * longest) if longest < len(readings) else NEVER

    def start(self) -> Memory:
        return {"last": np.full(len(self.rows), np.nan)}

    def needed(self, station: int) -> float:
        return self.limits()[station] - 1  # the first row of a value is no repeat

    def signs(self, x: Floats, memory: Memory) -> tuple[list[Sign], Memory]:
        signs, last = [], memory["last"].copy()
        for j, column in enumerate(np.asfortranarray(x).T):
            held, absent = np.append(last[j], column), np.isnan(column)
            if absent.any():  # a gap holds the value before it
                held = held[np.maximum.accumulate(np.append(0, ~absent * np.arange(1, len(held))))]
            same, last[j] = column == held[:-1], held[-1]
            if self.rows[j] < NEVER and (same.any() or absent.any()):
                signs.append(Sign(j, same | absent, same))
        return signs, {"last": last}

    def finding(self, value: str, when: str) -> str:
        return f"stayed at {value} {when}, far longer than ever in the reference"
