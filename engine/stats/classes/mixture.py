"""Gaussian classes with one covariance, found by splitting a class at a time.

Rows z (n, p) are centred and whitened, so the covariance within classes is I less that between.
"""

from dataclasses import dataclass

import numpy as np

from engine.stats.arrays import Floats, Mask
from engine.stats.classes.pursuit import best_direction
from engine.stats.gaussian.covariance import covariance_of, whitening

MOST_CLASSES = 8
_CUTS = (0.05, 0.25, 0.5, 0.75, 0.95)
_FLOOR = 1e-5  # of the variance within classes; a set point has none


@dataclass(frozen=True, eq=False)
class Mixture:
    shares: Floats  # (K,)
    centers: Floats  # (K, p)

    @classmethod
    def of(cls, z: Floats, memberships: Floats) -> Mixture:
        """`memberships` is (K, n)."""
        sizes = memberships.sum(axis=1) + 1e-9
        return cls(sizes / len(z), memberships @ z / sizes[:, None])

    @property
    def within(self) -> Floats:
        between = self.centers.T * self.shares @ self.centers
        return (1 + _FLOOR) * np.eye(len(between)) - between

    def judge(self, z: Floats) -> tuple[Floats, float]:
        """Memberships (K, n), and its own rows' log likelihood over that of N(0, I)."""
        precision = np.linalg.inv(self.within)
        pulls = self.centers @ precision
        logs = pulls @ z.T + (np.log(self.shares) - np.vecdot(pulls, self.centers) / 2)[:, None]
        top = logs.max(axis=0)
        odds = np.exp(np.maximum(logs - top, -200))
        total = odds.sum(axis=0)
        shared = np.linalg.slogdet(precision)[1] - np.trace(precision) + z.shape[1]
        return odds / total, float((np.log(total) + top).sum() + len(z) * shared / 2)


def em(z: Floats, memberships: Floats, steps: int = 100) -> tuple[Floats, float]:
    before = -np.inf
    for _ in range(steps):
        memberships, gain = Mixture.of(z, memberships).judge(z)
        if gain - before < 0.02:
            break
        before = gain
    return memberships, gain


def two_levels(y: Floats) -> tuple[Floats, float]:
    """The likeliest split of standardised values (n,): memberships (2, n), and its gain."""
    cuts = dict.fromkeys(np.quantile(y, _CUTS).tolist())
    tried = [em(y[:, None], 1.0 * np.array([y <= cut, y > cut]), 8) for cut in cuts]
    return em(y[:, None], max(tried, key=lambda found: found[1])[0], 30)


def split(z: Floats) -> Floats:
    """Memberships (K, n) after every split that gains more than BIC or a search in noise does."""
    n, p = z.shape
    memberships, gain = np.ones((1, n)), 0.0
    known: list[tuple[Mask, Floats]] = []
    while len(memberships) < MOST_CLASSES:
        tried = []
        for k, own in enumerate(memberships.argmax(axis=0) == np.arange(len(memberships))[:, None]):
            if own.sum() < max(5 * p, 20):
                continue
            # A class that the last split left alone keeps its direction.
            u = next((u for rows, u in known if (rows != own).sum() < 0.05 * own.sum()), None)
            if u is None:
                known.append((own, u := _direction(z[own])))
            y = z[own] @ u
            halves = np.full((2, n), 0.5)
            halves[:, own] = two_levels((y - y.mean()) / max(y.std(), 1e-12))[0]
            others = np.delete(memberships, k, axis=0)
            tried.append(em(z, np.vstack([others, halves * memberships[k]]), 10))
        if not tried:
            break
        after, more = em(z, max(tried, key=lambda found: found[1])[0])
        if 2 * (more - gain) <= min((p + 1) * np.log(n), 5 * p + 20):
            break
        memberships, gain = after, more
    return memberships


def _direction(rows: Floats) -> Floats:
    whiten = whitening(covariance_of(rows) + _FLOOR * np.eye(rows.shape[1]))
    return whiten @ best_direction((rows - rows.mean(axis=0)) @ whiten)[0]
