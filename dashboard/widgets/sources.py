"""Choosing where a monitor's readings come from, and whom it tells."""

from pathlib import Path

import streamlit as st

from dashboard import places, ui
from engine import Source
from engine.live import CHANNELS, DATABASES, named_in_environment

_KINDS = {
    "file": "A file that grows",
    "folder": "A folder that files are dropped into",
    "sqlite": "A query on SQLite",
    "postgres": "A query on PostgreSQL",
    "": "Only the files that I add",
}
_ENDINGS = {
    "file": (".csv", ".tsv", ".txt", ".dat", ".log"),
    "folder": None,
    "sqlite": (".db", ".sqlite", ".sqlite3"),
}


def source_of(key: str, now: Source | None) -> tuple[bool, Source | None]:
    """Whether the choice is complete, and the source."""
    kinds = _KINDS | ({"replay": "A replay of a sample"} if now and now.kind == "replay" else {})
    usual = now.kind if now else "file" if places.data_folders() and key == "new" else ""
    kind = st.selectbox(
        "New readings come from",
        kinds,
        list(kinds).index(usual),
        kinds.__getitem__,
        key=f"{key} kind",
    )
    if kind in ("", "replay"):
        if not places.data_folders() and not kind:
            ui.say(
                "To follow a file or a folder, start with: stationwatch --data-dir FOLDER", "muted"
            )
        return True, now if kind else None
    if kind == "postgres":
        known = {name: name for name in named_in_environment(DATABASES)}
        lacking = f"Put its address in the environment, as {DATABASES}NAME, and start again."
    else:
        known = {
            str(path): name for name, path in places.under_data_folders(_ENDINGS[kind]).items()
        }
        lacking = "There is none under the folders that were named with --data-dir at the start."
    same = now if now and now.kind == kind else None
    if same:
        known.setdefault(same.place, Path(same.place).name)
    if not known:
        ui.say(lacking, "muted")
        return False, None
    place = st.selectbox(
        "Which",
        known,
        list(known).index(same.place) if same else 0,
        known.__getitem__,
        key=f"{key} {kind}",
    )
    if kind in ("file", "folder"):
        return True, Source(kind, place)
    query = st.text_area(
        "Query",
        same.query if same else "",
        placeholder="SELECT * FROM readings",
        key=f"{key} query",
    )
    column = st.text_input(
        "Its column that rises with every row",
        same.column if same else "",
        placeholder="time",
        key=f"{key} column",
    )
    complete = bool(query.strip() and column.strip())
    return complete, Source(kind, place, query, column.strip()) if complete else None


def channels_of(key: str, now: tuple[str, ...]) -> tuple[str, ...]:
    known = sorted({*named_in_environment(CHANNELS), *now})
    if not known:
        ui.say(
            "To be notified, put an Apprise address such as mailto://… or slack://… in the "
            f"environment, as {CHANNELS}NAME, and start again.",
            "muted",
        )
        return ()
    return tuple(st.multiselect("Notify", known, now, placeholder="Nobody", key=f"{key} channels"))
