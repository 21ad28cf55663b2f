"""Classes along their discriminant axes, beside what principal components make of them."""

import streamlit as st

from dashboard import ui
from dashboard.widgets import choices
from engine.analysis import Projection
from engine.figures.classes import projection_plot
from engine.figures.components import loading_map


def side_by_side(found: Projection, principal: Projection, classes: list[str]) -> None:
    across, up = [*found.axes, None, None][:2]
    if len(found.axes) > 2:
        with st.container(horizontal=True):
            across = choices.one("Across", found.axes, "axis across", width=150)
            up = choices.one("Up", [a for a in found.axes if a != across], "axis up", width=150)
    first, second = [*principal.axes, None][:2]
    views = [("As principal components see them", "principal", principal, first, second)]
    if across:
        views.insert(0, ("Where they differ most", "axes", found, across, up))
    for place, (title, key, view, a, b) in zip(st.columns(len(views)), views, strict=True):
        with place:
            st.caption(title)
            ui.chart(projection_plot(view, classes, str(a), b), key)


def stations(found: Projection) -> None:
    ui.say("Each station's correlation with each axis.", "muted")
    ui.chart(loading_map(found.correlations), "axis correlations")
    ui.download(found.correlations, "axis_correlations")


def centres(found: Projection) -> None:
    ui.table(found.centers, "centres", column_config=ui.formats(found.centers))
    ui.download(found.scores, "axis_scores", "Download each row's scores")
