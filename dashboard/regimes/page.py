"""Regimes: where classes of rows differ, whether or not anything names them."""

from functools import partial

import polars as pl
import streamlit as st

import engine
from dashboard import ui
from dashboard.regimes import modes, projections
from dashboard.studies import heading
from dashboard.widgets import choices, groups
from engine.analysis import METRICS

SEARCH = "Find them for me"

work = heading.draw("Regimes")
bar = st.container(horizontal=True, vertical_alignment="bottom", gap="medium")
with bar:
    way = choices.switch(
        "Classes come from", [SEARCH, groups.LABEL, groups.STRETCHES, groups.FILES], "regimes way"
    )
if way == SEARCH:
    modes.section(work, bar)
    st.stop()

grouping = groups.chosen(work, way, "classes", ("normal", "Fault 1"), bar)
with bar.popover("Weights and metric", type="tertiary", icon=":material/tune:"):
    columns = (
        [] if grouping.by is None else [*grouping.table.labels.columns, *grouping.table.stations]
    )
    options = {
        "weights": choices.one_or_none(
            "Row weights from", columns, "regime weights", placeholder="All alike"
        ),
        "metric": choices.one(
            "Metric of the inertia", METRICS, "regime metric", format_func=str.capitalize
        ),
        "stations": work.watched(grouping.table) if grouping.by else None,
    }
found = work.remember(
    "discriminant",
    (grouping, options),
    lambda: engine.discriminate(grouping.data, grouping.by, **options),
)
ui.answer(found.summary, found.notes)
projections.side_by_side(found.projection, found.principal, found.classes)


def powers() -> None:
    for place, (name, value) in zip(st.columns(3), found.inertia.items(), strict=True):
        place.metric(f"{name.capitalize()} inertia", f"{value:,.4g}", border=True)
    ui.say("An axis's power is the share of its variance that lies between the classes.", "muted")
    table = pl.DataFrame({"axis": found.projection.axes, "power": found.powers})
    ui.table(table, "powers", column_config=ui.formats(table, "power"))
    axes = pl.DataFrame(
        {"station": found.stations, **dict(zip(table["axis"], found.axes.T, strict=True))}
    )
    ui.download(axes, "axes", "Download the axes")


choices.tabs(
    "regime tabs",
    {
        "Stations": partial(projections.stations, found.projection),
        "Power and inertia": powers,
        "Centres": partial(projections.centres, found.projection),
    },
)
