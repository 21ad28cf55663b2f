"""Each band of each station less what the innocent others imply, beside a limit of its own."""

from dataclasses import dataclass

import numpy as np

from engine.stats.arrays import Floats, Mask, Singles
from engine.stats.following.bands import BANDS, HAS_LEVEL, LEVEL, QUICK, STEP
from engine.stats.following.learning import Learnt
from engine.stats.gaussian.myt import implied_by_the_innocent
from engine.stats.series.averages import smoothed

# By band. A slow one rests on few independent values, and its real tail is longer than they show.
_MARGINS = np.where(HAS_LEVEL, 1.3, np.where(QUICK == 1, 1.15, 2.0))[:, None]
# By band, in sd of the station's readings: a change so large is not excused by a heavy tail. These
# are about what each band sees of a step of 2 sd, or of a ramp to 4.
_LARGE = np.array([np.inf, np.inf, 1.5, 0.8, 0.8, 3.5, 2.5])[:, None]
_BEYOND_RARE, _TAME_POWER = 2.0, 2.0  # what a large change still has to pass
_OUTSIDE, _UNUSUAL = 0.3, 1.5  # of its range; and times the 95% point of its residuals
_MOST_ALPHA = 1e-3  # of one band of one station
_ROUGH_SPAN, _ROUGHEST = 20, 9.0  # rows, and the most that one term counts for
_SWAY = 0.5  # the power of the others' typical term, that a station's sd grows with


@dataclass(frozen=True, eq=False)
class Rules:
    """How p standardised stations are judged."""

    alpha: float
    patience: int  # calm rows that a departure outlasts
    judged: Mask  # (bands, p); a station that is not only explains the others
    deadbands: Floats  # (p,) no limit is below these
    ceilings: Floats  # (p,) and none of the level is above these
    trusting: bool = False  # then the ceilings are the only limits


@dataclass(frozen=True, eq=False)
class Signals:
    """Arrays are (bands, n, p), with NaN where a band has nothing to say."""

    implied: Floats
    residuals: Floats
    terms: Floats  # the residuals in sd
    limits: Floats  # of their sizes; infinite where there is none
    level_sds: Floats  # (n, p)
    roughness: Floats  # (p,) after these rows


def signals(d: Floats, learnt: Learnt, rules: Rules, roughness: Floats) -> Signals:
    """Of deviations (bands, n, p). `roughness` is each station's mean term of late, in steps."""
    tails, p = learnt.tails, d.shape[2]
    # A slow band passes its limit for many rows at a time, which make one event.
    each = np.minimum(rules.alpha * QUICK / (BANDS * p), _MOST_ALPHA)[:, None]
    wide = _MARGINS * tails.limits(each)
    tame = np.maximum(tails.through_usual(each, _TAME_POWER), _BEYOND_RARE * tails.rare)
    wide, tame = (
        np.where(rules.judged & (not rules.trusting), one, np.nan)
        for one in (wide, np.minimum(tame, wide))
    )
    values, sds = np.empty_like(d), np.empty_like(d)
    for b in range(BANDS):
        values[b], sds[b] = implied_by_the_innocent(
            d[b], learnt.precisions[b], tame[b], rules.deadbands
        )
        _make_room(sds[b], learnt.precisions[b], tails.scale[b])
    residuals, level_sds = d - values, sds[HAS_LEVEL]
    # These only weigh how much room to give, which single precision does in half the time.
    squares = np.square(np.clip(residuals / sds, -100.0, 100.0), dtype=np.float32)
    steps = np.where(np.isnan(squares[STEP]), 1, np.minimum(squares[STEP], _ROUGHEST))
    rough = smoothed(steps, _ROUGH_SPAN, roughness)
    sds[~HAS_LEVEL] *= np.sqrt(np.maximum(rough[:-1], 1))
    if p > 2:
        sds *= _typical_of_the_rest(squares) ** _SWAY
    large = (_LARGE * learnt.scales[LEVEL])[:, None]
    limits = np.minimum(wide[:, None] * sds, np.maximum(tame[:, None] * sds, large))
    # A station that is well outside all it has ever done, and not because the others are, needs no
    # more than an unusual residual.
    (low, high), level = learnt.reach[:, :, None], d[HAS_LEVEL] + learnt.centers[HAS_LEVEL, None]
    beyond = np.where(residuals[HAS_LEVEL] > 0, level - high, low - level)
    unusual = _UNUSUAL * tails.usual[HAS_LEVEL, None] * level_sds
    outside = np.minimum(beyond, np.abs(residuals[HAS_LEVEL])) > _OUTSIDE * (high - low)
    limits[HAS_LEVEL] = np.minimum(limits[HAS_LEVEL], np.where(outside, unusual, np.inf))
    limits[LEVEL] = np.fmin(limits[LEVEL], rules.ceilings)
    limits = np.maximum(np.fmin(limits, np.inf), rules.deadbands)
    return Signals(values, residuals, residuals / sds, limits, level_sds[0], rough[-1])


def _make_room(sds: Floats, precision: Floats, real: Floats) -> None:
    """Widen the sd (n, p) that grew as others went missing or were set aside.

    Shrinking overstates the sd of a station that has a twin, so its terms have a `real` (p,) sd far
    below 1, and short limits. What the twin explained is not overstated, and needs full ones.
    """
    usual = np.sqrt(1 / np.diag(precision))
    rows = np.flatnonzero((sds > usual).any(axis=1))
    added = np.maximum(sds[rows] ** 2 - usual**2, 0.0)
    sds[rows] = np.sqrt(sds[rows] ** 2 + added * np.fmax(real**-2.0 - 1, 0.0))


def _typical_of_the_rest(squares: Singles) -> Singles:
    """For each of the terms (..., p): a mean of the others that no few of them sway; at least 1."""
    logs = np.log(1 + np.fmax(squares, 0))
    others = np.count_nonzero(~np.isnan(squares), axis=-1, keepdims=True).astype(logs.dtype) - 1
    means = (logs.sum(axis=-1, keepdims=True) - logs) / np.maximum(others, 1)
    return np.maximum(np.exp(means) - 1, 1)
