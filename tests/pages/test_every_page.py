"""Each page, with nothing open and with the oven sample, whose Zone 5 is biased from row 1,351."""

import pytest

import engine
from engine import live

# What each says when there is nothing to show, and with the sample open.
PAGES = {
    "overview": ("Drop in your station readings", "Out of control since 2026-03-06 16:30"),
    "chart": ("There is no data yet", "Station 'Zone 5 (°C)'"),
    "readings": ("There is no data yet", "2,016 rows of 10 stations"),
    "baseline": ("There is no data yet", "The reference is rows 1 to 1,008"),
    "components": ("There is no data yet", "component"),
    "regimes": ("There is no data yet", "mode"),
    "classify": ("Drop two files or more", "Mark two periods or more"),
    "compare": ("Drop two files or more", "Mark two periods or more"),
    "patterns": ("", "Rules need 5 records"),
    "monitor": ("There is no monitor yet", "There is no monitor yet"),
    "events": ("Monitors keep their events here", "Monitors keep their events here"),
}


def test_every_page_is_listed_here(root):
    assert {page.parent.name for page in root.glob("dashboard/*/page.py")} == set(PAGES)


@pytest.mark.parametrize("page", PAGES)
def test_a_page_invites_and_then_answers(new_tab, page):
    tab, (invitation, answer) = new_tab(), PAGES[page]
    assert invitation in tab.go(page).text and tab.app.title
    tab.go("overview").sample("oven").go(page)
    assert answer in tab.text and all(answer in error.value for error in tab.app.error)


def test_patterns_are_sought_in_the_events_of_the_open_file(new_tab):
    tab = new_tab().sample("air")
    tab.work.change(alpha=0.05)
    assert "together" in tab.go("patterns").text and not tab.app.error


@pytest.mark.parametrize(
    ("page", "answer"),
    [("classify", "right"), ("compare", "differ")],
)
def test_marked_periods_are_told_apart(new_tab, page, answer):
    tab = new_tab().sample("oven")
    marks = {"normal": [(1, 1_000)], "bias": [(1_400, 2_000)]}
    tab.work.amend(tab.work.first, marks={"classes": marks, "groups": marks})
    assert answer in tab.go(page).text and not tab.app.error


@pytest.mark.parametrize(
    ("page", "tabs", "names"),
    [
        ("chart", "chart tabs", ["Stations over time", "Small shifts and scatter", "Scores"]),
        ("baseline", "baseline tabs", ["Rows left out", "Tails", "Autocorrelation"]),
    ],
)
def test_every_tab_is_drawn(new_tab, page, tabs, names):
    tab = new_tab().sample("gauges").go(page)
    for name in names:
        [opened] = [one for one in tab.open(tabs, name).app.tabs if one.label == name]
        assert len(opened.children) and not tab.app.error


def test_a_check_that_is_switched_on_gets_a_chart_and_undo_takes_it_back(new_tab):
    tab = new_tab().sample("gauges").go("baseline")
    [pills] = [one for one in tab.app.get("button_group") if "Further checks" in one.label]
    pills.set_value(["mcusum"])
    assert "Half of alpha goes to MCUSUM" in tab.rerun().text
    assert "MCUSUM" in [caption.value for caption in tab.go("chart").app.caption]
    assert "MCUSUM" not in tab.go("baseline").press("Undo").text


def test_a_file_is_fitted_the_way_that_a_loaded_baseline_was(new_tab, root):
    tab = new_tab().sample("oven")
    path = root / "data/simulated_oven.csv"
    baseline = engine.fit(path, "pca", components=2, scale=False, rows=(1, 50))
    tab.go("baseline").drop("pca.json", baseline.to_json()).press("Fit this file the same way")
    assert "2 components (as chosen)" in tab.text and "rows 1 to 1,008" in tab.text


def test_a_monitor_and_its_events_are_shown(new_tab, workspace, root):
    table = engine.read(root / "data/simulated_oven.csv")
    monitor = workspace.monitors.add("Oven", engine.fit(table[:1_000]))
    live.add_readings(workspace, monitor, table[1_200:1_500])
    tab = new_tab()
    assert "Oven" in tab.text and "Out of control since" in tab.go("monitor").text
    event = workspace.events.table(kinds=["alarm"])["id"][0]
    assert "Station 'Zone 5 (°C)' read" in tab.go("events", event=event).text
    tab.press("Acknowledge")
    assert workspace.events.get(event)["acknowledged_at"]
