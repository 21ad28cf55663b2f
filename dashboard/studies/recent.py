"""The list of the studies that this visitor can open."""

import streamlit as st

from dashboard import access, address, ui
from dashboard.studies import actions, opening
from dashboard.tab import studies
from dashboard.work import Work, current
from engine import words
from engine.workspace import StoredStudy, quota

_AT_FIRST, _MORE = 5, 20


def section(*, stay: bool = False) -> None:
    """Nothing, if there are none. Opening one leads to its page, unless this one is to `stay`."""
    if not (found := studies().all()):
        return
    st.subheader("Recent studies", anchor=False)
    if len(found) > _AT_FIRST:
        sought = st.text_input(
            "Find a study", placeholder="Find by name", label_visibility="collapsed", width=320
        )
        found = [study for study in found if sought.strip().casefold() in study.name.casefold()]
    listed = st.session_state.get("listed studies", _AT_FIRST)
    with st.container(key="studies", gap="xsmall"):
        for study in found[:listed]:
            with ui.errors_shown():
                _row(study, stay)
    if not found:
        ui.say("No study has that in its name.", "muted")
    if len(found) > listed:
        st.button(
            f"Show more of the {len(found):,}",
            on_click=st.session_state.update,
            args=({"listed studies": listed + _MORE},),
            type="tertiary",
            icon=":material/expand_more:",
        )
    if access.may_change():
        with ui.errors_shown():
            ui.say(_storage(), "muted")


def _row(study: StoredStudy, stay: bool) -> None:
    facts = [
        "Open now" if study.id == current().address else "",
        f"Last used {study.used_at:%Y-%m-%d %H:%M}",
        words.size(study.size) if study.size else "",
        actions.sharing(study),
        "" if study.named or study.shared_with else "Unnamed",
    ]
    with st.container(horizontal=True, vertical_alignment="center", key=f"listed-{study.id}"):
        with st.container(gap=None):
            ui.say(study.name, "name")
            ui.say(" · ".join(filter(None, facts)), "muted")
        wanted = st.button("Open", key=f"open {study.id}")
        action = st.menu_button(
            "More", actions.offered(study), key=f"more {study.id}", type="tertiary"
        )
    if wanted:
        work = address.switch_to(Work(study.id))
        if not (stay and work.contents.readings):
            st.switch_page(opening.page_of(work))
        st.rerun()
    actions.do(action, study)


def _storage() -> str:
    place = "on this server" if access.is_shared() else f"in {studies().uploads.folder}"
    return (
        f"Your files are kept {place}, and take {words.size(studies().used())} of "
        f"{words.size(quota())}. When that is full, the unnamed studies that you have not used "
        "for longest make room."
    )
