"""Whether a plant holds still, apart from a few faults, or never settles.

Each station is forecast from its last few readings, by one rule for the whole record. If the plant
holds still, the errors of one stretch then have the same mean and size as those of the stretch
before, but for chance, and no cycle; and the readings stay near that stretch's level. A fault
spoils that once or twice, which a median ignores. Weather, load and seasons do so all along.
A daily cycle is the sign of those too, and shows long before any season does.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from engine.stats.arrays import Floats
from engine.stats.series.order import centred_or_zero

LEAST_ROWS = 1_000  # with fewer, a slow process and an unsettled one look alike
STRETCHES = (12, 48, 192)
_SHORTEST, _LAGS = 24, 6  # rows
STUDIED_ROWS, _STUDIED_STATIONS = 23_040, 60
_MEDIAN, _MEDIAN_SD = 0.6745, 1.3  # of |z|; and the relative sd of its estimate, times root n
_SURE, _LEAST_EXCESS = 3.0, 0.3  # sd of that estimate, and what is allowed on top of those
_ADRIFT = 1.0  # sd within a stretch, that two in three of its moves to the next one pass
_SLOW_ROWS, _SLOW = 24, 0.3  # rows, and the share of the variance that is in their means
_RESTLESS = 1 / 3  # the share of the stations that make a plant so
_LEAST_DAYS, _LEAST_PER_DAY = 7, 4
_DAILY = 0.1  # of the variance; a cycle with less hardly moves a limit
_CHANCE = 1e-4  # that a station without a daily cycle seems to have one


def never_settles(x: Floats) -> bool:
    """Of readings (n, p) in time order, with NaN in gaps."""
    if len(x) < LEAST_ROWS or not x.size:
        return False
    found = restlessness(x)
    return bool(found.size and np.mean(found > 1) >= _RESTLESS)


def has_daily_cycle(x: Floats, days: Floats) -> bool:
    """Of readings (n, p) at times (n,) in `days`, which are NaN if unknown.

    A station has one if its steps have the same 24-hour harmonic day after day, by an F test, and
    that is a fair part of its variance.
    """
    x, days = x[known := ~np.isnan(days)], days[known]
    if len(x) < _LEAST_DAYS * _LEAST_PER_DAY:
        return False
    _, which, counts = np.unique(np.floor(days - days[0]), return_inverse=True, return_counts=True)
    if (n := np.count_nonzero(whole := counts >= _LEAST_PER_DAY)) < _LEAST_DAYS:
        return False
    wave, z = np.exp(2j * np.pi * (days % 1))[:, None], centred_or_zero(x)
    harmonics = np.zeros((len(counts), x.shape[1]), complex)
    np.add.at(harmonics, which[1:], centred_or_zero(np.diff(x, axis=0)) * wave[1:])
    limit = (n - 1) * (_CHANCE ** (-1 / (n - 1)) - 1)  # of F(2, 2n − 2)
    mean, scatter = harmonics[whole].mean(axis=0), harmonics[whole].var(axis=0, ddof=1)
    recurs = n * np.abs(mean) ** 2 > limit * scatter
    matters = 2 * np.abs((z * wave).mean(axis=0)) ** 2 > _DAILY * (z**2).mean(axis=0)
    return bool(np.mean(recurs & matters) >= _RESTLESS)


def moves_slowly(x: Floats) -> bool:
    """Whether much of what the stations (n, p) do lasts for many rows.

    If not, a fixed baseline holds even where there are seasons, and sees far smaller drifts.
    """
    z = centred_or_zero(x[: len(x) // _SLOW_ROWS * _SLOW_ROWS]).reshape(-1, _SLOW_ROWS, x.shape[1])
    slow, whole = (z.mean(axis=1) ** 2).mean(axis=0), (z**2).mean(axis=(0, 1))
    return bool(whole.any() and np.mean((slow > _SLOW * whole)[whole > 0]) >= _RESTLESS)


def restlessness(x: Floats) -> Floats:
    """For each station with enough readings and values; one that holds still stays below 1."""
    most = STRETCHES[0]
    length = min(len(x), STUDIED_ROWS) // most
    at = np.linspace(0, len(x) - length, most).astype(int)[:, None] + np.arange(length)
    stations = x[:, :: -(-x.shape[1] // _STUDIED_STATIONS)].T
    return np.array([one for column in stations if (one := _of_station(column[at])) is not None])


def _of_station(stretches: Floats) -> float | None:
    x = stretches[~np.isnan(stretches)]
    if len(x) < LEAST_ROWS / 4 or not (scale := np.subtract(*np.quantile(x, [0.9, 0.1]))):
        return None
    z = np.clip((stretches - np.median(x)) / scale, -5, 5)
    windows = sliding_window_view(z, _LAGS + 1, axis=1)
    which, at = np.nonzero(~np.isnan(windows).any(axis=2))
    if len(at) < LEAST_ROWS / 4:
        return None
    rows = np.column_stack([np.ones(len(at)), windows[which, at]])
    errors = rows[:, -1] - rows[:, :-1] @ np.linalg.lstsq(rows[:, :-1], rows[:, -1])[0]
    moves, spread = _moves(rows[:, -1], STRETCHES[0])
    found = [np.quantile(moves, 1 / 3) / spread / _ADRIFT, _cycle(errors)]
    for count in (count for count in STRETCHES if count * _SHORTEST <= len(errors)):
        allowed = _MEDIAN * (1 + _LEAST_EXCESS + _SURE * _MEDIAN_SD / np.sqrt(count))
        for feature in (errors, np.sqrt(np.abs(errors))):
            moves, spread = _moves(feature, count)
            found.append(
                np.median(moves) / (spread * np.sqrt(2 / (len(errors) // count))) / allowed
            )
    return float(max(found))


def _cycle(errors: Floats) -> float:
    """Their strongest cycle, over what noise has once in 20,000 records (Fisher 1929)."""
    power = np.abs(np.fft.rfft(errors)[STRETCHES[0] :]) ** 2  # a fault is slower than those
    return float(power.max() / (power.mean() + 1e-300) / (np.log(len(power)) + 10))


def _moves(values: Floats, count: int) -> tuple[Floats, float]:
    """How far the mean moves between that many stretches, and the sd within them."""
    stretches = values[: len(values) // count * count].reshape(count, -1)
    return np.abs(np.diff(stretches.mean(axis=1))), float(
        np.sqrt(stretches.var(axis=1).mean())
    ) + 1e-12
