"""`engine.components`: principal components and common factors, to look at."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

import numpy as np
import polars as pl

from engine import words
from engine.analysis.matrix import constant_notes, sample_of
from engine.baseline.estimators.principal import outliers_of
from engine.control.points import points_of
from engine.errors import FitError
from engine.reading import Data, Table, read
from engine.stats.arrays import Floats, Ints, Mask
from engine.stats.components import factors, pca
from engine.stats.gaussian.covariance import filled_in, precision_of, ridged
from engine.stats.gaussian.gaps import with_gaps_filled
from engine.stats.limits.laws import Law
from engine.stats.limits.tails import Tail

_CELLS = 3_000_000
_MAP_ALPHA = 0.025
BIPLOTS = {
    "distance": "Distances between rows are true; arrows show only each station's weight.",
    "correlation": "An arrow's length is its station's standard deviation, and the cosine between "
    "two is their correlation; distances between rows are Mahalanobis distances.",
}


@dataclass(frozen=True)
class Factors:
    loadings: pl.DataFrame  # station, F1, F2, ..., uniqueness
    p_value: float | None
    summary: str


@dataclass(frozen=True, eq=False)
class Components:
    """A method that takes `k` uses the first k components."""

    stations: list[str]
    center: Floats
    scale: Floats  # each station's sd, or ones
    rows: Ints  # table rows that were analysed
    outliers: Mask  # which of those a robust analysis left out
    notes: list[str]
    _axes: pca.Axes = field(repr=False)
    _z: Floats = field(repr=False)
    _table: Table = field(repr=False)

    @property
    def variances(self) -> Floats:
        return self._axes.variances

    @property
    def loadings(self) -> Floats:
        """(stations, components), orthonormal."""
        return self._axes.loadings

    @property
    def total_variance(self) -> float:
        return float(self.variances.sum())

    @property
    def log_generalized_variance(self) -> float:
        """ln det of the covariance or correlation matrix; -inf if it is singular."""
        full = len(self.variances) == len(self.stations)
        return float(np.log(self.variances).sum()) if full else -np.inf

    @cached_property
    def suggested(self) -> int:
        """How many components cross-validation keeps."""
        kept = self._z[~self.outliers]
        return min(pca.choose_components(kept[:: -(-len(kept) // 5_000)]), len(self.variances))

    def shares(self) -> pl.DataFrame:
        """Per component: variance, its share, and the running shares of Σl and of Σl²."""
        share, squares = self.variances / self.total_variance, self.variances**2
        return pl.DataFrame(
            {
                "component": _names(len(share)),
                "variance": self.variances,
                "share": share,
                "of_readings": share.cumsum(),
                "of_covariance": squares.cumsum() / squares.sum(),
            }
        )

    def loading_table(self, k: int) -> pl.DataFrame:
        return self._per_station(self.loadings[:, : self._checked(k)])

    def correlations(self, k: int) -> pl.DataFrame:
        """Of each station with each component."""
        return self._per_station(self._arrows(k) / self._sds[:, None])

    def scores(self, k: int) -> pl.DataFrame:
        return self._per_row(self._axes.split(self._z, self._checked(k))[0])

    def radii(self, components: Sequence[int], level: float = 0.95) -> Floats:
        """Half-axes of the ellipse that holds `level` of the scores on just these components."""
        limit = self._law.limit(1 - level, len(components))
        return np.sqrt(limit * self.variances[np.array(components) - 1])

    def biplot(
        self, k: int, scaling: Literal["distance", "correlation"]
    ) -> tuple[pl.DataFrame, pl.DataFrame]:
        """Rows and arrows, whose products are the rank-k readings either way; see `BIPLOTS`."""
        if scaling not in BIPLOTS:
            raise FitError(f"A biplot's scaling is 'distance' or 'correlation', not {scaling!r}.")
        if scaling == "distance":
            return self.scores(k), self.loading_table(k)
        scores = self._axes.split(self._z, self._checked(k))[0] / np.sqrt(self.variances[:k])
        return self._per_row(scores), self._per_station(self._arrows(k))

    def outlier_map(self, k: int) -> tuple[pl.DataFrame, float, float]:
        """Each row's distance within and away from the components, and the 97.5% point of each."""
        scores, left = self._axes.split(self._z, self._checked(k))
        within, away = np.sqrt(scores**2 @ (1 / self.variances[:k])), np.linalg.norm(left, axis=1)
        away = away * (k < len(self.variances))
        far_within = float(
            np.sqrt(self._law.limit(_MAP_ALPHA, min(k, len(self._z[~self.outliers]) - 2)))
        )
        far_away = float(np.sqrt(Tail.of(away[~self.outliers] ** 2).limit(_MAP_ALPHA)))
        kinds = pl.Series(["regular", "far along", "off the plane", "far and off"])
        kind = kinds.gather((within > far_within) + 2 * (away > far_away))
        columns = {
            "row": self.rows,
            "score_distance": within,
            "orthogonal_distance": away,
            "kind": kind,
        }
        return pl.DataFrame(columns), far_within, far_away

    def quality(self, k: int) -> pl.DataFrame:
        """Per station: the share of its variance that is reproduced, and the error in its units."""
        share = np.minimum((self._arrows(k) ** 2).sum(axis=1) / self._sds**2, 1.0)
        error = self._sds * self.scale * np.sqrt(1 - share)
        return pl.DataFrame({"station": self.stations, "reproduced": share, "rms_error": error})

    def reconstruction(self, k: int) -> pl.DataFrame:
        """Every row of the table as its first k components give it, in the stations' units."""
        z = (points_of(self._table, self.stations).finite() - self.center) / self.scale
        empty = np.isnan(z).all(axis=1)
        if np.isnan(z).any():
            sds = np.outer(self._sds, self._sds)
            z = with_gaps_filled(
                z, precision_of(ridged(self._covariance / sds + 1e-4 * np.eye(len(sds))) * sds)
            )
        x = (z - self._axes.split(z, self._checked(k))[1]) * self.scale + self.center
        x[empty] = np.nan
        frame = pl.DataFrame(x, schema=self.stations, orient="row", nan_to_null=True)
        return frame if self._table.time is None else frame.insert_column(0, self._table.time)

    def factors(self, k: int, *, rotate: bool = True) -> Factors:
        """Maximum-likelihood common factors of the correlations, rotated by varimax."""
        p, most = len(self.stations), factors.most_factors(len(self.stations))
        if not 1 <= k <= most:
            allowed = f"1 to {most} factors, not {k!r}" if most else "no factor; that takes 3"
            raise FitError(f"With {words.count(p, 'station')} there can be {allowed}.")
        correlation = self._covariance / self._sds / self._sds[:, None]
        loadings, unique = factors.fit(correlation, k)
        chance = factors.p_value(correlation, loadings, unique, int((~self.outliers).sum()))
        summary = (
            f"With {words.count(k, 'factor')}, {1 - unique.mean():.0%} of the variance is common."
        )
        if chance is not None:
            verdict = "More structure remains" if chance < 0.05 else "That is enough"
            summary += f" {verdict} ({words.chance(chance)}, if the rows are independent)."
        if low := [
            n
            for n, u in zip(self.stations, unique, strict=True)
            if u < 2 * factors.LEAST_UNIQUENESS
        ]:
            summary += f" Almost nothing is unique to {words.names(low)}; try fewer factors."
        table = self._per_station(factors.varimax(loadings) if rotate else loadings, "F")
        return Factors(table.with_columns(uniqueness=unique), chance, summary)

    @property
    def most_factors(self) -> int:
        return factors.most_factors(len(self.stations))

    @property
    def _law(self) -> Law:
        n = int((~self.outliers).sum())
        return Law(n - 1, 1 - 1 / n, own_row=True) if n > 5 else Law(None)

    @cached_property
    def _sds(self) -> Floats:
        return np.sqrt(np.maximum(self.loadings**2 @ self.variances, 1e-300))

    @property
    def _covariance(self) -> Floats:
        return (self.loadings * self.variances) @ self.loadings.T

    def _checked(self, k: int) -> int:
        if not isinstance(k, int | np.integer) or not 1 <= k <= len(self.variances):
            raise FitError(f"There are 1 to {len(self.variances)} components, not {k!r}.")
        return k

    def _arrows(self, k: int) -> Floats:
        return self.loadings[:, : self._checked(k)] * np.sqrt(self.variances[:k])

    def _per_station(self, values: Floats, prefix: str = "PC") -> pl.DataFrame:
        columns = dict(zip(_names(values.shape[1], prefix), values.T, strict=True))
        return pl.DataFrame({"station": self.stations, **columns})

    def _per_row(self, values: Floats) -> pl.DataFrame:
        columns = dict(zip(_names(values.shape[1]), values.T, strict=True))
        return pl.DataFrame({"row": self.rows, **columns, "outlier": self.outliers})


def components(
    data: Data,
    *,
    scale: bool = True,
    robust: bool = False,
    stations: Sequence[str] | None = None,
    rows: tuple[int, int] | None = None,
    exclude_rows: Iterable[int | tuple[int, int]] = (),
) -> Components:
    """PCA of the correlations, or without `scale` of the covariance; `robust` drops outliers."""
    table = read(data)
    sample, notes = sample_of(table, stations, rows, exclude_rows, cells=_CELLS)
    if (n := len(sample.x)) < (least := 10 if robust else 3):
        raise FitError(f"These components need at least {least} rows, not {n}.")
    outliers = outliers_of(sample.x, None, scale=scale) if robust else np.zeros(n, dtype=bool)
    x = filled_in(sample.x)
    center, sds = x[~outliers].mean(axis=0), x[~outliers].std(axis=0, ddof=1)
    unit = np.where(sds > 0, sds, x.std(axis=0)) if scale else np.ones(len(sds))
    z = (x - center) / unit
    axes = pca.axes_of(z[~outliers])
    rank = np.count_nonzero(axes.variances > 1e-14 * axes.variances[0])
    axes = pca.Axes(axes.center, axes.loadings[:, :rank], axes.variances[:rank])
    if x is not sample.x:
        notes.append("Missing readings were estimated from the other stations.")
    notes += constant_notes(sample)
    if robust:
        notes.append(f"Left out {outliers.sum():,} of {n:,} rows as outliers.")
    return Components(
        sample.names, center, unit, sample.points.rows, outliers, notes, axes, z, table
    )


def _names(k: int, prefix: str = "PC") -> list[str]:
    return [f"{prefix}{i + 1}" for i in range(k)]
