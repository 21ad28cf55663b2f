"""Each route of a real server, asked directly. This also pins what is assumed of Streamlit."""

from contextlib import ExitStack

import numpy as np
import pytest
from mishaps import running
from services import eventually, free_port
from shared_server import LOOKUPS, client_of, provider, set_claims, shared
from websockets.exceptions import ConnectionClosed, InvalidStatus
from wire import wire

import engine

FIRST, SECOND, VIEWER = "first@example.com", "second@example.com", "screen@example.com"
LISTS = "--no-watch", "--allow", "@example.com", "--viewer", VIEWER


@pytest.fixture(scope="module")
def issuer():
    with provider() as found:
        yield found


class Server:
    def __init__(self, way, url, workspace):
        self.way, self.url, self.workspace = way, url, workspace

    def client(self, name=None):
        if self.way == "provider" or not name:
            return client_of(self.url, name)
        return client_of(self.url, headers={"Remote-User": name})


@pytest.fixture(scope="module")
def servers(tmp_path_factory, issuer):
    """One for each way in."""
    ways = {"provider": (), "proxy": ("--behind-proxy", "--proxy-header", "Remote-User")}
    found = {}
    with ExitStack() as stack:
        for way, options in ways.items():
            workspace = engine.Workspace(tmp_path_factory.mktemp(way))
            running(workspace, np.random.default_rng(7), "Kiln", alarm=True, source=False)
            url = stack.enter_context(shared(workspace.folder, *LISTS, *options, issuer=issuer))
            found[way] = Server(way, url, workspace)
        yield found


@pytest.fixture(params=["provider", "proxy"])
def server(request, servers):
    return servers[request.param]


def upload(client, session, method="PUT"):
    client.get("/_stcore/health")
    return client.request(
        method,
        f"/_stcore/upload_file/{session}/file",
        files={"file": ("a.csv", b"a,b")},
        headers={"X-Xsrftoken": client.cookies["_streamlit_xsrf"]},
    ).status_code


def test_a_stranger_gets_nothing_but_the_probes(server):
    paths = "/", "/events", "/index.html", "/static/js/x.js", "/media/x.csv", "/_stcore/metrics"
    paths += "/_stcore/upload_file/a/b", "/component/a/b", "/_stcore/health/", "/auth/x"
    with server.client() as stranger:
        stranger.headers["X-Stationwatch-Person"] = FIRST
        answers = {stranger.request(m, p).status_code for p in paths for m in ("GET", "PUT")}
        assert answers == {401 if server.way == "provider" else 403}
        assert stranger.get("/_stcore/health").text == "ok"
        with wire(stranger) as socket:
            assert socket.next().HasField("auth_redirect")
            with pytest.raises(ConnectionClosed):
                socket.run()


def test_a_download_is_its_owners_and_is_never_cached(server):
    with (
        server.client(FIRST) as first,
        server.client(SECOND) as second,
        wire(first) as own,
        wire(second) as other,
    ):
        offer = own.run("events", "event=1").element("download_button", "Download")
        assert other.run("data").make_download(offer.deferred_file_id) == ""
        address = own.make_download(offer.deferred_file_id)
        answer = first.get(address)
        assert "Kiln" in answer.text and answer.headers["cache-control"] == "private, no-store"
        assert second.get(address).status_code == 404
        assert second.get(f"/media/{address.rpartition('/')[2]}").status_code == 404


def test_a_session_takes_uploads_from_its_owner_alone_and_from_no_viewer(server):
    with server.client(FIRST) as first, server.client(SECOND) as second, wire(first) as socket:
        session = socket.run("data").session
        assert [upload(second, session), upload(second, session, "DELETE")] == [403, 403]
        assert [upload(first, session), upload(first, session, "DELETE")] == [204, 204]
    with server.client(VIEWER) as viewer, wire(viewer) as socket:
        assert upload(viewer, socket.run("data").session) == 403


def test_only_its_owner_resumes_a_session(server):
    with server.client(FIRST) as first, server.client(SECOND) as second:
        with wire(first) as socket:
            session = socket.run("data").session
        with wire(second, session, **{"X-Stationwatch-Person": FIRST}) as socket:
            assert socket.run("data").session != session
            assert FIRST not in str(socket.elements) and SECOND in str(socket.elements)
        with wire(first, session) as socket:
            assert socket.run("data").session == session


def test_a_press_counts_until_signing_out_and_never_for_a_viewer(servers):
    server = servers["provider"]
    page, events = ("events", "event=1"), server.workspace.events
    with server.client(FIRST) as first, wire(first) as socket:
        button = socket.run(*page).element("button", "Acknowledge").id
        assert first.get("/auth/logout").status_code == 405
        first.post("/auth/logout")
        with pytest.raises(ConnectionClosed):
            socket.run(*page, press=button)
    with server.client(VIEWER) as viewer, wire(viewer) as socket:
        socket.run(*page).run(*page, press=button)
    assert not events.get(1)["acknowledged_by"]
    with server.client(SECOND) as second, wire(second) as socket:
        socket.run(*page).request(*page, press=button)
        assert eventually(lambda: events.get(1)["acknowledged_by"]) == SECOND


@pytest.mark.parametrize(
    ("headers", "message"),
    [
        ([("X-Forwarded-Email", FIRST)], "did not say who you are"),
        ([("Remote-User", "(null)")], "did not say who you are"),
        ([("Remote-User", FIRST), ("remote-user", VIEWER)], "more than one name"),
        ([("Remote-User", f"{FIRST}, {VIEWER}")], "more than one name"),
        ([("Remote-User", "GÄST".encode())], "gäst may not enter"),
    ],
)
def test_a_proxy_has_to_give_one_listed_name(servers, headers, message):
    with servers["proxy"].client() as client:
        answer = client.get("/", headers=headers)
    assert answer.status_code == 403 and message in answer.text


@pytest.mark.parametrize(
    ("claims", "message"),
    [
        ({}, "has no e-mail address"),
        ({"email": FIRST, "email_verified": False}, "is not verified"),
        ({"email": "<b>@other.example.com"}, "&lt;b&gt;@other.example.com may not enter"),
    ],
)
def test_a_refused_account_is_told_why(servers, issuer, claims, message):
    set_claims(issuer, "account", **claims)
    with servers["provider"].client("account") as client:
        assert message in client.arrival.text and client.get("/").status_code == 401


def test_a_cancelled_or_foreign_return_from_the_provider_signs_nobody_in(servers):
    with servers["provider"].client() as first, servers["provider"].client() as second:
        form = first.get("/auth/login").headers["location"]
        cancelled = first.post(form, data={"action": "deny"}, follow_redirects=True)
        assert "was cancelled" in cancelled.text
        way_back = first.post(form, data={"sub": FIRST}).headers["location"]
        assert "out of date" in second.get(way_back).text and second.get("/").status_code == 401


@pytest.mark.parametrize(
    ("link", "lands_on"),
    [
        ("/chart?study=a%26b&x=1", "/chart?study=a%26b&x=1"),
        ("https://other.example/", "/"),
        ("@other.example", "/"),
        ("//other.example", "//other.example"),
    ],
)
def test_signing_in_leads_to_the_link_and_never_to_another_site(servers, link, lands_on):
    with servers["provider"].client() as client:
        form = client.get("/auth/login", params={"next": link}).headers["location"]
        back = client.get(client.post(form, data={"sub": FIRST}).headers["location"])
    assert back.headers["location"] == servers["provider"].url + lands_on


def test_a_restart_keeps_only_the_sign_ins_that_still_hold(tmp_path):
    port, names = free_port(), (FIRST, SECOND, VIEWER)
    with provider() as issuer, shared(tmp_path, *LISTS, issuer=issuer, port=port) as url:
        cookies = {}
        for name in names:
            with client_of(url, name) as client:
                cookies[name] = dict(client.cookies)
                if name == SECOND:
                    client.post("/auth/logout")
    fewer = "--no-watch", "--allow", f"{FIRST},{SECOND}"
    with shared(tmp_path, *fewer, issuer=issuer, port=port):
        for name, status in zip(names, (200, 401, 403), strict=True):
            with client_of(url, cookies=cookies[name]) as client:
                assert client.get("/").status_code == status
        with client_of(url) as client:
            assert "provider does not answer" in client.get("/auth/login").text


def test_behind_a_proxy_an_open_socket_runs_out(tmp_path):
    options = "--behind-proxy", "--proxy-header", "Remote-User", "--sign-in-hours", "0.0003"
    with (
        shared(tmp_path, "--no-watch", *options) as url,
        client_of(url, headers={"Remote-User": "operator"}) as client,
        wire(client) as socket,
    ):
        assert socket.next().HasField("auth_redirect")


def check_that_other_sites_are_refused(client, home):
    own = str(client.base_url)
    for origin in ("https://other.example", "http://127.0.0.1:1", "null", "http://["):
        assert client.get("/_stcore/health", headers={"Origin": origin}).status_code == 403
        with pytest.raises(InvalidStatus), wire(client, Origin=origin):
            pass
    with wire(client, Origin=own.upper()) as socket:
        assert socket.run("data").session
    assert not (home / LOOKUPS).exists()


def test_a_foreign_origin_is_refused_without_a_lookup(server):
    with server.client(FIRST) as client:
        check_that_other_sites_are_refused(client, server.workspace.folder)


def test_a_foreign_origin_is_refused_on_a_server_that_is_not_shared(tmp_path):
    with shared(tmp_path, "--no-watch") as url, client_of(url) as client:
        check_that_other_sites_are_refused(client, tmp_path)
