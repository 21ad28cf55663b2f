"""Notifications that are held back: why, which, and a way to give them up."""

from datetime import datetime

import polars as pl
import streamlit as st

from dashboard import access, ui
from engine import live, words

_LISTED = 200  # for each reason; the list is sent to the browser at every refresh


def held() -> None:
    """Draws nothing while no message is held. It may stand in a fragment that refreshes."""
    holds = live.holds(access.workspace().outbox)
    with st.container(key="outbox"):  # a fixed place, so that nothing below it is rebuilt
        if sentence := st.session_state.pop("discarded", None):
            st.toast(ui.literal(sentence), icon=":material/check:")
        if not holds:
            return
        with st.container():
            for hold in holds:
                box = st.warning if hold.is_fault else st.info
                box(ui.literal(hold.sentence), icon=":material/outgoing_mail:")
        with st.expander("Held notifications", key="held notifications"):
            for channel in dict.fromkeys(hold.channel for hold in holds):
                _channel(channel, [hold for hold in holds if hold.channel == channel])


def _channel(channel: str, holds: list[live.Hold]) -> None:
    listed = {message.id: message for hold in holds for message in hold.messages[:_LISTED]}
    rows = [
        {
            "Event": message.event,
            "Queued": words.moment(datetime.fromtimestamp(int(message.queued_at))),
            "Title": message.title,
            "Text": message.body,
        }
        for _, message in sorted(listed.items(), reverse=True)
    ]
    total = len({message.id for hold in holds for message in hold.messages})
    newest = f"; these are the newest {len(listed):,}" if total > len(listed) else ""
    ui.say(f"{words.count(total, 'notification')} to {words.quoted(channel)}{newest}.")
    st.dataframe(pl.DataFrame(rows), hide_index=True, key=f"held {channel}")
    if not access.may_change():
        access.tell_viewer("discard them")
        return
    with st.popover("Discard", icon=":material/delete:", key=f"discarding {channel}"):
        ui.say(f"What waits for {words.quoted(channel)} will never be sent. The events stay.")
        st.button(
            "Discard them", f"discard {channel}", type="primary", on_click=_discard, args=[channel]
        )


def _discard(channel: str) -> None:
    with ui.errors_shown():
        count = access.workspace().outbox.discard(channel, who=access.who())
        dropped = words.count(count, "notification")
        st.session_state["discarded"] = f"Discarded {dropped} to {words.quoted(channel)}."
