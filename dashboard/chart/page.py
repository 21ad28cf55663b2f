"""Control chart: the verdict, the chart, the diagnosis and the events."""

from functools import partial
from typing import Any

import streamlit as st

from dashboard import ui
from dashboard.chart import events, keeping, more_charts
from dashboard.widgets import diagnosis, intake, scoring, window
from dashboard.work import Focus
from engine.figures import control

work = intake.with_data("Control chart")
intake.needed_table(work)
study = scoring.needed_study(work)
ui.verdict(study.verdict)
with scoring.summary(work, study):
    scoring.offer_longer(work, study)
    keeping.buttons(work, study)

span, found = work.window or (1, len(study.table)), diagnosis.in_focus(work, study)


def look_at(selection: Any) -> None:
    for point in selection["points"][:1]:
        row, kind = window.row_of(point), figure.data[point["curve_number"]].name.lower()
        events = study.events.select("kind", "summary_row").rows()
        on_bar = kind != "alarm" and (kind, row) in events
        work.focus = Focus(event=events.index((kind, row))) if on_bar else Focus(row=row)


marked = found.row if found else None
figure = work.remember(
    "chart", (study, span, marked), lambda: control.control_chart(study, span, marked)
)
ui.chart(figure, f"control {work.version}", look_at)
more_charts.parts(work, study, span)
window.slider(work, study)

more_charts.slow_drifts(study)
diagnosis.section(work, study, found)

st.header("Events and stations")
sections = {
    "Events": partial(events.section, work, study),
    "Stations over time": partial(more_charts.heat_map, work, study, span),
    "Small shifts and scatter": partial(more_charts.small_shifts, work, study, span),
    "Scores": partial(more_charts.scores, study),
}
ui.tabs("chart tabs", sections)
