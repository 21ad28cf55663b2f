"""Runs of rows in which a station is stuck or silent, whatever the batch boundaries."""

from dataclasses import dataclass

import numpy as np

from engine.control.chart import Chart, Memories, recalled
from engine.control.checks.long_run import LongRun, Sign
from engine.control.part import Memory
from engine.control.points import Points
from engine.detect.events.place import Place
from engine.stats.arrays import Floats, Ints
from engine.stats.series.order import run_edges


@dataclass(frozen=True)
class Run:
    kind: str  # the name of its check
    station: int
    start: Place
    strong: int  # rows so far that count towards making it an event


@dataclass(frozen=True)
class TooLong:
    """The part of a run, as positions in a batch, in which it is known to be an event."""

    run: Run
    first: int
    stop: int


def runs_in(
    chart: Chart, points: Points, trusted: Floats, memories: Memories, going: list[Run]
) -> tuple[list[TooLong], dict[str, Memory], list[Run]]:
    """By all of the chart's checks: the runs that are events, the memories, and the runs going on.

    Only the `trusted` readings can tell of the plant, rather than of a station.
    """
    after, runs, still, times = dict(memories), list[TooLong](), list[Run](), points.times()
    for check in chart.run_checks.values():
        readings = points.readings() if check.is_fault else trusted
        signs, after[check.name] = check.signs(readings, recalled(check, memories))
        found, more = _too_long(check, signs, points.rows, times, going)
        runs, still = runs + found, still + more
    return runs, after, still


def _too_long(
    check: LongRun, signs: list[Sign], rows: Ints, times: Floats, going: list[Run]
) -> tuple[list[TooLong], list[Run]]:
    """The runs of a batch that are events, and those that reach its last row.

    The runs that were `going` reached the last row before it.
    """
    before = {run.station: run for run in going if run.kind == check.name}
    found, still = [], []
    for sign in signs:
        (starts, stops), counted = run_edges(sign.on), np.cumsum(np.append(0, sign.strong))
        if not starts.size:
            continue
        earlier = before.get(sign.station) if starts[0] == 0 else None
        spent = counted[starts]
        spent[0] -= earlier.strong if earlier else 0
        strong, need = counted[stops] - spent, check.needed(sign.station)
        for i in np.flatnonzero((strong >= need) | (stops == len(rows))).tolist():
            start = (
                earlier.start if earlier and i == 0 else Place.of(rows[starts[i]], times[starts[i]])
            )
            run = Run(check.name, sign.station, start, int(strong[i]))
            if strong[i] >= need:
                first = max(starts[i], np.searchsorted(counted, spent[i] + need) - 1)
                found.append(TooLong(run, int(first), int(stops[i])))
            if stops[i] == len(rows):
                still.append(run)
    return found, still
