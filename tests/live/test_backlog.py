"""History is not news, and a flood is a digest."""

import pytest
from post import DIAGNOSIS, counted, numbers


def test_two_thousand_earlier_events_are_one_summary_and_hold_up_no_alarm(post, receiver):
    catching_up = [post.monitor.id]
    [going_on] = post.queue(history=True, open=True)
    ids = post.queue(1_999, history=True)
    post.idle(catching_up)
    assert not receiver.requests and post.outbox.channels() == ["hook"]
    fresh = post.queue()
    post.until(lambda: receiver.received, catching_up)
    post.drain()
    alarm, summary = receiver.requests
    assert numbers([alarm]) == fresh and summary["title"] == "line: 2,000 earlier events"
    assert numbers([summary]) == [going_on, *ids[:-40:-1]] and counted(summary) == 1_960


def test_one_earlier_event_is_an_ordinary_message_and_a_few_are_given_in_full(post, receiver):
    post.queue(history=True)
    post.drain()
    post.queue(2, history=True)
    post.drain()
    one, two = receiver.requests
    assert one["title"] == "line: out of control ('x1')" and one["message"].startswith("Event 1,")
    assert numbers([two]) == [3, 2] and two["message"].count(DIAGNOSIS.strip()) == 2


def test_each_monitor_has_its_own_summary_when_it_has_caught_up(post, receiver):
    oven = post.add("oven")
    post.queue(5, history=True)
    post.queue(7, history=True, monitor=oven)
    post.until(lambda: receiver.received, [post.monitor.id])
    post.idle([post.monitor.id])
    assert [body["title"] for body in receiver.requests] == ["oven: 7 earlier events"]
    post.drain()
    assert [body["title"] for body in receiver.requests[1:]] == ["line: 5 earlier events"]


@pytest.mark.parametrize("events", [30, 500])
def test_a_summary_stays_one_message_at_a_service_with_little_room(post, receiver, events):
    receiver.longest = 350
    post.queue(events, history=True)
    post.drain()
    [summary] = receiver.received
    assert len(numbers([summary])) + counted(summary) == events


def test_a_fresh_message_goes_before_a_summary_also_after_an_outage(post, receiver):
    receiver.status = 503
    post.queue(50, history=True)
    fresh = post.queue()
    post.courier.finish()
    receiver.status = 200
    post.drain()
    alarm, summary = receiver.received
    assert numbers([alarm]) == fresh and "50 earlier" in summary["title"]


def test_a_fresh_message_does_not_wait_for_a_summary_that_hangs(post, receiver, monkeypatch):
    monkeypatch.setenv("STATIONWATCH_NOTIFY_HOOK", f"{receiver.address}?rto=600")
    receiver.hangs = lambda body: "earlier" in body["title"]
    post.queue(50, history=True)
    post.until(lambda: receiver.requests)
    fresh = post.queue()
    assert numbers(post.until(lambda: receiver.received)) == fresh


@pytest.mark.parametrize(("events", "messages"), [(3, 3), (2_000, 1)])
def test_after_an_outage_the_newest_alarm_leads(post, receiver, events, messages):
    receiver.status = 503
    alarms = post.queue(events - 1)
    post.queue(kind="gap")
    post.courier.finish()
    receiver.status = 200
    post.drain()
    named = numbers(receiver.received)
    assert len(receiver.received) == messages and named[:2] == alarms[:-3:-1]
    assert len(named) + counted(receiver.received[0]) == events


def test_a_new_alarm_cuts_a_long_wait_short(post, receiver, monkeypatch):
    monkeypatch.setattr("engine.live.notify.lane._FIRST_WAIT", 600)
    monkeypatch.setattr("engine.live.notify.lane._WAIT_WITH_NEWS", 0.05)
    receiver.status = 503
    post.queue()
    post.courier.finish()
    receiver.status = 200
    post.queue()
    post.drain()
    assert numbers(receiver.received) == [2, 1]


def test_summaries_neither_count_towards_a_flood_nor_wait_for_its_end(post, receiver):
    for history in [True] * 7 + [False] * 6:
        post.queue(history=history)
        post.drain()
    held = post.queue(50)
    post.queue(2, history=True)
    post.restart()
    post.courier.finish()
    assert len(receiver.received) == 14 and "2 earlier" in receiver.received[-1]["title"]
    assert [message.event for message in post.outbox.unsent("hook")] == held
    post.digest_every = 0
    post.restart()
    post.drain()
    assert receiver.received[-1]["title"] == "Stationwatch: 50 events"


def test_after_six_messages_the_rest_come_as_a_digest(post, receiver):
    post.digest_every = 0.5
    post.restart()
    post.queue(3)
    post.drain()
    post.queue(2)
    post.drain()
    post.queue(3)
    post.drain()
    assert [numbers([body]) for body in receiver.received] == [[1], [2], [3], [4], [5], [6], [8, 7]]


def test_a_single_pass_sends_what_was_queued_after_its_last_turn(post, receiver):
    post.queue()
    post.courier.turn([post.monitor.id])
    post.queue()
    post.queue(2, history=True)
    post.courier.finish()
    assert numbers(receiver.requests) == [1, 2, 4, 3] and not post.outbox.channels()
