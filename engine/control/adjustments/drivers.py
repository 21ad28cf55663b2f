"""Drivers: their effects are taken out of the other stations, and their own jumps judged."""

from dataclasses import dataclass

import numpy as np

from engine.control.adjustments.adjustment import Adjusted, Adjustment, lately, nothing_lately
from engine.control.part import Memory
from engine.control.points import Points
from engine.stats.arrays import Floats, Ints, Mask
from engine.stats.robust.curves import Basis
from engine.stats.series.habits import wrapped
from engine.stored.records import Count, Number, Positive, Record, require, require_array

LAGS = 3  # the median of so many readings is not moved by a spike
NEVER = 1e100  # the limit of a driver that may jump as it likes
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


class _CurveRecord(Record, frozen=True):
    station: str
    weights: Floats
    level: Number
    bounds: Floats
    spreads: Floats
    typical: Positive
    effects: Floats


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
    it drives are given that much more room. So are they where it is outside its old range.
    """

    name = "drivers"
    Fitted = _Fitted
    remembered_rows = LAGS

    basis: Basis
    means: Floats  # (m,) of its functions in the reference
    curves: list[Curve]
    jumps: Floats  # (k,) the limit of each driver's `steps`
    moving: Mask  # (k,) those that never kept one value for more than LAGS rows
    gap: int | None  # microseconds between rows, past which a step says nothing

    @property
    def limits(self) -> dict[str, float]:
        """The `jumps` by driver."""
        return dict(zip(self.stations, self.jumps.tolist(), strict=False))

    @property
    def ceilings(self) -> dict[str, float]:
        """By driven station: the widest that a limit of its residual may be."""
        return {curve.station: _CEILING * curve.typical for curve in self.curves}

    def start(self) -> Memory:
        return nothing_lately(LAGS, len(self.jumps))

    def accepts(self, memory: Memory) -> bool:
        return super().accepts(memory) and not np.isnan(memory["last"][0])

    def adjusted(self, points: Points, at: Ints, memory: Memory) -> Adjusted:
        x = points.finite()[:, at[: len(self.jumps)]]
        earlier, after = lately(x, points, self.gap, memory)
        step = steps(x, earlier, self.basis.angles)
        stuck = self.moving & (earlier == x).all(axis=0)
        trusted = np.where(stuck | (np.abs(step) > self.jumps), np.nan, x)
        features = np.nan_to_num(self.basis.values(trusted)[0] - self.means, posinf=0, neginf=0)
        doubt = np.where(np.isnan(trusted), 2.0, np.minimum(self.basis.beyond(trusted), 1e6))
        shifts = [x - np.where(self.jumps < NEVER, np.nan_to_num(step), 0.0)]
        gains = [np.ones(x.shape)]
        for curve in self.curves:
            expected = np.clip(curve.level + np.vecdot(features, curve.weights), *curve.bounds)
            spread = np.interp(expected, *curve.spreads)
            gain = np.hypot(spread, np.linalg.norm(doubt * curve.effects, axis=1)) / curve.typical
            shifts.append(expected - gain * curve.level)
            gains.append(gain)
        return Adjusted(points.adjusted(at, np.column_stack(shifts), np.column_stack(gains)), after)

    def implies(self, station: str) -> str | None:
        if station in self.stations[: len(self.jumps)]:
            return "its last readings imply"
        return "the drivers imply" if station in self.stations else None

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
