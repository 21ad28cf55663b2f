"""What is held is told of, and can be given up."""

import shutil
import sqlite3
from contextlib import closing

import pytest
from post import numbers

import engine
from engine import live
from engine.live.notify.courier import Courier


def age(post, seconds):
    post.workspace.database.rows("UPDATE outbox SET queued_at = queued_at - ?", seconds)


def discards(workspace, monitor):
    journal = workspace.events.journal(monitor).filter(action="discarded notifications")
    return journal["who", "text"].rows()


def test_messages_are_told_of_only_once_they_are_overdue(post):
    post.queue(2)
    post.queue(3, history=True)
    assert live.undelivered(post.outbox) == []
    age(post, 60)
    overdue, summary = live.holds(post.outbox)
    assert overdue.sentence.startswith("2 notifications to 'hook' not sent yet. No watcher")
    assert summary.sentence.startswith("3 notifications") and "one summary" in summary.sentence
    assert overdue.is_fault and not summary.is_fault


def test_messages_that_wait_for_a_digest_are_told_of(post, receiver):
    for _ in range(6):
        post.queue()
        post.drain()
    post.queue(2)
    post.idle()
    [hold] = live.holds(post.outbox)
    assert [message.event for message in hold.messages] == [8, 7] and not hold.is_fault
    assert "wait for the next digest" in hold.sentence and len(receiver.requests) == 6


def test_a_removed_channel_is_tried_no_more_and_the_journal_says_what_was_dropped(post, receiver):
    receiver.status = 503
    post.queue(2)
    post.courier.finish()
    assert live.undelivered(post.outbox)
    post.workspace.monitors.change(post.monitor, channels=(), who="Ada")
    post.idle()
    assert len(receiver.requests) == 2 and live.undelivered(post.outbox) == []
    assert discards(post.workspace, post.monitor) == [
        ("Ada", "2 to 'hook', about event 1 and event 2")
    ]


def test_a_discard_keeps_to_its_channel_and_monitor(post):
    oven = post.add("oven")
    post.queue(2)
    post.queue(3, monitor=oven, history=True)
    post.queue(channel="mail")
    assert post.outbox.discard("hook", monitor=oven.id) == 3
    assert [post.outbox.discard("hook") for _ in range(2)] == [2, 0]
    assert post.outbox.channels() == ["mail"]
    assert len(discards(post.workspace, oven)) == len(discards(post.workspace, post.monitor)) == 1


def test_a_message_discarded_on_its_way_is_not_taken_for_the_next(post, receiver):
    def discard_meanwhile(body):
        if numbers([body]) == [1]:
            post.outbox.discard("hook")
            post.queue()
        return False

    receiver.refuses = discard_meanwhile
    post.queue()
    post.courier.finish()
    assert numbers(receiver.received) == [1, 2]


@pytest.mark.parametrize("channel", ["shift", "removed"])
def test_what_release_0_1_0_left_goes_unless_its_channel_was_removed(
    root, tmp_path, receiver, monkeypatch, channel
):
    path = shutil.copy(root / "tests/released/0.1.0/workspace.sqlite", tmp_path)
    with closing(sqlite3.connect(path, isolation_level=None)) as old:
        old.execute("UPDATE outbox SET channel = ? WHERE event <= 2", [channel])
    workspace = engine.Workspace(tmp_path)
    monkeypatch.setenv("STATIONWATCH_NOTIFY_SHIFT", receiver.address)
    assert workspace.outbox.channels() == ["shift"]
    Courier(workspace.outbox, 300).finish()
    dropped = [1, 2] if channel == "removed" else []
    assert sorted(dropped + numbers(receiver.received)) == sorted(workspace.events.table()["id"])
    told = [("Stationwatch", "2 to 'removed', which the monitor no longer notifies")]
    assert discards(workspace, workspace.monitors.get("Line 1")) == (told if dropped else [])
