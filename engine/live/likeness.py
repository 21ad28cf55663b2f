"""How much it says when readings are alike. Coarse ones, such as whole degrees, recur by chance."""

import numpy as np
import polars as pl

from engine.baseline.baseline import Baseline
from engine.stats.arrays import Floats

COMPARABLE = 8  # rows; fewer may rise and fall together by chance
_SELDOM = 1e-6  # a chance that is taken for none
_DISTINCT = 0.99  # share of rows that are unlike all others, for readings alone to identify a row
_ALIKE = 0.2  # of a station's own steps, by which those of a corrected copy differ at most
_RANGE = 4  # sd on either side of a station's centre
_PER_RANGE = 2.3  # two normal readings are equal with the chance of this many steps in that range
_DECIMALS = np.arange(8)


def usual_ranges(baseline: Baseline) -> dict[str, tuple[float, float]]:
    """The lowest and highest reading of each station in health; infinite ones if it is unknown."""
    ranges = dict.fromkeys(baseline.stations, (np.inf, -np.inf))
    for chart in baseline.charts:
        model = chart.usual
        names = model.stations
        lows, highs = model.center + np.outer([-_RANGE, _RANGE], model.scale)
        if chart.adjustments and chart.extent:  # the model is then of what those leave
            seen = chart.extent.seen
            names, (lows, highs) = chart.stations, seen + np.outer([-1, 1], seen[1] - seen[0])
        for name, low, high in zip(names, lows, highs, strict=True):
            ranges[name] = min(ranges[name][0], low), max(ranges[name][1], high)
    return ranges


def is_coarse(x: Floats, widths: Floats) -> bool:
    """Whether two rows like these (n, p) may be equal by chance. `widths` are of usual ranges."""
    repeats = pl.DataFrame(x, orient="row").n_unique() < _DISTINCT * len(x)
    return repeats or bool(_log_chances(x, widths).sum() > np.log(_SELDOM))


def are_versions(old: Floats, new: Floats, widths: Floats) -> bool:
    """Whether paired rows (n, p) are the same measurements, corrected, rounded or rescaled."""
    return _share_readings(old, new, widths) or _is_rounded(old, new) or _move_together(old, new)


def _share_readings(old: Floats, new: Floats, widths: Floats) -> bool:
    """A station that holds still is equal to itself at any time, and does not count."""
    held = (old == old[0]).all(axis=0) & (len(old) > 1)
    chances = (old == new) * ~held * _log_chances(np.vstack([old, new]), widths)
    return bool(np.median(chances.sum(axis=1)) < np.log(_SELDOM) / min(len(old), 3))


def _is_rounded(old: Floats, new: Floats) -> bool:
    steps = _steps(old), _steps(new)
    near = ~(np.abs(new - old) > 0.5001 * np.maximum(*steps))
    return len(old) >= COMPARABLE and bool(near.all() and (steps[0] != steps[1]).any())


def _move_together(old: Floats, new: Floats) -> bool:
    """Whether most stations rise and fall alike in both, as after a change of offset."""
    if len(old) < COMPARABLE:
        return False
    own, apart = (
        pl.DataFrame(np.diff(x, axis=0), nan_to_null=True, orient="row").std().to_numpy()[0]
        for x in (old, new - old)
    )
    # The steps of a counter vary by rounding alone.
    moving = own > 1e-9 * np.abs(np.nan_to_num(old)).max(axis=0)
    return bool(moving.any() and 2 * (apart < _ALIKE * own)[moving].sum() >= moving.sum())


def _log_chances(x: Floats, widths: Floats) -> Floats:
    """For each station, that two of its readings are equal."""
    steps = _PER_RANGE * _steps(x)
    return np.log(steps / np.maximum(widths, steps))


def _steps(x: Floats) -> Floats:
    """Each station's last decimal place, going by its first rows."""
    x = np.nan_to_num(x[:1_000])
    longer = sum((np.round(x, decimals) != x).any(axis=0) for decimals in _DECIMALS)
    return 10.0 ** -np.asarray(longer)
