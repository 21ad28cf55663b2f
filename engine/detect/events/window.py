"""Some points of one chart, after the few before them, with all that the checks said of each."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from engine.control.chart import Chart, Memories, recalled
from engine.control.checks.drift import STRONG_ROWS
from engine.control.checks.row_check import Standing
from engine.control.model import Model
from engine.control.points import Points, Scaling
from engine.detect.diagnosis.evidence import Evidence
from engine.detect.events.place import Place
from engine.detect.events.runs import Run, TooLong, runs_in
from engine.detect.events.tally import OFF
from engine.stats.arrays import Floats, Ints, Mask
from engine.stats.gaussian import myt

LATELY = 10  # points that a new one is compared with, or diagnosed with
KEPT = 30  # points: those, and what a forecast of them looks back to
_CHANCE = 0.01  # that a healthy run of points has one far enough out to be notable
_USUAL_ROWS = 500  # stands in for the reference of known parameters


@dataclass(frozen=True, eq=False)
class Recent:
    """A chart's last `KEPT` points."""

    readings: Floats
    rows: Ints
    times: Floats  # microseconds; NaN without
    sizes: Ints
    scaling: Scaling | None = None

    @classmethod
    def none(cls, chart: Chart) -> Recent:
        no_rows = np.empty(0, np.int64)
        return cls(np.empty((0, len(chart.stations))), no_rows, np.empty(0), no_rows)


@dataclass(frozen=True, eq=False)
class Window:
    """Arrays have an entry for each point. The checks' say on those before `first` is blank."""

    chart: Chart
    points: Points
    times: Floats
    first: int
    zero: int  # how many points the chart had judged before position 0
    standing: Standing
    alone: Mask  # points that are out of control by themselves
    far: Mask  # those too far out to be chance
    smoothed: Floats | None  # of the drift check, from STRONG_ROWS − 1 points before `first`
    runs: list[TooLong]  # at positions of this window

    def __len__(self) -> int:
        return len(self.points)

    @cached_property
    def x(self) -> Floats:
        return self.points.block()

    @cached_property
    def red(self) -> Mask:
        return self.standing.severity > 1

    @cached_property
    def runs_of(self) -> dict[int, list[TooLong]]:
        """By station."""
        found: dict[int, list[TooLong]] = {}
        for one in self.runs:
            found.setdefault(one.run.station, []).append(one)
        return found

    @property
    def recent(self) -> Recent:
        last = self.points[-KEPT:]
        sizes = np.ones(len(last), np.int64) if last.sizes is None else last.sizes
        return Recent(last.block().copy(), last.rows, self.times[-KEPT:], sizes, last.scaling)

    def start(self, at: int) -> Place:
        return Place.of(self.points.rows[at], self.times[at])

    def end(self, at: int) -> Place:
        return Place.of(self.points.ends[at], self.times[at])

    def reach(self, at: int, points: int) -> int:
        """The position that many `points` before `at`, or the first."""
        return max(0, at - points)

    def smoothed_in(self, start: int, stop: int) -> Floats:
        """From STRONG_ROWS − 1 points before `start`."""
        assert self.smoothed is not None
        return self.smoothed[start - self.first : stop - self.first + STRONG_ROWS - 1]

    def residuals(self, start: int, stop: int, aside: Ints) -> tuple[Floats, Floats]:
        """The `residuals_of` those points."""
        return residuals_of(self.chart.model, self.x[start:stop], aside)

    def ratios_without(self, start: int, stop: int, aside: Ints) -> Floats:
        """(c, n) the chart's `lone_ratios`, had the stations `aside` given no readings."""
        back = self.reach(start, KEPT - LATELY)
        absent = np.isin(np.arange(len(self.chart.model.stations)), aside)
        return self.chart.lone_ratios(self._blanked(back, stop, aside), start - back, absent)

    def evidence(self, start: int, stop: int, aside: Ints, *, by_level: bool = False) -> Evidence:
        """Of those points, had the stations `aside` given no readings; `by_level`, no forecast."""
        followers = () if by_level else self.chart.expectations[1:]
        back = self.reach(start, KEPT - LATELY) if followers else start
        standing = Standing(*(values[back:stop] for values in vars(self.standing).values()))
        at = np.arange(start - back, stop - back)
        return Evidence.of(followers, self._blanked(back, stop, aside), standing, {}, at)

    def _blanked(self, start: int, stop: int, aside: Ints) -> Points:
        """A station that depends on one that is aside goes too, or it would stand in for that."""
        points, model = self.points[start:stop], self.chart.model
        if not aside.size:
            return points
        x, p = points.block().copy(order="F"), len(model.stations)
        x[:, aside] = np.nan
        x[
            :, p + np.flatnonzero(model.relations.slopes.reshape(-1, p)[:, aside[aside < p]].any(1))
        ] = np.nan
        return replace(points, values=x)


def window_of(
    chart: Chart,
    points: Points,
    scores: pl.DataFrame,
    standing: Standing,
    recent: Recent,
    seen: int,
    memories: Memories,
    going: list[Run],
) -> tuple[Window, Memories, list[Run]]:
    """For points that follow `seen` others. Also the station checks' memories and runs after it."""
    x, first, times, smoothed = points.finite(), len(recent.rows), points.times(), None
    trusted, red = points.readings(), np.flatnonzero(standing.severity > 1)
    if red.size and not all(check.is_fault for check in chart.run_checks.values()):
        trusted = trusted.copy()
        trusted[red, standing.top[red]] = np.nan
    found, after, still = runs_in(chart, points, trusted, memories, going)
    runs = [TooLong(one.run, first + one.first, first + one.stop) for one in found]
    if drift := chart.drift:
        silent = np.zeros(x.shape, dtype=bool, order="F")
        for one in runs:
            if not chart.run_checks[one.run.kind].misleads:
                silent[one.first - first : one.stop - first, one.run.station] = True
        smoothed, after[drift.name] = drift.smoothed(x, silent, recalled(drift, memories))
    alone = far = np.zeros(len(x), dtype=bool)
    if (standing.severity > 1).any():
        alone = _any(scores, [check.ratio > 1 for check in chart.lone_checks])
        far = _far(chart, scores, seen)
    times, blank = np.append(recent.times, times), Standing.unjudged(first)
    window = Window(
        chart,
        _joined(recent, replace(points, values=x), times),
        times,
        first,
        seen - first,
        Standing(*map(np.append, vars(blank).values(), vars(standing).values(), strict=True)),
        np.pad(alone, (first, 0)),
        np.pad(far, (first, 0)),
        smoothed,
        runs,
    )
    return window, {name: memory for name, memory in after.items() if memory}, still


def residuals_of(model: Model, x: Floats, aside: Ints) -> tuple[Floats, Floats]:
    """(n, k) the stations `aside` less what the others imply, in their units; and (k,) the sd.

    For a dependent station that is the error of its relation, whose tolerance counts as OFF sd.
    """
    d, free = model.independent(x) - model.center, aside < len(model.stations)
    found, sd = np.empty((len(x), len(aside))), np.empty(len(aside))
    if free.any():
        found[:, free], sd[free] = myt.given_the_rest(d, model.precision, aside[free])
    if not free.all():
        relations = aside[~free] - len(model.stations)
        found[:, ~free] = x[:, aside[~free]] - model.relations.implied(d)[:, relations]
        sd[~free] = model.relations.tolerance[relations] / OFF
    return found, sd


def far_alpha(chart: Chart, seen: int | Ints) -> Floats:
    """The alpha that a healthy run of about that many points passes once in a hundred times.

    A run counts as at least twice as long as the reference, and as a power of two.
    """
    points = np.maximum(seen, 2 * (chart.model.rows or _USUAL_ROWS))
    return np.minimum(_CHANCE / 2 ** np.round(np.log2(points)), chart.alpha)


def _far(chart: Chart, scores: pl.DataFrame, seen: int) -> Mask:
    alphas = far_alpha(chart, seen + 1 + np.arange(scores.height))
    far = np.zeros(scores.height, dtype=bool)
    for alpha in np.unique(alphas).tolist():
        far |= (alphas == alpha) & _any(scores, [check.beyond(alpha) for check in chart.checks])
    return far


def _any(scores: pl.DataFrame, conditions: list[pl.Expr]) -> Mask:
    return scores.select(pl.any_horizontal(conditions).fill_null(False)).to_series().to_numpy()


def _joined(recent: Recent, points: Points, times: Floats) -> Points:
    first, sizes, own = len(recent.rows), points.sizes, points.phase_one
    earlier = recent.scaling or Scaling.none(recent.readings)
    return Points(
        np.vstack([np.asfortranarray(recent.readings), points.block()]),
        np.append(recent.rows, points.rows),
        None if np.isnan(times).any() else pl.Series(times.astype(np.int64)).cast(pl.Datetime),
        sizes=None if sizes is None else np.append(recent.sizes, sizes),
        last_rows=np.append(recent.rows + recent.sizes - 1, points.ends),
        phase_one=None if own is None else np.pad(own, (first, 0)),
        scaling=points.scaling and earlier.followed_by(points.scaling),
    )
