"""The habits of particular historians, loggers and log sheets."""

from datetime import UTC, timedelta

import numpy as np
import polars as pl
import pytest
import xlsxwriter

import engine
from benchmarks import simulated


@pytest.fixture
def frame(rng):
    return simulated.timed((20 + simulated.rows(rng, 120, 3)).round(2), timedelta(hours=6))


@pytest.fixture
def long(frame):
    return frame.unpivot(index="time", variable_name="tag").sort("time", "tag")


def test_ignition_keeps_each_tag_in_the_column_of_its_type(frame, long):
    whole = pl.col("tag") == "x3"
    table = engine.read(
        long.select(
            tagid=pl.col("tag").str.tail(1),
            intvalue=pl.when(whole).then(pl.col("value").round().cast(int)),
            floatvalue=pl.when(~whole).then("value"),
            stringvalue=None,
            datevalue=None,
            dataintegrity=pl.when(pl.int_range(pl.len()) == 4).then(600).otherwise(192),
            t_stamp=pl.col("time").dt.epoch("ms"),
        ).write_csv()
    )
    assert table.stations == ["1", "2", "3"] and table.values.null_count().row(0) == (0, 1, 0)
    assert table.values["3"].to_list() == frame["x3"].round().to_list()


@pytest.mark.parametrize(
    ("name", "good", "bad"),
    [("Good", True, False), ("OPCQuality", 192, 0), ("Validity", 1, 0), ("Status", "Good", "Bad")],
)
def test_a_reading_marked_bad_is_missing(frame, long, name, good, bad):
    marks = pl.Series(name, [bad if i == 3 else good for i in range(long.height)])
    marked = long.with_columns(marks, Quality=0, UnitsAbbreviation=pl.lit("°C"))
    frame[1, "x1"] = None
    for source in (marked, marked.write_csv()):
        table = engine.read(source)
        assert table.to_frame().equals(frame) and table.units["x1"] == "°C"


def test_wincc_repeats_the_time_as_a_number(frame, long):
    text = long.select(
        VarName="tag",
        TimeString="time",
        VarValue="value",
        Validity=1,
        Time_ms=pl.col("time").dt.epoch("s") / 0.0864,
    ).write_csv(separator=";", decimal_comma=True, datetime_format="%d.%m.%Y %H:%M:%S")
    assert engine.read(text).values.equals(frame.drop("time"))


def test_a_saved_ignition_dataset_with_java_dates(frame):
    head = '"#NAMES"\n"time","x1","x2","x3"\n"#TYPES"\n"date","F","F","F"\n"#ROWS","120"\n'
    body = frame.write_csv(include_header=False, datetime_format="%a %b %d %H:%M:%S CDT %Y")
    table = engine.read(head + body)
    assert table.values.equals(frame.drop("time")) and not table.units
    assert table.time[0] == frame["time"][0].replace(tzinfo=UTC) + timedelta(hours=5)


def test_a_tag_named_over_its_time_column(frame):
    later = pl.col("time").alias("again")
    body = frame.select("time", "x1", later, "x2").write_csv(include_header=False)
    assert engine.read("TI-101,,TI-102,\n" + body).stations == ["TI-101", "TI-102"]


def test_a_header_may_come_again_and_its_columns_are_matched_by_name(frame):
    for order in (frame.columns, ["time", "x2", "x1", "x3"], ["x3", "x1", "time", "x2"]):
        text = "A title\n" + frame[:60].write_csv() + frame[60:][order].write_csv()
        assert engine.read(text).to_frame().equals(frame)


def test_buoy_files_fill_each_field_with_nines(frame):
    frame = frame.with_columns(VIS=99.0, PRES=pl.col("x2") + 980)
    frame[[3, 9], "x1"], frame[5, "PRES"], frame[6, "PRES"] = 999.0, 9999.0, 999.0
    assert engine.read(frame.write_csv()).values.null_count().row(0) == (2, 0, 0, 120, 1)


def test_limits_above_the_parts_are_not_readings(frame):
    parts = frame.drop("time").with_row_index("Part", 1).write_csv().split("\n", 1)
    table = engine.read(f"{parts[0]}\nNominal,20,20,20\nUSL,25,25,25\nLSL,15,15,15\n{parts[1]}")
    assert table.values.equals(frame.drop("time"))
    classes = frame.with_columns(time=np.tile(["nominal", "faulty"], 60)).rename({"time": "class"})
    assert len(engine.read(classes.write_csv())) == 120


def test_a_date_on_the_first_row_of_each_day_only(frame):
    sheet = frame.select(
        pl.when(pl.col("time").dt.hour() == 0).then(pl.col("time").dt.date()).alias("Date"),
        pl.col("time").dt.strftime("%H:%M").alias("Time"),
        "x1",
    )
    assert engine.read(sheet.write_csv()).time.to_list() == frame["time"].to_list()


def test_dates_that_a_spreadsheet_swapped_are_put_right(frame, tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx", {"default_date_format": "m/d/yy h:mm"}) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, frame.columns)
        for i, (time, *values) in enumerate(frame.rows(), 1):
            swapped = time.day <= 12 and time.replace(month=time.day, day=time.month)
            sheet.write_row(i, 0, [swapped or f"{time:%d/%m/%Y %H:%M}", *values])
    assert engine.read(tmp_path / "a.xlsx").to_frame().equals(frame)


def test_readings_with_three_decimals_under_a_title_are_not_one_grouped_number():
    table = engine.read("Export\na,b,c\n" + "401.512,402.513,403.514\n" * 30)
    assert table.values.row(0) == (401.512, 402.513, 403.514)
