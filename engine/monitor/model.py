"""What a baseline knows: a Gaussian model of the stations, and their exact relations."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from engine.stats.arrays import Floats, Ints, Mask
from engine.stats.gaussian import precision_of
from engine.stats.limits import HeavyLaw, Law
from engine.stats.tails import Tails, size_ratios

Estimator = Literal["sample", "successive", "pooled", "known", "held out"]
LINK_CEILING = 100.0  # the tolerance of a link is arbitrary, so larger ratios say nothing more


@dataclass(frozen=True, eq=False)
class Calibration:
    """How T² and its terms behaved in rows that were held out of the fit."""

    t2: Tails
    terms: HeavyLaw

    @classmethod
    def of(cls, t2: Floats, terms: Floats, own_t2: Floats, widen: float = 1.0) -> "Calibration":
        return cls(
            Tails.of(widen * t2, widen * own_t2, terms.shape[1]), HeavyLaw.matched(terms, t2)
        )


@dataclass(frozen=True, eq=False)
class Model:
    """The linearly independent stations, in their own units."""

    stations: tuple[str, ...]
    center: Floats
    covariance: Floats
    estimator: Estimator
    rows: float | None  # behind the centre; None if it is known
    dof: float | None  # of the covariance; None if it is known
    simulated: Floats | None = None  # (2, p) limits of reference and new rows, if no law is exact
    calibration: Calibration | None = None

    @cached_property
    def precision(self) -> Floats:
        return precision_of(self.covariance)

    @cached_property
    def scale(self) -> Floats:
        return np.sqrt(np.diag(self.covariance))

    def law(self, *, own: bool, size: int | Ints = 1) -> Law:
        """For a row, or a subgroup of `size` rows; `own` if it was part of the reference."""
        return self.calibration.terms if self.calibration else self.exact_law(own=own, size=size)

    def exact_law(self, *, own: bool, size: int | Ints = 1) -> Law:
        """The same for independent Gaussian rows."""
        if self.rows is None:
            return Law(self.dof)
        share = size / self.rows
        return Law(self.dof, 1 - share if own else 1 + share, own and self.estimator == "sample")

    def limits(self, alpha: float, *, own: bool, size: int = 1) -> Floats:
        """(p,) the T² limit when 1 to p stations are present."""
        if self.simulated is not None:
            return self.simulated[0 if own else 1]
        if self.calibration:
            return self.calibration.t2.limit(alpha, own=own) * size_ratios(len(self.stations))[1:]
        return self.law(own=own, size=size).limit(alpha, np.arange(1, len(self.stations) + 1))


@dataclass(frozen=True, eq=False)
class Links:
    """Stations that were constant, or exact functions of the model's stations, in the reference.

    They add nothing to T², but a row that breaks a link signals.
    """

    stations: tuple[str, ...]
    levels: Floats  # (q,) each one's value when the model's stations are at their centre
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
        """(n, q) each link's error over its tolerance, 0 where unknown; `x` is (n, p + q)."""
        p = len(center)
        error = np.abs(x[:, p:] - self.implied(x[:, :p] - center))
        return np.nan_to_num(np.minimum(error, LINK_CEILING * self.tolerance) / self.tolerance)

    def stand_in(self, x: Floats, center: Floats) -> Floats:
        """(n, p) the model's stations, with a gap filled where a linked station determines it."""
        p = len(center)
        values = x[:, :p]
        gaps: Mask = np.isnan(values)
        if not gaps.any() or not self.slopes.any():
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
        """Such as "'a' + 2 × 'b' − 5"; `names` are the model's stations as they should appear."""
        slopes = self.slopes[i]
        terms = [
            (
                slopes[j],
                names[j]
                if f"{abs(slopes[j]):.4g}" == "1"
                else f"{abs(slopes[j]):.4g} × {names[j]}",
            )
            for j in np.flatnonzero(slopes)
        ]
        constant = self.levels[i] - slopes @ center
        if len(terms) > 6:
            return f"a weighted sum of {len(terms)} other stations"
        if not terms or abs(constant) > self.tolerance[i]:
            terms.append((constant, f"{abs(constant):.{6 if terms else 10}g}"))
        text = " ".join(f"{'−' if sign < 0 else '+'} {term}" for sign, term in terms)
        return text[2:] if text[0] == "+" else "−" + text[2:]
