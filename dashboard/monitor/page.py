"""Live monitor: its chart as the rows come in, its latest events, and its settings."""

from collections.abc import Callable
from functools import partial
from typing import Any

import streamlit as st

import engine
from dashboard import access, ui
from dashboard.monitor import baselines, readings, settings
from dashboard.widgets import diagnosis, event_log, monitors, remedy, window
from dashboard.work import current
from engine.figures.control import monitor_chart
from engine.live import statuses, study_around

SPANS = {"300 rows": 300, "3,000": 3_000, "30,000": 30_000}

st.title("Live monitor")
work, workspace = current(), access.workspace()
every = monitors.available(
    "There is no monitor yet. Press Keep watching on a control chart to make one."
)
st.query_params.setdefault("monitor", str(every[0].id))

with st.container(horizontal=True, vertical_alignment="bottom"):
    monitor = monitors.chosen(every) or st.rerun()  # None if it was removed this very moment
    span = SPANS[ui.choice("The last", list(SPANS), "live span")]
    paused = st.toggle("Pause the chart", key="chart paused")
    st.download_button(
        "Report",
        lambda: engine.monitor_report(workspace, monitor).to_html(),
        "report.html",
        "text/html",
        on_click="ignore",
        type="tertiary",
        icon=":material/description:",
    )
view = st.session_state.setdefault(f"view {monitor.id}", {})


def look_at(selection: Any) -> None:
    for point in selection["points"][:1]:
        if isinstance(carried := point["customdata"], list) and len(carried) > 1:  # an event's bar
            st.session_state["opened"] = view["ids"][carried[1]]
            return
        view["row"], view["clicked"], st.session_state["chart paused"] = (
            window.row_of(point),
            True,
            True,
        )


@st.fragment(run_every=monitors.REFRESH)
def live() -> None:
    """The verdict stays up to date even while the chart is paused."""
    with ui.errors_shown():
        [status] = statuses(workspace, [monitor])
        with st.container():
            ui.verdict(status.verdict)
            remedy.button(status)
            if status.halt not in ("settings", "baseline"):
                ui.say(workspace.monitors.baseline(status.monitor.baseline).nature(), "muted")
        if not paused:
            chart()


def chart() -> None:
    if view.pop("clicked", False):
        st.rerun()
    if not paused or "last" not in view:
        view.update(last=workspace.monitors.progress(monitor).rows, row=None)
    last, events = view["last"], workspace.events.table([monitor], most=200)
    view["ids"] = events["id"].to_list()
    scores = work.remember(
        "stored",
        (monitor.id, last, span),
        lambda: workspace.history.scores(monitor, last - span + 1, last),
        None,
    )
    if scores.height:
        ui.live_chart(monitor_chart(scores, events, view["row"]), "control live", look_at)
    if row := view["row"]:
        with ui.errors_shown():
            explained(row, scores.filter(scores["row"] >= row)["baseline"][0])
    if events.height:
        event_log.listed(events.head(50), "latest")


def explained(row: int, version: int) -> None:
    study = work.remember(
        "stored row",
        (monitor.id, row),
        lambda: study_around(workspace, monitor, row, version),
        None,
    )
    found = study.explain_row(row)
    with st.container(key="diagnosis"):
        ui.say(found.summary, "lead")
        diagnosis.pictures(
            study,
            found,
            (row, row),
            lambda: ui.say(f"Row {row:,}", "muted"),
        )


ui.confirmation()
live()
with st.container(), ui.errors_shown():
    if paused:
        chart()
sections: dict[str, Callable[[], None]] = {
    "Source and notifications": partial(settings.section, monitor),
    "Baseline": partial(baselines.section, monitor),
    "Readings": partial(readings.section, monitor),
    "Who did what": lambda: ui.table(workspace.events.journal(monitor), "journal"),
}
ui.tabs("monitor tabs", sections)
