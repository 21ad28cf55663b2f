"""A list of stored events."""

import polars as pl
import streamlit as st

from dashboard import places
from engine import CONDITIONS, words
from engine.workspace import Event, is_shelved, kind_name


def listed(events: pl.DataFrame, key: str) -> None:
    """Clicking one opens it on the Events page."""
    st.session_state[f"{key} ids"] = events["id"].to_list()
    turn = st.session_state.get(f"{key} turn", 0)

    def chosen() -> None:
        for position, _ in st.session_state[f"{key} {turn}"].selection.cells:
            st.session_state["opened"] = st.session_state[f"{key} ids"][position]
        st.session_state[f"{key} turn"] = turn + 1

    shown = events.select(
        Event="id",
        Start=pl.Series(
            map(words.when, events["start_time"], events["start_row"], strict=True),
            dtype=pl.String,
        ),
        Monitor="monitor",
        Kind=pl.Series([kind_name(kind).capitalize() for kind in events["kind"]], dtype=pl.String),
        Status="status",
        Handled=pl.Series(map(_handled, events.to_dicts()), dtype=pl.String),
        Suspects=pl.col("suspects").list.join(", "),
        Cause="cause",
        Diagnosis="summary",
    )
    st.dataframe(
        shown,
        hide_index=True,
        key=f"{key} {turn}",
        on_select=chosen,
        selection_mode="single-cell",
        placeholder="",
        height="content" if shown.height < 8 else 280,
        column_config={
            "Event": st.column_config.NumberColumn(format="%d", alignment="left"),
            "Diagnosis": st.column_config.TextColumn(width=1000),
        },
    )
    if opened := st.session_state.pop("opened", None):
        st.session_state.pop("event in view", None)
        kept = {name: value for name, value in st.query_params.items() if name == "monitor"}
        st.switch_page(places.page("events"), query_params=kept | {"event": str(opened)})


def _handled(event: Event) -> str:
    if event["kind"] == CONDITIONS:
        return "No need"
    return "Shelved" if is_shelved(event) else "Acknowledged" if event["acknowledged_at"] else "New"
