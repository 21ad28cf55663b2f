"""The base of checks that add up evidence over many rows, such as MEWMA and MCUSUM.

A subclass gives only the recursion. Gaps, the limit, the diagnosis and saving are all here. The
limit is the 1−α point of the statistic over long healthy runs that are put together from the
reference's own residuals, each with the error that a reference of this length leaves in its
estimates. So it allows for heavy tails, and for autocorrelation that the expectation has left.
"""

from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np

from engine import words
from engine.control.checks.check import Lesson
from engine.control.checks.row_check import RowCheck, Standing, Statistic
from engine.control.expectations.expectation import Residuals
from engine.control.model_record import TailRecord
from engine.control.part import Memory
from engine.control.subgroups import means
from engine.errors import FitError
from engine.stats.arrays import Floats
from engine.stats.gaussian.whitened import Whitened
from engine.stats.limits.tails import Tail
from engine.stats.series.healthy_runs import healthy_runs
from engine.stats.series.order import spread_blocks
from engine.stored.records import Positive, Record, require

_ROWS_PER_STATION = 2  # with fewer, the error of the covariance swamps any small shift
_WILD, _WILD_ALPHA = 2.0, 0.001  # a row is wild at this many times the T² limit of that alpha
_MOST_LESSON_ROWS = 20_000
_SIMULATED_ROWS, _SIMULATED_CELLS, _LEAST_RUNS = 150_000, 30_000_000, 20  # about a second's worth
_RUN_ROWS, _RUN_ROWS_PER_STATION = 500, 20  # a cumulative sum of p stations settles in some 4p rows


@dataclass(frozen=True, eq=False)
class Accumulated:
    values: Floats  # (n,) the statistic
    leaning: Floats  # (n, p) the signed evidence against each station
    carried: Floats  # what the next row goes on from


class _Fitted(Record, frozen=True):
    setting: Positive
    longest: Positive
    tail: TailRecord


@dataclass(frozen=True, eq=False)
class Accumulating(RowCheck):
    Fitted = _Fitted
    remembered_rows = np.inf
    chance_run = 50  # once over its limit by chance, a sum of many rows is slow to come back
    accuses = True
    setting_name: ClassVar[str]  # of its one tuning value
    setting_range: ClassVar[tuple[float, float]]
    most_stations: ClassVar[int] = 1_000
    # What it says of a station on the low and on the high side.
    findings: ClassVar[tuple[str, str]] = ("has been reading low", "has been reading high")

    setting: float
    # A wild row is for T² to report, and would linger here. So no row counts as longer than this:
    # the longest in the reference, or one that is grossly out by the Gaussian law.
    longest: float
    tail: Tail | None  # of the statistic in healthy runs; None only while those are simulated

    @classmethod
    @abstractmethod
    def usual_setting(cls, p: int) -> float:
        """The default for p stations."""

    @abstractmethod
    def accumulate(self, rows: Whitened, carried: Floats) -> Accumulated:
        """The recursion over one or more rows, from what the row before `carried` over."""

    def start(self) -> Memory:
        return {"carried": np.zeros(len(self.model.stations))}

    def accepts(self, memory: Memory) -> bool:
        return super().accepts(memory) and not np.isnan(memory["carried"]).any()

    @classmethod
    def fit(cls, lesson: Lesson, share: float, setting: float | None) -> Self:
        expectation = lesson.expectations[-1]
        errors, p = expectation.errors, len(expectation.model.stations)
        setting = cls.usual_setting(p) if setting is None else setting
        cls._check(setting, p, errors.rows)
        points = lesson.points[np.flatnonzero(lesson.kept)]
        points = points[np.flatnonzero(spread_blocks(len(points), _MOST_LESSON_ROWS))]
        points = points if points.groups is None else means(points)
        d = expectation.differences(points, expectation.start())
        seen = Whitened.of(d[~np.isnan(d).any(axis=1)], errors.precision)
        size = 1 if points.sizes is None else float(points.sizes.mean())
        wild = float(np.sqrt(_WILD * errors.exact_law(phase_one=False).limit(_WILD_ALPHA, p)))
        fitted = setting, float(seen.lengths.max(initial=wild)), None
        draft = cls(expectation, share, lesson.alpha, *fitted, saved_limits=np.full(p, np.inf))
        tail = Tail.of(np.concatenate(list(draft._healthy(seen, size))))
        return replace(draft, tail=tail, saved_limits=None)

    def statistic(self, residuals: Residuals, memory: Memory) -> Statistic:
        """A row with no residual is skipped; in any other, a gap takes its expected value."""
        expectation, before = self.expectation, residuals.before
        carried, parts = memory["carried"], []
        for chunk in residuals.points.chunks():
            d = expectation.differences(chunk, before)
            before, present = expectation.remember(chunk, before), (~np.isnan(d)).sum(axis=1)
            values, leaning = np.full(len(d), np.nan), np.zeros(d.shape)
            if (at := np.flatnonzero(present)).size:
                rows = Whitened.of(d[at], expectation.errors.precision).shortened(self.longest)
                found = self.accumulate(rows, carried)
                values[at], leaning[at], carried = found.values, found.leaning, found.carried.copy()
            top = np.where(np.isnan(d), -1.0, np.abs(leaning)).argmax(axis=1)
            parts.append((values, present, top, np.sign(leaning[np.arange(len(d)), top])))
        values, present, top, side = map(np.concatenate, zip(*parts, strict=True))
        return Statistic(values, present, top, side, {"carried": carried})

    def limits_at(self, alpha: float, *, phase_one: bool, size: int) -> Floats:
        assert self.tail
        return np.full(len(self.model.stations), self.tail.limit(alpha))

    def weigh(self, found: Statistic, ratio: Floats, before: Standing, position: int) -> Standing:
        """It names the station only where no earlier check signals: a row that does says more."""
        assert found.top is not None and found.side is not None
        alone = (ratio > 1) & ~(before.severity > 1)
        return replace(
            before,
            severity=np.fmax(before.severity, ratio),
            top=np.where(alone, found.top, before.top),
            accuser=np.where(alone, position, before.accuser),
            side=np.where(alone, found.side, before.side),
        )

    def accusation(self, station: str, side: float) -> str:
        low, high = self.findings
        return (
            f"Station {words.quoted(station)} {high if side > 0 else low}. A single row hardly "
            f"shows it, but {self.title} adds up many."
        )

    def describe(self, size: int) -> list[str]:
        return [
            f"{self.title} of {self.expectation.residuals_are}, with {self.setting_name} "
            f"{self.setting:.3g}: limit {self.limits()[-1]:.5g}, from the 1−α point of simulated "
            f"healthy runs, with α = {self.alpha:.4g}."
        ]

    def validate(self) -> None:
        super().validate()
        low, high = self.setting_range
        require(low <= self.setting <= high, f"the {self.setting_name} is out of range")

    @classmethod
    def _check(cls, setting: float, p: int, rows: float | None) -> None:
        low, high = cls.setting_range
        if p > cls.most_stations:
            raise FitError(
                f"{cls.title} takes up to {cls.most_stations:,} stations, not {p:,}; watch fewer, "
                "or switch it off."
            )
        if not low <= setting <= high:
            raise FitError(
                f"The {cls.setting_name} of {cls.title} is from {low:g} to {high:g}, "
                f"not {setting:g}."
            )
        if rows is not None and rows < (needed := _ROWS_PER_STATION * p + 2):
            raise FitError(
                f"{cls.title} on {words.count(p, 'station')} needs a reference of {needed:,} rows, "
                f"not {rows:,.0f}; give more, or switch it off."
            )

    def _healthy(self, seen: Whitened, size: float) -> Iterator[Floats]:
        """The statistic in each simulated run, once it has settled."""
        errors, carried = self.expectation.errors, self.start()["carried"]
        p = len(errors.stations)
        length = max(_RUN_ROWS, _RUN_ROWS_PER_STATION * p)
        count = max(_LEAST_RUNS, min(_SIMULATED_ROWS, _SIMULATED_CELLS // carried.size) // length)
        for run in healthy_runs(seen.values, count, length, errors.rows, size):
            rows = seen.with_values(run).shortened(self.longest)
            yield self.accumulate(rows, carried).values[length // 5 :]
