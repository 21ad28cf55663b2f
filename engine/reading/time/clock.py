"""Which columns give the time."""

import re
from dataclasses import replace

import numpy as np
import polars as pl

from engine import words
from engine.errors import ReadError
from engine.reading.cells import vocabulary
from engine.reading.cells.numbers import to_numbers
from engine.reading.cells.spelling import spelling_of
from engine.reading.layout import Clock, Options
from engine.reading.time.times import DAY, DIGIT_FORMATS, EPOCH_UNITS, spread, tidied, to_times

_CALENDAR = ["year", "month", "day", "hour", "minute", "second"]
_DOTTED_DATE = re.compile(r"(?:0?[1-9]|[12]\d|3[01])\.(?:0[1-9]|1[0-2])\.\d\d")  # not 18.00.00
_PART_NAMES = {
    "year": "year|yr|yy|yyyy|jahr",
    "month": "month|mo|mon|monat",
    "day": "day|dd|dy|da",
    "yday": "doy|jday|julian day|day of year|yday",
    "hour": "hour|hr|hh|hour ending|stunde",
    "minute": "minute|min|mn|mi",
    "second": "second|sec|ss",
    "hhmm": "hhmm|hrmn",
}


def time_kind(column: pl.Series) -> str | None:
    """'stamp' for dates, 'clock' for times of day, a unit for numeric times, else None."""
    if column.dtype in (pl.Date, pl.Datetime):
        return "stamp"
    if column.dtype == pl.Time:
        return "clock"
    if column.dtype == pl.String:
        values = [" ".join(value.split()) for value in spread(column)]
        if 2 * sum(map(vocabulary.is_time, values)) < len(values) or not values:
            return _numeric_unit(column)
        times = list(filter(vocabulary.is_time, values))
        clock = all(re.match(vocabulary.CLOCK, value) for value in times)
        return "clock" if clock and not all(map(_DOTTED_DATE.fullmatch, times)) else "stamp"
    return _numeric_unit(column) if column.dtype.is_numeric() else None


def find_clock(sample: pl.DataFrame, kinds: dict[str, str], options: Options) -> Clock | None:
    """`kinds` holds the `time_kind` of each column that has one."""
    if options.time is not None:
        return _chosen(sample, kinds, options)
    named = _named_parts(sample)
    stamps = [name for name, kind in kinds.items() if kind != "clock"]
    if not stamps:
        if {"year", "month"} <= set(named) or {"year", "yday"} <= set(named):
            named.pop("yday" if "day" in named else "month" if "yday" in named else "", None)
            return Clock(named)
        return _unnamed_parts(sample, options)
    # Local time before UTC, and the time of a reading before, say, that of its last change.
    varying = [name for name in stamps if sample[name].n_unique() > 1 or name == stamps[0]]
    stamp = min(varying, key=lambda name: (_is_utc(name), kinds[name] != "stamp"))
    if _is_utc(stamps[0]) and not re.search("local|lst|lt", vocabulary.plain(stamp)):
        stamp = stamps[0]
    clocks = [name for name, kind in kinds.items() if kind == "clock"]
    # A time of day such as 10.11.12 may pass for a date.
    clocks += [name for name in stamps if name != stamp and _dotted_clock(sample[name])]
    clock = _clock_of(sample, stamp, kinds[stamp])
    if not _only_dates(sample, clock, options):
        return clock
    if clocks:
        place = sample.get_column_index
        nearest = min(clocks, key=lambda name: abs(place(name) - place(stamp) - 0.6))
        return _clock_of(sample, stamp, kinds[stamp], nearest)
    within_day = {role: named[role] for role in (*_CALENDAR[3:], "hhmm") if role in named}
    if "hour" not in within_day and "hhmm" not in within_day:
        return clock
    return replace(clock, parts=clock.parts | within_day)


def _chosen(sample: pl.DataFrame, kinds: dict[str, str], options: Options) -> Clock | None:
    names = options.time or ()
    if not names:
        return None
    if options.time_format and len(names) <= 2:
        zoned = re.search("%[:#]*z", options.time_format) is not None
        return Clock(dict(zip(("stamp", "clock"), names, strict=False)), zoned=zoned)
    kind = kinds.get(names[0]) or _numeric_unit(sample[names[0]].alias("time"))
    if kind and kind != "clock":
        if len(names) == 2 and (names[1] in kinds or sample[names[1]].dtype == pl.Time):
            return _clock_of(sample, names[0], kind, names[1])
        clock = _clock_of(sample, names[0], kind)
        return replace(clock, parts=clock.parts | dict(zip(_CALENDAR[3:], names[1:], strict=False)))
    if 2 <= len(names) <= len(_CALENDAR):
        return Clock(dict(zip(_CALENDAR, names, strict=False)))
    example = next(iter(sample[names[0]].drop_nulls()), "")
    raise ReadError(
        f"column {words.quoted(names[0])} holds {words.quoted(str(example))}, which is not a known "
        "spelling of a date; give its time format, such as %d.%m.%Y %H:%M."
    )


def _clock_of(sample: pl.DataFrame, stamp: str, kind: str, time_of_day: str | None = None) -> Clock:
    parts = {"stamp": stamp} | ({"clock": time_of_day} if time_of_day else {})
    written = sample[time_of_day or stamp]
    values = tidied(spread(written)).to_list() if written.dtype == pl.String else []
    day = "1970-01-01 " if time_of_day else ""
    spellings = [spelling_of(day + value, "dmy") for value in values]
    zoned = any(spelling and spelling.zoned for spelling in spellings)
    return Clock(parts, None if kind == "stamp" else kind, zoned=zoned)


def _only_dates(sample: pl.DataFrame, clock: Clock, options: Options) -> bool:
    times = to_times(sample[[clock.parts["stamp"]]].head(500), clock, options)
    return bool((times.dt.replace_time_zone(None).dt.epoch("us") % DAY == 0).all())


def _named_parts(sample: pl.DataFrame) -> dict[str, str]:
    parts: dict[str, str] = {}
    for name in sample.columns:
        bare = re.sub(r" (?:utc|gmt|lst|local)$", "", vocabulary.plain(name))
        role = next(
            (role for role, names in _PART_NAMES.items() if re.fullmatch(names, bare)), None
        )
        if re.fullmatch(r"mm(?: 2)?", bare):
            role = "minute" if "hour" in parts else "month"
        if (
            role
            and role not in parts
            and (sample[name].dtype.is_numeric() or sample[name].dtype == pl.String)
        ):
            numbers = to_numbers(spread(sample[name])).drop_nulls()
            if len(numbers) and (role in ("second", "yday") or (numbers % 1 == 0).all()):
                parts[role] = name
    for finer, coarser in (("minute", "hour"), ("second", "minute")):
        if coarser not in parts:
            parts.pop(finer, None)
    return {role: parts[role] for role in _PART_NAMES if role in parts}


def _unnamed_parts(sample: pl.DataFrame, options: Options) -> Clock | None:
    """A headerless file that opens with the year, if what follows makes time run forward."""
    names = sample.columns
    if names[:2] != ["x1", "x2"] or sample.height < 2:
        return None
    head = pl.DataFrame([to_numbers(sample[name].head(2_000)) for name in names[:7]]).drop_nulls()
    if not head.height or not head["x1"].is_between(1900, 2100).all():
        return None
    for calendar in (names[:1] + names[2:7], names[:6]):  # with and without a day of the year
        for size in range(3, len(calendar) + 1):
            clock = Clock(dict(zip(_CALENDAR, calendar[:size], strict=False)))
            times = to_times(head, clock, options)
            if times.has_nulls() or any((head[name] % 1 != 0).any() for name in calendar[:size]):
                break
            if "x2" not in calendar and not (times.dt.ordinal_day() == head["x2"]).all():
                break
            if times.is_sorted() and times.is_unique().all():
                return clock
    return None


def _numeric_unit(column: pl.Series) -> str | None:
    """Numbers are times only under a name that says so, and of a size that fits."""
    if not vocabulary.names_time(column.name) or re.search(
        r"\b(?:elapsed|duration|cycle|run|up|total|operating)\b", vocabulary.plain(column.name)
    ):
        return None
    numbers = to_numbers(column).drop_nulls().drop_nans()
    if not len(numbers):
        return None
    low, high = np.quantile(numbers.to_numpy().clip(-1e30, 1e30), [0.05, 0.95], method="nearest")
    if (format_ := DIGIT_FORMATS.get(len(f"{high:.0f}"))) and re.match("19|20", f"{low:.0f}"):
        probe = Clock({"stamp": column.name}, format_)
        if to_times(numbers.to_frame(), probe, Options()).null_count() < 0.02 * len(numbers):
            return format_
    steps = np.diff(numbers.to_numpy())
    if len(steps) and max((steps >= 0).mean(), (steps <= 0).mean()) < 0.8:
        return None
    dated = re.search(r"\b(?:date|datetime|timestamp|datum|fecha)\b", vocabulary.plain(column.name))
    if 10_000 < low <= high < 80_000 and (
        dated or (low > 25_000 and np.ptp(numbers.to_numpy()) < 0.5 * len(numbers))
    ):
        return "serial"
    return next(
        (unit for unit, size in EPOCH_UNITS.items() if 1e14 < low * size <= high * size < 5e15),
        None,
    )


def _dotted_clock(column: pl.Series) -> bool:
    return column.dtype == pl.String and bool(
        tidied(spread(column)).str.contains(vocabulary.CLOCK).all()
    )


def _is_utc(name: str) -> bool:
    return re.search(r"\b(?:utc|gmt)\b", vocabulary.plain(name)) is not None
