"""The open event: what happened, and what can be done about it.

The page refreshes all of it but the fields that are typed in.
"""

from dataclasses import dataclass

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

import engine
from dashboard import access, ui
from dashboard.events import notes
from dashboard.widgets import diagnosis, edits
from dashboard.work import current
from engine import CONDITIONS, live, words
from engine.workspace import WITHOUT_READINGS, Event, is_shelved, kind_name

_SHELVES = {"an hour": 1, "a shift": 8, "a day": 24, "a week": 168}


@dataclass(frozen=True)
class Frame:
    """The places of an event's parts that are refreshed."""

    event: int
    story: DeltaGenerator
    buttons: DeltaGenerator | None
    notes: DeltaGenerator
    pictures: DeltaGenerator


def frame(event: Event) -> Frame:
    """Lay the event out, and draw the fields that are typed in. A viewer gets none."""
    if not access.may_change():
        with st.container(key="event"):
            story = st.container()
            access.tell_viewer("acknowledge or shelve it, name its cause or add a note")
        return Frame(event["id"], story, None, st.container(), st.container())
    with st.container(key="event"):
        story = st.container()
        with st.container(horizontal=True, vertical_alignment="bottom"):
            buttons = st.container(width="content")
            field = edits.field_of(f"cause {event['id']}", event["cause"])
            cause = _cause(field)
    with ui.outcome("cause"):
        if field.edited:
            field.start_afresh()
            _learn(event, cause)
    noted = st.container()
    with st.container():
        notes.form(event["id"])
    return Frame(event["id"], story, buttons, noted, st.container())


def refresh(places: Frame) -> None:
    """Draw the event as it is now."""
    event = access.workspace().events.get(places.event)
    with places.story:
        _story(event)
    if places.buttons is not None:
        with places.buttons, st.container(horizontal=True, width="content"):
            if event["kind"] != CONDITIONS:
                _quieting(event)
    with places.notes, st.container():
        notes.listed(event["id"])
    with places.pictures, st.container():
        if event["kind"] not in WITHOUT_READINGS:
            _pictures(event)


def _story(event: Event) -> None:
    st.header(f"Event {event['id']}", anchor=False)
    ui.say(live.event_sentence(event), "lead")
    facts = [f"{event['monitor']}: {kind_name(event['kind'])} {_period(event)}."]
    facts.append(f"{event['status']}.")
    if at := event["acknowledged_at"]:
        facts.append(f"Acknowledged by {event['acknowledged_by']} at {words.moment(at)}.")
    if is_shelved(event):
        facts.append(f"Shelved until {words.moment(event['shelved_until'])}.")
    if event["cause"]:
        facts.append(f"Cause: {event['cause']}.")
    if event["kind"] == CONDITIONS:
        facts.append("It is information only: it sent no message, and needs no acknowledging.")
    ui.say(" ".join(facts), "muted")


def _period(event: Event) -> str:
    start = words.when(event["start_time"], event["start_row"])
    end = words.when(event["end_time"] or event["start_time"], event["end_row"])
    if event["open"]:
        return f"since {start}"
    return f"at {start}" if start == end else f"from {start} to {end}"


def _cause(field: edits.Field[str | None]) -> str | None:
    causes = sorted({*access.workspace().events.causes(), *filter(None, [field.seen])})
    return st.selectbox(
        "Cause",
        causes,
        causes.index(field.seen) if field.seen else None,
        placeholder="Name it, to have it recognised",
        accept_new_options=True,
        width=280,
        **field.widget(),
    )


def _learn(event: Event, cause: str | None) -> None:
    with ui.busy("Learning it"):
        told = engine.label_cause(access.workspace(), event["id"], cause, who=access.who())
    ui.confirm(told, "cause")
    st.rerun()


def _quieting(event: Event) -> None:
    """The buttons that acknowledge and shelve it."""
    log, who, which = access.workspace().events, access.who(), event["id"]
    if st.button(
        "Acknowledge",
        f"acknowledge {which}",
        type="primary",
        disabled=bool(event["acknowledged_at"]),
        icon=":material/check:",
    ):
        log.acknowledge([which], who=who)
        st.rerun()
    if is_shelved(event):
        hours = 0 if st.button("Take off the shelf", f"unshelve {which}") else None
    else:
        chosen = st.menu_button(
            "Shelve for",
            _SHELVES,
            key=f"shelve {which}",
            icon=":material/snooze:",
            help="Until then, this kind of event in these stations sends no message.",
        )
        hours = _SHELVES[chosen] if chosen else None
    if hours is not None:
        log.shelve(which, hours, who=who)
        st.rerun()


def _pictures(event: Event) -> None:
    workspace, which = access.workspace(), event["id"]
    try:
        last = live.last_pictured_row(workspace, event)
        inputs = which, event["summary_row"], event["suspects"], event["kind"], last
        study, found = current().remember(
            "stored diagnosis", inputs, lambda: live.explain_event(workspace, which), None
        )
        diagnosis.pictures(
            study,
            found,
            (event["start_row"], event["end_row"]),
            lambda: ui.say(f"Shown at row {found.row:,}", "muted"),
            fault=event["kind"] != CONDITIONS,
            live_event=which,
        )
    except engine.StationwatchError as error:  # a row without a score, or no longer kept
        ui.say(f"There is no picture of it. {error}", "muted")
