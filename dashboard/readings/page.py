"""Data: what was read, what was set aside and why; and a way to overrule any of it."""

import streamlit as st

from dashboard import ui
from dashboard.readings import overrides, stations
from dashboard.widgets import choices, intake
from engine import Table, words
from engine.figures.readings import missing_map

_PREVIEW_ROWS, _PREVIEW_COLUMNS = 200, 200

work = intake.with_data("Data")
readings = work.shown
table: Table | None = None
with intake.asking(work, readings):
    table = work.table()


def preview(table: Table) -> None:
    head = table[:_PREVIEW_ROWS].to_frame()
    st.dataframe(head[:, :_PREVIEW_COLUMNS], hide_index=True, placeholder="")
    ui.download(table.to_frame, "readings", "Download the whole table, as it was read")


def gaps(table: Table) -> None:
    if any(column.has_nulls() for column in table.values):
        ui.chart(work.remember("gaps", table, lambda: missing_map(table)), "gaps")
    else:
        ui.say("No reading is missing.")


if read := table:
    missing = words.count(sum(column.null_count() for column in read.values), "reading")
    ui.say(f"{readings.name}: {read.extent()}; {missing} missing.", "lead")
    ui.notes(read.notes)
if not work.locked:
    with st.expander("Read it differently", expanded=table is None, icon=":material/edit:"):
        overrides.form(work, readings, table)
if read:
    choices.tabs(
        "data tabs",
        {
            "Stations": lambda: stations.section(work, read),
            "Preview": lambda: preview(read),
            "Missing readings": lambda: gaps(read),
        },
    )
