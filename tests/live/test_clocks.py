"""Times that repeat, go back or leap ahead cost no row."""

from datetime import datetime, timedelta
from itertools import pairwise

import polars as pl
import pytest
from feeds import AUTUMN, MINUTE, NAMES, append, csv, fitted, long, plant_rows, put_back, reference

import engine
from engine import live

NIGHT = put_back(plant_rows(300, start=AUTUMN - 120 * MINUTE))
FAR = datetime(2099, 1, 1)


def stray(frame, row):
    return frame.with_columns(time=frame["time"].clone().scatter(row, FAR))


@pytest.mark.parametrize("zone", [None, "Europe/Berlin"])
@pytest.mark.parametrize("shape", [lambda frame: frame, long], ids=["wide", "long"])
@pytest.mark.parametrize("each", [True, False], ids=["as they come", "as a backlog"])
def test_hourly_files_over_the_autumn_change(watch, each, shape, zone):
    feed = watch("folder", baseline=fitted(csv(shape(reference())), timezone=zone))
    for hour in range(5):
        (feed.path / f"{hour}.csv").write_text(csv(shape(NIGHT[60 * hour :][:60])))
        if each:
            feed.settle()
            feed.kill()
    assert feed.settle() == 300
    feed.assert_as_one_score(shape(NIGHT))
    assert feed.readings().drop("time").equals(NIGHT.drop("time"))


@pytest.mark.parametrize("zone", [None, "Europe/Berlin"])
@pytest.mark.parametrize("rows", [1, 2, 7])
@pytest.mark.parametrize("keep", [True, False], ids=["renamed", "truncated"])
def test_a_rotation_as_the_clock_goes_back(watch, keep, rows, zone):
    feed, frame = watch("file", baseline=fitted(csv(reference()), timezone=zone)), NIGHT[100:190]
    for part in (frame[:20], frame[20:]):
        if keep and feed.path.exists():
            feed.path.rename(feed.path.with_suffix(".csv.1"))
        feed.path.write_text(csv(part[:0]))
        for start in range(0, part.height, rows):
            append(feed.path, csv(part[start : start + rows], header=False))
            feed.turn(2), feed.turn(2)
    feed.assert_as_one_score(frame)


@pytest.mark.parametrize("unit", ["1d", "10m"], ids=["dates only", "several rows per stamp"])
@pytest.mark.parametrize("same_name", [False, True])
def test_files_that_share_their_stamps(watch, unit, same_name):
    feed, frame = watch("folder"), plant_rows(60).with_columns(pl.col("time").dt.truncate(unit))
    for start, end in ((0, 25), (25, 27), (27, 60)):
        (feed.path / f"{0 if same_name else start}.csv").write_text(csv(frame[start:end]))
        feed.settle()
    feed.assert_as_one_score(frame)


def test_identical_rows_of_one_stamp_are_each_stored_once_however_often_they_are_exported(watch):
    feed, frame = watch("file"), pl.concat([plant_rows(1)] * 6)
    for rows in (2, 2, 3, 5):
        feed.path.write_text(f"Exported at step {feed.clock.skipped}\n{csv(frame[:rows])}")
        assert feed.settle() == rows
    append(feed.path, csv(frame[5], header=False))
    assert feed.settle() == 6 and not feed.told()


@pytest.mark.parametrize(
    ("kind", "name"), [("file", "feed.csv"), ("folder", "feed.csv"), ("folder", "again.csv")]
)
@pytest.mark.parametrize("rows", [[150], [0, 299], range(300)], ids=["one", "the ends", "all"])
def test_a_corrected_export_is_told_once_and_its_new_rows_are_stored(watch, kind, name, rows):
    feed, frame = watch(kind), plant_rows(320)
    folder = feed.path if kind == "folder" else feed.path.parent
    (folder / "feed.csv").write_text(csv(frame[:300]))
    assert feed.settle() == 300
    wrong = pl.int_range(pl.len()).is_in(list(rows))
    corrected = frame.with_columns(pl.col("level") + 0.5 * wrong)
    for end, title in ((300, ""), (310, "Again\n"), (320, "And again\n")):
        (folder / name).write_text(title + csv(corrected[:end]))
        assert feed.settle() == end
        [event] = feed.told()
        assert event["count"] == len(rows) and "other readings in 'level'" in event["summary"]
    feed.assert_as_one_score(frame, told=1)


def test_a_correction_deep_in_a_large_file_that_also_grew_is_found(watch, monkeypatch):
    monkeypatch.setattr("engine.live.sources.files.marks._ALWAYS_CHECKED", 100)
    feed, frame = watch("file"), plant_rows(320)
    for end in (300, 301):
        feed.path.write_text(csv(frame[:end]))
        feed.turn()
    feed.path.write_text(csv(frame.with_columns(frame["flow"].clone().scatter(150, 333.333))))
    assert feed.settle(60) == 320 and feed.left_out() == 1


def test_rows_after_a_clock_was_set_back_by_hand_are_stored_and_told_of(watch):
    feed, frame = watch("folder"), plant_rows(100)
    (feed.path / "a.csv").write_text(csv(frame[:60]))
    feed.settle()
    (feed.path / "b.csv").write_text(csv(frame[60:].with_columns(pl.col("time") - 20 * MINUTE)))
    assert feed.settle() == 100 and "clock is set back" in feed.told("reset")[0]["summary"]


def test_files_added_by_hand_are_known_by_their_readings_too(watch):
    feed = watch("folder")
    added = [
        live.add_readings(feed.workspace, feed.monitor, engine.read(NIGHT[start:end]))
        for start, end in ((0, 120), (120, 180), (100, 300))
    ]
    assert added == [120, 60, 120]
    feed.assert_as_one_score(NIGHT)


@pytest.mark.parametrize("rows", [1, 25, 100])
@pytest.mark.parametrize("shape", [lambda frame: frame, long], ids=["wide", "long"])
def test_a_row_stamped_2099_is_left_out_and_changes_nothing_else(watch, shape, rows):
    feed, frame = watch("file", baseline=fitted(csv(shape(reference())))), plant_rows(100)
    with_stray = pl.concat([frame[:40], stray(frame[40], 0), frame[40:]])
    for start in range(0, 101, rows):
        append(feed.path, csv(shape(with_stray[start : start + rows]), header=not start))
        feed.turn()
    feed.assert_as_one_score(shape(frame), told=1)
    assert "such as 2099-01-01" in feed.told()[0]["summary"] and not feed.told("gap")


@pytest.mark.parametrize("shape", [lambda frame: frame, long], ids=["wide", "long"])
@pytest.mark.parametrize(("ahead", "rows"), [(timedelta(days=9), 1), (timedelta(days=27_000), 20)])
def test_it_gets_over_a_wrong_clock_that_it_believed(watch, shape, ahead, rows):
    feed, frame = watch("file", baseline=fitted(csv(shape(reference())))), plant_rows(100)
    wrong = pl.int_range(pl.len()).is_between(40, 39 + rows)
    frame = frame.with_columns(time=pl.when(wrong).then(pl.col("time") + ahead).otherwise("time"))
    frame = frame.filter(~pl.int_range(pl.len()).is_between(80, 89))
    for row in range(frame.height):
        append(feed.path, csv(shape(frame[row]), header=not row))
        feed.turn()
    per_row = shape(frame[0]).height
    assert feed.turn() + feed.left_out() // per_row == 90 and not feed.scores()["late"].any()
    assert feed.told("gap")[-1]["count"] == 10


def test_a_plant_whose_clock_is_years_ahead_is_followed_as_any_other(watch):
    feed, frame = watch("file"), plant_rows(30, start=FAR, step=timedelta(days=7))
    for row in range(30):
        append(feed.path, csv(frame[row], header=not row))
        feed.turn()
    feed.assert_as_one_score(frame)


def test_a_date_on_a_days_first_row_is_carried_over_polls_and_kills(watch):
    frame = plant_rows(12, start=datetime(2026, 1, 20, 23, 55))
    date = pl.col("time").dt.to_string("%Y-%m-%d")
    sheet = frame.select(
        pl.when(date.is_first_distinct()).then(date).alias("date"),
        pl.col("time").dt.to_string("%H:%M"),
        pl.exclude("time"),
    )
    feed = watch("file")
    for row in range(12):
        append(feed.path, csv(sheet[row], header=not row))
        feed.turn()
        feed.kill()
    feed.assert_as_one_score(frame)


def test_rows_from_before_the_retention_are_not_stored_twice_nor_dropped_unsaid(watch):
    feed, frame = watch("folder"), plant_rows(120)
    (feed.path / "a.csv").write_text(csv(frame[20:100]))
    feed.settle()
    feed.workspace.history.prune(feed.monitor, feed.clock.time() + 1e9)
    (feed.path / "a.csv").write_text("Again\n" + csv(frame[20:]))
    assert feed.settle() == 100 and not feed.told()
    (feed.path / "older.csv").write_text(csv(frame[:20]))
    assert feed.settle() == 100 and feed.left_out() == 20


def coarse(frame):
    """Whole numbers that seldom leave 400."""
    return frame.with_columns(((pl.col(NAMES) - 400) / 4 + 400).round())


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("rows", [5, 20])
def test_coarse_rows_of_one_date_are_no_copies_of_each_other(watch, rows, seed):
    frame, known = (
        coarse(own).with_columns(pl.col("time").dt.truncate("1d"))
        for own in (plant_rows(60, seed), plant_rows(600, 9, step=24 * MINUTE))
    )
    feed = watch("folder", baseline=fitted(csv(known)))
    for at, part in enumerate(frame.iter_slices(rows)):
        (feed.path / f"{at}.csv").write_text(csv(part))
        feed.settle(4)
    feed.assert_as_one_score(frame)


def test_parts_with_the_same_stamp_and_readings_are_told_apart_by_their_serials(watch):
    feed = watch("folder", baseline=fitted(csv(coarse(reference()))))
    frame = coarse(plant_rows(30)).with_columns(
        pl.col("time").dt.truncate("3m"), serial=pl.format("S{}", pl.int_range(30))
    )
    for row in range(30):
        (feed.path / f"{row}.csv").write_text(csv(frame[row]))
        feed.settle(4)
    (feed.path / "again.csv").write_text(csv(frame[20:]))
    feed.settle()
    feed.assert_as_one_score(frame)


def test_a_plant_at_rest_keeps_its_autumn_hour(watch):
    feed, frame = watch("folder"), NIGHT.with_columns(pl.lit(400.0).alias(name) for name in NAMES)
    for at, part in enumerate(frame.iter_slices(60)):
        (feed.path / f"{at}.csv").write_text(csv(part))
        feed.settle(4)
    feed.assert_as_one_score(frame)


@pytest.mark.parametrize("cuts", [(476, 484), (478, 600), (480, 481), (482, 483)])
@pytest.mark.parametrize("form", ["long", "four rows to a stamp"])
def test_the_autumn_hour_wherever_a_poll_ends(watch, form, cuts):
    def shaped(frame):
        if form == "long":
            return long(frame)
        rows = plant_rows(4 * frame.height, frame.height)
        return rows.with_columns(frame["time"].gather([row // 4 for row in range(rows.height)]))

    feed, lines = watch("file", baseline=fitted(csv(shaped(reference())))), shaped(NIGHT)
    for start, end in pairwise([0, *cuts, None]):
        append(feed.path, csv(lines[start:end], header=not start))
        feed.turn()
    feed.assert_as_one_score(lines)
    assert feed.readings()["time"].equals((NIGHT if form == "long" else lines)["time"])


@pytest.mark.parametrize(
    ("rows", "change"),
    [(100, pl.col(NAMES).round()), (5, pl.col("flow") + 1), (100, pl.col(NAMES) * 1.01)],
    ids=["rounded", "a few rows", "rescaled"],
)
def test_an_export_that_is_corrected_throughout_is_not_stored_again(watch, rows, change):
    feed, frame = watch("folder"), plant_rows(rows)
    for name, own in (("a.csv", frame), ("b.csv", frame.with_columns(change))):
        (feed.path / name).write_text(csv(own))
        feed.settle()
    feed.assert_as_one_score(frame, told=1)
    assert feed.left_out() == rows


def test_a_corrected_file_of_coarse_readings_without_times_is_known_again(watch):
    frame, known = (coarse(own).drop("time") for own in (plant_rows(200), reference()))
    feed = watch("file", baseline=fitted(csv(known)))
    for own in (frame[:100], frame.with_columns(frame["flow"].clone().scatter(30, 403))):
        feed.path.write_text(csv(own))
        feed.settle()
    feed.assert_as_one_score(frame, told=1)


def test_a_few_rows_dated_a_month_ahead_make_no_later_row_late(watch):
    feed, frame = watch("file"), plant_rows(100)
    wrong = pl.int_range(100).is_between(50, 54).cast(int) * timedelta(days=31)
    for at, part in enumerate(frame.with_columns(pl.col("time") + wrong).iter_slices(5)):
        append(feed.path, csv(part, header=not at))
        feed.turn()
    assert feed.turn() == 100 and not feed.scores()["late"].any()


def test_the_baselines_time_column_is_used_whatever_stands_before_it(watch):
    feed, frame = watch("file"), plant_rows(50)
    feed.path.write_text(csv(frame.select(inserted=pl.col("time") + 300 * MINUTE).hstack(frame)))
    feed.turn()
    feed.assert_as_one_score(frame)
