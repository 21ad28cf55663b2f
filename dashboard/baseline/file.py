"""Saving a baseline, and using a saved one."""

import streamlit as st

import engine
from dashboard.studies import editing
from dashboard.widgets.dropping import drop_zone
from dashboard.work import Work


def section(work: Work, study: engine.Study | None) -> None:
    """A baseline that follows is saved with all that it has learnt from the open file."""
    loaded, in_service = work.loaded, work.in_service

    def content() -> bytes:
        baseline = study.latest_baseline if study else loaded
        assert baseline
        return in_service(baseline).to_json()

    with st.container(horizontal=True):
        if study or loaded:
            st.download_button(
                "Download the baseline",
                content,
                "baseline.json",
                "application/json",
                on_click="ignore",
                type="primary",
                icon=":material/download:",
            )
        if work.locked:
            return
        with st.popover("Load a baseline", icon=":material/upload:", key=f"loading {work.version}"):
            drop_zone(
                "A baseline file", "load", lambda files: editing.load(work, files[0]), several=False
            )
        if loaded:
            st.button("Fit one to this file instead", on_click=editing.unload, args=(work,))
            st.button(
                "Fit this file the same way",
                on_click=editing.unload,
                args=(work, loaded.spec.for_other_rows()),
                help="With that baseline's method, sensitivity and other choices.",
            )
