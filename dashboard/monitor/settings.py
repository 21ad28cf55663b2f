"""Changing a monitor: its source and notifications, its baseline, and the rows that it holds."""

from datetime import datetime

import polars as pl
import streamlit as st

import engine
from dashboard import access, places, ui
from dashboard.widgets import sources
from dashboard.work import Files, Work
from engine import words
from engine.live import add_readings, check_source, propose_refit, rows_in_words, send, silence
from engine.reading import Upload
from engine.workspace import Monitor

_ANALYSED_ROWS = 200_000


def settings(monitor: Monitor) -> None:
    monitors, now, key = (
        access.workspace().monitors,
        monitor.settings,
        f"{monitor.id} {monitor.edition}",
    )
    baseline, (left, right) = monitors.baseline(monitor.baseline), st.columns(2, gap="large")
    with left:
        complete, source = sources.source_of(key, now.source)
        paused = st.toggle("Stop reading it for now", now.paused, key=f"{key} paused")
    with right:
        channels = sources.channels_of(key, now.channels)
        a, b = st.columns(2)
        days = a.number_input(
            "Days to keep scores",
            0.01,
            100_000.0,
            float(now.retention_days),
            30.0,
            "%g",
            key=f"{key} days",
            help="Events stay.",
        )
        usual = silence(engine.Settings(source), baseline)
        quiet = b.number_input(
            "Seconds of silence that make an event",
            1.0,
            1e9,
            now.silent_after and float(now.silent_after),
            60.0,
            "%g",
            key=f"{key} quiet",
            placeholder=f"{usual:g}" if source and usual < 1e9 else "Never",
        )
    with st.container(horizontal=True, vertical_alignment="center"):
        save = st.button("Save", f"{key} save", type="primary", disabled=not complete)
        test = st.button("Send a test message", f"{key} test", disabled=not channels)
        _removal(monitor)
    for channel in channels if test else ():
        with ui.busy("Sending"):
            problem = send(channel, f"{monitor.name}: a test", "Its events will come this way.")
        ui.say(f"{channel}: {problem or 'sent.'}")
    if save:
        if source and source != now.source:
            check_source(source, baseline)
        monitors.change(
            monitor,
            source=source,
            channels=channels,
            retention_days=days,
            silent_after=quiet,
            paused=paused,
            who=access.who(),
        )
        ui.confirm(f"Saved the settings of {words.quoted(monitor.name)}.")
        st.rerun()


def _removal(monitor: Monitor) -> None:
    name, key = words.quoted(monitor.name), f"{monitor.id} remove"
    with st.popover("Remove this monitor", type="tertiary", icon=":material/delete:", key=key):
        ui.say(f"Remove {name}? Its history, events and notes go with it, for everyone.")
        if st.button("Remove it", f"{key} confirmed"):
            access.workspace().monitors.remove(monitor, who=access.who())
            ui.confirm(f"Removed {name}.")
            st.switch_page(places.page("overview"))


def baselines(monitor: Monitor) -> None:
    workspace, key = access.workspace(), f"{monitor.id} {monitor.edition}"
    baseline = workspace.monitors.baseline(monitor.baseline)
    proposal = propose_refit(workspace, monitor)
    rows = proposal.last
    ui.say(
        f"{baseline.promise()} A new baseline judges the rows to come; the history stays as it "
        f"was judged. {proposal.reason if rows else ''}"
    )
    with st.container(horizontal=True, vertical_alignment="bottom"):
        first = st.number_input(
            "From row",
            1,
            None,
            proposal.first,
            key=f"{key} from",
            placeholder="The first",
            width=150,
        )
        last = st.number_input(
            "To row", 1, None, None, key=f"{key} to", placeholder="The latest", width=150
        )
        spec = baseline.spec
        follow = st.toggle(
            "Follow the plant",
            baseline.follows,
            f"{key} follow",
            disabled=spec.method != "auto" or bool(spec.checks or spec.subgroup),
            help="Whether the new baseline keeps learning, or is fixed.",
        )
        refit = st.button("Refit on these rows", f"{key} refit", disabled=not rows)
        with st.popover("Use a baseline file", icon=":material/upload:"):
            file = st.file_uploader("A baseline file", key=f"{key} file")
    span = first or max(1, (last or rows) - _ANALYSED_ROWS), last or rows
    if rows:
        ui.say(rows_in_words(workspace, monitor, *span), "muted")
    if refit:
        with ui.busy("Fitting"):
            engine.refit(workspace, monitor, *span, follow=follow, who=access.who())
    if file:
        loaded = engine.load(file.getvalue())
        workspace.monitors.set_baseline(monitor, loaded, who=access.who())
    if refit or file:
        ui.confirm(f"{words.quoted(monitor.name)} has a new baseline, for the rows to come.")
        st.rerun()
    for i, (version, start, at, who) in reversed(
        list(enumerate(workspace.monitors.versions(monitor).rows(), 1))
    ):
        with st.container(horizontal=True, vertical_alignment="center"):
            ui.say(
                f"Version {i}, from row {start:,}: set by {who} on "
                f"{datetime.fromtimestamp(at):%Y-%m-%d %H:%M}."
            )
            st.download_button(
                "Download",
                lambda version=version: workspace.monitors.baseline(version).to_json(),  # type: ignore[misc]
                f"baseline_{i}.json",
                key=f"version {version}",
                on_click="ignore",
                type="tertiary",
                icon=":material/download:",
            )
    with st.expander("What the fit found, and its limits"):
        ui.notes([*baseline.notes, *baseline.describe()])


def readings(work: Work, monitor: Monitor) -> None:
    workspace = access.workspace()
    with st.container(horizontal=True, vertical_alignment="center"):
        analyse = st.button(
            "Analyse the stored readings",
            f"{monitor.id} analyse",
            icon=":material/scatter_plot:",
            help="They open as a file does.",
        )
        ui.download(
            lambda: workspace.history.scores(monitor),
            "stored_scores",
            "Download every stored score",
        )
    if analyse:
        rows = workspace.monitors.progress(monitor).rows
        frame: pl.DataFrame = workspace.history.readings(monitor, rows - _ANALYSED_ROWS)[
            1
        ].to_frame()
        work.loaded = workspace.monitors.baseline(monitor.baseline)
        work.open(Files([Upload(monitor.name, frame.write_csv().encode())]))
        st.switch_page(places.page("chart"))
    if files := st.file_uploader(
        "Add readings from files",
        accept_multiple_files=True,
        key=f"more {monitor.id} {work.version}",
    ):
        work.version += 1
        with ui.busy("Scoring"):
            ui.confirm(_added(monitor, [Upload(file.name, file.getvalue()) for file in files]))
        st.rerun()


def journal(monitor: Monitor) -> None:
    ui.table(access.workspace().events.journal(monitor), "journal")


def _added(monitor: Monitor, files: list[Upload]) -> str:
    workspace = access.workspace()
    table = workspace.monitors.baseline(monitor.baseline).read(files)
    taken = add_readings(workspace, monitor, table)
    workspace.database.record(
        access.who(), monitor.id, None, "added readings", words.listing(file.name for file in files)
    )
    added = f"Added {words.count(taken, 'row')} to {words.quoted(monitor.name)}."
    return f"{added} {len(table) - taken:,} were there already." if taken < len(table) else added
