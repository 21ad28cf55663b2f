"""Exact relations: stations that were constant, copies or sums of others in the reference."""

from dataclasses import dataclass

import numpy as np

from engine.stats.arrays import Floats

_CEILING = 100.0  # the tolerance is arbitrary, so a larger ratio to it says nothing more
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
        return np.nan_to_num(np.minimum(error, _CEILING * self.tolerance) / self.tolerance)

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


NO_RELATIONS = Relations((), np.empty(0), np.empty(0), np.empty(0))
