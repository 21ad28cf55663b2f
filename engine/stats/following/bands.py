"""Readings split by scale of time: a quick moving average less a slow one."""

from dataclasses import dataclass

import numpy as np

from engine.stats.arrays import Floats
from engine.stats.series.averages import smoothed

# The spans of the two averages, in rows. An infinite one leaves the level, which the bands before
# it do not have, so that seasons and old offsets drop out of those.
QUICK = np.array([1, 1, 4, 16, 64, 1, 16])
SLOW = np.array([1, 8, 32, 128, 512, np.inf, np.inf])
BANDS, STEP, LEVEL, SMOOTHED_LEVEL = len(QUICK), 0, 5, 6
HAS_LEVEL = np.isinf(SLOW)
SUDDEN = (QUICK == 1) & ~HAS_LEVEL
REACH = np.where(HAS_LEVEL, 2 * (QUICK - 1), SLOW)  # how many rows back each band looks
DISTRUST = 1.5 * REACH  # the most rows after a gap in which each is silent
_SPANS = np.unique([*QUICK, *SLOW[~HAS_LEVEL]])
_LONG_AGO = -1e15


@dataclass(frozen=True, eq=False)
class Averages:
    """The moving averages of p stations after some rows. A gap holds the reading before it."""

    first: Floats  # (p,) each one's first reading, which the averages are measured from; or NaN
    values: Floats  # (spans, p)
    heard: Floats  # (p,) the clock at each one's last reading
    distrust: Floats  # (bands, p) how many more rows each band needs to get over a gap

    @classmethod
    def none(cls, p: int) -> Averages:
        return cls(
            np.full(p, np.nan),
            np.zeros((len(_SPANS), p)),
            np.full(p, _LONG_AGO),
            np.zeros((BANDS, p)),
        )

    def bands(self, z: Floats, clock: Floats) -> tuple[Floats, Averages]:
        """(bands, n, p) of readings (n, p), and the averages after them.

        The `clock` (n,) counts usual steps between rows. A band is NaN in a gap, and after one that
        is long beside its quick average.
        """
        (n, p), present = z.shape, ~np.isnan(z)
        each, at = np.arange(p), np.arange(n)[:, None]
        first = np.where(np.isnan(self.first), z[present.argmax(axis=0), each], self.first)
        held, heard = z - first, np.append(self.heard[None], np.tile(clock[:, None], p), axis=0)
        if not present.all():
            latest = np.maximum.accumulate(present * (at + 1), axis=0)
            held = np.append(self.values[:1], held, axis=0)[latest, each]
            heard[1:] = heard[latest, each]
        averages = {span: smoothed(held, span, self.values[k]) for k, span in enumerate(_SPANS)}
        missed = np.abs(np.diff(heard, axis=0)) - 1
        found, distrust = np.empty((BANDS, n, p)), np.maximum(self.distrust - n, 0)
        for b, (quick, slow) in enumerate(zip(QUICK, SLOW, strict=True)):
            np.subtract(
                averages[quick][1:], -first if HAS_LEVEL[b] else averages[slow][:-1], out=found[b]
            )
            found[b][~present] = np.nan
            if (long := 4 * missed > quick).any() or self.distrust[b].any():
                ends = long * (at + np.minimum(3 * missed, DISTRUST[b]).astype(np.int64))
                ends = np.maximum(np.maximum.accumulate(ends, axis=0), self.distrust[b])
                found[b][at < ends] = np.nan
                distrust[b] = np.maximum(ends[-1] - n, 0)
        last = np.array([averages[span][-1] for span in _SPANS])
        return found, Averages(first, last, heard[-1], distrust)
