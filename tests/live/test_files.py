import shutil
from datetime import timedelta

import numpy as np
import polars as pl
import pytest
from services import eventually


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_written_in_scraps_gives_the_results_of_one_batch(plant, rng, encoding):
    plant.add("file", path := plant.folder / "feed.csv")
    data = plant.frame.write_csv(separator=";", decimal_comma=True, line_terminator="\r\n").encode(
        encoding
    )
    for part in np.split(
        np.frombuffer(data, np.uint8), sorted([5, 30, 45, *rng.integers(len(data), size=60)])
    ):
        with path.open("ab") as file:
            file.write(part.tobytes())
        plant.rows()
        if rng.random() < 0.2:
            plant.restart()
    plant.assert_as_one_batch()
    assert plant.events(kinds=["failure"]).is_empty()


@pytest.mark.parametrize("how", ["rename", "copy and truncate", "twice", "rewrite", "window"])
def test_rotation_loses_and_doubles_nothing_even_while_the_watcher_is_down(plant, how):
    plant.add("file", path := plant.folder / "feed.csv")
    (plant.folder / "feed2.csv").write_text(plant.header + plant.lines[-1])
    path.write_text(plant.header + "".join(plant.lines[:100]))
    assert plant.rows() == 100
    plant.append(path, "".join(plant.lines[100:150]))
    start = {"rewrite": 0, "window": 60, "twice": 300}.get(how, 150)
    if start >= 150:
        (shutil.copy if "copy" in how else shutil.move)(path, plant.folder / "feed.csv.2")
    if how == "twice":
        eventually(
            lambda: (
                (plant.folder / "feed.csv.1").write_text(
                    plant.header + "".join(plant.lines[150:300])
                )
                and (plant.folder / "feed.csv.1").stat().st_mtime_ns
                > (plant.folder / "feed.csv.2").stat().st_mtime_ns
            )
        )
    path.write_text(plant.header + "".join(plant.lines[start:]))
    plant.restart()
    eventually(lambda: plant.rows() >= 600, 5)
    plant.assert_as_one_batch()


def test_a_drop_folder_takes_files_in_time_order_and_gets_past_a_bad_one(plant):
    (folder := plant.folder / "drop").mkdir()
    plant.add("folder", folder)
    (folder / "c.csv").write_text(plant.frame[:200].reverse().write_csv())
    plant.frame[150:300].write_parquet(folder / "b.parquet")
    (folder / "a.csv").write_text(plant.frame[300:400].write_csv().rstrip())
    eventually(lambda: plant.rows() >= 400, 5)
    (folder / "other.csv").write_text("time,speed\n2026-02-01,1.5\n")
    assert (
        "'other.csv'"
        in eventually(lambda: plant.events(kinds=["failure"])["summary"].to_list(), 5)[0]
    )
    (folder / "a.csv").rename(folder / "renamed.csv")
    plant.append(folder / "today.csv", plant.header + "".join(plant.lines[400:500]))
    eventually(lambda: plant.rows() >= 500, 5)
    plant.append(folder / "today.csv", "".join(plant.lines[500:]))
    eventually(lambda: plant.rows() >= 600, 5)
    plant.assert_as_one_batch()
    assert not plant.events(kinds=["failure"])["open"].any()


@pytest.mark.parametrize("seconds", [0, 7])
def test_a_long_file_is_pivoted_as_it_grows(plant, rng, seconds):
    def long(frame):
        lines = frame.unpivot(index="time", variable_name="tag").drop_nulls()
        delay = pl.col("tag").str.tail(1).cast(int) * timedelta(seconds=seconds)
        return lines.with_columns(pl.col("time") + delay).sort("time", "tag").write_csv()

    plant.add("file", path := plant.folder / "feed.csv", reference=long(plant.reference))
    text = long(plant.frame)
    for a, b in zip(
        cuts := [0, *sorted(rng.integers(len(text), size=40))], [*cuts[1:], None], strict=True
    ):
        plant.append(path, text[a:b])
        plant.rows()
        if rng.random() < 0.2:
            plant.restart()
    stored, whole = plant.workspace.history.scores(plant.monitor), plant.baseline.score(text)
    assert stored.height >= 599 and stored[:, :7].equals(whole[: stored.height, :7])


def test_a_late_row_is_marked_and_a_sentinel_is_no_alarm(plant):
    plant.add("file", path := plant.folder / "feed.csv")
    coded = plant.lines[21].rsplit(",", 1)[0] + ",-9999\n"
    for text in (plant.header + "".join(plant.lines[:20]), plant.lines[3], coded):
        plant.append(path, text)
        plant.rows()
    scores = plant.workspace.history.scores(plant.monitor)
    assert scores.filter("late")["row"].to_list() == [21] and not scores["out_of_control"].any()
    assert scores["severity"][20] == plant.baseline.score(plant.frame[3])["severity"][0]


def test_a_source_that_fails_or_falls_silent_is_an_event_and_stops_no_other(plant):
    lost = plant.add("file", plant.folder / "absent.csv", name="lost")
    plant.add("file", path := plant.folder / "feed.csv", silent_after=0.5)
    path.write_text(plant.header + "".join(plant.lines[:10]))
    assert plant.rows() == 10
    assert "no such file" in plant.events(monitors=[lost], kinds=["failure"])["summary"][0]
    eventually(lambda: plant.events(kinds=["silent"], state="Open").height, 5)
    plant.append(path, plant.lines[10])
    (plant.folder / "absent.csv").write_text(plant.header + plant.lines[0])
    assert plant.events(state="Open").is_empty() and plant.rows(lost) == 1
