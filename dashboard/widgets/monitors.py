"""Choosing a monitor. The address holds its id, so a link, a reload or a press means that one."""

import streamlit as st

import engine
from dashboard import access, places, ui
from dashboard.widgets import outbox
from engine.workspace import Monitor

REFRESH = 2  # seconds


def go_to(monitor: Monitor) -> None:
    st.switch_page(places.page("monitor"), query_params={"monitor": str(monitor.id)})


def available(invitation: str) -> list[Monitor]:
    """Those whose settings can be read.

    The page ends here if there is none, or its address names one that is gone.
    """
    workspace = access.workspace()
    if linked := st.query_params.get("monitor", ""):
        try:
            workspace.monitors.get(id_in(linked))
        except engine.StationwatchError as error:
            st.warning(ui.literal(f"{error} Nothing was changed."), icon=":material/link_off:")
            st.page_link(places.page("overview"), label="See every monitor", icon=":material/home:")
            st.stop()
    if not (every := [monitor for monitor, sound in workspace.survey() if sound]):
        if access.may_change():
            ui.say(invitation)
            st.page_link(
                places.page("overview"), label="Try one live", icon=":material/arrow_forward:"
            )
        else:
            ui.say("There is no monitor yet.")
            access.tell_viewer("make one")
        st.stop()
    return every


def id_in(parameter: str) -> int:
    """The id in a part of the address; 0, which nothing has, if that is no number."""
    return int(parameter[:18]) if parameter.isdecimal() else 0


def chosen(every: list[Monitor]) -> Monitor | None:
    """That of the address, in a select box that changes the address."""
    known, linked = {monitor.id: monitor for monitor in every}, st.query_params.get("monitor", "")
    index = list(known).index(id_in(linked)) if id_in(linked) in known else None
    # The browser knows its choice by name, so after a renaming the box has to be a new one.
    key = f"monitor {linked} {'' if index is None else every[index].name}"

    def changed() -> None:
        which = st.session_state[key]
        st.query_params.from_dict({"monitor": str(which)} if which else {})

    st.selectbox(
        "Monitor",
        known,
        index,
        lambda which: known[which].name,
        key=key,
        on_change=changed,
        placeholder="All",
        width=220,
    )
    return known.get(id_in(linked))


def undelivered() -> None:
    outbox.held()
