"""Stored events: the list, and one event with what can be done about it."""

from contextlib import suppress

import polars as pl
import streamlit as st

import engine
from dashboard import access, places, ui
from dashboard.widgets import diagnosis
from dashboard.work import current
from engine import CONDITIONS, live, words
from engine.workspace import WITHOUT_READINGS, Event, is_shelved

_SHELVES = {"an hour": 1, "a shift": 8, "a day": 24, "a week": 168}


def listed(events: pl.DataFrame, key: str) -> None:
    """Clicking one opens it on the Events page."""
    st.session_state[f"{key} ids"] = events["id"].to_list()
    turn = st.session_state.get(f"{key} turn", 0)

    def chosen() -> None:
        for position, _ in st.session_state[f"{key} {turn}"].selection.cells:
            st.session_state["opened"] = st.session_state[f"{key} ids"][position]
        st.session_state[f"{key} turn"] = turn + 1

    shown = events.select(
        Start=pl.Series(
            map(words.when, events["start_time"], events["start_row"]), dtype=pl.String
        ),
        Monitor="monitor",
        Kind=pl.col("kind").str.to_titlecase(),
        Status="status",
        Handled=pl.Series(map(_handled, events.to_dicts()), dtype=pl.String),
        Suspects=pl.col("suspects").list.join(", "),
        Cause="cause",
        Diagnosis="summary",
    )
    st.dataframe(
        shown,
        hide_index=True,
        key=f"{key} {turn}",
        on_select=chosen,
        selection_mode="single-cell",
        placeholder="",
        height="content" if shown.height < 8 else 280,
        column_config={"Diagnosis": st.column_config.TextColumn(width=1000)},
    )
    if opened := st.session_state.pop("opened", None):
        kept = {name: value for name, value in st.query_params.items() if name == "monitor"}
        st.switch_page(places.page("events"), query_params=kept | {"event": str(opened)})


def _handled(event: Event) -> str:
    if event["kind"] == CONDITIONS:
        return "No need"
    return "Shelved" if is_shelved(event) else "Acknowledged" if event["acknowledged_at"] else "New"


def detail(event: Event) -> None:
    workspace = access.workspace()
    st.header(f"Event {event['id']}", anchor=False)
    ui.say(live.event_sentence(event), "lead")
    start, end = (
        words.when(event[f"{side}_time"], event[f"{side}_row"]) for side in ("start", "end")
    )
    facts = [
        f"{event['monitor']}: {event['kind']} "
        + (f"since {start}." if event["open"] else f"from {start} to {end}.")
    ]
    if at := event["acknowledged_at"]:
        facts.append(f"Acknowledged by {event['acknowledged_by']} at {words.moment(at)}.")
    if is_shelved(event):
        facts.append(f"Shelved until {words.moment(event['shelved_until'])}.")
    ui.say(" ".join(facts), "muted")
    if event["kind"] == CONDITIONS:
        ui.say("It is information only: it sent no message, and needs no acknowledging.", "muted")
    _actions(event)
    ui.confirmation()
    for at, who, _, text, _ in (
        workspace.events.journal(workspace.monitors.get(event["monitor_id"]), event["id"])
        .filter(action="noted")
        .rows()
    ):
        ui.say(f"{words.moment(at)}, {who}: {text}")
    if event["kind"] not in WITHOUT_READINGS:
        with suppress(engine.StationwatchError):  # a row without a score, or no longer kept
            inputs = (
                event["id"],
                event["summary_row"],
                min(event["end_row"], event["summary_row"] + 250) // 20,
                event["open"],
            )
            study, found = current().remember(
                "stored diagnosis", inputs, lambda: live.explain_event(workspace, event["id"])
            )
            span = event["start_row"], event["end_row"]
            diagnosis.pictures(
                study,
                found,
                span,
                lambda: ui.say(f"Shown at row {found.row:,}", "muted"),
                fault=event["kind"] != CONDITIONS,
            )


def _actions(event: Event) -> None:
    workspace, who, which = access.workspace(), access.who(), event["id"]
    log, turn = workspace.events, st.session_state.get("note turn", 0)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        acknowledge, hours = (False, None) if event["kind"] == CONDITIONS else _quieting(event)
        causes = log.causes()
        cause = st.selectbox(
            "Cause",
            causes,
            causes.index(event["cause"]) if event["cause"] in causes else None,
            placeholder="Name it, to have it recognised",
            accept_new_options=True,
            key=f"cause {which} {event['cause']}",
            width=280,
        )
        note = st.text_input("Add a note", key=f"note {which} {turn}")
    relabelled = " ".join((cause or "").split()) != (event["cause"] or "")
    if acknowledge:
        log.acknowledge([which], who=who)
    if hours is not None:
        log.shelve(which, hours, who=who)
    if note.strip():
        log.note(which, note, who=who)
        st.session_state["note turn"] = turn + 1
    if relabelled:
        with ui.busy("Learning it"):
            ui.confirm(engine.label_cause(workspace, which, cause, who=who))
    if acknowledge or hours is not None or note.strip() or relabelled:
        st.query_params["event"] = which
        st.rerun()


def _quieting(event: Event) -> tuple[bool, int | None]:
    """Whether it was just acknowledged, and the hours that it was just shelved for."""
    which = event["id"]
    acknowledge = st.button(
        "Acknowledge",
        f"acknowledge {which}",
        type="primary",
        disabled=bool(event["acknowledged_at"]),
        icon=":material/check:",
    )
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
    return acknowledge, hours
