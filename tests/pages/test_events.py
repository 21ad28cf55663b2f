"""The Events page: its list, the events of a source, and notes."""

import pytest
from mishaps import running, source_event

import engine


@pytest.fixture
def monitor(workspace, rng):
    return running(workspace, rng, "Kiln", alarm=True)


@pytest.mark.parametrize(
    ("kind", "still_open", "name", "period"),
    [
        ("lost", True, "lost rows", "since"),
        ("reset", False, "source reset", "at"),
        ("failure", True, "source failure", "since"),
    ],
)
def test_an_event_of_the_source_is_listed_filtered_and_opened(
    new_tab, workspace, monitor, kind, still_open, name, period
):
    event = source_event(workspace, monitor, kind, "Some went.", still_open=still_open, count=3)
    tab = new_tab().go("events")
    assert tab.app.dataframe[0].value["Event"].tolist() == [event, 1]
    assert tab.fill("Kind", [kind]).app.dataframe[0].value["Kind"].tolist() == [name.capitalize()]
    assert f"Kiln: {name} {period} 2026-01-02 12:00." in tab.text and not tab.app.error


def test_a_note_is_added_edited_and_withdrawn(new_tab, workspace, monitor):
    tab = new_tab().go("events", event=1)
    tab.field("Add a note").set_value("The dor was open.")
    tab.press("Add").press("Edit").app.text_area[0].set_value("The door was open.")
    assert "(edited): The door was open." in tab.press("Save the note").text
    assert "door" not in tab.press("Edit").press("Withdraw it").text
    assert workspace.events.journal(monitor, 1)["action"].to_list() == [
        "withdrew a note",
        "edited a note",
        "noted",
    ]


def test_editing_a_note_that_another_withdrew_says_so_and_keeps_the_text(
    new_tab, workspace, monitor
):
    note = workspace.events.note(1, "cable")
    tab = new_tab().go("events", event=1).press("Edit")
    workspace.notes.withdraw(note)
    tab.app.text_area[0].set_value("router")
    assert "may have been withdrawn" in tab.press("Save the note").text
    assert tab.app.text_area[0].value == "router"


def test_my_cause_is_kept_though_another_named_one_and_theirs_is_not_undone(
    new_tab, workspace, monitor
):
    workspace.events.label(source_event(workspace, monitor, "reset", "Anew."), "storm")
    tab = new_tab().go("events", event=1)
    engine.label_cause(workspace, 1, "leak")
    assert "Cause: leak." in tab.rerun().text and tab.field("Cause").value == "leak"
    engine.label_cause(workspace, 1, "jam")
    assert "Cause: storm." in tab.fill("Cause", "storm").text
