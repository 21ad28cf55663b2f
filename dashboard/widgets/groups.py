"""Saying which rows belong together: by a label, by dragging, or with a file for each group."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import streamlit as st

import engine
from dashboard import ui
from dashboard.widgets import intake
from dashboard.work import Work
from engine import Table, words
from engine.analysis import MOST_GROUPS, NORMAL
from engine.figures.readings import marked_traces
from engine.figures.timeline import Timeline
from engine.reading import Upload, distinct_names

LABEL, STRETCHES, FILES = "A label column", "Periods that I mark", "A file for each"


@dataclass(frozen=True)
class Grouping:
    """The first two arguments of the engine's functions on groups."""

    data: Table | dict[str, Table]
    by: str | dict[str, list[tuple[int, int]]] | None = None

    @property
    def table(self) -> Table:
        return self.data if isinstance(self.data, Table) else next(iter(self.data.values()))


def way(work: Work, label: str, bar: Any) -> str:
    """Of those that the open file allows."""
    ways = [FILES, LABEL, STRETCHES]
    if work.source:
        ways = [LABEL, STRETCHES, FILES] if _labels(work) else [STRETCHES, FILES]
    with bar:
        return ui.choice(label, ways, f"{label} {ways[0]}")


def chosen(work: Work, way: str, use: str, names: tuple[str, str], bar: Any) -> Grouping:
    """The page ends here until there are groups. `names` are offered for the first two periods."""
    if way == FILES:
        return _from_files(work, use)
    intake.ask_for_data(work)
    table = intake.needed_table(work)
    if way == STRETCHES:
        return _from_stretches(work, table, use, names)
    if not (labels := _labels(work)):
        ui.say("This file has no column of labels that repeat; mark periods instead.")
        st.stop()
    key = f"{use} label {hash(tuple(labels))}"
    return Grouping(
        table, bar.selectbox("Label", labels, key=key, width=240, persist_state="session")
    )


def _labels(work: Work) -> list[str]:
    table = intake.needed_table(work)
    most = min(MOST_GROUPS, len(table) // 2)
    found = work.remember(
        "labels",
        table,
        lambda: [c.name for c in table.labels if 1 < c.drop_nulls().n_unique() <= most],
    )
    return sorted(found, key=lambda name: name != "mode")


def _from_files(work: Work, use: str) -> Grouping:
    kept = work.files.setdefault(use, [])
    label = "Each file is one group, named after it"
    dropped = st.file_uploader(label, accept_multiple_files=True, key=f"{use} drop {work.version}")
    if dropped:
        kept += [Upload(file.name, file.getvalue()) for file in dropped]
        work.version += 1
        st.rerun()
    names = distinct_names([Path(file.name).stem for file in kept])
    if kept:
        with st.container(horizontal=True, vertical_alignment="center"):
            ui.say(f"Files: {words.names(names, 12)}.", "muted")
            st.button("Remove them", on_click=kept.clear, type="tertiary", icon=":material/close:")
    if len(kept) < 2:
        ui.say("Drop two files or more." if not kept else "Drop one more file.")
        st.stop()
    if use == "classes" and NORMAL not in names:
        normal = st.selectbox(
            "Normal operation",
            names,
            None,
            key=f"normal of {names}",
            placeholder="None of them",
            width=300,
            persist_state="session",
        )
        names = [NORMAL if name == normal else name for name in names]
    tables = work.remember(
        f"{use} files", tuple(kept), lambda: [engine.read(file) for file in kept], "Reading"
    )
    return Grouping(dict(zip(names, tables, strict=True)))


def _from_stretches(work: Work, table: Table, use: str, names: tuple[str, str]) -> Grouping:
    marked = work.stretches.setdefault(use, {})
    count = sum(map(len, marked.values()))
    offered = next((name for name in names if name not in marked), f"Group {len(marked) + 1}")
    key = f"{use} name {count}"

    def dragged(selection: Any) -> None:
        for box in selection["box"][:1]:
            first, last = Timeline.of(table).rows_between(*box["x"])
            for other, spans in list(marked.items()):  # the newest mark wins where two overlap
                cut = [s for a, b in spans for s in ((a, min(b, first - 1)), (max(a, last + 1), b))]
                marked[other] = [(a, b) for a, b in cut if a <= b]
                if not marked[other]:
                    del marked[other]
            marked.setdefault(st.session_state[key].strip() or offered, []).append((first, last))
            work.version += 1

    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.text_input("Drag over the traces to mark a period as", offered, key=key, width=300)
        st.button("Clear the marks", on_click=marked.clear, disabled=not marked, type="tertiary")
    spans = {name: list(found) for name, found in marked.items()}
    figure = work.remember(f"{use} traces", (table, spans), lambda: marked_traces(table, spans))
    ui.chart(figure, f"marks {use} {work.version}", dragged, "box")
    if len(spans) < 2:
        ui.say(
            "Mark one more period, under another name." if spans else "Mark two periods or more."
        )
        st.stop()
    return Grouping(table, spans)
