"""Classify: learn known faults, and recognise them in new readings."""

import polars as pl
import streamlit as st

import engine
from dashboard import ui
from dashboard.classify import training
from dashboard.work import current
from engine import words
from engine.analysis import UNKNOWN
from engine.figures.classes import over_time
from engine.figures.timeline import Timeline
from engine.reading import Upload

work = current()
st.title("Have we seen this before?")


def apply() -> None:
    left, right = st.columns(2)
    readings = left.file_uploader("New readings", key=f"unlabelled {work.version}")
    stored = right.file_uploader("A saved classifier", key=f"stored {work.version}")
    if readings or stored:
        work.version += 1
        if readings:
            work.files["unlabelled"] = [Upload(readings.name, readings.getvalue())]
        if stored:
            work.classifier = engine.load_classifier(stored.getvalue())
        st.rerun()
    classifier, files = work.classifier, work.files.get("unlabelled")
    if classifier is None or not (files or work.source):
        ui.say(
            "Drop a file of readings." if classifier else "Train a classifier, or drop a saved one."
        )
        return
    if files:
        name, table = (
            files[0].name,
            work.remember(
                "unlabelled",
                (files, classifier.layout),
                lambda: classifier.read(files[0]),
                "Reading",
            ),
        )
    else:
        name, table = "The open file", work.study().table if work.second else work.table()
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


ui.tabs("classify steps", {"Train": lambda: training.section(work), "Apply": apply})
