"""Saving a baseline, and using a saved one."""

import streamlit as st

import engine
from dashboard import ui
from dashboard.work import Work


def section(work: Work, study: engine.Study | None) -> None:
    """A baseline that follows is saved with all that it has learnt from the open file."""
    loaded = work.loaded

    def content() -> bytes:
        baseline = study.latest_baseline if study else loaded
        assert baseline
        return baseline.to_json()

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
        with (
            st.popover("Load a baseline", icon=":material/upload:", key=f"loading {work.version}"),
            ui.errors_shown(),
        ):
            if file := st.file_uploader("A baseline file", key=f"load {work.version}"):
                _use(work, engine.load(file.getvalue()))
                st.rerun()
        if work.loaded:
            st.button("Fit one to this file instead", on_click=_use, args=(work, None))
            st.button(
                "Fit this file the same way",
                on_click=_fit_alike,
                args=(work, work.loaded),
                help="With that baseline's method, sensitivity and other choices.",
            )


def _fit_alike(work: Work, baseline: engine.Baseline) -> None:
    _use(work, None)
    work.fit_as(baseline.spec.for_other_rows().changed(out_of_service=None))


def _use(work: Work, baseline: engine.Baseline | None) -> None:
    work.loaded, work.out_of_service = baseline, ()
    work.look_afresh()
