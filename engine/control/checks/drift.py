"""A station whose smoothed reading has moved.

Lags learn a lasting bias, so each station is smoothed twice: less what the other stations imply,
and less its own usual level. The second is the backstop for shifts that stations share, and for
stations that the others say little about.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np

from engine import words
from engine.control.checks.check import Lesson
from engine.control.checks.slow_drift import slow_drifts
from engine.control.checks.station_check import (
    ALL,
    Episode,
    Sign,
    SlowDrift,
    StationCheck,
    period,
    studied_rows,
    subject,
)
from engine.control.model_record import TailRecord
from engine.control.part import Memory
from engine.control.points import Points
from engine.stats.arrays import Floats
from engine.stats.series import drift
from engine.stats.series.drift_scale import WEIGHT, DriftScale
from engine.stats.series.smoothing import smooth
from engine.stored.records import Record, require, require_array, require_covariance

_STRONG_ROWS = 3  # that make an event
_SLACK = 1.5  # sd; a drift lasts until it is this far below its limit
_CLEAR, _LONG = 1.6, 25  # times the limit, or strong rows, that make a drift notable
_PINNED = 7  # independent values, with fewer of which a station's level is poorly known
_SUMS = 3  # kept of each station: its residuals, its levels, and how many those are


class _ScaleRecord(Record, frozen=True):
    precision: Floats
    spreads: Floats
    sds: Floats
    dofs: Floats
    widest: Floats
    tails: list[TailRecord]


class _Fitted(Record, frozen=True):
    usual: _ScaleRecord


@dataclass(frozen=True, eq=False)
class Drift(StationCheck):
    """It remembers the `smoothed` values (2p,), and `sums` (p, 3) over all rows so far, in sd."""

    name = "drift"
    title = "Drifting"
    meaning = "A drift is a station whose smoothed reading has left its usual level."
    Fitted = _Fitted
    together = False
    bridge = 8
    follows_from = ("flat",)  # a frozen station drifts too

    usual: DriftScale

    @classmethod
    def fit(cls, lesson: Lesson, share: float, setting: float | None) -> Self:
        model, (x, kept) = lesson.expectations[0].model, studied_rows(lesson)
        in_order = any(expectation.remembered_rows for expectation in lesson.expectations)
        z = (model.deviations(x) / model.scale)[kept]
        usual = DriftScale.of(z, lesson.alpha, in_order=in_order)
        return cls(lesson.expectations[0], share, lesson.alpha, usual)

    def notes(self) -> list[str]:
        dofs = zip(self.model.stations, self.usual.dofs, strict=False)
        if not (loose := [name for name, dof in dofs if dof < _PINNED]):
            return []
        return [
            f"The reference is too short to pin down the level of {words.names(loose)}, so only a "
            "large drift is reported there."
        ]

    def start(self) -> Memory:
        p = len(self.model.stations)
        return {"smoothed": np.zeros(2 * p), "sums": np.zeros((p, _SUMS))}

    def accepts(self, memory: Memory) -> bool:
        return super().accepts(memory) and not any(np.isnan(v).any() for v in memory.values())

    def accepts_episode(self, episode: Episode) -> bool:
        kept = 0 if episode.station == ALL else _SUMS
        known = ALL <= episode.station < len(self.model.stations)
        return known and all(len(sums) == kept for sums in episode.sums)

    def limits_at(self, alpha: float, *, phase_one: bool, size: int) -> Floats:
        return self.usual.limits(alpha)

    def needed(self, station: int) -> float:
        return _STRONG_ROWS

    def is_event(self, episode: Episode) -> bool:
        """A station with no reading in all that time only mirrors its neighbours."""
        before, after = episode.sums
        return super().is_event(episode) and (episode.station == ALL or after[-1] > before[-1])

    def is_notable(self, episode: Episode) -> bool:
        return episode.peak_severity > _CLEAR or episode.strong >= _LONG

    def signs(self, x: Floats, memory: Memory) -> tuple[list[Sign], Memory]:
        z, usual = self.model.deviations(x) / self.model.scale, self.usual
        p = z.shape[1]
        raw = np.hstack([drift.residuals(z, usual.precision), z])
        scaled = raw / usual.spreads
        drift.tamed(scaled[:, :p], usual.spill)
        np.clip(scaled, -drift.CLIP, drift.CLIP, out=scaled)
        smoothed, absent = smooth(scaled, WEIGHT, memory["smoothed"]), np.isnan(raw)
        raw[absent] = 0.0
        parts = raw[:, :p], raw[:, p:], ~absent[:, :p]

        def running_sums(j: int) -> Floats:
            columns = np.empty((_SUMS, len(z) + 1))
            columns[:, 0], columns[:, 1:] = memory["sums"][j], [part[:, j] for part in parts]
            return columns.cumsum(axis=1).T

        signs = list(self._signs(np.where(absent, 0.0, smoothed), running_sums))
        added = np.column_stack([part.sum(axis=0) for part in parts])
        return signs, {"smoothed": smoothed[-1].copy(), "sums": memory["sums"] + added}

    def offset(self, episode: Episode) -> float | None:
        """The mean over its whole span, calm rows included.

        It is measured from what the other stations imply, unless they went along with it.
        """
        if (j := episode.station) == ALL:
            return None
        apart, level, count = np.subtract(episode.sums[1], episode.sums[0])
        limit, direction = self.usual.spreads[j] * self.limits()[j], episode.direction
        shared = direction * apart < min(count * limit / 4, direction * level)
        mostly_by_level = 2 * episode.total < episode.strong
        shift = (level if shared or mostly_by_level else apart) / count
        return float(f"{shift * self.model.scale[j]:.4g}")

    def sentence(self, episode: Episode, names: list[str], unit: str, going: bool) -> str:
        when = period(episode, going)
        if (offset := self.offset(episode)) is None:
            were = "have been" if going else "were"
            return f"Many stations {were} off their usual levels {when}: a process-wide change."
        size, side = words.number(abs(offset), abs(offset)), words.side(episode.direction)
        return f"{subject(names, going)} read about {size}{unit} too {side} {when}."

    def look_back(self, points: Points, units: dict[str, str]) -> list[SlowDrift]:
        return slow_drifts(self.model, self.usual, points, units)

    def validate(self) -> None:
        p, usual = len(self.model.stations), self.usual
        require_covariance(usual.precision, p)
        require(len(usual.tails) == 2 * p, "a drift has no tail")
        for values in (usual.spreads, usual.sds, usual.dofs, usual.widest, self.limits()):
            require_array(values, 2 * p, positive=True)

    def _signs(self, s: Floats, sums: Callable[[int], Floats]) -> Iterator[Sign]:
        """From the smoothed values (n, 2p). A sign's value is 1 where the residual shows it."""
        p, limits = len(self.model.stations), self.limits()
        most = int(np.clip(p // 3, 1, 4)) + p // 50  # stations that can be blamed in one row
        release = np.maximum(1 - _SLACK * self.usual.sds / limits, 0.5)
        apart = drift.blamed(s[:, :p], limits[:p], self.usual.spill, release[:p], most)
        level = s[:, p:] / limits[p:]
        level[np.abs(level) <= release[p:]] = 0.0
        far, few = np.abs(level), min(2 * most, max(2 if p > 3 else 1, p // 3))
        many = np.count_nonzero(far, axis=1) > few
        if most > 3:
            many |= np.count_nonzero(apart, axis=1) == most
        if many.any():
            worst = np.maximum(far.max(axis=1), np.abs(apart).max(axis=1))
            yield Sign(ALL, 0, many, many & (worst > 1), worst)
        for j in np.flatnonzero(apart.any(axis=0) | far.any(axis=0)).tolist():
            given, running = (apart[:, j] != 0).astype(float), partial(sums, j)
            ratio = np.where(np.abs(apart[:, j]) > far[:, j], apart[:, j], level[:, j])
            for direction in (1, -1):
                size = direction * ratio
                if (on := size > 0).any():
                    yield Sign(j, direction, on, (size > 1) & ~many, size, given, running)
