"""Fitting the adjustments that stand between a reference's readings and its chart."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from engine import words
from engine.baseline.estimators import driven
from engine.baseline.estimators.roles import LEAST_READINGS, Habit, own_limit
from engine.baseline.reference.sample import readings_needed
from engine.control.adjustments.adjustment import Adjustment
from engine.control.adjustments.conversions import Conversion, Conversions
from engine.control.adjustments.drivers import NEVER, Drivers
from engine.control.continuity import usual_gap
from engine.control.kinds import ANGLE, TOTAL
from engine.control.points import Points
from engine.control.relations import UNJUDGED, exact_tolerance
from engine.control.sensitivity import DEFAULT_ALPHA
from engine.stats.arrays import Floats, Ints
from engine.stats.limits.own import SHARES
from engine.stats.series import habits, settling
from engine.stats.series.order import spread_blocks

_DAY = 86_400e6  # microseconds
_FIRST_READINGS = 30
_SPREAD_ERROR = 3.0  # over the root of its readings: how far a robust sd may fall short
_MOVES = 1.5  # times the usual move of a station that keeps still, which is one count further


@dataclass(frozen=True, eq=False)
class Adjusting:
    """Points with the stations of some habits, and what has been done to them so far."""

    points: Points
    habits: list[Habit]
    adjustments: tuple[Adjustment, ...] = ()
    notes: tuple[str, ...] = ()

    @property
    def stations(self) -> list[str]:
        return [one.name for one in self.habits]

    @property
    def drivers(self) -> Drivers | None:
        return next((one for one in self.adjustments if isinstance(one, Drivers)), None)

    @property
    def adjusted(self) -> set[str]:
        """The stations that its adjustments need."""
        return {name for one in self.adjustments for name in one.stations}

    def never_settles(self, at: Ints) -> bool:
        """Going by the measured stations in the points `at`, less what any drivers explain."""
        at = at[spread_blocks(len(at), settling.STUDIED_ROWS, settling.STRETCHES[0])]
        some, at = replace(self, points=self.points[at]), np.arange(len(at))
        if not (measured := [j for j, one in enumerate(self.habits) if not one.is_alone]):
            return False
        plain, days = some._converted(at, lambda _: True), some.points.times() / _DAY
        slow = settling.moves_slowly(plain.points.finite()[:, measured])

        def restless(left: Adjusting) -> bool:
            x = left.points.finite()[:, measured]
            return settling.has_daily_cycle(x, days) or (slow and settling.never_settles(x))

        if not restless(plain):
            return False
        driven = any(one.role.drives for one in self.habits)
        return not driven or restless(some.for_fixed(at, DEFAULT_ALPHA))

    def for_following(self, at: Ints, alpha: float) -> Adjusting:
        """It learns the effects of settings and the like as it goes, so they need no curves."""
        return self._explained(
            at, [one for one in self.habits if one.role.drives and not one.free], alpha
        )

    def for_fixed(self, at: Ints, alpha: float) -> Adjusting:
        return self._explained(at, [one for one in self.habits if one.role.drives], alpha)

    def alone(
        self, at: Ints, alpha: float, *, infer: bool
    ) -> tuple[dict[str, tuple[float, float]], list[str]]:
        """The level and tolerance of each station that stays out of a T² of the points `at`.

        Also those of them that only lack readings there, and go by their first ones.
        """
        frame, jumps = self.points.values, self.drivers.limits if self.drivers else {}
        assert isinstance(frame, pl.DataFrame)
        columns = [column.alias("x") for column in frame]  # polars takes some names for patterns
        counts = np.array([c.gather(at).count() if c.has_nulls() else len(at) for c in columns])
        found, later, needed = {}, [], readings_needed(counts)
        for one, column, count in zip(self.habits, columns, counts, strict=True):
            scarce = (infer or one.name in self.adjusted) and count < needed
            if one.name in jumps:  # what is left of a driver is its step, or 0 if that is free
                found[one.name] = 0.0, UNJUDGED if jumps[one.name] == NEVER else jumps[one.name]
            elif one.roams:
                found[one.name] = habits.TURN / 2, habits.TURN
            elif one.is_alone or scarce or (one.banded and column.gather(at).n_unique() == 1):
                x = column.gather(at).drop_nulls().to_numpy()
                if scarce and len(x) < _FIRST_READINGS:
                    x = column[int(at[0]) :].drop_nulls().to_numpy()
                    x = x[: max(_FIRST_READINGS, min(len(x) // 2, len(at)))]
                if len(x) >= LEAST_READINGS:
                    found[one.name] = self._level_and_limit(one, x, alpha)
                    later += [one.name] if scarce and not one.is_alone else []
        return found, later

    def _level_and_limit(self, one: Habit, x: Floats, alpha: float) -> tuple[float, float]:
        """Of a station that is judged alone, from its readings `x`."""
        level = float(np.median(x))
        sizes = np.abs(x - level)
        if one.still:  # it has no tail to go by, but only the moves that recur
            limit = _MOVES * float(np.quantile(sizes, SHARES[1]))
        else:
            limit = own_limit(sizes, alpha)
            if self.drivers and one.name in self.drivers.ceilings:
                doubt = 1 + _SPREAD_ERROR / np.sqrt(len(x))
                limit = min(limit, doubt * self.drivers.ceilings[one.name])
        return level, max(limit, one.role.deadband, exact_tolerance(level))

    def _explained(self, at: Ints, drivers: list[Habit], alpha: float) -> Adjusting:
        """A switched station is left as it is if the drivers tell when it is off."""
        found = self._converted(at, lambda _: False)._driven(at, drivers, alpha)
        taken = found.drivers.stations if found.drivers else ()
        if all(one.rest is None or one.name in taken for one in self.habits):
            return found
        return self._converted(at, lambda one: one.name not in taken)._driven(at, drivers, alpha)

    def _then(self, adjustment: Adjustment, *notes: str) -> Adjusting:
        points = adjustment.applied(self.points, self.stations, adjustment.start()).points
        frame = pl.DataFrame(points.values, self.stations, orient="row", nan_to_null=True)
        done = (*self.adjustments, adjustment), (*self.notes, *notes)
        return Adjusting(replace(points, values=frame), self.habits, *done)

    def _converted(self, at: Ints, which: Callable[[Habit], bool]) -> Adjusting:
        """With those angles, totals and switched stations converted, as in the points `at`."""
        found: dict[str, tuple[Conversion, float, float, float]] = {}
        states: dict[str, Floats] = {}  # 1 while on, 0 while off
        for j, one in enumerate(self.habits):
            if one.is_empty:
                continue
            if one.role.kind == TOTAL:
                found[one.name] = "total", 0.0, 0.0, 0.0
            elif one.role.kind == ANGLE and not one.roams:
                x = (x := self.points.columns([j]).finite())[~np.isnan(x)]
                found[one.name] = "angle", habits.mean_angle(x), -180.0 * (x < 0).any(), 0.0
            elif one.rest is not None and which(one):
                (rest, noise), x = one.rest, self.points.columns([j]).finite()[at, 0]
                found[one.name] = "switched", rest, 0.0, noise
                states[one.name] = np.heaviside(np.abs(x - rest) - noise, 0.0)
        if not found:
            return self
        conversions, *numbers = zip(*found.values(), strict=True)
        values, lowest, noises = np.array(numbers)
        groups = np.array([list(found).index(_first_alike(name, states)) for name in found])
        gap = usual_gap(self.points)
        return self._then(
            Conversions(tuple(found), conversions, values, lowest, noises, groups, gap)
        )

    def _driven(self, at: Ints, drivers: list[Habit], alpha: float) -> Adjusting:
        """With the effects of those drivers taken out, as the points `at` show them."""
        if not drivers or not (found := driven.fit(self.points, at, self.habits, drivers, alpha)):
            return self
        explained = words.names((curve.station for curve in found.curves), 30) or "no other station"
        return self._then(
            found, f"The drivers are {words.names(found.limits, 30)}; they explain {explained}."
        )


def _first_alike(name: str, states: dict[str, Floats]) -> str:
    """The first station that is on and off in just the same rows as this one, gaps aside."""
    own = states.get(name, np.nan)
    alike = (other for other, state in states.items() if np.fmax.reduce(np.abs(state - own)) == 0)
    return next(alike, name)
