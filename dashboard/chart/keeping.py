"""From a one-off study to something that lasts: a monitor, or a report."""

from pathlib import Path

import streamlit as st

import engine
from dashboard import access, places, ui
from dashboard.widgets import edits, monitors, sources
from dashboard.work import Work
from engine import Settings, Source, Study, live
from engine.analysis import expected_table
from engine.workspace import Readings

_KEPT_ROWS = 100_000


def buttons(work: Work, study: Study) -> None:
    name, classifier = work.shown.name, work.classifier
    st.download_button(
        "Report",
        lambda: engine.make_report(study, title=name, classifier=classifier).to_html(),
        "report.html",
        "text/html",
        on_click="ignore",
        type="tertiary",
        icon=":material/description:",
    )
    ui.download(lambda: expected_table(study.baseline, study.table), "expected", "Expected values")
    if access.may_change() and st.button(
        "Keep watching", type="tertiary", icon=":material/sensors:"
    ):
        _new_monitor(study, work.shown)


@st.dialog("Keep watching", width="medium")
def _new_monitor(study: Study, opened: Readings) -> None:
    paths = [file.path and Path(file.path) for file in opened.files]
    file, own = paths[0], sources.origins(paths)
    ui.say(
        "A monitor judges new readings by this baseline, keeps its events, and is seen by "
        f"everyone who uses this dashboard. {study.baseline.promise()} "
        f"{study.baseline.nature()}",
        "muted",
    )
    if study.reference_in_doubt:
        st.warning(
            "This baseline finds much of the file out of control. If those rows are normal, "
            "lengthen the reference first, or the monitor will alarm as often."
        )
    name = st.text_input("Name", Path(opened.files[0].name).stem[:80])
    field = edits.Field(f"new source {opened.name}", next(iter(own), None))
    complete, source = sources.source_of(field, own, "file" if places.data_folders() else "")
    channels = sources.channels_of(edits.Field("new channels", ()))
    if st.button("Start watching", type="primary", disabled=not complete):
        with ui.errors_shown():
            workspace, who = access.workspace(), access.who()
            # Rows that the monitor is about to read again must not be learnt twice.
            baseline = study.baseline if _rereads(source, file) else study.latest_baseline
            if source:
                live.check_source(source, baseline)
            with workspace.database.transaction():
                monitor = workspace.monitors.add(
                    name, baseline, Settings(source), alpha=baseline.alpha, who=who
                )
                if not source:  # what is on the screen is its history, and notifies no one
                    live.add_readings(workspace, monitor, study.table[-_KEPT_ROWS:])
                workspace.monitors.change(monitor, channels=channels, who=who)
            monitors.go_to(monitor)


def _rereads(source: Source | None, file: object) -> bool:
    """Whether a monitor of that source begins with the rows of the study's own file."""
    if source is None:
        return True
    if not (source.at_path and isinstance(file, Path)):
        return False
    return file.resolve().is_relative_to(Path(source.place).expanduser().resolve())
