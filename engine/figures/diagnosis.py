"""The pictures of a diagnosis."""

import numpy as np
import plotly.graph_objects as go
import polars as pl

from engine.detect.diagnosis.diagnosis import LEVEL, Diagnosis
from engine.figures import style
from engine.figures.timeline import Timeline, thinned
from engine.stats.arrays import Floats, Ints
from engine.studies.study import Study

_MOST_BARS = 10
_HEIGHT = 300
_IN_VIEW, _MARGIN = 250, 50  # rows; in more, a single reading would be hard to see


def contribution_bars(diagnosis: Diagnosis) -> go.Figure:
    """MYT contributions, ranked, beside each station's plain z-score."""
    top = diagnosis.stations.head(_MOST_BARS)
    colours = [style.ALARM if suspect else style.BLUE for suspect in top["suspect"]]
    bars = [
        go.Bar(
            x=top[column].to_numpy(),
            orientation="h",
            marker_color=colours,
            xaxis=axis,
            hovertemplate=hover,
        )
        for column, axis, hover in (
            ("contribution", "x", "%{y}: %{x:.0%} of T²<extra></extra>"),
            ("z", "x2", "%{y}: %{x:+.1f} sd<extra></extra>"),
        )
    ]
    reach = max(3.5, 1.1 * np.nanmax(np.abs(top["z"].to_numpy()), initial=0.0))
    alone = top["suspect"] & top["contribution"].is_null() & top["reading"].is_not_null()
    note = {"x": 0, "xanchor": "left", "showarrow": False, "font": {"color": style.ALARM}}
    return style.figure(
        _HEIGHT,
        bars,
        annotations=[note | {"y": at, "text": "Judged outside T²"} for at in alone.arg_true()],
        showlegend=False,
        dragmode=False,
        xaxis={
            "domain": [0, 0.52],
            "title": "MYT contribution",
            "range": [0, 1],
            "tickformat": ".0%",
            "dtick": 0.5,
        },
        xaxis2={
            "domain": [0.62, 1],
            "title": "z-score",
            "range": [-reach, reach],
            "anchor": "y",
            "zeroline": True,
        },
        yaxis=style.listed_axis(top["station"], 22),
    )


def _outline(band: pl.DataFrame, timeline: Timeline) -> tuple[Ints, Floats]:
    """The rows and values of a closed shape for each part of the band between gaps in time."""
    rows, low, high = (band[name].to_numpy() for name in ("row", "low", "high"))
    parts = np.split(np.arange(len(rows)), timeline.breaks(rows))
    around = [rows[np.concatenate([at, at[::-1], at[:1]])] for at in parts]
    edges = [np.concatenate([high[at], low[at[::-1]], np.nan * at[:1]]) for at in parts]
    return np.concatenate(around), np.concatenate(edges)


def _station_trace(
    trace: pl.DataFrame,
    timeline: Timeline,
    unit: str | None,
    row: int,
    span: tuple[int, int] | None,
) -> go.Figure:
    """A station's readings in its expected band, with the diagnosed `row` marked."""
    shown, here = thinned(trace, "reading", 400), trace.filter(row=row)
    rows, readings = timeline.line(shown["row"].to_numpy(), shown["reading"].to_numpy())
    around, edge = _outline(shown.drop_nulls("low"), timeline)
    traces = [
        go.Scatter(
            x=timeline.at(around),
            y=edge,
            name=f"Expected ({LEVEL:.0%})",
            mode="none",
            fill="toself",
            fillcolor=style.BAND,
            hoverinfo="skip",
        ),
        go.Scatter(x=timeline.at(rows), name="Reading", **style.trace_of(readings, style.BLUE)),
        go.Scatter(
            x=timeline.at(here["row"]),
            y=here["reading"].to_numpy(),
            name=f"Row {row:,}",
            mode="markers",
            **style.dots(style.ORANGE, 10),
        ),
    ]
    figure = style.figure(
        _HEIGHT,
        traces,
        xaxis=timeline.axis(trace["row"][0], trace["row"][-1]),
        yaxis={"title": style.text(unit) if unit else None, "zeroline": False},
    )
    if span and span[1] > span[0]:
        timeline.shade(figure, [span], style.EVENT, "Event")
    return figure


def _view_of(span: tuple[int, int], row: int) -> tuple[int, int]:
    """The rows that show an event over that `span` best: around the quoted `row`, and its onset."""
    first, last = max(span[0], row - _IN_VIEW), min(span[1], row + _IN_VIEW)
    margin = max(_MARGIN, (last - first) // 3)
    return first - margin, last + margin


def trace_in(study: Study, found: Diagnosis, station: str, span: tuple[int, int]) -> go.Figure:
    """Around the diagnosed row, as far as the study has rows, with the event's `span` shaded."""
    first, last = _view_of(span, found.row)
    first, last = max(first, study.first_row), min(last, study.first_row + len(study.table) - 1)
    timeline, unit = Timeline.of(study.table, study.first_row), study.baseline.units.get(station)
    shaded = max(first, span[0]), min(last, span[1])
    return _station_trace(
        study.trace(found, station, first, last), timeline, unit, found.row, shaded
    )
