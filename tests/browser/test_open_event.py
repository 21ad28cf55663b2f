"""The live pages while others are at work, and on a phone."""

import os

import polars as pl
import pytest
from driving import Visitor, serving
from mishaps import running, source_event
from playwright.sync_api import expect

import engine
from benchmarks import simulated
from engine import live


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    return engine.Workspace(tmp_path_factory.mktemp("home"))


@pytest.fixture(scope="module")
def url(workspace):
    environment = os.environ | {"STATIONWATCH_HOME": str(workspace.folder)}
    with serving("--no-watch", env=environment) as (found, _):
        yield found


def alarmed(workspace, rng, name):
    """A monitor, and the id of its open alarm."""
    monitor = running(workspace, rng, name, alarm=True, source=False)
    return monitor, workspace.events.going_on(monitor)[0]["id"]


def test_the_open_event_refreshes_without_disturbing_its_reader(browser, url, workspace, rng):
    monitor, event = alarmed(workspace, rng, "Kiln")
    visitor = Visitor(browser, f"{url}/events?event={event}", first="Still open.")
    page, pictured = visitor.page, "g => g._fullData.find(t => t.name === 'Reading').x.length"
    visitor.open("Every station's numbers")
    before = visitor.ask_plot("trace", pictured)
    page.get_by_label("Add a note").click()
    page.keyboard.type("Half a")
    workspace.events.note(event, "Seen from the hall.")
    visitor.sees("Seen from the hall.")
    page.keyboard.type(" thought")
    page.get_by_role("combobox", name="Station").click()
    calm = simulated.timed(simulated.rows(rng, 800, 3))[600:]
    live.add_readings(workspace, monitor, engine.read(calm))
    visitor.sees("Ended.")
    page.get_by_role("option", name="x2").click()
    visitor.settle()
    assert visitor.ask_plot("trace", pictured) > before
    assert page.get_by_label("Add a note").input_value() == "Half a thought"
    assert pl.read_csv(visitor.download("Download", 1))["station"][0] == "x1"
    assert event in pl.read_csv(visitor.download("Download", 0))["id"]
    visitor.context.close()


def test_on_a_phone_cards_are_wide_and_links_and_saves_show_their_result(
    browser, url, workspace, rng
):
    monitor, event = alarmed(workspace, rng, "Mill")
    for _ in range(8):
        source_event(workspace, monitor, "reset", "It began anew.", still_open=False)
    visitor = Visitor(browser, url, height=700, width=390)
    page = visitor.page
    assert page.locator(".sw-verdict .sw-text").first.bounding_box()["width"] > 300
    page.goto(f"{url}/events?event={event}")
    for text in (f"Event {event}", "Mill: alarm since"):
        expect(page.get_by_text(text)).to_be_in_viewport(ratio=1)
    page.goto(f"{url}/monitor?monitor={monitor.id}")
    page.get_by_label("Days to keep scores", exact=True).fill("30")
    workspace.monitors.rename(monitor, "Mill 2")
    workspace.monitors.change(monitor, paused=True)
    visitor.sees("Its source is not read until it is resumed.")
    visitor.press("Save")
    expect(page.get_by_text("Saved the days to keep scores.")).to_be_in_viewport(ratio=1)
    expect(page.get_by_role("combobox", name="Monitor")).to_have_value("Mill 2")
    assert workspace.monitors.get("Mill 2").settings == engine.Settings(None, (), 30, None, True)
    visitor.context.close()
