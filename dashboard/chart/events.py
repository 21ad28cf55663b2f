"""The list of events; choosing one opens its diagnosis."""

import polars as pl
import streamlit as st

from dashboard import ui
from dashboard.work import Focus, Work
from engine import Study, words


def section(work: Work, study: Study) -> None:
    events, key = study.events, f"events {work.version}"
    if events.is_empty():
        ui.say("There are no events: no row crossed the limit, and no station is in trouble.")
        return

    def chosen() -> None:
        for position, _ in st.session_state[key].selection.cells:
            work.focus = Focus(event=position)

    timed = events["start_time"].count() > 0
    slow = [
        pl.col("suspects").list.contains(pl.lit(one.station))
        & (pl.col("end_row") >= one.start_row)
        & (pl.col("offset") * one.offset > 0).fill_null(False)
        for one in study.slow_drifts
    ]
    shown = events.select(
        Kind=pl.col("kind").str.to_titlecase(),
        Status=pl.when(~pl.col("notable"), pl.any_horizontal(False, *slow))
        .then(pl.lit("Slow drift"))
        .when(~pl.col("notable"))
        .then(pl.lit("Could be chance"))
        .when("open")
        .then(pl.lit("Still open"))
        .otherwise(pl.lit("Ended")),
        Start=pl.Series(map(words.moment, events["start_time"])) if timed else "start_row",
        Rows=pl.col("end_row") - pl.col("start_row") + 1,
        Suspects=pl.col("suspects").list.join(", "),
        Diagnosis="summary",
    )
    listed = "" if study.event_count == events.height else f" of {study.event_count:,}"
    ui.say(
        f"The {events.height:,} most pressing{listed} come first. Click one for its diagnosis."
        if listed
        else "The most pressing come first. Click one for its diagnosis.",
        "muted",
    )
    columns = {"Diagnosis": st.column_config.TextColumn(width=1000)}
    st.dataframe(
        shown,
        hide_index=True,
        key=key,
        on_select=chosen,
        selection_mode="single-cell",
        column_config=columns,
    )
    ui.download(study.all_events, "events")
