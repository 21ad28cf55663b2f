"""Every monitor at a glance."""

import math

import polars as pl
import streamlit as st

from dashboard import access, places, ui
from engine import words
from engine.live import messages
from engine.live.review import Status, statuses
from engine.store.monitors import Monitor

REFRESH = 2  # seconds
_CARDS = 8


def overview() -> None:
    if access.workspace().monitors.editions():
        _cards()
        st.header("Look at a file")


def chosen(known: dict[str, Monitor], *, optional: bool) -> Monitor | None:
    """By the address, so that a link or a refresh opens the same one."""
    linked = st.query_params.get("monitor", "")
    index = list(known).index(linked) if linked in known else None if optional else 0
    key = f"monitor {optional} {linked}"

    def changed() -> None:
        st.query_params.from_dict({"monitor": value} if (value := st.session_state[key]) else {})

    name = st.selectbox(
        "Monitor",
        known,
        index,
        lambda at: known[at].name,
        key=key,
        on_change=changed,
        placeholder="All",
        width=260,
    )
    return known.get(name or "")


def undelivered() -> None:
    for text in messages.undelivered(access.workspace().outbox):
        st.warning(ui.literal(text), icon=":material/outgoing_mail:")


@st.fragment(run_every=REFRESH)
def _cards() -> None:
    with ui.errors_shown():
        found = statuses(access.workspace())
        undelivered()
        for status in found[:_CARDS]:
            left, right = st.columns([9, 1], vertical_alignment="center")
            with left:
                ui.verdict(status.verdict, status.monitor.name, _sparkline(status.severities))
            at = {"monitor": str(status.monitor.id)}
            right.page_link(
                places.view("monitor"), label="Chart", icon=":material/monitoring:", query_params=at
            )
            right.page_link(
                places.view("events"),
                label="Events",
                icon=":material/notifications:",
                query_params=at,
            )
        if rest := found[_CARDS:]:
            _table(rest)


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
        f'<i class="{"sw-out" * (h > 50)}" style="height:{h:.0f}%"></i>' for h in heights
    )
    return f'<div class="sw-spark" role="img" aria-label="Recent severity">{bars}</div>'
