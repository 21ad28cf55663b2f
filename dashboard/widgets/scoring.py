"""What is being scored against what, and ways to change that."""

from typing import Any, NoReturn

import streamlit as st

from dashboard import places, ui
from dashboard.widgets import intake, nature
from dashboard.work import Files, Work
from engine import Study


def summary(work: Work, study: Study) -> Any:
    """Returns its row of buttons, for more."""
    assert work.source
    against = f"It is scored against the baseline of {work.source.name}."
    if study.reference:
        against = study.reference.sentence(study.table)
    elif work.loaded:
        against = "It is scored against the baseline that you loaded."
    what = f"{(work.second or work.source).name}: {study.table.extent()}."
    ui.say(f"{what} {against} {study.baseline.promise()}", "muted")
    nature.line(work, study, "tertiary")
    with (row := st.container(horizontal=True, vertical_alignment="center")):
        st.page_link(places.page("baseline"), label="Change the reference", icon=":material/tune:")
        nature.offer_swap(work, study, "tertiary")
        with st.popover(
            "Score another file",
            icon=":material/upload:",
            type="tertiary",
            key=f"another {work.version}",
        ):
            source = intake.uploaded(work, "New readings, to judge by this baseline", "second")
            if source := source or intake.from_folders("second"):
                _score(work, source)
                st.rerun()
        idle = f" ({len(work.out_of_service)})" if work.out_of_service else ""
        with st.popover(f"Out of service{idle}", icon=":material/build:", type="tertiary"):
            key = f"idle {work.version}"
            st.multiselect(
                "Judge the rows without these stations",
                study.baseline.stations,
                work.out_of_service,
                key=key,
                on_change=lambda: _take_out(work, st.session_state[key]),
            )
        if work.second:
            st.button(
                "Back to the first file",
                on_click=_score,
                args=(work, None),
                type="tertiary",
                icon=":material/undo:",
            )
    return row


def offer_longer(work: Work, study: Study) -> None:
    half = len(study.table) // 2
    if study.reference_in_doubt and study.reference and study.reference.last < half / 2:
        st.button(
            "The first half is normal",
            on_click=lambda: work.change(rows=(1, half)),
            help="Make it the reference. The Baseline page can undo this.",
            type="tertiary",
            icon=":material/expand_content:",
        )


def needed_study(work: Work) -> Study:
    """Without one, the page ends in the reason and the ways back."""
    with ui.errors_shown(), intake.asking(work, work.second):
        return work.study()
    return _without_study(work)


def _without_study(work: Work) -> NoReturn:
    if work.second:
        st.button("Back to the first file", on_click=_score, args=(work, None))
    if work.out_of_service:
        st.button("Put every station back in service", on_click=_take_out, args=(work, []))
    if work.history and not work.loaded:
        st.button("Undo the last change", on_click=work.undo, icon=":material/undo:")
    st.page_link(places.page("baseline"), label="Change the baseline", icon=":material/tune:")
    st.stop()


def _score(work: Work, source: Files | None) -> None:
    work.second = source
    work.look_afresh()


def _take_out(work: Work, stations: list[str]) -> None:
    work.out_of_service, work.focus = tuple(stations), None
