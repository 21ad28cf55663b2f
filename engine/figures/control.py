"""Control charts, and the heat map of stations over time."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import plotly.graph_objects as go
import polars as pl

from engine.baseline.baseline import Baseline
from engine.control.checks.row_check import RowCheck
from engine.figures import style
from engine.figures.lanes import with_lanes
from engine.figures.timeline import BUCKETS, Timeline, thinned
from engine.studies.study import ROW, SlowDrift, Study

_MOST_STATIONS = 30
_FAR = 6  # sd at the ends of the heat map's scale


@dataclass(frozen=True)
class Plotted:
    """A column of scores, and the column of its limit; None if that is 1."""

    column: str
    title: str
    limit: str | None = None

    @classmethod
    def of(cls, check: RowCheck) -> Plotted:
        return cls(check.column, check.title, check.limit_column)


SEVERITY = Plotted("severity", "Severity")


def shown_checks(baseline: Baseline, scores: pl.DataFrame) -> list[RowCheck]:
    """The checks that decide these scores."""
    return [check for check in baseline.checks if check.is_shown(scores)]


def deciding(baseline: Baseline, scores: pl.DataFrame) -> Plotted:
    """The statistic of the one check that decides, or else severity."""
    first, *others = shown_checks(baseline, scores)
    return SEVERITY if others else Plotted.of(first)


def control_chart(study: Study, window: tuple[int, int], marked: int | None = None) -> go.Figure:
    """T² where it alone decides, else severity. Every point carries its row as custom data."""
    plotted = deciding(study.baseline, study.scores)
    timeline = Timeline.of(study.table)
    figure = against_limit(study.scores, plotted, timeline, window, 290, _spans(study.events))
    if study.reference:
        timeline.shade(figure, study.baseline.reference, style.REFERENCE, "Reference")
    with_lanes(figure, study.events, timeline, window)
    return _with_mark(figure, timeline, window, marked)


def monitor_chart(
    scores: pl.DataFrame, events: pl.DataFrame, marked: int | None = None
) -> go.Figure:
    """Stored scores, as each row's baseline judged it; a line shows where that changed."""
    timeline, window = Timeline.of_scores(scores), (scores["row"][0], scores["row"][-1])
    figure = against_limit(scores, SEVERITY, timeline, window, 290, _spans(events))
    with_lanes(figure, events, timeline, window)
    if (late := scores.filter("late").tail(BUCKETS)).height:
        rows, look = late["row"].to_numpy(), style.dots(style.PURPLE, 8, symbol="diamond-open")
        figure.add_scatter(
            x=timeline.at(rows),
            y=late["severity"].to_numpy(),
            customdata=rows.tolist(),
            name="Came late",
            mode="markers",
            **look,
        )
    for row in scores.filter(pl.col("baseline").diff() != 0)["row"]:
        timeline.rule(figure, row, style.line(style.GREEN, 2), "New baseline")
    return _with_mark(figure, timeline, window, marked)


def _with_mark(
    figure: go.Figure, timeline: Timeline, window: tuple[int, int], marked: int | None
) -> go.Figure:
    if marked and window[0] <= marked <= window[1]:
        timeline.rule(figure, marked, style.line(style.GREY, 1, "dot"))
    return figure


def _spans(events: pl.DataFrame) -> list[tuple[int, int]]:
    """The first and last row of each notable event that has rows out of control, in order."""
    alarms = events.filter("notable", pl.col("kinds").list.contains("alarm"))
    return sorted(alarms.select("start_row", "end_row").rows())


def against_limit(
    scores: pl.DataFrame,
    plotted: Plotted,
    timeline: Timeline,
    window: tuple[int, int],
    height: int,
    notable: Sequence[tuple[int, int]] | None = None,
    buckets: int = BUCKETS,
) -> go.Figure:
    """One column of `scores` with its limit. Crossings outside the `notable` spans are muted."""
    name, limit_column = plotted.column, plotted.limit
    frame = scores.filter(pl.col("row").is_between(*window)).select(
        "row",
        y=name,
        limit=limit_column or pl.lit(1.0),
        low="low" if "low" in scores else pl.lit(None, pl.Float64),
        ratio=pl.col(name) / (pl.col(limit_column) if limit_column else 1.0),
    )
    beyond = frame.filter((pl.col("ratio") > 1) | (pl.col("y") < pl.col("low")))
    shown, title = thinned(frame, "ratio", buckets), plotted.title

    def trace(part: pl.DataFrame, label: str, mode: str, **look: object) -> go.Scatter:
        rows, y = part["row"].to_numpy(), part["y"].to_numpy()
        if "lines" in mode:
            rows, y = timeline.line(rows, y)
        hover = f"{title} %{{y:.4~g}}<br>%{{x}}<br>Row %{{customdata:,}}<extra></extra>"
        return go.Scatter(
            x=timeline.at(rows),
            y=y,
            customdata=rows.tolist(),
            name=label,
            mode=mode,
            hovertemplate=hover,
            **look,
        )

    size = 5 if shown.height < 150 else 1.5
    traces = [
        trace(
            shown,
            title,
            "lines+markers",
            line=style.line(style.BLUE, 1),
            **style.dots(style.BLUE, size),
        )
    ]
    for column in ("limit", "low"):
        if (steps := shown.drop_nulls(column)).height:
            look = {
                "line": style.line(style.GREY, 1.5, "dash") | {"shape": "hvh"},
                "hoverinfo": "skip",
            }
            steps = steps.filter(
                (pl.col(column).diff() != 0).fill_null(True)
                | (pl.col(column).diff(-1) != 0).fill_null(True)
            )
            x, at = timeline.at(steps["row"]), steps[column].to_numpy()
            traces.append(
                go.Scatter(
                    x=x, y=at, name="Limit", mode="lines", showlegend=column == "limit", **look
                )
            )
    serious = _within(beyond["row"].to_numpy(), notable)
    for part, label, look in (
        (
            beyond.filter(~serious),
            "Could be chance",
            style.dots(style.ORANGE, 7, symbol="circle-open", line={"width": 1.5}),
        ),
        (
            beyond.filter(serious),
            "Alarm",
            style.dots(style.ALARM, 7 if serious.sum() < 150 else 4),
        ),
    ):
        if part.height:
            traces.append(trace(_one_per_bucket(part, window, buckets), label, "markers", **look))
    figure = style.figure(height, traces, xaxis=timeline.axis(*window), dragmode="pan")
    top, usual = frame["y"].max(), frame["limit"].median()
    y = {"title": title, "rangemode": "tozero", "fixedrange": True}
    if isinstance(top, float) and isinstance(usual, float) and top > 12 * usual:
        low = frame["y"].quantile(0.02) or 0.0
        y |= {
            "type": "log",
            "range": np.log10([min(usual / 30, max(usual / 1_000, low)), 1.6 * top]).tolist(),
            "dtick": 1 + int(np.log10(top / usual) / 6),
        }
    elif isinstance(top, float) and isinstance(usual, float) and usual > 12 * top > 0:
        y |= {
            "type": "log",
            "dtick": 1 + int(np.log10(usual / top) / 2),
        }  # a distant limit would flatten the trace
    return figure.update_layout(yaxis=y, xaxis_fixedrange=True)


def part_chart(study: Study, check: RowCheck, window: tuple[int, int]) -> go.Figure:
    """One check, small, to go beside the others."""
    timeline, few = Timeline.of(study.table), len(shown_checks(study.baseline, study.scores)) < 3
    figure = against_limit(
        study.scores,
        Plotted.of(check),
        timeline,
        window,
        190 if few else 110,
        _spans(study.events),
        150,
    )
    if not np.isnan(figure.data[0].y).any():  # nothing is clicked here, and dots are slow to draw
        figure.data[0].mode = "lines"
    figure.update_traces(marker_size=3, selector={"mode": "markers"})
    return figure.update_layout(
        showlegend=False,
        margin_t=4,
        yaxis_title=None,
        xaxis_title=None,
        xaxis_nticks=4,
        yaxis_nticks=4,
    )


def slow_drift_chart(study: Study, found: SlowDrift) -> go.Figure:
    """How far the station was from what the others imply, block by block."""
    timeline, unit = Timeline.of(study.table), study.baseline.units.get(found.station)
    offsets = study.offsets(found.station)
    course = go.Scatter(
        x=timeline.at(offsets["row"]),
        hovertemplate="%{y:+.3~g}<br>%{x}<extra></extra>",
        **style.trace_of(offsets["offset"].to_numpy(), style.BLUE, 2),
    )
    figure = style.figure(
        170,
        [course],
        xaxis=timeline.axis(1, len(study.table)),
        yaxis={"title": style.text(unit) if unit else None, "zeroline": True, "nticks": 5},
    )
    timeline.shade(figure, [(found.start_row, len(study.table))], style.EVENT)
    return figure.update_layout(margin_t=4, showlegend=False)


def heat_map(study: Study, window: tuple[int, int], *, given: bool) -> go.Figure:
    """With many stations, those that stray furthest."""
    z, timeline = study.deviations(*window, 400, given=given), Timeline.of(study.table)
    rows, z = z[ROW].to_numpy(), z.drop(ROW)
    values = np.clip(z.to_numpy().T, -1e6, 1e6)
    far = (np.minimum(np.nan_to_num(values), 10 * _FAR) ** 4).sum(axis=1)
    at = np.sort(np.argsort(-far)[:_MOST_STATIONS])
    names = [z.columns[j] for j in at]
    edges = np.append(window[0], (rows[1:] + rows[:-1] + 1) // 2)
    heat = go.Heatmap(
        z=values[at].round(1),
        x=timeline.at(np.append(edges, window[1])),
        zmin=-_FAR,
        zmax=_FAR,
        colorscale=style.DIVERGING,
        colorbar={"title": "sd", "thickness": 8, "outlinewidth": 0},
        ygap=1,
        hoverongaps=False,
        hovertemplate="%{y}: %{z:+.1f} sd<br>%{x}<extra></extra>",
    )
    return style.figure(
        max(170, 70 + 20 * len(names)),
        [heat],
        xaxis=timeline.axis(*window) | {"fixedrange": True},
        yaxis=style.named_axis(names)
        | {"autorange": "reversed", "showgrid": False, "zeroline": False, "fixedrange": True},
    )


def _within(rows: np.ndarray, spans: Sequence[tuple[int, int]] | None) -> np.ndarray:
    if not spans:
        return np.full(len(rows), spans is None)
    starts, ends = np.array(spans).T
    at = np.searchsorted(starts, rows, side="right") - 1
    inside = (at >= 0) & (rows <= np.maximum.accumulate(ends)[at])
    # An average stays high for some rows after the fault that raised it.
    run = np.cumsum(np.diff(rows, prepend=rows[:1]) > 1)
    return np.isin(run, run[inside])


def _one_per_bucket(beyond: pl.DataFrame, window: tuple[int, int], buckets: int) -> pl.DataFrame:
    """Every alarm; or, if there are very many, the highest in each stretch a dot wide."""
    if beyond.height <= 2 * buckets:
        return beyond
    bucket = (pl.col("row") - window[0]) // -(-(window[1] - window[0] + 1) // buckets)
    highest = pl.all().get(pl.col("ratio").arg_max())
    return beyond.group_by(bucket.alias("bucket"), maintain_order=True).agg(highest)
