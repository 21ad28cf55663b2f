"""A live source's own clock: stamps that stray into the future, and the hour it repeats."""

import numpy as np
import polars as pl
from msgspec import field

from engine.reading.time import autumn
from engine.reading.time.ordering import numbered
from engine.reading.time.times import DAY, HOUR, SECOND
from engine.stats.arrays import Ints, Mask
from engine.stored.records import Micros, Record

_LEAP = 40 * DAY  # more than the step of monthly readings
_BELIEVED = 3  # stamps in a row that show a clock to have been set, and not to have slipped


class Clock(Record, frozen=True):
    last: Micros | None = None  # the time of the last row that was taken
    strays: tuple[Micros, ...] = ()  # those that came since
    changes: tuple[Micros, ...] = ()  # as in `autumn`
    reached: dict[str, Micros] = field(default_factory=dict)  # each series' last steady time


def is_future(time: int, now: float) -> bool:
    """Whether a time is yet to come in every zone. `now` is in seconds."""
    return time > now * SECOND + DAY


def strays(times: Ints, clock: Clock, now: float) -> tuple[Mask, tuple[int, ...]]:
    """The rows that leap far into the future, unless the clock stays there; and their run."""
    none = np.zeros(len(times), dtype=bool)
    if not is_future(int(times.max()), now):
        return none, ()
    before = int(np.quantile(times, 0.5, method="lower")) if clock.last is None else clock.last
    ahead = np.unique(np.append(times[times > before], before))
    landings = [t for t in ahead[1:][np.diff(ahead) > _LEAP].tolist() if is_future(t, now)]
    if not landings:
        return none, ()
    astray = times >= landings[0]
    earlier = clock.strays if astray.all() else ()
    run = tuple(dict.fromkeys([*earlier, *times[np.cumprod(astray[::-1])[::-1] > 0].tolist()]))
    return (none, ()) if len(run) >= _BELIEVED else (astray, run)


def second_passes(
    times: Ints, names: pl.Series | None, clock: Clock, step: int
) -> tuple[Mask, list[int]]:
    """As `autumn.second_pass` would find had it seen all rows so far; `names` give the series."""
    owners, lead = _lead_in(clock, step)
    every = (
        None if names is None else numbered(pl.concat([pl.Series(owners, dtype=pl.String), names]))
    )
    series = None if every is None else every[len(lead) :]
    again, found = autumn.second_pass(np.append(lead, times), step, every)
    again = again[len(lead) :]
    if again.any():  # a series with a step back of its own was exported again from before that
        own = autumn.second_pass(times, step, series)[0]
        again = np.where(own.any() if series is None else np.isin(series, series[own]), own, again)
    changes = autumn.merged([*clock.changes, *found])
    if found and not autumn.runs_forward(autumn.steady(times, again, changes), series):
        return again, list(clock.changes)
    return again, changes


def _lead_in(clock: Clock, step: int) -> tuple[list[str], Ints]:
    """Each series' last local time; in a second pass, after the step back that began it."""
    names, lead = [], []
    steady = np.array(list(clock.reached.values()), np.int64)
    times = autumn.local(steady, clock.changes)
    repeated = autumn.is_second(steady, clock.changes)
    for name, time, is_second in zip(clock.reached, times.tolist(), repeated, strict=True):
        own = [time]
        if is_second:
            end = next(change for change in clock.changes if change > time) - 1
            own = [end, end - HOUR + step, time]
        names += [name] * len(own)
        lead += own
    return names, np.array(lead, np.int64)
