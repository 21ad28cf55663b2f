"""A whitened sample of a table to search for modes in, and the way back to all its rows."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from engine.analysis.matrix import constant_notes
from engine.baseline.reference.sample import choose_stations, usable
from engine.control.points import points_of
from engine.errors import FitError
from engine.reading import Table
from engine.stats import special
from engine.stats.arrays import Floats, Ints
from engine.stats.classes import bayes, mixture
from engine.stats.classes.mixture import Mixture
from engine.stats.classes.scatter import Classes
from engine.stats.gaussian.covariance import covariance_of, scattered, whitening
from engine.stats.scaling import robust_z

_SEARCHED_ROWS, _REFINED_CELLS, _CHUNK_CELLS = 4_000, 2_000_000, 500_000
_MOST_DIMENSIONS, _ROWS_PER_DIMENSION = 60, 8
_LEAST_ROWS = 20


@dataclass(frozen=True, eq=False)
class SearchSample:
    table: Table
    stations: list[str]
    varying: list[str]
    rows: Ints  # those of the sample, in time order
    center: Floats
    scale: Floats
    x: Floats  # the sample, standardised and without gaps
    whiten: Floats
    z: Floats  # `x @ whiten`
    notes: list[str]

    @classmethod
    def of(cls, table: Table, stations: Sequence[str] | None) -> SearchSample:
        names = choose_stations(table, stations)
        sample, notes = usable(points_of(table, names), _some(len(table), _SEARCHED_ROWS), None)
        if len(sample.x) < _LEAST_ROWS:
            raise FitError(f"A search for modes needs {_LEAST_ROWS} rows, not {len(sample.x)}.")
        notes += constant_notes(sample)
        x = _dithered(sample.x)
        keep, whole = ~_stray(x), ~np.isnan(x.sum(axis=1))
        keep &= whole | (whole.mean() < 0.6)  # an estimated reading may fall between two modes
        x, rows = x[keep], sample.points.rows[keep]
        x = np.where(np.isnan(x).all(axis=0), 0.0, x)
        center, scale = np.nanmean(x, axis=0), np.nanstd(x, axis=0)
        scale = np.where(scale > 0, scale, 1.0)
        x = scattered((x - center) / scale) * scale + center
        center, scale = x.mean(axis=0), np.maximum(x.std(axis=0), 1e-9 * scale)
        x = (x - center) / scale
        whiten = whitening(x.T @ x / len(x) + 1e-13 * np.eye(x.shape[1]))
        most = min(_MOST_DIMENSIONS, len(x) // _ROWS_PER_DIMENSION)
        if whiten.shape[1] > most:
            notes.append(f"The search is within the first {most} principal components.")
        whiten = whiten[:, :most]
        return cls(table, names, sample.names, rows, center, scale, x, whiten, x @ whiten, notes)

    def refined(self, model: Mixture) -> Mixture:
        """On more rows than the search could afford."""
        most = _REFINED_CELLS // len(self.varying)
        if len(self.table) <= _SEARCHED_ROWS or most <= _SEARCHED_ROWS or len(model.shares) == 1:
            return model
        z = np.vstack(list(self._chunks(_some(len(self.table), most)))) @ self.whiten
        z = z[np.vecdot(z, z) <= np.vecdot(self.z, self.z).max()]  # and so without gaps
        if len(z) < len(self.z):
            return model
        # These rows are only nearly white, so the classes are fitted in their own white space.
        shift, root = z.mean(axis=0), np.linalg.cholesky(covariance_of(z))
        inverse, memberships = np.linalg.inv(root).T, model.judge(z)[0]
        memberships = mixture.em((z - shift) @ inverse, memberships, 5)[0]
        found = Mixture.of(z, memberships)
        return Mixture(found.shares, (found.centers - shift) @ inverse)

    def assigned(self, choose: Callable[[Floats], Ints], *, white: bool = True) -> Ints:
        """A class for every table row, given white or standardised rows; −1 for an empty one."""
        found, own = np.unique(choose(self.z if white else self.x), return_inverse=True)
        sampled, parts = Classes.of(self.x, own), []
        rule = bayes.linear(sampled)
        for x in self._chunks(None):
            gaps = np.isnan(x).sum(axis=1)
            known = np.nan_to_num(x) if gaps.any() else x
            classes = choose(known @ self.whiten if white else known)
            evidence = rule.evidence(x[gaps > 0]) + np.log(sampled.shares)
            classes[gaps > 0] = found[evidence.argmax(axis=1)]
            parts.append(np.where(gaps < x.shape[1], classes, -1))
        return np.concatenate(parts)

    def in_units(self, axes: Floats) -> tuple[Floats, Floats]:
        """The centre, and axes of the white space, with an entry for every station."""
        at = [self.stations.index(name) for name in self.varying]
        center, full = np.zeros(len(self.stations)), np.zeros((len(self.stations), axes.shape[1]))
        center[at], full[at] = self.center, self.whiten @ axes / self.scale[:, None]
        return center, full

    def _chunks(self, at: Ints | None) -> Iterator[Floats]:
        points, step = (
            points_of(self.table, self.varying),
            max(1, _CHUNK_CELLS // len(self.varying)),
        )
        points = points if at is None else points[at]
        for start in range(0, len(points), step):
            yield (points.block(start, start + step) - self.center) / self.scale


def _some(n: int, most: int) -> Ints:
    """Drawn at random, since every k-th row could fall in step with a cycle."""
    return np.sort(np.random.default_rng(0).choice(n, min(n, most), replace=False))


def _dithered(x: Floats) -> Floats:
    """The steps of a coarse sensor are not modes, so each reading is spread over its step."""
    x, rng = x.copy(), np.random.default_rng(0)
    for column in x.T:
        steps = np.diff(np.unique(column[~np.isnan(column)]))
        if 2 <= len(steps) < 40 and np.median(steps) < 1.5 * steps.min():
            column += steps.min() * (rng.random(len(column)) - 0.5)
    return x


def _stray(x: Floats) -> np.ndarray:
    """The few wildest rows, which would use up the classes and squash the rest."""
    z = np.nan_to_num(robust_z(x)[0])
    far = np.abs(z).max(axis=1)
    return far > max(np.quantile(far, 0.997), -1.5 * special.ndtri(0.01 / z.size))
