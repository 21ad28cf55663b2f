"""Each station's conditional MYT term against a limit of its own.

T² has one limit for all, which a slow or ill-behaved station widens for the rest.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from engine.control.checks.row_check import RowCheck, Statistic
from engine.control.expectations.expectation import Residuals
from engine.control.part import Memory
from engine.stats.arrays import Floats, Mask
from engine.stats.gaussian.myt import implied, marginal_precision
from engine.stats.limits.own import OwnTails
from engine.stored.records import Record, Share, require, require_array

_BOUNDED = 1.12  # the most that the rare quantile is of the usual one, in a cycle; noise has 1.58
_BOUNDED_POWER = 0.8  # with the Gaussian 1, a cycle could pass its range by as much again


class _TailsRecord(Record, frozen=True):
    usual: Floats
    rare: Floats
    worth: Floats
    shares: tuple[Share, Share]


class _Fitted(Record, frozen=True):
    judged: Mask
    tails: _TailsRecord


@dataclass(frozen=True, eq=False)
class Own(RowCheck):
    """Its statistic is the largest ratio of a term to its station's limit."""

    name = "own"
    title = "Own limits"
    meaning = "Own limits judges each station, given the others, against its own past."
    Fitted = _Fitted

    judged: Mask  # (p,) the stations whose range the reference shows; no other implies anything
    tails: OwnTails  # of the roots of their terms, in rows held out of the fit

    @property
    def limit_column(self) -> None:
        return None

    def term_limits(self, alpha: float) -> Floats:
        """Of the judged. A station may go further than it has yet, so few tails count as light."""
        least = np.where(self.tails.rare < _BOUNDED * self.tails.usual, _BOUNDED_POWER, 1.0)
        return self.tails.limits(alpha / len(self.model.stations), least_power=least) ** 2

    def statistic(self, residuals: Residuals, memory: Memory) -> Statistic:
        chunks = (self.model.deviations(chunk.finite()) for chunk in residuals.points.chunks())
        worst, top = np.hstack([self._worst(d) for d in chunks])
        present = residuals.distances.present
        return Statistic(np.where(present > 0, worst, np.nan), present, top.astype(np.int64))

    def limits_at(self, alpha: float, *, phase_one: bool, size: int) -> Floats:
        return np.ones(len(self.model.stations))

    def ratio_at(self, alpha: float) -> float:
        return float(np.median(self.term_limits(alpha) / self.term_limits(self.alpha)))

    def t2_ratios(self, d: Floats, *, phase_one: bool) -> Floats:
        return self._worst(d)[0]

    def describe(self, size: int) -> list[str]:
        limits = self.term_limits(self.alpha)
        return [
            f"Own limits, of each station's conditional term: {limits.min():.4g} to "
            f"{limits.max():.4g}, from its own tail in rows held out of the fit, with "
            f"α = {self.alpha:.4g}."
        ]

    def validate(self) -> None:
        super().validate()
        tails = self.tails
        require(tails.shares[0] < tails.shares[1] < 1, "the shares of a tail are wrong")
        require_array(self.judged, len(self.model.stations))
        for values in (tails.usual, tails.rare, tails.worth):
            require_array(values, max(1, int(self.judged.sum())), positive=True)
        require(self.judged.any(), "no station has a limit of its own")

    @cached_property
    def _precision(self) -> Floats:
        return marginal_precision(self.model.precision, self.judged)

    def _worst(self, d: Floats) -> Floats:
        """(2, n) the largest ratio in each row of deviations, and the station with the top term."""
        d, judged = d[:, self.judged], np.flatnonzero(self.judged)
        values, sds = implied(d, np.isnan(d), self._precision)
        terms = np.nan_to_num(np.minimum(np.abs(d - values) / sds, 1e100) ** 2)
        return np.array(
            [(terms / self.term_limits(self.alpha)).max(axis=1), judged[terms.argmax(axis=1)]]
        )
