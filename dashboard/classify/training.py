"""Comparing classifiers, setting priors and costs, and putting one to use."""

from functools import partial

import polars as pl
import streamlit as st

import engine
from dashboard import ui
from dashboard.studies import editing
from dashboard.widgets import choices, groups
from dashboard.work import Work
from engine import words
from engine.analysis import METHODS, Comparison
from engine.figures import classes as charts
from engine.reading import Upload
from engine.workspace import StudyFile


def section(work: Work) -> None:
    bar = st.container(horizontal=True, vertical_alignment="bottom", gap="medium")
    way = groups.way(work, "Classes come from", bar, first_only=True)
    grouping = groups.chosen(work, way, "classes", ("normal", "Fault 1"), bar, first_only=True)
    stations = work.watched(grouping.table) if grouping.by else None
    if grouping.by and work.shown.number:
        ui.say(f"It learns from the first file, {work.first.name}.", "muted")
    usual = work.remember(
        "comparison",
        (grouping, stations),
        lambda: engine.compare_classifiers(grouping.data, grouping.by, stations=stations),
    )
    names = {"auto": "The best"} | {method: METHODS[method] for method in usual.methods}
    with bar:
        method = choices.one("Method", names, "classifier", format_func=names.get, width=220)
    top, stakes = st.container(), _stakes(usual)
    found = usual.deciding(*stakes)
    classifier = work.remember(
        "classifier",
        (usual, stakes, method),
        lambda: found.classifier(method),
        "Trying the methods",
    )
    used = found.beats_guessing(method)
    with top:
        answer, *more = classifier.notes
        if used and not (work.locked or work.contents.classifier_is_loaded):
            more.append("Diagnoses on the Control chart now name the likely fault.")
        ui.answer(answer, more)
        if not work.locked:
            with ui.errors_shown():
                _put_to_use(work, classifier if used else None)
        left, right = st.columns([6, 5], gap="medium") if len(usual.classes) < 9 else (top, top)
        with left:
            ui.chart(charts.confusion_map(found.confusion(method), usual.classes), "confusion")
        with right:
            _table(found.recall(method), "recall", "recall")
        st.download_button(
            "Download the classifier",
            classifier.to_json,
            "classifier.json",
            "application/json",
            on_click="ignore",
            type="primary",
            icon=":material/download:",
        )
    tabs = {
        "Methods compared": partial(_compared, found),
        "Tree": partial(_tree, work, found),
        "Coefficients": partial(_coefficients, work, found),
    }
    choices.tabs("classifier tabs", tabs)


def _put_to_use(work: Work, classifier: engine.Classifier | None) -> None:
    """But not in place of one that was loaded, unless the visitor says so."""
    if (loaded := work.contents.classifier) and work.contents.classifier_is_loaded:
        with st.container(horizontal=True, vertical_alignment="center"):
            ui.say(f"The classifier in use is one that was loaded, {loaded.name}.")
            if not st.button("Use this one instead", disabled=classifier is None):
                return
    file = None
    if trained := classifier:
        file = work.remember(
            "classifier file",
            trained,
            lambda: StudyFile.of(Upload("classifier.json", trained.to_json())),
            None,
        )
    was_loaded = work.contents.classifier_is_loaded
    editing.keep_classifier(work, file)
    if was_loaded:
        st.rerun()


def _stakes(usual: Comparison) -> tuple[list[float], list[list[float]]]:
    """Priors and costs as edited; they are kept for as long as the classes stay."""
    names, decision = usual.classes, usual.decision
    priors, costs = decision.priors.tolist(), decision.costs.tolist()
    columns = {f"c{j}": [row[j] for row in costs] for j in range(len(names))}
    number = partial(st.column_config.NumberColumn, min_value=0.0, required=True, format="%.4g")
    with st.expander("Priors and costs", icon=":material/balance:"):
        ui.say(
            "Each row is a true class: how common it is, then the cost of each decision. The "
            "decision of least expected cost is made.",
            "muted",
        )
        edited = choices.grid(
            pl.DataFrame({"class": names, "prior": priors} | columns),
            "stakes",
            map(str, [*names, *priors]),
            hide_index=True,
            disabled=["class"],
            column_config={
                "class": st.column_config.TextColumn("True class"),
                "prior": number("Prior"),
            }
            | {f"c{j}": number(f"Say {name}") for j, name in enumerate(names)},
        )
    return edited["prior"].to_list(), edited[:, 2:].to_numpy().tolist()


def _compared(found: Comparison) -> None:
    ui.say(
        "Each class is cut into five stretches of time, and each stretch is judged by a fit, "
        "scaling included, to the other four.",
        "muted",
    )
    with ui.busy("Trying every method"):
        table = found.table().with_columns(pl.col("method").replace(METHODS))
    _table(table, "classifiers", "right", "mean_recall", "worst_recall")


def _table(table: pl.DataFrame, name: str, *shares: str) -> None:
    ui.table(table, name, column_config=ui.formats(table, *shares))


def _tree(work: Work, found: Comparison) -> None:
    tree = work.remember("tree", found.held_out, lambda: found.classifier("tree"))
    ui.say(f"{tree.notes[0]} The upper branch is yes.", "muted")
    ui.chart(charts.tree_plot(tree), "tree")


def _coefficients(work: Work, found: Comparison) -> None:
    logistic = work.remember("logistic", found.held_out, lambda: found.classifier("logistic"))
    against = words.quoted(found.classes[0])
    ui.say(
        " ".join(
            [*logistic.notes, f"These are log odds against {against}, per unit of each station."]
        ),
        "muted",
    )
    table = logistic.coefficients()
    ui.table(
        table,
        "coefficients",
        headings={name: name for name in found.classes},
        column_config=ui.formats(table),
    )
