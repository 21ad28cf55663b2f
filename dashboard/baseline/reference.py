"""Choosing the reference, and excluding rows from it, by typing or dragging."""

from collections.abc import Iterable
from typing import Any

import streamlit as st

from dashboard import ui
from dashboard.baseline import stretch_fields
from dashboard.widgets import choices, nature
from dashboard.work import Work
from engine import Study, Table
from engine.figures.readings import stacked_traces
from engine.figures.timeline import Timeline

_SET, _ADD, _EXCLUDE = "Set the reference", "Add to it", "Exclude rows"
_MISSED = "exclusion outside the reference"


def exclude(work: Work, rows: Iterable[int | tuple[int, int]]) -> None:
    work.change(exclude_rows=[*work.spec.exclude_rows, *rows])


def section(work: Work, table: Table, study: Study | None) -> None:
    reference = study.reference if study else None
    stretches = list(work.spec.stretches) or [(1, len(table))]
    shaded = [(first, min(last, len(table))) for first, last in stretches if first <= len(table)]
    suspects = []
    if study and reference:
        stretches = list(work.spec.stretches) or [(reference.first, reference.last)]
        shaded = study.baseline.reference
        suspects = [name for names in study.events.head(3)["suspects"] for name in names[:2]]
        # One element, as is the error that stands here otherwise, so the fields keep their focus.
        exclusions = reference.exclusions(work.spec.exclude_rows)
        ui.say(f"{reference.sentence(table)} {exclusions}".strip(), "lead")
    stretch_fields.fields(work, table, stretches)

    with st.container(horizontal=True, vertical_alignment="bottom"):
        action = choices.switch("Drag over the traces to", [_SET, _ADD, _EXCLUDE], "drag")
        st.button(
            "Undo",
            on_click=work.undo,
            disabled=work.locked or not work.history,
            icon=":material/undo:",
        )
        chosen = work.spec.rows or work.spec.exclude_rows
        st.button(
            "Choose for me",
            on_click=lambda: work.change(rows=None, exclude_rows=None),
            disabled=work.locked or not chosen,
            type="tertiary",
        )
        if study:
            nature.offer_swap(work, study, "tertiary")

    def dragged(selection: Any) -> None:
        for box in selection["box"][:1]:
            rows = Timeline.of(table).rows_between(*box["x"])
            if action == _SET:
                work.change(rows=rows)
            elif action == _ADD:
                work.change(rows=[*stretches, rows])
            elif reference is None:
                exclude(work, [rows])
            elif inside := reference.within([rows]):
                exclude(work, inside)
            else:
                st.session_state[_MISSED] = reference.exclusions([rows])

    figure = work.remember(
        "traces", (table, shaded, suspects), lambda: stacked_traces(table, shaded, suspects)
    )
    ui.chart(figure, f"reference {work.version}", None if work.locked else dragged, "box")
    with st.container():  # a fixed place, so that nothing below it is rebuilt
        if missed := st.session_state.pop(_MISSED, None):
            st.info(ui.literal(f"{missed} Drag over shaded rows."), icon=":material/info:")
