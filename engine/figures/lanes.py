"""Events on a control chart: a lane for each affected station, along the chart's time axis."""

from typing import Any

import numpy as np
import plotly.graph_objects as go
import polars as pl

from engine.control.checks import CONDITIONS
from engine.figures import style
from engine.figures.timeline import Timeline

# By kind of event: its name in the legend, and its colour.
_LOOKS = {
    "alarm": ("Alarm", style.ALARM),
    "drift": ("Drift", style.ORANGE),
    "flat": ("Stuck", style.PURPLE),
    "dropout": ("No readings", style.SKY),
    "gap": ("No rows", style.GREY),
    CONDITIONS: ("New conditions", style.PALE),
}
_MOST_LANES, _MOST_EVENTS = 8, 500
_LANE_HEIGHT, _BAR = 18, 8  # pixels
_HANDLES = 60  # points to click on, along a bar as wide as the chart
_WHOLE, _OTHERS = "\0Whole process", "\0Other stations"  # no station has such a name
_NEW_GROUND = "\0New conditions"
_AROUND = 75  # pixels of the figure's height that its margins and its time axis take


def with_lanes(
    figure: go.Figure, events: pl.DataFrame, timeline: Timeline, window: tuple[int, int]
) -> go.Figure:
    """Above the chart, the notable `events` in the window; the first ones get a lane of their own.

    New conditions blame no station, and share the last lane.
    Each point of a bar carries the row that its event quotes, and the event's position.
    """
    seen = events.with_row_index("position").filter(
        pl.col("end_row") >= window[0], pl.col("start_row") <= window[1]
    )
    conditions = seen.filter(kind=CONDITIONS).head(_MOST_EVENTS).to_dicts()
    seen = seen.filter("notable", pl.col("kind").is_in(list(_LOOKS))).head(_MOST_EVENTS)
    if seen.is_empty() and not conditions:
        return figure
    bars = [(event, name) for event in seen.to_dicts() for name in event["suspects"] or [_WHOLE]]
    # The first suspect of every event comes before the lesser ones of any.
    names = list(
        dict.fromkeys(
            [
                *(one[0] if one else _WHOLE for one in seen["suspects"].to_list()),
                *(name for _, name in bars),
            ]
        )
    )
    lanes = names if len(names) <= _MOST_LANES else [*names[: _MOST_LANES - 1], _OTHERS]
    if conditions:
        lanes.append(_NEW_GROUND)
        bars += [(event, _NEW_GROUND) for event in conditions]
    place = {name: k for k, name in enumerate(lanes)}
    for kind, (title, colour) in reversed(_LOOKS.items()):
        own = {
            (event["position"], place.get(name, _MOST_LANES - 1)): event
            for event, name in bars
            if event["kind"] == kind
        }
        if own:
            figure.add_trace(_bars(own, title, colour, timeline, window))
    added = _LANE_HEIGHT * len(lanes) + _LANE_HEIGHT // 2
    plot = figure.layout.height - _AROUND + added
    axis = style.named_axis((name.removeprefix("\0") for name in lanes), 26)
    return figure.update_layout(
        height=figure.layout.height + added,
        yaxis_domain=[0, 1 - added / plot],
        yaxis2=axis
        | {
            "domain": [1 - _LANE_HEIGHT * len(lanes) / plot, 1],
            "range": [len(lanes) - 0.5, -0.5],
            "anchor": "x",
            "zeroline": False,
            "fixedrange": True,
        },
    )


def _bars(
    events: dict[tuple[int, int], dict[str, Any]],
    title: str,
    colour: str,
    timeline: Timeline,
    window: tuple[int, int],
) -> go.Scatter:
    """Of events by their position and lane."""
    rows, lanes, carried, texts = [], [], [], []
    for (position, lane), event in events.items():
        first, last = max(event["start_row"], window[0]), min(event["end_row"], window[1])
        handles = 2 + _HANDLES * (last - first) // max(1, window[1] - window[0])
        along = np.linspace(first, last, handles).round().astype(int).tolist()
        rows += [*along, last]
        lanes += [lane] * handles + [np.nan]
        carried += [[event["summary_row"], position]] * (handles + 1)
        texts += [_hover(event, title)] * (handles + 1)
    return go.Scatter(
        x=timeline.at(rows),
        y=np.array(lanes, dtype=float),
        yaxis="y2",
        customdata=carried,
        text=texts,
        name=f"{title} event" if colour == style.ALARM else title,
        showlegend=colour != style.ALARM,  # the red dots have that entry
        meta="events",
        mode="lines+markers",
        line=style.line(colour, _BAR),
        hovertemplate="%{text}<extra></extra>",
        **style.dots(colour, _BAR, symbol="square"),
    )


def _hover(event: dict[str, Any], title: str) -> str:
    who = style.text(", ".join(event["suspects"]), 60)
    size = (
        ""
        if event["offset"] is None or event["kind"] == CONDITIONS
        else f", {event['offset']:+.3g}"
    )
    return f"{title}{': ' if who else ''}{who}{size}<br>{event['status']}"
