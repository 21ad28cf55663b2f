"""Control chart: the verdict, the chart, the events and the diagnosis."""

from functools import partial
from typing import Any

import streamlit as st

from dashboard import ui
from dashboard.chart import events, keeping, more_charts
from dashboard.widgets import choices, diagnosis, intake, scoring, window
from dashboard.work import Focus
from engine.figures import control

work = intake.with_data("Control chart")
study = scoring.needed_study(work)
ui.verdict(study.verdict)
with scoring.summary(work, study):
    scoring.offer_longer(work, study)
    keeping.buttons(work, study)

span, found = work.window or (1, len(study.table)), diagnosis.in_focus(work, study)


def look_at(selection: Any) -> None:
    for point in selection["points"][:1]:
        on_bar = figure.data[point["curve_number"]].meta == "events"
        focus = Focus(event=point["customdata"][1]) if on_bar else Focus(row=window.row_of(point))
        diagnosis.look_at(work, focus)


marked = found.row if found else None
figure = work.remember(
    "chart", (study, span, marked), lambda: control.control_chart(study, span, marked)
)
ui.chart(figure, f"control {work.version}", look_at)
window.slider(work, study)

events.section(work, study)
diagnosis.section(work, study, found)
more_charts.slow_drifts(study)

st.header("More charts")
sections = {
    "Each check": partial(more_charts.parts, work, study, span),
    "Stations over time": partial(more_charts.heat_map, work, study, span),
    "Small shifts and scatter": partial(more_charts.small_shifts, work, study, span),
    "Scores": partial(more_charts.scores, study),
}
choices.tabs("chart tabs", sections)
