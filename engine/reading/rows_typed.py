"""The row that a person means by a row number or a time."""

import re
from dataclasses import replace
from datetime import datetime, timedelta
from typing import Literal
from zoneinfo import ZoneInfo

import polars as pl

from engine import words
from engine.errors import ReadError
from engine.reading.cells.spelling import Spelling, spelling_of
from engine.reading.layout import Clock, DateOrder, Options
from engine.reading.table import Table
from engine.reading.time.times import EPOCH_UNITS, tidied, to_times, zone_of

End = Literal["first", "last"]

_ROW = r"[0-9]{1,19}|[0-9]{1,3}(?:[,.'’\s][0-9]{3}){1,5}"
_TIME_OF_DAY = r"%-?[HIRTXcklrs+]"  # the codes of a format that give one
_MONTH = "%Y-%m"


def typed_row(table: Table, text: str, end: End) -> int:
    """The row, from 1, at that end of a stretch; `text` is its number or a time.

    A time is written as Stationwatch prints it, in ISO form, or as in the file. It gives the first
    row from then on, or the last one up to then; a date alone takes in the whole day.
    """
    text = text.strip()
    number = int(re.sub(r"\D", "", text)) if re.fullmatch(_ROW, text) else None
    if number is not None and 1 <= number <= len(table):
        return number
    if table.time is None:
        raise ReadError(
            f"There is no row {words.quoted(text)}; give a number from 1 to {len(table):,}, "
            "as the data has no times."
        )
    period = _period(table, text)
    row = _row_in(table.time, *period, end) if period else None
    if row is not None:
        return row
    start, stop = words.moment(table.time[0]), words.moment(table.time[-1])
    if period and number is None:
        side = "after" if end == "first" else "before"
        raise ReadError(
            f"No row is at or {side} {words.quoted(text)}; the data runs from {start} to {stop}."
        )
    raise ReadError(
        f"{words.quoted(text)} is neither a row from 1 to {len(table):,} nor a time such as {stop}."
    )


def _row_in(time: pl.Series, start: datetime, length: timedelta, end: End) -> int | None:
    """The first row from the start of that period on, or the last one before it is over."""
    if start.tzinfo is None:
        time = time.dt.replace_time_zone(None)
    elif zone_of(time):
        time, start = time.dt.convert_time_zone("UTC"), start.astimezone(ZoneInfo("UTC"))
    else:
        raise ReadError("The data's times have no zone; give the time without one.")
    rows = (time >= start if end == "first" else time < start + length).arg_true()
    return int(rows[0 if end == "first" else -1]) + 1 if len(rows) else None


def _period(table: Table, text: str) -> tuple[datetime, timedelta] | None:
    """The start and the length of what the text names: a month, a day, a second or an instant."""
    assert table.time is not None
    clock, zone = table.layout.clock, zone_of(table.time)
    if not text:
        return None
    if clock and clock.unit and re.fullmatch(r"[0-9.,]+", text):  # the file's times are numbers
        start = _parsed(text, clock, table.layout.options)
        is_date = clock.unit not in EPOCH_UNITS and text.isdigit() and len(text) <= len("YYYYMMDD")
        return _with_length(start, has_time=not is_date) if start else None
    if format_ := table.layout.options.time_format:
        zoned = "%z" in format_.replace(":", "")
        if start := _parsed(text, Clock({}, zoned=zoned), Options(time_format=format_)):
            return _with_length(start, has_time=bool(re.search(_TIME_OF_DAY, format_)))
    text = tidied(pl.Series([text]))[0]
    # The abbreviation that is printed may be a rare one, or mean another zone elsewhere.
    plain, _, abbreviation = text.rpartition(" ")
    if zone and (period := _spelled_period(plain, clock)):
        for fold in (0, 1):
            start = period[0].replace(tzinfo=ZoneInfo(zone), fold=fold)
            if start.tzname() == abbreviation.upper():
                return start, period[1]
    return _spelled_period(text, clock)


def _spelled_period(text: str, clock: Clock | None) -> tuple[datetime, timedelta] | None:
    orders: list[DateOrder] = [clock.order] if clock and clock.order else ["dmy", "mdy"]
    found: dict[datetime, Spelling] = {}
    for order in orders:
        spelling = spelling_of(text, order)
        if spelling and (start := _parsed(text, Clock({}, order=order, zoned=spelling.zoned))):
            found[start] = spelling
    if len(found) > 1:
        raise ReadError(
            f"{words.quoted(text)} could be {' or '.join(map(words.moment, found))}; "
            "write it in one of those ways."
        )
    for start, spelling in found.items():
        if spelling.format == _MONTH:
            return start, (start + timedelta(days=31)).replace(day=1) - start
        return _with_length(start, has_time=bool(re.search(_TIME_OF_DAY, spelling.format)))
    return None


def _parsed(text: str, clock: Clock, options: Options | None = None) -> datetime | None:
    """As a cell of a file with that clock would be read."""
    cell, clock = pl.DataFrame({"time": [text]}), replace(clock, parts={"stamp": "time"})
    time: datetime | None = to_times(cell, clock, options or Options())[0]
    return time


def _with_length(start: datetime, *, has_time: bool) -> tuple[datetime, timedelta]:
    """Times are printed to the second, so one without a fraction stands for all of that second."""
    if not has_time:
        return start, timedelta(days=1)
    return start, timedelta(microseconds=1) if start.microsecond else timedelta(seconds=1)
