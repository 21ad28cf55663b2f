"""`engine.discriminate`: factorial discriminant analysis of rows with labels."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from engine import words
from engine.analysis.groups import By, Groups, groups_of
from engine.analysis.regimes.projection import Projection
from engine.baseline.estimators.method import weights_of
from engine.baseline.reference.sample import choose_stations
from engine.control.known import in_order
from engine.errors import FitError
from engine.reading import Data, read
from engine.stats.arrays import Floats
from engine.stats.classes.scatter import Classes, canonical_axes, permuted
from engine.stats.gaussian.covariance import covariance_of, whitening
from engine.stats.inference import batch_means
from engine.stats.series.held_out import shrunk

METRICS = ("standardised", "identity", "mahalanobis")
_CELLS = 3_000_000
_AMPLE = 5  # spare rows per station, below which the axes are regularised
_TESTED_ROWS = 2_000
_LEVEL = 0.05


@dataclass(frozen=True, eq=False)
class Discriminant:
    stations: list[str]
    classes: list[str]
    center: Floats
    axes: Floats  # (stations, at most classes − 1): scores are (x − center) @ axes
    directions: Floats  # the same as unit vectors in the metric M: M⁻¹ axes
    powers: Floats  # each axis's share of variance that lies between classes
    inertia: dict[str, float]  # total, within and between, in the metric
    shrinkage: float  # above 0, the projection's scores and the powers are cross-validated
    p_value: float  # that labels given at random would separate as well
    summary: str
    notes: list[str]
    projection: Projection
    principal: Projection


def discriminate(
    data: Data | Mapping[str, Data],
    by: By = None,
    *,
    stations: Sequence[str] | None = None,
    weights: Any = None,
    metric: Any = "standardised",
) -> Discriminant:
    """The axes along which the classes differ most, for the scatter within them.

    weights: one per row, or a column's name.
    metric: one of `METRICS`, or a matrix. It changes the inertia and `directions`, not the scores.
    """
    if weights is not None:
        if isinstance(data, Mapping):
            raise FitError("Row weights go with one table and its labels, not with a dict.")
        data = read(data)
        stations, weights = choose_stations(data, stations, by, weights), weights_of(data, weights)
    groups = groups_of(data, by, stations, cells=_CELLS)
    if weights is not None:
        groups = groups.only(weights[groups.rows - 1] > 0)
        weights = weights[groups.rows - 1]
    sizes = np.bincount(groups.y, minlength=len(groups.names))
    if few := [name for name, size in zip(groups.names, sizes, strict=True) if size < 2]:
        raise FitError(
            f"A class needs two rows or more, unlike {words.names(few)}; choose labels that repeat."
        )
    x = groups.filled()
    classes, p = Classes.of(x, groups.y, weights), x.shape[1]
    shrinkage = p / (p + classes.dof) * (classes.dof < _AMPLE * p)
    powers, axes = _axes(classes, shrinkage)
    scores, notes = (x - classes.center) @ axes, list(groups.notes)
    if shrinkage:
        scores = _held_out_scores(classes, shrinkage, scores)
        seen = Classes(scores, classes.y, classes.weights)
        # Held-out noise tends to fall on the wrong side, which is no separation.
        agree = np.vecdot(
            seen.centers.T * seen.shares, ((classes.centers - classes.center) @ axes).T
        )
        powers = np.diag(seen.between) / np.diag(seen.total) * (agree > 0)
        notes.append(
            f"{len(x):,} rows are few for {p:,} stations, and any labels would seem to separate. "
            "So the axes are regularised, and each row is placed by axes fitted without it."
        )
    p_value, length = _p_value(groups, x)
    if length > 1:
        notes.append(f"Rows resemble their neighbours, so the test shuffles means of {length:,}.")
    form = _metric(metric, classes, groups.stations)
    directions = np.linalg.lstsq(form, axes)[0]
    labels = pl.Series(groups.names).gather(groups.y)
    projection = Projection.of(x, scores, groups.rows, labels, groups.stations, "Axis ")
    return Discriminant(
        groups.stations,
        groups.names,
        classes.center,
        axes,
        directions / np.sqrt(np.vecdot(directions.T, (form @ directions).T)),
        powers,
        {
            name: float(np.vdot(getattr(classes, name), form))
            for name in ("total", "within", "between")
        },
        shrinkage,
        p_value,
        _summary(len(groups.names), p_value, powers[0], projection),
        notes,
        projection,
        Projection.principal(x, groups.rows, labels, groups.stations),
    )


def leading_stations(projection: Projection) -> str:
    """Those that go most closely with the first axis."""
    size = pl.col(projection.axes[0]).abs()
    top = projection.correlations.filter(size >= 0.7 * size.max()).sort(size, descending=True)
    return words.names(top["station"].head(3))


def _axes(classes: Classes, shrinkage: float) -> tuple[Floats, Floats]:
    """Scaled to a pooled variance of 1 within classes, as in R's MASS."""
    within = classes.within + 1e-12 * np.diag(np.maximum(np.diag(classes.total), 1e-280))
    total = shrunk(within, np.eye(len(within)), shrinkage) + classes.between
    powers, axes = canonical_axes(total, classes.centers, classes.shares)
    return powers, axes / np.sqrt(
        np.maximum(1 - powers, 1e-9) * len(classes.x) / max(classes.dof, 1)
    )


def _held_out_scores(classes: Classes, shrinkage: float, own: Floats) -> Floats:
    """Each fold takes a stretch of every class, and its axes are turned to match the whole's."""
    count = min(10 if classes.x.shape[1] < 300 else 4, int(classes.counts.min()))
    fold, scores = np.empty(len(own), np.int64), np.empty_like(own)
    for k, size in enumerate(classes.counts):
        fold[classes.y == k] = np.arange(size) * count // size
    for out in fold == np.arange(count)[:, None]:
        rest = Classes.of(classes.x[~out], classes.y[~out], classes.weights[~out])
        moves = np.ptp(rest.residuals, axis=0) > 0
        rest = Classes(rest.x[:, moves], rest.y, rest.weights) if moves.any() else rest
        placed = (classes.x[:, moves | ~moves.any()] - rest.center) @ _axes(rest, shrinkage)[1]
        scores[out] = placed[out] @ np.linalg.lstsq(placed[~out], own[~out])[0]
    return scores


def _p_value(groups: Groups, x: Floats) -> tuple[float, int]:
    """By permutation of independent rows; also how many rows make one of those."""
    parts = [x[groups.y == k] for k in range(len(groups.names))]
    if batch_means.persistence(parts).any():
        parts = batch_means.side_by_side(x, groups.y, 20) or parts
    phi, sizes = batch_means.persistence(parts), list(map(len, parts))
    length = batch_means.batch_length(phi, sizes, 6)
    length = max(length, min(len(x) // _TESTED_ROWS, min(sizes) // 6))
    parts = [
        batch_means.independent_rows(part, phi, length)
        if phi.any()
        else batch_means.means_of(part, length)
        for part in parts
    ]
    rows, p = np.vstack(parts), x.shape[1]
    z = (rows - rows.mean(axis=0)) / np.maximum(rows.std(axis=0), 1e-9 * x.std(axis=0) + 1e-300)
    total = covariance_of(z) + (p / len(z) + 1e-6) * np.eye(p)
    y = np.repeat(np.arange(len(parts)), list(map(len, parts)))
    seen, chance = permuted(z @ whitening(total), y)
    p_value = (1 + np.count_nonzero(chance >= seen * (1 - 1e-9))) / (1 + len(chance))
    return float(p_value), length if phi.any() else 1


def _metric(metric: Any, classes: Classes, stations: list[str]) -> Floats:
    p, total = len(stations), classes.total
    if isinstance(metric, str) and metric in METRICS:
        if metric == "mahalanobis":
            return (whiten := whitening(total)) @ whiten.T
        return np.eye(p) if metric == "identity" else np.diag(1 / np.diag(total))
    try:
        form = np.array(in_order(metric, stations), dtype=np.float64).reshape(p, p)
        np.linalg.cholesky(np.nan_to_num(form))
    except TypeError, ValueError:
        raise FitError(
            f"A metric is {words.names(METRICS)}, or a positive definite {p} × {p} matrix."
        ) from None
    return (form + form.T) / 2


def _summary(count: int, p_value: float, power: float, projection: Projection) -> str:
    if p_value > _LEVEL:
        return (
            f"The {count} classes differ no more than labels given at random would "
            f"({words.chance(p_value)}), so any gap in the picture may be chance."
        )
    return (
        f"The {count} classes differ ({words.chance(p_value)}). On the first axis {power:.0%} of "
        "the "
        f"variance lies between them; it goes mostly with {leading_stations(projection)}."
    )
