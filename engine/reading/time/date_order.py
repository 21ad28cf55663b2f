"""Whether the day or the month comes first: settled from the whole column, never guessed."""

from collections.abc import Callable, Iterable
from dataclasses import replace

import numpy as np
import polars as pl

from engine import words
from engine.errors import AmbiguousError
from engine.reading.cells.spelling import spelling_of
from engine.reading.layout import Clock, DateOrder, Options
from engine.reading.time.times import spread, tidied, to_times

ORDER_WORDS = {"dmy": "day first", "mdy": "month first", "ymd": "year first"}


def settle_order(
    clock: Clock,
    sample: pl.DataFrame,
    everything: Callable[[], Iterable[pl.DataFrame]],
    options: Options,
    usual: DateOrder | None,
) -> tuple[Clock, str]:
    """The clock with its date order, and the reason for it ('' if there was nothing to decide)."""
    stamp = clock.parts.get("stamp")
    if not stamp or clock.unit or options.time_format or sample[stamp].dtype != pl.String:
        return clock, ""
    spellings = [spelling_of(value, "dmy") for value in tidied(spread(sample[stamp]))]
    if not any(spelling and spelling.ordered for spelling in spellings):
        return replace(clock, order=options.date_order), ""
    if options.date_order:
        return replace(clock, order=options.date_order), "as chosen"
    frame = sample
    for whole in (False, True):
        if whole:
            frame = pl.concat(part[list(clock.parts.values())] for part in everything())
        frame = frame[list(clock.parts.values())].unique(maintain_order=True)
        readings = _readings(frame, clock, options)
        if len(readings) == 1:
            (order,) = readings
            proven = not to_times(frame, replace(clock, order="mdy"), options).equals(
                to_times(frame, replace(clock, order="dmy"), options)
            )
            if proven or order == "ymd":
                return replace(clock, order=order), "the only order that fits every date"
            if whole:  # such as 01/01/2024 throughout
                return replace(clock, order=usual), ""
    if usual in readings:
        return replace(clock, order=usual), "as in the baseline's file"
    if even := _most_even(readings):
        return replace(clock, order=even), "the order in which time runs evenly"
    first, second = list(readings.values())[:2]
    at = (first != second).arg_true()[0]
    choices = {str(order): f"{t[at].day} {t[at]:%B %Y}" for order, t in readings.items()}
    raise AmbiguousError(
        f"the date {words.quoted(frame[stamp][at])} in column {words.quoted(stamp)} could be "
        f"{' or '.join(choices.values())}, and no other date settles whether the day or the month "
        f"comes first; set the date order to {' or '.join(choices)}.",
        "date_order",
        choices,
    )


def with_swaps(clock: Clock, sample: pl.DataFrame, options: Options) -> Clock:
    """Where real dates are mixed with written ones, see whether time runs evenly once swapped."""
    stamp = clock.parts.get("stamp")
    if not stamp or not clock.order or sample[stamp].dtype != pl.String:
        return clock
    if not 0 < sample[stamp].str.contains(r"^\d{4}-").sum() < sample[stamp].count():
        return clock
    frame = sample[list(clock.parts.values())].unique(maintain_order=True)
    times = {swap: to_times(frame, replace(clock, swapped=swap), options) for swap in (False, True)}
    readable = times[True].null_count() <= times[False].null_count()
    return replace(clock, swapped=readable and bool(_most_even(times)))


def _readings(frame: pl.DataFrame, clock: Clock, options: Options) -> dict[DateOrder, pl.Series]:
    """The distinct readings that leave the fewest dates unread."""
    orders: tuple[DateOrder, ...] = ("dmy", "mdy", "ymd")
    times = {order: to_times(frame, replace(clock, order=order), options) for order in orders}
    fewest = min(series.null_count() for series in times.values())
    best: dict[DateOrder, pl.Series] = {}
    for order, series in times.items():
        if series.null_count() == fewest and not any(map(series.equals, best.values())):
            best[order] = series
    # A two-digit year first is rare, so it has to be clearly the most even to count.
    if len(best) > 1 and "ymd" in best and _most_even(best) != "ymd":
        del best["ymd"]
    return best


def _most_even[K](readings: dict[K, pl.Series]) -> K | None:
    """The order in which time runs clearly more evenly than in any other, if there is one."""
    roughness: dict[K, float] = {}
    for order, times in readings.items():
        steps = np.diff(times.drop_nulls().dt.epoch("us").to_numpy()).astype(np.float64)
        if len(steps) < 3:
            return None
        typical = np.median(steps) or 1.0
        misfit = np.abs(steps - typical) / abs(typical)
        if (times.dt.day() == 1).all():  # months are of unequal length
            misfit[misfit < 0.12] = 0.0
        roughness[order] = float(misfit.sum())
    best, runner_up = sorted(roughness, key=roughness.__getitem__)[:2]
    return best if 3 * roughness[best] < roughness[runner_up] else None
