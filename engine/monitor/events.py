"""Findings as a table of diagnosed events."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import polars as pl

from engine import words
from engine.monitor.alarms import Alarm
from engine.monitor.episodes import Episode
from engine.monitor.health import ALL
from engine.monitor.scoring import Finding

if TYPE_CHECKING:
    from engine.monitor.baseline import Baseline

SCHEMA: dict[str, Any] = {
    "kind": pl.String,
    "start_row": pl.Int64,
    "end_row": pl.Int64,
    "suspects": pl.List(pl.String),
    "start_time": pl.Datetime("us"),
    "end_time": pl.Datetime("us"),
    "open": pl.Boolean,
    "count": pl.Int64,
    "peak_row": pl.Int64,
    "peak_severity": pl.Float64,
    "offset": pl.Float64,
    "summary_row": pl.Int64,
    "summary": pl.String,
}
_SHARED = ("start_row", "end_row", "start_time", "end_time", "count", "peak_row", "peak_severity")


def event_table(baseline: "Baseline", findings: Sequence[Finding]) -> pl.DataFrame:
    return table_of(baseline, grouped(baseline, findings))


def table_of(baseline: "Baseline", groups: Sequence[list[Finding]]) -> pl.DataFrame:
    rows = [_described(baseline, group) for group in groups]
    zoned = any(row["start_time"] and row["start_time"].tzinfo for row in rows)
    schema = SCHEMA | ({"start_time": None, "end_time": None} if zoned else {})
    schema |= {"mode": pl.String} if baseline.rules.by else {}
    return pl.DataFrame(
        [pl.Series(name, [row[name] for row in rows], kind) for name, kind in schema.items()]
    )


def in_order(events: pl.DataFrame) -> pl.DataFrame:
    return events.sort("start_row", "kind", "end_row", "summary")


def grouped(baseline: "Baseline", findings: Sequence[Finding]) -> list[list[Finding]]:
    """One group per event: stations that fall silent or freeze together make one."""
    groups: dict[object, list[Finding]] = {}
    for found in sorted(findings, key=lambda found: found.what.start_row):
        what = found.what
        if isinstance(what, Alarm) or what.kind == "drift":
            groups[found] = [found]
        elif (
            baseline.charts[found.mode].stations[what.station] not in baseline.rules.out_of_service
        ):
            groups.setdefault((what.kind, what.start_row, what.end_row), []).append(found)
    return list(groups.values())


def _described(baseline: "Baseline", group: list[Finding]) -> dict[str, Any]:
    found = group[0]
    what, chart = found.what, baseline.charts[found.mode]
    row = {name: getattr(what, name) for name in _SHARED}
    row |= {"open": found.open, "mode": found.mode, "offset": None}
    if isinstance(what, Alarm):
        diagnosis = baseline.diagnose(what.points(len(chart.stations)), found.mode)
        row |= {"suspects": diagnosis.suspects, "summary": diagnosis.summary}
        return row | {"kind": "alarm", "summary_row": diagnosis.row}
    at = sorted(f.what.station for f in group if isinstance(f.what, Episode))
    names = [chart.stations[j] for j in at if j != ALL]
    if what.kind != "drift":
        row["peak_severity"] = None
    elif names:
        row["offset"] = float(f"{what.shift(chart) * chart.model.scale[what.station]:.4g}")
    summary = _sentence(what, names, baseline.units, row["offset"], found.open)
    return row | {
        "kind": what.kind,
        "suspects": names,
        "summary_row": what.peak_row,
        "summary": summary,
    }


def _sentence(
    episode: Episode, names: list[str], units: dict[str, str], offset: float | None, going: bool
) -> str:
    start = words.when(episode.start_time, episode.start_row)
    end = words.when(episode.end_time, episode.end_row)
    when = f"since {start}" if going else f"from {start} to {end}"
    if not names:
        were = "have been" if going else "were"
        return f"Many stations {were} off their usual levels {when}: a process-wide change."
    who = f"Station{'s' * (len(names) > 1)} {words.names(names)} "
    who += ("have " if len(names) > 1 else "has ") * going
    unit = f" {units[names[0]]}" if names[0] in units else ""
    if episode.kind == "dropout":
        return f"{who}sent no readings {when}."
    if episode.kind == "flat":
        value = f"{episode.total / episode.strong:.7g}{unit}" if len(names) == 1 else "one value"
        return f"{who}stayed at {value} {when}, far longer than ever in the reference."
    size = abs(offset or 0.0)
    side = "high" if episode.direction > 0 else "low"
    return f"{who}read about {words.number(size, size)}{unit} too {side} {when}."
