"""Angles, totals and switched stations, turned into something that has a level."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from engine.control.adjustments.adjustment import Adjusted, Adjustment, lately, nothing_lately
from engine.control.part import Memory
from engine.control.points import Points
from engine.stats.arrays import Floats, Ints
from engine.stats.series import habits
from engine.stored.records import Count, Record, require, require_array

Conversion = Literal["angle", "total", "switched"]


class _Fitted(Record, frozen=True):
    stations: tuple[str, ...]
    conversions: tuple[Conversion, ...]
    values: Floats
    lowest: Floats
    noise: Floats
    groups: Ints
    gap: Count | None


@dataclass(frozen=True, eq=False)
class Conversions(Adjustment):
    """An angle is taken on the turn nearest to its mean, and a total as its rise in each row.

    A switched station is not judged while it is off, unless one that always switches with it is on.
    """

    name = "conversions"
    Fitted = _Fitted
    remembered_rows = 1

    conversions: tuple[Conversion, ...]
    values: Floats  # an angle's mean; what a switched station reads when off
    lowest: Floats  # where an angle's scale begins: 0 or −180
    noise: Floats  # how far from its value a switched station may read when off
    groups: Ints  # the same for stations that always switch together
    gap: int | None  # microseconds between rows, past which a rise says nothing

    def start(self) -> Memory:
        return nothing_lately(1, len(self.stations))

    def accepts(self, memory: Memory) -> bool:
        return super().accepts(memory) and not np.isnan(memory["last"][0])

    def adjusted(self, points: Points, at: Ints, memory: Memory) -> Adjusted:
        x, what = points.finite()[:, at], np.array(self.conversions)
        (before,), after = lately(x, points, self.gap, memory)
        turns = np.nan_to_num(habits.TURN * np.rint((x - self.values) / habits.TURN))
        shift = np.select([what == "angle", what == "total"], [turns, before])
        unknown = np.where(what == "total", habits.resets(x, before), False)
        on = (what == "switched") & (np.abs(x - self.values) > self.noise)
        unknown |= (what == "switched") & ~(on @ (self.groups == self.groups[:, None]))
        # Where there is nothing to judge, the reading is taken to be as expected.
        shift = np.where(unknown, np.nan, shift)
        return Adjusted(points.adjusted(at, shift), after)

    def on_scale(self, readings: Floats) -> Floats:
        turned = (readings - self.lowest) % habits.TURN + self.lowest
        return np.where(np.array(self.conversions) == "angle", turned, readings)

    def implies(self, station: str) -> str | None:
        is_total = (station, "total") in zip(self.stations, self.conversions, strict=True)
        return "its usual rise implies" if is_total else None

    def validate(self) -> None:
        require(len(self.conversions) == len(self.stations), "a conversion has no station")
        for values in (self.values, self.lowest, self.noise, self.groups):
            require_array(values, len(self.stations))
