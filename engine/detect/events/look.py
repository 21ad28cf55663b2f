"""Some rows as they look once the stations of the open faults are set aside."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from engine.control.chart import Chart
from engine.control.checks.drift import STRONG_ROWS, Drifting
from engine.detect.diagnosis.evidence import GROSS
from engine.detect.events.fault import Fault
from engine.detect.events.spell import Signs, Spell
from engine.detect.events.tally import ALL
from engine.detect.events.window import LATELY, Window, far_alpha
from engine.stats.arrays import Floats, Ints, Mask

_ABRUPT = 4.0  # times the largest T² of late: twice as far out as any of those rows


def term_limit(chart: Chart, alpha: float) -> float:
    """In sd: the residual that some station passes in a share `alpha` of healthy rows."""
    p = len(chart.model.stations)
    return float(np.sqrt(chart.model.law(phase_one=False).limit(alpha / p, 1, p - 1, p - 1)))


@dataclass(frozen=True, eq=False)
class Look:
    """Of the window's points from `start` to `stop`. Masks and arrays have an entry for each."""

    window: Window
    start: int
    stop: int
    faults: list[Fault]  # those with a spell that goes on
    idle: set[int]  # the stations that are out of service
    off_limit: float  # the `term_limit` at the chart's alpha
    settled: bool  # the first row has raised what it could, and need not be judged again

    def __len__(self) -> int:
        return self.stop - self.start

    @cached_property
    def numbers(self) -> Ints:
        """How many points the chart had judged before each."""
        return self.window.zero + np.arange(self.start, self.stop)

    @cached_property
    def spells(self) -> list[Spell]:
        return [spell for fault in self.faults for spell in fault.spells]

    @cached_property
    def aside(self) -> Ints:
        """The stations whose readings are not to be trusted."""
        return np.array(sorted(self._foremost), dtype=np.int64)

    @cached_property
    def whole(self) -> Spell | None:
        """The latest spell of the process as a whole."""
        spells = [spell for spell in self.spells if spell.tally.station == ALL]
        return max(spells, key=lambda spell: spell.raised, default=None)

    @cached_property
    def in_upset(self) -> bool:
        """Whether the process as a whole is upset, so that a drift is no news."""
        return any(self.whole in fault.spells and fault.is_upset for fault in self.faults)

    @cached_property
    def red(self) -> Mask:
        return self.window.red[self.start : self.stop]

    @cached_property
    def alone(self) -> Mask:
        return self.window.alone[self.start : self.stop]

    @cached_property
    def rest(self) -> Floats:
        """How severe each row is by itself, in the stations that are not aside; 0 if not red."""
        if not self.aside.size:
            return np.where(self.alone, self._severity, 0.0)
        skipped = self.settled and not self.whole
        if not self.alone[skipped:].any():
            return np.zeros(len(self))
        rest = self._ratios[:, LATELY:].max(axis=0) * self.alone
        rest[:skipped] = 0.0
        return rest

    @cached_property
    def abrupt(self) -> Mask:
        """Rows in which those stations are grossly out, and far more so than of late."""
        if not (self.rest >= GROSS).any():
            return np.zeros(len(self), dtype=bool)
        now = self._ratios[:, LATELY:]
        before = sliding_window_view(self._ratios[:, :-1], LATELY, axis=1).max(axis=2)
        return ((now >= GROSS) & (now > _ABRUPT * before)).any(axis=0) & (self.rest >= GROSS)

    @cached_property
    def drifting(self) -> Drifting | None:
        """From STRONG_ROWS − 1 points before `start`."""
        if not (drift := self.window.chart.drift):
            return None
        return drift.judged(self.window.smoothed_in(self.start, self.stop), self.unheeded)

    @cached_property
    def unheeded(self) -> Ints:
        """The independent stations that are aside, silent or out of service, or tied to one."""
        chart, tallies = self.window.chart, [spell.tally for spell in self.spells]
        stations = {*self.idle, *(tally.station for tally in tallies)}
        for j in (*self.idle, *(tally.station for tally in tallies if tally.run)):
            stations.update(map(chart.stations.index, chart.tied_to(chart.stations[j])))
        p = len(chart.model.stations)
        return np.array(sorted(j for j in stations if 0 <= j < p), dtype=np.int64)

    def signs(self, fault: Fault, spell: Spell) -> Signs:
        if spell.tally.run:
            return self._of_run(spell)
        if spell.tally.station == ALL:
            return self._of_whole(spell)
        j, nothing = spell.tally.station, np.zeros(len(self))
        if (foremost := self._foremost[j]) is not spell:
            # A later fault hides this one, which waits for it if it is clear enough to be there.
            waits = (spell.tally.drifted or spell.tally.gross) and foremost not in fault.spells
            none = nothing > 0
            return Signs(
                nothing + np.nan, none, none, none, nothing, none, nothing, none | (not waits)
            )
        column = int(self.aside.searchsorted(j))
        earlier, residuals = np.split(self._residuals[0][:, column], [LATELY + 1])
        z, sd = self._z[:, column], float(self._sds[column])
        present, severity, far = ~np.isnan(residuals), self._severity, self._far
        if self.aside.size > len(fault.spells) or (self.whole and self.whole.tally.gross):
            severity, far = np.minimum(severity, (z / self.off_limit) ** 2), self._is_far(z)
        drift = nothing
        if self.drifting and j < self.drifting.ratios.shape[1]:
            drift = np.abs(self.drifting.ratios[STRONG_ROWS - 1 :, j]) * present
        # Between a sparse station's readings nothing is known, unless it has dropped out.
        timed = present | self._in_run(j) if self.window.chart.run_checks else nothing == 0
        blamed = self._accounts_for(column) & present
        signs = Signs(
            residuals, blamed, self.red, self.alone, severity, far, drift, timed, sd, earlier
        )
        if not (scaling := self.window.points.scaling):
            return signs
        cells = slice(self.start, self.stop), j
        expected = scaling[cells].in_units(self.window.x[cells] - residuals)
        return replace(signs, in_units=scaling.readings[cells] - expected)

    def _of_whole(self, spell: Spell) -> Signs:
        nothing, is_latest = np.zeros(len(self)), spell is self.whole
        blamed, severity, far = self.rest > 1, self.rest, self._far & (self.rest >= GROSS)
        if not self.aside.size:
            blamed, severity, far = self.red, self._severity, self._far
        many = self.drifting.many[STRONG_ROWS - 1 :] if self.drifting and is_latest else nothing
        blamed = blamed & is_latest
        return Signs(
            nothing + np.nan, blamed, self.red, self.alone, severity, far, many, nothing == 0
        )

    def _of_run(self, spell: Spell) -> Signs:
        j, nothing = spell.tally.station, np.zeros(len(self))
        red = none = nothing > 0
        if self._foremost.get(j) is spell and self.red.any():
            red = self._accounts_for(int(self.aside.searchsorted(j)))
        on = self._in_run(j, spell.tally.run)
        return Signs(nothing + np.nan, on, red, none, self._severity, none, nothing, ~none)

    def _accounts_for(self, column: int) -> Mask:
        """The red rows in which that station is off, or is the furthest off of those to blame."""
        explained = (self.rest <= 1) & (self._worst == column)
        return self.red & (explained | (self._z[:, column] > self.off_limit))

    def _in_run(self, station: int, kind: str | None = None) -> Mask:
        on = np.zeros(len(self), dtype=bool)
        for one in self.window.runs_of.get(station, ()):
            if kind in (None, one.run.kind):
                on[max(0, one.first - self.start) : max(0, one.stop - self.start)] = True
        return on

    def _is_far(self, z: Floats) -> Mask:
        chart, far = self.window.chart, self._far & (z > self.off_limit)
        alphas = far_alpha(chart, self.numbers + 1)
        for alpha in np.unique(alphas[far]).tolist():
            far &= (alphas != alpha) | (z > term_limit(chart, alpha))
        return far

    @cached_property
    def _foremost(self) -> dict[int, Spell]:
        """By station, the latest spell that says its readings are wrong."""
        checks = self.window.chart.run_checks
        return {
            spell.tally.station: spell
            for spell in sorted(self.spells, key=lambda spell: spell.raised)
            if spell.tally.station != ALL
            and (not spell.tally.run or checks[spell.tally.run].misleads)
        }

    @cached_property
    def _residuals(self) -> tuple[Floats, Floats]:
        """From LATELY + 1 points before `start`."""
        back = self.window.reach(self.start, LATELY + 1)
        found, sds = self.window.residuals(back, self.stop, self.aside)
        unknown = np.full((LATELY + 1 - (self.start - back), len(sds)), np.nan)
        return np.vstack([unknown, found]), sds

    @cached_property
    def _sds(self) -> Floats:
        return self._residuals[1] * [self._foremost[j].sharpness for j in self.aside.tolist()]

    @cached_property
    def _z(self) -> Floats:
        """(n, k) how far off each station aside is, in sd; 0 in a gap."""
        origins = [self._foremost[j].tally.origin for j in self.aside.tolist()]
        return np.minimum(
            np.nan_to_num(np.abs(self._residuals[0][LATELY + 1 :] - origins) / self._sds), 1e100
        )

    @cached_property
    def _worst(self) -> Ints:
        return self._z.argmax(axis=1)

    @cached_property
    def _ratios(self) -> Floats:
        """(c, LATELY + n) the lone checks' ratios without the stations aside."""
        back = self.window.reach(self.start, LATELY)
        ratios = self.window.ratios_without(back, self.stop, self.aside)
        return np.pad(ratios, ((0, 0), (LATELY - (self.start - back), 0)))

    @cached_property
    def _severity(self) -> Floats:
        return np.nan_to_num(self.window.standing.severity[self.start : self.stop])

    @property
    def _far(self) -> Mask:
        return self.window.far[self.start : self.stop]
