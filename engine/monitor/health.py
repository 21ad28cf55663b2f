"""Station health, row by row: drifting, flat or silent. None of these makes a row out of control.

Lags learn a lasting bias, so drift has checks of its own, on each station's smoothed reading: less
what the other stations imply, and less its own usual level. The second is the backstop for shifts
that stations share, and for stations that the others say little about.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Literal

import numpy as np

from engine.stats import drift, special
from engine.stats.arrays import Floats, Mask
from engine.stats.smoothing import smooth
from engine.stats.tails import Tail

Kind = Literal["drift", "flat", "dropout"]
WEIGHT = 0.2
NEVER = 1e18  # rows; a station that was constant in the reference is never called flat
ALL = -1  # in place of a station, for a shift of many at once
_RATE = 0.004  # of rows past a drift limit at the usual alpha, over all stations and checks
_SLACK = 1.5  # sd; a drift lasts until it is this far below its limit
_DRIFT_ON, _DRIFT_OFF = 3, 8  # rows


@dataclass(frozen=True)
class Sign:
    """One kind of trouble in one station, over the rows of a batch."""

    kind: Kind
    station: int
    direction: int
    on: Mask  # rows that an episode may start on, and goes on through
    strong: Mask  # rows that count towards making it an event
    severity: Floats | None = None
    values: Floats | None = None  # drift: 1 where the residual shows it; flat: the reading
    sums: Callable[[], Floats] | None = None  # (n + 1, 3) `Recent.sums` before and after each row


@dataclass(frozen=True, eq=False)
class Recent:
    """What the rows so far leave for the next."""

    smoothed: Floats  # (2p,)
    last: Floats  # each station's latest reading
    sums: Floats  # (p, 3) of all residuals and levels so far, in sd, and their count


@dataclass(frozen=True, eq=False)
class Health:
    """Arrays of 2p hold the residuals given the other stations, then the levels."""

    precision: Floats  # (p, p) of the standardised stations, shrunk
    spreads: Floats  # (2p,) each is divided by, before it is clipped and smoothed
    sds: Floats  # (2p,) of the smoothed values in the reference
    dofs: Floats  # (2p,) independent values behind each sd
    widest: Floats  # (2p,) no limit goes past this, however little the reference pins down
    tails: list[Tail]  # (2p,) of the smoothed squares
    flat: Floats  # (p + q,) rows of one value that make an event
    dropout: Floats  # (p + q,) rows without a reading that make an event

    def limits(self, alpha: float) -> Floats:
        # Far tails of smoothed values are poorly known, so the share falls faster than alpha.
        each = _RATE * min(alpha / 0.0027, 1.0) ** 2 / len(self.sds)
        student = -special.stdtrit(self.dofs, each / 2) * np.sqrt(1 + 1 / self.dofs) * self.sds
        seen = np.sqrt([tail.limit(each) for tail in self.tails])
        return np.minimum(np.maximum(student, seen), self.widest)

    def delays(self, kind: Kind, station: int) -> tuple[float, int]:
        """Strong rows that make an event, and quiet rows that it bridges."""
        if kind == "drift":
            return _DRIFT_ON, _DRIFT_OFF
        return (self.flat[station] - 1 if kind == "flat" else self.dropout[station]), 0

    def signs(
        self, x: Floats, z: Floats, limits: Floats, recent: Recent | None
    ) -> tuple[list[Sign], Recent]:
        """`x` (n, p + q) are all readings, and `z` (n, p) the model's, standardised."""
        p = z.shape[1]
        raw = np.hstack([drift.residuals(z, self.precision), z])
        scaled = raw / self.spreads
        drift.tamed(scaled[:, :p], self.spills)
        np.clip(scaled, -drift.CLIP, drift.CLIP, out=scaled)
        smoothed = smooth(scaled, WEIGHT, recent.smoothed if recent else np.zeros(2 * p))
        absent, sums = np.isnan(raw), recent.sums if recent else np.zeros((p, 3))
        raw[absent] = 0.0
        parts = raw[:, :p], raw[:, p:], ~absent[:, :p]

        def running_sums(j: int) -> Floats:
            columns = np.empty((3, len(z) + 1))
            columns[:, 0], columns[:, 1:] = sums[j], [part[:, j] for part in parts]
            return columns.cumsum(axis=1).T

        signs = list(self._drifts(np.where(absent, 0.0, smoothed), limits, running_sums))
        last = recent.last.copy() if recent else np.full(x.shape[1], np.nan)
        for j, column in enumerate(np.asfortranarray(x).T):
            held, absent = np.append(last[j], column), np.isnan(column)
            if absent.any():
                signs.append(Sign("dropout", j, 0, absent, absent))
                held = held[np.maximum.accumulate(np.append(0, ~absent * np.arange(1, len(held))))]
            same, last[j] = column == held[:-1], held[-1]
            if self.flat[j] < NEVER and (same.any() or absent.any()):
                signs.append(Sign("flat", j, 0, same | absent, same, values=held[1:]))
        added = np.column_stack([part.sum(axis=0) for part in parts])
        return signs, Recent(smoothed[-1].copy(), last, sums + added)

    def _drifts(self, s: Floats, limits: Floats, sums: Callable[[int], Floats]) -> Iterator[Sign]:
        p = len(self.precision)
        most = int(np.clip(p // 3, 1, 4)) + p // 50
        release = np.maximum(1 - _SLACK * self.sds / limits, 0.5)
        apart = drift.blamed(s[:, :p], limits[:p], self.spills, release[:p], most)
        level = s[:, p:] / limits[p:]
        level[np.abs(level) <= release[p:]] = 0.0
        far = np.abs(level)
        many = np.count_nonzero(far, axis=1) > min(2 * most, max(1 + (p > 3), p // 3))
        if most > 3:
            many |= np.count_nonzero(apart, axis=1) == most
        if many.any():
            worst = np.maximum(far.max(axis=1), np.abs(apart).max(axis=1))
            yield Sign("drift", ALL, 0, many, many & (worst > 1), worst)
        for j in np.flatnonzero(apart.any(axis=0) | far.any(axis=0)).tolist():
            given, running = 1.0 * (apart[:, j] != 0), partial(sums, j)
            ratio = np.where(np.abs(apart[:, j]) > far[:, j], apart[:, j], level[:, j])
            for direction in (1, -1):
                size = direction * ratio
                if (on := size > 0).any():
                    yield Sign("drift", j, direction, on, (size > 1) & ~many, size, given, running)

    @cached_property
    def spills(self) -> drift.Spill:
        return drift.Spill.of(self.precision, self.spreads[: len(self.precision)])
