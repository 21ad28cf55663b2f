"""A station that sends no readings for far longer than its usual gaps."""

from dataclasses import dataclass

import numpy as np

from engine.control.checks.long_run import LongRun
from engine.control.checks.station_check import (
    Episode,
    Sign,
    period,
    subject,
)
from engine.control.part import Memory
from engine.stats.arrays import Floats
from engine.stats.series.order import run_lengths

_LEAST_ROWS = 5
_TIMES_USUAL = 5  # the usual gap is the 90% point of those in the reference
_LEAST_GAPS = 5  # with fewer, gaps are accidents rather than the station's habit


@dataclass(frozen=True, eq=False)
class Dropout(LongRun):
    name = "dropout"
    title = "No readings"
    meaning = "A dropout is a station that is silent for far longer than usual."

    @staticmethod
    def too_long(column: Floats) -> float:
        gaps = run_lengths(np.isnan(column))
        usual = float(np.quantile(gaps, 0.9)) if len(gaps) >= _LEAST_GAPS else 0.0
        return max(_LEAST_ROWS, _TIMES_USUAL * usual)

    def needed(self, station: int) -> float:
        return self.limits()[station]

    def signs(self, x: Floats, memory: Memory) -> tuple[list[Sign], Memory]:
        absent = np.isnan(x)
        stations = np.flatnonzero(absent.any(axis=0)).tolist()
        return [Sign(j, 0, absent[:, j], absent[:, j]) for j in stations], memory

    def sentence(self, episode: Episode, names: list[str], unit: str, going: bool) -> str:
        return f"{subject(names, going)} sent no readings {period(episode, going)}."
