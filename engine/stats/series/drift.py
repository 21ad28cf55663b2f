"""Each station's reading less what the others imply, and which stations a smoothed one blames."""

from dataclasses import dataclass

import numpy as np

from engine.stats.arrays import Floats, Ints
from engine.stats.gaussian.gaps import with_gaps_filled
from engine.stats.products import product

CLIP = 5.0  # sd; one wild reading is an alarm, not a drift
_STEPS = 6
_FAR = 3.5  # sd, from which a station is taken to have failed


def residuals(z: Floats, precision: Floats) -> Floats:
    """(n, p) gⱼ/Pⱼⱼ; NaN where the station is missing."""
    found = product(with_gaps_filled(z, precision), precision / np.diag(precision))
    found[np.isnan(z)] = np.nan
    return found


@dataclass(frozen=True)
class Spill:
    """How residuals that were divided by their spreads act on each other."""

    moves: Floats  # (p, p): in row j, how each moves when station j's moves by 1
    weights: Floats  # (p,) turn each into the root of its MYT term, which ranks the stations

    @classmethod
    def of(cls, precision: Floats, spreads: Floats) -> Spill:
        diagonal = np.diag(precision)
        return cls(precision / diagonal / spreads * spreads[:, None], spreads * np.sqrt(diagonal))


def filled_by_the_sound(z: Floats, precision: Floats) -> Floats:
    """Rows (n, p) whose gaps have the values that the other stations imply, but for any far off.

    A failed station would otherwise spoil those values, and through them its neighbours' residuals.
    """
    gaps = np.isnan(z)
    if not (rows := np.flatnonzero(gaps.any(axis=1))).size:
        return z
    filled, some = z.copy(order="F"), z[rows]
    failed = _far_off(some, precision)[0] != 0
    implied = with_gaps_filled(np.where(failed, np.nan, some), precision)
    filled[rows] = np.where(gaps[rows], implied, some)
    return filled


def tamed(r: Floats, spill: Spill) -> Floats:
    """Scaled residuals (n, p) as they would be with the wildest readings pulled in to CLIP.

    Plain clipping would leave a failed station and its neighbours equally far out.
    """
    rows = np.flatnonzero((np.abs(r) > CLIP).any(axis=1))
    wild = r[rows]
    for _ in range(_STEPS):
        top = (np.abs(np.nan_to_num(wild)) * spill.weights).argmax(axis=1)
        # It is pulled in until its neighbours are within bounds too.
        worst, reach = wild[np.arange(len(wild)), top], np.fmax.reduce(np.abs(wild), axis=1)
        wild -= (worst * (1 - CLIP / np.maximum(reach, CLIP)))[:, None] * spill.moves[top]
    r[rows] = np.clip(wild, -CLIP, CLIP)
    return r


def swept(s: Floats, spill: Spill, aside: Ints, wander: Floats) -> tuple[Floats, Floats]:
    """Scaled residuals (n, p) less the effect of the stations `aside`, and the residuals of those.

    All vary as much as they did before. What the stations aside explained of each is part of it
    now, and counts for `wander` (p,) times as much as its own variance.
    """
    if not aside.size:
        return s, s[:, aside]
    unmix = np.linalg.inv(spill.moves[np.ix_(aside, aside)]).astype(float)
    effects = unmix @ spill.moves[aside]
    own = 1 - np.vecdot(spill.moves[:, aside], effects.T)  # the share of each that is not new
    variances = own * (own + (1 - own) * wander)
    variances[aside] = np.inf
    left = s - product(s[:, aside], effects)
    left /= np.sqrt(np.maximum(variances, 1e-6))
    grown = 1 + (np.diag(unmix) - 1) * wander[aside]
    return left, product(s[:, aside], unmix) / np.sqrt(grown)


def blamed(s: Floats, limits: Floats, spill: Spill, least: Floats, most: int) -> Floats:
    """(n, p) ratios to `limits` of smoothed residuals `s`; 0 for a station that another explains.

    The largest residual is taken first and its effect on the others removed, up to `most` times,
    for as long as some ratio exceeds its `least`.
    """
    ratios, rows = np.zeros_like(s), np.flatnonzero((np.abs(s) > least * limits).any(axis=1))
    left = s[rows]
    for _ in range(most):
        some = (np.abs(left) > least * limits).any(axis=1)
        rows, left = rows[some], left[some]
        top = np.where(ratios[rows] == 0, np.abs(left) * spill.weights, 0.0).argmax(axis=1)
        worst = left[np.arange(len(rows)), top]
        ratios[rows, top] = worst / limits[top]
        left -= worst[:, None] * spill.moves[top]
    return np.where(np.abs(ratios) > least, ratios, 0.0)


def untangled(z: Floats, precision: Floats) -> Floats:
    """(n, p) signed roots of the MYT terms, with the effect of far stations on the rest removed."""
    apart, r, spill = _far_off(z, precision)
    return np.where(apart != 0, apart, r - apart @ spill.moves)


def _far_off(z: Floats, precision: Floats) -> tuple[Floats, Floats, Spill]:
    """The roots of the MYT terms of up to three far stations a row, else 0; all; their spill."""
    spreads = 1 / np.sqrt(np.diag(precision))
    r, spill = residuals(z, precision) / spreads, Spill.of(precision, spreads)
    far = blamed(np.nan_to_num(r), np.ones(len(spreads)), spill, np.full(len(spreads), _FAR), 3)
    return far, r, spill
