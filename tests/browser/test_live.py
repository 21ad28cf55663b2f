import csv
import io
import os
import re

import polars as pl
import pytest
from driving import Visitor, serving
from playwright.sync_api import expect
from services import eventually, http_receiver

import engine
from benchmarks import simulated

NAME = "<img src=x> **b** =1+1 '; --"
# Until a third chart has been shown: how many were, and the frames that showed none.
WATCH_THE_CHART = """() => new Promise(done => {
    const drawn = new Set();
    let blank = 0;
    (function look() {
        const shown = [...document.querySelectorAll('[class*="st-key-control"] .trace')]
            .find(trace => trace.checkVisibility({visibilityProperty: true}));
        shown ? drawn.add(shown.closest('.js-plotly-plot')) : blank++;
        drawn.size < 3 && blank < 99 ? requestAnimationFrame(look) : done([drawn.size, blank]);
    })();
})"""


@pytest.fixture
def environment(tmp_path):
    return os.environ | {"STATIONWATCH_HOME": str(tmp_path / "home")}


def is_text(visitor):
    visitor.settle()
    main = visitor.page.get_by_test_id("stMain")
    return (
        main.locator('img[src="x"]').count()
        == 0
        == main.locator("strong, b", has_text="b").filter(has_not_text=" ").count()
    )


def test_a_bad_row_becomes_an_event_that_stays_acknowledged(browser, tmp_path, rng, environment):
    x = simulated.rows(rng, 640, 4)
    x[630, 2] += 12
    header, *lines = simulated.timed(x).rename({"x3": NAME}).write_csv().splitlines(True)
    (folder := tmp_path / "plant").mkdir()
    (path := folder / "line.csv").write_text(header + "".join(lines[:600]))
    with http_receiver() as receiver:
        environment["STATIONWATCH_NOTIFY_SHIFT"] = receiver.address
        with serving("--data-dir", folder, env=environment) as (url, _):
            visitor = Visitor(browser, url)
            visitor.choose("Or open files", "line.csv")
            visitor.press("Read them")
            visitor.press("Keep watching")
            visitor.fill("Name", NAME)
            visitor.choose("Notify", "shift", close=False)
            visitor.page.get_by_text("A monitor judges").click()
            visitor.page.get_by_role("button", name="Start watching").click()
            visitor.sees("600 rows; the last came")
            visitor.go("Overview")
            with path.open("a") as file:
                file.writelines(lines[600:631])
            visitor.sees(f"Out of control since 2026-01-01 10:30Station '{NAME}' read")
            assert is_text(visitor) and NAME in eventually(lambda: receiver.received)[0]["message"]
            visitor.go("Events")
            visitor.sees(f"{NAME}: alarm since")
            visitor.fill("Add a note", f"Seen {NAME}")
            visitor.choose("Cause", NAME, close=False)
            visitor.sees("now compared with")
            visitor.press("Acknowledge", exact=True)
            visitor.sees("No event needs attention")
            link = visitor.page.url.removeprefix(url)
            visitor.context.close()

    with serving(env=environment) as (url, _):
        visitor = Visitor(browser, url + link, first="Acknowledged by")
        visitor.sees(f"Seen {NAME}")
        assert is_text(visitor) and "<img src=x" in visitor.plot("contributions").text_content()
        visitor.press("All", "radio")
        exported = list(
            csv.reader(io.StringIO(visitor.download("Download").read_text("utf-8-sig")))
        )
        texts = [cell for cell in exported[1] if not re.fullmatch(r"-?[\d.]+", cell)]
        assert not any(part.startswith(("=", "-")) for cell in texts for part in cell.split(";"))
        visitor.go("Live monitor")
        report = tmp_path / "report.html"
        report.write_bytes(visitor.download("Report").read_bytes())
        visitor.requests.clear()
        visitor.page.goto(report.as_uri())
        expect(visitor.page.locator(".js-plotly-plot")).to_have_count(3)
        assert (
            visitor.page.locator("h1").inner_text() == NAME
            and visitor.page.locator("img").count() == 0
        )
        assert f"Cause: {NAME}" in visitor.page.inner_text("table") and len(visitor.requests) == 1
        visitor.context.close()


def test_a_sample_is_replayed_and_its_chart_can_be_paused(browser, environment):
    with serving(env=environment) as (url, _):
        visitor = Visitor(browser, url)
        visitor.press("Try it live")
        first = visitor.traces("control")["Severity"][-1]
        eventually(lambda: visitor.traces("control")["Severity"][-1] > first)
        drawn, blank = visitor.page.evaluate(WATCH_THE_CHART)
        assert drawn > 1 and blank < 5
        pause = visitor.page.get_by_label("Pause the chart")
        # The point may move on between aiming and clicking.
        eventually(lambda: visitor.click_row(60, nearest_of="Severity") or pause.is_checked())
        visitor.sees("The readings are in control")
        expect(visitor.page.locator(".st-key-frames .js-plotly-plot:visible")).to_have_count(1)
        held = visitor.traces("control")["Severity"][-1]
        workspace = engine.Workspace(environment["STATIONWATCH_HOME"])
        eventually(
            lambda: workspace.monitors.progress(workspace.monitors.all()[0]).rows > held + 20
        )
        assert visitor.traces("control")["Severity"][-1] == held
        visitor.open("Pause the chart")
        visitor.sees("Station 'Zone 5 (°C)'")
        visitor.tab("Baseline")
        visitor.sees("The last change is the alarm in 'Zone 5 (°C)'")
        visitor.fill("From row", 1)
        visitor.fill("To row", 120)
        visitor.press("Refit on these rows")
        visitor.sees("Version 2")
        visitor.tab("Readings")
        visitor.press("Analyse the stored readings")
        visitor.sees("the baseline that you loaded")
        visitor.context.close()


def test_a_monitor_without_a_source_takes_files_and_survives_a_refresh(
    browser, environment, rng, tmp_path
):
    frame = simulated.timed(simulated.rows(rng, 500, 3))
    frame[:400].write_csv(tmp_path / "may.csv")
    frame[350:].write_csv(tmp_path / "june.csv")
    with serving(env=environment) as (url, _):
        visitor = Visitor(browser, url)
        visitor.drop(tmp_path / "may.csv")
        visitor.press("Keep watching")
        visitor.page.get_by_role("button", name="Start watching").click()
        visitor.sees("400 rows; the last came")
        visitor.page.reload()
        visitor.tab("Readings")
        visitor.drop(tmp_path / "june.csv")
        visitor.sees("Added 100 rows to 'may'. 50 were there already.")
        assert pl.read_csv(visitor.download("Download every")).height == 500
        visitor.context.close()
