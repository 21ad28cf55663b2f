"""Saying which rows belong together: by a label, by dragging, or with a file for each group."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import streamlit as st

import engine
from dashboard import ui
from dashboard.studies import editing
from dashboard.widgets import choices, intake
from dashboard.widgets.dropping import drop_zone
from dashboard.work import Work, opened
from engine import Table, words
from engine.analysis import MOST_GROUPS, NORMAL
from engine.figures.readings import marked_traces
from engine.figures.timeline import Timeline
from engine.reading import Upload, distinct_names
from engine.workspace import Marks, Readings, StudyFile

LABEL, STRETCHES, FILES = "A label column", "Periods that I mark", "A file for each"


@dataclass(frozen=True)
class Grouping:
    """The first two arguments of the engine's functions on groups."""

    data: Table | dict[str, Table]
    by: str | dict[str, list[tuple[int, int]]] | None = None

    @property
    def table(self) -> Table:
        return self.data if isinstance(self.data, Table) else next(iter(self.data.values()))


def way(work: Work, label: str, bar: Any, *, first_only: bool = False) -> str:
    """Of those that the file allows: the one in view, or with `first_only` the first."""
    ways = [FILES, LABEL, STRETCHES]
    if work.contents.readings:
        table = intake.needed_table(work, work.first if first_only else work.shown)
        ways = [LABEL, STRETCHES, FILES] if _labels(work, table) else [STRETCHES, FILES]
    with bar:
        return choices.switch(label, ways, label)


def chosen(
    work: Work, way: str, use: str, names: tuple[str, str], bar: Any, *, first_only: bool = False
) -> Grouping:
    """The page ends here until there are groups. `names` are offered for the first two periods."""
    if way == FILES:
        return _from_files(work, use)
    intake.ask_for_data(work)
    readings = work.first if first_only else work.shown
    table = intake.needed_table(work, readings)
    if way == STRETCHES:
        return _from_stretches(work, readings, use, names)
    if not (labels := _labels(work, table)):
        ui.say("This file has no column of labels that repeat; mark periods instead.")
        st.stop()
    with bar:
        return Grouping(table, choices.one("Label", labels, f"{use} label", width=240))


def _labels(work: Work, table: Table) -> list[str]:
    most = min(MOST_GROUPS, len(table) // 2)
    found = work.remember(
        "labels",
        table,
        lambda: [c.name for c in table.labels if 1 < c.drop_nulls().n_unique() <= most],
    )
    return sorted(found, key=lambda name: name != "mode")


def _from_files(work: Work, use: str) -> Grouping:
    kept = work.contents.others.get(use, ())

    def take(dropped: list[Upload]) -> None:
        files = (*kept, *map(StudyFile.of, dropped))
        _tables(work, use, files)
        editing.keep_others(work, use, files)

    if not work.locked:
        drop_zone("Each file is one group, named after it", f"{use} drop", take)
    names = distinct_names([Path(file.name).stem for file in kept])
    if kept:
        with st.container(horizontal=True, vertical_alignment="center"):
            ui.say(f"Files: {words.names(names, 12)}.", "muted")
            st.button(
                "Remove them",
                on_click=ui.errors_shown()(editing.keep_others),
                args=(work, use, []),
                disabled=work.locked,
                type="tertiary",
                icon=":material/close:",
            )
    if len(kept) < 2:
        ui.say("Drop two files or more." if not kept else "Drop one more file.")
        st.stop()
    if use == "classes" and NORMAL not in names:
        normal = choices.one_or_none(
            "Normal operation", names, "normal file", placeholder="None of them", width=300
        )
        names = [NORMAL if name == normal else name for name in names]
    return Grouping(dict(zip(names, _tables(work, use, kept), strict=True)))


def _tables(work: Work, use: str, files: tuple[StudyFile, ...]) -> list[Table]:
    return work.remember(
        f"{use} files",
        [(file.name, file.digest) for file in files],
        lambda: [engine.read(file) for file in opened(files)],
        "Reading",
    )


def _from_stretches(work: Work, readings: Readings, use: str, names: tuple[str, str]) -> Grouping:
    table, marked = work.table(readings), readings.marks.get(use, {})
    offered = next((name for name in names if name not in marked), f"Group {len(marked) + 1}")
    key = f"{use} name {work.version}"

    def keep(marks: Marks) -> None:
        work.amend(readings, marks=readings.marks | {use: marks})

    def dragged(selection: Any) -> None:
        for box in selection["box"][:1]:
            name = st.session_state[key].strip() or offered
            keep(_marking(marked, name, *Timeline.of(table).rows_between(*box["x"])))

    with st.container(horizontal=True, vertical_alignment="bottom"):
        label = "Drag over the traces to mark a period as"
        st.text_input(label, offered, key=key, width=300, disabled=work.locked)
        st.button(
            "Clear the marks",
            on_click=keep,
            args=({},),
            disabled=work.locked or not marked,
            type="tertiary",
        )
    spans = {name: list(found) for name, found in marked.items()}
    figure = work.remember(f"{use} traces", (table, spans), lambda: marked_traces(table, spans))
    ui.chart(figure, f"marks {use} {work.version}", None if work.locked else dragged, "box")
    if len(spans) < 2:
        ui.say(
            "Mark one more period, under another name." if spans else "Mark two periods or more."
        )
        st.stop()
    return Grouping(table, spans)


def _marking(marks: Marks, name: str, first: int, last: int) -> Marks:
    """With one more period of that name; it wins where it overlaps others."""
    found = {}
    for other, spans in marks.items():
        cut = [s for a, b in spans for s in ((a, min(b, first - 1)), (max(a, last + 1), b))]
        if left := tuple((a, b) for a, b in cut if a <= b):
            found[other] = left
    return found | {name: (*found.get(name, ()), (first, last))}
