"""Findings as diagnosed events, and as the table of those."""

import math
from collections.abc import Sequence
from typing import Any

import polars as pl

from engine import words
from engine.control.scheme import Scheme
from engine.detect.events.finding import Finding
from engine.detect.events.gaps import GAP, Gap
from engine.detect.events.place import Place
from engine.detect.events.tally import ALARM, DRIFT, Sum
from engine.detect.telling import Telling

# The columns of the table; `mode`; its `key` among a baseline's events; the `quote` that it was
# raised on; and the `weight` that ranks it.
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
    "kinds": pl.List(pl.String),
    "occurrences": pl.Int64,
    "notable": pl.Boolean,
    "status": pl.String,
    "reading": pl.Float64,
    "expected": pl.Float64,
    "low": pl.Float64,
    "high": pl.Float64,
}
_QUOTED = ("reading", "expected", "low", "high")
_ALARM_WEIGHT = 3  # against an event of station health
_LEAST_SEVERITY = 0.5  # stands in for that of an event which has none
_MOST_SEVERITY = 1e100  # so that its square cannot overflow


def events_of(
    scheme: Scheme, findings: Sequence[Finding], gaps: Sequence[Gap], zone: str | None
) -> list[Event]:
    """Earliest first."""
    events = [_of_fault(scheme, found, zone) for found in findings]
    events += [_of_gap(gap, zone) for gap in gaps]
    for event in events:
        event["status"] = status(event)
    return sorted(events, key=lambda e: (e["start_row"], e["kind"], e["end_row"], e["summary"]))


def status(event: Event) -> str:
    """The same words on every page, in every table and in reports."""
    if not event["notable"]:
        return "Could be chance" if event["kind"] in (ALARM, DRIFT) else "No fault"
    return "Still open" if event["open"] else "Ended"


def table_of(scheme: Scheme, events: Sequence[Event], zone: str | None) -> pl.DataFrame:
    schema = SCHEMA | dict.fromkeys(("start_time", "end_time"), pl.Datetime("us", zone))
    if scheme.spec.by:
        schema |= {"mode": pl.String}
    return pl.DataFrame(
        [pl.Series(name, [event[name] for event in events], kind) for name, kind in schema.items()]
    )


def in_order(events: pl.DataFrame) -> pl.DataFrame:
    return events.sort("start_row", "kind", "end_row", "summary")


def _of_fault(scheme: Scheme, found: Finding, zone: str | None) -> Event:
    fault, chart, told = found.fault, found.chart, Telling(scheme, found, zone)
    peak = max(fault.tallies, key=lambda tally: tally.peak_severity)
    lead = told.lead
    rows = lead.sums[Sum.SHOWN] if lead.run else max(lead.sums[Sum.READINGS], lead.sums[Sum.STRONG])
    kind = told.kinds[0]
    count = fault.count if kind == ALARM else int(rows)
    return {
        **_span(fault.start, fault.end, zone),
        **dict(zip(_QUOTED, told.numbers or [None] * len(_QUOTED), strict=True)),
        "kind": kind,
        "kinds": told.kinds,
        "suspects": [chart.stations[tally.station] for tally in told.blamed],
        "open": found.open,
        "notable": fault.is_notable(chart),
        "count": count,
        "occurrences": told.occurrences,
        "peak_row": peak.peak_row,
        "peak_severity": peak.peak_severity or None,
        "offset": told.offset,
        "summary_row": lead.quote.row if lead.quote else lead.peak_row,
        "summary": told.summary,
        "mode": chart.mode if scheme.spec.by else None,
        "key": found.key,
        "quote": lead.quote,
        # A baseline that follows makes only the first rows of a fault red.
        "weight": _weight(kind, peak.peak_severity, rows if chart.follower else count),
    }


def _of_gap(gap: Gap, zone: str | None) -> Event:
    assert gap.before.time is not None and gap.after.time is not None
    length = words.span((gap.after.time - gap.before.time) / 1e6)
    return dict.fromkeys([*SCHEMA, "mode", "quote"]) | {
        **_span(gap.before, gap.after, zone),
        "kind": GAP,
        "kinds": [GAP],
        "suspects": [],
        "open": False,
        "notable": True,
        "count": gap.rows,
        "occurrences": 1,
        "summary_row": gap.after.row,
        "summary": (
            f"There are no rows for {length}, from {gap.before.when(zone)} to "
            f"{gap.after.when(zone)}, so nothing was judged then."
        ),
        "key": f"{gap.after.row} {GAP}",
        "weight": _weight(GAP, 0.0, gap.rows),
    }


def _span(start: Place, end: Place, zone: str | None) -> Event:
    return {
        "start_row": start.row,
        "end_row": end.row,
        "start_time": start.moment(zone),
        "end_time": end.moment(zone),
    }


def _weight(kind: str, severity: float, rows: float) -> float:
    """How much an event matters: its peak severity squared, times the root of its rows."""
    weight = min(max(severity, _LEAST_SEVERITY), _MOST_SEVERITY) ** 2 * math.sqrt(max(rows, 1))
    return weight * _ALARM_WEIGHT if kind == ALARM else weight
