"""Events: the log of every monitor, to acknowledge, shelve, note and label."""

import streamlit as st

from dashboard import access, ui
from dashboard.events import detail
from dashboard.widgets import event_log, monitors
from engine import words
from engine.workspace import KINDS, STATES, WAITING, kind_name

_LISTED = 1_000

st.title("Events")
workspace = access.workspace()
every = monitors.available(
    "Monitors keep their events here. Press Keep watching on a control chart to make one."
)

with st.container(horizontal=True, vertical_alignment="bottom"):
    state = ui.choice("Show", list(STATES), "event state")
    chosen = monitors.chosen(every)
    kinds = st.multiselect(
        "Kind",
        KINDS,
        format_func=lambda kind: kind_name(kind).capitalize(),
        placeholder="All",
        width=180,
    )
    text = st.text_input("Containing", placeholder="Station, cause or note")
    scope = [chosen] if chosen else None
    # Not in the list below: its next refresh would take the file away from under a click.
    ui.download(
        lambda: workspace.events.table(scope, state=state, kinds=kinds, text=text), "events"
    )
wanted = st.query_params.get("event", "")


def log() -> None:
    with st.container():
        monitors.undelivered()
    events = workspace.events.table(scope, state=state, kinds=kinds, text=text, most=_LISTED)
    if events.is_empty():
        unfiltered = state == WAITING and not (kinds or text)
        ui.say("No event needs attention." if unfiltered else "There is no such event.", "lead")
        return
    if not wanted:  # the newest opens, and stays open whatever comes after it
        st.query_params["event"] = st.session_state["event in view"] = str(events["id"][0])
        st.rerun()
    event_log.listed(events, "log")
    with st.container(horizontal=True, vertical_alignment="center"):
        ui.say(
            f"{words.count(events.height, 'event')}, newest first. Click one to open it.", "muted"
        )
        if not access.may_change():
            return
        # Those that were on the screen when it was pressed, and no later ones.
        seen, st.session_state["seen"] = st.session_state.get("seen", []), events["id"].to_list()
        if st.button("Acknowledge all of these", type="tertiary", icon=":material/done_all:"):
            workspace.events.acknowledge(seen, who=access.who())
            st.rerun()


@st.fragment(run_every=monitors.REFRESH)
def refreshed() -> None:
    with ui.errors_shown():
        log()
    with ui.errors_shown():
        if opened:
            detail.refresh(opened)


above, opened = st.container(), None
with ui.errors_shown():
    if wanted:
        opened = detail.frame(workspace.events.get(monitors.id_in(wanted)))
with above:
    refreshed()
if opened and st.session_state.get("event in view") != wanted:
    st.session_state["event in view"] = wanted
    ui.scroll_to("event")
