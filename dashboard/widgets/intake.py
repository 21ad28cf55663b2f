"""Getting a file in, and asking when it can be read in more than one way."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NoReturn

import streamlit as st

import engine
from dashboard import access, places, ui
from dashboard.studies import heading, opening, recent
from dashboard.widgets.dropping import drop_zone
from dashboard.work import Work
from engine import AmbiguousError, ReadError
from engine.reading import SUFFIXES, Options, Upload
from engine.workspace import Readings

_ANYWAY = "files to open as they are"


def first_files(work: Work, key: str, *, stay: bool = False) -> None:
    """The large drop zone, which begins a study and, unless it is to `stay`, goes to its page."""

    def take(files: list[Upload]) -> Path | None:
        begun = opening.start(work, files)
        return None if stay else opening.page_of(begun)

    def offer(files: list[Upload], error: Exception) -> None:
        if isinstance(error, ReadError):
            st.button(
                "Say how to read it",
                on_click=st.session_state.update,
                args=({_ANYWAY: files},),
                type="tertiary",
                icon=":material/table_view:",
            )

    if files := st.session_state.pop(_ANYWAY, None):
        opening.start(work, files, as_it_is=True)
        st.switch_page(places.page("readings"))
    with st.container(key="drop"):
        drop_zone("Readings", key, take, on_refusal=offer, label_visibility="collapsed")


def from_folders(key: str) -> list[Path]:
    """Files under the folders named at launch; they may be of any size."""
    files = places.under_data_folders(SUFFIXES)
    if not files:
        return []
    with st.container(horizontal=True, vertical_alignment="bottom"):
        chosen = st.multiselect("Or open files on this computer", files, key=f"{key} files")
        if st.button("Read them", key=f"{key} open", disabled=not chosen):
            return [files[name] for name in chosen]
    return []


def with_data(title: str, *, first_only: bool = False) -> Work:
    """The top of a page that needs a file; without one, the page ends in an invitation."""
    work = heading.draw(title, first_only=first_only)
    ask_for_data(work)
    return work


def ask_for_data(work: Work) -> None:
    if work.contents.readings:
        return
    if access.may_change():
        ui.say("There is no data yet. Drop a file here, or try a sample on the Overview page.")
        first_files(work, "first", stay=True)
        st.page_link(places.page("overview"), label="Try a sample", icon=":material/arrow_forward:")
    else:
        ui.say("There is no data yet. You can open the studies that others share with you.")
    recent.section(stay=True)
    st.stop()


@contextmanager
def asking(work: Work, readings: Readings) -> Iterator[None]:
    """Show a reading error; where the file is ambiguous, offer each reading as a button."""

    def read_as(option: str, value: str) -> None:
        work.amend(readings, options=Options.of(readings.keywords | {option: value}))

    try:
        yield
    except AmbiguousError as error:
        st.warning(ui.literal(str(error)), icon=":material/help:")
        with st.container(horizontal=True):
            for i, (value, meaning) in enumerate(error.choices.items()):
                st.button(
                    ui.literal(f"Read it as {meaning}"),
                    f"reading {i}",
                    on_click=read_as,
                    args=(error.option, value),
                    disabled=work.locked,
                )
    except ReadError as error:
        ui.problem(error)


def needed_table(work: Work, readings: Readings | None = None) -> engine.Table:
    """Of the file in view, unless another is given. Without it, the page ends in the reason."""
    readings = readings or work.shown
    if readings.number:  # a later file is read like the first
        needed_table(work, work.first)
    with asking(work, readings):
        return work.table(readings)
    return _without_table()


def _without_table() -> NoReturn:
    st.page_link(
        places.page("readings"), label="Change how the file is read", icon=":material/table_view:"
    )
    st.page_link(places.page("overview"), label="Open another file", icon=":material/upload:")
    st.stop()
