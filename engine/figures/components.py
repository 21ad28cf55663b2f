"""The pictures of a principal component analysis."""

from typing import Any, Literal

import numpy as np
import plotly.graph_objects as go
import polars as pl

from engine.analysis.components.principal import Components
from engine.figures import style
from engine.figures.scatter import cloud, cut_offs, ellipse, some_of

_HEIGHT = 480
_MOST_BARS, _MOST_ARROWS, _MOST_STATIONS = 25, 20, 40


def scree(found: Components, k: int) -> go.Figure:
    shares = found.shares().head(max(_MOST_BARS, k))
    x = np.arange(1, shares.height + 1)
    traces = [
        go.Bar(
            x=x,
            y=shares["share"].to_numpy(),
            name="Share of variance",
            marker_color=[style.BLUE if i <= k else style.GREY for i in x],
        ),
        *(
            go.Scatter(
                x=x,
                y=shares[column].to_numpy(),
                name=name,
                mode="lines+markers",
                line=style.line(colour),
            )
            for column, name, colour in (
                ("of_readings", "Readings reproduced", style.ORANGE),
                ("of_covariance", "Covariance reproduced", style.GREEN),
            )
        ),
    ]
    return style.figure(
        380,
        traces,
        xaxis={"title": "Component", "dtick": 1 + len(x) // 16},
        yaxis={"tickformat": ".0%", "range": [0, 1.03]},
    )


def loading_map(table: pl.DataFrame) -> go.Figure:
    """Stations by components or factors; with many stations, the heaviest."""
    values = table.drop("station", "uniqueness", strict=False)
    at = np.sort(np.argsort(-np.abs(values.to_numpy()).max(axis=1))[:_MOST_STATIONS])
    z = values.to_numpy()[at]
    heat = go.Heatmap(
        z=z,
        zmid=0,
        colorscale=style.LABELLED,
        showscale=False,
        xgap=2,
        ygap=2,
        hovertemplate="%{y}, %{x}: %{z:.3f}<extra></extra>",
    )
    labels = [style.cell_labels(np.char.mod("%.2f", z).tolist())] if values.width <= 12 else []
    return style.figure(
        max(220, 60 + 24 * len(at)),
        [heat, *labels],
        xaxis=style.cell_axis(values.columns) | {"side": "top"},
        yaxis=style.cell_axis(table["station"].gather(at), down=True),
    )


def correlation_circle(found: Components, a: int, b: int) -> go.Figure:
    traces = [ellipse(1, 1), *_arrows(found.correlations(max(a, b)), a, b, 1.0)]
    figure = _plane(found, a, b, traces)
    return figure.update_layout(xaxis_range=[-1.25, 1.25], yaxis_range=[-1.15, 1.15])


def biplot(
    found: Components, a: int, b: int, scaling: Literal["distance", "correlation"]
) -> go.Figure:
    """The arrows are all stretched by one factor, to span the cloud."""
    rows, arrows = found.biplot(max(a, b), scaling)
    names = [f"PC{a}", f"PC{b}"]
    reach = np.quantile(np.hypot(*rows.filter(~pl.col("outlier"))[names].to_numpy().T), 0.98)
    stretch = reach / max(np.hypot(*arrows[names].to_numpy().T).max(), 1e-300)
    points = [trace.update(marker_opacity=0.3) for trace in _rows(rows, a, b)]
    return _fitted_to(
        _plane(found, a, b, [*points, *_arrows(arrows, a, b, stretch)]), rows, names, [reach, reach]
    )


def score_plot(found: Components, a: int, b: int) -> go.Figure:
    scores, radii = found.scores(max(a, b)), found.radii([a, b])
    figure = _plane(found, a, b, [*_rows(scores, a, b), ellipse(radii[0], radii[1], "95% of rows")])
    return _fitted_to(figure, scores, [f"PC{a}", f"PC{b}"], radii.tolist())


def score_space(found: Components) -> go.Figure:
    """The first three components, in the ellipsoid that holds 95% of rows."""
    names, radii = ["PC1", "PC2", "PC3"], found.radii([1, 2, 3])
    scores = some_of(found.scores(3).filter(~pl.col("outlier")), names)
    around, down = np.meshgrid(np.linspace(0, 2 * np.pi, 40), np.linspace(0, np.pi, 20))
    sphere = np.array([np.cos(around) * np.sin(down), np.sin(around) * np.sin(down), np.cos(down)])
    shell = dict(zip("xyz", sphere * radii[:, None, None], strict=True))
    traces = [
        go.Scatter3d(
            **{axis: scores[name].to_numpy() for axis, name in zip("xyz", names, strict=True)},
            customdata=scores["row"].to_list(),
            mode="markers",
            marker={"color": style.BLUE, "size": 2.5},
            hovertemplate="Row %{customdata:,}<extra></extra>",
        ),
        go.Surface(
            **shell,
            opacity=0.15,
            colorscale=[[0, style.GREY], [1, style.GREY]],
            showscale=False,
            hoverinfo="skip",
        ),
    ]
    scene = {
        f"{axis}axis": {"title": _title(found, i + 1), "gridcolor": style.GREY, "zeroline": False}
        for i, axis in enumerate("xyz")
    }
    return style.figure(
        _HEIGHT + 60,
        traces,
        scene=scene | {"aspectmode": "cube", "camera": {"eye": {"x": 1.3, "y": -1.6, "z": 0.7}}},
        showlegend=False,
    )


def outlier_map(found: Components, k: int) -> go.Figure:
    table, within, away = found.outlier_map(k)
    return style.figure(
        _HEIGHT - 60,
        cloud(table, "score_distance", "orthogonal_distance", "kind"),
        xaxis={"title": "Distance within the components", "rangemode": "tozero"},
        yaxis={"title": "Distance away from them", "rangemode": "tozero"},
        shapes=cut_offs(within, away),
    )


def quality_bars(found: Components, k: int) -> go.Figure:
    """With many stations, those that are reproduced worst."""
    worst = found.quality(k).sort("reproduced").head(_MOST_STATIONS)
    bar = go.Bar(
        x=worst["reproduced"].to_numpy(),
        orientation="h",
        marker_color=style.BLUE,
        hovertemplate="%{y}: %{x:.1%}<extra></extra>",
    )
    y = style.listed_axis(worst["station"])
    x = {"title": "Variance reproduced", "tickformat": ".0%", "range": [0, 1]}
    return style.figure(max(220, 80 + 22 * worst.height), [bar], xaxis=x, yaxis=y)


def _title(found: Components, i: int) -> str:
    return f"PC{i} ({found.variances[i - 1] / found.total_variance:.0%})"


def _plane(found: Components, a: int, b: int, traces: list[Any]) -> go.Figure:
    lines = {"zeroline": True, "zerolinecolor": style.EVENT, "showgrid": False}
    y = lines | {"title": _title(found, b), "scaleanchor": "x"}
    return style.figure(_HEIGHT, traces, xaxis=lines | {"title": _title(found, a)}, yaxis=y)


def _fitted_to(
    figure: go.Figure, rows: pl.DataFrame, names: list[str], least: list[float]
) -> go.Figure:
    """The axes follow the rows in the fit; one huge outlier would shrink them to a dot."""
    inside, everything = (
        np.abs(r[names].to_numpy()).max(axis=0) for r in (rows.filter(~pl.col("outlier")), rows)
    )
    reach = np.maximum(inside, least)
    x, y = 1.15 * np.maximum(reach, np.where(everything < 3 * reach, everything, 0.0))
    return figure.update_layout(xaxis_range=[-x, x], yaxis_range=[-y, y])


def _rows(scores: pl.DataFrame, a: int, b: int) -> list[go.Scatter]:
    kind = pl.when("outlier").then(pl.lit("left out")).otherwise(pl.lit("regular"))
    return cloud(scores.with_columns(kind=kind), f"PC{a}", f"PC{b}", "kind")


def _arrows(table: pl.DataFrame, a: int, b: int, stretch: float) -> list[go.Scatter]:
    """The longest have a line and a name; the others are dots."""
    x, y = (stretch * table[f"PC{i}"].to_numpy() for i in (a, b))
    longest = np.argsort(-np.hypot(x, y))[:_MOST_ARROWS]
    names = [style.text(name, 22) for name in table["station"]]
    spokes = np.array([0.0, 1.0, np.nan])
    return [
        go.Scatter(
            x=np.outer(x[longest], spokes).ravel(),
            y=np.outer(y[longest], spokes).ravel(),
            mode="lines",
            line=style.line(style.ORANGE),
            hoverinfo="skip",
            showlegend=False,
        ),
        go.Scatter(
            x=x,
            y=y,
            mode="markers",
            hovertext=names,
            hoverinfo="text",
            marker={"color": style.ORANGE, "size": 6},
            showlegend=False,
        ),
        go.Scatter(
            x=1.03 * x[longest],
            y=_apart(x[longest], y[longest]),
            mode="text",
            text=[names[j] for j in longest],
            textposition=np.where(x[longest] < 0, "middle left", "middle right").tolist(),
            hoverinfo="skip",
            showlegend=False,
        ),
    ]


def _apart(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Heights for labels, moved up or down just enough that neighbours do not overlap."""
    reach, placed = np.hypot(x, y).max(), y.copy()
    for _ in range(60):
        rise = (
            placed[:, None]
            - placed
            + 1e-9 * reach * np.subtract.outer(range(len(y)), range(len(y)))
        )
        near = (np.abs(x[:, None] - x) < 0.5 * reach) & (np.sign(x[:, None]) == np.sign(x))
        placed += (near * np.sign(rise) * np.maximum(0.085 * reach - np.abs(rise), 0)).sum(
            axis=1
        ) / 3
    return placed
