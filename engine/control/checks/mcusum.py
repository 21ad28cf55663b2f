"""Crosier's (1988) MCUSUM: the length of a running sum of the residuals.

Each row is added to the sum, which is then shortened by the allowance k. The statistic is its
Mahalanobis length, not squared. A shift of about 2k is found soonest.
"""

import math
from dataclasses import dataclass

import numpy as np

from engine.control.checks.accumulating import Accumulated, Accumulating
from engine.stats.arrays import Floats
from engine.stats.gaussian.whitened import Whitened

# Times the limit. Crosier restarts the sum by hand after a signal. Left alone, it would grow for
# as long as a fault lasts, and keep the alarm open for many times as long after the repair.
_LONGEST_CARRIED = 2.0


@dataclass(frozen=True, eq=False)
class Mcusum(Accumulating):
    name = "mcusum"
    title = "MCUSUM"
    meaning = "MCUSUM sums the rows, so it finds the smallest lasting shifts in the end."
    setting_name = "allowance"
    setting_range = (0.1, 5.0)

    @classmethod
    def usual_setting(cls, p: int) -> float:
        return 0.5

    def accumulate(self, rows: Whitened, carried: Floats) -> Accumulated:
        sums, lengths = np.empty(rows.values.shape), np.empty(len(rows.values))
        longest, total = _LONGEST_CARRIED * self.limits()[-1], carried
        for t, row in enumerate(rows.values):
            total = total + row
            length = math.sqrt(total.dot(total))
            lengths[t] = shortened = max(length - self.setting, 0.0)
            total *= min(shortened, longest) / length if shortened else 0.0
            sums[t] = total
        return Accumulated(lengths, rows.by_station(sums), total)
