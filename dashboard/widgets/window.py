"""The stretch of rows in view. It is held here, since zooming in plotly sends no event."""

from datetime import timedelta
from typing import Any

import streamlit as st

from dashboard.work import Work
from engine import Study
from engine.figures.timeline import Timeline

_STEPS = 1_000


def row_of(point: dict[str, Any]) -> int:
    """The row that a selected point carries."""
    data = point["customdata"]
    return int(data[0] if isinstance(data, list) else data)


def around(first: int, last: int, n: int, least: int = 60) -> tuple[int, int]:
    margin = max(least, (last - first) // 3)
    return max(1, first - margin), min(n, last + margin)


def show(work: Work, window: tuple[int, int] | None) -> None:
    work.window = window
    work.renew()


def slider(work: Work, study: Study) -> None:
    timeline, n = Timeline.of(study.table), len(study.table)
    if n < 3:
        return
    start, end, *value = (
        timeline.plain(timeline.at(row)) for row in (1, n, *(work.window or (1, n)))
    )
    options: dict[str, Any] = {}
    if timeline.timed:
        step = max(timedelta(seconds=1), timedelta(seconds=(end - start).total_seconds() // _STEPS))
        options = {"step": step, "format": "YYYY-MM-DD" if step.days else "YYYY-MM-DD HH:mm"}
        end += step
    key = f"window {work.version}"

    def moved() -> None:
        work.window = timeline.rows_between(*st.session_state[key])

    with st.container(horizontal=True, vertical_alignment="center", gap="medium"):
        st.slider(
            "Window",
            start,
            end,
            tuple(value),
            key=key,
            on_change=moved,
            label_visibility="collapsed",
            **options,
        )
        st.button(
            "Show all",
            on_click=show,
            args=(work, None),
            disabled=work.window is None,
            type="tertiary",
            icon=":material/zoom_out_map:",
        )
