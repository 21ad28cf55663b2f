"""A monitor's baseline: refitting or replacing it, and its earlier versions."""

from datetime import datetime
from functools import partial

import streamlit as st

import engine
from dashboard import access, ui
from dashboard.monitor.readings import ANALYSED_ROWS
from dashboard.widgets import edits
from engine import Baseline, words
from engine.live import propose_refit, rows_in_words
from engine.workspace import Monitor


def section(monitor: Monitor) -> None:
    try:
        baseline = access.workspace().monitors.baseline(monitor.baseline)
    except engine.StationwatchError:
        _repairing(monitor)
        _versions(monitor, damaged=monitor.baseline)
        return
    if access.may_change():
        _replacing(monitor, baseline)
    else:
        ui.say(baseline.promise())
        access.tell_viewer("refit or replace it")
    _versions(monitor)
    with st.expander("What the fit found, and its limits"):
        ui.notes([*baseline.notes, *baseline.describe()])


def _repairing(monitor: Monitor) -> None:
    if not access.may_change():
        ui.say("The baseline in use is damaged.")
        access.tell_viewer("replace it")
        return
    ui.say("The baseline in use is damaged. Give it a baseline file, such as a saved copy.")
    file = _upload(monitor)
    with ui.outcome("baseline"):
        _use(monitor, file)


def _replacing(monitor: Monitor, baseline: Baseline) -> None:
    workspace, button = access.workspace(), f"{monitor.id} refit"
    proposal = propose_refit(workspace, monitor)
    rows, spec = proposal.last, baseline.spec
    ui.say(
        f"{baseline.promise()} A new baseline judges the rows to come; the history stays as it "
        f"was judged. {proposal.reason if rows else ''}"
    )
    # A press means the rows that were on the screen, even if others would be proposed by now.
    pressed = bool(st.session_state.get(button))
    start = edits.field_of(f"{monitor.id} from", max(1, proposal.first), hold=pressed)
    end = edits.field_of(f"{monitor.id} to", None)
    following = edits.field_of(f"{monitor.id} follow", baseline.follows)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        first = st.number_input(
            "From row", 1, None, start.seen, placeholder="The first", width=150, **start.widget()
        )
        last = st.number_input(
            "To row", 1, None, None, placeholder="The latest", width=150, **end.widget()
        )
        follow = st.toggle(
            "Follow the plant",
            following.seen,
            disabled=spec.method != "auto" or bool(spec.checks or spec.subgroup),
            help="Whether the new baseline keeps learning, or is fixed.",
            **following.widget(),
        )
        refit = st.button("Refit on these rows", button, disabled=not rows)
        file = _upload(monitor)
    span = first or max(1, (last or rows) - ANALYSED_ROWS), last or rows
    if rows:
        ui.say(rows_in_words(workspace, monitor, *span), "muted")
    with ui.outcome("baseline"):
        if refit:
            with ui.busy("Fitting"):
                engine.refit(workspace, monitor, *span, follow=follow, who=access.who())
            for field in (start, end, following):
                field.start_afresh()
            _confirm(monitor)
        _use(monitor, file)


def _upload(monitor: Monitor) -> bytes | None:
    """The content of a baseline file that was just given."""
    turn = st.session_state.get("baseline file turn", 0)
    with st.popover("Use a baseline file", icon=":material/upload:", key=f"baseline file {turn}"):
        file = st.file_uploader("A baseline file", key=f"{monitor.id} file {turn}")
    if file is None:
        return None
    st.session_state["baseline file turn"] = turn + 1
    return file.getvalue()


def _use(monitor: Monitor, file: bytes | None) -> None:
    if file is not None:
        access.workspace().monitors.set_baseline(monitor, engine.load(file), who=access.who())
        _confirm(monitor)


def _confirm(monitor: Monitor) -> None:
    name = words.quoted(monitor.name)
    ui.confirm(f"{name} has a new baseline, for the rows to come.", "baseline")
    st.rerun()


def _versions(monitor: Monitor, damaged: int | None = None) -> None:
    monitors = access.workspace().monitors

    def content(version: int) -> bytes:
        return monitors.baseline(version).to_json()

    versions = list(enumerate(monitors.versions(monitor).rows(), 1))
    for number, (version, start, at, who) in reversed(versions):
        with st.container(horizontal=True, vertical_alignment="center"):
            ui.say(
                f"Version {number}, from row {start:,}: set by {who} on "
                f"{datetime.fromtimestamp(at):%Y-%m-%d %H:%M}."
            )
            st.download_button(
                "Download",
                partial(content, version),
                f"baseline_{number}.json",
                key=f"version {version}",
                on_click="ignore",
                type="tertiary",
                icon=":material/download:",
                disabled=version == damaged,
            )
