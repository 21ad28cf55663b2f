"""Rows that a person types, and rows carried from one reading of a file to another."""

from datetime import datetime, timedelta

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import engine
from benchmarks import simulated
from engine import words
from engine.reading import moved_rows, typed_row

HOURLY = simulated.timed(np.random.default_rng(0).normal(size=(1_200, 2)), timedelta(hours=1))


def written(format_, **options):
    return engine.read(HOURLY.write_csv(datetime_format=format_), **options)


@pytest.mark.parametrize(
    ("format_", "text", "first", "last"),
    [
        ("%F %R", " 1,100 ", 1_100, 1_100),
        ("%F %R", "1.100", 1_100, 1_100),
        ("%F %R", "2026-01-02", 25, 48),
        ("%F %R", "2026-01", 1, 744),
        ("%F %R", "2026-01-02 00:00", 25, 25),
        ("%F %R", "2026-01-02T03:30:00", 29, 28),
        ("%F %R", "2 Jan 2026", 25, 48),
        ("%F %R", "13/01/2026", 289, 312),
        ("%d.%m.%Y %R", "02.01.2026 3:00", 28, 28),
        ("%d.%m.%Y %R", "2026-01-02", 25, 48),
        ("%m/%d/%Y %I:%M %p", "02/01/2026 1:00 PM", 758, 758),
        ("%F %R+02:00", "2026-01-02 03:00+02:00", 28, 28),
        ("%F %R+02:00", "2026-01-02 01:00 UTC", 28, 28),
        ("%F %R+02:00", "2026-01-02T01:00:00Z", 28, 28),
        ("%s", "1767322800", 28, 28),
        ("%Y%m%d%H%M", "202601020300", 28, 28),
    ],
)
def test_a_row_is_typed_as_a_number_or_a_time(format_, text, first, last):
    table = written(format_)
    assert (typed_row(table, text, "first"), typed_row(table, text, "last")) == (first, last)


def test_a_time_is_typed_in_the_format_that_was_chosen():
    table = written("%Hh %j/%Y %M", time="time", time_format="%Hh %j/%Y %M")
    assert typed_row(table, "03h 002/2026 00", "last") == 28
    assert typed_row(table, "2026-01-02", "last") == 48


@pytest.mark.parametrize("zone", [None, "UTC", "Europe/Berlin", "Asia/Shanghai", "Asia/Kathmandu"])
def test_every_printed_time_leads_back_to_its_row(zone):
    """Berlin's clock goes back in these hours."""
    frame = simulated.timed(np.eye(12), timedelta(minutes=30), datetime(2026, 10, 24, 22, 0, 5, 99))
    if zone:
        frame = frame.with_columns(pl.col("time").dt.convert_time_zone(zone))
    table = engine.read(frame)
    for end in ("first", "last"):
        assert [typed_row(table, words.moment(t), end) for t in table.time] == [*range(1, 13)]


def test_a_date_is_a_day_in_the_tables_zone():
    table = written("%F %R", timezone="Asia/Tokyo")
    assert [typed_row(table, "2026-01-02", end) for end in ("first", "last")] == [25, 48]


@pytest.mark.parametrize(
    ("text", "end", "message"),
    [
        ("0", "first", "neither a row from 1 to 1,200 nor a time such as 2026-02-19 23:00"),
        ("1,201", "last", "neither a row"),
        ("2026-02-30", "last", "neither a row"),
        ("2027-01-01", "first", "No row is at or after '2027-01-01'"),
        ("2025-12-31", "last", "No row is at or before"),
        ("01/02/2026", "last", "could be 2026-02-01 or 2026-01-02"),
        ("2026-01-02 03:00 CET", "last", "have no zone"),
    ],
)
def test_what_names_no_row_gets_a_message(text, end, message):
    with pytest.raises(engine.ReadError, match=message):
        typed_row(engine.read(HOURLY), text, end)


@given(
    st.text(max_size=12)
    | st.from_regex(
        r"[0-9]{1,4}-[01][0-9](-[0-3][0-9]( [0-9:]{5}( UTC|\+[0-9]{2})?)?)?", fullmatch=True
    )
    | st.sampled_from(["9999-12-31", "9" * 19, "", "0000-01-01", "2026-01-02 23:59:60"])
)
def test_any_text_gives_a_row_or_a_message(text):
    for table in (written("%s", timezone="Europe/Berlin"), engine.read(HOURLY.drop("time"))):
        try:
            assert 1 <= typed_row(table, text, "last") <= 1_200
        except engine.ReadError:
            continue


@given(st.booleans(), st.integers(1, 1_150), st.integers(1, 1_200), st.integers(0, 300))
def test_rows_keep_their_readings_when_a_start_is_skipped(timed, skip, first, length):
    text = (HOURLY if timed else HOURLY.drop("time")).write_csv()
    whole, rest = engine.read(text), engine.read(text, first_row=skip + 2)
    last = min(first + length, 1_200)
    expected = [(max(first - skip, 1), last - skip)] if last > skip else []
    assert moved_rows([(first, last)], whole, rest) == expected
    assert moved_rows([(1, 50)], rest, whole) == [(skip + 1, skip + 50)]


def test_rows_are_matched_by_time_on_another_grid_and_in_another_zone():
    before, stretches = written("%F %R"), [(25, 48), (50, 51)]
    assert moved_rows(stretches, before, written("%F %R", timezone="Asia/Tokyo")) == stretches
    assert moved_rows(stretches, before, written("%F %R", grid="6h")) == [(5, 8)]
    both = written("%F %R", timezone="Asia/Tokyo", first_row=12)
    assert moved_rows(stretches, before, both) == [(15, 38), (40, 41)]


def test_the_lines_of_a_long_file_become_its_instants():
    text = HOURLY.unpivot(index="time", variable_name="tag").write_csv()
    assert moved_rows([(21, 60)], engine.read(text, key=[]), engine.read(text)) == [(11, 30)]


def test_rows_that_cannot_be_matched_are_clipped(rng):
    before, after = engine.read(rng.normal(size=(100, 2))), engine.read(rng.normal(size=(60, 2)))
    assert moved_rows([(1, 10), (50, 70), (80, 90)], before, after) == [(1, 10), (50, 60)]
