"""`engine.make_report` and `engine.monitor_report`: what goes into a report."""

from contextlib import suppress

from engine import words
from engine.analysis.classify.classifier import Classifier
from engine.baseline.baseline import Baseline
from engine.detect.diagnosis.diagnosis import Diagnosis
from engine.errors import StationwatchError
from engine.figures import control
from engine.figures.diagnosis import contribution_bars, trace_in
from engine.live import review
from engine.live.notify import messages
from engine.reading import Data
from engine.report.page import Line, Report, Section
from engine.studies.study import Study
from engine.workspace.events import OF_SOURCE, Event
from engine.workspace.monitors import Monitor
from engine.workspace.workspace import Workspace

_DIAGNOSED, _LISTED, _DRAWN_ROWS = 4, 200, 100_000


def make_report(
    source: Study | Baseline,
    data: Data = None,
    *,
    title: str = "Control chart",
    classifier: Classifier | None = None,
) -> Report:
    """Of a study, or of `data` against a baseline. A `classifier` names the likely faults."""
    study = source if isinstance(source, Study) else Study(source, source.read(data))
    events, table = study.events.to_dicts(), study.table
    with suppress(StationwatchError):  # it may be for other stations
        known = classifier.recognise(table, study.events[:_DIAGNOSED]) if classifier else None
        for event, found in zip(events, [] if known is None else known.to_dicts(), strict=False):
            event["summary"] = messages.event_sentence(found)
    slow = [
        Section(
            "Slow drift: the reading less what the other stations imply",
            one.summary,
            [control.slow_drift_chart(study, one)],
        )
        for one in study.reported_slow_drifts
    ]
    lines = [
        _line(
            e,
            "Could be chance" if not e["notable"] else "Still open" if e["open"] else "Ended",
            e["summary"],
        )
        for e in sorted(events, key=lambda event: event["start_row"])
    ]
    return Report(
        title,
        study.verdict,
        f"{table.extent()}. {study.reference.sentence(table) if study.reference else ''}",
        control.control_chart(study, (1, len(table))),
        slow
        + [
            _section(study, study.explain_event(i), e, e["summary"])
            for i, e in enumerate(events[:_DIAGNOSED])
            if e["notable"]
        ],
        lines,
        study.event_count - len(lines),
        [*_method(study.baseline), *table.notes],
    )


def monitor_report(workspace: Workspace, monitor: Monitor) -> Report:
    """Its latest rows and events as they were judged, with what people noted."""
    scores = workspace.history.scores(
        monitor, workspace.monitors.progress(monitor).rows - _DRAWN_ROWS + 1
    )
    table, notes = (
        workspace.events.table([monitor]),
        workspace.events.journal(monitor).filter(action="noted"),
    )
    events, sections, lines = table.head(_LISTED).to_dicts(), [], []
    pressing = sorted(
        (e for e in events if e["kind"] not in OF_SOURCE),
        key=lambda e: (not e["open"], -(e["peak_severity"] or 1)),
    )
    for event in pressing[:_DIAGNOSED]:
        with suppress(StationwatchError):
            sections.append(
                _section(
                    *review.explain_event(workspace, event["id"]),
                    event,
                    messages.event_sentence(event),
                )
            )
    for event in events:
        remarks = [f"Cause: {event['cause']}."] if event["cause"] else []
        if event["acknowledged_at"]:
            remarks.append(f"Acknowledged by {event['acknowledged_by']}.")
        noted = notes.filter(event=event["id"]).reverse()
        remarks += [f"{who}: {text}" for who, text in noted["who", "text"].rows()]
        lines.append(
            _line(
                event,
                "Still open" if event["open"] else "Ended",
                messages.event_sentence(event),
                remarks,
            )
        )
    ends = [words.when(*scores["time", "row"].row(at)) for at in (0, -1) if scores.height]
    return Report(
        monitor.name,
        review.statuses(workspace, [monitor])[0].verdict,
        f"The chart shows {words.count(scores.height, 'score')}, from {ends[0]} to {ends[1]}."
        if ends
        else "",
        control.monitor_chart(scores, table) if ends else None,
        sections,
        lines,
        table.height - len(lines),
        _method(workspace.monitors.baseline(monitor.baseline)),
    )


def _method(baseline: Baseline) -> list[str]:
    size = f"{words.count(baseline.n, 'row')} of {words.count(len(baseline.stations), 'station')}"
    return [
        f"The baseline is '{baseline.method}', from {size}. {baseline.promise()}",
        *baseline.notes,
        *baseline.describe(),
    ]


def _line(event: Event, status: str, sentence: str, remarks: list[str] | None = None) -> Line:
    rows = "" if event["kind"] in OF_SOURCE else f"{event['end_row'] - event['start_row'] + 1:,}"
    start = words.when(event["start_time"], event["start_row"])
    return Line(start, event["kind"].capitalize(), rows, status, sentence, remarks or [])


def _section(study: Study, found: Diagnosis, event: Event, sentence: str) -> Section:
    span, station = (event["start_row"], event["end_row"]), found.stations["station"][0]
    view = span[0] - 50, (found.row if event["kind"] == "alarm" else span[1]) + 50
    heading = f"{event['kind'].capitalize()} from {words.when(event['start_time'], span[0])}"
    return Section(
        heading, sentence, [contribution_bars(found), trace_in(study, found, station, view, span)]
    )
