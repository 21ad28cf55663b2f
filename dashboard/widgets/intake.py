"""Getting a file in, and asking when it can be read in more than one way."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NoReturn

import streamlit as st

import engine
from dashboard import places, ui
from dashboard.work import Files, Work, current
from engine import AmbiguousError, ReadError
from engine.reading import SUFFIXES, Upload


def uploaded(work: Work, label: str, key: str, *, show_label: bool = True) -> Files | None:
    """Files just dropped. A baseline file among them is loaded, to score the others against."""
    files = st.file_uploader(
        label,
        accept_multiple_files=True,
        key=f"{key} {work.version}",
        label_visibility="visible" if show_label else "collapsed",
    )
    uploads: list[Upload | Path] = []
    for file in files:
        if file.getvalue()[:40].lstrip().startswith(b'{"format":"stationwatch'):
            work.loaded = engine.load(file.getvalue())
        else:
            uploads.append(Upload(file.name, file.getvalue()))
    if files and not uploads:
        work.look_afresh()
        st.rerun()
    return Files(uploads) if uploads else None


def from_folders(key: str) -> Files | None:
    """Files under the folders named at launch; they may be of any size."""
    files = places.under_data_folders(SUFFIXES)
    if not files:
        return None
    with st.container(horizontal=True, vertical_alignment="bottom"):
        chosen = st.multiselect("Or open files on this computer", files, key=f"{key} files")
        if st.button("Read them", key=f"{key} open", disabled=not chosen):
            return Files([files[name] for name in chosen])
    return None


def start(work: Work, source: Files) -> None:
    work.open(source)
    st.switch_page(places.page("chart"))


def with_data(title: str) -> Work:
    """The top of a page that needs a file; without one, the page ends in an invitation."""
    work = current()
    st.title(title)
    ask_for_data(work)
    return work


def ask_for_data(work: Work) -> None:
    if work.source is None:
        ui.say("There is no data yet. Drop a file here, or try a sample on the Overview page.")
        with st.container(key="drop"):
            source = uploaded(work, "Readings", "first", show_label=False)
        if source:
            work.open(source)
            st.rerun()
        st.page_link(places.page("overview"), label="Try a sample", icon=":material/arrow_forward:")
        st.stop()


@contextmanager
def asking(work: Work, source: Files | None) -> Iterator[None]:
    """Show a reading error; where the file is ambiguous, offer each reading as a button."""
    try:
        yield
    except AmbiguousError as error:
        st.warning(ui.literal(str(error)), icon=":material/help:")
        with st.container(horizontal=True):
            for i, (value, meaning) in enumerate(error.choices.items()):
                if st.button(ui.literal(f"Read it as {meaning}"), key=f"choice {i}") and source:
                    source.options[error.option] = value
                    work.look_afresh()
                    st.rerun()
    except ReadError as error:
        ui.problem(error)


def needed_table(work: Work) -> engine.Table:
    with asking(work, work.source):
        return work.table()
    return _without_table()


def _without_table() -> NoReturn:
    st.page_link(
        places.page("readings"), label="Change how the file is read", icon=":material/table_view:"
    )
    st.page_link(places.page("overview"), label="Open another file", icon=":material/upload:")
    st.stop()
