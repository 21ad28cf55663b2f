"""The alarms and episodes that release 0.1.0 had open, as faults."""

from dataclasses import replace

import numpy as np

from engine.control.chart import Chart
from engine.control.spec import Spec
from engine.detect.diagnosis.blame import blame
from engine.detect.diagnosis.evidence import GROSS, Quote
from engine.detect.events.fault import Fault
from engine.detect.events.spell import Spell
from engine.detect.events.tally import ALARM, ALL, DRIFT, Sum, Tally, sums_of
from engine.detect.events.track import Inherited, Track
from engine.detect.events.window import residuals_of

_DRIFT_ROWS, _DRIFT_CALM = 3, 8  # that made a drift an event, and that it outlasted


def adopted(chart: Chart, track: Track, spec: Spec) -> list[Fault]:
    """An alarm and the drift of one of its suspects become one."""
    faults: dict[object, Fault] = {}
    for one in sorted(track.inherited, key=lambda one: one.kind == ALARM):
        if one.evidence:
            spells = _of_alarm(chart, one, track.seen, spec.off_delay)
            drifting = [spell.tally for spell in spells if spell.tally.station in faults]
            if first := max(drifting, key=lambda t: faults[t.station].end.row, default=None):
                fault = faults[first.station]
                fault.spells, fault.count = [_with_alarm(fault.spells[0], first)], one.count
            else:
                faults[ALARM] = Fault(f"{one.start.row} {ALARM}", spells, count=one.count)
        elif one.kind == DRIFT and one.count >= _DRIFT_ROWS:
            spell = _of_drift(chart, one, track.seen)
            faults[one.station] = Fault(f"{one.start.row} {DRIFT} {one.station}", [spell])
        elif _is_run(chart, one) and chart.stations[one.station] not in spec.out_of_service:
            tally = replace(_tally(one, one.station, 1.0, np.zeros(len(Sum))), run=one.kind)
            fault = faults.setdefault((one.kind, one.start), Fault(f"{one.start.row} {one.kind}"))
            tally.sums[Sum.SHOWN] = one.count
            fault.spells.append(Spell(tally, tally.sums, 0, 0))
    return list(faults.values())


def _is_run(chart: Chart, one: Inherited) -> bool:
    check = chart.run_checks.get(one.kind)
    return bool(check and one.count >= check.needed(one.station))


def _of_alarm(chart: Chart, alarm: Inherited, seen: int, off_delay: int) -> list[Spell]:
    """Its worst point names the suspects, and all that were kept give their sizes."""
    assert alarm.evidence
    found, gross = blame(chart, alarm.evidence[:1]), alarm.peak_severity >= GROSS
    stations, view = found.blame.suspects, found.view
    quote = Quote(view.evidence, view.expectation.name, stations, found.blame.verdict)
    tallies = [_tally(alarm, ALL, 1.0, np.zeros(len(Sum)))]
    if stations:
        residuals, sds = residuals_of(chart.model, alarm.evidence.readings, np.array(stations))
        tallies = [
            _tally(alarm, j, float(sd), alarm.count * sums_of(column, sd).mean(axis=0))
            for j, column, sd in zip(stations, residuals.T, sds, strict=True)
        ]
    return [
        Spell(
            replace(one, quote=quote, gross=gross, far=gross), one.sums, max(0, seen - 1), off_delay
        )
        for one in tallies
    ]


def _of_drift(chart: Chart, drift: Inherited, seen: int) -> Spell:
    sums, sd, size = np.zeros(len(Sum)), 1.0, 0.0
    if (j := drift.station) != ALL:
        sd = float(chart.model.precision[j, j] ** -0.5)
        size = float(chart.model.scale[j]) * drift.total / max(drift.readings, 1)
        sums = drift.readings * sums_of(np.array([size]), sd)[0]
    sums[Sum.STRONG] = drift.count
    tally = replace(_tally(drift, j, sd, sums), drifted=True)
    return Spell(tally, sums, max(0, seen - 1), _DRIFT_CALM, last=size, roughness=abs(size))


def _with_alarm(drift: Spell, alarm: Tally) -> Spell:
    """The drift has the better size."""
    both = replace(alarm, sums=np.zeros(len(Sum)), occurrences=0).joined(drift.tally)
    return replace(drift, tally=both)


def _tally(one: Inherited, station: int, sd: float, sums: np.ndarray) -> Tally:
    peak = one.peak_row, one.peak_severity
    return Tally(station, None, one.start, one.end, None, sd, sums, 1, *peak)
