"""The contract of a check that gives each point a statistic, and so decides on alarms."""

from abc import abstractmethod
from dataclasses import dataclass, field, replace
from typing import ClassVar

import numpy as np
import polars as pl

from engine.control.checks.check import Check
from engine.control.expectations.expectation import Residuals
from engine.control.model import Model
from engine.control.part import Memory
from engine.control.points import Points
from engine.stats.arrays import Floats, Ints
from engine.stats.gaussian.distances import distances_of
from engine.stats.limits.tails import Tails
from engine.stored.records import require_array

NO_CHECK = -1


@dataclass(frozen=True, eq=False)
class Statistic:
    """One check's result for n points. Higher is always worse."""

    values: Floats  # NaN for a point that it cannot judge
    present: Ints  # how many stations are behind each value
    top: Ints | None = None  # the station that stands out most, if the check can tell
    side: Floats | None = None  # whether that station is above (1) or below (−1) what is usual
    memory: Memory = field(default_factory=dict)  # after these points


@dataclass(frozen=True, eq=False)
class Standing:
    """What a chart's checks, taken in turn, have made of n points so far."""

    severity: Floats  # the largest ratio of a statistic to its limit
    top: Ints  # position in the chart's stations
    top_ratio: Floats  # that of the check which gave `top`
    accuser: Ints  # the check that alone signals and itself names `top`, or NO_CHECK
    side: Floats  # as that check gave it

    @classmethod
    def unjudged(cls, n: int) -> Standing:
        return cls(*(np.broadcast_to(value, n) for value in (np.nan, 0, -np.inf, NO_CHECK, 0.0)))


@dataclass(frozen=True, eq=False)
class RowCheck(Check):
    """Its limits are (p,): for a point with 1 to p stations present."""

    chance_run: ClassVar[int] = 4  # points out of control in one alarm that are no accident
    accuses: ClassVar[bool] = False  # whether it has an `accusation` to make

    @property
    def column(self) -> str:
        """That of its statistic, in the scores."""
        return self.name

    @property
    def limit_column(self) -> str | None:
        """None if the statistic is already a ratio to its limit."""
        return "limit" if self.column == "t2" else f"{self.column}_limit"

    @abstractmethod
    def statistic(self, residuals: Residuals, memory: Memory) -> Statistic:
        """Of one or more points, each from itself and earlier ones only."""

    def limit_of(self, points: Points, present: Ints) -> Floats:
        """(n,) each point's limit; NaN for one with no station present."""

        def lookup(phase_one: bool, size: int) -> Floats:
            return np.append(np.nan, self.limits(phase_one=phase_one, size=size))[present]

        limit = lookup(False, 1)
        for size in [1] if points.sizes is None else np.unique(points.sizes).tolist():
            alike = True if points.sizes is None else points.sizes == size
            if size > 1:
                limit = np.where(alike, lookup(False, size), limit)
            if points.phase_one is not None:
                limit = np.where(alike & points.phase_one, lookup(True, size), limit)
        return limit

    def weigh(self, found: Statistic, ratio: Floats, before: Standing, position: int) -> Standing:
        """The standing with this check's say added. `position` is its place among the checks."""
        if position == 0 and found.top is not None:  # there is nothing to compare with yet
            return replace(before, severity=ratio, top=found.top, top_ratio=ratio)
        after = replace(before, severity=np.fmax(before.severity, ratio))
        if found.top is None:
            return after
        top = np.where(ratio > before.top_ratio, found.top, before.top)
        return replace(after, top=top, top_ratio=np.fmax(before.top_ratio, ratio))

    @property
    def ratio(self) -> pl.Expr:
        """On the scores: its statistic over its limit."""
        return pl.col(self.column) / (pl.col(self.limit_column) if self.limit_column else 1.0)

    def beyond(self, chart_alpha: float) -> pl.Expr:
        """On the scores: the points that would still fail it at that stricter alpha."""
        return self.ratio > self.ratio_at(self.share * chart_alpha)

    def ratio_at(self, alpha: float) -> float:
        """The ratio to its limit that a share `alpha` of healthy rows pass."""
        return float(self.limits_at(alpha, phase_one=False, size=1)[-1] / self.limits()[-1])

    def is_shown(self, scores: pl.DataFrame) -> bool:
        """Whether it is worth a figure of its own."""
        return True

    def t2_ratios(self, d: Floats, *, phase_one: bool) -> Floats:
        """For a diagnosis, of lone rows' residuals (n, p): T² over its limit, if it is a T²."""
        return np.zeros(len(d))

    def station_parts(self, points: Points) -> Floats | None:
        """(n, p) if its statistic is a sum with a part for each station."""
        return None

    def accusation(self, station: str, side: float) -> str:
        """The diagnosis of an alarm of which it is the `Standing.accuser`."""
        raise NotImplementedError(f"The check {self.name!r} leaves the diagnosis to the rows.")

    def validate(self) -> None:
        require_array(self.limits(), len(self.model.stations), positive=True)


def ratios_to(limits: Floats, d: Floats, errors: Model) -> Floats:
    """Each row's T² of residuals (n, p), over the limit for its stations; 0 for an empty row."""
    found = distances_of(d, errors.precision)
    return np.nan_to_num(found.t2 / limits[found.present - 1])


def held_out_line(what: str, tails: Tails, alpha: float) -> str:
    """Describes a limit that comes from rows held out of the fit."""
    new, own = tails.limit(alpha, phase_one=False), tails.limit(alpha, phase_one=True)
    return (
        f"{what}: limit {new:.5g}, from the 1−α point of rows held out of the fit, with "
        f"α = {alpha:.4g} ({own:.5g} for reference rows)."
    )
