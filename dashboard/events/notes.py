"""The notes on the open event: reading, adding, editing and withdrawing them."""

import streamlit as st

from dashboard import access, ui
from engine import words
from engine.workspace import Note


def listed(event: int) -> None:
    """Oldest first, each with a button that opens it in `form`, except for a viewer."""
    for note in access.workspace().notes.of(event):
        with st.container(horizontal=True, wrap=False, vertical_alignment="center"):
            ui.say(f"{words.moment(note.at)}, {note.byline}: {note.text}")
            if access.may_change() and st.button(
                "Edit", f"edit note {note.id}", type="tertiary", icon=":material/edit:"
            ):
                st.session_state.update({"edited note": note, "note just opened": True})
                st.rerun()


def form(event: int) -> None:
    """For a new note, or for the one that is being edited."""
    note: Note | None = st.session_state.get("edited note")
    if note and note.event == event:
        _editing(note)
    else:
        _adding(event)


def _adding(event: int) -> None:
    turn = st.session_state.get("note turn", 0)
    with (
        st.form(f"new note {event}", border=False),
        st.container(horizontal=True, vertical_alignment="bottom", wrap=False),
    ):
        text = st.text_input("Add a note", key=f"note {event} {turn}", persist_state="page")
        add = st.form_submit_button("Add")
    with ui.outcome("note"):
        if add and text.strip():
            access.workspace().events.note(event, text, who=access.who())
            st.session_state["note turn"] = turn + 1
            st.rerun()


def _editing(note: Note) -> None:
    notes, who = access.workspace().notes, access.who()
    with st.container(key="edited-note"), st.form(f"edited note {note.id}"):
        text = st.text_area(f"The note of {words.moment(note.at)}", note.text)
        with st.container(horizontal=True):
            save = st.form_submit_button("Save the note", type="primary")
            withdraw = st.form_submit_button("Withdraw it", icon=":material/delete:")
            cancel = st.form_submit_button("Cancel", type="tertiary")
        ui.say("Its earlier text is erased for everyone. The journal keeps who did that.", "muted")
    with ui.outcome("note"):
        if save and text.strip() != note.text:
            notes.edit(note.id, text, who=who)
            ui.confirm("The note is saved.", "note")
        if withdraw:
            notes.withdraw(note.id, who=who)
            ui.confirm("The note is withdrawn.", "note")
        if save or withdraw or cancel:
            del st.session_state["edited note"]
            st.rerun()
    if st.session_state.pop("note just opened", False):
        ui.scroll_to("edited-note")
