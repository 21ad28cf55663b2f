"""Stretches of time without any row."""

from dataclasses import dataclass

import numpy as np

from engine.control.pauses import Pauses
from engine.control.points import Points
from engine.detect.events.place import Place
from engine.reading.time.ordering import micros

GAP = "gap"


@dataclass(frozen=True)
class Gap:
    before: Place  # the rows on either side of it
    after: Place
    rows: int  # that it would have held at the usual step


def gaps_in(pauses: Pauses, rows: Points, newest: int | None) -> tuple[list[Gap], int | None]:
    """Those that end in these rows, and the newest time after them; `newest` is that before."""
    if rows.time is None or not len(rows):
        return [], newest
    times = micros(rows.time)
    reached = np.maximum.accumulate(np.append(times[0] if newest is None else newest, times))
    steps, found = np.diff(reached), []
    for i in pauses.unusual(steps):
        before, after = (Place(int(rows.rows[i]) + k - 1, int(reached[i + k])) for k in (0, 1))
        found.append(Gap(before, after, round(steps[i] / pauses.step) - 1))
    return found, int(reached[-1])
