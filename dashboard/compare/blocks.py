"""Are these stations tied to those?"""

from functools import partial
from typing import Any

import polars as pl
import streamlit as st

import engine
from dashboard import ui
from dashboard.widgets import choices
from dashboard.work import Work
from engine import Table
from engine.figures.comparisons import variates_plot
from engine.figures.components import loading_map


def section(work: Work, table: Table, options: dict[str, Any]) -> None:
    left, right = st.columns(2)
    with left:
        first = choices.several("These stations", table.stations, "these stations")
    with right:
        second = choices.several("Those stations", table.stations, "those stations")
    if not (first and second):
        ui.say("Choose a station or more on each side.", "lead")
        return
    found = work.remember(
        "blocks",
        (table, first, second, options),
        lambda: engine.relate_blocks(table, first, second, **options),
    )
    ui.answer(found.summary, found.notes)
    left, right = st.columns(2, gap="medium")
    with left:
        st.caption("The closest pair of combinations")
        ui.chart(variates_plot(found), "variates")
    with right:
        st.caption("Each station's correlation with its side's combination")
        ui.chart(loading_map(found.loadings.drop("block")[:, :5]), "block loadings")
    pairs = pl.DataFrame(
        {"canonical correlation": found.correlations, "greatest covariance": found.covariances}
    )
    tables = {
        "Tests": found.tests,
        "Pairs": pairs.with_row_index("pair", 1),
        "Canonical weights": found.weights,
        "Directions of greatest covariance": found.directions,
    }

    def drawn(name: str) -> None:
        ui.table(
            tables[name], name.lower().replace(" ", "_"), column_config=ui.formats(tables[name])
        )

    choices.tabs("block tabs", {name: partial(drawn, name) for name in tables})
