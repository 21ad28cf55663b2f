"""Every monitor at a glance."""

import math

import polars as pl
import streamlit as st

from dashboard import access, places, ui
from dashboard.widgets import remedy
from dashboard.widgets.monitors import REFRESH, undelivered
from engine import words
from engine.live import Status, statuses

_CARDS = 8


def section() -> None:
    if access.workspace().monitors.editions():
        _cards()
        if access.may_change():
            st.header("Look at a file")


@st.fragment(run_every=REFRESH)
def _cards() -> None:
    with ui.errors_shown():
        found = statuses(access.workspace())
        with st.container():
            undelivered()
        for status in found[:_CARDS]:
            _card(status)
        if rest := found[_CARDS:]:
            _table(rest)
        if not access.may_change() and any(status.halt for status in found):
            access.tell_viewer("set a halted monitor going again")


def _card(status: Status) -> None:
    at = {"monitor": str(status.monitor.id)}
    with st.container(
        horizontal=True, wrap=False, vertical_alignment="center", key=f"card-{at['monitor']}"
    ):
        ui.verdict(status.verdict, status.monitor.name, _sparkline(status.severities))
        with st.container(horizontal=True, width=130, gap="xxsmall", vertical_alignment="center"):
            remedy.button(status)
            st.page_link(
                places.page("monitor"), label="Chart", icon=":material/monitoring:", query_params=at
            )
            st.page_link(
                places.page("events"),
                label="Events",
                icon=":material/notifications:",
                query_params=at,
            )


def _table(rest: list[Status]) -> None:
    table = pl.DataFrame(
        [
            {
                "Monitor": status.monitor.name,
                "State": status.verdict.headline,
                "Severity": [value or 0.0 for value in status.severities[::2]],
                "Suspects": ", ".join(status.suspects),
                "Last row": "" if status.age is None else f"{words.span(status.age)} ago",
                "Chart": f"monitor?monitor={status.monitor.id}",
            }
            for status in rest
        ]
    )
    columns = {
        "Severity": st.column_config.LineChartColumn(color="blue"),
        "Chart": st.column_config.LinkColumn(display_text="Open"),
    }
    st.dataframe(table, hide_index=True, column_config=columns)


def _sparkline(severities: list[float | None]) -> str:
    """Bars that reach half height at the limit."""
    values = [severity or 0.0 for severity in severities]
    heights = [50 * min(value, 1 + math.log10(max(value, 1)), 2) for value in values]
    bars = "".join(
        f'<i class="{"sw-out" if h > 50 else ""}" style="height:{h:.0f}%"></i>' for h in heights
    )
    return f'<div class="sw-spark" role="img" aria-label="Recent severity">{bars}</div>'
