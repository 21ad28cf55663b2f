"""What has been learnt of each band: how the stations move together, and how far each one strays.

The model changes only at the end of a lesson, so every row is judged by one that has not seen it.
Within a lesson rows are added up as whole numbers, which makes the sums the same in any order.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from engine.stats.arrays import Floats, Mask
from engine.stats.following.bands import BANDS, HAS_LEVEL, LEVEL, QUICK, REACH
from engine.stats.gaussian.covariance import precision_of
from engine.stats.limits.own import SHARES, OwnTails
from engine.stats.series.held_out import shrunk

MEMORY = 100_000  # rows; older ones fade
FIRST_LESSON, _LONGEST_LESSON = 32, 2_048  # rows
_GROWTH = 12  # a lesson is this small a part of all before it
_SHRINK, _CROWDING = 0.01, 0.1  # of the correlations: the least, and per station and value
_PULL = 8.0  # sd; a row that is further out teaches no more than one so far out
_LEAST_ROWS, _LEAST_WORTH = 30, 4  # before which a band of a station has no limit
_GRAIN = 1_024  # parts of an sd that a reading is rounded to
_BINS, _PER_OCTAVE, _LOWEST_OCTAVE = 48, 3, -7  # of the sizes of residuals, in sd
_HIGHEST = 2.0 ** (_LOWEST_OCTAVE + (_BINS - 0.5) / _PER_OCTAVE)  # in the last bin
_ROWS_PER_VALUE = np.maximum(REACH / 4, 1)


@dataclass(frozen=True, eq=False)
class Lesson:
    """Sums over the rows since the model last changed. The first axis of each is the band."""

    rows: Floats  # (bands,) that had any reading
    filled: Floats  # (bands, p) readings that were replaced by what the others imply
    values: Floats  # (bands, p) in `_GRAIN`ths of an sd
    products: Floats  # (bands, p, p)
    sizes: Floats  # (bands, p, bins) how many residuals were of each size
    reach: Floats  # (2, 2, p) the lowest and the highest in each band of levels; NaN without

    @classmethod
    def none(cls, p: int) -> Lesson:
        sums = (np.zeros((BANDS, *shape)) for shape in ((), (p,), (p,), (p, p), (p, _BINS)))
        return cls(*sums, reach=np.full((2, 2, p), np.nan))  # type: ignore[misc]

    def with_rows(self, u: Floats, filled: Mask, terms: Floats, levels: Floats) -> Lesson:
        """Add deviations `u` (bands, n, p) in sd, some `filled` in; the roots of their terms; and
        the `levels` (n, 2, p), with NaN for any that is not to be learnt.
        """
        used: Mask = np.logical_or.reduce(~filled, axis=2)
        pull = _PULL / np.maximum(np.abs(u).max(axis=2), _PULL)
        u = np.rint(u * (_GRAIN * pull * used)[..., None])
        # In single precision, which is twice as quick. A NaN goes to a bin past the last.
        magnitudes = np.clip(np.abs(terms), 2.0**_LOWEST_OCTAVE, _HIGHEST).astype(np.float32)
        octaves = np.log(magnitudes) / math.log(2) - _LOWEST_OCTAVE
        bins = np.fmin(octaves * _PER_OCTAVE, _BINS).astype(np.int64)
        bins += (_BINS + 1) * np.arange(self.values.size).reshape(BANDS, 1, -1)
        sizes = np.bincount(bins.ravel(), minlength=self.values.size * (_BINS + 1))
        return Lesson(
            self.rows + used.sum(axis=1),
            self.filled + (filled & used[..., None]).sum(axis=1),
            self.values + u.sum(axis=1),
            self.products + u.mT @ u,
            self.sizes + sizes.reshape(BANDS, -1, _BINS + 1)[..., :_BINS],
            _widened(self.reach, levels),
        )


@dataclass(frozen=True, eq=False)
class Learnt:
    """Of standardised stations. The first axis of each array is the band."""

    rows: Floats  # (bands,) the weight of what has been learnt
    centers: Floats  # (bands, p)
    covariances: Floats  # (bands, p, p)
    sizes: Floats  # (bands, p, bins) as in `Lesson`
    reach: Floats  # likewise

    @classmethod
    def none(cls, p: int) -> Learnt:
        nothing = Lesson.none(p)
        return cls(
            nothing.rows, nothing.values, nothing.products + np.eye(p), nothing.sizes, nothing.reach
        )

    @property
    def lesson_rows(self) -> int:
        return int(np.clip(self.rows[LEVEL] / _GROWTH, FIRST_LESSON, _LONGEST_LESSON))

    @cached_property
    def scales(self) -> Floats:
        """(bands, p)"""
        return np.sqrt(np.diagonal(self.covariances, axis1=1, axis2=2))

    @cached_property
    def shrunk(self) -> list[Floats]:
        """Each band's covariance, less sure of its correlations where they rest on few values."""
        p = self.centers.shape[1]
        worth = np.maximum(self.rows / np.where(HAS_LEVEL, QUICK[-1], _ROWS_PER_VALUE), 1)
        shares = np.minimum(_SHRINK + _CROWDING * p / worth, 1.0)
        return [shrunk(self.covariances[b], np.eye(p), shares[b]) for b in range(BANDS)]

    @cached_property
    def precisions(self) -> list[Floats]:
        return list(map(precision_of, self.shrunk))

    @cached_property
    def tails(self) -> OwnTails:
        """(bands, p) of the roots of the terms; NaN where too few have been seen."""
        upto = np.cumsum(self.sizes, axis=2)
        count = upto[..., -1]
        worth = count / _ROWS_PER_VALUE[:, None]
        known = np.where((count < _LEAST_ROWS) | (worth < _LEAST_WORTH), np.nan, 1.0)

        def quantile(share: float) -> Floats:
            below = share * count[..., None] - upto + self.sizes
            bins = np.clip(below / np.maximum(self.sizes, 1e-9), 0, 1).sum(axis=2)
            return known * 2 ** (_LOWEST_OCTAVE + bins / _PER_OCTAVE)

        return OwnTails(quantile(SHARES[0]), quantile(SHARES[1]), worth)

    def after(self, lesson: Lesson) -> Learnt:
        unit, each = self.scales / _GRAIN, np.arange(self.centers.shape[1])
        before = np.minimum(self.rows, MEMORY)
        rows = before + lesson.rows
        weight = np.maximum(rows, 1)[:, None]
        shift = HAS_LEVEL[:, None] * lesson.values * unit / weight
        products = lesson.products * unit[:, :, None] * unit[:, None]
        # A reading that was filled in lacks its own noise.
        products[:, each, each] += lesson.filled / np.array(list(map(np.diag, self.precisions)))
        products += np.where(rows > 0, before, 1)[:, None, None] * self.covariances
        covariances = products / weight[..., None] - shift[:, :, None] * shift[:, None]
        # Rounding hides whatever is far smaller than the last estimate, so that falls by steps.
        least = np.maximum(self.scales / 100, 1e-6) ** 2
        covariances[:, each, each] = np.maximum(covariances[:, each, each], least)
        # The terms of the first lesson are not of any model.
        sizes = self.sizes + lesson.sizes * (self.rows >= FIRST_LESSON)[:, None, None]
        sizes *= MEMORY / np.maximum(sizes.sum(axis=2, keepdims=True), MEMORY)
        return Learnt(
            rows, self.centers + shift, covariances, sizes, _widened(self.reach, lesson.reach)
        )


def _widened(reach: Floats, levels: Floats) -> Floats:
    both = np.vstack([reach, levels])
    return np.array([np.fmin.reduce(both), np.fmax.reduce(both)])
