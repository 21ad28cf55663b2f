"""The smallest set of stations whose removal brings a signal back in control.

Contributions alone mislead when several stations fail: they vouch for each other, and incriminate
their healthy neighbours. The search grows a set, improving it by swaps at each size.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from engine.stats.arrays import Floats
from engine.stats.limits.laws import Law

MOST_SUSPECTS = 6
_LEFTOVER_LEVEL = 0.01  # for the stations that remain, shared among them
_BLAME_LEVEL = 0.05  # for the worst suspect, shared among all stations
_DOMINANT = 0.9  # share of the excess T² that names a set even if the rest is not quite in control

Members = frozenset[int]
Outcome = Literal["stations", "diffuse", "process-wide", "in control"]


@dataclass(frozen=True)
class Blame:
    """`verdict` says why `suspects` (worst first) is empty, if it is."""

    suspects: tuple[int, ...]
    verdict: Outcome


class _Search:
    """T² left after removing a set, averaged over the rows."""

    def __init__(self, d: Floats, precision: Floats):
        unit = np.sqrt(np.diag(precision))  # in the stations' own units, a square could overflow
        d, precision = d * unit, precision / unit / unit[:, None]
        self.precision, self.diagonal, self.g = precision, np.diag(precision), d @ precision
        self.rows, self.t2 = len(d), float(np.vdot(d, self.g)) / len(d)
        self._known: dict[Members, tuple[float, Floats, Floats, Floats]] = {}

    def without(self, members: Members) -> tuple[float, Floats, Floats, Floats]:
        """T², each remaining station's conditional term, the swept g, and the sweep's factor."""
        if members not in self._known:
            at = sorted(members)
            cross = self.precision[at]
            whiten = np.linalg.inv(np.linalg.cholesky(cross[:, at]))
            factor, white = whiten @ cross, self.g[:, at] @ whiten.T
            g, diagonal = self.g - white @ factor, self.diagonal - np.vecdot(factor.T, factor.T)
            diagonal[at] = np.inf
            terms = np.vecdot(g.T, g.T) / self.rows / diagonal
            terms[at] = -1.0
            self._known[members] = self.t2 - np.vdot(white, white) / self.rows, terms, g, factor
        return self._known[members]

    def plus_one(self, members: Members) -> Members:
        return members | {int(self.without(members)[1].argmax())}

    def plus_two(self, members: Members) -> Members:
        _, _, g, factor = self.without(members)
        free = np.setdiff1d(np.arange(len(self.diagonal)), list(members))
        precision = (self.precision - factor.T @ factor)[np.ix_(free, free)]
        scale = np.sqrt(np.diag(precision))
        white, r = g[:, free] / scale, precision / scale / scale[:, None]
        np.fill_diagonal(r, 0.0)
        products = white.T @ white
        squares = np.diag(products)
        gain = (squares + squares[:, None] - 2 * r * products) / np.maximum(1 - r**2, 1e-12)
        np.fill_diagonal(gain, -1.0)
        return members | {int(free[j]) for j in np.unravel_index(gain.argmax(), gain.shape)}

    def improved(self, members: Members) -> Members:
        while True:
            swaps = [self.plus_one(members - {j}) for j in sorted(members)]
            best = min(swaps, key=self.left)
            if not self.left(best) < self.left(members) - 1e-9 * self.t2:
                return members
            members = best

    def left(self, members: Members) -> float:
        return self.without(members)[0]


def find_suspects(d: Floats, precision: Floats, z: Floats, limits: Floats, law: Law) -> Blame:
    """Blame one signalling row, or the rows of one event together.

    d: (r, p) deviations without gaps. z: (p,) the size of each station's own z-score.
    limits: (p,) the T² limit for 1 to p stations.
    """
    p, search = d.shape[1], _Search(d, precision)
    if p == 1:
        return Blame((0,), "stations")
    excess = max(search.t2 - p, 1e-9)
    best: list[Members] = [frozenset()]
    for k in range(1, min(MOST_SUSPECTS, p - 1) + 1):
        starts = [search.plus_one(best[-1])]
        if k > 1:
            starts += [search.plus_two(best[-2]), frozenset(np.argsort(-z)[:k].tolist())]
        best.append(min(map(search.improved, dict.fromkeys(starts)), key=search.left))
        t2, terms, _, _ = search.without(best[-1])
        worst = terms.max()
        leftover = law.limit(_LEFTOVER_LEVEL / (p - k), 1, p - k - 1, max(t2 - worst, 0.0))
        if t2 <= limits[p - k - 1] and worst <= leftover:
            found = best[-1]
            break
    else:
        dominant = (s for s in best[1:] if search.t2 - search.left(s) >= _DOMINANT * excess)
        found = next(dominant, frozenset())
        if not found or 2 * len(found) > p:
            return Blame((), "process-wide")

    # Each suspect against the innocent stations alone, so that none vouches for another.
    own = {j: search.without(found - {j})[1][j] for j in found}
    left = max(search.left(found), 0.0)
    if max(own.values()) <= law.limit(_BLAME_LEVEL / p, 1, p - len(found), min(left, p)):
        return Blame((), "diffuse")
    if len(d) > 3 and search.t2 - left < excess / 2:
        return Blame((), "process-wide")
    return Blame(tuple(sorted(found, key=own.__getitem__, reverse=True)), "stations")
