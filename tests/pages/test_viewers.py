"""What a viewer sees of the monitors and their events."""

import pytest
from mishaps import damage, running
from post import Post

import engine
from dashboard import access
from dashboard.sharing import runtime

WIDGETS = "button", "text_input", "text_area", "number_input", "selectbox", "multiselect"
WIDGETS += "toggle", "checkbox", "file_uploader", "menu_button"
ONLY_FOR_LOOKING = {
    "Monitor",
    "Pause the chart",
    "Kind",
    "Containing",
    "Station",
    "Address of the study",
}


def controls(tab):
    return {widget.label for kind in WIDGETS for widget in tab.app.get(kind)} - ONLY_FOR_LOOKING


@pytest.fixture
def monitor(workspace, rng):
    found = running(workspace, rng, "Kiln", alarm=True)
    workspace.events.note(1, "The door was open.")
    return workspace.monitors.change(found, paused=True)


@pytest.mark.parametrize("damaged", [None, "state", "baseline"])
def test_live_monitor_offers_a_viewer_no_change(new_tab, act_as, workspace, monitor, damaged):
    if damaged:
        damage(workspace, monitor, damaged)
    act_as("screen", viewer=True)
    tab = new_tab().go("monitor")
    for name in ("Source and notifications", "Baseline", "Readings"):
        assert "You may only view" in tab.open("monitor tabs", name).text
        assert controls(tab) == set() and not tab.app.error


def test_events_shows_a_viewer_all_and_offers_no_change(new_tab, act_as, monitor):
    act_as("lead")
    assert {"Acknowledge", "Cause", "Edit", "Shelve for"} < controls(new_tab().go("events"))
    act_as("screen", viewer=True)
    tab = new_tab().go("events")
    assert "The door was open." in tab.text and "You may only view" in tab.text
    assert controls(tab) == set() and not tab.app.error


def test_a_viewer_neither_resumes_a_monitor_nor_discards_messages(
    new_tab, act_as, workspace, monitor, monkeypatch
):
    monkeypatch.delenv("STATIONWATCH_NOTIFY_HOOK", raising=False)
    post = Post(workspace)
    post.queue(2, kind="gap")
    post.courier.finish()
    act_as("lead")
    assert {"Resume", "Discard them"} < controls(new_tab())
    act_as("screen", viewer=True)
    assert not {"Resume", "Discard them"} & controls(new_tab())


def test_a_viewers_workspace_refuses_changes(act_as, monitor):
    act_as("screen", viewer=True)
    with pytest.raises(engine.StationwatchError, match="not change anything"):
        access.workspace().events.acknowledge([1], who=access.who())


def test_a_script_that_serves_nobody_shows_and_changes_nothing(
    new_tab, act_as, monitor, monkeypatch
):
    act_as("lead")
    monkeypatch.setattr(runtime, "script_person", lambda: None)
    assert "Kiln" not in new_tab().text and not access.may_change()
    with pytest.raises(engine.StationwatchError, match="not known who you are"):
        access.who()
