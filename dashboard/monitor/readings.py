"""The rows that a monitor holds: analysing, downloading and adding to them."""

import streamlit as st

from dashboard import access, places, ui
from dashboard.studies import opening
from dashboard.widgets.dropping import drop_zone
from engine import words
from engine.live import add_readings
from engine.reading import Upload
from engine.workspace import Contents, Monitor

ANALYSED_ROWS = 200_000  # the latest; more would keep a page waiting


def section(monitor: Monitor) -> None:
    if not access.may_change():
        _download(monitor)
        access.tell_viewer("add readings or open them as a study")
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        analyse = st.button(
            "Analyse the stored readings",
            f"{monitor.id} analyse",
            icon=":material/scatter_plot:",
            help="They open as a file does.",
        )
        _download(monitor)

    def add(files: list[Upload]) -> None:
        with ui.busy("Scoring"):
            ui.confirm(_added(monitor, files), "readings")

    drop_zone("Add readings from files", f"{monitor.id} more", add)
    with ui.outcome("readings"):
        if analyse:
            _analyse(monitor)


def _download(monitor: Monitor) -> None:
    history = access.workspace().history
    ui.download(lambda: history.scores(monitor), "stored_scores", "Download every stored score")


def _analyse(monitor: Monitor) -> None:
    workspace = access.workspace()
    rows = workspace.monitors.progress(monitor).rows
    _, table = workspace.history.readings(monitor, rows - ANALYSED_ROWS)
    saved = Upload("baseline.json", workspace.monitors.baseline(monitor.baseline).to_json())
    loaded = opening.with_baseline(Contents(), saved)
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
