"""Who the visitor is, what they may do, and the workspace that all visitors share."""

import html

import streamlit as st

import engine
from dashboard import ui
from dashboard.sharing import door, runtime
from engine.workspace import normalised
lazy from engine import Workspace

_UNKNOWN = "It is not known who you are. Reload the page to sign in."


def admitted() -> bool:
    """The guard lets no stranger reach a script; this is the second lock."""
    return not is_shared() or runtime.script_person() is not None


def gate(is_admitted: bool) -> None:
    """For anyone else the page ends here. On a shared server, the sidebar says who is there."""
    if not is_admitted:
        ui.say(_UNKNOWN, "lead")
        st.stop()
    if not (name := who()):
        return
    with st.sidebar, st.container(gap="xxsmall"):
        ui.say(name, "muted")
        if not may_change():
            st.badge("View only", icon=":material/visibility:", color="gray")
        if door.current.provider:
            # A form, since only a request of the browser's own can take its cookie away.
            action = html.escape(door.current.url + door.SIGN_OUT)
            st.html(
                f'<form class="sw-sign-out" method="post" action="{action}">'
                "<button>Sign out</button></form>"
            )


def who() -> str | None:
    """The visitor's name in lower case; None on a server that is not shared.

    Ask while the page is drawn. A function that makes a download runs later, for nobody.
    """
    if not is_shared():
        return None
    if (name := runtime.script_person()) is None:
        raise engine.StationwatchError(_UNKNOWN)
    return name


def is_shared() -> bool:
    """Whether several people use this server, each under a name."""
    return door.current.is_shared


def may_change() -> bool:
    """False for a viewer, and wherever it is not known who is there."""
    if not is_shared():
        return True
    name = runtime.script_person()
    return name is not None and door.current.people.may_change(name)


def may_enter(name: str) -> bool:
    """Whether the person of that name is admitted."""
    return door.current.people.entry_for(normalised(name)) is not None


def tell_viewer(what: str) -> None:
    """Say why the controls for doing `what` are not there."""
    ui.say(f"You may only view, so you cannot {what}.", "muted")


def workspace() -> Workspace:
    """A viewer's refuses every change."""
    return _workspace(read_only=not may_change())


@st.cache_resource(show_spinner=False)
def _workspace(*, read_only: bool) -> Workspace:
    return engine.Workspace(read_only=read_only)
