"""Is it on target; did it change; does a stated relation hold? Hotelling's tests."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import polars as pl

from engine import words
from engine.analysis.compare.samples import Samples, check_alpha
from engine.analysis.groups import By
from engine.control.known import in_order
from engine.errors import FitError
from engine.reading import Data
from engine.stats.arrays import Floats
from engine.stats.components import pca
from engine.stats.inference.hotelling import Estimate

_TOLD = 3


@dataclass(frozen=True, eq=False)
class MeanTest:
    """`f` and its degrees of freedom are exact for one sample and for the pooled test."""

    summary: str
    t2: float
    p_value: float
    f: float
    df1: int
    df2: float
    alpha: float
    # name, estimate, target, error; low and high, which hold for every combination at once;
    # bonferroni_low and bonferroni_high; and weight, its part in the combination furthest off.
    intervals: pl.DataFrame
    notes: list[str]
    _estimate: Estimate = field(repr=False)

    @property
    def differs(self) -> bool:
        return self.p_value <= self.alpha

    def ellipse(self, across: str, up: str) -> Floats:
        """(2, 121) the shadow of the confidence ellipsoid on two of the names."""
        names = self.intervals["name"].to_list()
        if across == up or not {across, up} <= set(names):
            raise FitError(f"An ellipse takes two different names of {words.names(names)}.")
        at, estimate = [names.index(across), names.index(up)], self._estimate
        axes = pca.axes_from(estimate.value[at], estimate.covariance[np.ix_(at, at)])
        return axes.outline(estimate.critical(self.alpha))

    @classmethod
    def of(
        cls, estimate: Estimate, target: Floats, names: list[str], alpha: float, notes: list[str]
    ) -> MeanTest:
        check_alpha(alpha)
        (wide, narrow), value, p = estimate.half_widths(alpha), estimate.value, len(target)
        errors, t2 = np.sqrt(np.diag(estimate.covariance)), estimate.t2(target)
        weights = estimate.precision @ (value - target)
        intervals = pl.DataFrame(
            {
                "name": names,
                "estimate": value,
                "target": target,
                "error": errors,
                "low": value - wide,
                "high": value + wide,
                "bonferroni_low": value - narrow,
                "bonferroni_high": value + narrow,
                "weight": weights / (np.abs(weights).max() or 1.0),
            }
        )
        how = "The covariances may differ; the p-value is from a parametric bootstrap."
        notes, df2 = [*notes, how] if estimate.bootstrapped else notes, estimate.dof - p + 1
        f = t2 * df2 / (p * estimate.dof)
        return cls("", t2, estimate.p_value(target), f, p, df2, alpha, intervals, notes, estimate)

    def saying(self, yes: str, no: str, units: Mapping[str, str]) -> MeanTest:
        """With the answer for a difference, `yes`, and who is behind it; or with `no`."""
        chance, off = words.chance(self.p_value), pl.col("estimate") - pl.col("target")
        if not self.differs:
            return replace(self, summary=f"{no} ({chance}).")
        table = self.intervals.with_columns(off=off).sort(
            (off / pl.col("error")).abs(), descending=True
        )
        clear = table.filter(~pl.col("target").is_between("bonferroni_low", "bonferroni_high"))
        told = [
            f"{words.quoted(name)} is {words.number(abs(by), min(abs(by), 10 * error))}"
            f"{' ' + units[name] if name in units else ''} {'higher' if by > 0 else 'lower'}"
            for name, by, error in clear.select("name", "off", "error").iter_rows()
        ]
        if told:
            return replace(self, summary=f"{yes} ({chance}): {words.listing(told, _TOLD)}.")
        part = (pl.col("weight") * pl.col("error")).abs()
        leading = table.filter(part >= part.max() / 2).sort(part, descending=True)["name"]
        how = f"in no single station but in how {words.names(leading, _TOLD)} combine"
        return replace(self, summary=f"{yes} ({chance}), {how}.")


def compare_to_target(
    data: Data,
    target: Any,
    *,
    stations: Sequence[str] | None = None,
    alpha: float = 0.05,
    independent: bool = False,
) -> MeanTest:
    """Hotelling's one-sample test. `target` has a value per station; a dict also chooses them.

    independent: take the rows for independent, as the textbook does, without looking.
    """
    if stations is None and isinstance(target, Mapping):
        stations = list(target)
    samples = Samples.of(data, None, stations, independent, least=1)
    means, notes = samples.means()
    values = _per_station(target, samples.stations, "target")
    found = MeanTest.of(
        Estimate.of(means, [1], pooled=True), values, samples.stations, alpha, notes
    )
    return found.saying(
        "The process is off target", "There is no sign that it is off target", samples.units
    )


def compare_groups(
    data: Data | Mapping[str, Data],
    by: By = None,
    *,
    difference: Any = 0.0,
    pooled: bool = False,
    stations: Sequence[str] | None = None,
    alpha: float = 0.05,
    independent: bool = False,
) -> MeanTest:
    """Hotelling's two-sample test of the second group's mean less the first's.

    difference: what that is expected to be, per station; those that a dict leaves out are 0.
    pooled: assume one covariance for both groups.
    """
    samples = Samples.of(data, by, stations, independent)
    if len(samples.names) != 2:
        raise FitError(
            f"This test takes two groups, not {len(samples.names)}; use manova for more."
        )
    if isinstance(difference, Mapping):
        found = words.match_names(difference, samples.stations)
        if absent := [name for name in difference if name not in found]:
            raise FitError(f"The groups have no station {words.names(absent)} to compare.")
        difference = dict.fromkeys(samples.stations, 0) | {
            found[n]: v for n, v in difference.items()
        }
    means, notes = samples.means(pooled=pooled)
    values = _per_station(difference, samples.stations, "difference")
    test = MeanTest.of(
        Estimate.of(means, [-1, 1], pooled=pooled), values, samples.stations, alpha, notes
    )
    first, second = map(words.quoted, samples.names)
    beyond = " other than as stated" if values.any() else ""
    return test.saying(
        f"{second} differs from {first}{beyond}",
        f"There is no sign that {second} differs from {first}{beyond}",
        samples.units,
    )


def linear_hypothesis(
    data: Data | Mapping[str, Data],
    matrix: Any,
    values: Any = 0.0,
    by: By = None,
    *,
    stations: Sequence[str] | None = None,
    alpha: float = 0.05,
    independent: bool = False,
) -> MeanTest:
    """Test that `matrix` times the mean is `values`; with two groups, times their difference.

    matrix: a row per relation, of a coefficient per station or as a dict such as {"a": 1, "b": -1}.
    """
    matrix = [matrix] if isinstance(matrix, Mapping) else matrix
    named = isinstance(matrix, list) and all(isinstance(row, Mapping) for row in matrix)
    stations = list(dict.fromkeys(name for row in matrix for name in row)) if named else stations
    samples = Samples.of(data, by, stations, independent, least=1)
    if len(samples.names) > 2:
        raise FitError(f"This test takes one group or two, not {len(samples.names)}.")
    try:
        if named:
            own = words.match_names(samples.stations, stations or ())
            matrix = [[row.get(own[name], 0) for name in samples.stations] for row in matrix]
        a = np.array(matrix, dtype=np.float64, ndmin=2)
        both = np.column_stack([a, np.broadcast_to(np.array(values, dtype=np.float64), len(a))])
        fits = a.shape[1] == len(samples.stations) == len(stations or samples.stations)
    except TypeError, ValueError:
        fits = False
    if not fits or not np.isfinite(both).all() or not a.any():
        raise FitError(
            "Each relation needs a value, and a coefficient for each of "
            f"{words.names(samples.stations)}; "
            "a station that never varies cannot take part."
        )
    ranks = [np.linalg.matrix_rank(a[:i]) if i else 0 for i in range(len(a) + 1)]
    if np.linalg.matrix_rank(both) > ranks[-1]:
        raise FitError("The relations contradict each other; remove or correct one.")
    own_rows = np.flatnonzero(np.diff(ranks))
    means, notes = samples.means(a[own_rows])
    names = [f"relation {i + 1}" for i in own_rows]
    estimate = Estimate.of(means, [-1, 1][-len(means) :], pooled=False)
    return MeanTest.of(estimate, both[own_rows, -1], names, alpha, notes).saying(
        "The stated relation does not hold", "There is no sign that the stated relation fails", {}
    )


def _per_station(given: Any, stations: list[str], what: str) -> Floats:
    try:
        values = np.array(in_order(given, stations), dtype=np.float64)
        if np.isfinite(values).all():
            return np.broadcast_to(values, len(stations)).copy()
    except TypeError, ValueError:
        pass
    raise FitError(f"The {what} needs a number for each of {words.names(stations)}.")
