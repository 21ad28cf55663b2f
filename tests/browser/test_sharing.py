"""A shared server as people meet it, in Chromium."""

import time

import numpy as np
import pytest
from mishaps import running
from playwright.sync_api import expect
from shared_server import Tab, client_of, provider, set_claims, shared, signed_in

import engine

EDITOR, OTHER, VIEWER = "first@example.com", "second@example.com", "screen@example.com"
EVENT = "Kiln: alarm since"


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    found = engine.Workspace(tmp_path_factory.mktemp("home"))
    for name in ("Kiln", "Mill"):
        running(found, np.random.default_rng(7), name, alarm=True, source=False)
    return found


@pytest.fixture(scope="module")
def issuer():
    with provider() as found:
        yield found


@pytest.fixture(scope="module")
def url(workspace, issuer):
    options = "--no-watch", "--allow", "@example.com", "--viewer", VIEWER
    with shared(workspace.folder, *options, issuer=issuer) as found:
        yield found


@pytest.fixture(autouse=True)
def closing_its_tabs(browser):
    before = browser.contexts
    yield
    for context in browser.contexts:
        if context not in before:
            context.close()


def headline(tab):
    return expect(tab.page.locator("main > h1"))


def test_a_link_outlasts_signing_in_and_signing_out_ends_every_tab(browser, url, workspace):
    first = signed_in(browser, f"{url}/events?event=1", EDITOR.title(), first=EVENT)
    assert first.page.url == f"{url}/events?event=1"
    first.press("Acknowledge", exact=True)
    assert workspace.events.get(1)["acknowledged_by"] == EDITOR

    second = Tab(browser, f"{url}/data", first.context).arrives("There is no data yet")
    copied = {cookie["name"]: cookie["value"] for cookie in first.context.cookies()}
    first.page.get_by_role("button", name="Sign out").click()
    first.page.wait_for_url("**/oauth2/end_session?*")
    headline(second).to_have_text("You are not signed in")
    assert second.page.url == f"{url}/data"
    with client_of(url, cookies=copied) as client:
        assert client.get("/").status_code == 401
    first.page.get_by_role("button", name="End session").click()
    headline(first).to_have_text("You are not signed in")


def test_files_go_up_and_come_down_for_their_owner_alone(browser, url, root):
    tab = signed_in(browser, url, EDITOR)
    tab.drop(root / "data/simulated_gauges.csv")
    tab.go("Live monitor")
    with tab.page.expect_download() as download:
        tab.page.get_by_role("button", name="Report").click()
    assert "Kiln" in download.value.path().read_text()
    with client_of(url, OTHER) as other:
        assert other.get(download.value.url).status_code == 404

    # Someone else signs in to the same browser, while that tab is still open.
    tab.go("Control chart")
    tab.sees("simulated_gauges.csv")
    newcomer = Tab(browser, f"{url}/auth/login", tab.context)
    newcomer.authorize(OTHER)
    expect(tab.page.get_by_test_id("stSidebar")).to_contain_text(OTHER)
    tab.settle()
    assert "simulated_gauges" not in tab.page.content()


def test_a_viewer_is_told_so_and_gets_no_controls(browser, url):
    tab = signed_in(browser, f"{url}/events?event=2", VIEWER, first="You may only view")
    expect(tab.page.get_by_test_id("stSidebar")).to_contain_text(VIEWER)
    expect(tab.page.get_by_test_id("stSidebar")).to_contain_text("View only")
    expect(tab.page.get_by_role("button", name="Acknowledge")).to_have_count(0)
    tab.go("Live monitor")
    assert "Kiln" in tab.download("Report").read_text()


def test_a_download_that_is_made_beforehand_is_its_owners_too(browser, url):
    tab = signed_in(browser, f"{url}/events?event=1", EDITOR, first=EVENT)
    tab.open("Every station's numbers")
    with tab.page.expect_download() as download:
        tab.page.get_by_role("button", name="Download").last.click()
    assert "x3" in download.value.path().read_text()
    with client_of(url, EDITOR) as same, client_of(url, OTHER) as other:
        assert [client.get(download.value.url).status_code for client in (same, other)] == [
            200,
            404,
        ]


def test_an_idle_tab_leaves_its_page_when_the_providers_session_ends(browser, url, issuer):
    ends = time.time() + 15
    set_claims(issuer, "brief", email=OTHER, session_expiry=ends)
    tab = signed_in(browser, f"{url}/data", "brief", first="There is no data yet")
    headline(tab).to_have_text("Your sign-in has ended")
    assert time.time() > ends


def test_a_tab_that_was_cut_off_finds_that_its_sign_in_has_ended(browser, issuer, tmp_path):
    def server(port=None):
        options = {"issuer": issuer, "port": port, "STATIONWATCH_COOKIE_SECRET": ""}
        return shared(tmp_path, "--no-watch", "--allow", EDITOR, **options)

    with server() as url:
        tab = signed_in(browser, f"{url}/data", EDITOR, first="There is no data yet")
    with server(int(url.rpartition(":")[2])):
        headline(tab).to_have_text("Your sign-in has ended", timeout=90_000)


def test_behind_a_proxy_the_named_header_alone_says_who_it_is(browser, workspace):
    options = "--no-watch", "--behind-proxy", "--proxy-header", "X-Forwarded-User"
    headers = {"X-Forwarded-User": "Operator 7", "X-Forwarded-Email": OTHER}
    with shared(workspace.folder, *options) as url:
        tab = Tab(browser, f"{url}/monitor", extra_http_headers=headers).arrives("Out of control")
        expect(tab.page.get_by_test_id("stSidebar")).to_contain_text("operator 7")
        tab.fill("Days to keep scores", 30)
        tab.press("Save")
    assert workspace.events.journal(workspace.monitors.all()[0]).row(0)[1:4] == (
        "operator 7",
        "changed the settings",
        "retention_days = 30.0",
    )
