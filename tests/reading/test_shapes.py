"""Kinds of file, one trait at a time."""

from datetime import UTC, datetime, timedelta

import numpy as np
import polars as pl
import pytest
import xlsxwriter

import engine
from benchmarks import simulated


@pytest.fixture
def frame(rng):
    return simulated.timed(simulated.rows(rng, 50, 3).round(4))


def lines(*rows):
    return "\n".join(rows) + "\n"


def test_parquet_workbooks_and_folders(frame, tmp_path):
    frame.write_parquet(tmp_path / "a.parquet")
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        book.add_worksheet("Cover").write(0, 0, "Report")
        frame.write_excel(book, "Line 1", position="B3")
        frame.head(7).write_excel(book, "Line 2")
    (folder := tmp_path / "days").mkdir()
    frame[30:].select("time", "x3", "x2", "x1").write_csv(folder / "a.csv")
    frame[:31].write_csv(folder / "b.csv")
    for source in (tmp_path / "a.parquet", tmp_path / "a.xlsx", folder):
        assert engine.read(source).to_frame().equals(frame)
    assert len(engine.read(tmp_path / "a.xlsx", sheet="Line 2")) == 7


def test_spaces_no_header_and_repeated_names():
    assert engine.read(lines("  1.5   2.5", " 3.25  -4.5")).values.to_dict(as_series=False) == {
        "x1": [1.5, 3.25],
        "x2": [2.5, -4.5],
    }
    assert engine.read(lines("T,T,", "1.5,2.5,3.5", "4.5,5.5,6.5")).stations == ["T", "T (2)", "x3"]


def test_status_words_and_sentinels_are_counted_and_a_real_999_is_kept():
    rows = [f"{20 + i / 7:.1f},{995 + i}" for i in range(10)]
    table = engine.read(lines("temp,hPa", *rows, "-999,999", "I/O Timeout,999", "I/O Timeout,998"))
    assert table.values.null_count().row(0) == (3, 0)
    assert "'I/O Timeout' (2)" in " ".join(table.notes) and "-999 (1)" in " ".join(table.notes)
    assert (
        engine.read(lines("temp,hPa", *rows, "-999,999"), missing=[]).values["temp"].min() == -999
    )


def test_counters_codes_and_flags_are_labels_until_moved_back(frame):
    frame = frame.with_columns(
        RECORD=np.arange(50), ok=np.arange(50) % 2, batch=np.arange(50) // 9, grade=pl.lit("A")
    )
    assert engine.read(frame.write_csv()).labels.columns == ["RECORD", "ok", "batch", "grade"]
    assert engine.read(frame.write_csv(), stations=["x1", "ok"]).stations == ["x1", "ok"]


@pytest.mark.parametrize(
    ("header", "cells"),
    [
        ("t_stamp", ["1709280000000", "1709283600000"]),
        ("Date", ["45352.33333", "45352.375"]),
        ("year,month,day,hour", ["2024,3,1,8", "2024,3,1,9"]),
        ("Date,Time", ["2024-03-01,08.00.00", "2024-03-01,09.00.00"]),
        ("when", ["2024-03-01T09:00:00+01:00", "2024-03-01 04:00:00 EST"]),
    ],
)
def test_spellings_of_time(header, cells):
    table = engine.read(lines(f"{header},a", *(f"{cell},1.5" for cell in cells)))
    assert table.time.dt.replace_time_zone(None).to_list() == [
        datetime(2024, 3, 1, 8),
        datetime(2024, 3, 1, 9),
    ]


def test_the_hour_that_repeats_in_autumn_is_kept_in_order():
    clock = ["01:30", "02:00", "02:30", "02:00", "02:30", "03:00"]
    text = lines("time,a", *(f"2024-10-27 {t},{i}.5" for i, t in enumerate(clock)))
    assert engine.read(text).values["a"].is_sorted()
    zoned = engine.read(text, timezone="Europe/Berlin").time
    assert zoned[0] == datetime(2024, 10, 26, 23, 30, tzinfo=UTC)
    assert set(zoned.diff().drop_nulls()) == {timedelta(minutes=30)}


def test_an_ambiguous_date_is_asked_about_unless_the_baseline_knows(frame):
    short = lines("time;x1;x2;x3", "03/04/2026 10:00;0,5;1,5;-999", "03/04/2026 10:01;0,25;1,0;0,1")
    with pytest.raises(engine.AmbiguousError, match="3 April 2026 or 4 March 2026"):
        engine.read(short)
    frame = frame.with_columns(pl.col("time").dt.offset_by("20d"))
    baseline = engine.fit(
        frame.write_csv(separator=";", decimal_comma=True, datetime_format="%m/%d/%Y %H:%M")
    )
    table = engine.load(baseline.to_json()).read(short)
    assert table.time[0] == datetime(2026, 3, 4, 10) and table.values.row(0) == (0.5, 1.5, None)


def test_a_long_file_is_pivoted(frame):
    long = frame.unpivot(index="time", variable_name="Tag", value_name="Value").sample(
        fraction=1, shuffle=True, seed=1
    )
    assert engine.read(long.write_csv()).to_frame().equals(frame)


def test_a_common_grid_never_looks_ahead_or_bridges_a_long_gap():
    start, rows = datetime(2026, 1, 1), []
    for tag, delay in (("a", 3), ("b", 20), ("c", 41)):
        seconds = [60 * i + delay for i in range(60) if tag != "b" or not 20 <= i < 40]
        rows += [f"{start + timedelta(seconds=s)},{tag},{s}.0" for s in seconds]
    table = engine.read(lines("time,tag,value", *rows))
    now = (table.time - start).dt.total_seconds()
    for column in table.values:
        assert (now - column).drop_nulls().is_between(0, 180).all()
    assert 15 <= table.values["b"].null_count() <= 20


def test_many_gaps_on_a_regular_clock_are_not_filled(rng):
    x = simulated.rows(rng, 500, 4)
    x[rng.random(x.shape) < 0.55] = np.nan
    assert engine.read(simulated.timed(x).write_csv()).to_frame().equals(simulated.timed(x))


def test_a_late_surprise_is_handled_like_an_early_one(tmp_path, monkeypatch, rng):
    text = simulated.timed(simulated.rows(rng, 40_000, 3)).write_csv().splitlines()
    for at in (9, 39_000):
        text[at] = text[at].rsplit(",", 2)[0] + ",Bad,-9999"
    (path := tmp_path / "late.csv").write_text(lines(*text))
    monkeypatch.setattr("engine.reading.text.blocks.BLOCK_BYTES", 200_000)
    whole, batches = engine.read(path), list(engine.read_batches(path, 7_000))
    assert whole.values.null_count().row(0) == (0, 2, 2) and "'Bad' (2)" in " ".join(whole.notes)
    assert pl.concat(batch.to_frame() for batch in batches).equals(whole.to_frame())
    assert batches[-1].notes == whole.notes


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "it is empty"),
        (bytes(range(256)) * 20, "not text"),
        (b"Time,Zone 1 (C),Zone 2 (C),Zone 3 (C)\n", "no rows of readings"),
        (b"\x1f\x8b\x08\x00\x00\x00\x00\x00\x00\x03\x4b\xd4", "cut short"),
        (b"PK\x03\x04" + bytes(40), "cut short"),
        (b"PAR1" + bytes(40), "cut short"),
        (b"<html><body>Sign in</body></html>", "HTML"),
        (b"1.5," * 10_001 + b"1\n", "limit is 10,000"),
        (b"7" * 3_000_000, "longer than the limit"),
    ],
    ids=range(9),
)
def test_a_bad_file_gets_one_sentence(content, message):
    with pytest.raises(engine.StationwatchError, match=message) as caught:
        engine.read(content)
    assert "\n" not in str(caught.value)


def test_a_file_cut_in_its_last_line_says_so(frame):
    table = engine.read(frame.write_csv()[:-12])
    assert len(table) == 49 and "cut short" in table.notes[0]


def test_a_file_that_unpacks_beyond_reason_is_refused(monkeypatch):
    import gzip

    monkeypatch.setattr("engine.reading.bounds.UNPACK_GRACE", 1_000_000)
    with pytest.raises(engine.StationwatchError, match="unpacks to more than"):
        engine.read(gzip.compress(b"1,1\n" * 5_000_000))


def test_a_late_thousands_point_among_decimal_commas_is_no_decimal_point():
    lines = [f"{i % 97},25;{i % 89},5;v1.2" for i in range(300_000)]
    lines[123_457] = "1.234;2,5;v1.2"
    table = engine.read("a;b;firmware\n" + "\n".join(lines))
    assert table.values.row(123_457) == (1_234, 2.5) and table.values.row(1) == (1.25, 1.5)
