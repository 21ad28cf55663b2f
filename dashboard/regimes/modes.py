"""Operating modes that no column names."""

from functools import partial
from typing import Any

import polars as pl
import streamlit as st

import engine
from dashboard import places, ui
from dashboard.regimes import projections
from dashboard.studies import editing
from dashboard.widgets import choices, intake
from dashboard.work import Work
from engine import Regimes
from engine.figures.classes import over_time
from engine.figures.timeline import Timeline

_METHODS = {
    "splitting": "Splitting",
    "pursuit": "Projection pursuit",
    "moments": "Third and fourth moments",
    "kmeans": "k-means",
    "ward": "Ward",
}
_DIAGNOSTICS = {"index": "index of the direction", "angle": "degrees from the directions before"}


def section(work: Work, bar: st.delta_generator.DeltaGenerator) -> None:
    intake.ask_for_data(work)
    intake.needed_table(work)
    table = work.as_read(work.shown)
    search = engine.find_subspace
    options: dict[str, Any] = {"stations": work.watched(table)}
    with bar:
        method = choices.one("Method", _METHODS, "modes", format_func=_METHODS.get, width=240)
        if method in ("kmeans", "ward"):
            search = engine.cluster  # type: ignore[assignment]
            options["count"] = choices.number(
                "Clusters", 2, 26, None, "clusters", placeholder="Automatic", width=150
            )
        elif method == "pursuit":
            hint = "At 0 the index is the negentropy."
            options["beta"] = choices.number(
                "β", 0.0, 2.0, 0.0, "beta", step=0.25, help=hint, width=150
            )
    found = work.remember(
        "modes", (table, method, options), lambda: search(table, method, **options), "Searching"
    )
    classes = work.remember("mode names", found, lambda: sorted(found.labels.drop_nulls().unique()))
    ui.answer(found.summary, found.notes)
    if len(classes) > 1:
        _uses(work, found)
        figure = work.remember(
            "modes in time", found, lambda: over_time(found.labels, classes, Timeline.of(table))
        )
        ui.chart(figure, "over time")
    projections.side_by_side(found.projection, found.principal, classes)
    if len(classes) > 1:
        tabs = {"Means": partial(_means, work, found)}
        if found.axes.size:
            tabs |= {
                "Stations": partial(projections.stations, found.projection),
                "Centres": partial(projections.centres, found.projection),
            }
        choices.tabs(
            "mode tabs",
            tabs | ({"The search": partial(_search, found)} if found.diagnostics else {}),
        )


def _uses(work: Work, found: Regimes) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        if not (work.shown.number or work.locked) and st.button(
            "One baseline per mode", type="primary", icon=":material/tune:"
        ):
            editing.keep_modes(work, work.shown, found.labelled().labels["mode"])
            if work.loaded:
                editing.unload(work)
            work.change(by="mode", recognise_modes=True, rows=None)
            st.switch_page(places.page("chart"))
        in_use = work.spec.by == "mode" and not work.shown.number  # new labels would refit
        if not (work.locked or in_use) and st.button("Use as labels", icon=":material/label:"):
            editing.keep_modes(work, work.shown, found.labelled().labels["mode"])
            st.toast("The label column 'mode' can now be chosen on every page.")
        ui.download(
            lambda: found.labelled().to_frame(), "modes", "Download the table with its modes"
        )


def _means(work: Work, found: Regimes) -> None:
    profile = work.remember("profile", found, found.profile)
    ui.table(profile, "mode_means", column_config=ui.formats(profile))


def _search(found: Regimes) -> None:
    table = pl.DataFrame({_DIAGNOSTICS[name]: values for name, values in found.diagnostics.items()})
    ui.table(table.with_row_index("step", 1), "search", column_config=ui.formats(table))
