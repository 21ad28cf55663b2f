"""Choosing where a monitor's readings come from, and whom it tells."""

from collections.abc import Sequence
from pathlib import Path

import streamlit as st

from dashboard import places, ui
from dashboard.widgets.edits import Field
from engine import Source
from engine.live import CHANNELS, DATABASES, named_in_environment

_KINDS = {
    "file": "A file that grows",
    "folder": "A folder that files are dropped into",
    "sqlite": "A query on SQLite",
    "postgres": "A query on PostgreSQL",
    "": "Only the files that I add",
}
_REPLAY = {"replay": "A replay of a sample"}
_GROWING = (".csv", ".tsv", ".txt", ".dat", ".log")
_ENDINGS = {
    "file": _GROWING,
    "folder": None,
    "sqlite": (".db", ".sqlite", ".sqlite3"),
}


def origins(files: Sequence[object]) -> list[Source]:
    """The sources that would deliver those files, and that a page may attach; the best first."""
    paths = [
        file
        for file in files
        if isinstance(file, Path) and any(map(file.is_relative_to, places.data_folders()))
    ]
    if len(paths) < len(files) or len({path.parent for path in paths}) != 1:
        return []
    folder = Source("folder", str(paths[0].parent))
    may_grow = len(paths) == 1 and paths[0].suffix.lower() in _GROWING
    return [Source("file", str(paths[0])), folder] if may_grow else [folder]


def in_words(source: Source | None) -> str:
    """Its kind and its name, without the folder or the query."""
    if source is None:
        return "Files that are added by hand"
    return f"{(_KINDS | _REPLAY).get(source.kind, source.kind)}, {Path(source.place).name}"


def source_of(
    field: Field[Source | None], own: Sequence[Source] = (), usual: str = ""
) -> tuple[bool, Source | None]:
    """Whether the choice is complete, and the source.

    No place is preselected but that of the field, or of one of the `own` sources. `usual` is the
    kind to begin with if the field has no source.
    """
    now = field.seen
    kinds = _KINDS | (_REPLAY if now and now.kind == "replay" else {})
    kind = st.selectbox(
        "New readings come from",
        kinds,
        list(kinds).index(now.kind if now else usual),
        kinds.__getitem__,
        **field.widget("kind"),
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
    same = next((source for source in (now, *own) if source and source.kind == kind), None)
    if same:
        known.setdefault(same.place, Path(same.place).name)
    if not known:
        ui.say(lacking, "muted")
        return False, None
    place = st.selectbox(
        "Which",
        known,
        list(known).index(same.place) if same else None,
        known.__getitem__,
        placeholder="Choose one",
        **field.widget(kind),
    )
    if kind in ("file", "folder"):
        return place is not None, Source(kind, place) if place else None
    query = st.text_area(
        "Query",
        same.query if same else "",
        placeholder="SELECT * FROM readings",
        **field.widget("query"),
    )
    column = st.text_input(
        "Its column that rises with every row",
        same.column if same else "",
        placeholder="time",
        **field.widget("column"),
    )
    if not (place and query.strip() and column.strip()):
        return False, None
    return True, Source(kind, place, query, column.strip())


def channels_of(field: Field[tuple[str, ...]]) -> tuple[str, ...]:
    now = field.seen
    known = sorted({*named_in_environment(CHANNELS), *now})
    if not known:
        ui.say(
            "To be notified, put an Apprise address such as mailto://… or slack://… in the "
            f"environment, as {CHANNELS}NAME, and start again.",
            "muted",
        )
        return ()
    return tuple(st.multiselect("Notify", known, now, placeholder="Nobody", **field.widget()))
