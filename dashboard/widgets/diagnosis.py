"""The diagnosis of the chosen row or event."""

from collections.abc import Callable
from contextlib import suppress

import polars as pl
import streamlit as st

from dashboard import ui
from dashboard.widgets import choices, window
from dashboard.work import Focus, Work
from engine import CONDITIONS, Diagnosis, StationwatchError, Study, words
from engine.analysis import likeness
from engine.figures.diagnosis import contribution_bars, trace_in

_CLICKED = "diagnosis was asked for"


def look_at(work: Work, focus: Focus) -> None:
    """Diagnose that, and bring the diagnosis into view."""
    work.focus, st.session_state[_CLICKED] = focus, True


def focus_of(work: Work, study: Study) -> Focus:
    """What was clicked; at first, the most pressing event if any is notable."""
    if (focus := work.focus) and (focus.event is None or focus.event in range(study.event_count)):
        return focus
    return Focus(event=0 if study.events["notable"].any() else None)


def in_focus(work: Work, study: Study) -> Diagnosis | None:
    focus = focus_of(work, study)
    with suppress(StationwatchError):  # a row that is not scored
        if (event := focus.event) is not None:
            return work.remember("diagnosis", (study, focus), lambda: study.explain_event(event))
        if row := focus.row:
            return work.remember("diagnosis", (study, focus), lambda: study.explain_row(row))
    return None


def section(work: Work, study: Study, found: Diagnosis | None) -> None:
    with st.container(key="diagnosis"):
        st.header("Diagnosis", anchor=False)
        _body(work, study, found)
    if st.session_state.pop(_CLICKED, False):
        ui.scroll_to("diagnosis")


def _body(work: Work, study: Study, found: Diagnosis | None) -> None:
    position, n, time = focus_of(work, study).event, len(study.table), study.table.time
    if found is None and position is not None:  # its row has no score
        ui.say(study.events["summary"][position], "lead")
        return
    if found is None:
        ui.say(
            "Click a point, or an event above, to see what each station should have read.",
            "muted",
        )
        return
    span, sentence, fault = (found.row, found.row), found.summary, True
    where = f"Row {found.row:,}" + (
        "" if time is None else f", {words.moment(time[found.row - 1])}"
    )
    if position is not None:
        event = study.events.row(position, named=True)
        span, sentence = (event["start_row"], event["end_row"]), event["summary"]
        fault = event["kind"] != CONDITIONS
        if span[1] > span[0]:
            rows = f"rows {span[0]:,} to {span[1]:,}"
            where = f"{event['kind'].capitalize()} over {rows}, shown at row {found.row:,}"
    ui.say(f"{sentence} {_likeness(work, study, span) if fault else ''}", "lead")

    def beside() -> None:
        ui.say(where, "muted")
        zoom = window.around(*span, n)
        st.button(
            "Zoom in",
            on_click=window.show,
            args=(work, zoom),
            type="tertiary",
            icon=":material/zoom_in:",
        )

    pictures(study, found, span, beside, fault=fault, of_study=True)


def pictures(
    study: Study,
    found: Diagnosis,
    span: tuple[int, int],
    beside: Callable[[], None],
    *,
    fault: bool = True,
    live_event: int | None = None,
    of_study: bool = False,
) -> None:
    """The contributions, a station's trace, and the numbers; only the trace if it is no `fault`.

    `live_event` is the id of a stored event whose pictures refresh, and whose row may move on.
    With `of_study`, the open study keeps the station that is chosen.
    """
    stations, live = found.stations, live_event is not None
    subject = f"event {live_event}" if live else f"row {found.row}"
    draw_trace = ui.live_chart if live else ui.chart
    left, right = st.columns([5, 6], gap="medium", vertical_alignment="center")
    with left, st.container(horizontal=True, vertical_alignment="center"):
        beside()
    with right:
        names, name = stations["station"].to_list(), f"station of {subject}"
        if of_study:
            station = choices.one("Station", names, name, label_visibility="collapsed")
        else:
            station = st.selectbox("Station", names, key=name, label_visibility="collapsed")
    if not fault:
        draw_trace(trace_in(study, found, station, span), "trace")
        return
    left, right = st.columns([5, 6], gap="medium")
    with left:
        ui.chart(contribution_bars(found), "contributions")
    with right:
        draw_trace(trace_in(study, found, station, span), "trace")
    numbers = st.expander(
        "Every station's numbers, and the MYT terms", key="numbers", on_change="rerun"
    )
    if numbers.open:
        with numbers, ui.errors_shown():
            ui.table(stations, "diagnosis", ready=live)
            names = stations.drop_nulls("conditional")["station"].to_list()
            order = st.multiselect(
                "Terms in this order, each given those before it",
                names,
                names[:3],
                key=f"order of {subject}" if live else None,
            )
            if order:
                ui.table(found.terms(order), "terms", ready=live)


def _likeness(work: Work, study: Study, span: tuple[int, int]) -> str:
    """Which known fault those rows resemble, if there is a classifier for these stations."""
    with suppress(StationwatchError):
        if classifier := work.classifier:
            rows = pl.DataFrame({"start_row": [span[0]], "end_row": [span[1]]})
            found = work.remember(
                "likeness",
                (study, classifier, span),
                lambda: classifier.recognise(study.table, rows),
            )
            return likeness(*found["likely_fault", "likely_share"].row(0))
    return ""
