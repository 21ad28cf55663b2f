"""A station that sends no readings for far longer than its usual gaps."""

from dataclasses import dataclass

import numpy as np

from engine.control.checks.long_run import NEVER, LongRun, Sign
from engine.control.part import Memory
from engine.stats.arrays import Floats
from engine.stats.series.order import run_lengths

_LEAST_ROWS = 5
_TIMES_USUAL = 5  # the usual gap is the 90% point of those in the reference
_LEAST_GAPS = 5  # with fewer, gaps are accidents rather than the station's habit
_OFTEN = 0.25  # of the rows; gaps that fill so many are a habit at once, as nights are


@dataclass(frozen=True, eq=False)
class Dropout(LongRun):
    name = "dropout"
    title = "No readings"
    meaning = "A dropout is a station that is silent for far longer than usual."
    misleads = False

    @staticmethod
    def too_long(column: Floats, kind: str) -> float:
        if np.isnan(column).all():  # it has yet to start
            return NEVER
        gaps = run_lengths(np.isnan(column))
        habitual = len(gaps) >= _LEAST_GAPS or (len(gaps) > 1 and gaps.sum() > _OFTEN * len(column))
        usual = float(np.quantile(gaps, 0.9)) if habitual else 0.0
        return max(_LEAST_ROWS, _TIMES_USUAL * usual)

    def signs(self, x: Floats, memory: Memory) -> tuple[list[Sign], Memory]:
        absent = np.isnan(x)
        stations = np.flatnonzero(absent.any(axis=0)).tolist()
        return [Sign(j, absent[:, j], absent[:, j]) for j in stations], memory

    def finding(self, value: str, when: str) -> str:
        return f"sent no readings {when}"
