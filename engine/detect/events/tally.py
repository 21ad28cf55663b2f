"""What is known of one station's part in a fault."""

from dataclasses import dataclass, replace
from enum import IntEnum

import numpy as np

from engine.detect.diagnosis.evidence import Quote
from engine.detect.events.place import Place
from engine.stats.arrays import Floats

ALL = -1  # in place of a station, where none can be blamed
ALARM, DRIFT = "alarm", "drift"
OFF = 3.0  # sd, from which a single reading shows a fault
_HEALTHY = 0.25  # of the size of the readings that are off: the rest are then taken for healthy


class Sum(IntEnum):
    """Positions in an array of sums over rows. A residual is of the values that were judged."""

    READINGS = 0
    RESIDUALS = 1
    SQUARES = 2
    OFF_READINGS = 3  # those beyond OFF
    OFF_RESIDUALS = 4
    RED = 5  # rows out of control that the station accounts for
    ALONE = 6  # those that are out of control by themselves
    ALONE_SQUARES = 7
    STRONG = 8  # rows beyond the drift limit
    SHOWN = 9  # rows that a row check, or that of a run, lays at its door
    SIZES = 10  # of the residuals, where those are of adjusted values
    SIZES_IN_UNITS = 11  # the same, as the readings have them


def sums_of(residuals: Floats, sd: float) -> Floats:
    """(n, len(Sum)) each row's share of the sums of readings; 0 for those that count signals."""
    shares, present = np.zeros((len(residuals), len(Sum)), order="F"), ~np.isnan(residuals)
    r = np.where(present, residuals, 0.0)
    off = np.abs(r) > OFF * sd
    shares[:, : Sum.RED] = np.transpose([present, r, r * r, off, r * off])
    return shares


@dataclass(frozen=True, eq=False)
class Tally:
    station: int  # position in the chart's stations, or ALL
    run: str | None  # the check that found it stuck or silent; None if its readings are off
    start: Place
    end: Place
    quote: Quote | None  # None only if an earlier release raised it
    sd: float  # of a healthy residual
    sums: Floats
    occurrences: int = 1
    peak_row: int = 0
    peak_severity: float = 0.0
    furthest: float = 0.0  # the largest residual, in either direction
    gross: bool = False  # it accounts for a row at twice the limit
    far: bool = False  # it showed more than chance could
    drifted: bool = False  # the drift check saw it
    origin: float = 0.0  # the residual before a jump, which later ones are measured from

    @property
    def mean(self) -> float:
        return float(self.sums[Sum.RESIDUALS] / max(self.sums[Sum.READINGS], 1))

    @property
    def unit(self) -> float:
        """What a residual of 1 comes to in the station's own units."""
        sizes = self.sums[Sum.SIZES]
        return float(self.sums[Sum.SIZES_IN_UNITS] / sizes) if sizes else 1.0

    @property
    def size(self) -> float:
        """The mean residual; for a fault that comes and goes, that of the rows that show it."""
        rows, total = self.sums[Sum.READINGS], self.sums[Sum.RESIDUALS]
        off, off_total = self.sums[Sum.OFF_READINGS], self.sums[Sum.OFF_RESIDUALS]
        if 0 < off < rows and abs(off_total) > abs(total) / 2:
            rest = (total - off_total) / (rows - off)
            if abs(rest) < _HEALTHY * abs(off_total / off):
                return float(off_total / off)
        return self.mean

    @property
    def spread(self) -> float:
        """The root mean square of the residuals."""
        return float(np.sqrt(self.sums[Sum.SQUARES] / max(self.sums[Sum.READINGS], 1)))

    @property
    def scatters(self) -> bool:
        """Whether its readings are off to both sides, so that their mean says little."""
        return self.sums[Sum.READINGS] > 1 and abs(self.size) < self.spread / 2 > self.sd

    @property
    def weight(self) -> float:
        """How much it has shown: the root of the sum of its squared residuals, in sd."""
        return float(np.sqrt(self.sums[Sum.SQUARES]) / self.sd)

    @property
    def persistence(self) -> float:
        """Its rows times the logarithm of its size, so that no few rows outweigh the rest."""
        return float(self.sums[Sum.READINGS] * np.log(np.hypot(1, self.spread / (OFF * self.sd))))

    def joined(self, later: Tally) -> Tally:
        """With the same station's next spell, which has 0 `occurrences` if there was no break."""
        peak = later if later.peak_severity > self.peak_severity else self
        return replace(
            later,
            start=min(self.start, later.start, key=lambda place: place.row),
            quote=self.quote or later.quote,
            sums=self.sums + later.sums,
            occurrences=self.occurrences + later.occurrences,
            peak_row=peak.peak_row,
            peak_severity=peak.peak_severity,
            furthest=max(self.furthest, later.furthest),
            gross=self.gross or later.gross,
            far=self.far or later.far,
            drifted=self.drifted or later.drifted,
        )
