"""MEWMA (Lowry, Woodall, Champ and Rigdon 1992): the T² of the residuals' moving average."""

from dataclasses import dataclass

from engine.control.checks.accumulating import Accumulated, Accumulating
from engine.stats.arrays import Floats
from engine.stats.gaussian.whitened import Whitened
from engine.stats.series import mewma
from engine.stats.series.smoothing import smooth


@dataclass(frozen=True, eq=False)
class Mewma(Accumulating):
    name = "mewma"
    title = "MEWMA"
    meaning = "MEWMA averages recent rows, so it finds a small lasting shift sooner."
    setting_name = "weight"
    setting_range = (0.02, 0.9)  # a smaller weight would not settle within a simulated run

    @classmethod
    def usual_setting(cls, p: int) -> float:
        return mewma.USUAL_WEIGHT

    def accumulate(self, rows: Whitened, carried: Floats) -> Accumulated:
        average = smooth(rows.values, self.setting, carried)
        values = mewma.statistic(average, self.setting, exact_start=False)
        return Accumulated(values, rows.by_station(average), average[-1])
