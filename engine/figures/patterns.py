"""The pictures of association rules and of correspondence analysis."""

import numpy as np
import plotly.graph_objects as go
import polars as pl

from engine.analysis.patterns.correspondence import Correspondence
from engine.analysis.patterns.rules import AssociationRules
from engine.figures import style

_MOST_RULES, _MOST_NAMES, _MOST_CELLS = 12, 25, 30


def rule_bars(rules: AssociationRules) -> go.Figure:
    """The clearest rules: how often the consequence follows, beside how often it occurs at all."""
    top = rules.table.head(_MOST_RULES)
    names = [f"{' + '.join(given)} → {then}" for given, then in top["if", "then"].rows()]
    confidence = top["confidence"].to_numpy()
    traces = [
        go.Bar(
            x=np.where(top["beyond_chance"].to_numpy() == clear, confidence, np.nan),
            name=name,
            orientation="h",
            marker_color=colour,
            hovertemplate="%{x:.0%}<extra></extra>",
        )
        for clear, name, colour in (
            (True, "Beyond chance", style.BLUE),
            (False, "Could be chance", style.GREY),
        )
        if clear in top["beyond_chance"]
    ]
    usual = {"color": style.ORANGE, "symbol": "diamond", "size": 10}
    traces.append(
        go.Scatter(
            x=confidence / top["lift"].to_numpy(),
            y=np.arange(top.height),
            name="In all records",
            mode="markers",
            marker=usual,
            hovertemplate="%{x:.0%}<extra></extra>",
        )
    )
    return style.figure(
        max(200, 100 + 28 * top.height),
        traces,
        barmode="overlay",
        xaxis={
            "title": "How often the right side comes with the left",
            "tickformat": ".0%",
            "range": [0, 1],
        },
        yaxis=style.listed_axis(names, 60),
    )


def correspondence_map(found: Correspondence, titles: tuple[str, str]) -> go.Figure:
    """With a single axis, the two sets lie on two lines."""
    shares, traces = found.inertias / max(found.inertias.sum(), 1e-300), []
    for k, (points, title) in enumerate(zip((found.rows, found.columns), titles, strict=True)):
        names = [style.text(name, 22) for name in points["name"]]
        named = points["Contribution 1"].rank("ordinal", descending=True) <= _MOST_NAMES
        traces.append(
            go.Scatter(
                x=points["Axis 1"].to_numpy(),
                y=points["Axis 2"].to_numpy()
                if "Axis 2" in points
                else np.full(points.height, 0.5 - k),
                name=style.text(title),
                mode="markers+text",
                text=[name * show for name, show in zip(names, named, strict=True)],
                textposition=("top center", "bottom center")[k],
                textfont={"color": style.colour(k)},
                hovertext=names,
                hoverinfo="text",
                cliponaxis=False,
                marker={
                    "color": style.colour(k),
                    "symbol": style.symbol(k),
                    "size": 7 + 16 * np.sqrt(points["mass"].to_numpy()),
                },
            )
        )
    lines = {"zeroline": True, "zerolinecolor": style.EVENT, "showgrid": False}
    up = {"visible": False, "range": [-1.5, 1.5]}
    if len(shares) > 1:
        up = lines | {"title": f"Axis 2 ({shares[1]:.0%} of the inertia)", "scaleanchor": "x"}
    return style.figure(
        440 if len(shares) > 1 else 260,
        traces,
        xaxis=lines | {"title": f"Axis 1 ({shares[0]:.0%} of the inertia)"},
        yaxis=up,
    )


def cell_map(found: Correspondence) -> go.Figure:
    """Counts, coloured by how far they are from chance; of the heaviest categories."""
    rows, columns = (
        p.top_k(_MOST_CELLS, by="mass")["name"].implode() for p in (found.rows, found.columns)
    )
    cells = found.cells.filter(pl.col("row").is_in(rows), pl.col("column").is_in(columns))
    down, across = (cells[name].unique(maintain_order=True) for name in ("row", "column"))
    z, counts = (cells[name].to_numpy().reshape(len(down), -1) for name in ("z", "count"))
    heat = go.Heatmap(
        z=z,
        text=counts,
        colorscale=style.LABELLED,
        zmin=-5,
        zmax=5,
        colorbar={"title": "z", "thickness": 8, "outlinewidth": 0},
        xgap=2,
        ygap=2,
        hovertemplate="%{y}, %{x}: %{text:,} (z = %{z:+.1f})<extra></extra>",
    )
    labels = style.cell_labels([[f"{n:,.10g}" for n in row] for row in counts.tolist()])
    return style.figure(
        max(220, 90 + 26 * len(down)),
        [heat, labels] if len(across) <= 16 else [heat],
        xaxis=style.cell_axis(across, 18) | {"side": "top"},
        yaxis=style.cell_axis(down, down=True),
    )
