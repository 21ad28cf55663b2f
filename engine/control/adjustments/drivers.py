"""Drivers: their effects are taken out of the other stations, and their own jumps judged."""

from dataclasses import astuple, dataclass
from functools import partial
from typing import Annotated

import msgspec
import numpy as np

from engine.control.adjustments.adjustment import Adjusted, Adjustment, lately, nothing_lately
from engine.control.adjustments.bias import Bias
from engine.control.model import Model
from engine.control.part import Memory
from engine.control.points import Points
from engine.stats.arrays import Floats, Ints, Mask
from engine.stats.gaussian.ill_fitting import ill_fitting
from engine.stats.robust.curves import Basis, trailing
from engine.stats.series.habits import wrapped
from engine.stored.records import Count, Number, Positive, Record, require, require_array

LAGS = 3  # the median of so many readings is not moved by a spike
NEVER = 1e100  # the limit of a driver that may jump as it likes
_ABSENT = 2.0  # sd of a driver that explains nothing, for which the others get room
_TELLING = 2.0  # a logarithm of odds; about what one station gives by being 4 sd off, not 1
_CEILING = 5.5  # robust sd about its curve, past which a driven station is off however often it is


def steps(x: Floats, earlier: Floats, angles: Mask) -> Floats:
    """(n, k) each driver's step from the median of the readings before it (LAGS, n, k)."""
    moves = x - earlier
    return np.median(np.where(angles, wrapped(moves), moves), axis=0)


@dataclass(frozen=True, eq=False)
class Curve:
    """One station as a function of the drivers."""

    station: str
    weights: Floats  # (m,) of the basis functions, less their means
    level: float  # where each of those is at its mean
    bounds: Floats  # (2,) of what the station can read
    spreads: Floats  # (2, b) the sd about the curve, at some of its values
    typical: float  # the sd that the adjusted values have throughout
    effects: Floats  # (k,) the sd of each driver's part in it
    span: float  # rows, of the moving average by which the station trails it; 1 if it does not


class _CurveRecord(Record, frozen=True):
    station: str
    weights: Floats
    level: Number
    bounds: Floats
    spreads: Floats
    typical: Positive
    effects: Floats
    span: Annotated[float, msgspec.Meta(ge=1, le=1e6)]


class _BasisRecord(Record, frozen=True):
    angles: Mask
    lows: Floats
    spans: Floats
    bends: list[Floats]


class _Fitted(Record, frozen=True):
    stations: tuple[str, ...]
    basis: _BasisRecord
    means: Floats
    curves: list[_CurveRecord]
    jumps: Floats
    moving: Mask
    gap: Count | None


@dataclass(frozen=True, eq=False)
class Drivers(Adjustment):
    """Its stations are the k drivers, then those of the `curves`.

    A driver that is missing, has just jumped or is stuck explains nothing, and the stations that
    it drives are given that much more room. So are they where it is outside its old range. After a
    jump that they do not follow, the driver is taken to be biased by that much until they do.
    """

    name = "drivers"
    Fitted = _Fitted

    basis: Basis
    means: Floats  # (m,) of its functions in the reference
    curves: list[Curve]
    jumps: Floats  # (k,) the limit of each driver's `steps`
    moving: Mask  # (k,) those that never kept one value for more than LAGS rows
    gap: int | None  # microseconds between rows, past which a step says nothing

    @property
    def remembered_rows(self) -> float:  # type: ignore[override]
        lasting = (self.jumps < NEVER).any() or any(curve.span > 1 for curve in self.curves)
        return np.inf if lasting else LAGS

    @property
    def drivers(self) -> tuple[str, ...]:
        return self.stations[: len(self.jumps)]

    @property
    def limits(self) -> dict[str, float]:
        """The `jumps` by driver."""
        return dict(zip(self.drivers, self.jumps.tolist(), strict=True))

    @property
    def ceilings(self) -> dict[str, float]:
        """By driven station: the widest that a limit of its residual may be."""
        return {curve.station: _CEILING * curve.typical for curve in self.curves}

    def start(self) -> Memory:
        k = len(self.jumps)
        return nothing_lately(LAGS, k) | {
            "jumping": np.zeros(k),
            "biases": np.zeros((k, 3)),
            "expected": np.full(len(self.curves), np.nan),
        }

    def accepts(self, memory: Memory) -> bool:
        return super().accepts(memory) and not (
            np.isnan(memory["last"][0]) or np.isnan(memory["biases"]).any()
        )

    def adjusted(self, points: Points, at: Ints, memory: Memory) -> Adjusted:
        x, driven = np.hsplit(points.finite()[:, at], [len(self.jumps)])
        earlier, after = lately(x, points, self.gap, memory)
        step = steps(x, earlier, self.basis.angles)
        stuck, jumping = self.moving & (earlier == x).all(axis=0), np.abs(step) > self.jumps
        suspected, biased, after["biases"] = self._biases(x, driven, step, jumping, memory)
        after["jumping"] = jumping[-1].astype(float)

        # A jump that undoes the last one is the end of a fault, and no new one.
        returns = jumping & ~biased & (np.abs(suspected + step) < self.jumps)
        step, bias = np.where(returns, suspected + step, step), suspected * biased
        errors = np.where(biased & ~jumping, bias, np.nan_to_num(step) * (self.jumps < NEVER))
        trusted = np.where(stuck | (jumping & ~returns), np.nan, x - bias)
        # The size of a bias is as unsure as one step is. A driver's range is about four of its sd.
        doubt = np.where(biased, 4 * self.jumps / self.basis.spans, 0.0)

        # The very first row may find a station on its way.
        before = np.where(np.isnan(memory["expected"]), driven[0], memory["expected"])
        expected, spreads = self._with_lags(*self._expected(trusted, doubt), before)
        after["expected"] = expected[-1].copy()
        gains = spreads / [curve.typical for curve in self.curves]
        shifts = np.hstack([x - errors, expected - gains * [curve.level for curve in self.curves]])
        return Adjusted(points.adjusted(at, shifts, np.hstack([np.ones(x.shape), gains])), after)

    def _with_lags(self, settled: Floats, spreads: Floats, before: Floats) -> tuple[Floats, Floats]:
        """What `_expected` gives, for stations that take time to get there from `before`."""
        expected, spreads = settled.copy(), spreads.copy()
        for c, curve in enumerate(self.curves):
            if curve.span > 1:
                expected[:, c], room = trailing(settled[:, c], curve.span, before[c])
                spreads[:, c] = np.hypot(spreads[:, c], room)
        return expected, spreads

    def _expected(self, drivers: Floats, doubt: Floats | float) -> tuple[Floats, Floats]:
        """(n, curves) what the driven stations should settle at, and their sd about that.

        The `drivers` (n, k) are in `doubt` by so many of their sd, and more if beyond their range.
        """
        features = np.nan_to_num(self.basis.values(drivers)[0] - self.means, posinf=0, neginf=0)
        doubt = np.where(
            np.isnan(drivers), _ABSENT, np.minimum(self.basis.beyond(drivers) + doubt, 1e6)
        )
        expected, spreads = np.empty((2, len(self.curves), len(drivers)))
        for c, curve in enumerate(self.curves):
            expected[c] = np.clip(curve.level + np.vecdot(features, curve.weights), *curve.bounds)
            room = np.linalg.norm(doubt * curve.effects, axis=1)
            spreads[c] = np.hypot(np.interp(expected[c], *curve.spreads), room)
        return expected.T, spreads.T

    def _biases(
        self, x: Floats, driven: Floats, step: Floats, jumping: Mask, memory: Memory
    ) -> tuple[Floats, Mask, Floats]:
        """`Bias.course` of each of the drivers `x` (n, k), with the last as rows of numbers."""

        def misfit(rows: slice, drivers: Floats) -> Floats:
            """Minus the logarithm of a Cauchy likelihood, which no one station can sway."""
            expected, spreads = self._expected(drivers, 0.0)
            errors = np.log(np.hypot(spreads, driven[rows] - expected))
            return np.ascontiguousarray(np.nan_to_num(2 * errors - np.log(spreads))).sum(axis=1)

        def votes(k: int, rows: slice, size: float) -> Ints:
            righted = x[rows] - size * (np.arange(x.shape[1]) == k)
            gain = misfit(rows, x[rows]) - misfit(rows, righted)
            return (gain > _TELLING).astype(np.int64) - (gain < -_TELLING)

        begins = jumping & ~np.vstack([memory["jumping"] > 0, jumping[:-1]])
        courses = [
            Bias(*before).course(step[:, k], begins[:, k], partial(votes, k))
            for k, before in enumerate(memory["biases"].tolist())
        ]
        sizes, shown, last = zip(*courses, strict=True)
        return np.transpose(sizes), np.transpose(shown), np.array(list(map(astuple, last)))

    def implies(self, station: str) -> str | None:
        if station in self.drivers:
            return "its last readings imply"
        return "the drivers imply" if station in self.stations else None

    def tied_to(self, driver: str, usual: Model) -> list[str]:
        """Room is enough for a station alone, but not for one that others pin down, as the terms
        of a sum do: the part of a missing driver in it breaks that tie.
        """
        p = len(usual.stations)
        effects, gains = np.zeros(p), np.ones(p)
        for curve, effect in zip(
            self.curves, self._effects_of(self.drivers.index(driver)), strict=True
        ):
            if curve.station in usual.stations:
                j = usual.stations.index(curve.station)
                effects[j], gains[j] = effect, np.hypot(1, _ABSENT * effect / curve.typical)
        actual = (usual.covariance + np.outer(effects, effects)) / np.outer(gains, gains)
        return [usual.stations[j] for j in ill_fitting(usual.covariance, actual, effects != 0)]

    def _effects_of(self, k: int) -> Floats:
        """(curves,) the sd of driver k's part in each; negative where that falls as it rises."""
        quartiles = np.full((2, len(self.jumps)), np.nan)
        quartiles[:, k] = self.basis.lows[k] + self.basis.spans[k] * np.array([0.25, 0.75])
        low, high = self._expected(quartiles, 0.0)[0]
        return np.copysign([curve.effects[k] for curve in self.curves], high - low)

    def validate(self) -> None:
        k, basis = self.jumps.size, self.basis
        driven = tuple(curve.station for curve in self.curves)
        require(k and self.stations[k:] == driven and len(basis.bends) == k, "a curve is missing")
        for values in (self.moving, basis.angles, basis.lows):
            require_array(values, k)
        for values in (self.jumps, basis.spans):
            require_array(values, k, positive=True)
        for bends in basis.bends:
            require_array(bends, bends.size)
        m = basis.values(basis.lows[None])[0].size
        require_array(self.means, m)
        for curve in self.curves:
            require_array(curve.weights, m)
            require_array(curve.bounds, 2)
            require_array(curve.effects, k)
            require_array(curve.spreads, 2, max(1, curve.spreads.size // 2))
            require((curve.spreads[1] > 0).all(), "a curve has no spread")
