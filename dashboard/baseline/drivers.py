"""Choosing the stations that explain the others."""

import streamlit as st

from dashboard import ui
from dashboard.work import Work
from engine import Study, Table, words
from engine.analysis import likely_drivers


def section(work: Work, table: Table, study: Study | None) -> None:
    chosen, key = work.spec.drivers, f"fit drivers {work.version}"
    st.multiselect(
        "Drivers: stations that explain the others, such as weather or load",
        dict.fromkeys([*(study.baseline.stations if study else table.stations), *chosen]),
        chosen,
        placeholder="None",
        help="They are not blamed for their effects. A jump or a freeze of a driver's own sensor "
        "is still reported.",
        key=key,
        on_change=lambda: work.change(drivers=st.session_state[key]),
        disabled=work.locked,
    )
    if not study:
        return
    if inferred := [name for name in study.baseline.drivers if name not in chosen]:
        ui.say(f"Taken for drivers without asking: {words.names(inferred)}.", "muted")
    likely = work.remember("drivers", study, lambda: likely_drivers(study.baseline, table), None)
    if not likely:
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        ui.say(
            f"Likely drivers, by their names and because they explain other stations: "
            f"{words.names(likely)}."
        )
        st.button(
            "Use these drivers",
            on_click=lambda: work.change(drivers=[*chosen, *likely]),
            icon=":material/check:",
            disabled=work.locked,
        )
