"""What befalls files in a plant costs no row, or an event says how many."""

import errno
import gzip
import os
from pathlib import Path

import polars as pl
import pytest
import xlsxwriter
from feeds import AUTUMN, MINUTE, NAMES, append, csv, fitted, plant_rows, put_back, reference

import engine

FRAME = plant_rows(400)
BOTH = pytest.mark.parametrize("kind", ["file", "folder"])


def file_of(feed):
    return feed.path / "feed.csv" if feed.path.is_dir() else feed.path


@BOTH
@pytest.mark.parametrize("lacking", range(1, 12))
def test_a_logger_that_pauses_inside_a_line_gets_no_scrap_stored(watch, kind, lacking):
    feed, text = watch(kind), csv(FRAME[:50])
    file_of(feed).write_text(text[:-lacking])
    assert feed.settle(120) == 49 + (lacking == 1)
    feed.kill()
    append(file_of(feed), text[-lacking:] + csv(FRAME[50:60], header=False))
    feed.settle()
    feed.assert_as_one_score(FRAME[:60])


@BOTH
def test_a_last_line_that_may_be_whole_is_stored_after_a_while_and_told_of_if_it_was_not(
    watch, kind
):
    feed = watch(kind)
    frame = FRAME[:50].with_columns(speed=pl.Series([400.25, 400.125] * 25))
    file_of(feed).write_text((text := csv(frame, float_precision=None))[:-2])
    assert feed.settle(20) == 49 and feed.watcher.busy and feed.settle(20) == 50
    append(file_of(feed), text[-2:] + csv(FRAME[50:60], header=False))
    assert feed.settle() == 60 and "lost digits" in feed.told()[0]["summary"]


def test_files_of_one_row_without_a_line_end_are_taken_in_order(watch):
    feed = watch("folder")
    for row in range(5):
        (feed.path / f"{9 - row}.csv").write_text(csv(FRAME[row]).rstrip())
    assert feed.settle() == 4 and feed.settle(40) == 5
    feed.assert_as_one_score(FRAME[:5])


def test_a_line_that_a_crash_cut_short_is_told_of_when_the_next_file_comes(watch):
    feed = watch("folder")
    (feed.path / "a.csv").write_text(csv(FRAME[:50])[:-20])
    (feed.path / "b.csv").write_text(csv(FRAME[50:100]))
    assert feed.settle() == 99 and feed.left_out() == 1


@pytest.mark.parametrize("seconds", [4, 20, 100])
def test_a_locked_file_is_read_once_it_opens(watch, monkeypatch, seconds):
    feed, opening = watch("folder"), Path.open
    (locked := feed.path / "a.csv").write_text(csv(FRAME[:50]))
    (feed.path / "b.csv").write_text(csv(FRAME[50:100]))

    def refusing(path, *how, **options):
        if path == locked:
            raise PermissionError(errno.EACCES, "Permission denied")
        return opening(path, *how, **options)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "open", refusing)
        assert feed.settle(seconds) == (50 if seconds == 100 else 0)
        told = [(event["open"], "'a.csv'" in event["summary"]) for event in feed.told()]
        assert told == [(True, True)] * (seconds > 4)
    assert feed.settle() == 100 and not any(event["open"] for event in feed.told())
    if seconds < 100:
        feed.assert_as_one_score(FRAME[:100], told=len(told))


def test_each_unreadable_file_is_named_and_any_readable_one_is_read(watch):
    feed = watch("folder")
    bad = {
        "other.csv": csv(FRAME[:30].drop("flow")).encode(),
        "sheet.xlsx": b"PK\x03\x04 and no more",
        "cut.csv.gz": gzip.compress(csv(FRAME).encode())[:300],
        "export.log": b"The export has started\nIt went well\n",
    }
    for name, content in bad.items():
        (feed.path / name).write_bytes(content)
    for at, name in enumerate(("a.log", "b.001", "c", "d.CSV")):
        (feed.path / name).write_text(csv(FRAME[50 * at :][:50]))
    (feed.path / "e.csv.part").write_text(csv(FRAME[200:250]))
    assert feed.settle() == 200
    (feed.path / "e.csv.part").rename(feed.path / "e.csv")
    append(feed.path / "export.log", "And again\n")
    feed.kill()
    feed.settle()
    feed.assert_as_one_score(FRAME[:250], told=4)
    assert all(sum(f"'{name}'" in event["summary"] for event in feed.told()) == 1 for name in bad)
    assert any("Left out its 31 lines" in event["summary"] for event in feed.told())


@BOTH
@pytest.mark.parametrize("at_once", [True, False])
@pytest.mark.parametrize(
    "order",
    [["time", *NAMES[::-1]], [*NAMES, "time"], ["time", "extra", *NAMES], ["time", *NAMES]],
    ids=["reordered", "time moved", "one more", "the same"],
)
def test_a_header_that_comes_again_is_matched_by_name(watch, kind, at_once, order):
    feed, later = watch(kind), FRAME[350:].with_columns(extra=1.5)[order]
    for text in (csv(FRAME[:350]), csv(later[:0]), csv(later, header=False)):
        append(file_of(feed), text)
        if not at_once:
            feed.settle()
            feed.kill()
    feed.settle()
    feed.assert_as_one_score(FRAME)
    feed.assert_as_one_score(file_of(feed))


def test_a_small_table_above_the_readings_is_no_part_of_them(watch):
    feed = watch("file")
    feed.path.write_text(f"Setting,{','.join(NAMES)}\nGain,1,2,3,4\n\n{csv(FRAME)}")
    feed.settle()
    feed.assert_as_one_score(FRAME)


@BOTH
def test_lines_that_cannot_be_read_are_counted_once_in_one_event_for_each_cause(watch, kind):
    feed, lines = watch(kind), csv(FRAME[:100]).splitlines(True)
    for at in (20, 30, 40):
        lines[at] = "##:##" + lines[at][19:]
    lines[50], lines[60] = lines[50].replace(",", ";"), lines[60][:-1] + ","
    lines[70] += "Logger restarted 2026-01-20 01:10:00\n\n"
    for start in range(0, 101, 10):
        append(file_of(feed), "".join(lines[start : start + 10]))
        feed.turn(2)
    file_of(feed).write_text("Exported again\n" + "".join(lines))
    assert feed.settle() == 95 and [event["count"] for event in feed.told()] == [3, 1, 1]


@pytest.mark.parametrize("timed", [True, False], ids=["timed", "untimed"])
@pytest.mark.parametrize(
    "names",
    [
        ("feed-20260120.csv", "feed-20260121.csv"),
        ("feed.csv.2.gz", "feed.csv.1.gz"),
        ("feed.csv.2026-01-20.gz", "feed.csv.2026-01-21"),
        ("2026-01-20_feed.csv", "2026-01-21_feed.csv"),
        ("feed (1).csv", "feed (2).csv"),
        ("feed_20260120.bak", "feed_20260121.bak"),
        ("old/feed.2.csv", "old/feed.1.csv"),
    ],
    ids=lambda names: names[0],
)
def test_rotations_while_the_watcher_is_down(watch, names, timed):
    frame, known = (f if timed else f.drop("time") for f in (FRAME, reference()))
    feed = watch("file", baseline=fitted(csv(known)))
    (feed.path.parent / "old").mkdir()
    feed.path.write_text(csv(frame[:100]))
    assert feed.settle() == 100
    feed.kill()
    (feed.path.parent / "feed_2.csv").write_text(csv(plant_rows(500, seed=9)))
    for name, part in zip(names, (frame[:150], frame[150:300]), strict=True):
        content = csv(part).encode()
        (feed.path.parent / name).write_bytes(gzip.compress(content) if "gz" in name else content)
    feed.path.write_text(csv(frame[300:]))
    feed.settle()
    feed.assert_as_one_score(frame)


def test_rows_written_to_a_rotated_file_before_the_logger_moves_on_are_read(watch):
    feed = watch("file")
    feed.path.write_text(csv(FRAME[:100]))
    feed.settle()
    old = feed.path.rename(feed.path.with_suffix(".csv.1"))
    feed.path.touch()
    feed.settle()
    append(old, csv(FRAME[100:150], header=False))
    feed.path.write_text(csv(FRAME[150:]))
    feed.settle()
    feed.assert_as_one_score(FRAME)


@BOTH
@pytest.mark.parametrize("timed", [True, False], ids=["timed", "untimed"])
def test_a_file_that_was_replaced_unseen_gets_an_event(watch, kind, timed):
    frame, known = (f if timed else f.drop("time") for f in (FRAME, reference()))
    feed = watch(kind, baseline=fitted(csv(known)))
    file_of(feed).write_text(csv(frame[:100]))
    feed.settle()
    feed.kill()
    file_of(feed).write_text(csv(frame[103:200]))
    assert feed.settle() == 197
    [event] = feed.told()
    assert "file was replaced" in event["summary"] and event["count"] == 3 * timed


@BOTH
@pytest.mark.parametrize(
    "form", ["oldest first", "newest first", "untimed", "untimed and coarse", "dates only"]
)
def test_a_rolling_file_is_stored_once_and_in_order(watch, kind, form):
    def shaped(frame):
        if form == "dates only":
            return frame.with_columns(pl.col("time").dt.truncate("1d"))
        frame = frame.drop("time") if "untimed" in form else frame
        return frame.select(pl.all().round()) if "coarse" in form else frame

    feed, frame = watch(kind, baseline=fitted(csv(shaped(reference())))), shaped(FRAME)
    for end in (100, 101, 130, 130, 220, 300):
        window = frame[end - 100 : end]
        file_of(feed).write_text(csv(window.reverse() if form == "newest first" else window))
        assert feed.settle() == end
        if end == 130:
            feed.kill()
    feed.assert_as_one_score(frame[:300])


def test_a_newest_first_file_larger_than_a_block_is_scored_in_order(watch):
    feed, frame = watch("file"), plant_rows(90_000)
    feed.path.write_text(csv(frame.reverse()))
    assert feed.turn() == 90_000 and feed.readings()["time"].equals(frame["time"])


def test_files_without_times_are_known_again_when_renamed_or_gzipped(watch):
    frame = FRAME.drop("time")
    feed = watch("folder", baseline=fitted(csv(reference().drop("time"))))
    (feed.path / "log.csv").write_text(csv(frame[:100]))
    feed.settle()
    append(feed.path / "log.csv", csv(frame[100:150], header=False))
    (feed.path / "log.csv").rename(feed.path / "log.1.csv")
    (feed.path / "log.csv").write_text(csv(frame[150:300]))
    feed.settle()
    feed.kill()
    (feed.path / "log.2.csv.gz").write_bytes(gzip.compress((feed.path / "log.1.csv").read_bytes()))
    (feed.path / "log.csv").replace(feed.path / "log.1.csv")
    (feed.path / "log.csv").write_text(csv(frame[300:]))
    feed.settle()
    feed.assert_as_one_score(frame)


def test_two_files_that_grow_with_the_same_rows_give_each_once(watch):
    feed = watch("folder")
    for start in range(0, 100, 10):
        for name in ("latest.csv", "today.csv"):
            append(feed.path / name, csv(FRAME[start : start + 10], header=not start))
            feed.turn(2)
    feed.assert_as_one_score(FRAME[:100])


def test_one_more_file_writes_its_own_place_alone(watch):
    feed = watch("folder")
    for row in range(200):
        (feed.path / f"{row}.csv").write_text(csv(FRAME[row]))
    assert feed.settle() == 200
    database = feed.workspace.database
    before = {tuple(row) for row in database.rows("SELECT * FROM cursors")}
    (feed.path / "next.csv").write_text(csv(FRAME[200]))
    assert feed.settle() == 201
    written = {tuple(row) for row in database.rows("SELECT * FROM cursors")} - before
    assert len(written) == 2 and sum(len(content) for *_, content in written) < 1_000


@pytest.mark.parametrize(("ending", "encoding"), [("\r", None), ("\r\n", "utf-8-sig")])
def test_other_line_ends_and_a_named_encoding_are_followed(watch, ending, encoding):
    feed = watch("file", baseline=fitted(csv(reference()), encoding=encoding))
    feed.path.write_bytes(csv(FRAME, line_terminator=ending).encode(encoding or "utf-8"))
    feed.settle()
    feed.assert_as_one_score(FRAME)


def test_a_code_that_has_to_repeat_is_missing_as_in_a_whole_file(watch):
    feed, frame = (
        watch("file"),
        FRAME.with_columns(FRAME["flow"].clone().scatter([5, 9, 300], 65535)),
    )
    for start in (0, 200):
        append(feed.path, csv(frame[start : start + 200], header=not start))
        feed.turn()
        feed.kill()
    feed.assert_as_one_score(frame)
    assert feed.readings()["flow"].null_count() == 3


def test_a_first_row_with_a_bad_stamp_is_counted_and_a_line_of_units_is_not(watch):
    feed, (header, first, *lines) = watch("folder"), csv(FRAME[:50]).splitlines(True)
    (feed.path / "a.csv").write_text(f"{header}s,m3/h,m,kW,rpm\n###{first[19:]}{''.join(lines)}")
    assert feed.settle() == 49 and feed.left_out() == 1


def test_a_file_that_is_swept_away_with_a_row_still_waiting_is_named(watch):
    feed = watch("folder")
    (feed.path / "a.csv").write_text(csv(FRAME[:50])[:-5])
    feed.settle()
    (feed.path / "a.csv").unlink()
    assert feed.settle() == 49 and "'a.csv' was removed" in feed.told()[0]["summary"]


def test_a_damaged_rotation_is_named_and_the_file_is_read_on(watch):
    feed = watch("file")
    feed.path.write_text(csv(FRAME[:100]))
    feed.settle()
    feed.path.rename(feed.path.with_suffix(".csv.2"))
    feed.path.with_suffix(".csv.1.gz").write_bytes(gzip.compress(csv(FRAME[100:]).encode())[:200])
    feed.path.write_text(csv(FRAME[200:]))
    assert feed.settle() == 300 and "'feed.csv.1.gz'" in feed.told()[-1]["summary"]


@pytest.mark.parametrize("coarse", [False, True])
def test_quarter_hourly_files_over_the_autumn_change_as_a_backlog(watch, coarse):
    feed, frame = watch("folder"), put_back(plant_rows(180, start=AUTUMN - 90 * MINUTE))
    frame = frame.with_columns(pl.col(NAMES).round()) if coarse else frame
    for at, part in enumerate(frame.iter_slices(15)):
        (path := feed.path / f"{99 - at}.csv").write_text(csv(part))
        os.utime(path, (1e9 + 900 * at, 1e9 + 900 * at))
    feed.settle()
    feed.assert_as_one_score(frame)


@BOTH
def test_tables_side_by_side_are_followed_as_a_whole(watch, kind):
    def paired(frame):
        again = frame["time"].alias("time 2").dt.offset_by("10s")
        return csv(frame.select("time", *NAMES[:2], again, *NAMES[2:]))

    feed = watch(kind, baseline=fitted(paired(reference())))
    file_of(feed).write_text(paired(FRAME[:100]))
    feed.settle()
    feed.assert_as_one_score(paired(FRAME[:100]))


def test_a_foreign_file_that_never_rests_is_named_and_holds_up_the_others_once(watch):
    feed = watch("folder")
    append(feed.path / "other.csv", csv(FRAME[:0].drop("flow")))
    for row in range(30):
        append(feed.path / "other.csv", csv(FRAME[row].drop("flow"), header=False))
        append(feed.path / "own.csv", csv(FRAME[row], header=not row))
        stored = feed.turn(2)
    assert stored == 30 and "'other.csv'" in feed.told()[0]["summary"]


def test_a_rotation_that_is_not_found_is_counted_by_its_times(watch):
    feed = watch("file")
    feed.path.write_text(csv(FRAME[:100]))
    feed.settle()
    feed.kill()
    feed.path.rename(feed.path.with_name("first.csv"))
    feed.path.with_name("second.csv").write_text(csv(FRAME[100:103]))
    feed.path.write_text(csv(FRAME[103:]))
    assert feed.settle() == 397 and feed.left_out() == 3


@BOTH
def test_rows_under_a_header_that_lacks_a_station_are_counted_and_later_ones_read(watch, kind):
    feed = watch(kind)
    for part in (FRAME[:50], FRAME[50:80].drop("flow"), FRAME[80:]):
        append(file_of(feed), csv(part))
        feed.settle()
    assert feed.turn() == 370 and feed.left_out() == 30


def test_a_workbooks_further_sheet_of_readings_is_counted(watch):
    feed = watch("folder")
    with xlsxwriter.Workbook(feed.path / "week.xlsx") as book:
        for name, part in (("Mon", FRAME[:100]), ("Tue", FRAME[100:130]), ("Key", FRAME[:5, :2])):
            part.write_excel(book, name)
    assert feed.settle() == 100 and feed.left_out() == 30 and "'Tue'" in feed.told()[0]["summary"]


def test_a_subgroup_of_a_fixed_size_is_scored_with_its_last_row(watch):
    feed = watch("file", baseline=engine.fit(csv(reference()), subgroup=5, alpha=1e-6))
    for at, part in enumerate(FRAME[:35].iter_slices(7)):
        append(feed.path, csv(part, header=not at))
        feed.turn()
    feed.assert_as_one_score(FRAME[:35])


@BOTH
def test_a_file_without_a_header_has_the_columns_of_the_baselines_file(watch, kind):
    feed = watch(kind)
    file_of(feed).write_text(csv(FRAME, header=False))
    feed.settle()
    feed.assert_as_one_score(FRAME)


def test_lines_of_another_locale_are_counted_and_cost_none_of_the_rows_above(watch):
    feed, other = watch("file"), csv(FRAME[50:150], header=False, separator=";", decimal_comma=True)
    feed.path.write_text(csv(FRAME[:50]) + other)
    assert feed.settle() == 50 and feed.left_out() >= 100
