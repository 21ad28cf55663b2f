"""Each station's reading less what the others imply, and which stations a smoothed one blames."""

from dataclasses import dataclass

import numpy as np

from engine.stats.arrays import Floats
from engine.stats.gaussian.gaps import with_gaps_filled
from engine.stats.products import product

CLIP = 5.0  # sd; one wild reading is an alarm, not a drift
_STEPS = 6
_PARTS = 6  # of a lasting offset, each of which has to show it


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
    def of(cls, precision: Floats, spreads: Floats) -> "Spill":
        diagonal = np.diag(precision)
        return cls(precision / diagonal / spreads * spreads[:, None], spreads * np.sqrt(diagonal))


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


def untangled(z: Floats, precision: Floats, far: float = 3.5) -> Floats:
    """(n, p) signed roots of the MYT terms, with the effect of far stations on the rest removed."""
    spreads = 1 / np.sqrt(np.diag(precision))
    r, spill = residuals(z, precision) / spreads, Spill.of(precision, spreads)
    apart = blamed(r, np.ones(len(spreads)), spill, np.full(len(spreads), far), 3)
    return np.where(apart != 0, apart, r - apart @ spill.moves)


def lasting(means: Floats, least: Floats, spill: Spill, most: int) -> list[tuple[int, int, float]]:
    """Small offsets that hold to the end: station, first block and size, the clearest first.

    means: (b, p) scaled residuals of equal blocks of rows. least: (p,) the smallest that counts.
    """
    lengths = np.arange(len(means), 0, -1)
    to_the_end = np.cumsum(means[::-1], axis=0)[::-1] / lengths[:, None]
    ratios = blamed(to_the_end, least, spill, np.ones(len(least)), most)
    clarity = np.abs(ratios) * np.sqrt(lengths)[:, None] * (lengths >= _PARTS)[:, None]
    found = []
    for j in np.argsort(-clarity.max(axis=0))[:most].tolist():
        if clarity[start := int(clarity[:, j].argmax()), j]:
            size = ratios[start, j] * least[j]
            parts = np.array([part.mean() for part in np.array_split(means[start:, j], _PARTS)])
            # A fault that came and went raises the mean too.
            if (parts / size > 1 / 3).all():
                found.append((j, start, float(size)))
    return found
