"""Fitting the curves by which drivers explain the other stations."""

import numpy as np

from engine.baseline.estimators.extent import scale_ends
from engine.baseline.estimators.roles import LEAST_READINGS, Habit, own_limit
from engine.control.adjustments.adjustment import lately, nothing_lately
from engine.control.adjustments.drivers import LAGS, NEVER, Curve, Drivers, steps
from engine.control.continuity import usual_gap
from engine.control.kinds import SETTING
from engine.control.points import Points
from engine.stats.arrays import Floats, Ints, Mask
from engine.stats.robust import curves
from engine.stats.series.order import spread_blocks

_CURVE_ROWS = 20_000
_FLOOR = 0.25  # of a station's mean spread about its curve, the least that it has anywhere


def fit(
    points: Points, at: Ints, found: list[Habit], drivers: list[Habit], alpha: float
) -> Drivers | None:
    """To the points `at`, whose stations have the habits `found`; None if the drivers are empty."""
    points = points[at[spread_blocks(len(at), _CURVE_ROWS)]]
    x, names, gap = points.finite(), [one.name for one in found], usual_gap(points)
    if not (drivers := [one for one in drivers if not np.isnan(x[:, names.index(one.name)]).all()]):
        return None
    u = x[:, [names.index(one.name) for one in drivers]]
    angles = np.array([one.roams for one in drivers])
    earlier = lately(u, points, gap, nothing_lately(LAGS, len(drivers)))[0]
    moves = np.abs(steps(u, earlier, angles))
    jumps = np.array([_jump_limit(one, moves[:, k], alpha) for k, one in enumerate(drivers)])
    basis = curves.Basis.of(u, angles)
    features, owners = basis.values(np.where(moves > jumps, np.nan, u))
    whole = ~np.isnan(features).any(axis=1)
    means = features[whole].mean(axis=0) if whole.any() else np.zeros(features.shape[1])
    features, effects = features[whole] - means, zip(found, x[whole].T, strict=True)
    tried = (
        _curve(one, features, owners, y) for one, y in effects if not (one.role.drives or one.roams)
    )
    fitted, moving = list(filter(None, tried)), ~(earlier == u).all(axis=0).any(axis=0)
    stations = *(one.name for one in drivers), *(curve.station for curve in fitted)
    return Drivers(stations, basis, means, fitted, jumps, moving, gap)


def _jump_limit(driver: Habit, moves: Floats, alpha: float) -> float:
    if driver.free or driver.role.kind == SETTING or (~np.isnan(moves)).sum() < LEAST_READINGS:
        return NEVER
    return min(max(own_limit(moves, alpha), driver.role.deadband, 1e-100), NEVER)


def _curve(habit: Habit, features: Floats, owners: Ints, y: Floats) -> Curve | None:
    """None unless the drivers explain the station."""
    present = ~np.isnan(y)
    if not (used := curves.telling(features[present], owners, readings := y[present])).any():
        return None
    center, scale, weights = float(np.median(readings)), float(readings.std()), np.zeros(len(used))
    found = scale * curves.median_fit(features[np.ix_(present, used)], (readings - center) / scale)
    level, weights[used] = center + found[0], found[1:]
    bounds = np.where(np.isnan(ends := scale_ends(readings)), [-NEVER, NEVER], ends)
    settled = np.clip(level + features @ weights, *bounds)

    def spreads_in(rows: Mask) -> tuple[Floats, float]:
        spreads = curves.spreads_along(settled[rows], (y - settled)[rows])
        typical = max(float(spreads[1].mean()), habit.role.deadband / 3, 1e-6 * scale)
        spreads[1] = np.maximum(spreads[1], _FLOOR * typical)
        return spreads, typical

    spreads, typical = spreads_in(present)
    if (span := curves.lag_span(settled, y, np.interp(settled, *spreads))) > 1:
        room = curves.trailing(settled, span, y[0])[1]
        spreads, typical = spreads_in(present & (room <= np.median(room[present])))
    parts = [
        features[present] @ (weights * (owners == k).any(axis=1)) for k in range(owners.max() + 1)
    ]
    return Curve(habit.name, weights, level, bounds, spreads, typical, np.std(parts, axis=1), span)
