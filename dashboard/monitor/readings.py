"""The rows that a monitor holds: analysing, downloading and adding to them."""

import streamlit as st

from dashboard import access, places, ui
from dashboard.studies import opening
from engine import words
from engine.live import add_readings
from engine.reading import Upload
from engine.workspace import Monitor

ANALYSED_ROWS = 200_000  # the latest; more would keep a page waiting


def section(monitor: Monitor) -> None:
    workspace, turn = access.workspace(), st.session_state.get("readings turn", 0)
    with st.container(horizontal=True, vertical_alignment="center"):
        analyse = st.button(
            "Analyse the stored readings",
            f"{monitor.id} analyse",
            icon=":material/scatter_plot:",
            help="They open as a file does.",
        )
        ui.download(
            lambda: workspace.history.scores(monitor),
            "stored_scores",
            "Download every stored score",
        )
    files = st.file_uploader(
        "Add readings from files", accept_multiple_files=True, key=f"{monitor.id} more {turn}"
    )
    with ui.outcome("readings"):
        if analyse:
            _analyse(monitor)
        if files:
            st.session_state["readings turn"] = turn + 1
            with ui.busy("Scoring"):
                added = _added(monitor, [Upload(file.name, file.getvalue()) for file in files])
            ui.confirm(added, "readings")
            st.rerun()


def _analyse(monitor: Monitor) -> None:
    workspace = access.workspace()
    rows = workspace.monitors.progress(monitor).rows
    _, table = workspace.history.readings(monitor, rows - ANALYSED_ROWS)
    loaded = opening.with_baseline(workspace.monitors.baseline(monitor.baseline), "baseline.json")
    opening.begin([Upload(monitor.name, table.to_frame().write_csv().encode())], loaded)
    st.switch_page(places.page("chart"))


def _added(monitor: Monitor, files: list[Upload]) -> str:
    workspace = access.workspace()
    table = workspace.monitors.baseline(monitor.baseline).read(files)
    taken = add_readings(workspace, monitor, table)
    workspace.database.record(
        access.who(), monitor.id, None, "added readings", words.listing(file.name for file in files)
    )
    added = f"Added {words.count(taken, 'row')} to {words.quoted(monitor.name)}."
    return f"{added} {len(table) - taken:,} were there already." if taken < len(table) else added
