"""A visitor's edits of a monitor, while others change it too."""

import pytest
from mishaps import running

import engine
from benchmarks import simulated


@pytest.fixture
def monitor(workspace, rng):
    return running(workspace, rng, "Kiln", alarm=True)


def test_save_keeps_my_edit_and_what_another_did_meanwhile(new_tab, workspace, monitor):
    tab = new_tab().go("monitor").fill("Days to keep scores", 30)
    assert "Not saved yet: the days to keep scores." in tab.text
    engine.label_cause(workspace, 1, "loose probe")
    moved = engine.Source("folder", str(workspace.folder))
    workspace.monitors.change(monitor, source=moved, paused=True, retention_days=7)
    workspace.monitors.rename(monitor, "Kiln 2")
    assert "Saved the days to keep scores." in tab.press("Save").text
    saved = workspace.monitors.get("Kiln 2").settings
    assert saved == engine.Settings(moved, retention_days=30, paused=True)
    assert tab.field("Stop reading it for now").value and "Not saved" not in tab.text


def test_a_saved_field_follows_later_changes(new_tab, workspace, monitor):
    tab = new_tab().go("monitor").fill("Days to keep scores", 30).press("Save")
    workspace.monitors.change(monitor, retention_days=7)
    assert "no change to save" in tab.press("Save").text
    assert tab.field("Days to keep scores").value == 7


def test_an_edit_outlasts_a_look_at_another_tab(new_tab, monitor):
    tab = new_tab().go("monitor").fill("Name", "Oven").open("monitor tabs", "Baseline")
    assert tab.open("monitor tabs", "Source and notifications").field("Name").value == "Oven"


def test_a_taken_name_saves_nothing_and_keeps_the_edits(new_tab, workspace, monitor, rng):
    running(workspace, rng, "Mill")
    tab = new_tab().go("monitor").fill("Days to keep scores", 30).fill("Name", "Mill")
    assert "There is a monitor 'Mill' already" in tab.press("Save").text
    assert workspace.monitors.get(monitor.id) == monitor
    tab.fill("Name", " Oven  2").press("Save")
    assert workspace.monitors.get("Oven 2").settings.retention_days == 30
    assert tab.field("Name").value == "Oven 2" and tab.field("Monitor").value == monitor.id


def test_a_refit_takes_the_rows_that_were_typed_before_another_named_a_cause(
    new_tab, workspace, monitor
):
    tab = new_tab().go("monitor").open("monitor tabs", "Baseline")
    tab.fill("From row", 11).fill("To row", 150)
    engine.label_cause(workspace, 1, "loose probe")
    assert "'Kiln' has a new baseline" in tab.press("Refit on these rows").text
    assert workspace.monitors.baseline(workspace.monitors.get("Kiln").baseline).n == 140


def test_a_file_is_taken_once_though_another_named_a_cause(new_tab, workspace, monitor, rng):
    tab = new_tab().go("monitor").open("monitor tabs", "Baseline")
    engine.label_cause(workspace, 1, "loose probe")
    baseline = workspace.monitors.baseline(monitor.baseline).to_json()
    tab.app.file_uploader[0].set_value(("kiln.json", baseline, "application/json"))
    assert "'Kiln' has a new baseline" in tab.rerun().text
    tab.open("monitor tabs", "Readings")
    assert workspace.monitors.versions(monitor).height == 2
    workspace.monitors.rename(monitor, "Oven")
    rows = simulated.timed(simulated.rows(rng, 650, 3))[600:].write_csv().encode()
    tab.app.file_uploader[0].set_value([("june.csv", rows, "text/csv")])
    assert "Added 50 rows to 'Oven'." in tab.rerun().text
