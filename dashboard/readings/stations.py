"""The table of stations, in which each one's kind and deadband can be changed."""

from typing import Any

import polars as pl
import streamlit as st

import engine
from dashboard import ui
from dashboard.work import Work
from engine import Table
from engine.figures import readings

_KINDS = (
    "A setting is a setpoint or a switch, and is not judged. An angle goes round at 360°. A total "
    "is judged on its rise. A sample comes only now and then."
)
_DEADBAND = "A deviation smaller than this, in the station's units, is no finding."


def section(work: Work, table: Table) -> None:
    summary, traces = work.remember(
        "summary", table, lambda: (table.summary(), readings.small_traces(table))
    )
    kinds, widths = _in_use(work)
    listed = summary.clone()
    listed.insert_column(2, pl.Series("kind", map(kinds.get, table.stations), pl.String))
    listed.insert_column(3, pl.Series("deadband", map(widths.get, table.stations), pl.Float64))
    key = f"stations {work.version}"

    def edited() -> None:
        given: dict[str, dict[str, Any]] = {
            "kind": dict(work.spec.kinds),
            "deadband": dict(work.spec.deadband),
        }
        for position, cells in st.session_state[key]["edited_rows"].items():
            for column, value in cells.items():
                given[column].pop(station := table.stations[int(position)], None)
                if value not in (None, ""):
                    given[column][station] = value
        work.change(kinds=given["kind"], deadband=given["deadband"])

    with st.container(horizontal=True, vertical_alignment="center"):
        if work.loaded:
            ui.say("The kinds and deadbands are those of the baseline that you loaded.", "muted")
        elif not work.locked:
            ui.say(
                "Double-click a kind or a deadband to change it; empty it to have it inferred.",
                "muted",
            )
            st.button(
                "Infer them all",
                on_click=lambda: work.change(kinds=None, deadband=None),
                disabled=not (work.spec.kinds or work.spec.deadband),
                type="tertiary",
                icon=":material/undo:",
            )
    columns = {
        name: st.column_config.NumberColumn(format="%.5g") for name in ("mean", "sd", "min", "max")
    }
    columns |= {
        "trace": st.column_config.LineChartColumn(width=200, color="blue"),
        "kind": st.column_config.SelectboxColumn(options=engine.KINDS, help=_KINDS),
        "deadband": st.column_config.NumberColumn(min_value=0.0, format="%.3g", help=_DEADBAND),
    }
    st.data_editor(
        listed.clone().insert_column(1, traces),
        key=key,
        on_change=edited,
        disabled=bool(work.loaded) or work.locked or [*summary.columns, "trace"],
        hide_index=True,
        column_config=columns,
        placeholder="",
        height="content" if listed.height < 18 else 600,
    )
    ui.download(listed, "stations")


def _in_use(work: Work) -> tuple[dict[str, str], dict[str, float]]:
    """Kinds and deadbands by station; only those that were asked for, if the fit fails."""
    try:
        baseline = work.loaded or work.own_study().baseline
    except engine.StationwatchError as error:
        if work.spec.kinds or work.spec.deadband:
            ui.problem(error)
        return dict(work.spec.kinds), dict(work.spec.deadband)
    return baseline.kinds, {role.station: role.deadband for role in baseline.roles}
