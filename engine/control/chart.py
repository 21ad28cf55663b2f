"""A chart: expectations, and the checks that judge their residuals."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, cast

import numpy as np
import polars as pl

from engine.control.adjustments.adjustment import Adjustment
from engine.control.checks.drift import Drift
from engine.control.checks.long_run import LongRun
from engine.control.checks.row_check import RowCheck, Standing
from engine.control.checks.station_check import StationCheck
from engine.control.expectations.expectation import Expectation
from engine.control.model import Model
from engine.control.part import Memory, Part
from engine.control.points import Points
from engine.errors import ScoreError
from engine.stats.arrays import Floats, Mask

if TYPE_CHECKING:
    from engine.control.adjustments.follower import Follower
    from engine.stats.following.departures import Departure

Memories = Mapping[str, Memory]  # by the name of the part; one that is absent starts afresh


@dataclass(frozen=True, eq=False)
class Judged:
    """What a chart made of a batch of points."""

    scores: pl.DataFrame
    standing: Standing
    memories: Memories  # after these points
    points: Points  # as they were judged: after any adjustments
    departures: Sequence[Departure] = ()  # that went on in them, if the chart follows its plant


@dataclass(frozen=True, eq=False)
class Extent:
    """What is known of each station's own readings; NaN where nothing is."""

    seen: Floats  # (2, p + q) the lowest and highest in the reference
    possible: Floats  # (2, p + q) the ends of its scale
    deadbands: Floats  # (p + q,) those that were asked for, else 0
    computed: Mask  # (p + q,) it is worked out, and has no sensor that could fail


@dataclass(frozen=True, eq=False)
class Chart:
    alpha: float
    # The first has a fixed level, so a fault stays in its residuals. Any others follow the rows.
    expectations: tuple[Expectation, ...]
    checks: tuple[RowCheck, ...]  # they share alpha; the first gives the columns t2 and limit
    station_checks: tuple[StationCheck, ...] = ()
    mode: str = ""  # whose rows it judges
    adjustments: tuple[Adjustment, ...] = ()  # the expectations see what these leave
    extent: Extent | None = None

    @property
    def model(self) -> Model:
        return self.expectations[0].model

    @property
    def stations(self) -> tuple[str, ...]:
        return self.model.watched

    @cached_property
    def parts(self) -> dict[str, Part]:
        parts = *self.adjustments, *self.expectations, *self.checks, *self.station_checks
        return {part.name: part for part in parts}

    @property
    def remembered_rows(self) -> float:
        """How many rows back can still change a score."""
        parts = *self.adjustments, *self.expectations, *self.checks
        return sum(part.remembered_rows for part in parts)

    @property
    def follower(self) -> Follower | None:
        """The part that keeps learning, if the chart follows its plant."""
        return cast("Follower | None", self.parts.get("follower"))

    @property
    def usual(self) -> Model:
        """How the stations varied together in the reference, in their own units."""
        return self.follower.usual if self.follower else self.model

    def tied_to(self, station: str) -> list[str]:
        """The stations that are not judged while that one has no reading."""
        if station not in self._ties:
            own = (one for one in self.adjustments if station in one.drivers)
            self._ties[station] = [name for one in own for name in one.tied_to(station, self.usual)]
        return self._ties[station]

    @cached_property
    def _ties(self) -> dict[str, list[str]]:
        return {}

    def implies(self, station: str) -> str | None:
        """What a station's expected value rests on, if that is more than the expectations."""
        said = (adjustment.implies(station) for adjustment in self.adjustments)
        return next(filter(None, said), None)

    def possible(self, readings: Floats, station: int | slice = slice(None)) -> Floats:
        """Values of that station, or of all, pulled in to what it can read."""
        if not self.extent:
            return readings
        low, high = self.extent.possible[:, station]
        return np.where(readings < low, low, np.where(readings > high, high, readings))

    def checks_of(self, expectation: Expectation) -> list[RowCheck]:
        return [check for check in self.checks if check.expectation is expectation]

    @cached_property
    def lone_checks(self) -> list[RowCheck]:
        """Those that judge each row by itself, and so fall quiet as soon as a fault ends."""
        return [check for check in self.checks if not check.remembered_rows]

    @cached_property
    def run_checks(self) -> dict[str, LongRun]:
        """By name, the station checks for a state that lasts too long."""
        return {check.name: check for check in self.station_checks if isinstance(check, LongRun)}

    def run_is_fault(self, kind: str, station: int) -> bool:
        """Not if it is only new conditions, or the silence of a station that has no sensor."""
        check = self.run_checks[kind]
        has_sensor = not (self.extent and self.extent.computed[station])
        return check.is_fault and (has_sensor or check.misleads)

    @cached_property
    def drift(self) -> Drift | None:
        return next((check for check in self.station_checks if isinstance(check, Drift)), None)

    def with_alpha(self, alpha: float) -> Chart:
        return replace(
            self,
            alpha=alpha,
            adjustments=tuple(one.with_alpha(alpha) for one in self.adjustments),
            checks=tuple(check.with_alpha(alpha) for check in self.checks),
            station_checks=tuple(check.with_alpha(alpha) for check in self.station_checks),
        )

    def adjusted(
        self, points: Points, memories: Memories
    ) -> tuple[Points, Memories, list[Departure]]:
        """Points with the chart's stations as its expectations see them; and what that leaves."""
        after, departures = dict(memories), list["Departure"]()
        for adjustment in self.adjustments if len(points) else ():
            found = adjustment.applied(points, self.stations, recalled(adjustment, memories))
            points = self._untied(found.points, adjustment.drivers)
            departures += found.departures
            if found.memory:
                after[adjustment.name] = found.memory
        return points, after, departures

    def judge(self, points: Points, memories: Memories) -> Judged:
        """Score points that have the chart's stations, in its order."""
        if not len(points):
            blank = Points(np.full((1, len(self.stations)), np.nan), np.ones(1, np.int64))
            scores = self.judge(blank, {}).scores.clear()
            return Judged(scores, Standing.unjudged(0), memories, points)
        points, memories, departures = self.adjusted(points, memories)
        residuals = {e.name: e.residuals(points, recalled(e, memories)) for e in self.expectations}
        after = {name: found.after for name, found in residuals.items()}
        standing, columns = Standing.unjudged(len(points)), {}
        for position, check in enumerate(self.checks):
            found = check.statistic(residuals[check.expectation.name], recalled(check, memories))
            limit, after[check.name] = check.limit_of(points, found.present), found.memory
            standing = check.weigh(found, found.values / limit, standing, position)
            columns[check.column] = found.values
            if check.limit_column:
                columns[check.limit_column] = limit
        kept = {name: memory for name, memory in after.items() if memory}
        scores = self._scores(standing, columns)
        return Judged(scores, standing, {**memories, **kept}, points, departures)

    def lone_ratios(self, points: Points, first: int, absent: Mask) -> Floats:
        """(c, n) each lone check over its limit, of `Expectation.residuals_without`."""
        residuals = {e.name: e.residuals_without(points, first, absent) for e in self.expectations}
        ratios = []
        for check in self.lone_checks:
            found = check.statistic(residuals[check.expectation.name], check.start())
            ratios.append(found.values / check.limit_of(points[first:], found.present))
        return np.nan_to_num(ratios)

    def contributions(self, points: Points, to: str) -> pl.DataFrame:
        """Each station's share of the check whose column is `to`, or its "myt" term over T².

        A dependent station has no share; it gets 1 where it breaks its relation, else 0.
        """
        points = self.adjusted(points, {})[0]
        shares, gaps = self._myt_shares(points) if to == "myt" else (self._shares(points, to), True)
        if dependent := len(self.model.relations.stations):
            x = points.finite()
            shares += list(
                np.where(np.isnan(x[:, -dependent:]), np.nan, self.model.strain(x) > 1).T
            )
        named = zip(self.stations, shares, strict=True)
        return pl.DataFrame([pl.Series(*one, nan_to_null=gaps or dependent > 0) for one in named])

    def describe(self, size: int) -> list[str]:
        lines = [line for check in self.checks for line in check.describe(size)]
        return lines + [line for adjustment in self.adjustments for line in adjustment.describe()]

    def _untied(self, points: Points, drivers: Sequence[str]) -> Points:
        """With no value where a station is tied to one of the `drivers` that has no reading."""
        for driver in drivers:
            absent = np.isnan(points.readings()[:, self.stations.index(driver)])
            if absent.any() and (tied := self.tied_to(driver)):
                at = np.array([self.stations.index(name) for name in tied])
                points = points.moved(at, np.where(absent, np.nan, 0.0)[:, None])
        return points

    def _scores(self, standing: Standing, columns: dict[str, Floats]) -> pl.DataFrame:
        severity, top = pl.Series(standing.severity, nan_to_null=True), pl.Series(standing.top)
        if severity.has_nulls():
            top = top.set(severity.is_null(), None)
        first = {
            "t2": columns.pop("t2"),
            "limit": columns.pop("limit"),
            "severity": severity,
            "out_of_control": severity > 1,
            "top_station": pl.Series(self.stations, dtype=pl.String).gather(top),
        }
        return pl.DataFrame(first | columns, nan_to_null=True)

    def _myt_shares(self, points: Points) -> tuple[list[Floats], bool]:
        """A column per independent station, and whether any has a gap."""
        found = self.model.distances(points, shares=True)
        assert found.shares is not None
        return list(found.shares), bool((found.present < len(found.shares)).any())

    def _shares(self, points: Points, to: str) -> list[Floats]:
        for check in self.checks:
            if check.column == to and (parts := check.station_parts(points)) is not None:
                parts /= np.maximum(parts.sum(axis=1, keepdims=True), 1e-300)
                parts[np.isnan(self.model.independent(points.finite()))] = np.nan
                return list(parts.T)
        raise ScoreError(f"Contributions are to 'myt', or with PCA to 't2' or 'spe', not {to!r}.")


def recalled(part: Part, memories: Memories) -> Memory:
    return memories.get(part.name) or part.start()
