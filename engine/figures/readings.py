"""Pictures of a table before any judgement: its traces and its gaps."""

from collections.abc import Mapping

import numpy as np
import plotly.graph_objects as go
import polars as pl

from engine.figures import style
from engine.figures.timeline import Timeline, extremes
from engine.reading import Table
from engine.stats.arrays import Floats

_MOST_GAPPY = 50
_MOST_TRACES = 8


def small_traces(table: Table, points: int = 100) -> pl.Series:
    """A short list per station for a sparkline: means over time, and its two extremes."""
    traces = []
    for column in table.values:
        y = column.to_numpy()
        y = y[~np.isnan(y)] if column.has_nulls() else y
        if len(y) > points:
            edges = np.linspace(0, len(y), points + 1).astype(int)
            means, peaks = np.add.reduceat(y, edges[:-1]) / np.diff(edges), [y.argmin(), y.argmax()]
            means[np.searchsorted(edges, peaks, side="right") - 1] = y[peaks]
            y = means
        traces.append(y.tolist())
    return pl.Series("trace", traces, pl.List(pl.Float64))


def missing_map(table: Table) -> go.Figure:
    """The share of readings missing over time, for the stations that miss most."""
    gappy = [column for column in table.values if column.has_nulls()]
    gappy = sorted(gappy, key=lambda c: (c.null_count() == len(c), -c.null_count()))[:_MOST_GAPPY]
    edges = np.unique(np.linspace(0, len(table), 301).astype(int))
    shares = [
        np.add.reduceat(1 * np.isnan(c.to_numpy()), edges[:-1]) / np.diff(edges) for c in gappy
    ]
    timeline = Timeline.of(table)
    heat = go.Heatmap(
        z=np.round(shares, 4),
        x=timeline.at(np.minimum(edges + 1, len(table))),
        zmin=0,
        zmax=1,
        colorscale=[[0, "rgba(139,149,161,0.1)"], [1e-4, "rgba(230,159,0,0.3)"], [1, style.ORANGE]],
        colorbar={"thickness": 8, "outlinewidth": 0, "tickformat": ".0%"},
        ygap=1,
        hovertemplate="%{y}: %{z:.0%} missing<br>%{x}<extra></extra>",
    )
    names = style.named_axis(column.name for column in gappy)
    y = names | {"autorange": "reversed", "showgrid": False, "zeroline": False}
    return style.figure(
        max(150, 70 + 19 * len(gappy)), [heat], xaxis=timeline.axis(1, len(table)), yaxis=y
    )


def stacked_traces(table: Table, reference: list[tuple[int, int]], first: list[str]) -> go.Figure:
    """A few stations one above another, to drag a reference on. Those in `first` are among them.

    Each is scaled to the `reference` and the bulk of the rest, so that no wild row can flatten it.
    """
    varying = [c.name for c in table.values if c.min() != c.max()]
    chosen = set(
        [
            *dict.fromkeys(
                [
                    *(n for n in first if n in varying),
                    *varying[:: max(1, len(varying) // _MOST_TRACES)],
                ]
            )
        ][:_MOST_TRACES]
    )
    names, timeline, traces = [name for name in varying if name in chosen], Timeline.of(table), []
    for j, name in enumerate(names):
        y = table.values[name].to_numpy()
        usual = np.concatenate([y[a - 1 : b] for a, b in reference] or [y])
        usual = usual if np.isfinite(usual).any() else y
        ends = [_range(usual, 0.002), _range(y, 0.1)]
        low, high = np.min(ends), np.max(ends)
        at = extremes(y, 500)
        rows, y = timeline.line(at + 1, y[at])
        scaled = np.clip((y - (low + high) / 2) / (1.8 * (high - low) or 1.0), -0.65, 0.65)
        traces.append(
            go.Scatter(
                x=timeline.at(rows),
                customdata=y,
                showlegend=False,
                hovertemplate="%{customdata:.6~g}<br>%{x}<extra></extra>",
                **style.trace_of(j - scaled, style.BLUE, 0.8),
            )
        )
    figure = style.figure(
        max(200, 70 + 34 * len(names)),
        traces,
        xaxis=timeline.axis(1, len(table)),
        yaxis=style.named_axis(names)
        | {"range": [len(names) - 0.3, -0.7], "showgrid": False, "zeroline": False},
        dragmode="select",
        selectdirection="h",
    )
    timeline.shade(figure, reference, style.REFERENCE, "Reference")
    return figure


def marked_traces(table: Table, stretches: Mapping[str, list[tuple[int, int]]]) -> go.Figure:
    """The stations' traces, stacked, with each group's stretches in its colour."""
    figure = stacked_traces(table, [], [])
    for k, (name, spans) in enumerate(stretches.items()):
        Timeline.of(table).shade(figure, spans, style.tint(style.colour(k), 0.25), style.text(name))
    return figure.update_layout(showlegend=True)


def _range(y: Floats, beyond: float) -> Floats:
    y = y[np.isfinite(y)]
    return np.quantile(y[:: -(-len(y) // 20_000)], [beyond, 1 - beyond])
