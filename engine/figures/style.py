"""Colours and layout. The palette is Okabe and Ito's, and reads on light and dark backgrounds."""

import html
from collections.abc import Iterable
from typing import Any

import numpy as np
import plotly.graph_objects as go

from engine.stats.arrays import Floats

BLUE, ORANGE, GREEN, PURPLE, SKY = "#2b83c6", "#e69f00", "#009e73", "#cc79a7", "#56b4e9"
ALARM = "#e5383b"  # for alarms and nothing else
GREY, PALE = "#8b95a1", "#b9c0c8"
SERIES = (BLUE, ORANGE, GREEN, PURPLE, SKY, GREY)
REFERENCE, BAND, EVENT = "rgba(0,158,115,0.14)", "rgba(0,158,115,0.35)", "rgba(139,149,161,0.16)"
DIVERGING = [
    [0.0, "rgba(23,105,170,1)"],
    [0.36, "rgba(86,180,233,0.12)"],
    [0.5, "rgba(139,149,161,0.06)"],
    [0.64, "rgba(230,159,0,0.12)"],
    [1.0, "rgba(222,135,0,1)"],
]
LABELLED = [
    [0, "rgba(43,131,198,0.55)"],
    [0.5, "rgba(139,149,161,0.06)"],
    [1, "rgba(230,159,0,0.55)"],
]


def text(name: str, most: int = 40) -> str:
    """Users' text as plotly shows it literally: it reads tags, %{...} and $...$."""
    short = name if len(name) <= most else f"{name[: most // 2 - 1]}…{name[-most // 2 :]}"
    return html.escape(short, quote=False).replace("%", "&#37;").replace("$", "&#36;")


def colour(k: int) -> str:
    return SERIES[k % len(SERIES)]


def symbol(k: int) -> str:
    """With `colour`, tells 30 classes apart; the first few differ in both."""
    return ("circle", "diamond", "square", "x", "triangle-up")[k % 5]


def tint(solid: str, opacity: float) -> str:
    return f"rgba({','.join(map(str, bytes.fromhex(solid[1:])))},{opacity})"


def listed_axis(names: Iterable[str], most: int = 28) -> dict[str, Any]:
    """A vertical `named_axis`, read from the top."""
    return named_axis(names, most) | {"autorange": "reversed", "showgrid": False, "zeroline": False}


def cell_axis(names: Iterable[str], most: int = 28, *, down: bool = False) -> dict[str, Any]:
    """A `named_axis` that ends with a heat map's cells."""
    axis: dict[str, Any] = named_axis(names, most) | {"showgrid": False, "zeroline": False}
    return axis | {"range": [-0.5, len(axis["tickvals"]) - 0.5][:: -1 if down else 1]}


def named_axis(names: Iterable[str], most: int = 28) -> dict[str, Any]:
    """An axis whose positions 0, 1, ... carry names, which may look like numbers or repeat."""
    labels = [text(name, most) for name in names]
    return {"tickvals": list(range(len(labels))), "ticktext": labels, "automargin": True}


def figure(height: int, traces: Iterable[Any] = (), **layout: Any) -> go.Figure:
    defaults = {
        "height": height,
        "margin": {"l": 8, "r": 8, "t": 28, "b": 8},
        "legend": {
            "orientation": "h",
            "x": 0,
            "y": 1,
            "yanchor": "bottom",
            "title": None,
        },
        "hovermode": "closest",
        "template": "none",
    }
    found = go.Figure(list(traces), defaults | layout)
    return found.update_xaxes(automargin=True).update_yaxes(automargin=True)


def line(colour: str, width: float = 1.3, dash: str | None = None) -> dict[str, Any]:
    return {"color": colour, "width": width, "dash": dash}


def dots(colour: Any, size: Any, **more: Any) -> dict[str, Any]:
    """Marker settings that stay as they are when another point is selected."""
    return {
        "marker": {"color": colour, "size": size, **more},
        "unselected": {"marker": {"opacity": 1}},
    }


def trace_of(y: Floats, colour: str, width: float = 1.3) -> dict[str, Any]:
    """A line, with a dot for each reading that has a gap on both sides and would not show."""
    gaps = np.pad(np.isnan(y), 1, constant_values=True)
    lone = ~gaps[1:-1] & gaps[:-2] & gaps[2:]
    look = {"y": y, "mode": "lines", "line": line(colour, width)}
    marks = dots(colour, 3.5 * lone, opacity=1, line={"width": 0})
    return look | {"mode": "lines+markers"} | marks if lone.any() else look


def cell_labels(labels: list[list[str]]) -> go.Scatter:
    """For a heat map on numbered axes. Its own labels would not take the theme's colour."""
    down, across = np.indices((len(labels), len(labels[0]))).reshape(2, -1)
    cells = [label for row in labels for label in row]
    return go.Scatter(x=across, y=down, text=cells, mode="text", hoverinfo="skip", showlegend=False)
