"""What a station's readings show of the thing it measures.

Each function takes one station's readings in time order, without gaps unless it says so.
"""

import numpy as np

from engine.stats.arrays import Floats, Mask
from engine.stats.series.order import run_edges

TURN = 360.0
_FEW = 3  # times, from which a happening is a habit
_HELD = 10  # rows
_NEAR_REST = 0.1  # of the way from off to on, within which a reading may be noise about its rest
_NOISE_REACH = 9.0  # median deviations, which are 6 sd


def wrapped(angles: Floats) -> Floats:
    """In degrees, from −180 to 180."""
    return angles - TURN * np.rint(angles / TURN)


def mean_angle(angles: Floats) -> float:
    return float(np.angle(np.exp(1j * np.radians(angles)).sum(), deg=True) % TURN)


def roams(angles: Floats) -> bool:
    """Whether an angle goes all the way round, so that it has no level."""
    return bool(np.mean(np.abs(wrapped(angles - mean_angle(angles))) > 135) > 0.01)


def wraps(x: Floats) -> bool:
    """Whether it spans one turn, and its longest steps are short ones through the ends."""
    steps = np.abs(np.diff(x))
    fits = 0.97 * TURN < np.ptp(x) <= TURN and (-180 <= x.min() <= 5) and x.max() <= TURN
    through, across = (steps > 0.8 * TURN).sum(), (np.abs(steps - TURN / 2) < 0.1 * TURN).sum()
    return bool(fits and through >= max(_FEW, int(across)))


def resets(x: Floats, before: Floats) -> Mask:
    """The readings in which a total has started again."""
    return (x < before) & (x <= before / 2)


def adds_up(x: Floats) -> bool:
    """Whether it keeps rising, and falls only to start again."""
    steps, again = np.diff(x), resets(x[1:], x[:-1])
    rises, falls = np.count_nonzero(steps > 0), np.count_nonzero((steps < 0) & ~again)
    return bool(
        x.min() >= 0 and rises >= max(_HELD, _FEW * int(again.sum())) and falls <= rises / 200
    )


def holds(x: Floats) -> bool:
    """Whether it stays at each value for long, and does not chatter between neighbouring ones."""
    starts = np.flatnonzero(np.diff(x, prepend=np.nan))
    lengths, (_, counts) = np.diff(starts, append=len(x)), np.unique(x, return_counts=True)
    if len(starts) < 2 or counts.max() > 0.98 * len(x):
        return False
    if set(x[starts].tolist()) == {0.0, 1.0}:
        return bool(np.median(lengths) > _FEW)
    steps = np.abs(np.diff(x[starts]))
    counting = len(counts) > 4 and np.median(steps) < 1.1 * steps.min()
    return bool(
        np.quantile(lengths, 0.2) >= _HELD / 2 and np.median(lengths) >= _HELD and not counting
    )


def never_returns(x: Floats) -> bool:
    """Whether nearly every move is to a new value, as with results from a laboratory."""
    moves = np.count_nonzero(np.diff(x))
    return bool(moves >= 2 * _HELD and len(np.unique(x)) > 0.8 * moves)


def is_sparse(column: Floats) -> bool:
    """Whether its readings, with NaN between them, come singly and far apart."""
    steps = np.diff(np.flatnonzero(~np.isnan(column)))
    return bool(len(steps) >= _FEW and np.median(steps) >= _HELD)


def rest_of(x: Floats) -> tuple[float, float] | None:
    """What it keeps returning to while switched off, well below all else, and the noise about that.

    The noise is a half-width: 0 if it rests at exactly one value.
    """
    bottom, top = np.quantile(x, [0.05, 0.95])
    lowest = x[x <= bottom + _NEAR_REST * (top - bottom)]
    rest = float(np.median(lowest))
    noise = _NOISE_REACH * float(np.median(np.abs(lowest - rest)))
    for level, width in ((float(x.min()), 0.0), (rest, noise)):
        if _is_switched(x - level, np.abs(x - level) <= width, width):
            return level, width
    return None


def _is_switched(above: Floats, off: Mask, noise: float) -> bool:
    starts, stops = run_edges(off)
    if not 0.1 <= off.mean() <= 0.9 or len(starts) < _FEW or np.median(stops - starts) < _FEW:
        return False
    low, lower, upper = np.quantile(above[~off], [0.05, 0.25, 0.75])
    return bool(low > 2 * (upper - lower) > 0 and noise < _NEAR_REST * low)


def usual_burst(x: Floats) -> float:
    """If it is 0 but for bursts of many sizes, as rain is: the size of a large one. Else 0."""
    starts = run_edges(x != 0)[0]
    if x.min() != 0 or np.mean(x == 0) < 0.8 or len(starts) < _FEW or len(np.unique(x)) <= _FEW:
        return 0.0
    return float(np.sort(np.maximum.reduceat(x, starts))[-_FEW])


def is_computed(x: Floats) -> bool:
    """Whether it curves without any noise, as the sun's position does."""
    if len(x) < 10 * _HELD:
        return False
    first, second, third = (np.median(np.abs(np.diff(x, order))) for order in (1, 2, 3))
    return bool(third < second / 3 and third < first / 30 and second > 1e-9 * np.ptp(x))
