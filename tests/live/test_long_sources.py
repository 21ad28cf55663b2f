"""Readings that come one to a line make the rows of a whole file, in whatever order they come."""

from datetime import timedelta

import polars as pl
import pytest
from feeds import AUTUMN, MINUTE, NAMES, append, csv, fitted, long, plant_rows, put_back, reference

import engine

FRAME = plant_rows(300)


def staggered(lines):
    """Each tag at its own second."""
    delay = pl.col("tag").replace_strict(NAMES, [3, 14, 27, 41]) * timedelta(seconds=1)
    return lines.with_columns(pl.col("time") + delay)


@pytest.fixture
def known():
    return fitted(csv(long(reference())))


@pytest.mark.parametrize("apart", [0, 2, 120], ids=["at once", "seconds apart", "minutes apart"])
@pytest.mark.parametrize("grid", [False, True], ids=["in step", "staggered"])
@pytest.mark.parametrize("grows", [False, True], ids=["dropped", "growing"])
def test_a_file_for_each_tag(watch, apart, grid, grows):
    shaped = staggered if grid else lambda lines: lines
    feed, lines = (
        watch("folder", baseline=fitted(csv(shaped(long(reference()))))),
        shaped(long(FRAME)),
    )
    for part, rows in enumerate(lines.iter_slices(400)):
        for tag in NAMES[::-1] if part == 1 else NAMES:
            path = feed.path / (f"{tag}.csv" if grows else f"{tag} {part}.csv")
            append(path, csv(rows.filter(tag=tag), header=not (grows and part)))
            if apart:
                feed.turn(apart)
                feed.kill()
        feed.settle(60)
    whole = feed.baseline.score(csv(lines))
    assert feed.scores()[:, :7].equals(whole[: 300 - grid, :7])
    assert not feed.told() and not feed.told("dropout")


@pytest.mark.parametrize("kind", ["file", "folder"])
@pytest.mark.parametrize("piece", [10_000, 170])
def test_a_file_sorted_by_tag_gives_no_false_dropout(watch, known, kind, piece):
    feed, lines = watch(kind, baseline=known), long(FRAME).sort("tag", "time")
    path = feed.path if kind == "file" else feed.path / "export.csv"
    for at, part in enumerate(lines.iter_slices(piece)):
        append(path, csv(part, header=not at))
        feed.settle(6)
    feed.assert_as_one_score(lines)
    assert not feed.told("dropout")


def test_a_file_sorted_by_tag_keeps_both_passes_of_the_autumn_hour(watch, known):
    feed, frame = (
        watch("file", baseline=known),
        put_back(plant_rows(300, start=AUTUMN - 120 * MINUTE)),
    )
    feed.path.write_text(csv(lines := long(frame).sort("tag", maintain_order=True)))
    feed.settle()
    feed.assert_as_one_score(lines)
    assert engine.read(csv(lines)).to_frame().equals(frame)


@pytest.mark.parametrize("by_tag", [False, True])
def test_a_tag_that_stops_holds_up_the_others_only_briefly_and_is_a_dropout(watch, known, by_tag):
    feed = watch("folder", baseline=known)
    frame = FRAME[:100].with_columns(pl.when(pl.int_range(pl.len()) < 40).then("power"))
    for start in range(0, 100, 5):
        for tag in NAMES if by_tag else [None]:
            lines = long(frame[start : start + 5])
            lines = lines.filter(tag=tag) if tag else lines
            append(feed.path / f"{tag}.csv", csv(lines, header=not start))
        stored = feed.turn(10)
    assert stored >= 99 and feed.settle(40) == 100
    feed.assert_as_one_score(long(frame))
    assert feed.told("dropout")[0]["suspects"] == ["power"]


def test_a_tag_that_comes_after_it_was_given_up_is_counted(watch, known):
    feed, lines = watch("folder", baseline=known), long(FRAME)
    for tag in NAMES[:3]:
        (feed.path / f"{tag}.csv").write_text(csv(lines.filter(tag=tag)))
    assert feed.settle() == 0 and feed.turn(600) == 300
    (feed.path / "last.csv").write_text(csv(lines.filter(tag=NAMES[3])))
    assert feed.settle() == 300 and feed.left_out() == 300
    assert "'speed'" in feed.told()[0]["summary"]


def test_exports_that_overlap_give_each_instant_once_and_a_correction_is_told(watch, known):
    feed = watch("folder", baseline=known)
    corrected = FRAME.with_columns(FRAME["flow"].clone().scatter(150, 399.5))
    for at, part in enumerate((FRAME[:200], corrected[100:])):
        (feed.path / f"{at}.csv").write_text(csv(long(part)))
        feed.settle()
    feed.assert_as_one_score(long(FRAME), told=1)
    assert feed.left_out() == 1


@pytest.mark.parametrize("shown_by", ["the baseline", "the source"])
def test_a_loss_of_communication_is_missing_though_its_batch_has_no_good_code(watch, shown_by):
    known = long(reference(), quality=192) if shown_by == "the baseline" else reference()
    feed, lines = watch("file", baseline=fitted(csv(known))), long(FRAME[:60], quality=192)
    down = pl.int_range(pl.len()).is_between(
        *((0, 79) if shown_by == "the baseline" else (80, 159))
    )
    lines = lines.with_columns(
        value=pl.when(down).then(0.0).otherwise("value"),
        quality=pl.when(down).then(24).otherwise("quality"),
    )
    for at, part in enumerate(lines.iter_slices(8)):
        append(feed.path, csv(part, header=not at))
        feed.turn()
        feed.kill()
    feed.assert_as_one_score(lines)
    assert feed.readings()["flow"].null_count() == 20 and not feed.scores()["out_of_control"].any()


def test_a_file_of_nothing_but_bad_codes_is_read_as_its_baseline_was():
    baseline = engine.load(fitted(csv(long(reference(), quality=192))).to_json())
    table = baseline.read(csv(long(FRAME[:20], value=0.0, quality=24)))
    assert table.values.null_count().row(0) == (20,) * 4


def test_an_export_and_its_correction_in_one_backlog_are_not_averaged(watch, known):
    feed = watch("folder", baseline=known)
    for at, frame in enumerate((FRAME, FRAME.with_columns(pl.col("flow") + 1))):
        (feed.path / f"{at}.csv").write_text(csv(long(frame)))
    feed.settle()
    feed.assert_as_one_score(long(FRAME), told=1)


@pytest.mark.parametrize("by_tag", [False, True])
def test_a_single_pass_leaves_half_an_instant_for_the_next(watch, known, by_tag):
    feed, lines = watch("file", baseline=known), long(FRAME)
    lines = lines.sort("tag", "time") if by_tag else lines
    feed.path.write_text(csv(lines[:1_102]))
    assert feed.settle() < 276 and not feed.watcher.busy
    feed.kill()
    append(feed.path, csv(lines[1_102:], header=False))
    feed.turn(3_600)
    feed.assert_as_one_score(lines)
