"""Stations as curves of their drivers, fitted to the median so that faults do not bend them.

Each driver adds a line with up to eight bends; an angle adds two harmonics. Products of pairs
let one driver scale the effect of another.
"""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from engine.stats.arrays import Floats, Ints, Mask
from engine.stats.series.averages import smoothed
from engine.stats.series.order import folds

_MOST_BENDS, _ROWS_PER_BEND = 8, 50
_MOST_PAIRED = 4  # drivers; the pairs of more would outnumber what a reference can show
_ROUNDS = 12  # of reweighting, after which a median curve moves by less than its noise
_RIDGE = 1e-5  # per row, which only keeps the equations solvable
_WORTHWHILE = 0.9  # of the held-out error without a driver
_SPANS = 3, 6, 12, 24, 48, 96, 192  # rows, of the averages by which a station may trail its curve
_UNSETTLED = 0.5  # of the way still to go, as an sd; so one that is there already is 2 sd off
_WILD = 10.0  # sd; a row that is further out counts for no more
_LEAST_ROWS, _TRIED_ROWS = 30, 3_000


@dataclass(frozen=True, eq=False)
class Basis:
    """The functions of k drivers that the curves are sums of."""

    angles: Mask  # (k,)
    lows: Floats  # (k,) with `spans`, their range in the reference
    spans: Floats
    bends: list[Floats]  # for each, as shares of that range

    @classmethod
    def of(cls, drivers: Floats, angles: Mask) -> Basis:
        lows, spans = np.nanmin(drivers, axis=0), np.nanmax(drivers, axis=0)
        spans = np.where(spans > lows, spans - lows, 1.0)
        bends, most = [], min(_MOST_BENDS, len(drivers) // (_ROWS_PER_BEND * len(lows)))
        for u in ((drivers - lows) / spans).T:
            shares = np.linspace(0, 1, most + 2)[1:-1]
            at = np.unique(np.nanquantile(u, shares, method="nearest"))
            bends.append(at[(at > 0) & (at < 1)])
        return cls(angles, lows, spans, bends)

    def values(self, drivers: Floats) -> tuple[Floats, Ints]:
        """(n, m) each function, and (m, 2) the drivers behind it. Its ends go on straight."""
        u, columns, owners = (drivers - self.lows) / self.spans, [], []
        for k, bends in enumerate(self.bends):
            if self.angles[k]:
                turns = np.radians(drivers[:, k, None]) * [1, 2]
                own = np.hstack([np.sin(turns), np.cos(turns)]) / 4
            else:
                own = np.column_stack([u[:, k], np.maximum(u[:, k, None] - bends, 0.0)])
            columns.append(own)
            owners += [(k, k)] * own.shape[1]
        for a, b in combinations(np.flatnonzero(~self.angles)[:_MOST_PAIRED].tolist(), 2):
            columns.append(u[:, a, None] * u[:, b, None])
            owners.append((a, b))
        return np.hstack(columns), np.array(owners)

    def beyond(self, drivers: Floats) -> Floats:
        """(n, k) how far each is outside its range, as a share of that."""
        u = (drivers - self.lows) / self.spans
        return np.fmax(np.abs(u - 0.5) - 0.5, 0.0) * ~self.angles


def median_fit(features: Floats, y: Floats) -> Floats:
    """(m + 1,) the intercept and the weights with the least absolute error; no gaps."""
    design, weights = np.column_stack([np.ones(len(y)), features]), np.ones(len(y))
    ridge = np.diag(np.append(1e-12, np.full(features.shape[1], _RIDGE)))
    for _ in range(_ROUNDS):
        weighted = design.T * (weights / weights.sum())
        found = np.linalg.solve(weighted @ design + ridge, weighted @ y)
        errors = np.abs(y - design @ found)
        weights = 1 / np.maximum(errors, max(errors.mean() / 10, 1e-150))
    return found


def telling(features: Floats, owners: Ints, y: Floats) -> Mask:
    """(m,) the features of the drivers that help to predict held-out rows of `y`, which has no gap.

    The drivers are taken one at a time, the most helpful first. `owners` is as `Basis` gives it.
    """
    stride, taken = -(-len(y) // _TRIED_ROWS), np.zeros(owners.max() + 1, dtype=bool)
    if len(y) < _LEAST_ROWS:
        return taken[owners[:, 0]]
    y = np.clip(y, *np.quantile(y, [0.01, 0.99]))[::stride] - np.median(y)
    design = np.column_stack([np.ones(len(y)), features[::stride]])
    tests, left = zip(*folds(len(y), 5), strict=True)
    products = design.T @ design - np.array([design[out].T @ design[out] for out in left])
    products += _RIDGE * len(y) * np.eye(design.shape[1])
    crosses = design.T @ y - np.array([design[out].T @ y[out] for out in left])

    def error(drivers: Mask) -> float:
        at = np.flatnonzero(np.append(True, drivers[owners].all(axis=1)))
        found = np.zeros(crosses.shape)
        found[:, at] = np.linalg.solve(products[:, at[:, None], at], crosses[:, at, None])[..., 0]
        return sum(np.abs(y[t] - design[t] @ w).sum() for t, w in zip(tests, found, strict=True))

    least, each = float(np.abs(y).sum()), np.eye(len(taken), dtype=bool)
    while not taken.all():
        best, k = min((error(taken | each[k]), k) for k in np.flatnonzero(~taken))
        if not best < _WORTHWHILE * least:
            break
        least, taken[k] = best, True
    return np.logical_and.reduce(taken[owners], axis=1)


def trailing(settled: Floats, span: float, before: float) -> tuple[Floats, Floats]:
    """(n,) what a station with a first-order lag reads on its way to the `settled` values (n,), and
    the sd that not knowing its real response adds. It was at `before`, or NaN if settled.
    """
    start = settled[:1] if np.isnan(before) else np.array([before])
    expected = smoothed(settled[:, None], span, start)[1:, 0]
    return expected, _UNSETTLED * np.abs(settled - expected)


def lag_span(settled: Floats, y: Floats, sd: Floats) -> float:
    """The likeliest span of `trailing` for readings `y` (n,), with that `sd` once settled; 1: none.

    It has to do better than no lag by what one wild row costs.
    """

    def misfit(expected: Floats, room: Floats | float) -> float:
        spread = np.hypot(sd, room)
        z = np.minimum(np.abs(y - expected) / spread, _WILD)
        return float(np.nansum(z**2 / 2 + np.log(spread)))

    least, span = min((misfit(*trailing(settled, span, y[0])), span) for span in _SPANS)
    return span if least < misfit(settled, 0.0) - _WILD**2 / 2 else 1.0


def spreads_along(expected: Floats, errors: Floats) -> Floats:
    """(2, b) some expected values in order, and the robust sd of the errors near each."""
    parts = np.array_split(np.argsort(expected), int(np.clip(len(errors) // 200, 1, 12)))
    found = [(np.median(expected[at]), np.quantile(np.abs(errors[at]), 0.8) / 1.28) for at in parts]
    return np.transpose(found)
