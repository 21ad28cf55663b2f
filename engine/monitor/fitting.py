"""`engine.fit`: from a reference to a baseline."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from engine import words
from engine.errors import FitError
from engine.monitor import classical, scoring, subgroups
from engine.monitor.baseline import Baseline
from engine.monitor.chart import Chart
from engine.monitor.points import points_of
from engine.monitor.sample import Sample, choose_rows, choose_stations, usable
from engine.reading import Data, read
from engine.stats.series import runs

METHODS = ("auto", "classical")
DEFAULT_ALPHA = 0.0027


def fit(
    data: Data,
    method: str = "auto",
    alpha: float = DEFAULT_ALPHA,
    *,
    stations: Sequence[str] | None = None,
    rows: tuple[int, int] | None = None,
    exclude_rows: Iterable[int] = (),
    subgroup: str | int | None = None,
    covariance: Any = "sample",
    mean: Any = None,
) -> Baseline:
    """Learn what is normal from `data`, all of which is taken as the reference.

    alpha: the chance that a normal row signals, for the whole chart.
    stations: the columns to watch; by default every station with enough readings.
    rows: the first and last row of the reference, counted from 1.
    exclude_rows: rows to leave out of it.
    subgroup: a label column, or a size; there is then one score per subgroup.
    covariance: "sample", "successive" for successive differences, or a known matrix.
    mean: the known mean that goes with a known matrix, as a sequence or by station name.
    """
    _check(method, alpha, subgroup, covariance, mean)
    table = read(data)
    names = choose_stations(table, stations, subgroup)
    at = choose_rows(len(table), rows, exclude_rows)
    everything = points_of(table, names, table.layout, subgroup)
    if isinstance(covariance, str):
        sample = usable(everything, at, names)
        chart, notes = _estimated(sample, covariance, alpha)
        at = sample.points.rows - 1
    else:
        if isinstance(mean, Mapping):
            mean = [mean.get(name, np.nan) for name in names]
        chart, notes = Chart(classical.known(names, _floats(mean), _floats(covariance)), alpha), []
    watched = [name for name in names if name in chart.stations]
    layout = table.layout
    if not layout.long:
        layout = replace(layout, numbers=tuple(dict.fromkeys([*layout.numbers, *watched])))
    spans = [(int(at[a]) + 1, int(at[b - 1]) + 1) for a, b in runs(at)]
    baseline = Baseline("classical", chart, watched, spans, subgroup, notes, layout)
    own = baseline.rows_of(table)
    own = own if len(at) == len(own) else own[at]
    own = replace(own, own=np.ones(len(own), dtype=bool))
    scores = scoring.step(baseline, baseline.start(), own, last=True).scores
    return replace(baseline, reference_scores=scores)


def _check(method: str, alpha: float, subgroup: object, covariance: Any, mean: Any) -> None:
    if method not in METHODS:
        raise FitError(f"There is no method {method!r}; choose from {words.listing(METHODS)}.")
    if not isinstance(alpha, int | float | np.floating) or not 1e-12 <= alpha <= 0.5:
        raise FitError(
            "Alpha is the chance of a false alarm, from 1e-12 to 0.5 (0.0027 is usual), "
            f"not {alpha!r}."
        )
    if not (
        subgroup is None
        or isinstance(subgroup, str)
        or (isinstance(subgroup, int) and subgroup > 1)
    ):
        raise FitError(f"A subgroup is a column name or a size of 2 or more, not {subgroup!r}.")
    if isinstance(covariance, str) != (mean is None):
        raise FitError("A known mean and a known covariance go together; give both or neither.")
    if isinstance(covariance, str) and covariance not in ("sample", "successive"):
        raise FitError(f"The covariance is 'sample', 'successive' or a matrix, not {covariance!r}.")
    if subgroup and isinstance(covariance, str) and covariance == "successive":
        raise FitError("Successive differences are for single rows; subgroups are pooled instead.")


def _floats(values: Any) -> np.ndarray:
    try:
        return np.array(values, dtype=np.float64)
    except (TypeError, ValueError):
        raise FitError("The known mean and covariance must be arrays of numbers.") from None


def _estimated(sample: Sample, covariance: str, alpha: float) -> tuple[Chart, list[str]]:
    x, points, names = sample.x, sample.points, sample.names
    classical.check_rows(len(x), len(names), "its rows")
    if points.groups is not None:
        found, finish = classical.pooled(x, subgroups.starts_of(points.groups))
    elif covariance == "successive":
        found, finish = classical.successive_differences(x, points.rows, alpha)
    else:
        found, finish = classical.sample(x)
    what = "its rows, with their gaps," if np.isnan(x).any() else "its rows"
    classical.check_rows(
        found.rows, len(names), f"within subgroups {what}" if points.groups is not None else what
    )
    own, links = classical.split_links(x, names, found, sample.constants)
    model = finish(
        tuple(names[j] for j in own), found.center[own], found.covariance[np.ix_(own, own)]
    )
    chart = Chart(model, float(alpha), links)
    return chart, sample.notes + _link_notes(chart)


def _link_notes(chart: Chart) -> list[str]:
    notes, links, model = [], chart.links, chart.model
    quoted = list(map(words.quoted, model.stations))
    if links:
        tied = np.flatnonzero(links.slopes.any(axis=1)).tolist()
        for i in tied:
            formula = links.formula(i, quoted, model.center)
            what = f"is an exact copy of {formula}" if formula in quoted else f"equals {formula}"
            notes.append(
                f"Station {words.quoted(links.stations[i])} {what}, so it adds nothing to T²; "
                "a row that breaks this relation signals."
            )
        if constant := [name for i, name in enumerate(links.stations) if i not in tied]:
            notes.append(
                f"Constant in the reference, and set aside from T²: {words.names(constant, 30)}. "
                "A row in which one moves signals."
            )
    unexplained = 1 / (np.diag(model.precision) * model.scale**2)
    if near := [
        name for name, share in zip(model.stations, unexplained, strict=True) if share < 1e-4
    ]:
        notes.append(
            f"Almost exactly dependent on each other: {words.names(near, 30)}. They stay in T², "
            "where a small disagreement between them signals."
        )
    return notes
