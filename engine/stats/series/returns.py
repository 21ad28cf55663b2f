"""Rows in which the readings come back from a fault.

A forecast from faulty rows is wrong, so the first healthy row after them would look like another
fault. Such a row is told from a real one by what it undoes, and is then judged without a past.
"""

import numpy as np

from engine.stats.arrays import Floats, Ints, Mask
from engine.stats.gaussian.distances import distances_of
from engine.stats.series.autoregression import Forecaster

RECALL = 10  # rows for which a jump is remembered; a longer fault shows in the levels, or is learnt
_FAR = 2.0  # times the limit: a row that far out was a fault, and not just a rough patch
_CALM = 3.0  # sd of a healthy row's T², within which a row is back in range
_DWARFED = 0.05  # of the T² of a fault: a row with less is back, even if a smaller fault goes on
_LEFT = 0.25  # of a jump's T²: a row that undoes it has come more than half the way
_UNDONE = (0.4, 2.5)  # times the earlier jump; a forecast passes on about that much of it


def returns(
    forecaster: Forecaster,
    stack: Floats,
    t2: Floats,
    age: Ints,
    limit: float,
    level_precision: Floats,
) -> tuple[Mask, Mask]:
    """(n,) which rows of a `stack` are back, given the `t2` of their forecast errors; and which of
    those are back to health, with no smaller fault going on.

    age: how many rows each can look back. limit: of that T², past which a row is wild.
    level_precision: (p, p) of the rows themselves; 0 for the stations that have no level.
    """
    wild, (back, healthy) = t2 > limit, np.zeros((2, len(t2)), dtype=bool)
    after_wild = np.append(False, wild[:-1])
    at = np.flatnonzero((wild | after_wild) & ~np.isnan(t2))
    if at.size and level_precision.any():
        earlier = at[:, None] - np.minimum(np.arange(1, forecaster.lags + 1), age[at, None])
        back[at], healthy[at] = _back_in_range(stack, at, earlier, limit, level_precision)
    if (at := np.flatnonzero(wild & _soon_after(wild & ~after_wild))).size:
        earlier = at[:, None] - np.arange(1, RECALL + 1)
        counts = (earlier >= (at - age[at])[:, None]) & wild[np.maximum(earlier, 0)]
        some = counts.any(axis=1)
        healthy[at[some]] |= _undo_a_jump(forecaster, stack, at[some], counts[some])
    return back | healthy, healthy


def _back_in_range(
    stack: Floats, at: Ints, earlier: Ints, limit: float, precision: Floats
) -> tuple[Mask, Mask]:
    """Where one of the `earlier` rows (r, L) was far out: whether the rows `at` (r,) are far less
    so, and whether they are in range.
    """
    p, has_level = len(precision), np.diag(precision) > 0
    needed, excess = np.zeros(len(stack), dtype=bool), np.zeros(len(stack))
    needed[at] = needed[earlier] = True
    rows = stack[:, :p] if needed.all() else stack[needed, :p]
    found = distances_of(
        rows if has_level.all() else rows[:, has_level], precision[np.ix_(has_level, has_level)]
    )
    excess[needed] = np.nan_to_num(found.t2 - found.present)
    before = excess[earlier].max(axis=1)
    calm = _CALM * np.sqrt(2 * p)
    far = before > max(_FAR * limit - p, _FAR * calm)
    return far & (excess[at] < _DWARFED * before), far & (excess[at] < calm)


def _undo_a_jump(forecaster: Forecaster, stack: Floats, at: Ints, wild: Mask) -> Mask:
    """Whether their errors are the opposite of the net error of the `wild` rows before.

    wild: (r, RECALL) the latest first.
    """
    if not at.size:
        return np.zeros(0, dtype=bool)
    earlier = at[:, None] - np.arange(1, RECALL + 1)
    rows = np.union1d(at, earlier[wild])
    white = forecaster.white_errors(stack[rows])
    own, p = white[rows.searchsorted(at)], white.shape[1]
    net = np.zeros(own.shape)
    for before, counts in zip(earlier.T, wild.T, strict=True):
        net[counts] += white[rows.searchsorted(before[counts])]
    undone = -np.vecdot(own, net) / np.maximum(np.vecdot(net, net), 1.0)
    left = np.square(own + undone[:, None] * net).sum(axis=1)
    explained = left - p < _LEFT * (np.vecdot(own, own) - p)
    return explained & (_UNDONE[0] < undone) & (undone < _UNDONE[1])


def _soon_after(onsets: Mask) -> Mask:
    """The `RECALL` rows after each of the `onsets`."""
    seen = np.cumsum(np.append(np.zeros(RECALL + 1, dtype=bool), onsets))
    return seen[RECALL:-1] > seen[: -RECALL - 1]
