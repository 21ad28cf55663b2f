"""No text that a service refuses blocks its channel, and no event vanishes in a shorter one."""

import pytest
from apprise.plugins.custom_json import NotifyJSON
from post import DIAGNOSIS, counted, numbers

from engine import live
from engine.live.notify.addresses import addresses_of
from engine.live.notify.texts import compose

LINK = "https://watch.example"


@pytest.fixture
def limited(receiver, monkeypatch):
    """Gives the webhook limits that Apprise knows, and has it refuse what `size` puts over them."""

    def limit(most, size, **traits):
        for name, value in {"body_maxlen": most, **traits}.items():
            monkeypatch.setattr(NotifyJSON, name, value)
        receiver.refuses = lambda body: size(body["title"], body["message"]) > most

    monkeypatch.setenv("STATIONWATCH_URL", LINK)
    return limit


@pytest.mark.parametrize("events", [1, 5, 40])
@pytest.mark.parametrize(
    ("most", "size", "traits"),
    [
        (1_024, lambda title, body: len(body), {}),
        (2_000, lambda title, body: len(title + body), {"overflow_amalgamate_title": True}),
        (160, lambda title, body: len(body), {"title_maxlen": 0}),
        (1_000, lambda title, body: len(body.encode()), {"maxlen_in_bytes": True}),
    ],
    ids=["like Pushover", "like Discord", "like SMS", "in bytes"],
)
def test_a_limit_that_apprise_knows_is_kept_at_the_first_try(
    post, receiver, limited, events, most, size, traits
):
    limited(most, size, **traits)
    ids = post.queue(events, text="温度 " * (900 if events == 1 else 60))
    post.courier.finish()
    assert receiver.received == receiver.requests and not post.outbox.channels()
    assert numbers(receiver.received) == ids[::-1]
    assert len(receiver.received) <= (1 if most > 160 else 10)


@pytest.mark.parametrize(
    ("address", "most"),
    [
        (f"pover://{'u' * 30}@{'a' * 30}", 1_024),
        (f"discord://{'1' * 18}/{'a' * 64}", 2_000),
        ("tgram://123456789:abcdefg_hijklmnop/12345", 4_096),
    ],
    ids=["Pushover", "Discord", "Telegram"],
)
def test_a_digest_for_a_real_service_has_the_newest_in_full(post, monkeypatch, address, most):
    monkeypatch.setenv("STATIONWATCH_NOTIFY_HOOK", address)
    post.queue(40)
    [found], newest_first = addresses_of("hook"), post.outbox.unsent("hook")[::-1]
    text = compose(newest_first, found.fits)  # nothing is sent
    assert len(text.body) <= most and text.covers == newest_first
    assert newest_first[0].body in text.body


def test_a_cut_message_keeps_its_link_and_its_title_is_cut_too(post, receiver, limited):
    limited(300, lambda title, body: len(body), title_maxlen=15)
    post.queue(text=DIAGNOSIS * 9)
    post.drain()
    [body] = receiver.requests
    assert body["title"] == "line: out of..." and len(body["message"]) == 300
    assert body["message"].endswith(f"...\n{LINK}/events?event=1")


@pytest.mark.parametrize(
    ("events", "text", "longest", "parts"),
    [(30, DIAGNOSIS, 2_000, 1), (30, DIAGNOSIS, 400, 4), (1, DIAGNOSIS * 50, 600, 1)],
    ids=["a digest", "a digest in parts", "one message"],
)
def test_a_limit_that_apprise_does_not_know_is_found(post, receiver, events, text, longest, parts):
    receiver.longest = longest
    ids = post.queue(events, text=text)
    post.drain()
    assert numbers(receiver.received) == ids[::-1] and len(receiver.received) <= parts
    later = post.queue(text="It is short.")
    post.drain()
    assert receiver.received[-1]["message"] == f"Event {later[0]}, since row 1. It is short."


def test_single_passes_find_such_a_limit_too(post, receiver):
    receiver.longest = 1_500
    ids = post.queue(30)
    for _ in range(3):
        post.restart()
        post.courier.finish()
    assert numbers(receiver.received) == ids[::-1]


@pytest.mark.parametrize("events", [1, 30])
@pytest.mark.parametrize("refusals", [1, 2, 3, 4, 7, 12, 25])
def test_whenever_an_outage_ends_the_full_text_goes(post, receiver, events, refusals):
    receiver.refuses = lambda body: len(receiver.requests) <= refusals
    ids = post.queue(events)
    while post.outbox.channels():
        post.courier.finish()
    assert receiver.received[-1] == receiver.requests[0] and len(receiver.received) <= 2
    assert receiver.received[-1]["message"].count(DIAGNOSIS.strip()) == len(ids)


def test_after_an_outage_a_backlog_is_one_short_text_that_the_newest_leads(post, receiver):
    receiver.status, receiver.longest = 503, 1_000
    ids = post.queue(300)
    for _ in range(5):
        post.courier.finish()
    receiver.status = 200
    post.courier.finish()
    [digest] = receiver.received
    named = numbers([digest])
    assert named[0] == ids[-1] and len(named) + counted(digest) == 300


def test_a_message_whose_words_are_refused_goes_by_its_number(post, receiver):
    receiver.refuses = lambda body: "casino" in body["title"] + body["message"]
    post.queue(monitor=post.add("casino"))
    post.drain()
    assert [body["message"] for body in receiver.received] == ["Event 1, in the event log."]


@pytest.mark.parametrize(("events", "bad"), [(1, [1]), (3, [1]), (9, [9]), (9, [4]), (9, [8, 9])])
def test_messages_that_are_refused_in_every_form_block_no_other(post, receiver, events, bad):
    post.digest_every = 0
    post.restart()
    receiver.refuses = lambda body: bool(set(bad) & set(numbers([body])))

    def waiting():
        return [message.event for message in post.outbox.unsent("hook")]

    ids = post.queue(events)
    post.until(lambda: waiting() == bad and live.undelivered(post.outbox))
    ids += post.queue(6)
    post.until(lambda: waiting() == bad)
    assert sorted(numbers(receiver.received)) == [which for which in ids if which not in bad]
