"""The contract of an adjustment."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import numpy as np

from engine.control.continuity import cold_rows
from engine.control.model import Model
from engine.control.part import Memory, Part
from engine.control.points import Points
from engine.stats.arrays import Floats, Ints

if TYPE_CHECKING:
    from engine.stats.following.departures import Departure


@dataclass(frozen=True, eq=False)
class Adjusted:
    points: Points  # with the `scaling` that leads back to their readings
    memory: Memory  # after them
    departures: Sequence[Departure] = ()  # those that went on in them, if it follows any


@dataclass(frozen=True, eq=False)
class Adjustment(Part):
    """Takes out of the readings what is known to be no fault, such as the effect of the weather."""

    stations: tuple[str, ...]  # those that it reads or changes

    @abstractmethod
    def adjusted(self, points: Points, at: Ints, memory: Memory) -> Adjusted:
        """Of one or more points, each from no later one; its stations are the columns `at`."""

    def applied(self, points: Points, stations: Sequence[str], memory: Memory) -> Adjusted:
        """To points that have these `stations`."""
        place = {name: j for j, name in enumerate(stations)}
        return self.adjusted(points, np.array([place[name] for name in self.stations]), memory)

    def implies(self, station: str) -> str | None:
        """For a diagnosis: what "... 50.1" rests on, if it has a say in that station's."""
        return None

    @property
    def drivers(self) -> tuple[str, ...]:
        """Those of its stations by which it adjusts the others."""
        return ()

    def tied_to(self, driver: str, usual: Model) -> list[str]:
        """The stations that the model of adjusted values cannot judge without one of `drivers`."""
        return []

    def on_scale(self, readings: Floats) -> Floats:
        """Expected readings (n, stations) as their instruments would show them."""
        return readings

    def with_alpha(self, alpha: float) -> Self:
        return self

    def describe(self) -> list[str]:
        """Any limits of its own, with how they were found."""
        return []


def lately(x: Floats, points: Points, gap: int | None, memory: Memory) -> tuple[Floats, Memory]:
    """(lags, n, k) the rows before each of the readings `x` (n, k), latest first; and the memory.

    That holds the last `readings` (lags, k), and the `last` row and time. No lag spans a gap.
    """
    lags, (row, time) = len(memory["readings"]), memory["last"]
    cold = cold_rows(points, gap, int(row), None if np.isnan(time) else int(time))
    history, at = np.vstack([memory["readings"], x]), np.arange(len(x) + 1) + lags
    first = np.maximum.accumulate(at * np.append(cold, False))
    earlier = np.array(
        [np.where((at - k >= first)[:, None], history[at - k], np.nan) for k in range(1, lags + 1)]
    )
    last = np.array([points.rows[-1], points[-1:].times()[0]])
    after = {"readings": earlier[::-1, -1].copy(), "last": last}
    return earlier[:, :-1], after


def nothing_lately(lags: int, k: int) -> Memory:
    """The memory of `lately` before any row."""
    return {"readings": np.full((lags, k), np.nan), "last": np.array([-1, np.nan])}
