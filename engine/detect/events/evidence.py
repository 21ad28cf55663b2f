"""The points that an alarm was raised on, kept for its diagnosis."""

from dataclasses import dataclass

import numpy as np

from engine.control.points import Points
from engine.stats.arrays import Floats, Ints, Mask

GROSS = 2.0  # a severity that makes an event without waiting for the on-delay
_KEPT = 32  # points from all over an alarm, besides its peak and its onset
_GOLDEN = 0.6180339887498949  # its multiples spread evenly over any stretch of rows


@dataclass(frozen=True, eq=False)
class Evidence:
    """k points. Once `thinned`, the worst comes first and the onset next."""

    rows: Ints
    severity: Floats
    sizes: Ints  # rows in each point
    phase_one: Mask  # which were part of the reference
    readings: Floats  # (k, p + q)
    expected: dict[str, Floats]  # (k, p) by each expectation that follows the rows
    accuser: Ints  # these three as in `Standing`
    top: Ints
    side: Floats

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, at: slice | Ints) -> "Evidence":
        arrays = {name: values[at] for name, values in self._arrays().items()}
        return Evidence(**arrays, expected={name: e[at] for name, e in self.expected.items()})

    @property
    def points(self) -> Points:
        return Points(self.readings, self.rows, sizes=self.sizes, phase_one=self.phase_one)

    def joined(self, later: "Evidence") -> "Evidence":
        arrays = {
            name: np.concatenate([values, getattr(later, name)])
            for name, values in self._arrays().items()
        }
        expected = {name: np.vstack([e, later.expected[name]]) for name, e in self.expected.items()}
        return Evidence(**arrays, expected=expected).thinned()

    def thinned(self) -> "Evidence":
        """Its peak, its onset and a spread of others, whatever batches they came in."""
        if len(self) == 1:
            return self
        peak = np.lexsort((self.rows, -self.severity))[0]
        onset = np.lexsort((self.rows, self.severity < GROSS))[0]
        spread = np.argsort(self.rows * _GOLDEN % 1)[:_KEPT]
        return self[np.array(list(dict.fromkeys([peak, onset, *spread])))]

    def _arrays(self) -> dict[str, np.ndarray]:
        return {name: values for name, values in vars(self).items() if name != "expected"}
