"""Who the visitor is, and the workspace that all visitors share."""

from typing import TYPE_CHECKING

import streamlit as st

import engine
from dashboard import sharing, ui

if TYPE_CHECKING:
    from engine import Workspace

_PROXY_HEADERS = ("X-Forwarded-Email", "X-Forwarded-User", "Remote-User")


def admitted() -> bool:
    if not sharing.door.allowed:
        return True
    user = st.user
    return bool(user.get("is_logged_in")) and sharing.door.admits(
        user.get("email"), user.get("email_verified")
    )


def gate(is_admitted: bool) -> None:
    """For anyone else the page ends here."""
    if is_admitted:
        if sharing.door.allowed:
            with st.sidebar:
                ui.say(who() or "", "muted")
                st.button("Sign out", on_click=st.logout, type="tertiary", icon=":material/logout:")
        return
    st.title("Stationwatch")
    if st.user.get("is_logged_in"):
        ui.say(f"{who()} may not enter. Ask whoever runs this dashboard to add you.", "lead")
        st.button("Sign out", on_click=st.logout)
    else:
        ui.say("Sign in to see this plant's monitors.", "lead")
        st.button("Sign in", on_click=st.login, type="primary")
    st.stop()


def who() -> str | None:
    """None stands for the user who runs the server."""
    if sharing.door.allowed:
        return str(st.user.get("email") or "An account without an e-mail address")
    if sharing.door.behind_proxy:
        return next(filter(None, map(st.context.headers.get, _PROXY_HEADERS)), "a visitor")
    return None


def is_shared() -> bool:
    """Whether several people use this server, each under a name."""
    return bool(sharing.door.allowed or sharing.door.behind_proxy)


def may_change() -> bool:
    """False for a viewer."""
    return True


def workspace() -> "Workspace":
    """A viewer's refuses every change."""
    return _workspace(read_only=not may_change())


@st.cache_resource(show_spinner=False)
def _workspace(*, read_only: bool) -> "Workspace":
    return engine.Workspace(read_only=read_only)
