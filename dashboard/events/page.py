"""Events: the log of every monitor, to acknowledge, shelve, note and label."""

import streamlit as st

from dashboard import access, ui
from dashboard.widgets import event_log, monitors
from engine import words
from engine.workspace import KINDS, STATES, WAITING

_LISTED = 1_000

st.title("Events")
workspace = access.workspace()
every = monitors.available(
    "Monitors keep their events here. Press Keep watching on a control chart to make one."
)

with st.container(horizontal=True, vertical_alignment="bottom", gap="medium"):
    state = ui.choice("Show", list(STATES), "event state")
    chosen = monitors.chosen(every)
    kinds = st.multiselect("Kind", KINDS, format_func=str.capitalize, placeholder="All", width=180)
    text = st.text_input("Containing", placeholder="A station, a cause or a note")
    scope = [chosen] if chosen else None
    # Not in the list below: its next refresh would take the file away from under a click.
    ui.download(
        lambda: workspace.events.table(scope, state=state, kinds=kinds, text=text), "events"
    )
wanted = st.query_params.get("event", "")


@st.fragment(run_every=monitors.REFRESH)
def log() -> None:
    with ui.errors_shown():
        monitors.undelivered()
        events = workspace.events.table(scope, state=state, kinds=kinds, text=text, most=_LISTED)
        if events.is_empty():
            none = "No event needs attention." if state == WAITING else "There is no such event."
            ui.say(none, "lead")
            return
        if not wanted:  # the newest opens, and stays open whatever comes after it
            st.query_params["event"] = events["id"][0]
            st.rerun()
        event_log.listed(events, "log")
        with st.container(horizontal=True, vertical_alignment="center"):
            ui.say(
                f"{words.count(events.height, 'event')}, newest first. Click one to open it.",
                "muted",
            )
            # Those that were on the screen when it was pressed, and no later ones.
            seen, st.session_state["seen"] = (
                st.session_state.get("seen", []),
                events["id"].to_list(),
            )
            if st.button("Acknowledge all of these", type="tertiary", icon=":material/done_all:"):
                workspace.events.acknowledge(seen, who=access.who())
                st.rerun()


log()
if wanted:
    with st.container(key="event"):
        event_log.detail(workspace.events.get(monitors.id_in(wanted)))
