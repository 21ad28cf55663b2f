"""The pictures that go with the checks of a reference."""

import plotly.graph_objects as go

from engine.analysis.diagnostics import Diagnostic
from engine.figures import style
from engine.figures.scatter import cloud, cut_offs

_HEIGHT = 380


def distance_plot(check: Diagnostic) -> go.Figure:
    """Classical against robust distances; rows at the upper left were masked."""
    wide = bool((check.table["robust"] > 12 * check.limits[1]).any())
    return style.figure(
        _HEIGHT,
        cloud(check.table, "classical", "robust", "kind"),
        xaxis={"title": "Classical distance", "rangemode": "tozero"},
        yaxis={
            "title": "Robust distance",
            "rangemode": "tozero",
            "type": "log" if wide else "linear",
        },
        shapes=cut_offs(*check.limits),
        dragmode="select",
    )


def quantile_plot(check: Diagnostic) -> go.Figure:
    top = check.table["expected"].max()
    line = go.Scatter(
        x=[0, top],
        y=[0, top],
        mode="lines",
        name="Gaussian rows",
        line=style.line(style.GREY, dash="dash"),
    )
    return style.figure(
        _HEIGHT,
        [*cloud(check.table, "expected", "observed"), line],
        xaxis={"title": "Expected T²"},
        yaxis={"title": "Observed T²"},
        showlegend=True,
    )


def autocorrelation_plot(check: Diagnostic) -> go.Figure:
    lags, (bound,) = check.table["lag"].to_numpy(), check.limits
    bars = [
        go.Bar(x=lags, y=check.table[column].to_numpy(), name=name, marker_color=colour)
        for column, name, colour in (
            ("highest", "Highest station", style.SKY),
            ("median", "Median station", style.BLUE),
        )
    ]
    figure = style.figure(
        _HEIGHT,
        bars,
        barmode="overlay",
        xaxis={"title": "Rows apart"},
        yaxis={"title": "Autocorrelation", "range": [-0.5, 1]},
    )
    return figure.add_hrect(
        -bound, bound, fillcolor=style.EVENT, line_width=0, name="Chance", showlegend=True
    )
