"""Rows as points in a plane, with outliers set apart."""

from typing import Any

import numpy as np
import plotly.graph_objects as go
import polars as pl

from engine.figures import style

_MOST_POINTS = 2_500
_LOOKS = [(style.ORANGE, "diamond"), (style.PURPLE, "square"), (style.GREEN, "x")]


def cloud(
    frame: pl.DataFrame, x: str, y: str, kind: str | None = None, usual: str = "regular"
) -> list[go.Scatter]:
    """A trace per value of the column `kind`. Each point carries its row as custom data."""
    kinds = frame[kind] if kind else pl.Series([usual] * frame.height)
    others = sorted(set(kinds) - {usual})
    traces = []
    for name, (colour, symbol) in [
        (usual, (style.BLUE, "circle")),
        *zip(others, _LOOKS, strict=False),
    ]:
        part = some_of(frame.filter(kinds == name), [x, y])
        traces.append(
            go.Scatter(
                x=part[x].to_numpy(),
                y=part[y].to_numpy(),
                customdata=part["row"].to_list(),
                name=name.capitalize(),
                mode="markers",
                showlegend=bool(others),
                hovertemplate="Row %{customdata:,}<extra></extra>",
                marker={
                    "color": colour,
                    "symbol": symbol,
                    "size": 6 if part.height < 500 else 4,
                    "opacity": 0.65,
                },
            )
        )
    return traces


def some_of(frame: pl.DataFrame, columns: list[str], most: int = _MOST_POINTS) -> pl.DataFrame:
    """An even sample of a large cloud, and its outermost points."""
    if frame.height <= most:
        return frame
    values = frame[columns].to_numpy()
    reach = (np.abs(values - np.median(values, axis=0)) / (values.std(axis=0) + 1e-300)).max(axis=1)
    even = np.linspace(0, frame.height - 1, most - most // 8).astype(int)
    return frame[np.union1d(even, np.argpartition(-reach, most // 8)[: most // 8])]


def cut_offs(x: float, y: float) -> list[dict[str, Any]]:
    look = {"type": "line", "line": style.line(style.GREY, 1.2, "dash")}
    return [
        look | {"x0": x, "x1": x, "yref": "paper", "y0": 0, "y1": 1},
        look | {"y0": y, "y1": y, "xref": "paper", "x0": 0, "x1": 1},
    ]


def ellipse(a: float, b: float, name: str | None = None) -> go.Scatter:
    angle = np.linspace(0, 2 * np.pi, 121)
    look = {"mode": "lines", "line": style.line(style.GREY, 1.2, "dash"), "hoverinfo": "skip"}
    return go.Scatter(
        x=a * np.cos(angle), y=b * np.sin(angle), name=name, showlegend=bool(name), **look
    )
