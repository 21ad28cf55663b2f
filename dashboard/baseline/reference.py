"""Choosing the reference, and excluding rows from it, by dragging."""

from collections.abc import Iterable
from typing import Any

import streamlit as st

from dashboard import ui
from dashboard.widgets import nature
from dashboard.work import Work
from engine import Study, Table, words
from engine.figures.readings import stacked_traces
from engine.figures.timeline import Timeline

_SET, _EXCLUDE = "Set the reference", "Exclude rows"


def exclude(work: Work, rows: Iterable[int | tuple[int, int]]) -> None:
    work.change(exclude_rows=[*work.spec.exclude_rows, *rows])


def section(work: Work, table: Table, study: Study | None) -> None:
    first, last = work.spec.rows or (1, len(table))
    spans, suspects = [(first, last)], []
    if study and study.reference:
        first, last, spans = study.reference.first, study.reference.last, study.baseline.reference
        suspects = [name for names in study.events.head(3)["suspects"] for name in names[:2]]
        inside = (range(max(a, first), min(b, last) + 1) for a, b in work.spec.exclude_rows)
        excluded = sum(map(len, inside))
        also = f" You excluded {words.count(excluded, 'row')}." if excluded else ""
        ui.say(study.reference.sentence(table) + also, "lead")
    keys = [f"{end} row {work.version}" for end in ("first", "last")]

    def typed() -> None:
        work.change(rows=tuple(sorted(st.session_state[key] for key in keys)))

    with st.container(horizontal=True, vertical_alignment="bottom"):
        action = ui.choice("Drag over the traces to", [_SET, _EXCLUDE], "drag")
        for label, row, key in zip(("First row", "Last row"), (first, last), keys, strict=True):
            st.number_input(
                label, 1, len(table), min(row, len(table)), key=key, on_change=typed, width=140
            )
        st.button("Undo", on_click=work.undo, disabled=not work.history, icon=":material/undo:")
        chosen = work.spec.rows or work.spec.exclude_rows
        st.button(
            "Choose for me",
            on_click=lambda: work.change(rows=None, exclude_rows=None),
            disabled=not chosen,
            type="tertiary",
        )
        if study:
            nature.offer_swap(work, study, "tertiary")

    def dragged(selection: Any) -> None:
        for box in selection["box"][:1]:
            start, end = Timeline.of(table).rows_between(*box["x"])
            if action == _EXCLUDE:
                start, end = max(start, first), min(end, last)
                exclude(work, [(start, end)] if start <= end else [])
            else:
                work.change(rows=(start, end))

    figure = work.remember(
        "traces", (table, spans, suspects), lambda: stacked_traces(table, spans, suspects)
    )
    ui.chart(figure, f"reference {work.version}", dragged, "box")
