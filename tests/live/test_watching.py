"""What the watcher says of a monitor and its source, and whom it tells."""

import re

import polars as pl
import pytest
from feeds import append, csv, plant_rows
from services import eventually

import engine
from engine import live

FRAME = plant_rows(100)


def headline(feed):
    return live.statuses(feed.workspace, [feed.monitor])[0].verdict.headline


def with_spikes(frame):
    at = pl.int_range(pl.len())
    return frame.with_columns(pl.col("flow") + 30 * (at % 250 == 100))


@pytest.mark.parametrize("kind", ["file", "folder"])
def test_a_backlog_is_one_summary_and_the_next_alarm_is_news(watch, receiver, monkeypatch, kind):
    monkeypatch.setattr("engine.live.sources.files.folder._BATCH_SECONDS", 0)
    feed, frame = watch(kind, channels=("hook",)), with_spikes(plant_rows(15_101))
    for at, part in enumerate(frame[:-1].iter_slices(1_000)):
        path = feed.path / f"{at}.csv" if kind == "folder" else feed.path
        append(path, csv(part, header=kind == "folder" or not at))
    assert feed.settle() == 15_100 and len(feed.told("alarm")) == 60
    eventually(lambda: feed.turn() and not feed.workspace.outbox.channels())
    append(path, csv(frame[-1], header=False))
    eventually(lambda: feed.turn() == 15_101 and not feed.workspace.outbox.channels())
    _, alarm = receiver.received
    assert re.findall(r"Event (\d+),", alarm["message"]) == [str(feed.told("alarm")[-1]["id"])]


def test_rows_that_are_left_out_send_a_message_and_keep_it_from_being_in_control(watch, receiver):
    feed = watch("file", channels=("hook",))
    feed.path.write_text(csv(FRAME[:50]))
    assert feed.settle() and headline(feed) == "In control"
    for _ in range(2):
        append(feed.path, "no time,400.1,400.2,400.3,400.4\n")
        assert feed.settle() and headline(feed).startswith("Rows were not stored since")
    [message] = eventually(lambda: feed.turn() and receiver.received)
    assert "Left out 1 row whose time" in message["message"] and feed.left_out() == 2
    append(feed.path, csv(FRAME[50:], header=False))
    assert feed.settle() and headline(feed) == "In control now, after 1 earlier event"
    feed.workspace.events.acknowledge([feed.told()[0]["id"]])
    append(feed.path, "no time,400.1,400.2,400.3,400.5\n")
    assert feed.settle() and [event["count"] for event in feed.told()] == [2, 1]


def test_a_source_that_recovered_while_the_watcher_was_down_fails_no_longer(watch):
    feed = watch("file")
    feed.path.write_text(csv(FRAME))
    feed.settle()
    away = feed.path.rename(feed.path.with_name("away"))
    assert feed.settle() and headline(feed).startswith("The source fails")
    feed.kill()
    away.rename(feed.path)
    assert feed.settle() == 100 and headline(feed) == "In control"


def test_a_silence_says_since_when_and_then_for_how_long(watch):
    feed = watch("file", silent_after=300)
    feed.path.write_text(csv(FRAME[:50]))
    feed.settle()
    feed.turn(400)
    assert feed.told("silent")[0]["summary"].startswith("No row has come since 20")
    append(feed.path, csv(FRAME[50:], header=False))
    feed.turn()
    [event] = feed.told("silent")
    assert not event["open"] and event["summary"].startswith("No row came for")


@pytest.mark.parametrize(
    ("damage", "cure"),
    [
        ("UPDATE progress SET state = CAST('{}' AS BLOB)", "start_afresh"),
        ("UPDATE cursors SET content = '[1'", None),
    ],
)
def test_a_damaged_state_or_place_is_an_event_and_its_rows_wait(watch, damage, cure):
    feed = watch("file")
    feed.path.write_text(csv(FRAME[:50]))
    feed.settle()
    feed.workspace.database.rows(damage)
    feed.kill()
    append(feed.path, csv(FRAME[50:], header=False))
    assert feed.settle() == 50 and [event["open"] for event in feed.told()] == [True]
    monitors = feed.workspace.monitors
    if cure:
        monitors.start_afresh(feed.monitor)
    else:
        for source in (None, feed.monitor.settings.source):
            monitors.change(feed.monitor, source=source)
    assert feed.settle() == 100 and not feed.told()[0]["open"]


def test_one_monitors_damaged_settings_stop_no_other(watch):
    feed = watch("file")
    other = feed.workspace.monitors.add("other", feed.baseline, engine.Settings())
    feed.workspace.database.rows("UPDATE monitors SET settings = '{}' WHERE id = ?", other.id)
    feed.path.write_text(csv(FRAME))
    assert feed.settle() == 100 and feed.watcher.problem is None
