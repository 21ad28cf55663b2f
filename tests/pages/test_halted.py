"""Monitors that judge no rows, on the pages."""

import pytest
from mishaps import damage, running


@pytest.mark.parametrize("part", ["state", "baseline", "settings"])
def test_a_damaged_monitor_says_so_and_breaks_no_page(new_tab, workspace, rng, part):
    kiln, mill = (running(workspace, rng, name, alarm=True) for name in ("Kiln", "Mill"))
    damage(workspace, mill, part)
    tab = new_tab()
    assert tab.text.index("damaged") < tab.text.index("Kiln") and not tab.app.error
    assert "Out of control since" in tab.go("monitor", monitor=kiln.id).text
    assert "Mill: alarm since" in tab.go("events", event=2).text and not tab.app.error
    assert "damaged" in tab.go("monitor", monitor=mill.id).text and not tab.app.error
    for name in ("Baseline", "Readings", "Who did what"):
        assert not tab.open("monitor tabs", name).app.error


@pytest.mark.parametrize("page", ["overview", "monitor"])
def test_one_press_starts_afresh_and_one_resumes(new_tab, workspace, rng, page):
    monitor = workspace.monitors.change(running(workspace, rng, "Kiln"), paused=True)
    damage(workspace, monitor, "state")
    tab = new_tab().go(page).press("Start afresh")
    assert "'Kiln' has started afresh." in tab.text and "<strong>Paused" in tab.text
    assert "New baseline; waiting for rows" in tab.press("Resume").text


def test_the_table_of_further_monitors_names_a_halt(new_tab, workspace, rng):
    for number in range(9):
        workspace.monitors.change(running(workspace, rng, f"Line {number}"), paused=True)
    assert new_tab().app.dataframe[0].value["State"].tolist() == ["Paused"]
