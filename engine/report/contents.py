"""`engine.make_report` and `engine.monitor_report`: what goes into a report."""

from contextlib import suppress

from engine import words
from engine.analysis.classify.classifier import Classifier
from engine.baseline.baseline import Baseline
from engine.control.checks import CONDITIONS
from engine.detect.diagnosis.diagnosis import Diagnosis
from engine.errors import FileError, StationwatchError
from engine.figures import control
from engine.figures.diagnosis import contribution_bars, trace_in
from engine.live import review
from engine.live.notify import messages
from engine.live.status import statuses
from engine.reading import Data
from engine.report.page import Line, Report, Section
from engine.studies.study import Study
from engine.workspace.events import LOST, WITHOUT_READINGS, Event, kind_name
from engine.workspace.monitors import Monitor
from engine.workspace.workspace import Workspace

_DIAGNOSED, _LISTED, _DRAWN_ROWS = 4, 1_000, 100_000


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
    sections, slow = [], {(one.station, one.start_row): one for one in study.slow_drifts}
    for position, event in [(i, e) for i, e in enumerate(events) if _is_pictured(e)][:_DIAGNOSED]:
        section = _section(study, study.explain_event(position), event, event["summary"])
        # A small bias is lost in the readings themselves.
        if drift := slow.get((*event["suspects"][:1], event["start_row"])):
            heading = f"{section.heading}: the reading less what the other stations imply"
            section = Section(heading, section.sentence, [control.slow_drift_chart(study, drift)])
        sections.append(section)
    lines = [_line(event, event["summary"]) for event in events[:_LISTED]]
    return Report(
        title,
        study.verdict,
        f"{table.extent()}. {study.reference.sentence(table) if study.reference else ''}",
        control.control_chart(study, (1, len(table))),
        sections,
        lines,
        study.event_count - len(lines),
        [*_method(study.baseline), *table.notes],
    )


def monitor_report(workspace: Workspace, monitor: Monitor) -> Report:
    """Its latest rows and events as they were judged, with what people noted."""
    [status] = statuses(workspace, [monitor])
    monitor = status.monitor
    scores = workspace.history.scores(
        monitor, workspace.monitors.progress(monitor).rows - _DRAWN_ROWS + 1
    )
    table = workspace.events.table([monitor])
    events, sections, lines = table.head(_LISTED).to_dicts(), [], []
    pressing = sorted(
        filter(_is_pictured, events),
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
        remarks += [f"{note.byline}: {note.text}" for note in workspace.notes.of(event["id"])]
        lines.append(_line(event, messages.event_sentence(event), remarks))
    ends = [words.when(*scores["time", "row"].row(at)) for at in (0, -1) if scores.height]
    return Report(
        monitor.name,
        status.verdict,
        f"The chart shows {words.count(scores.height, 'score')}, from {ends[0]} to {ends[1]}."
        if ends
        else "",
        control.monitor_chart(scores, table) if ends else None,
        sections,
        lines,
        table.height - len(lines),
        _stored_method(workspace, monitor),
    )


def _stored_method(workspace: Workspace, monitor: Monitor) -> list[str]:
    try:
        return _method(workspace.monitors.baseline(monitor.baseline))
    except FileError as error:
        return [str(error)]


def _is_pictured(event: Event) -> bool:
    return event["notable"] and event["kind"] not in WITHOUT_READINGS


def _method(baseline: Baseline) -> list[str]:
    in_service = set(baseline.stations) - set(baseline.spec.out_of_service)
    size = f"{words.count(baseline.n, 'row')}, and judges {words.count(len(in_service), 'station')}"
    return [
        f"The baseline is '{baseline.method}', from {size}. {baseline.promise()}",
        baseline.nature(),
        *baseline.notes,
        *baseline.describe(),
    ]


def _line(event: Event, sentence: str, remarks: list[str] | None = None) -> Line:
    rows = ""
    if event["kind"] not in WITHOUT_READINGS:
        rows = f"{event['end_row'] - event['start_row'] + 1:,}"
    elif event["kind"] == LOST and event["count"]:
        rows = f"{event['count']:,}"
    start = words.when(event["start_time"], event["start_row"])
    kind, muted = kind_name(event["kind"]).capitalize(), event["kind"] == CONDITIONS
    return Line(start, kind, rows, event["status"], sentence, remarks or [], muted, event.get("id"))


def _section(study: Study, found: Diagnosis, event: Event, sentence: str) -> Section:
    span, station = (event["start_row"], event["end_row"]), found.stations["station"][0]
    heading = f"{event['kind'].capitalize()} from {words.when(event['start_time'], span[0])}"
    return Section(
        heading, sentence, [contribution_bars(found), trace_in(study, found, station, span)]
    )
