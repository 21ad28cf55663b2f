"""What is being scored against what, and ways to change that."""

from functools import partial
from typing import Any, NoReturn

import streamlit as st

from dashboard import places, ui
from dashboard.studies import editing
from dashboard.widgets import intake, nature
from dashboard.widgets.dropping import drop_zone
from dashboard.work import Work
from engine import AbsentStationsError, StationwatchError, Study, words
from engine.workspace import watching_only


def summary(work: Work, study: Study) -> Any:
    """Returns its row of buttons, for more."""
    against = f"It is scored against the baseline of {work.first.name}."
    if study.reference:
        against = study.reference.sentence(study.table)
    elif work.loaded:
        against = "It is scored against the baseline that you loaded."
    if work.shown.lacks:
        against += f" It is scored without {words.names(work.shown.lacks)}, which it lacks."
    what = f"{work.shown.name}: {study.table.extent()}."
    ui.say(f"{what} {against} {study.baseline.promise()}", "muted")
    nature.line(work, study, "tertiary")
    with (row := st.container(horizontal=True, vertical_alignment="center")):
        if not work.locked:
            st.page_link(
                places.page("baseline"), label="Change the reference", icon=":material/tune:"
            )
            nature.offer_swap(work, study, "tertiary")
            _another_file(work)
        _out_of_service(work, study)
        _ways_back(work, "tertiary")
    return row


def offer_longer(work: Work, study: Study) -> None:
    half = len(study.table) // 2
    if (
        not work.locked
        and study.reference_in_doubt
        and study.reference
        and study.reference.last < half / 2
    ):
        st.button(
            "The first half is normal",
            on_click=lambda: work.change(rows=(1, half)),
            help="Make it the reference. The Baseline page can undo this.",
            type="tertiary",
            icon=":material/expand_content:",
        )


def needed_study(work: Work) -> Study:
    """Without one, the page ends in the reason and the ways back."""
    try:
        intake.needed_table(work)
        return work.study()
    except AbsentStationsError as error:
        _offer_without(work, error.stations)
    except StationwatchError as error:
        ui.problem(error)
    return _without_study(work)


def _without_study(work: Work) -> NoReturn:
    with st.container(horizontal=True, vertical_alignment="center"):
        _ways_back(work, "secondary")
        if not work.locked:
            _ways_out(work)
    st.stop()


def _offer_without(work: Work, stations: list[str]) -> None:
    shown, baseline = work.shown, work.own_study().baseline
    lacking = f"{shown.name} lacks {words.names(stations)}, which the baseline watches."
    drivers = [name for name in stations if name in baseline.drivers]
    if drivers:
        lacking += f" It relies on {words.names(drivers)} to explain the other stations."
    st.warning(ui.literal(lacking), icon=":material/help:")
    if work.locked:
        return
    them = "that station" if len(stations) == 1 else "those stations"
    fewer = watching_only(work.spec, [name for name in baseline.stations if name not in stations])
    may_refit = not work.loaded
    with st.container(horizontal=True):
        # What a missing driver did is left in several stations at once, and can look like a fault.
        if not (drivers and may_refit):
            st.button(
                f"Score it without {them}",
                on_click=lambda: work.amend(shown, lacks=(*shown.lacks, *stations)),
                help="The baseline and the other files stay as they are.",
                type="primary",
            )
        if may_refit:
            st.button(
                f"Fit the baseline without {them}",
                on_click=work.fit_as,
                args=(fewer,),
                help="For every file of this study. The Baseline page can undo this.",
                type="primary" if drivers else "secondary",
            )


def _another_file(work: Work) -> None:
    with st.popover(
        "Score another file",
        icon=":material/upload:",
        type="tertiary",
        key=f"another {work.version}",
    ):
        drop_zone("New readings, to judge by this baseline", "second", partial(editing.score, work))
        with ui.errors_shown():
            if files := intake.from_folders("second"):
                editing.score(work, files)
                st.rerun()


def _out_of_service(work: Work, study: Study) -> None:
    stations, key = study.baseline.stations, "idle"
    idle = [name for name in work.spec.out_of_service if name in stations]
    if st.session_state.get(key) != idle:
        st.session_state[key] = idle

    def changed() -> None:
        window = work.window
        work.change(out_of_service=st.session_state[key])
        work.window = window

    count = f" ({len(idle)})" if idle else ""
    with st.popover(f"Out of service{count}", icon=":material/build:", type="tertiary"):
        st.multiselect(
            "Judge the rows without these stations",
            stations,
            key=key,
            on_change=changed,
            disabled=work.locked,
        )


def _ways_back(work: Work, look: nature.Look) -> None:
    """From a file that is scored against the first."""
    if not (number := work.shown.number):
        return
    st.button(
        "Back to the first file", on_click=work.show, args=(0,), type=look, icon=":material/undo:"
    )
    if not work.locked:
        st.button(
            "Remove this file",
            on_click=editing.remove,
            args=(work, number),
            help="From this study; the original stays where it is.",
            type=look,
            icon=":material/close:",
        )


def _ways_out(work: Work) -> None:
    if work.contents.baseline and not work.shown.number:
        st.button("Fit a baseline to this file instead", on_click=editing.unload, args=(work,))
    elif work.spec.out_of_service:
        st.button(
            "Put every station back in service", on_click=lambda: work.change(out_of_service=None)
        )
    if work.history and not work.contents.baseline:
        st.button("Undo the last change", on_click=work.undo, icon=":material/undo:")
    st.page_link(places.page("baseline"), label="Change the baseline", icon=":material/tune:")
