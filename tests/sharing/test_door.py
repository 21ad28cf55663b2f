"""The options of a shared server, and whom they admit."""

import subprocess
import time

import httpx
import pytest
from anyio.from_thread import start_blocking_portal
from driving import COMMAND
from starlette.responses import PlainTextResponse

from dashboard.sharing import accounts
from dashboard.sharing.door import Door
from dashboard.sharing.guard import Guard
from dashboard.sharing.notice import Link, Refusal
from dashboard.sharing.sign_ins import SignIn, SignIns
from engine import StationwatchError
from engine.workspace import normalised

PROXY = {"behind_proxy": True, "proxy_header": "Remote-User"}
HOUR = 3600


@pytest.fixture(autouse=True)
def environment(monkeypatch):
    monkeypatch.setenv("STATIONWATCH_URL", "https://watch.example.com")
    monkeypatch.setenv("STATIONWATCH_OIDC_URL", "http://127.0.0.1:1")
    monkeypatch.setenv("STATIONWATCH_OIDC_CLIENT_ID", "stationwatch")
    monkeypatch.setenv("STATIONWATCH_OIDC_CLIENT_SECRET", "only for tests")


@pytest.mark.parametrize(
    ("options", "remedy"),
    [
        ({"address": "0.0.0.0"}, "--allow"),
        ({"behind_proxy": True}, "needs --proxy-header"),
        ({"proxy_header": "Remote-User"}, "give both"),
        (PROXY | {"proxy_header": "A,B"}, "one header"),
        (PROXY | {"viewers": ["*"]}, "'everyone'"),
        ({"viewers": ["everyone"]}, "--viewer takes an e-mail address"),
        ({"allow": ["a@b@example.com"]}, "--allow takes"),
        ({"allow": ["@"]}, "--allow takes"),
    ],
)
def test_unsafe_or_mistyped_options_are_refused(options, remedy):
    with pytest.raises(StationwatchError, match=remedy):
        Door.of(**options)


@pytest.mark.parametrize("url", ["", "watch.example.com", "https://a:b", "https://a/?b", "ftp://a"])
def test_the_public_address_has_to_be_one(monkeypatch, url):
    monkeypatch.setenv("STATIONWATCH_URL", url)
    with pytest.raises(StationwatchError, match="STATIONWATCH_URL"):
        Door.of(allow=["@example.com"])


@pytest.mark.parametrize("hours", ["0", "nan"])
def test_the_command_refuses_hours_that_are_none(hours):
    line = [COMMAND, "serve", "--no-browser", "--allow", "@example.com", "--sign-in-hours", hours]
    done = subprocess.run(line, capture_output=True, text=True, timeout=60)
    assert done.returncode == 2 and "--sign-in-hours" in done.stderr


def test_the_more_exact_entry_wins_and_a_tie_makes_a_viewer():
    people = Door.of(
        allow=["@a.example, Lead@b.example", "both@a.example"],
        viewers=["@b.example", "screen@a.example,both@a.example"],
    ).people
    editors, viewers = ["x@a.example", "lead@b.example"], ["x@b.example", "screen@a.example"]
    strangers = ["x@sub.a.example", "x@c.example@a.example", "a.example"]
    everybody = [*editors, *viewers, "both@a.example", *strangers]
    assert [name for name in everybody if people.may_change(name)] == editors
    assert [name for name in everybody if not people.entry_for(name)] == strangers


def test_behind_a_proxy_the_rest_may_change_things_unless_the_lists_say_otherwise():
    assert Door.of(**PROXY, viewers=["screen"]).people.may_change("operator")
    assert not Door.of(**PROXY, viewers=["screen"]).people.may_change("screen")
    assert not Door.of(**PROXY, viewers=["everyone"]).people.may_change("operator")
    assert not Door.of(**PROXY, allow=["lead"]).people.entry_for("operator")
    assert Door.of(**PROXY, allow=["lead"], viewers=["everyone"]).people.may_change("lead")


def test_a_look_alike_sign_does_not_become_someone_elses_name():
    assert normalised(" KILN@Example.com") == "kiln@example.com"
    assert normalised("\N{KELVIN SIGN}iln@example.com") != "kiln@example.com"


@pytest.mark.parametrize(
    ("claims", "entry", "message"),
    [
        ({"hd": "example.com"}, "@example.com", None),
        ({}, "@example.com", "personal Google account"),
        ({"iss": "accounts.google.com"}, "@example.com", "personal Google account"),
        ({"hd": "other.example"}, "@example.com", "personal Google account"),
        ({}, "lab@example.com", None),
        ({"iss": "https://login.example.com"}, "@example.com", None),
        ({"email_verified": "false"}, "lab@example.com", "not verified"),
    ],
)
def test_at_google_a_domain_admits_only_the_accounts_that_it_manages(claims, entry, message):
    claims = {"iss": "https://accounts.google.com", "email": "lab@example.com"} | claims
    link, headline = Link("", ""), None
    try:
        sign_in = accounts.sign_in_of(claims, "", link)
        accounts.check_listed(sign_in, Door.of(allow=[entry]).people, link)
    except Refusal as refusal:
        headline = refusal.headline
    assert headline is None if message is None else message in headline


def test_a_sign_in_lasts_twelve_hours_and_a_viewers_as_long_as_is_asked():
    door = Door.of(allow=["lab@example.com"], viewers=["screen@example.com"], viewer_hours=720)
    sign_ins = SignIns("secret", door.seconds_for, None)

    def holds(name, hours):
        return bool(sign_ins.find(sign_ins.begin(SignIn(name, time.time() - hours * HOUR))))

    assert holds("lab@example.com", 11.9) and not holds("lab@example.com", 12.1)
    assert holds("screen@example.com", 719) and not holds("screen@example.com", 721)


def test_stored_sign_ins_hold_no_cookie_and_end_with_the_secret_or_fewer_hours(tmp_path):
    def restarted(secret="secret", hours=12):
        return SignIns(secret, lambda _: hours * HOUR, tmp_path)

    cookie = restarted().begin(SignIn("lab@example.com", time.time() - 2 * HOUR))
    (file,) = tmp_path.iterdir()
    assert cookie not in file.name + file.read_text() and not restarted().find(file.stem)
    (tmp_path / "damaged.json").write_bytes(b'{"name": "\xff')
    assert restarted().find(cookie) and not restarted("another").find(cookie)
    assert not restarted(hours=1).find(cookie) and not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("address", "url", "host", "origin"),
    [
        ("::1", "", "[::1]:8501", "http://[::1]:8501"),
        ("127.0.0.1", "", "localhost:9000", "http://localhost:9000"),
        ("::", "HTTPS://Watch.Example.com:443", "watch.example.com", "https://watch.example.com"),
        ("::", "https://watch.example.com:8443", "127.0.0.1", "https://watch.example.com:8443"),
        ("::", "http://[FD00:0::1]:80", "[fd00::1]", "http://[fd00::1]"),
        ("::", "https://ölwerk.example", "xn--lwerk-iua.example", "https://xn--lwerk-iua.example"),
    ],
)
def test_its_own_address_is_known_in_any_spelling(address, url, host, origin):
    guarded = httpx.ASGITransport(Guard(PlainTextResponse("in"), Door(address, url)))

    def status(**headers):
        request = httpx.Request("GET", "http://127.0.0.1/", headers=headers)
        with start_blocking_portal() as portal:
            return portal.call(guarded.handle_async_request, request).status_code

    assert status(host=host, origin=origin) == 200 and status(host="other.example") == 400
