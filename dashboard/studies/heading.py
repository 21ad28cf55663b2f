"""The top of a page about a study: its title, the file that it shows, and the study's menu."""

from dataclasses import replace

import streamlit as st

from dashboard import access, ui
from dashboard.studies import actions, editing, repeating
from dashboard.work import Work, content_of, current
from engine import words
from engine.reading import distinct_names
from engine.workspace import Readings, StudyFile

_REPEAT = "Repeat in Python or a command"


def draw(title: str, *, first_only: bool = False) -> Work:
    """With `first_only`, the page is about the first file whichever is in view."""
    work, action = current(), None
    with st.container(horizontal=True, vertical_alignment="center", key="heading"):
        st.title(title, anchor=False)
        if stored := work.stored:
            _file(work, first_only)
            offered = actions.offered(stored)
            if work.contents.readings:
                offered.insert(offered.index(actions.EXPORT) + 1, _REPEAT)
            action = st.menu_button("Study", offered, icon=":material/folder:", key="study menu")
    with ui.outcome("study"):
        notices(work)
        if action == _REPEAT:
            repeating.dialog(repeating.recipe_of(work))
        elif stored:
            actions.do(action, stored)
    return work


def notices(work: Work) -> None:
    """What keeps the study from being as the visitor expects."""
    if work.refusal:
        st.warning(ui.literal(work.refusal), icon=":material/link_off:")
    if work.stored and work.locked:
        with st.container(horizontal=True, vertical_alignment="center"):
            whose = "" if work.stored.is_own else f" belongs to {work.stored.owner}, and"
            ui.say(f"The open study{whose} can be looked at, but not changed.", "muted")
            if access.may_change() and st.button(
                "Make a copy to change", type="tertiary", icon=":material/content_copy:"
            ):
                actions.copy(work.stored)
    for readings in work.contents.readings:
        if changed := [file.name for file in readings.files if file.has_changed]:
            with st.container(horizontal=True, vertical_alignment="center"):
                ui.say(f"{words.names(changed)} has changed in its folder since it was opened.")
                key = f"changed {readings.number}"
                if st.button("Read it as it is now", key, disabled=work.locked):
                    _as_it_is_now(work, readings)


def _file(work: Work, first_only: bool) -> None:
    assert work.stored
    every = work.contents.readings[: 1 if first_only else None]
    name = work.stored.name if work.stored.named else None
    if len(every) < 2:
        names = dict.fromkeys(filter(None, [name, *(one.name for one in every)]))
        with st.container(width="content"):
            ui.say(" · ".join(names), "muted")
        return
    if name:
        with st.container(width="content"):
            ui.say(name, "muted")
    numbers, key = [one.number for one in every], f"file {work.version}"
    shown = dict(zip(numbers, distinct_names([one.name for one in every]), strict=True))
    st.selectbox(
        "File in view",
        numbers,
        numbers.index(work.shown.number),
        shown.__getitem__,
        key=key,
        on_change=lambda: work.show(st.session_state[key]),
        label_visibility="collapsed",
        width=240,
    )


def _as_it_is_now(work: Work, readings: Readings) -> None:
    files = (StudyFile.of(content_of(f)) if f.has_changed else f for f in readings.files)
    editing.read_again(work, replace(readings, files=tuple(files)))
    st.rerun()
