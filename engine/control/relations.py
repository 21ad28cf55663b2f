"""Stations outside T²: each has to stay within a tolerance of a constant, a copy or a sum.

The tolerance is tiny for a relation that was exact in the reference. A station that is judged
alone, such as a sample or a driver, is a constant with the tolerance of its own tail.
"""

from dataclasses import dataclass

import numpy as np

from engine.stats.arrays import Floats
from engine.stats.rounding import decimal_step

UNJUDGED = 1e-6  # the tolerance of a station that an adjustment always leaves at 0
_CEILING = 100.0  # the tolerance is arbitrary, so a larger ratio to it says nothing more
_EXACT = 1e-6  # of a constant, by which it may be off
_FINE = 0.02  # of a constant: a row whose last decimal is worth more was not merely rounded
_MOST_TERMS = 6  # that a formula spells out


@dataclass(frozen=True, eq=False)
class Relations:
    """q dependent stations, each a linear function of a model's p independent ones.

    Readings `x` have the independent stations first, then these.
    """

    stations: tuple[str, ...]
    levels: Floats  # (q,) each one's value when the independent stations are at their centre
    slopes: Floats  # (q, p)
    tolerance: Floats  # (q,)

    def implied(self, d: Floats) -> Floats:
        """(n, q) from deviations (n, p); NaN where a station that counts is missing."""
        implied = np.tile(self.levels, (len(d), 1))
        for i, slopes in enumerate(self.slopes):
            for j in np.flatnonzero(slopes):
                implied[:, i] += slopes[j] * d[:, j]
        return implied

    def strain(self, x: Floats, center: Floats) -> Floats:
        """(n, q) each relation's error over its tolerance; 0 where that is unknown."""
        p = len(center)
        error = np.abs(x[:, p:] - self.implied(x[:, :p] - center))
        strain = np.nan_to_num(np.minimum(error, _CEILING * self.tolerance) / self.tolerance)
        for i in np.flatnonzero((strain > 1).any(axis=0)).tolist():
            rows = np.flatnonzero(strain[:, i] > 1)
            strain[rows[error[rows, i] <= self._rounding(i, x[rows])], i] = 1.0
        return strain

    def is_exact(self, i: int) -> bool:
        """Whether relation i held in every row of the reference, and not just roughly."""
        return bool(self.slopes[i].any() or self.tolerance[i] <= exact_tolerance(self.levels[i]))

    def _rounding(self, i: int, x: Floats) -> Floats:
        """(n,) the most that writing these rows with so few decimals can put relation i out by."""
        members = np.flatnonzero(self.slopes[i])
        step = decimal_step(x[:, [*members, len(self.slopes[i]) + i]])
        # A relation's tolerance is a thousandth of its station's sd.
        finest = 200 * self.tolerance[i] if members.size else _FINE * abs(self.levels[i])
        allowed = (step <= finest) & self.is_exact(i)
        return allowed * (step / 2 * (1 + np.abs(self.slopes[i]).sum()) + self.tolerance[i])

    def stand_in(self, x: Floats, center: Floats) -> Floats:
        """(n, p) the independent stations, with a gap filled where a relation determines it."""
        p = len(center)
        values = x[:, :p]
        if not self.slopes.any() or not np.isnan(values).any():
            return values
        values = values.copy()
        for i, slopes in enumerate(self.slopes):
            members = np.flatnonzero(slopes)
            rows = np.flatnonzero(np.isnan(values[:, members]).sum(axis=1) == 1)
            if rows.size:
                d = values[np.ix_(rows, members)] - center[members]
                gap = members[np.isnan(d).argmax(axis=1)]
                rest = self.levels[i] + np.nansum(d * slopes[members], axis=1)
                values[rows, gap] = center[gap] + (x[rows, p + i] - rest) / slopes[gap]
        return values

    def formula(self, i: int, names: list[str], center: Floats) -> str:
        """Relation i as text, such as "'a' + 2 × 'b' − 5", in terms of the stations' `names`."""
        slopes, terms = self.slopes[i], []
        for j in np.flatnonzero(slopes):
            factor = f"{abs(slopes[j]):.4g}"
            terms.append((slopes[j], names[j] if factor == "1" else f"{factor} × {names[j]}"))
        if len(terms) > _MOST_TERMS:
            return f"a weighted sum of {len(terms)} other stations"
        constant = self.levels[i] - slopes @ center
        if not terms or abs(constant) > self.tolerance[i]:
            terms.append((constant, f"{abs(constant):.{6 if terms else 10}g}"))
        (sign, first), *rest = terms
        text = f"−{first}" if sign < 0 else first
        return text + "".join(f" {'−' if sign < 0 else '+'} {term}" for sign, term in rest)


def exact_tolerance(level: float) -> float:
    """Of a station that was constant at that level."""
    return max(_EXACT * abs(level), 1e-12)


NO_RELATIONS = Relations((), np.empty(0), np.empty(0), np.empty(0))
