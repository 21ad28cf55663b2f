"""The button that sets a halted monitor going again."""

import streamlit as st

from dashboard import access, ui
from engine import words
from engine.live import Status


def button(status: Status) -> None:
    """For a monitor that is paused or has a damaged state; nothing for others, or for a viewer."""
    if not access.may_change():
        return
    monitors, monitor = access.workspace().monitors, status.monitor
    name = words.quoted(monitor.name)
    if status.halt == "state" and st.button(
        "Start afresh", f"{monitor.id} afresh", type="primary", icon=":material/restart_alt:"
    ):
        monitors.start_afresh(monitor, who=access.who())
        ui.confirm(f"{name} has started afresh.")
        st.rerun()
    if status.halt == "paused" and st.button(
        "Resume", f"{monitor.id} resume", icon=":material/play_arrow:"
    ):
        monitors.change(monitor, paused=False, who=access.who())
        ui.confirm(f"{name} is no longer paused.")
        st.rerun()
