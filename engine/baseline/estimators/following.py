"""Fitting a baseline that follows its plant: it learns the reference as it would any rows."""

from dataclasses import replace

import numpy as np

from engine import words
from engine.baseline.estimators.adjusting import Adjusting
from engine.baseline.estimators.fitted import Fitted
from engine.baseline.reference.sample import Sample
from engine.control.adjustments.follower import Follower
from engine.control.chart import Chart
from engine.control.checks.following import Following
from engine.control.continuity import usual_gap
from engine.control.expectations.centre import Centre
from engine.control.model import Model
from engine.control.points import Points
from engine.control.relations import exact_tolerance
from engine.errors import FitError
from engine.stats.arrays import Floats, Ints
from engine.stats.following.bands import BANDS, LEVEL
from engine.stats.following.learning import MEMORY, Learnt
from engine.stats.following.signals import Rules

LEAST_ROWS = 200  # after which the quickest bands have their limits
MOST_STATIONS = 1_000  # it keeps fourteen matrices of that many squared, in every saved state
MOST_UNASKED = 300  # stations; past this it is ten times slower than a fixed one
_MOST_CELLS = 1_500_000


def fit(adjusting: Adjusting, at: Ints, alpha: float, patience: int) -> Fitted:
    """To the points `at`. The others only scale a station that does not vary in those."""
    stations, p = tuple(adjusting.stations), len(adjusting.stations)
    if len(at) < LEAST_ROWS or p > MOST_STATIONS:
        raise FitError(
            f"A baseline that follows takes at least {LEAST_ROWS} rows and at most "
            f"{MOST_STATIONS:,} stations, not {len(at):,} and {p:,}; keep it fixed."
        )
    points = adjusting.points[at[-min(MEMORY, max(_MOST_CELLS // p, 20 * LEAST_ROWS)) :]]
    x = points.finite()
    center, scale = np.transpose([_standard(x[:, j], adjusting.points, j) for j in range(p)])
    rules = _rules(adjusting, center, scale, alpha, patience)
    follower = Follower(stations, center, scale, usual_gap(points), rules, Learnt.none(p))
    follower = follower.taught_normal(points)
    centre = Centre(Model(stations, np.zeros(p), np.eye(p), "known", None, None))
    chart = Chart(alpha, (centre,), (Following(centre, 1.0, alpha),))
    chart = replace(chart, adjustments=(follower,))
    notes = [
        "Each station is judged against its own past and the other stations, at five scales of "
        "time and by its level. Its limits come from its own earlier rows, and go on learning."
    ]
    if len(points) < len(at):
        notes.append(f"It starts from the last {words.count(len(points), 'row')} of the reference.")
    return Fitted(chart, Sample(x, list(stations), points, {}), notes)


def _standard(column: Floats, everything: Points, j: int) -> tuple[float, float]:
    """A station's centre and scale, which only keep the numbers within bounds."""
    x = column[~np.isnan(column)]
    if not x.size or not np.ptp(x):
        x = (x := everything.columns([j]).finite())[~np.isnan(x)]
    if x.size and np.ptp(x):
        return float(np.median(x)), float(np.abs(x - np.median(x)).mean())
    return (float(x[0]), abs(float(x[0])) or 1.0) if x.size else (0.0, 1.0)


def _rules(
    adjusting: Adjusting, center: Floats, scale: Floats, alpha: float, patience: int
) -> Rules:
    found, drivers = adjusting.habits, adjusting.drivers
    judged = np.tile([not (one.role.drives or one.roams) for one in found], (BANDS, 1))
    least = np.maximum([one.role.deadband for one in found], list(map(exact_tolerance, center)))
    ceilings = np.full(len(found), np.nan)
    if drivers:
        for name, jump in drivers.limits.items():
            j = adjusting.stations.index(name)  # what is left of a driver is its step
            ceilings[j], least[j] = jump, max(least[j], jump)
        for name, ceiling in drivers.ceilings.items():
            ceilings[adjusting.stations.index(name)] = ceiling
    judged[LEVEL] |= ~np.isnan(ceilings)
    return Rules(
        alpha,
        patience,
        judged,
        np.minimum(least / scale, 1e100),
        np.minimum(ceilings / scale, 1e100),
    )
