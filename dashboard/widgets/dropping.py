"""A drop zone that hands its files over once, and is then empty again."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx
from streamlit.runtime.uploaded_file_manager import UploadedFile

from dashboard import ui
from engine import StationwatchError
from engine.reading import Upload


def drop_zone(
    label: str,
    key: str,
    take: Callable[[list[Upload]], Path | None],
    *,
    several: bool = True,
    on_refusal: Callable[[list[Upload], Exception], None] | None = None,
    **options: Any,
) -> None:
    """`take` may give a page to go on to.

    If it refuses the files, its error is shown below, and then what `on_refusal` draws.
    """
    turn = st.session_state.get(f"{key} turn", 0)
    given = st.file_uploader(label, accept_multiple_files=several, key=f"{key} {turn}", **options)
    if refused := st.session_state.pop(f"{key} refused", None):
        ui.problem(refused[1])
        if on_refusal:
            on_refusal(*refused)
    if not given:
        return
    dropped = given if isinstance(given, list) else [given]
    files = [Upload(file.name, file.getvalue()) for file in dropped]
    page = None
    try:
        page = take(files)
    except StationwatchError as error:
        st.session_state[f"{key} refused"] = files, error
    st.session_state[f"{key} turn"] = turn + 1
    _release(dropped)
    if page:
        st.switch_page(page)
    st.rerun()


def _release(files: list[UploadedFile]) -> None:
    """Streamlit would keep them in memory for as long as the tab is open."""
    if context := get_script_run_ctx():
        for file in files:
            context.uploaded_file_mgr.remove_file(context.session_id, file.file_id)  # type: ignore[attr-defined]
