"""Moving a monitor's place in its query."""

import streamlit as st

from dashboard import access, ui
from engine import live, words
from engine.workspace import Monitor


def control(monitor: Monitor) -> None:
    """Nothing for a source that is no query."""
    if not ((source := monitor.settings.source) and source.query):
        return
    workspace, column = access.workspace(), words.quoted(source.column)
    with st.expander("Move the cursor"):
        reached = live.cursor_of(workspace, monitor)
        ui.say(
            (f"The last row that it read has {reached} in {column}. " if reached else "")
            + "It can read again from another value on. Rows that are stored are not stored again, "
            "and an event counts any unread ones that it passes over.",
            "muted",
        )
        with (
            st.form(f"{monitor.id} cursor", border=False),
            st.container(horizontal=True, vertical_alignment="bottom"),
        ):
            value = st.text_input("Read from", placeholder=reached)
            move = st.form_submit_button("Move it")
        with ui.outcome("cursor"):
            if move:
                live.move_cursor(workspace, monitor, value, who=access.who())
                ui.confirm(f"It reads from {value.strip()} in {column} on.", "cursor")
                st.rerun()
