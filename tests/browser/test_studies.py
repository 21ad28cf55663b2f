"""A study is intact after a reload, in a second tab, and after a kill and a restart."""

import os
import zipfile

import numpy as np
import polars as pl
import pytest
from driving import Visitor, serving
from services import free_port

import engine
from benchmarks import simulated

ZONE_2 = "Zone 2 (°C)"


@pytest.fixture
def started(tmp_path):
    """Starts a server, each time on the same port and workspace. It ends in a kill."""
    port, environment = free_port(), os.environ | {"STATIONWATCH_HOME": str(tmp_path / "home")}
    return lambda: serving("--no-watch", port=port, env=environment)


def state_of(visitor):
    """What the study's pages say, from the one that is open."""
    said = {}
    for page in ("Components", "Data", "Baseline", "Control chart"):
        visitor.go(page)
        said[page] = visitor.page.locator(".sw-lead, .sw-muted, .sw-verdict").all_inner_texts()
    return said | {"rows in view": visitor.traces("control")["T²"]}


def test_a_study_outlasts_a_reload_a_second_tab_and_a_kill(browser, started, root, tmp_path):
    oven = root / "data/simulated_oven.csv"
    pl.read_csv(oven).tail(900).write_csv(tmp_path / "june.csv")
    with started() as (url, _):
        visitor = Visitor(browser, url)
        visitor.drop(oven)
        visitor.go("Baseline")
        visitor.fill("Last row", 900)
        visitor.choose("Method", "Classical")
        visitor.go("Control chart")
        visitor.press("Out of service")
        visitor.choose("Judge the rows without", ZONE_2)
        visitor.page.keyboard.press("Escape")
        visitor.drop_in("Score another file", tmp_path / "june.csv")
        visitor.press("Zoom in")
        visitor.go("Components")
        visitor.fill("Components", 6)
        visitor.press("Covariance", "radio")
        before, address = state_of(visitor), visitor.page.url
        assert "With 6 of 10" in str(before) and "rows 1 to 900" in str(before)
        assert "june.csv: 900 rows" in str(before) and before["rows in view"][0] > 1

        visitor.page.reload()
        visitor.sees("Out of control")
        assert state_of(visitor) == before
        second = Visitor(browser, address, first="Out of control")
        assert state_of(second) == before
        second.context.close()
    with started():
        visitor.page.wait_for_selector("[data-test-connection-state=CONNECTED]", timeout=90_000)
        visitor.settle()
        visitor.press("Show all")  # the first press in a tab that was left open counts
        assert visitor.traces("control")["T²"][0] == 1
        visitor.press("Zoom in")
        assert state_of(visitor) == before
        visitor.context.close()

        later = Visitor(browser, url)
        later.press("Open", exact=True)
        assert later.page.url == address and state_of(later) == before
        later.go("Baseline")
        assert engine.load(later.download("Download the baseline")).spec.out_of_service == (ZONE_2,)
        later.press("Undo")
        later.press("Undo")
        assert later.page.get_by_role("combobox", name="Method").input_value() == "Automatic"
        later.context.close()


def test_so_does_one_of_200_megabytes(browser, started, rng, tmp_path):
    x = simulated.rows(rng, 520_000, 50) + 100
    x[500_000:, 6] += 9
    simulated.timed(np.round(x, 3)).write_csv(path := tmp_path / "large.csv", float_precision=3)
    assert path.stat().st_size > 200e6
    with started() as (url, _):
        visitor = Visitor(browser, url)
        visitor.drop(path)
        path.unlink()
        visitor.go("Baseline")
        visitor.fill("Last row", 20_000)
        visitor.go("Control chart")
        visitor.sees("Station 'x7'")
        verdict, address = visitor.page.locator(".sw-verdict").inner_text(), visitor.page.url
        visitor.page.reload()
        visitor.sees("The reference is rows 1 to 20,000")
        visitor.context.close()
    with started():
        later = Visitor(browser, address, first="Control chart")
        later.sees("large.csv: 520,000 rows of 50 stations")
        later.sees("The reference is rows 1 to 20,000")
        assert later.page.locator(".sw-verdict").inner_text() == verdict
        later.context.close()


def test_a_study_is_renamed_copied_repeated_exported_and_deleted(
    browser, started, tmp_path, monkeypatch
):
    name = "<b>Oven</b> **3**"
    with started() as (url, _):
        visitor = Visitor(browser, url)
        visitor.sample("oven")
        visitor.go("Baseline")
        visitor.fill("Last row", 900)
        visitor.menu("Study", "Rename")
        visitor.fill("Name", name)
        original = visitor.page.url.partition("?")[2]
        visitor.menu("Study", "Make a copy")
        visitor.sees(f"Copy of {name}")
        assert original not in visitor.page.url
        visitor.menu("Study", "Repeat")
        script = visitor.page.get_by_test_id("stCode").inner_text()
        visitor.close_dialog()
        visitor.menu("Study", "Export")
        exported = visitor.download("Download the study").rename(tmp_path / "oven.study.zip")
        visitor.close_dialog()

        visitor.go("Overview")
        for _ in range(2):
            visitor.menu("More", "Delete")
            visitor.page.get_by_role("button", name="Delete it").click()
            visitor.settle()
        assert "?" not in visitor.page.url and not list((tmp_path / "home/uploads").iterdir())
        visitor.drop(exported)
        visitor.sees(f"Copy of {name}")
        visitor.sees("The reference is rows 1 to 900")
        shown = visitor.page.locator(".sw-verdict strong").inner_text()
        visitor.context.close()
    zipfile.ZipFile(exported).extractall(tmp_path / "unpacked")
    monkeypatch.chdir(tmp_path / "unpacked")
    exec(script, names := {})
    assert (names["study"].verdict.headline, names["study"].reference.last) == (shown, 900)


def test_back_leaves_a_page_and_the_study_stays_in_the_address(visitor):
    visitor.sample("gauges")
    address = visitor.page.url
    visitor.go("Events")
    visitor.page.reload()
    visitor.sees("Monitors keep their events here")
    visitor.go("Data")
    visitor.sees("simulated_gauges.csv")
    for _ in range(2):
        visitor.page.go_back()
        visitor.settle()
    assert visitor.page.url == address
    visitor.sees("In control")


def test_the_study_stays_in_the_address_on_a_page_change_while_scripts_still_load(visitor):
    visitor.sample("gauges")
    study, held = visitor.page.url.partition("?")[2], []
    visitor.page.route("**/TextInput.*.js", lambda route: held.append(route))
    visitor.page.reload()
    visitor.sees("In control")
    visitor.page.get_by_test_id("stSidebarNav").get_by_role("link", name="Components").click()
    visitor.page.wait_for_url("**/components*")
    [script] = held
    script.continue_()
    visitor.settle()
    assert visitor.page.url.endswith(f"/components?{study}")


def test_a_copy_keeps_its_own_open_tab(visitor):
    visitor.sample("gauges")
    visitor.tab("Scores")
    visitor.menu("Study", "Make a copy")
    visitor.tab("Stations over time")
    visitor.page.go_back()
    visitor.settle()
    assert "Copy of" not in visitor.page.get_by_test_id("stMain").inner_text()
    assert visitor.page.get_by_role("tab", selected=True).inner_text() == "Scores"
