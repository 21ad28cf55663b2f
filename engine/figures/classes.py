"""Pictures of rows in classes: along axes, over time, and as a classifier tells them apart."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import plotly.graph_objects as go
import polars as pl

from engine import words
from engine.analysis.classify.classifier import UNKNOWN, Classifier
from engine.analysis.regimes.projection import Projection
from engine.figures import style
from engine.figures.scatter import some_of
from engine.figures.timeline import Timeline

_HEIGHT = 420
_MOST_POINTS = 3_000
_BUCKETS = 500


def projection_plot(
    found: Projection, classes: Sequence[str], across: str, up: str | None
) -> go.Figure:
    """Each class with its centre and 95% ellipse; along one axis, as a strip per class."""
    traces, most = [], max(100, _MOST_POINTS // len(classes))
    for k, name in enumerate(classes):
        own = found.scores.filter(pl.col("class") == name)
        shown, colour = some_of(own, [across, up or across][: 1 + bool(up)], most), style.colour(k)
        jitter = k + np.random.default_rng(0).uniform(-0.3, 0.3, shown.height)
        shared: dict[str, Any] = {"name": style.text(name, 24), "legendgroup": str(k)}
        traces.append(
            go.Scatter(
                x=shown[across].to_numpy(),
                y=shown[up].to_numpy() if up else jitter,
                customdata=shown["row"].to_list(),
                mode="markers",
                marker={
                    "color": colour,
                    "symbol": style.symbol(k),
                    "opacity": 0.6,
                    "size": 8 if own.height < 40 else 4.5,
                },
                hovertemplate=f"{style.text(name)}<br>Row %{{customdata:,}}<extra></extra>",
                **shared,
            )
        )
        shared |= {"showlegend": False, "hoverinfo": "skip"}
        if up:
            x, y = found.ellipse(name, across, up)
            traces.append(go.Scatter(x=x, y=y, mode="lines", line=style.line(colour), **shared))
        mark = {
            "color": colour,
            "size": 13,
            "symbol": "cross",
            "line": {"color": "white", "width": 1.5},
        }
        center = {"x": [own[across].mean()], "y": [own[up].mean() if up else k]}
        traces.append(go.Scatter(**center, mode="markers", marker=mark, zorder=1, **shared))
    plain = {"zeroline": False, "showgrid": False}
    vertical = plain | {"title": up} if up else style.listed_axis(classes, 18)
    legend = bool(up) and len(classes) <= 12
    figure = style.figure(_HEIGHT, traces, xaxis=plain | {"title": across}, yaxis=vertical)
    return figure.update_layout(showlegend=legend, legend_itemsizing="constant")


def over_time(labels: pl.Series, classes: Sequence[str], timeline: Timeline) -> go.Figure:
    """A lane per class that occurs, as dark as its share of the rows at that time."""
    edges = np.unique(np.linspace(0, len(labels), _BUCKETS + 1).astype(int))
    x, seen = timeline.at(np.minimum(edges + 1, len(labels))), set(labels.unique())
    lanes = [(k, name) for k, name in enumerate(classes) if name in seen]
    traces = []
    for lane, (k, name) in enumerate(lanes):
        own = (labels == name).fill_null(False).to_numpy()
        share = np.add.reduceat(own, edges[:-1], dtype=np.int64) / np.diff(edges)
        colour = style.GREY if name == UNKNOWN else style.colour(k)
        traces.append(
            go.Heatmap(
                z=[np.where(share > 0, share.round(3), np.nan)],
                x=x,
                y=[lane - 0.4, lane + 0.4],
                zmin=0,
                zmax=1,
                colorscale=[[0, style.tint(colour, 0.3)], [1, colour]],
                showscale=False,
                hoverongaps=False,
                hovertemplate=f"{style.text(name)}: %{{z:.0%}}<br>%{{x}}<extra></extra>",
            )
        )
    return style.figure(
        max(130, 70 + 24 * len(lanes)),
        traces,
        xaxis=timeline.axis(1, len(labels)),
        yaxis=style.listed_axis(name for _, name in lanes),
    )


def confusion_map(counts: np.ndarray, classes: Sequence[str]) -> go.Figure:
    heat = go.Heatmap(
        z=counts / counts.sum(axis=1, keepdims=True),
        colorscale=[
            [at, style.tint(style.SKY, a)] for at, a in ((0, 0.04), (0.02, 0.14), (1, 0.55))
        ],
        zmin=0,
        zmax=1,
        showscale=False,
        xgap=2,
        ygap=2,
        hovertemplate="%{z:.1%} of %{y} is taken for %{x}<extra></extra>",
    )
    labels = style.cell_labels([[f"{n:,}" if n else "" for n in row] for row in counts.tolist()])
    return style.figure(
        max(300, 120 + 22 * len(classes)),
        [heat, labels] if len(classes) <= 25 else [heat],
        xaxis=style.cell_axis(classes, 16) | {"title": "Taken for"},
        yaxis=style.cell_axis(classes, 20, down=True) | {"title": "True class"},
    )


def tree_plot(classifier: Classifier) -> go.Figure:
    """From left to right; the upper branch is yes."""
    model, tree = classifier.model, classifier.model.tree
    assert tree
    places: dict[int, tuple[int, float]] = {}
    leaves: list[int] = []
    lines: list[tuple[float, float]] = []

    def place(node: int, depth: int) -> float:
        if tree.station[node] < 0:
            places[node] = depth, len(leaves)
            leaves.append(node)
        else:
            top, bottom = (place(child[node], depth + 1) for child in (tree.left, tree.right))
            places[node] = depth, (top + bottom) / 2
            lines.extend([(depth + 1, top), (depth, top), (depth, bottom), (depth + 1, bottom)])
            lines.append((np.nan, np.nan))
        return places[node][1]

    place(0, 0)
    notes, look = [], dict[str, Any]()
    for node, (x, y) in places.items():
        j, counts = tree.station[node], tree.counts[node]
        if j < 0:
            k = int(counts.argmax())
            name = style.text(classifier.classes[k], 18)
            text = f"<b>{name}</b> {counts[k] / counts.sum():.0%} of {counts.sum():,.0f}"
            look = {"bgcolor": style.tint(style.colour(k), 0.3), "xanchor": "left"}
        else:
            at = words.number(
                model.center[j] + tree.threshold[node] * model.scale[j], model.scale[j]
            )
            text = f"{style.text(classifier.stations[j], 18)} ≤ {at}"
            look = {"bgcolor": "#e9edf1", "font": {"color": "#1b2530", "size": 11}}
        notes.append({"x": x, "y": y, "text": text, "showarrow": False, "borderpad": 2} | look)
    across, down = np.array(lines).reshape(-1, 2).T
    trace = go.Scatter(
        x=across, y=down, mode="lines", line=style.line(style.GREY), hoverinfo="skip"
    )
    deepest = max(x for x, _ in places.values())
    return style.figure(
        max(200, 40 + 44 * len(leaves)),
        [trace],
        annotations=notes,
        xaxis={"visible": False, "range": [-0.1 * deepest - 0.3, 1.2 * deepest + 0.5]},
        yaxis={"visible": False, "range": [len(leaves) - 0.5, -0.5]},
    )
