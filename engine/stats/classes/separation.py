"""Whether classes that a search found are regimes, or slices of a tail or of slow wandering."""

from itertools import combinations
from typing import Literal

import numpy as np
from scipy import optimize

from engine.stats.arrays import Floats, Ints, Mask
from engine.stats.classes.mixture import Mixture, two_levels
from engine.stats.products import one_thread
from engine.stats.series.order import autocorrelation, autocorrelation_time

Doubt = Literal["tail", "wandering"]
_WINDOW = 0.5  # sd within classes, on each side of where density is counted
_SLOW = 4.0  # rows per independent value, past which a false split is put down to wandering
_CLEAR = 3.5  # z of a valley against the lower peak


@one_thread()
def merged(z: Floats, memberships: Floats) -> tuple[Ints, Doubt | None]:
    """For each class the regime it belongs to, and why the last two were joined, if any were.

    `z` (n, p) is whitened and in time order. The closest doubtful pair is joined first, so that
    the rows of a transition go to one regime rather than bridge two.
    """
    regime, why, own = np.arange(len(memberships)), None, memberships.argmax(axis=0)
    while (count := regime.max() + 1) > 1:
        mixture, y = Mixture.of(z, np.eye(count)[:, regime] @ memberships), regime[own]
        precision, sizes = np.linalg.inv(mixture.within), np.bincount(y, minlength=count)
        residuals = (z - mixture.centers[y]) @ np.linalg.cholesky(precision)
        slow = _slowness(residuals)
        pairs = []
        for a, b in combinations(range(count), 2):
            apart = mixture.centers[b] - mixture.centers[a]
            few = min(sizes[a], sizes[b]) < max(5, len(z) / 300)
            pairs.append((not few, apart @ precision @ apart, a, b, precision @ apart))
        for enough, _, a, b, direction in sorted(pairs, key=lambda pair: pair[:2]):
            both = np.flatnonzero((y == a) | (y == b))
            if doubt := _doubt(z[both] @ direction, y[both] == b, both, slow) if enough else "tail":
                regime = np.unique(np.where(regime == b, a, regime), return_inverse=True)[1]
                why = "wandering" if slow.max() > _SLOW else doubt
                break
        else:
            break
    return regime, why


def _doubt(y: Floats, upper: Mask, rows: Ints, slow: Floats) -> Doubt | None:
    """`y` are two classes' `rows` along Fisher's direction; `slow` has an entry per dimension."""
    y, n, smaller = (y - y.mean()) / y.std(), len(y), min(upper.sum(), (~upper).sum())
    low, high = y[~upper].mean(), y[upper].mean()
    left, gain = y - np.where(upper, high, low), two_levels(y)[1]

    places, width = np.linspace(low, high, 21), _WINDOW * max(left.std(), (high - low) / 8)
    counts = np.count_nonzero(np.abs(y - places[:, None]) < width, axis=1)
    peak, valley = min(counts[:8].max(), counts[-8:].max()), counts[5:-5].min()
    depth = (peak - valley) / np.sqrt(max(peak + valley, 1))
    apart = not valley and high - low > 9 * left.std()
    clear = apart or (valley < 0.85 * peak and depth > _CLEAR)
    # A small class beside a large one makes a shoulder at best, and has to beat any single peak.
    possible, margin = depth > 2 or smaller < n / 5, 3 + len(slow) / 4 + 300 / smaller
    if not clear and not (possible and gain > _one_peak_gain(y) + margin):
        return "tail"

    chance = (slow.sum() + 2 * min(_slowness(y[:, None])[0], n / 14)) * np.log(n)
    inner, whole = autocorrelation_time(np.column_stack([left, y]))
    # k random walks can be combined into a step, leaving a memory of about 0.3 n / k.
    brief = min(whole / 30, 0.15 * n / max(int((slow > _SLOW).sum()), 1))
    steady = inner < max(2, brief) or _jumps_between(y / (high - low), upper, rows)
    return None if steady or 2 * gain > chance else "wandering"


def _jumps_between(y: Floats, upper: Mask, rows: Ints) -> bool:
    """Whether the lasting changes of class are jumps; the classes' means are 1 apart."""
    steps, at = np.abs(np.diff(y)), np.flatnonzero(np.diff(upper))
    lengths = np.diff(at, prepend=-1, append=len(y) - 1)
    lasting = np.minimum(lengths[:-1], lengths[1:]) * (np.diff(rows)[at] == 1)
    return bool(2 * lasting[steps[at] > max(0.5, 6 * np.median(steps))].sum() >= lasting.sum())


def _slowness(residuals: Floats) -> Floats:
    """Rows per independent value, as third moments see them, along each axis of persistence."""
    turned = residuals @ np.linalg.eigh((c := residuals[1:].T @ residuals[:-1]) + c.T)[1]
    rho = np.clip(autocorrelation(turned, 1)[1], 0.0, 1 - 1 / len(turned))
    return np.maximum((1 + rho**3) / (1 - rho**3), autocorrelation_time(turned) / 3)


def _one_peak_gain(y: Floats) -> float:
    """Log likelihood over a Gaussian's of the best single peak, of any skew and tails.

    The family is the sinh-arcsinh of Jones and Pewsey (2009).
    """
    values = np.quantile(y, (np.arange(300) + 0.5) / 300) if len(y) > 300 else y

    def loss(parameters: Floats, y: Floats) -> float:
        center, log_scale, skew, log_weight = parameters
        u = (y - center) * np.exp(-log_scale)
        bent = np.clip(np.exp(log_weight) * np.arcsinh(u) - skew, -50, 50)
        logs = np.log(np.cosh(bent)) - np.sinh(bent) ** 2 / 2 - np.log1p(u**2) / 2
        return -float(logs.mean() + log_weight - log_scale)

    bounds = [(-9, 9), (-9, 4), (-9, 9), (-2, 4)]
    rough = optimize.minimize(loss, np.zeros(4), (values,), bounds=bounds)
    return len(y) * (0.5 - optimize.minimize(loss, rough.x, (y,), bounds=bounds).fun)
