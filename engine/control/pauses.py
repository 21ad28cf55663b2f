"""How the reference's rows were spaced in time, to tell a gap from a night or a weekend."""

from dataclasses import dataclass

import numpy as np

from engine.reading.time.ordering import typical_step
from engine.reading.time.times import DAY
from engine.stats.arrays import Ints

LONG_STEP = 5  # times the usual step, as for a live source that has fallen silent
_ALIKE = 1.25  # pauses within this factor of each other are the same pause
_HABIT = 10 * DAY  # a habit comes at least this often; a weekend does, whatever the ends cut off


@dataclass(frozen=True)
class Pauses:
    """Times are in microseconds."""

    step: int  # the usual one between rows
    habitual: tuple[int, ...] = ()  # the lengths of pauses that kept coming, in order

    @classmethod
    def of(cls, rows: Ints, times: Ints) -> Pauses | None:
        """From the times of those rows of a reference; None if they show no step."""
        steps = np.diff(times)[np.diff(rows) == 1]
        if not (step := typical_step(np.cumsum(np.append(0, steps)))):
            return None
        long = np.sort(steps[steps > LONG_STEP * step])
        alike = long.searchsorted(long * _ALIKE, "right") - long.searchsorted(long / _ALIKE)
        habitual = long[alike >= max(2, steps.sum() / max(_HABIT, 100 * step))]
        # One for each few percent of length is enough.
        return cls(step, tuple(habitual[np.unique(np.log(habitual) // 0.05, True)[1]].tolist()))

    def unusual(self, steps: Ints) -> Ints:
        """The positions of those steps between rows that are gaps."""
        at, usual = np.flatnonzero(steps > LONG_STEP * self.step), np.array(self.habitual)
        alike = usual.searchsorted(steps[at] * _ALIKE, "right") - usual.searchsorted(
            steps[at] / _ALIKE
        )
        return at[alike == 0]
