"""The questions about means."""

from typing import Any

import polars as pl
import streamlit as st

import engine
from dashboard import ui
from dashboard.widgets import choices
from dashboard.widgets.groups import Grouping
from dashboard.work import Work
from engine import Table
from engine.analysis import MeanTest, labels_of
from engine.figures import comparisons as charts

_MOST_TERMS = 12


def on_target(work: Work, table: Table, options: dict[str, Any]) -> None:
    left, right = st.columns([2, 5], gap="medium")
    with left:
        targets = _typed("target", options["stations"] or table.stations, None)
    with right, ui.errors_shown():
        if not targets:
            ui.say("Type or paste a target beside each station that has one.", "lead")
            return
        options = options | {"stations": None}
        shown(
            work.remember(
                "test",
                (table, targets, options),
                lambda: engine.compare_to_target(table, targets, **options),
            ),
            narrow=True,
        )


def changed(work: Work, grouping: Grouping, options: dict[str, Any]) -> None:
    data, by = grouping.data, grouping.by
    count = work.remember(
        "group count",
        grouping,
        lambda: (
            labels_of(data, by).drop_nulls().n_unique() if isinstance(data, Table) else len(data)
        ),
    )
    if count > 2:
        found = work.remember(
            "manova", (grouping, options), lambda: engine.manova(data, by, **options)
        )
        ui.answer(found.summary, found.notes)
        ui.chart(charts.group_means(found.means, "z"), "group means")
        ui.table(found.tests, "manova", column_config=ui.formats(found.tests))
        ui.download(found.means, "group_means", "Download the means")
        return
    top = st.container()
    with st.expander("Test against a stated difference, or assume equal covariances"):
        options = options | {
            "pooled": choices.toggle("The groups have one covariance", "pooled"),
            "difference": _typed(
                "second less first", options["stations"] or grouping.table.stations, 0.0
            ),
        }
    stated = {name: value for name, value in options["difference"].items() if value}
    options["difference"] = stated or 0.0
    with top:
        shown(
            work.remember(
                "test", (grouping, options), lambda: engine.compare_groups(data, by, **options)
            )
        )


def profiles(work: Work, grouping: Grouping, options: dict[str, Any]) -> None:
    found = work.remember(
        "profiles",
        (grouping, options),
        lambda: engine.compare_profiles(grouping.data, grouping.by, **options),
    )
    ui.answer(found.summary, found.notes)
    ui.chart(charts.group_means(found.means), "profiles")
    ui.table(found.tests, "profile_tests", column_config=ui.formats(found.tests))
    ui.download(found.means, "profiles", "Download the means")


def relation(work: Work, table: Table, options: dict[str, Any]) -> None:
    names = (options["stations"] or table.stations[:2])[:_MOST_TERMS]
    ui.say(
        "Each row is a relation among the means: a coefficient per station, and what their sum "
        "should equal. Choose the stations above.",
        "muted",
    )
    start = {f"c{j}": [(1.0, -1.0, 0.0)[min(j, 2)]] for j in range(len(names))} | {"equals": [0.0]}
    edited = choices.grid(
        pl.DataFrame(start),
        "relation",
        names,
        num_rows="dynamic",
        column_config={
            f"c{j}": st.column_config.NumberColumn(name) for j, name in enumerate(names)
        },
    ).fill_null(0)
    matrix, values = [list(row[:-1]) for row in edited.rows()], edited["equals"].to_list()
    options = options | {"stations": names}
    shown(
        work.remember(
            "test",
            (table, matrix, values, options),
            lambda: engine.linear_hypothesis(table, matrix, values, **options),
        )
    )


def shown(test: MeanTest, *, narrow: bool = False) -> None:
    ui.answer(test.summary, test.notes)
    names = test.intervals.sort((pl.col("weight") * pl.col("error")).abs(), descending=True)[
        "name"
    ].to_list()
    left, right = (
        st.columns([6, 5], gap="medium") if len(names) > 1 and not narrow else (st.container(),) * 2
    )
    with left:
        ui.chart(charts.forest(test), "forest")
    if len(names) > 1:
        with right:
            a, b = st.columns(2)
            with a:
                across = choices.one("Across", names, "ellipse across")
            with b:
                up = choices.one("Up", [name for name in names if name != across], "ellipse up")
            ui.chart(charts.confidence_ellipse(test, across, up), "ellipse")
    ui.say(
        f"T² = {test.t2:,.4g}; F = {test.f:,.4g} on {test.df1} and {test.df2:,.4g} degrees of "
        "freedom; "
        f"p = {test.p_value:.3g}. The weights give the combination that is furthest off.",
        "muted",
    )
    ui.table(test.intervals, "intervals", column_config=ui.formats(test.intervals))


def _typed(what: str, stations: list[str], usual: float | None) -> dict[str, float]:
    """A number per station, from a table to type in."""
    start = pl.DataFrame({"station": stations}).with_columns(pl.lit(usual, pl.Float64).alias(what))
    edited = choices.grid(
        start, what, stations, hide_index=True, disabled=["station"], placeholder=""
    )
    return dict(edited.fill_nan(None).drop_nulls().iter_rows())
