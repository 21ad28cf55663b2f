"""Components: the few directions in which the stations really move."""

import math
from typing import Any, Literal

import streamlit as st

import engine
from dashboard import ui
from dashboard.widgets import choices, intake
from engine import words
from engine.analysis import BIPLOTS
from engine.figures import components as charts


def choice(label: str, options: list[str], hint: str | None = None) -> str | None:
    return choices.switch(label, options, f"pca {label}", hint)


work = intake.with_data("Components")
table = intake.needed_table(work)
bar = st.container(horizontal=True, vertical_alignment="bottom", gap="medium")
with bar:
    scale = (
        choice("Matrix", ["Correlation", "Covariance"], "Covariance suits stations with one unit.")
        == "Correlation"
    )
    robust = (
        choice("Estimate", ["Classical", "Robust"], "Robust leaves outliers out of the fit.")
        == "Robust"
    )
    has_reference = not (work.shown.number or work.loaded)
    whole = not has_reference or choice("Rows", ["Whole file", "Reference"]) == "Whole file"
reference = None if whole else work.own_study().reference
excluded = () if work.shown.number else work.spec.exclude_rows  # they are rows of the first file
options: dict[str, Any] = {
    "scale": scale,
    "robust": robust,
    "stations": work.watched(table),
    "rows": (reference.first, reference.last) if reference else None,
    "exclude_rows": excluded + (reference.skipped if reference else ()),
}
found = work.remember("components", (table, options), lambda: engine.components(table, **options))
rank = len(found.variances)
with bar:
    k = choices.number("Components", 1, rank, found.suggested, "pca components", width=130)
kept = found.shares().row(k - 1, named=True)
ui.say(
    f"With {k} of {words.count(rank, 'component')}, {kept['of_readings']:.1%} of the variance in "
    f"the readings is reproduced, and {kept['of_covariance']:.1%} of the "
    f"{'correlation' if scale else 'covariance'} matrix.",
    "lead",
)
ui.say(" ".join([f"Cross-validation suggests {found.suggested}.", *found.notes]), "muted")


def plane() -> tuple[int, int]:
    if rank < 2:
        raise engine.StationwatchError("This picture needs two components, and there is one.")
    with st.container(horizontal=True):
        across = choices.number("Component across", 1, rank, 1, "pca across", width=150)
        others = [i for i in range(1, min(rank, 50) + 1) if i != across]
        return across, choices.one("Component up", others, "pca up", width=150)


def variance() -> None:
    ui.chart(charts.scree(found, k), "scree")
    log = found.log_generalized_variance
    left, right = st.columns(2)
    left.metric("Total variance (the trace)", f"{found.total_variance:,.6g}", border=True)
    determinant = (
        f"{math.exp(log):.4g}" if abs(log) < 700 or log == -math.inf else f"exp({log:.1f})"
    )
    right.metric("Generalized variance (the determinant)", determinant, border=True)
    ui.table(found.shares(), "variances")


def loadings() -> None:
    ui.say("Each component is the sum of the stations with these weights.", "muted")
    ui.chart(charts.loading_map(found.loading_table(k)), "loadings")
    ui.download(found.loading_table(k), "loadings")


def correlations() -> None:
    ui.say("A station near the circle is described well by these two components.", "muted")
    ui.chart(charts.correlation_circle(found, *plane()), "circle")
    ui.table(found.correlations(k), "correlations")


def biplot() -> None:
    scaling: Literal["distance", "correlation"] = "distance"
    if choice("Preserve", ["Distances", "Correlations"]) == "Correlations":
        scaling = "correlation"
    ui.say(f"{BIPLOTS[scaling]} All arrows are stretched alike to fit.", "muted")
    ui.chart(charts.biplot(found, *plane(), scaling), "biplot")


def scores() -> None:
    solid = rank > 2 and choice("View", ["2-D", "3-D"]) == "3-D"
    ui.chart(charts.score_space(found) if solid else charts.score_plot(found, *plane()), "scores")
    ui.download(lambda: found.scores(k), "component_scores")


def outliers() -> None:
    ui.say(
        "Rows to the right are extreme but follow the pattern; rows at the top break it. "
        "The lines hold 97.5% of rows each.",
        "muted",
    )
    ui.chart(charts.outlier_map(found, k), "outliers")
    ui.download(lambda: found.outlier_map(k)[0], "outlier_map")


def reproduction() -> None:
    ui.chart(charts.quality_bars(found, k), "quality")
    ui.table(found.quality(k), "quality")
    ui.download(
        lambda: found.reconstruction(k),
        "reconstruction",
        f"Download the readings as {words.count(k, 'component')} give them",
    )


def factors() -> None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        most = max(1, min(found.most_factors, 30))
        count = choices.number("Factors", 1, most, min(k, most), "pca factors", width=130)
        rotate = choice("Rotation", ["Varimax", "None"]) == "Varimax"
    result = work.remember(
        "factors", (found, count, rotate), lambda: found.factors(count, rotate=rotate)
    )
    ui.say(result.summary)
    ui.chart(charts.loading_map(result.loadings), "factors")
    ui.table(result.loadings, "factors")


sections = (variance, loadings, correlations, biplot, scores, outliers, reproduction, factors)
choices.tabs("component tabs", {draw.__name__.capitalize(): draw for draw in sections})
