"""Written and numeric times into one Datetime column."""

import polars as pl

from engine.errors import ReadError
from engine.reading.cells.numbers import to_numbers
from engine.reading.cells.spelling import YEAR_LAST, ZONE, Spelling, minutes_east, spelling_of
from engine.reading.layout import Clock, DateOrder, Options
from engine.stats.arrays import Mask

SECOND = 1_000_000
HOUR = 3_600 * SECOND
DAY = 24 * HOUR
EPOCH_UNITS = {"s": 1e6, "ms": 1e3, "us": 1.0, "ns": 1e-3}
DIGIT_FORMATS = {8: "%Y%m%d", 10: "%Y%m%d%H", 12: "%Y%m%d%H%M", 14: "%Y%m%d%H%M%S"}
_SERIAL_1970 = 25_569  # spreadsheets count days from 1899-12-30
_MOST_SPELLINGS = 200
_YEARS = (-370 * 365 * DAY, 290 * 365 * DAY)  # about 1600 to 2260


def to_times(frame: pl.DataFrame, clock: Clock, options: Options) -> pl.Series:
    """Each row's time, null where it cannot be read. Times written with zones come out in UTC."""
    parts = {role: frame[name] for role, name in clock.parts.items()}
    stamp = parts.get("stamp")
    zone = "UTC" if clock.zoned or (options.timezone and clock.unit in EPOCH_UNITS) else None
    if stamp is None:
        micros = _from_calendar(parts)
    elif clock.unit:
        micros = _from_numbers(stamp, clock.unit)
    elif stamp.dtype.is_temporal():
        zone = zone_of(stamp)
        micros = stamp.dt.epoch("us")
    else:
        stamp = stamp.cast(pl.String)
        if clock.swapped:
            stamp = stamp.str.replace(r"^(\d{4})-(\d\d)-(\d\d)", "${1}-${3}-${2}")
        micros = _from_text(stamp, clock.order or "dmy", options.time_format)
    if "clock" in parts:
        day = "1970-01-01 " + parts["clock"].cast(pl.String).str.strip_chars()
        micros += _from_text(day, "ymd", None)
    for role, length in (("hour", HOUR), ("minute", 60 * SECOND), ("second", SECOND)):
        if role in parts:
            micros += _whole(to_numbers(parts[role]) * length)
    if "hhmm" in parts:
        hhmm = _whole(to_numbers(parts["hhmm"]))
        micros += hhmm // 100 * HOUR + hhmm % 100 * 60 * SECOND
    inside = pl.first().is_between(*_YEARS)
    time = micros.to_frame("time").select(pl.when(inside).then(pl.first())).to_series()
    return time.cast(pl.Datetime("us", zone)).alias(clock.column)


def zone_of(time: pl.Series) -> str | None:
    return getattr(time.dtype, "time_zone", None)


def in_zone(time: pl.Series, timezone: str, second_pass: Mask) -> tuple[pl.Series, int]:
    """Local times as instants, and how many of them the zone skips; those move on by an hour.

    `second_pass` marks the rows after the clock was put back.
    """
    which = pl.Series(second_pass).replace_strict({True: "latest", False: "earliest"})

    def placed(local: pl.Series) -> pl.Series:
        return local.dt.replace_time_zone(timezone, ambiguous=which, non_existent="null")

    try:
        if zone_of(time):
            return time.dt.convert_time_zone(timezone), 0
        instants = placed(time)
    except pl.exceptions.PolarsError, ValueError:
        raise ReadError(f"'{timezone}' is not a time zone; try Europe/Berlin.") from None
    if skipped := instants.null_count():
        instants = instants.fill_null(placed(time.dt.offset_by("1h")))
    return instants, skipped


def tidied(text: pl.Series) -> pl.Series:
    return (
        text.str.strip_chars(" \t\"'#\u00a0\ufeff")
        .str.replace_all(r"\s+", " ")
        .str.replace(r"(:\d\d),(\d)", "${1}.${2}")
        .str.replace(r"(?i)\bsept\b", "Sep")
        .str.replace(YEAR_LAST, "${1} ${2} ${4} ${3}")
    )


def _whole(numbers: pl.Series) -> pl.Series:
    return numbers.clip(-4e17, 4e17).round().cast(pl.Int64, strict=False)


def _from_calendar(parts: dict[str, pl.Series]) -> pl.Series:
    year = _whole(to_numbers(parts["year"]))
    year += (year < 100).cast(pl.Int64) * 1900 + (year < 69).cast(pl.Int64) * 100
    text = year.cast(pl.String)
    for role in ("month", "day"):
        text += "-" + _whole(to_numbers(parts[role])).cast(pl.String) if role in parts else "-1"
    micros = text.str.to_datetime("%Y-%m-%d", time_unit="us", strict=False).dt.epoch("us")
    return micros + _whole((to_numbers(parts["yday"]) - 1) * DAY) if "yday" in parts else micros


def _from_numbers(column: pl.Series, unit: str) -> pl.Series:
    numbers = to_numbers(column)
    if unit == "serial":  # to the second: spreadsheets write few decimals
        return _whole(((numbers - _SERIAL_1970) * 86_400).round() * SECOND)
    if unit in EPOCH_UNITS:
        return _whole(numbers * EPOCH_UNITS[unit])
    digits = _whole(numbers).cast(pl.String).str.pad_end(14, "0")
    return _parsed(digits, Spelling(DIGIT_FORMATS[14]))


def _from_text(text: pl.Series, order: DateOrder, format_: str | None) -> pl.Series:
    """Parse with the first value's spelling, then with that of each kind of value left over."""
    if format_:
        try:
            stamps = text.str.strip_chars().str.to_datetime(format_, time_unit="us", strict=False)
        except pl.exceptions.PolarsError:
            raise ReadError(f"'{format_}' is not a time format; try %d.%m.%Y %H:%M.") from None
        return stamps.dt.epoch("us")
    first = spelling_of(text[0] or "", order) if len(text) else None
    micros = (
        _parsed(text, first) if first else pl.repeat(None, len(text), dtype=pl.Int64, eager=True)
    )
    if micros.null_count() == text.null_count():
        return micros
    odd = (micros.is_null() & text.is_not_null()).arg_true()
    left = tidied(text.gather(odd))
    midnight = left.str.contains(r"[ T]24[:.]00")
    left = left.str.replace(r"([ T])24([:.]00)", "${1}00${2}")
    kinds = pl.DataFrame({"text": left, "row": odd, "next_day": midnight}).with_columns(
        kind=pl.col("text").str.replace_all(r"\d", "0").str.replace_all(r"\pL", "a")
    )
    kinds = kinds.filter(pl.col("kind").str.contains("00"), pl.col("kind").str.len_bytes() < 60)
    common = kinds["kind"].value_counts(sort=True).head(_MOST_SPELLINGS)["kind"]
    for alike in kinds.filter(pl.col("kind").is_in(common.implode())).partition_by("kind"):
        if spelling := spelling_of(alike["text"][0], order):
            parsed = _parsed(alike["text"], spelling) + alike["next_day"].cast(pl.Int64) * DAY
            micros = micros.scatter(alike["row"], parsed)
    return micros


def _parsed(text: pl.Series, spelling: Spelling) -> pl.Series:
    offset: pl.Series | int = 0
    if spelling.zoned:
        zones = text.str.extract(f"(?i)({ZONE})$")
        minutes = {zone: minutes_east(zone) for zone in zones.drop_nulls().unique()}
        offset = zones.replace_strict(minutes, default=None, return_dtype=pl.Int64) * 60 * SECOND
        text = text.str.strip_suffix(zones).str.strip_chars_end()
    stamps = text.str.to_datetime(spelling.format, time_unit="us", strict=False, cache=False)
    micros = stamps.dt.epoch("us") - offset
    # %Y also accepts a two-digit year, as the year 24; leave those to their own spelling.
    return micros.set(micros < _YEARS[0], None) if (micros < _YEARS[0]).any() else micros


def spread(column: pl.Series, most: int = 24) -> pl.Series:
    """A few filled cells from all over a sample."""
    filled = column.drop_nulls()
    filled = filled.gather_every(max(1, len(filled) // most))
    return filled.filter(filled.str.strip_chars() != "") if column.dtype == pl.String else filled
