"""A monitor's name, source and notifications, and its removal."""

import math
from contextlib import suppress
from typing import Any

import streamlit as st

import engine
from dashboard import access, places, ui
from dashboard.monitor import cursor
from dashboard.widgets import edits, sources
from dashboard.widgets.edits import Field
from engine import words
from engine.live import check_source, send, silence
from engine.workspace import Monitor

# The name and each field of `engine.Settings`, as a sentence calls it.
_CALLED = {
    "name": "the name",
    "source": "the source",
    "paused": "the pause",
    "channels": "whom to notify",
    "retention_days": "the days to keep scores",
    "silent_after": "the seconds of silence",
}
Fields = dict[str, Field[Any]]


def section(monitor: Monitor) -> None:
    if access.may_change():
        _editing(monitor)
    else:
        _summary(monitor)
        access.tell_viewer("change these settings")


def _summary(monitor: Monitor) -> None:
    settings = monitor.settings
    quiet = settings.silent_after
    silent_after = f"{quiet:g}" if quiet else _usual_silence(monitor, settings.source)
    ui.notes(
        [
            f"New readings come from: {sources.in_words(settings.source)}"
            + (" (paused)" if settings.paused else ""),
            f"Notify: {words.listing(settings.channels) or 'Nobody'}",
            f"Days to keep scores: {settings.retention_days:g}",
            f"Seconds of silence that make an event: {silent_after or 'Not known'}",
        ]
    )


def _editing(monitor: Monitor) -> None:
    stored = {"name": monitor.name, **vars(monitor.settings)}
    fields = {name: edits.field_of(f"{monitor.id} {name}", stored[name]) for name in _CALLED}
    left, right = st.columns(2, gap="large")
    with left:
        complete, chosen = _reading(fields)
    with right:
        chosen |= _telling(monitor, fields, chosen["source"])
    changes = {name: value for name, value in chosen.items() if value != fields[name].seen}
    with st.container(horizontal=True, vertical_alignment="center"):
        save = st.button("Save", f"{monitor.id} save", type="primary", disabled=not complete)
        test = st.button(
            "Send a test message", f"{monitor.id} test", disabled=not chosen["channels"]
        )
        _removal(monitor)
    with ui.outcome("settings"):
        if save:
            _save(monitor, fields, changes)
        for channel in chosen["channels"] if test else ():
            with ui.busy("Sending"):
                problem = send(channel, f"{monitor.name}: a test", "Its events will come this way.")
            ui.say(f"{channel}: {problem or 'sent.'}")
    if changes:
        ui.say(f"Not saved yet: {words.listing(_CALLED[name] for name in changes)}.", "muted")
    cursor.control(monitor)


def _reading(fields: Fields) -> tuple[bool, dict[str, Any]]:
    """Whether the source is complete; and what was chosen of the name, the source and the pause."""
    name = st.text_input("Name", fields["name"].seen, **fields["name"].widget())
    complete, source = sources.source_of(fields["source"])
    paused = st.toggle(
        "Stop reading it for now", fields["paused"].seen, **fields["paused"].widget()
    )
    return complete, {"name": name, "source": source, "paused": paused}


def _telling(monitor: Monitor, fields: Fields, source: engine.Source | None) -> dict[str, Any]:
    """What was chosen of the channels, the retention and the silence."""
    channels = sources.channels_of(fields["channels"])
    days, quiet = fields["retention_days"], fields["silent_after"]
    left, right = st.columns(2, vertical_alignment="bottom")
    retention_days = left.number_input(
        "Days to keep scores",
        min(0.01, float(days.seen)),
        1e6,
        float(days.seen),
        30.0,
        "%g",
        help="Events stay.",
        **days.widget(),
    )
    silent_after = right.number_input(
        "Seconds of silence that make an event",
        min(1.0, float(quiet.seen or 1)),
        1e10,
        float(quiet.seen) if quiet.seen else None,
        60.0,
        "%g",
        placeholder=_usual_silence(monitor, source),
        **quiet.widget(),
    )
    return {"channels": channels, "retention_days": retention_days, "silent_after": silent_after}


def _usual_silence(monitor: Monitor, source: engine.Source | None) -> str:
    # With a damaged baseline, the rest can still be changed.
    with suppress(engine.StationwatchError):
        baseline = access.workspace().monitors.baseline(monitor.baseline)
        seconds = silence(engine.Settings(source), baseline)
        return f"{seconds:g}" if source and math.isfinite(seconds) else "Never"
    return ""


def _save(monitor: Monitor, fields: Fields, changes: dict[str, Any]) -> None:
    """Only what this visitor changed, so that what others changed meanwhile stays."""
    workspace, who = access.workspace(), access.who()
    settings = {name: value for name, value in changes.items() if name != "name"}
    if source := settings.get("source"):
        check_source(source, workspace.monitors.baseline(monitor.baseline))
    with workspace.database.transaction():
        if "name" in changes:
            workspace.monitors.rename(monitor, changes["name"], who=who)
        workspace.monitors.change(monitor, who=who, **settings)
    for field in fields.values():
        field.start_afresh()
    told = words.listing(_CALLED[name] for name in changes)
    ui.confirm(f"Saved {told}." if changes else "There was no change to save.", "settings")
    st.rerun()


def _removal(monitor: Monitor) -> None:
    name, key = words.quoted(monitor.name), f"{monitor.id} remove"
    with st.popover("Remove this monitor", type="tertiary", icon=":material/delete:", key=key):
        ui.say(f"Remove {name}? Its history, events and notes go with it, for everyone.")
        if st.button("Remove it", f"{key} confirmed"):
            access.workspace().monitors.remove(monitor, who=access.who())
            ui.confirm(f"Removed {name}.")
            st.switch_page(places.page("overview"))
