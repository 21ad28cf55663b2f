"""A method with its options: checking them, and fitting one chart."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from engine import words
from engine.errors import FitError
from engine.monitor.chart import Chart
from engine.monitor.methods import auto, classical, principal, robust
from engine.monitor.methods.health import with_health
from engine.monitor.methods.sample import MOST_CELLS, Fitted, Sample, usable, with_stations
from engine.monitor.points import Points, column
from engine.monitor.rules import Rules
from engine.reading import Table
from engine.reading.numbers import to_numbers
from engine.stats.arrays import Floats, Ints

METHODS = ("auto", "classical", "robust", "chebyshev", "pca")
_CELLS = {"auto": auto.MOST_CELLS, "classical": MOST_CELLS, "pca": 2_000_000}
_ROBUST_CELLS = 10_000_000


@dataclass(frozen=True, eq=False)
class Method:
    name: str
    covariance: Any
    mean: Any
    support: float
    weights: Any
    components: int | None
    scale: bool
    robust: bool
    health: bool | None

    def checked(self, table: Table, rules: Rules) -> "Method":
        """With "auto" replaced where an option leaves it no choice, and weights as an array."""
        name, known = self.name, not isinstance(self.covariance, str)
        if name not in METHODS:
            raise FitError(f"There is no method {name!r}; choose from {words.listing(METHODS)}.")
        if known == (self.mean is None):
            raise FitError("A known mean and a known covariance go together; give both or neither.")
        if not known and self.covariance not in ("sample", "successive"):
            raise FitError(
                f"The covariance is 'sample', 'successive' or a matrix, not {self.covariance!r}."
            )
        successive = not known and self.covariance == "successive"
        if rules.subgroup and successive:
            raise FitError(
                "Successive differences are for single rows; subgroups are pooled instead."
            )
        needs = {
            "A known covariance": (known, ["classical"]),
            "Successive differences": (successive, ["classical", "robust", "chebyshev"]),
            "Subgroups": (rules.subgroup, ["classical", "robust", "chebyshev"]),
            "Weights": (self.weights is not None, ["chebyshev"]),
            "Components": (self.components is not None, ["pca"]),
        }
        for option, (given, methods) in needs.items():
            name = methods[0] if given and name == "auto" else name
            if given and name not in methods:
                raise FitError(
                    f"{option} cannot be used with the method {name!r}; use {methods[0]!r}."
                )
        check_support(self.support)
        health = (name == "auto" if self.health is None else self.health) and not (
            known or rules.subgroup
        )
        return replace(self, name=name, weights=weights_of(table, self.weights), health=health)

    def fit(self, points: Points, at: Ints, alpha: float) -> Fitted:
        """To the points `at`, which hold every station that was asked for."""
        if not isinstance(self.covariance, str):
            return self._known(points[at], alpha)
        sample, notes = usable(points, at, _CELLS.get(self.name, _ROBUST_CELLS))
        fitted = self._estimated(sample, alpha)
        chart, notes = fitted.chart, fitted.notes + notes
        if self.health:
            kept = np.isin(sample.points.rows, fitted.sample.points.rows)
            chart, more = with_health(chart, with_stations(sample.points, chart.stations), kept)
            notes += more
        return replace(fitted, chart=chart, notes=notes)

    def _estimated(self, sample: Sample, alpha: float) -> Fitted:
        match self.name:
            case "classical":
                return classical.fit(sample, alpha, self.covariance)
            case "robust":
                return robust.by_mcd(sample, alpha, self.support, self.covariance)
            case "chebyshev":
                return robust.by_chebyshev(sample, alpha, self.weights, self.covariance)
            case "pca":
                return principal.fit(
                    sample, alpha, self.components, scale=self.scale, screen=self.robust
                )
        return auto.fit(sample, alpha)

    def _known(self, points: Points, alpha: float) -> Fitted:
        assert isinstance(points.values, pl.DataFrame)
        names, problem = points.values.columns, "The known mean and covariance must be numbers."
        mean, covariance = (
            _floats(in_order(x, names), problem) for x in (self.mean, self.covariance)
        )
        model = classical.known(names, mean, covariance)
        return Fitted(Chart(model, alpha), Sample(np.empty((0, 0)), names, points, {}), [])


def check_support(support: float) -> None:
    if not isinstance(support, int | float) or not 0.5 <= support <= 1:
        raise FitError(f"The support is a share of the rows from 0.5 to 1, not {support!r}.")


def weights_of(table: Table, weights: Any) -> Floats | None:
    """From a sequence, or from the column of that name."""
    if weights is None:
        return None
    if isinstance(weights, str):
        weights = to_numbers(column(table, weights, "take weights from")).fill_null(0)
    problem = f"Weights must be {len(table):,} numbers, one per row, none negative and not all 0."
    found = _floats(weights, problem)
    if (
        found.shape != (len(table),)
        or not (np.isfinite(found) & (found >= 0)).all()
        or not found.any()
    ):
        raise FitError(problem)
    return found


def in_order(known: Any, names: list[str]) -> Any:
    """A mean or covariance that names its stations, put in the order of `names`."""
    if isinstance(known, pl.DataFrame):  # a row of means, or a row for each of its columns
        rows = {c.name: dict(zip(known.columns, c, strict=False)) for c in known}
        known = known.row(0, named=True) if known.height == 1 < known.width else rows
    if not hasattr(known, "keys") or not all(isinstance(key, str) for key in known.keys()):  # noqa: SIM118
        return known
    found = words.match_names(names, known.keys())
    if absent := [name for name in names if name not in found]:
        raise FitError(f"No value is given for station {words.names(absent)}.")
    return [in_order(known[found[name]], names) for name in names]


def _floats(values: Any, problem: str) -> Floats:
    try:
        return np.array(values, dtype=np.float64)
    except (TypeError, ValueError):
        raise FitError(problem) from None
