"""One station from the row in which it is blamed until it is back, followed many rows at a time.

A row that the station makes fail a check prolongs its spell. Once a fault is known to last, so does
a row that brings the CUSUM of "off by its usual size" against "healthy" to a new high; for a small
fault, only such a row. The last is the most likely end (Page 1954), however long the checks take
to calm down.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from engine.control.checks.drift import STRONG_ROWS
from engine.detect.diagnosis.evidence import GROSS
from engine.detect.events.tally import ALL, OFF, Sum, Tally, sums_of
from engine.detect.events.window import LATELY, Window
from engine.stats.arrays import Floats, Ints, Mask

LONGEST_CALM = 400  # rows
# Over the square of a fault's size in sd: the calm rows that end it. Its CUSUM falls behind for so
# long less than once in a million rows, even if it takes four rows to give an independent value.
_PATIENCE = 400.0
ALIKE = 3.0  # a row within this factor of a fault's size may be part of it
SAME_BIAS = 4.0  # times a slow bias, which a rough patch on top of it can reach
_LONG_OFF = 100  # readings, after which a few rows hardly move the size of a bias
_SUDDEN = 2.5  # times the largest of LATELY steps, which noise passes once in 1,000 rows
# The CUSUM counts in thousandths of an sd, so that no rounding depends on the batches.
_GRAIN, _MOST_STEP, _RESTART = 1_000, 100.0, 10**9


@dataclass(frozen=True, eq=False)
class Signs:
    """What some rows say of one spell's station."""

    residuals: Floats  # from what the stations that are in no fault imply
    blamed: Mask  # rows out of control that it could account for; for a run, the rows in it
    red: Mask
    alone: Mask
    severity: Floats
    far: Mask
    drift: Floats  # the size of its ratio to the drift limit
    timed: Mask  # rows that count as calm, if they do not prolong it
    sd: float = 0.0  # of a healthy residual, which grows as other stations are set aside
    earlier: Floats | None = None  # the LATELY + 1 residuals before these rows
    in_units: Floats | None = None  # the residuals as the readings have them, if that differs

    def sudden(self, off_limit: float) -> Mask:
        """The rows that step far more than any of late, or by `off_limit` sd from their mean."""
        if self.earlier is None:
            return np.zeros(len(self.residuals), dtype=bool)
        r = np.append(self.earlier, self.residuals)
        steps = np.nan_to_num(np.abs(np.diff(r)))
        largest = sliding_window_view(steps[:-1], LATELY).max(axis=1)
        usual = sliding_window_view(r[1:-1], LATELY).mean(axis=1)
        away = np.abs(self.residuals - usual) > off_limit * self.sd
        return (steps[LATELY:] > _SUDDEN * largest) | away


@dataclass(frozen=True, eq=False)
class Spell:
    tally: Tally  # up to the last row that prolonged it
    running: Floats  # the sums over all of its rows so far
    raised: int  # the chart's point that raised it
    patience: int  # calm rows that it outlasts
    sharpness: float = 1.0  # the sd of a jump, over that of a residual
    fades: int = 0  # the point up to which a jump can be told from the station's wandering
    least: float = 0.0  # residual, below which no row speaks for a lasting fault
    plain: bool = False  # it has shown grossly in single rows, so an average adds nothing
    calm: int = 0
    behind: int = 0  # how far the CUSUM is below its highest
    last: float = 0.0  # its latest residual
    roughness: float = 0.0  # the largest step between residuals that led out of control
    # As it began; these are not stored.
    size: float = 0.0  # its residual, from its origin
    lately: float = 0.0  # the mean residual of the rows before, in sd and in the same direction


@dataclass(frozen=True, eq=False)
class Course:
    """How a spell would go on through some rows, if nothing else happened in them."""

    spell: Spell
    signs: Signs
    residuals: Floats  # from its origin; a gap holds the one before
    steps: Floats  # the size of each one's change
    sums: Floats  # (n, len(Sum)) after each row
    red: Mask  # the rows out of control that it accounts for
    strong: Mask
    plain: Mask
    ends: Ints  # the last row so far that prolonged it; −1 for none of these
    calm: Ints
    patience: Ints
    behind: Ints

    @property
    def over(self) -> Mask:
        return self.calm > self.patience

    @property
    def confirmed(self) -> Mask:
        """The rows from which the drift check has seen it too, unless it had before."""
        return (self.sums[:, Sum.STRONG] >= STRONG_ROWS) & (not self.spell.tally.drifted)

    def leaps(self, factor: float, off_limit: float) -> Mask:
        """The rows in which the station, already off, jumps out of control once more.

        The step is sudden, is `factor` times any that this fault has made, and is no return.
        """
        r, signs = np.abs(np.append(self.spell.last, self.residuals)), self.signs
        made = np.maximum.accumulate(np.append(self.spell.roughness, self.steps * self.red))[:-1]
        sudden, returns = signs.sudden(off_limit), r[1:] < r[:-1] / ALIKE
        leaps = (self.steps > factor * made) & sudden & ~returns
        return leaps & signs.alone & signs.blamed & (self.sums[:, Sum.READINGS] > LATELY)

    @cached_property
    def means(self) -> Floats:
        """Of its residuals, up to each row."""
        return self.sums[:, Sum.RESIDUALS] / np.maximum(self.sums[:, Sum.READINGS], 1)

    def outgrowths(self) -> Mask:
        """The rows in which a station that has long been a little off is far off, as are most of
        the last few. A ramp is never much over twice its mean so far.
        """
        tally, signs = self.spell.tally, self.signs
        if not tally.drifted or tally.origin or signs.earlier is None:
            return np.zeros(len(self.residuals), dtype=bool)
        size, side = _size(self.sums, tally.sd), np.sign(self.residuals)
        far = np.maximum(SAME_BIAS * size, side * self.means + OFF * tally.sd)
        found = (np.abs(signs.residuals) > far) & (self.sums[:, Sum.READINGS] > _LONG_OFF)
        if found.any():
            lately = sliding_window_view(np.append(signs.earlier[2:], signs.residuals), LATELY)
            found &= 2 * (lately * side[:, None] > far[:, None]).sum(axis=1) > LATELY
        return found

    def after(self, rows: int, window: Window, start: int) -> Spell:
        """The spell after that many of the rows, which began at `start` in the window."""
        last, spell, signs = rows - 1, self.spell, self.signs
        tally, red = spell.tally, self.red[:rows]
        if (end := int(self.ends[last])) >= 0:
            severity = np.where(red, signs.severity[:rows], signs.drift[:rows] * self.strong[:rows])
            if severity[peak := int(severity.argmax())] > tally.peak_severity:
                row = window.start(start + peak).row
                tally = replace(tally, peak_row=row, peak_severity=float(severity[peak]))
            tally = replace(
                tally,
                end=window.end(start + end),
                sums=self.sums[end].copy(),
                furthest=float(
                    np.abs(self.residuals[:rows][severity > 0]).max(initial=tally.furthest)
                ),
                gross=tally.gross or bool((red & (signs.severity[:rows] >= GROSS)).any()),
                far=tally.far or bool((red & signs.far[:rows]).any()),
            )
        return replace(
            spell,
            tally=tally,
            running=self.sums[last].copy(),
            patience=int(self.patience[last]),
            plain=bool(self.plain[last]),
            calm=int(self.calm[last]),
            behind=int(self.behind[last]),
            last=float(self.residuals[last]),
            roughness=float(self.steps[:rows][red].max(initial=spell.roughness)),
        )


def course(spell: Spell, signs: Signs, first: int, off_delay: int) -> Course:
    """`first` is the chart's count of points before these rows."""
    if signs.sd:
        spell = replace(spell, tally=replace(spell.tally, sd=signs.sd))
    tally, at = spell.tally, np.arange(len(signs.residuals))
    measured = signs.residuals - tally.origin
    present, sums = ~np.isnan(measured), sums_of(measured, tally.sd)
    r = sums[:, Sum.RESIDUALS].copy()
    alone = signs.blamed & signs.alone
    sums[:, Sum.ALONE], sums[:, Sum.ALONE_SQUARES] = alone, r * r * alone
    if signs.in_units is not None:
        sums[:, Sum.SIZES] = np.abs(np.nan_to_num(signs.residuals))
        sums[:, Sum.SIZES_IN_UNITS] = np.abs(np.nan_to_num(signs.in_units))
    sums[0] += spell.running
    np.cumsum(sums, axis=0, out=sums)
    size, along = _size(sums, tally.sd), r * np.sign(sums[:, Sum.RESIDUALS])

    # After a gross row the averaging checks stay high, and any reading would seem to explain that.
    gross = alone & (signs.severity >= GROSS) & (~present | (size > OFF * tally.sd))
    gross = np.logical_or.accumulate(gross) | spell.plain
    usual = np.sqrt(sums[:, Sum.ALONE_SQUARES] / np.maximum(sums[:, Sum.ALONE], 1))
    shows = signs.blamed & (~gross | ~present | (alone & (ALIKE * np.abs(r) > usual)))
    shows |= first + at == spell.raised
    red, strong = shows & signs.red, (signs.drift > 1) & (~present | (along > size / 2))
    sums[:, Sum.SHOWN] += np.cumsum(shows)
    sums[:, Sum.RED] += np.cumsum(red)
    sums[:, Sum.STRONG] += np.cumsum(strong)

    prolongs = shows | (strong & tally.drifted & (present | ~gross))
    if tally.drifted:  # a small bias waits long for its end, and chance signals would put that off
        prolongs &= ~present | gross | (size > OFF * tally.sd) | (first + at == spell.raised)
    lasts = present & (tally.drifted | (gross & (first + at < spell.fades)))
    step = np.clip((along - np.maximum(size / 2, spell.least)) / tally.sd, -_MOST_STEP, _MOST_STEP)
    gain = np.where(prolongs, _RESTART, np.rint(_GRAIN * step) * present).astype(np.int64)
    cusum = np.cumsum(gain) - spell.behind
    behind: Ints = np.maximum.accumulate(np.maximum(cusum, 0)) - cusum
    prolongs |= lasts & (gain > 0) & (behind == 0)

    ends, timed = np.maximum.accumulate(np.where(prolongs, at, -1)), np.cumsum(signs.timed)
    calm: Ints = timed - np.where(ends >= 0, timed[ends], -spell.calm)
    patience = np.full(len(at), spell.patience)
    if tally.drifted and not (tally.station == ALL and tally.gross):
        fitting = np.maximum(_patience(sums, size / tally.sd), off_delay)
        patience = np.where(ends >= 0, fitting[ends], patience)
    held = np.append(spell.last, r)[np.maximum.accumulate(np.where(present, at + 1, 0))]
    steps = np.abs(np.diff(held, prepend=spell.last))
    return Course(spell, signs, held, steps, sums, red, strong, gross, ends, calm, patience, behind)


def _size(sums: Floats, sd: float) -> Floats:
    """(n,) of the fault so far: the mean residual, or their root mean square if they scatter."""
    readings = np.maximum(sums[:, Sum.READINGS], 1)
    mean, square = sums[:, Sum.RESIDUALS] / readings, sums[:, Sum.SQUARES] / readings
    return np.where(square - mean**2 > (OFF * sd) ** 2, np.sqrt(square), np.abs(mean))


def _patience(sums: Floats, size: Floats) -> Ints:
    """The smaller a fault of that `size` in sd, the longer it takes to tell that it is over."""
    lasted = np.maximum(sums[:, Sum.READINGS], sums[:, Sum.STRONG])
    needed = _PATIENCE / np.clip(size, np.sqrt(_PATIENCE / LONGEST_CALM), _PATIENCE) ** 2
    return np.minimum(needed, 2 * lasted).astype(np.int64)
