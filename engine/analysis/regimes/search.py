"""`engine.find_subspace` and `engine.cluster`: operating modes in rows that have no labels."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from string import ascii_uppercase
from typing import Literal

import numpy as np
import polars as pl

from engine import words
from engine.analysis.regimes.discriminant import leading_stations
from engine.analysis.regimes.projection import Projection
from engine.analysis.regimes.sample import SearchSample
from engine.errors import FitError
from engine.reading import Data, Table, read
from engine.stats.arrays import Floats, Ints
from engine.stats.classes import cumulants, mixture, pursuit, separation
from engine.stats.classes.mixture import Mixture
from engine.stats.classes.scatter import canonical_axes
lazy from engine.stats.classes import clusters

Verdict = Literal["regimes", "none", "tail", "wandering"]
METHODS = ("splitting", "pursuit", "moments")
_SHOWN = 0.85  # of the squared distance between any two regimes, which the axes have to keep
_NO_REGIMES = {
    "none": "There are no separate regimes: the rows form one cloud.",
    "tail": "There are no separate regimes, only a tail or skew: no valley divides the rows.",
    "wandering": "There are no separate regimes: the readings wander slowly, and merely linger "
    "at some levels.",
}


@dataclass(frozen=True, eq=False)
class Regimes:
    stations: list[str]
    center: Floats
    axes: Floats  # (stations, dimensions): scores are (x − center) @ axes
    classes: Ints  # per table row, from 0 in order of appearance; −1 without readings
    verdict: Verdict
    summary: str
    notes: list[str]
    projection: Projection = field(repr=False)  # of the rows that were searched
    principal: Projection = field(repr=False)
    table: Table = field(repr=False)
    diagnostics: dict[str, list[float]] = field(default_factory=dict)  # "index" or "angle"

    @property
    def labels(self) -> pl.Series:
        """'Mode A', 'Mode B', ... for each table row."""
        return _names(self.classes)

    def labelled(self, column: str = "mode") -> Table:
        """The table with the modes as a label column, to use as `by=`."""
        if column in self.table.stations:
            raise FitError(
                f"A station is already called {words.quoted(column)}; give another name."
            )
        return self.table.with_label(self.labels.alias(column))

    def profile(self) -> pl.DataFrame:
        """A row per station, with its mean in each mode."""
        modes = self.labels.drop_nulls().unique().sort()
        means = {m: self.table.values.filter(self.labels == m).mean().row(0) for m in modes}
        return pl.DataFrame({"station": self.table.stations, **means})


def find_subspace(
    data: Data,
    method: str = "splitting",
    *,
    stations: Sequence[str] | None = None,
    beta: float = 0.0,
    dimensions: int | None = None,
) -> Regimes:
    """Fisher's discriminant subspace, and the classes in it, without being told any.

    method: "splitting"; "pursuit", step by step with the index Q_β; or "moments".
    dimensions: that many axes, whether or not there are regimes.
    """
    if method not in METHODS:
        raise FitError(f"There is no method {method!r}; choose from {words.listing(METHODS)}.")
    if not isinstance(beta, int | float) or not 0 <= beta <= 2:
        raise FitError(f"Beta is a number from 0 to 2, not {beta!r}.")
    cloud = SearchSample.of(read(data), stations)
    z, diagnostics = cloud.z, {}
    if dimensions is not None and dimensions not in range(1, z.shape[1] + 1):
        raise FitError(f"There can be 1 to {z.shape[1]} dimensions, not {dimensions!r}.")
    memberships = mixture.split(z)
    regime, doubt = separation.merged(z, memberships)
    model = cloud.refined(Mixture.of(z, memberships))
    axes = _axes(model, regime, dimensions)
    if method == "pursuit" and (regime.any() or dimensions):
        axes, diagnostics["index"] = pursuit.stepwise(z, beta, dimensions)
    elif method == "moments":
        diagnostics["angle"] = cumulants.sequence(z, mixture.MOST_CLASSES)[1].tolist()
        axes = cumulants.moment_axes(z, size) if (size := dimensions or axes.shape[1]) else axes
    elif axes.shape[1] < (dimensions or 0):
        rest = np.linalg.svd(np.hstack([axes, np.zeros_like(model.centers.T)]))[0][
            :, axes.shape[1] :
        ]
        more = pursuit.stepwise(z @ rest, beta, (dimensions or 0) - axes.shape[1])[0]
        axes = np.hstack([axes, rest @ more])
    joined = np.eye(regime.max() + 1)[:, regime]
    classes = cloud.assigned(lambda rows: (joined @ model.judge(rows)[0]).argmax(axis=0))
    verdict: Verdict = "regimes" if regime.any() else doubt or "none"
    return replace(_described(cloud, axes, classes, verdict), diagnostics=diagnostics)


def cluster(
    data: Data,
    method: str = "kmeans",
    count: int | None = None,
    *,
    stations: Sequence[str] | None = None,
) -> Regimes:
    """Clusters of the standardised rows by "kmeans" or "ward"; by default the best silhouette's.

    These always give clusters, even in noise; `verdict` says whether they are separate.
    """
    if method not in ("kmeans", "ward"):
        raise FitError(f"There is no method {method!r}; choose 'kmeans' or 'ward'.")
    cloud = SearchSample.of(read(data), stations)
    most = min(len(ascii_uppercase), len(np.unique(cloud.x, axis=0)))
    if count is not None and count not in range(2, most + 1):
        raise FitError(f"There can be 2 to {most} clusters, not {count!r}.")
    centers = clusters.centers(cloud.x, method, count)
    memberships = np.eye(len(centers))[:, clusters.nearest(cloud.x, centers)]
    regime, doubt = separation.merged(cloud.z, memberships)
    axes = _axes(Mixture.of(cloud.z, memberships), np.arange(len(centers)), None)
    classes = cloud.assigned(lambda rows: clusters.nearest(rows, centers), white=False)
    found = _described(cloud, axes, classes, "regimes")
    if not doubt:
        return found
    real = f"only {regime.max() + 1} groups of them are" if regime.any() else "none of them is"
    summary = (
        f"The rows were cut into {len(centers)} clusters, but {real} really separate; "
        "this method cuts up any cloud."
    )
    return replace(found, summary=summary, verdict="regimes" if regime.any() else doubt)


def _axes(model: Mixture, regime: Ints, dimensions: int | None) -> Floats:
    """In whitened space: the fewest that keep every pair of regimes apart."""
    weights = np.eye(regime.max() + 1)[:, regime] * model.shares
    shares = weights.sum(axis=1)
    centers = weights @ model.centers / shares[:, None]
    powers, axes = canonical_axes(np.eye(centers.shape[1]), centers, shares)
    if dimensions or not len(powers):
        return axes[:, :dimensions]
    places = centers @ axes / np.sqrt(np.maximum(1 - powers, 1e-2))
    a, b = np.triu_indices(len(places), 1)
    kept = np.cumsum((places[a] - places[b]) ** 2, axis=1)
    return axes[:, : 1 + int((kept >= _SHOWN * kept[:, -1:]).all(axis=0).argmax())]


def _described(cloud: SearchSample, axes: Floats, classes: Ints, verdict: Verdict) -> Regimes:
    found = np.flatnonzero(np.bincount(classes[classes >= 0]))
    first = [np.quantile(np.flatnonzero(classes == k), 0.05) for k in found]  # past any stray row
    order = np.full(classes.max() + 2, -1)
    order[found] = np.argsort(np.argsort(first))
    classes = order[classes]
    x, rows, labels = cloud.x, cloud.rows, _names(classes[cloud.rows - 1])
    projection = Projection.of(x, cloud.z @ axes, rows, labels, cloud.varying, "Axis ")
    summary = _NO_REGIMES.get(verdict, "")
    if verdict == "regimes":
        shares = np.bincount(classes[classes >= 0]) / np.count_nonzero(classes >= 0)
        summary = (
            f"There are {len(shares)} separate modes, with "
            f"{words.listing((f'{share:.0%}' for share in shares), 9)} of the rows."
        )
        summary += f" They differ most in {leading_stations(projection)}." if axes.size else ""
    principal = Projection.principal(x, rows, labels, cloud.varying)
    center, axes = cloud.in_units(axes)
    return Regimes(
        cloud.stations,
        center,
        axes,
        classes,
        verdict,
        summary,
        cloud.notes,
        projection,
        principal,
        cloud.table,
    )


def _names(classes: Ints) -> pl.Series:
    names = pl.Series("mode", [*(f"Mode {letter}" for letter in ascii_uppercase), None])
    return names.gather(classes % len(names))
