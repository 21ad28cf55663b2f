"""Each station's reading less what the others imply, and which stations a smoothed one blames."""

import numpy as np

from engine.stats.arrays import Floats
from engine.stats.distances import product
from engine.stats.gaps import with_gaps_filled

CLIP = 5.0  # sd; one wild reading is an alarm, not a drift
_STEPS = 6


def residuals(z: Floats, precision: Floats) -> Floats:
    """(n, p) gⱼ/Pⱼⱼ; NaN where the station is missing."""
    found = product(with_gaps_filled(z, precision), precision / np.diag(precision))
    found[np.isnan(z)] = np.nan
    return found


def spill(precision: Floats, spreads: Floats) -> Floats:
    """(p, p): in row j, how every scaled residual moves when station j's moves by 1."""
    return precision / np.diag(precision) / spreads * spreads[:, None]


def tamed(r: Floats, spills: Floats) -> Floats:
    """Scaled residuals (n, p) as they would be with the wildest readings pulled in to CLIP.

    Plain clipping would leave a failed station and its neighbours equally far out.
    """
    rows = np.flatnonzero((np.abs(r) > CLIP).any(axis=1))
    wild = r[rows]
    for _ in range(_STEPS):
        top = np.abs(np.nan_to_num(wild)).argmax(axis=1)
        worst = wild[np.arange(len(wild)), top]
        wild -= (worst - np.clip(worst, -CLIP, CLIP))[:, None] * spills[top]
    r[rows] = np.clip(wild, -CLIP, CLIP)
    return r


def blamed(s: Floats, limits: Floats, spills: Floats, least: float, most: int) -> Floats:
    """(n, p) ratios to `limits` of smoothed residuals `s`; 0 for a station that another explains.

    The largest residual is taken first and its effect on the others removed, up to `most` times,
    for as long as some ratio exceeds `least`.
    """
    ratios, rows = np.zeros(s.shape), np.flatnonzero((np.abs(s) > least * limits).any(axis=1))
    left = s[rows]
    for _ in range(most):
        over = (np.abs(left) > least * limits) & (ratios[rows] == 0)
        some = over.any(axis=1)
        rows, left = rows[some], left[some]
        top = np.where(over[some], np.abs(left), 0.0).argmax(axis=1)
        worst = left[np.arange(len(rows)), top]
        ratios[rows, top] = worst / limits[top]
        left -= worst[:, None] * spills[top]
    return ratios
