"""What kind of station each one is, and so how it is to be watched."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from engine import words
from engine.control.kinds import ANGLE, MEASURED, SAMPLE, SETTING, TOTAL, Role
from engine.control.points import Points
from engine.control.spec import Spec
from engine.errors import FitError
from engine.reading.suggestion import did_you_mean
from engine.stats.arrays import Floats
from engine.stats.limits.own import OwnTails
from engine.stats.rounding import resolution
from engine.stats.series import habits
from engine.stats.series.order import spread_blocks

_ANGLE = re.compile(r"dir(?!ect(?!ion))|azimuth|heading|bearing(?!.*(temp|vib))|yaw|\bmwd\b", re.I)
_SUNLIGHT = re.compile(r"irradia|insolation|pyranometer|(?<![a-z])(poa|ghi)(?![a-z])", re.I)
_LONE_SHARE = 0.02  # of alpha, for each station that is judged alone
LEAST_READINGS = 8  # that a station's own limit can be had from
_LEAST_ROWS, _STUDIED_ROWS = 50, 20_000
_COUNTS = 1.5  # a deviation of one count may be rounding, and one of two is not
_STILL = 0.8  # of its readings at one value, from which a station has no scatter to speak of
_NOTES = {
    SETTING: "Settings, which explain the others and are not judged",
    ANGLE: "Angles, for which 359° is next to 0°",
    TOTAL: "Totals, which are judged on their rise in each row",
    SAMPLE: "Samples, which are judged whenever they come",
}


@dataclass(frozen=True)
class Habit:
    """A station's role, with all else that its readings show."""

    role: Role
    rest: tuple[float, float] | None = None  # what it reads when switched off, give or take
    roams: bool = False  # an angle that has no level
    still: bool = False  # it mostly keeps one value, which T² cannot weigh
    free: bool = False  # it was taken for a driver that no sensor reads, and may jump as it likes
    banded: bool = False  # the user gave its deadband
    is_empty: bool = False  # it has too few readings to be converted

    @property
    def name(self) -> str:
        return self.role.station

    @property
    def is_alone(self) -> bool:
        """Whether it has no place in a T² of fixed levels."""
        return self.role.drives or self.role.kind == SAMPLE or self.roams or self.still


def habits_of(points: Points, stations: list[str], spec: Spec, *, infer: bool) -> list[Habit]:
    """Of points with those stations. Unless it is to `infer`, only the spec has a say."""
    kinds, widths = (_by_station(pairs, stations, spec) for pairs in (spec.kinds, spec.deadband))
    drivers = set(_matched(spec.drivers, stations, spec).values())
    if not (infer or kinds or widths or drivers):
        return [Habit(Role(name, MEASURED, False, 0.0)) for name in stations]
    some = np.flatnonzero(spread_blocks(len(points), _STUDIED_ROWS, blocks=5))
    x = np.asfortranarray(points[some].finite())

    # One or two pyranometers are a plant's weather; more of them are what is being watched.
    sunlight = {name for name in stations if infer and _SUNLIGHT.search(name) and name not in kinds}
    sunlight = sunlight if len(sunlight) <= min(2, len(stations) // 3) else set()

    def found(*, infer: bool) -> list[Habit]:
        return [
            _habit(
                name,
                column,
                kinds.get(name),
                widths.get(name),
                name in drivers | sunlight,
                infer=infer,
            )
            for name, column in zip(stations, x.T, strict=True)
        ]

    inferred, varies = found(infer=infer), np.fmax.reduce(x) > np.fmin.reduce(x)
    # With nothing left to explain, the stations are better judged as they are.
    judged = any(moves and not one.is_alone for one, moves in zip(inferred, varies, strict=True))
    return inferred if judged else found(infer=False)


def habit_notes(found: list[Habit]) -> list[str]:
    groups = {note: [h for h in found if h.role.kind == kind] for kind, note in _NOTES.items()}
    groups |= {
        "These go all the way round, so only a stuck or silent sensor is reported": [
            one for one in found if one.roams
        ],
        "These switch on and off, and are judged while on": [
            one for one in found if one.rest is not None
        ],
        "These are computed rather than measured, so they are taken for drivers": [
            one for one in found if one.role.computed
        ],
    }
    return [
        f"{note}: {words.names((one.name for one in own), 30)}."
        for note, own in groups.items()
        if own
    ]


def own_limit(sizes: Floats, alpha: float) -> float:
    """Of a station that is judged alone, from its absolute deviations (n,) with NaN in gaps."""
    count = np.array([np.count_nonzero(~np.isnan(sizes))], float)
    return float(OwnTails.of(sizes[:, None], count).limits(_LONE_SHARE * alpha, least_power=1)[0])


def _by_station(
    pairs: Iterable[tuple[str, Any]], stations: list[str], spec: Spec
) -> dict[str, Any]:
    given = dict(pairs)
    return {name: given[asked] for asked, name in _matched(given, stations, spec).items()}


def _matched(asked: Iterable[str], stations: list[str], spec: Spec) -> dict[str, str]:
    found = words.match_names(asked, [*stations, *spec.out_of_service])
    if absent := [name for name in asked if name not in found]:
        raise FitError(
            f"There is no station {words.names(absent)} among those that are watched: "
            f"{words.names(stations)}.{did_you_mean(absent, stations)}"
        )
    return found


def _habit(
    name: str, column: Floats, kind: str | None, width: float | None, drives: bool, *, infer: bool
) -> Habit:
    x = column[~np.isnan(column)]
    varies = x.size > 1 and bool(np.ptp(x))
    infer = infer and varies and len(column) >= _LEAST_ROWS
    told, kind = kind is not None, kind or (_kind(name, column, x) if infer else MEASURED)
    judged = np.diff(x)[~habits.resets(x[1:], x[:-1])] if kind == TOTAL else x
    rest, still, usual = None, False, 0.0
    if infer and kind != SETTING and judged.size:
        rest = habits.rest_of(x) if kind == MEASURED and not drives else None
        still = rest is None and bool(np.mean(judged == np.median(judged)) >= _STILL)
        usual = max(_COUNTS * resolution(x), 2 * habits.usual_burst(judged))
    computed = infer and not told and kind in (MEASURED, ANGLE) and habits.is_computed(x)
    free = not drives and (computed or kind == SETTING)
    role = Role(name, kind, drives or free, usual if width is None else width, computed and free)
    return Habit(
        role,
        rest,
        kind == ANGLE and varies and habits.roams(x),
        still,
        free,
        width is not None,
        x.size <= LEAST_READINGS,
    )


def _kind(name: str, column: Floats, x: Floats) -> str:
    if habits.is_sparse(column):
        return SAMPLE
    if habits.wraps(x) or (_ANGLE.search(name) and -180 <= x.min() <= x.max() <= habits.TURN):
        return ANGLE
    if habits.adds_up(x):
        return TOTAL
    if habits.holds(x):
        return SAMPLE if habits.never_returns(x) else SETTING
    return MEASURED
