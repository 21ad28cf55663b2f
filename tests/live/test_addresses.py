"""Each address of a channel gets each message once, whatever the others do."""

import io
import logging

import pytest
from post import numbers
from services import PASSWORD, http_receiver, mail_server

from engine import live
from engine.errors import WorkspaceError

HOOK = "STATIONWATCH_NOTIFY_HOOK"


@pytest.fixture
def other(receiver, monkeypatch):
    """The channel's second address."""
    with http_receiver() as server:
        monkeypatch.setenv(HOOK, f"{receiver.address}, {server.address}")
        yield server


def test_a_dead_address_costs_the_good_one_nothing(post, receiver, other):
    other.status = 503
    post.queue()
    post.until(lambda: len(other.requests) > 3)
    post.queue()
    post.until(lambda: len(receiver.received) == 2)
    post.courier.finish()
    post.restart()
    post.idle()
    assert numbers(receiver.requests) == [1, 2] and post.outbox.channels() == ["hook"]
    [sentence] = live.undelivered(post.outbox)
    assert sentence.startswith("2 notifications to 'hook' not sent yet. Address 2 (json) did not")
    other.status = 200
    post.drain()
    assert numbers(receiver.requests) == [1, 2] and set(numbers(other.received)) == {1, 2}


def test_hanging_addresses_hold_up_no_other_address_or_channel(post, receiver, monkeypatch):
    with http_receiver() as slow:
        slow.hangs = lambda body: True
        # More than any pool has threads, and each with a timeout that outlasts the test.
        hanging = [f"{slow.address}{n}?rto=600" for n in range(40)]
        monkeypatch.setenv(HOOK, " ".join([*hanging, receiver.address]))
        monkeypatch.setenv("STATIONWATCH_NOTIFY_MORE", receiver.address)
        post.queue()
        post.until(lambda: len(slow.requests) == 40 and receiver.received)
        post.queue()
        post.queue(channel="more")
        post.until(lambda: len(receiver.received) == 3)
        assert sorted(numbers(receiver.received)) == [1, 2, 3] and len(slow.requests) == 40
        post.courier.close()


def test_a_service_that_never_answers_is_given_up_on_and_tried_again(post, receiver, monkeypatch):
    monkeypatch.setattr("engine.live.notify.addresses._PATIENCE", 0.1)
    monkeypatch.setenv(HOOK, f"{receiver.address}?rto=600")
    receiver.hangs = lambda body: True
    post.queue()
    post.until(lambda: live.undelivered(post.outbox))
    receiver.hangs = lambda body: False
    post.drain()
    assert set(numbers(receiver.received)) == {1}


@pytest.mark.parametrize(
    ("variable", "position"),
    [
        ("nope://{secret} {good}", 1),
        ("{secret} {good}", 1),
        ("{good}, no-such://{secret}", 2),
        ("{good};json:/{secret}", 2),
        ("{good} {good} pover://{secret}", 3),
    ],
)
def test_an_unknown_address_is_named_and_blocks_no_other(
    post, receiver, monkeypatch, variable, position
):
    monkeypatch.setenv(HOOK, variable.format(good=receiver.address, secret=PASSWORD))
    post.queue(2)
    post.courier.finish()
    assert numbers(receiver.requests) == [1, 2]
    assert live.undelivered(post.outbox) == [
        f"2 notifications to 'hook' not sent yet. Address {position} in {HOOK} is not one that "
        "Apprise knows."
    ]


@pytest.mark.parametrize("restart", [False, True])
def test_a_corrected_address_gets_what_waited_and_no_other_does(
    post, receiver, other, monkeypatch, restart
):
    other.status = 404
    post.queue(2)
    post.courier.finish()
    with http_receiver() as corrected:
        monkeypatch.setenv(HOOK, f"{corrected.address} {receiver.address}")
        if restart:
            post.restart()
        post.drain()
    assert numbers(corrected.received) == numbers(receiver.requests) == [1, 2]


def test_a_restart_ends_the_wait_after_a_failure(post, receiver, monkeypatch):
    monkeypatch.setattr("engine.live.notify.lane._FIRST_WAIT", 600)
    receiver.status = 401
    post.queue()
    post.until(lambda: live.undelivered(post.outbox))
    receiver.status = 200
    post.idle()
    assert len(receiver.requests) == 1
    post.restart()
    post.drain()
    assert numbers(receiver.received) == [1]


def test_nothing_waits_for_an_address_that_is_taken_out(post, receiver, other, monkeypatch):
    other.status = 503
    post.queue()
    post.courier.finish()
    monkeypatch.setenv(HOOK, receiver.address)
    post.drain()
    assert numbers(receiver.requests) == [1] and not live.undelivered(post.outbox)


def test_addresses_that_differ_only_in_a_password_are_two(post, receiver, monkeypatch):
    both = (receiver.address.replace("//", f"//user:{word}@") for word in ("one", "two"))
    monkeypatch.setenv(HOOK, " ".join(both))
    post.queue()
    post.drain()
    assert numbers(receiver.received) == [1, 1]


def test_a_mail_recipient_who_is_gone_costs_the_others_nothing(post, monkeypatch):
    with mail_server() as (address, mails):
        monkeypatch.setenv(HOOK, f"{address},gone@example.com")
        post.queue()
        for _ in range(2):
            post.courier.finish()
    assert [mail["To"] for mail in mails] == ["shift@example.com"]
    assert "Address 1 (mailto, recipient " in live.undelivered(post.outbox)[0]


def test_no_address_is_stored_logged_or_shown(post, receiver, monkeypatch):
    log = io.StringIO()
    monkeypatch.setattr(logging.root, "handlers", [logging.StreamHandler(log)])
    receiver.status = 503
    monkeypatch.setenv(HOOK, f"{receiver.address} {PASSWORD}://{PASSWORD}")
    post.queue()
    post.courier.finish()
    problem = live.send("hook", "A test", "Its text.")
    assert "Address 1 (json)" in problem and "Address 2 in" in problem
    assert "Could not notify 'hook'" in log.getvalue()
    stored = b"".join(path.read_bytes() for path in post.workspace.folder.glob("workspace.*"))
    everything = [problem, log.getvalue(), *live.undelivered(post.outbox), stored.decode("latin-1")]
    assert not any(PASSWORD in text or "127.0.0.1" in text for text in everything)


def test_a_workspace_that_cannot_be_written_repeats_no_message(post, receiver, monkeypatch):
    monkeypatch.setattr("engine.live.notify.lane._WAIT_WITH_NEWS", 0.02)
    attempts = []

    def full_disk(*_):
        attempts.append(1)
        raise WorkspaceError("The disk is full.")

    with monkeypatch.context() as patch:
        patch.setattr(post.outbox, "_close_delivered", lambda _: receiver.received and full_disk())
        post.queue()
        post.until(lambda: len(attempts) > 3)
    post.drain()
    assert numbers(receiver.requests) == [1]


def test_a_closed_courier_sends_no_more(post, receiver):
    receiver.hangs = lambda body: True
    post.queue(3)
    post.until(lambda: receiver.requests)
    post.courier.close()
    receiver.hangs = lambda body: False
    post.idle()
    assert len(receiver.requests) == 1
