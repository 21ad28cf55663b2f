"""Telling a driver that has really jumped from one whose sensor has, by the stations it drives."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from engine.stats.arrays import Floats, Ints, Mask

_DECIDES = 3  # net votes that bear a bias out, or end it; one more than the rows of its return
_FIRST_LOOK = 16  # rows; most jumps are decided within these

# For some rows and a bias: 1 where the driven stations speak for it, −1 where against, else 0.
Votes = Callable[[slice, float], Ints]


@dataclass(frozen=True)
class Bias:
    """One driver's last jump, for as long as it may have been its sensor's."""

    size: float = 0.0  # 0 without
    votes: float = 0.0  # their sum since the jump
    most: float = 0.0  # the highest that this has been

    def course(self, steps: Floats, begins: Mask, votes: Votes) -> tuple[Floats, Mask, Bias]:
        """Through rows with these `steps`, in some of which a jump `begins`.

        It gives the size that is suspected in each row, whether that is shown, and the bias after.
        """
        n, jumps = len(steps), np.append(np.flatnonzero(begins), len(steps))
        sizes, shown, now, width = np.zeros(n), np.zeros(n, dtype=bool), self, _FIRST_LOOK
        at = 0 if now.size else int(jumps[0])
        while at < n:
            if begins[at] and now.most < _DECIDES:
                now, width = Bias(float(steps[at])), _FIRST_LOOK
            stop = min(at + width, int(jumps[jumps.searchsorted(at, "right")]))
            cast = votes(slice(at, stop), now.size)
            total = now.votes + np.cumsum(cast)
            most = np.maximum(np.maximum.accumulate(total), now.most)
            refuted = np.flatnonzero(most - total >= _DECIDES)
            rows = int(refuted[0]) + 1 if refuted.size else len(cast)
            sizes[at : at + rows] = now.size
            shown[at : at + rows] = ((cast > 0) | ((cast == 0) & (most >= _DECIDES)))[:rows]
            if refuted.size:
                now, at = Bias(), int(jumps[jumps.searchsorted(at + rows)])
            else:
                now, at, width = Bias(now.size, total[-1], most[-1]), stop, 4 * width
        return sizes, shown, now
