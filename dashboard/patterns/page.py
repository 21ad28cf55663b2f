"""Patterns: which stations alarm together, and what goes with which shift, weekday or product."""

import polars as pl
import streamlit as st

import engine
from dashboard import access, ui
from dashboard.studies import editing, heading
from dashboard.widgets import choices, scoring
from dashboard.widgets.dropping import drop_zone
from dashboard.work import opened
from engine import words
from engine.analysis import SHIFTS, is_counts, is_events
from engine.figures import patterns as charts
from engine.reading import Upload, read_records
from engine.workspace import OF_ROWS, StudyFile

EVENTS, LOG, TABLE = "Events of the open file", "A monitor's events", "A table of categories"
TOGETHER, WITH = "What comes together?", "What goes with what?"

work = heading.draw("Patterns")
bar = st.container(horizontal=True, vertical_alignment="bottom", gap="medium")
with bar:
    known = {monitor.id: monitor for monitor in access.workspace().monitors.all()}
    sources = [
        name
        for name, there in ((EVENTS, work.contents.readings), (LOG, known), (TABLE, True))
        if there
    ]
    source = choices.switch("Look in", sources, "patterns in")
    question = choices.switch("Your question", [TOGETHER, WITH], "pattern question")


def records_in(file: StudyFile) -> pl.DataFrame:
    inputs = file.name, file.digest
    return work.remember("records", inputs, lambda: read_records(opened([file])), "Reading")


def keep_records(dropped: list[Upload]) -> None:
    records_in(file := StudyFile.of(dropped[0]))
    editing.keep_others(work, "records", [file])
    work.choose("patterns in", TABLE)


readings = None
if source == EVENTS:
    study = scoring.needed_study(work)
    records, readings = (
        work.remember("all events", study, study.all_events, "Diagnosing every event"),
        study.table,
    )
elif source == LOG:
    with bar:
        which = choices.one(
            "Monitor", known, "patterns monitor", format_func=lambda at: known[at].name, width=220
        )
    monitor = known[which]
    records = access.workspace().events.table([monitor], kinds=OF_ROWS)
    records = access.workspace().history.with_labels(monitor, records)
else:
    if not work.locked:
        label = "A log with a row per record, or a table of counts"
        drop_zone(label, "records", keep_records, several=False)
    if not (files := work.contents.others.get("records")):
        st.stop()
    records = records_in(files[0])
    ui.say(f"{files[0].name}: {words.count(records.height, 'row')}.", "muted")
if records.is_empty():
    ui.say("There are no events, so there is nothing to look for patterns in.", "lead")
    st.stop()


def categories() -> pl.DataFrame:
    with bar.popover("Shifts", type="tertiary", icon=":material/schedule:"):
        shifts = choices.several(
            "Shifts start at", range(24), "shifts", SHIFTS, format_func="{:02}:00".format
        ) or [0]
    return work.remember(
        "categories", (records, shifts), lambda: engine.categories(records, readings, shifts=shifts)
    )


def together() -> None:
    found = categories()
    with st.container(horizontal=True, vertical_alignment="bottom"):
        usual = "Stations that alarm together" if is_events(records) else "All"
        columns = choices.several("Items from", found.columns, "items", placeholder=usual)
        support = choices.number(
            "Least support",
            0.0,
            1.0,
            0.01,
            "support",
            step=0.01,
            width=150,
            help="The share of records that hold the whole rule.",
        )
        confidence = choices.number(
            "Least confidence",
            0.0,
            1.0,
            0.5,
            "confidence",
            step=0.1,
            width=150,
            help="How often the right side comes with the left.",
        )
    data = records if is_events(records) and not columns else found
    rules = work.remember(
        "rules",
        (data, columns, support, confidence),
        lambda: engine.association_rules(
            data, columns or None, support=support, confidence=confidence
        ),
    )
    ui.answer(rules.summary, rules.notes)
    if rules.table.height:
        ui.chart(charts.rule_bars(rules), "rules")
        table = rules.table.with_columns(pl.col("if").list.join(" + "))
        ui.table(table, "rules", column_config=ui.formats(table, "support", "confidence"))


def going_with() -> None:
    data = records
    names: tuple[str | None, str | None] = (None, None)
    if not is_counts(records):
        data = categories()
        varied = sorted(data.columns, key=lambda name: name not in ("suspects", "shift"))
        with st.container(horizontal=True):
            first = choices.one("Which of these", varied, "these categories", width=240)
            names = (
                first,
                choices.one(
                    "go with which of those",
                    [n for n in varied if n != first],
                    "those categories",
                    width=240,
                ),
            )
    found = work.remember(
        "correspondence", (data, names), lambda: engine.correspondence(data, *names)
    )
    inertia = f"The total inertia is {found.inertias.sum():.3g}, and χ² = {found.chi_square:,.1f}."
    ui.answer(
        found.summary, ["Categories in the same direction from the centre go together.", inertia]
    )
    left, right = st.columns(2, gap="medium")
    with left:
        ui.chart(
            charts.correspondence_map(found, (names[0] or "Rows", names[1] or "Columns")), "map"
        )
    with right:
        ui.chart(charts.cell_map(found), "cells")
    points = pl.concat([found.rows, found.columns])
    ui.table(points, "correspondence", column_config=ui.formats(points))
    ui.download(found.cells, "counts", "Download the counts")


(together if question == TOGETHER else going_with)()
