"""The pictures of a diagnosis."""

import numpy as np
import plotly.graph_objects as go
import polars as pl

from engine.detect.diagnosis.diagnosis import LEVEL, Diagnosis
from engine.figures import style
from engine.figures.timeline import Timeline, thinned
from engine.studies.study import Study

_MOST_BARS = 10
_HEIGHT = 300
_TRACED_ROWS = 50_000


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
    return style.figure(
        _HEIGHT,
        bars,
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


def _station_trace(
    trace: pl.DataFrame,
    timeline: Timeline,
    unit: str | None,
    row: int,
    span: tuple[int, int] | None,
) -> go.Figure:
    """A station's readings in its expected band, with the diagnosed `row` marked."""
    shown, here = thinned(trace, "reading", 400), trace.filter(row=row)
    x, band = timeline.at(shown["row"]), shown.drop_nulls("low")
    around = timeline.at(band["row"])
    traces = [
        go.Scatter(
            x=np.append(around, around[::-1]),
            y=np.append(band["high"], band["low"][::-1]),
            name=f"Expected ({LEVEL:.0%})",
            mode="none",
            fill="toself",
            fillcolor=style.BAND,
            hoverinfo="skip",
        ),
        go.Scatter(x=x, name="Reading", **style.trace_of(shown["reading"].to_numpy(), style.BLUE)),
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


def trace_in(
    study: Study, found: Diagnosis, station: str, view: tuple[int, int], span: tuple[int, int]
) -> go.Figure:
    """Between the rows of `view`, as far as the study has them, with the event's `span` shaded."""
    first = max(view[0], study.first_row, found.row - _TRACED_ROWS)
    last = min(view[1], study.first_row + len(study.table) - 1, found.row + _TRACED_ROWS)
    timeline, unit = Timeline.of(study.table, study.first_row), study.baseline.units.get(station)
    shaded = max(first, span[0]), min(last, span[1])
    return _station_trace(
        study.trace(found, station, first, last), timeline, unit, found.row, shaded
    )
