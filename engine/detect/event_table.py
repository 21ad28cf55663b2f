"""Findings as diagnosed events, and as the table of those."""

from collections.abc import Sequence
from typing import Any

import polars as pl

from engine import words
from engine.control.scheme import Scheme
from engine.detect.diagnosis.diagnosis import Diagnosis
from engine.detect.events.alarms import Alarm
from engine.detect.events.finding import Finding, grouped

# The columns of the table, `mode`, and the name of the `expectation` that its diagnosis rests on.
Event = dict[str, Any]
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
_AS_FOUND = ("kind", "start_row", "end_row", "start_time", "end_time", "count", "peak_row")


def events_of(scheme: Scheme, findings: Sequence[Finding]) -> list[Event]:
    """Earliest first."""
    return [diagnosed(scheme, group) for group in grouped(findings, scheme.spec.out_of_service)]


def diagnosed(scheme: Scheme, group: list[Finding]) -> Event:
    """The event that a group of findings makes."""
    what, chart, going = group[0].what, group[0].chart, group[0].open
    event = {name: getattr(what, name) for name in _AS_FOUND}
    event |= {"open": going, "mode": chart.mode if scheme.spec.by else None}
    event["peak_severity"] = what.peak_severity or None
    if isinstance(what, Alarm):
        diagnosis = Diagnosis.of(chart, scheme.units, what.evidence)
        return event | {
            "suspects": diagnosis.suspects,
            "offset": None,
            "summary_row": diagnosis.row,
            "summary": diagnosis.summary,
            "expectation": diagnosis.expectation,
        }
    check = chart.station_check(what.kind)
    named = sorted((j, found.chart.stations[j]) for found in group for j in found.stations)
    names = [name for _, name in named]
    unit = words.unit(scheme.units.get(names[0])) if names else ""
    return event | {
        "suspects": names,
        "offset": check.offset(what),
        "summary_row": what.peak_row,
        "summary": check.sentence(what, names, unit, going),
        "expectation": check.expectation.name,
    }


def table_of(scheme: Scheme, events: Sequence[Event]) -> pl.DataFrame:
    schema = SCHEMA | ({"mode": pl.String} if scheme.spec.by else {})
    if any(event["start_time"] and event["start_time"].tzinfo for event in events):
        schema |= {"start_time": None, "end_time": None}  # polars takes the zone from the values
    return pl.DataFrame(
        [pl.Series(name, [event[name] for event in events], kind) for name, kind in schema.items()]
    )


def in_order(events: pl.DataFrame) -> pl.DataFrame:
    return events.sort("start_row", "kind", "end_row", "summary")
