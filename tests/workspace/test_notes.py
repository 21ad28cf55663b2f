"""Editing and withdrawing notes, and searching the event log."""

import pytest
from mishaps import running, source_event

import engine


@pytest.fixture
def workspace(tmp_path):
    return engine.Workspace(tmp_path)


@pytest.fixture
def monitor(workspace, rng):
    return running(workspace, rng, "Kiln")


@pytest.fixture
def event(workspace, monitor):
    return source_event(workspace, monitor, "lost", "Rows went.", count=1_200)


def test_only_the_present_text_of_a_note_is_found_or_shown(workspace, monitor, event):
    def places_of(word):
        return [
            workspace.events.table(text=word).height > 0,
            word in "".join(workspace.events.journal(monitor)["text"]),
            word in str(engine.monitor_report(workspace, monitor).events),
        ]

    note = workspace.events.note(event, "cable", who="ann")
    workspace.events.note(event, "later", who="ann")
    workspace.notes.edit(note, "switch", who="ann")
    workspace.notes.edit(note, "router", who="bob")
    assert [(one.byline, one.text) for one in workspace.notes.of(event)] == [
        ("ann (edited by bob)", "router"),
        ("ann", "later"),
    ]
    assert all(places_of("router")) and not any(places_of("cable") + places_of("switch"))
    workspace.notes.withdraw(note, who="cy")
    assert not any(places_of("router")) and all(places_of("later"))
    assert workspace.events.journal(monitor, event)["who", "action"].rows()[:3] == [
        ("cy", "withdrew a note"),
        ("bob", "edited a note"),
        ("ann", "edited a note"),
    ]


def test_nothing_but_a_standing_note_can_be_edited(workspace, event):
    note = workspace.events.note(event, "cable")
    with pytest.raises(engine.StationwatchError, match="1 to 10,000 characters"):
        workspace.notes.edit(note, " ")
    workspace.notes.withdraw(note)
    workspace.events.label(event, "storm")
    for entry in range(note + 4):
        with pytest.raises(engine.StationwatchError, match="no such note"):
            workspace.notes.edit(entry, "router")


@pytest.mark.parametrize(
    "spellings",
    [
        ("Überdruck", "üBERDRUCK"),
        ("Straße", "STRASSE"),
        ("Давление", "дАВЛЕНИЕ"),
        ("ατμός", "ΑΤΜΟΣ"),
        ("İzmir", "izmir"),
        ("Öl", "o\u0308l"),
    ],
)
def test_a_search_ignores_case_in_any_alphabet(workspace, monitor, event, spellings):
    written, sought = spellings
    workspace.events.note(event, f"See {written}.")
    workspace.events.label(source_event(workspace, monitor, "reset", "Anew."), written)
    source_event(workspace, monitor, "failure", f"'{sought}.csv' is unreadable.")
    source_event(workspace, monitor, "failure", "Ol is another word.")
    for text in spellings:
        assert workspace.events.table(text=text)["id"].to_list() == [3, 2, 1]


def test_a_report_numbers_its_events_and_counts_lost_rows(workspace, monitor, event):
    [line] = engine.monitor_report(workspace, monitor).events
    assert (line.number, line.kind, line.rows) == (event, "Lost rows", "1,200")
