"""The pictures of the tests of means and of independence."""

from typing import Any

import numpy as np
import plotly.graph_objects as go
import polars as pl

from engine.analysis.compare.blocks import Blocks
from engine.analysis.compare.means import MeanTest
from engine.figures import style
from engine.figures.scatter import some_of

_MOST_STATIONS = 30


def forest(test: MeanTest) -> go.Figure:
    """Each interval in standard errors from its target, so that stations of any unit line up."""
    z = (pl.col("estimate") - pl.col("target")) / pl.col("error")
    table = test.intervals.with_columns(z=z).filter(
        z.abs().rank("ordinal", descending=True) <= _MOST_STATIONS
    )
    y, at, traces = np.arange(table.height), table["z"].to_numpy(), []
    for prefix, name, width, colour in (
        ("", "Simultaneous", 2, style.GREY),
        ("bonferroni_", "Bonferroni", 7, style.BLUE),
    ):
        half = ((table[f"{prefix}high"] - table["estimate"]) / table["error"]).to_numpy()
        ends = np.column_stack([at - half, at + half, np.full(len(y), np.nan)]).ravel()
        look = {"line": style.line(colour, width), "hoverinfo": "skip"}
        traces.append(
            go.Scatter(
                x=ends,
                y=np.repeat(y, 3),
                name=f"{name} ({1 - test.alpha:.0%})",
                mode="lines",
                **look,
            )
        )
    traces.append(
        go.Scatter(
            x=at,
            y=y,
            name="Estimate",
            mode="markers",
            marker={"color": style.ORANGE, "size": 10},
            customdata=table["estimate", "bonferroni_low", "bonferroni_high", "target"].to_numpy(),
            hovertemplate="%{customdata[0]:.5~g} (%{customdata[1]:.5~g} to %{customdata[2]:.5~g})"
            "<br>against %{customdata[3]:.5~g}<extra></extra>",
        )
    )
    figure = style.figure(
        max(220, 110 + 26 * len(y)),
        traces,
        xaxis={
            "title": "Standard errors from the stated value",
            "zeroline": False,
            "rangemode": "tozero",
        },
        yaxis=style.listed_axis(table["name"]),
    )
    return figure.add_vline(0, line=style.line(style.GREY, 1.2, "dash"))


def confidence_ellipse(test: MeanTest, across: str, up: str) -> go.Figure:
    x, y = test.ellipse(across, up)
    a, b = (
        test.intervals.row(by_predicate=pl.col("name") == name, named=True) for name in (across, up)
    )
    region: dict[str, Any] = {
        "fill": "toself",
        "fillcolor": style.tint(style.BLUE, 0.2),
        "hoverinfo": "skip",
    }
    traces = [
        go.Scatter(
            x=x,
            y=y,
            name=f"{1 - test.alpha:.0%} region",
            mode="lines",
            line=style.line(style.BLUE),
            **region,
        ),
        *(
            go.Scatter(x=[a[column]], y=[b[column]], name=name, mode="markers", marker=marker)
            for column, name, marker in (
                ("estimate", "Estimate", {"color": style.ORANGE, "size": 10}),
                ("target", "Stated", {"color": style.GREEN, "size": 12, "symbol": "x"}),
            )
        ),
    ]
    axes = {
        f"{axis}axis": {"title": style.text(name), "zeroline": False}
        for axis, name in (("x", across), ("y", up))
    }
    return style.figure(340, traces, **axes)


def group_means(means: pl.DataFrame, column: str = "mean") -> go.Figure:
    """A line per group along the stations: of the means with two standard errors, or of their z."""
    stations = means["station"].unique(maintain_order=True)
    if column == "z":
        far = means.group_by("station").agg(pl.col("z").abs().max()).top_k(_MOST_STATIONS, by="z")
        stations = stations.filter(stations.is_in(far["station"].implode()))
    traces = []
    for k, own in enumerate(
        means.filter(pl.col("station").is_in(stations.implode())).partition_by("group")
    ):
        bars = {"array": 2 * own["error"].to_numpy(), "thickness": 1, "width": 3}
        traces.append(
            go.Scatter(
                y=own[column].to_numpy(),
                name=style.text(own["group"][0], 24),
                mode="markers" if column == "z" else "lines+markers",
                marker={
                    "color": style.colour(k),
                    "symbol": style.symbol(k),
                    "size": 9 if own.height < 40 else 3,
                },
                line=style.line(style.colour(k)),
                error_y=bars if column == "mean" and own.height < 100 else None,
            )
        )
    across, step = style.named_axis(stations, 18), -(-len(stations) // 40)
    across |= {"tickvals": across["tickvals"][::step], "ticktext": across["ticktext"][::step]}
    title = "Standard errors from the overall mean" if column == "z" else "Mean"
    return style.figure(
        380,
        traces,
        xaxis=across | {"showgrid": False, "zeroline": False},
        yaxis={"title": title, "zeroline": column == "z"},
    )


def variates_plot(blocks: Blocks) -> go.Figure:
    shown = some_of(blocks.variates, ["first", "second"])
    marker = {"color": style.BLUE, "size": 4.5, "opacity": 0.55}
    trace = go.Scatter(
        x=shown["first"].to_numpy(),
        y=shown["second"].to_numpy(),
        mode="markers",
        marker=marker,
        hoverinfo="skip",
    )
    return style.figure(
        380,
        [trace],
        xaxis={"title": "These stations, combined", "zeroline": False},
        yaxis={"title": "Those stations, combined", "zeroline": False},
    )
