"""The plant is somewhere that it has not been before, though no station is to blame."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from engine.control.checks.check import Lesson
from engine.control.checks.long_run import LongRun, Sign
from engine.control.kinds import MEASURED, SETTING, Role
from engine.control.part import Memory
from engine.stats.arrays import Floats, Mask
from engine.stored.records import Record, require_array

ROWS = 15  # outside the known range, that make an event
_MARGIN = 0.5  # of the known range; a healthy station hardly passes its records by so much
_LEARNT_AFTER = 200  # rows; the new ground is known from then on, or once the station is back


class _Fitted(Record, frozen=True):
    rows: Floats
    known: Floats
    margins: Floats


@dataclass(frozen=True, eq=False)
class Conditions(LongRun):
    """It remembers the `known` range, and of any excursion its `reach` and its `rows` so far."""

    name = "conditions"
    title = "New conditions"
    meaning = "New conditions are readings beyond all earlier ones, with the relations intact."
    Fitted = _Fitted
    misleads = False
    is_fault = False

    known: Floats  # (2, p + q) the lowest and highest readings in the reference
    margins: Floats  # (p + q,) shares of that range, which a station has to pass it by; NaN: never

    @classmethod
    def of(cls, lesson: Lesson, seen: Floats, roles: Sequence[Role], *, follows: bool) -> Self:
        """Of the drivers; and, unless the baseline is fixed, of the measured stations too."""

        def margin(role: Role) -> float:
            if role.kind == SETTING:
                return 0.0
            watched = role.kind == MEASURED and not role.computed and (follows or role.drives)
            return _MARGIN if watched else np.nan

        margins, rows = np.array(list(map(margin, roles))), np.full(len(roles), float(ROWS))
        known = seen + np.outer([-1, 1], [role.deadband * (role.kind != SETTING) for role in roles])
        return cls(lesson.expectations[0], 1.0, lesson.alpha, rows, known, margins)

    def start(self) -> Memory:
        return {"known": self.known, "reach": self.known, "rows": np.zeros(len(self.rows))}

    def accepts(self, memory: Memory) -> bool:
        return super().accepts(memory) and not np.isnan(memory["rows"]).any()

    def signs(self, x: Floats, memory: Memory) -> tuple[list[Sign], Memory]:
        after = {name: values.copy() for name, values in memory.items()}
        outside = self._outside(x, after["known"], self.margins).any(axis=0) | (after["rows"] > 0)
        signs = []
        for j in np.flatnonzero(outside).tolist():
            on = self._excursions(x[:, j], j, after)
            signs.append(Sign(j, on, on & ~np.isnan(x[:, j])))
        return signs, after

    def finding(self, value: str, when: str) -> str:
        return (
            f"read beyond anything seen before {when}. No station is out of step, so it is no fault"
        )

    def validate(self) -> None:
        super().validate()
        require_array(self.known, 2, len(self.rows), gaps=True)
        require_array(self.margins, len(self.rows), gaps=True)

    def _excursions(self, x: Floats, j: int, memory: Memory) -> Mask:
        """The rows that station j is away in. It brings the `memory` up to date."""
        known, reach, rows = memory["known"][:, j], memory["reach"][:, j], memory["rows"]
        on, at = np.zeros(len(x), dtype=bool), 0
        starts = np.flatnonzero(self._outside(x, known, self.margins[j]))
        while rows[j] or (starts := starts[starts.searchsorted(at) :]).size:
            start = at if rows[j] else int(starts[0])
            part = x[start : start + max(0, _LEARNT_AFTER - int(rows[j]))]
            back = np.flatnonzero((part >= known[0]) & (part <= known[1]))
            stop = start + (int(back[0]) if back.size else len(part))
            on[start:stop], rows[j] = True, rows[j] + stop - start
            seen = np.append(reach, x[start:stop])
            reach[:] = np.nanmin(seen), np.nanmax(seen)
            if stop == len(x):
                break
            if rows[j] >= ROWS:
                known[:] = reach
                starts = np.flatnonzero(self._outside(x, known, self.margins[j]))
            reach[:], rows[j], at = known, 0, stop + 1
        return on

    @staticmethod
    def _outside(x: Floats, known: Floats, margins: Floats) -> Mask:
        room = margins * (known[1] - known[0])
        return (x < known[0] - room) | (x > known[1] + room)
