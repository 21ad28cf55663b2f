"""The part of a baseline that follows its plant: see `engine.stats.following`."""

from dataclasses import astuple, dataclass, fields, replace
from functools import cached_property
from typing import Self

import numpy as np

from engine.control.adjustments.adjustment import Adjusted, Adjustment
from engine.control.model import Model
from engine.control.model_record import Alpha
from engine.control.part import Memory
from engine.control.points import Points
from engine.stats.arrays import Floats, Ints, Mask
from engine.stats.following.bands import BANDS, LEVEL, Averages
from engine.stats.following.course import Past, course
from engine.stats.following.departures import Departure, Places
from engine.stats.following.learning import Learnt, Lesson
from engine.stats.following.signals import Rules
from engine.stats.following.suspicion import Wake
from engine.stats.limits.laws import Law
from engine.stored.records import Count, Record, require, require_array

_PARTS = {"learnt": Learnt, "lesson": Lesson, "averages": Averages, "wake": Wake}
_MAY_BE_NAN = {"last", "going", "averages first", "wake since", "learnt reach", "lesson reach"}
_FURTHEST = 1e12  # sd; a reading beyond that is no more wrong, and its square has to stay a number


class _RulesRecord(Record, frozen=True):
    alpha: Alpha
    patience: Count
    judged: Mask
    deadbands: Floats
    ceilings: Floats


class _LearntRecord(Record, frozen=True):
    rows: Floats
    centers: Floats
    covariances: Floats
    sizes: Floats
    reach: Floats


class _Fitted(Record, frozen=True):
    stations: tuple[str, ...]
    center: Floats
    scale: Floats
    gap: Count | None
    rules: _RulesRecord
    learnt: _LearntRecord


@dataclass(frozen=True, eq=False)
class Follower(Adjustment):
    """It leaves each station's residual, scaled so that its own limit is that of a Gaussian.

    It remembers all that it has learnt, and the stations that are under suspicion.
    """

    name = "follower"
    Fitted = _Fitted
    remembered_rows = np.inf

    center: Floats  # (p,) with `scale`, standardises the stations
    scale: Floats
    gap: int | None  # microseconds between rows, past which some are missing
    rules: Rules
    learnt: Learnt  # from the reference

    @cached_property
    def usual(self) -> Model:
        """The levels of the stations, as it had learnt them before any new row."""
        learnt, rows = self.learnt, max(2.0, float(self.learnt.rows[LEVEL]))
        center = self.center + self.scale * learnt.centers[LEVEL]
        covariance = learnt.shrunk[LEVEL] * np.outer(self.scale, self.scale)
        return Model(self.stations, center, covariance, "sample", rows, rows - 1)

    def start(self) -> Memory:
        return _memory(Past.after(self.learnt), np.array([0, np.nan, 0]))

    def accepts(self, memory: Memory) -> bool:
        going = memory.get("going", np.empty(0)).reshape(-1)
        if going.size % len(fields(Departure)) or not super().accepts(
            memory | {"going": going[:0]}
        ):
            return False
        if any(np.isnan(memory[name]).any() for name in memory.keys() - _MAY_BE_NAN):
            return False
        try:
            past = _past(memory)
            self._require_usable(past.learnt)
            with np.errstate(all="ignore"):
                self._require_usable(past.learnt.after(past.lesson))
        except ValueError:
            return False
        p = len(self.stations)
        if past.left <= 0 or np.abs(past.wake.side).max() > 2:
            return False
        return all(
            0 <= one.station < p
            and 0 <= one.band < BANDS
            and 0 <= one.raised < past.points
            and one.size
            and one.limit > 0
            for one in past.going
        )

    def points_in(self, memory: Memory) -> int:
        """How many it has followed, by a memory that it accepts."""
        return int(memory["counts"][0])

    def adjusted(self, points: Points, at: Ints, memory: Memory) -> Adjusted:
        x, times = points.finite(), points.times()
        clock = self._clock(points.rows, times, memory["last"])
        units = np.broadcast_to(
            self.scale * (points.scaling.gain if points.scaling else 1), x.shape
        )
        z = np.clip((x - self.center) / self.scale, -_FURTHEST, _FURTHEST)
        found, past = course(z, Places(points.rows, times, clock, units), self.rules, _past(memory))
        # A station that only explains the others is as expected, whatever it reads.
        explains = ~self.rules.judged.any(axis=0)
        shift = np.where(explains, x, self.center + self.scale * (z - found.residuals))
        sds = np.where(explains, 1e-3, found.limits / np.sqrt(Law(None).limit(self.rules.alpha, 1)))
        residuals = replace(points.adjusted(at, shift, self.scale * sds), ratios=found.ratios)
        after = _memory(past, np.array([points.rows[-1], times[-1], clock[-1]]))
        return Adjusted(residuals, after, found.departures)

    def taught_by(self, memory: Memory) -> Self:
        """A copy that starts from all that this one had learnt by then."""
        past = _past(memory)
        return replace(self, learnt=past.learnt.after(past.lesson))

    def taught_normal(self, points: Points) -> Self:
        """A copy that has learnt these rows, all of which it takes for normal.

        It goes through them twice, so that the tails are of a model that knows every operating
        point. Only a ceiling still tells a fault.
        """
        trusting = replace(self, rules=replace(self.rules, trusting=True))
        for last in (False, True):
            found = trusting.applied(points, self.stations, trusting.start())
            learnt = trusting.taught_by(found.memory).learnt
            if not last:
                learnt = replace(learnt, sizes=np.zeros_like(learnt.sizes))
            trusting = replace(trusting, learnt=learnt)
        return replace(self, learnt=replace(learnt, rows=learnt.rows / 2))

    def implies(self, station: str) -> str:
        return (
            "its past and the other stations imply" if self.scale.size > 1 else "its past implies"
        )

    def with_alpha(self, alpha: float) -> Self:
        return replace(self, rules=replace(self.rules, alpha=alpha))

    def validate(self) -> None:
        p, rules = len(self.stations), self.rules
        require_array(self.center, p)
        require_array(rules.judged, BANDS, p)
        require_array(rules.ceilings, p, gaps=True)
        require(not (rules.ceilings <= 0).any(), "a limit is not positive")
        for values in (self.scale, rules.deadbands):
            require_array(values, p, positive=True)
        self._require_usable(self.learnt)

    def _require_usable(self, learnt: Learnt) -> None:
        blank = Learnt.none(len(self.stations))
        for field in fields(Learnt):
            require_array(
                getattr(learnt, field.name),
                *getattr(blank, field.name).shape,
                gaps=field.name == "reach",
            )
        variances = np.diagonal(learnt.covariances, axis1=1, axis2=2)
        usable = min(learnt.rows.min(), learnt.sizes.min()) >= 0 and variances.min() > 0
        require(usable and learnt.precisions, "what it has learnt is unusable")

    def _clock(self, rows: Ints, times: Floats, last: Floats) -> Floats:
        """(n,) in usual steps, which counts the rows that were skipped or never came."""
        steps = np.maximum(np.diff(rows, prepend=last[0]), 1)
        if self.gap:
            lapses = np.abs(np.diff(times, prepend=last[1])) / self.gap
            steps = np.where(lapses > 1, np.ceil(1.5 * lapses - 0.5), steps)
        return last[2] + np.cumsum(steps)


def _memory(past: Past, last: Floats) -> Memory:
    """`last` is the row, the time and the clock of the latest point."""
    parts = {name: getattr(past, name) for name in _PARTS}
    return {
        "last": last,
        "counts": np.array([past.points, past.left], float),
        "roughness": past.roughness,
        "going": np.array([astuple(one) for one in past.going], float).reshape(-1),
    } | {
        f"{name} {field.name}": getattr(part, field.name)
        for name, part in parts.items()
        for field in fields(part)
    }


def _past(memory: Memory) -> Past:
    parts = {
        name: kind(*(memory[f"{name} {field.name}"] for field in fields(kind)))
        for name, kind in _PARTS.items()
    }
    types = [field.type for field in fields(Departure)]
    going = [
        Departure(*(kind(value) for kind, value in zip(types, values, strict=True)))  # type: ignore[operator]
        for values in memory["going"].reshape(-1, len(types)).tolist()
    ]
    points, left = map(int, memory["counts"])
    return Past(points, left, roughness=memory["roughness"], going=going, **parts)
