"""Classify: learn known faults, and recognise them in new readings."""

import polars as pl
import streamlit as st

import engine
from dashboard import ui
from dashboard.classify import training
from dashboard.studies import editing, heading
from dashboard.widgets import choices, intake
from dashboard.widgets.dropping import drop_zone
from dashboard.work import opened
from engine import words
from engine.analysis import UNKNOWN
from engine.figures.classes import over_time
from engine.figures.timeline import Timeline
from engine.reading import Upload
from engine.workspace import StudyFile

work = heading.draw("Have we seen this before?")


def keep_readings(dropped: list[Upload]) -> None:
    files = [StudyFile.of(dropped[0])]
    if work.classifier:
        read(files[0], work.classifier)
    editing.keep_others(work, "unlabelled", files)


def keep_classifier(dropped: list[Upload]) -> None:
    engine.load_classifier(dropped[0].data)
    editing.keep_classifier(work, StudyFile.of(dropped[0]), loaded=True)


def read(file: StudyFile, classifier: engine.Classifier) -> engine.Table:
    inputs = file.name, file.digest, classifier.layout
    return work.remember("unlabelled", inputs, lambda: classifier.read(opened([file])), "Reading")


def apply() -> None:
    if not work.locked:
        left, right = st.columns(2)
        with left:
            drop_zone("New readings", "unlabelled", keep_readings, several=False)
        with right:
            drop_zone("A saved classifier", "stored", keep_classifier, several=False)
    classifier, files = work.classifier, work.contents.others.get("unlabelled")
    if classifier is None or not (files or work.contents.readings):
        ui.say(
            "Drop a file of readings." if classifier else "Train a classifier, or drop a saved one."
        )
        return
    if files:
        name, table = files[0].name, read(files[0], classifier)
        st.button(
            "Remove the new readings",
            on_click=ui.errors_shown()(editing.keep_others),
            args=(work, "unlabelled", []),
            disabled=work.locked,
            type="tertiary",
            icon=":material/close:",
        )
    else:
        name, table = work.shown.name, intake.needed_table(work)
    found = work.remember(
        "predicted", (table, classifier), lambda: classifier.predict(table), "Classifying"
    )
    shares = found["label"].drop_nulls().value_counts(sort=True, normalize=True).rows()
    told = words.listing(
        (f"{share:.0%} {words.quoted(label)}" for label, share in shares if share >= 0.005), 4
    )
    last = found.drop_nulls("label").tail(1)
    ends = "".join(f" It ends as {words.quoted(label)}." for label in last["label"])
    ui.answer(f"{name}: {told or 'no readings'}.{ends}", classifier.notes[:1])
    ui.chart(
        over_time(found["label"], [*classifier.classes, UNKNOWN], Timeline.of(table)), "labels"
    )
    shown = found if table.time is not None else found.drop("time")
    ui.table(shown.with_columns(pl.col("confidence").round(4)), "labels")


choices.tabs("classify steps", {"Train": lambda: training.section(work), "Apply": apply})
