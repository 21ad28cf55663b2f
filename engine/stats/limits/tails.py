"""Limits from a sample of a statistic's normal values, when no exact law holds."""

from dataclasses import dataclass

import numpy as np

from engine.stats import special
from engine.stats.arrays import Floats

_TOP_ROWS = 300  # that a tail is fitted to, but at most a tenth and at least a fiftieth
_SHAPE_DOUBT = 100  # rows' worth of belief that the tail is exponential
_KNOTS = 6
_DOUBT = 2.5  # set by simulation


@dataclass(frozen=True, eq=False)
class Tail:
    """Observed quantiles, continued by a generalised Pareto tail (Hosking and Wallis 1987).

    A few rows can give too short a tail, so on a short sample a gamma with the same moments sets a
    floor.
    """

    shares: Floats  # falling
    quantiles: Floats  # the values that those shares exceed
    scale: float
    shape: float
    gamma: tuple[float, float] | None  # shape and scale

    @classmethod
    def of(cls, values: Floats) -> Tail:
        values = np.sort(values[~np.isnan(values)])
        n = len(values)
        top = min(n - 1, max(5, min(n // 10, _TOP_ROWS), n // 50))
        shares = np.geomspace(max(0.5, top / n), top / n, _KNOTS)
        quantiles = np.maximum(np.quantile(values, 1 - shares), 1e-12)
        excess = np.maximum(values[-top:] - quantiles[-1], 1e-12)
        mean, weighted = float(excess.mean()), np.mean(excess * (1 - (np.arange(top) + 0.65) / top))
        shape = 2 - mean / max(mean - 2 * weighted, 1e-300)
        shape = float(np.clip(shape * top / (top + _SHAPE_DOUBT), 0.0, 0.7))
        center = max(values.mean(), 1e-12)
        # Relative to the centre, so that it cannot overflow.
        variance = max((values / center).var(ddof=1), (1e-12 / center) ** 2, 1e-32)
        gamma = (float(1 / variance), float(variance * center)) if top < 100 else None
        return cls(shares, quantiles, float(mean * (1 - shape)), shape, gamma)

    def limit(self, alpha: float) -> float:
        reach = np.log(self.shares[-1] / alpha)
        if reach > 0:
            limit = self.quantiles[-1] + self.scale * reach * special.exprel(self.shape * reach)
        else:
            limit = np.interp(-np.log(alpha), -np.log(self.shares), self.quantiles)
        if self.gamma:
            limit = max(limit, self.gamma[1] * special.gammainccinv(self.gamma[0], alpha))
        return float(limit)


@dataclass(frozen=True, eq=False)
class Tails:
    """Of one statistic: in rows held out of a fit, and in the fit's own rows."""

    new: Tail
    own: Tail
    doubt: float

    @classmethod
    def of(cls, held_out: Floats, fitted: Floats, stations: int) -> Tails:
        # With many stations a fold fits worse than the whole, which is margin enough.
        doubt = _DOUBT * min(1.0, 5 / stations) / np.count_nonzero(~np.isnan(held_out))
        return cls(Tail.of(held_out), Tail.of(fitted), float(doubt))

    def limit(self, alpha: float, *, phase_one: bool) -> float:
        if phase_one:
            return self.own.limit(alpha)
        # A tail from few rows is too short more often than it is too long.
        return self.new.limit(alpha ** (1 + min(0.6, -self.doubt * np.log(alpha))))


def size_ratios(p: int) -> Floats:
    """(p + 1,) how a limit on p stations shrinks when 0 to p are present; NaN for none."""
    quantiles = special.gammainccinv(np.arange(1, p + 1) / 2, 0.005)
    return np.append(np.nan, quantiles / quantiles[-1])
