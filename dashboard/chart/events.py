"""The list of events; choosing one opens its diagnosis."""

import polars as pl
import streamlit as st

from dashboard import ui
from dashboard.widgets import diagnosis
from dashboard.work import Focus, Work
from engine import Study, words

_ROWS_IN_VIEW = 6


def section(work: Work, study: Study) -> None:
    events, key = study.events, f"events {work.version}"
    st.header("Events", anchor=False)
    if events.is_empty():
        ui.say("There are no events: no row crossed the limit, and no station is in trouble.")
        return

    def chosen() -> None:
        for position, _ in st.session_state[key].selection.cells:
            diagnosis.look_at(work, Focus(event=position))

    shown = events.select(
        Kind=pl.col("kind").str.to_titlecase(),
        Status="status",
        Start=pl.Series(map(words.when, events["start_time"], events["start_row"], strict=True)),
        Rows=pl.when(pl.col("kind") != "gap").then(pl.col("end_row") - pl.col("start_row") + 1),
        Suspects=pl.col("suspects").list.join(", "),
        Size="offset",
        Diagnosis="summary",
    )
    columns = {
        "Size": st.column_config.NumberColumn(
            format="%+.3g", help="How far the first suspect was off, in its own units"
        ),
        "Diagnosis": st.column_config.TextColumn(width=1000),
    }
    st.dataframe(
        shown,
        hide_index=True,
        key=key,
        on_select=chosen,
        selection_mode="single-cell",
        column_config=columns,
        placeholder="",
        height="content" if shown.height <= _ROWS_IN_VIEW else 35 * (_ROWS_IN_VIEW + 1) + 3,
    )
    with st.container(horizontal=True, vertical_alignment="center"):
        order = f"{events.height:,} events, the most pressing first. " if events.height > 1 else ""
        ui.say(f"{order}Click an event for its diagnosis.", "muted")
        ui.download(events, "events")
