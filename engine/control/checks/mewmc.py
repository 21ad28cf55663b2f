"""MEWMC (Hawkins and Maboudou-Tchao 2008): how far the moving covariance is from the usual one."""

from dataclasses import dataclass

import numpy as np

from engine.control.checks.accumulating import Accumulated, Accumulating
from engine.control.part import Memory
from engine.stats.arrays import Floats
from engine.stats.gaussian.whitened import Whitened
from engine.stats.series import dispersion
from engine.stats.series.smoothing import smooth


@dataclass(frozen=True, eq=False)
class Mewmc(Accumulating):
    """It carries each station's moving variance given the others, then the moving covariance."""

    name = "mewmc"
    title = "MEWMC"
    meaning = "MEWMC follows the covariance. A shift of the mean moves it too."
    setting_name = "weight"
    setting_range = (0.01, 0.5)  # past a half, the moving covariance is all but singular
    most_stations = dispersion.MOST_STATIONS
    findings = (
        "has been following the other stations more closely than usual",
        "has been straying from the other stations more than usual",
    )

    @classmethod
    def usual_setting(cls, p: int) -> float:
        return dispersion.usual_weight(p)

    def start(self) -> Memory:
        p = len(self.model.stations)
        return {"carried": np.append(np.ones(p), dispersion.unit_covariance(p))}

    def accumulate(self, rows: Whitened, carried: Floats) -> Accumulated:
        p = rows.values.shape[1]
        values, covariance = dispersion.mewmc(rows, self.setting, carried[p:])
        squares = np.where(rows.missing, np.nan, rows.by_station(rows.values) ** 2)
        variances = smooth(squares, self.setting, carried[:p])
        # The statistic of one station alone, signed by whether its variance grew.
        alone = variances - np.log(np.maximum(variances, 1e-300)) - 1
        leaning = np.sign(variances - 1) * alone
        return Accumulated(values, leaning, np.append(variances[-1], covariance))
