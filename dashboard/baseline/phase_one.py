"""Looking at the reference itself."""

from typing import Any

import polars as pl
import streamlit as st

import engine
from dashboard import ui
from dashboard.baseline.reference import exclude
from dashboard.baseline.settings import METHODS
from dashboard.widgets.window import row_of
from dashboard.work import Work
from engine import Study, words
from engine.analysis import ReferenceChecks, compare_methods
from engine.figures import control, reference
from engine.figures.timeline import Timeline


def chart(work: Work, study: Study) -> None:
    scores, spans = study.baseline.reference_scores, study.baseline.reference
    flagged = scores.filter("out_of_control")["row"].to_list()
    ui.say(
        f"Beyond their Phase I limit: {len(flagged):,} of {scores.height:,}. "
        "Drag a box over points to exclude them.",
        "muted",
    )
    plotted = control.deciding(study.baseline, scores)
    figure = control.against_limit(
        scores, plotted, Timeline.of(study.table), (spans[0][0], spans[-1][1]), 320
    )
    figure.update_layout(dragmode="select", xaxis_fixedrange=False, yaxis_fixedrange=False)
    ui.chart(
        figure,
        f"phase one {work.version}",
        lambda selection: _exclude(work, study, selection),
        "box",
    )
    with st.container(horizontal=True):
        label = f"Exclude the {words.count(len(flagged), 'point')} beyond the limit"
        st.button(
            label,
            on_click=lambda: exclude(work, study.rows_behind(flagged)),
            disabled=work.locked or not flagged,
        )
        st.button(
            "Undo",
            key="undo phase one",
            on_click=work.undo,
            disabled=work.locked or not work.history,
            icon=":material/undo:",
        )
        ui.download(scores, "reference_scores")


def left_out(work: Work, study: Study) -> None:
    rows = study.baseline.reference_rows
    assert study.reference
    inside = study.reference.within(work.spec.exclude_rows)
    excluded = [row for first, last in inside for row in range(first, last + 1)]
    own = pl.DataFrame({"row": excluded}, {"row": pl.Int64})
    out = pl.concat(
        [
            rows.drop_nulls("left_out").select("row", reason="left_out"),
            own.with_columns(reason=pl.lit("excluded by you")),
        ]
    )
    if out.is_empty():
        ui.say("No row of the reference was left out.")
    else:
        ui.table(out.sort("row"), "left_out")
    if "weight" in rows:
        ui.say("Each row's weight, lightest first.", "muted")
        ui.table(rows.drop_nulls("weight").sort("weight"), "weights")


def masking(work: Work, study: Study) -> None:
    check = _checks(work, study).masking
    ui.say(check.summary)
    ui.chart(
        reference.distance_plot(check),
        f"distances {work.version}",
        lambda selection: _exclude(work, study, selection),
        "box",
    )
    ui.say("Dashed lines are the limits. Drag a box over points to exclude them.", "muted")
    ui.download(check.table, "distances")


def tails(work: Work, study: Study) -> None:
    check = _checks(work, study).tails
    ui.say(check.summary)
    ui.chart(reference.quantile_plot(check), "quantiles")


def autocorrelation(work: Work, study: Study) -> None:
    check = _checks(work, study).autocorrelation
    ui.say(check.summary)
    ui.chart(reference.autocorrelation_plot(check), "autocorrelation")


def methods(work: Work, study: Study) -> None:
    table = work.remember(
        "methods",
        study,
        lambda: compare_methods(study.baseline, study.table),
        "Fitting every method",
    )
    ui.say(
        "Each method was fitted to the first two thirds of the reference and then judged the "
        "last third. If the reference is healthy, about "
        f"{100 * study.baseline.alpha:.2g}% should be flagged."
    )
    share = st.column_config.NumberColumn(format="percent")
    ui.table(
        table.with_columns(pl.col("method").replace(METHODS)),
        "methods",
        column_config={"flagged": share},
    )


def _checks(work: Work, study: Study) -> ReferenceChecks:
    return work.remember(
        "checks", study, lambda: engine.check_reference(study.baseline, study.table), "Checking"
    )


def _exclude(work: Work, study: Study, selection: Any) -> None:
    if rows := [row_of(point) for point in selection["points"] if "customdata" in point]:
        exclude(work, study.rows_behind(rows))
