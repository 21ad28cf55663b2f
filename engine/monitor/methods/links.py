"""Finding and naming the stations that are constant, copied or sums of others."""

import numpy as np

from engine import words
from engine.monitor.chart import Chart
from engine.monitor.model import Links, Model
from engine.stats import gaussian
from engine.stats.arrays import Floats, Ints
from engine.stats.gaussian import Moments

_LINK_SD = 1e-3  # a link may be off by this much of its station's sd
_LINK_MARGIN = 10  # or by this many times its worst error in the reference


def constant_links(constants: dict[str, float], p: int) -> Links | None:
    if not constants:
        return None
    values = np.array(list(constants.values()))
    tolerance = np.maximum(1e-6 * np.abs(values), 1e-12)
    return Links(tuple(constants), values, np.zeros((len(values), p)), tolerance)


def split_links(
    x: Floats, names: list[str], found: Moments, constants: dict[str, float]
) -> tuple[Ints, Links | None]:
    """The independent columns of `x`, and links for the others and for the constant stations."""
    keep = gaussian.independent_columns(found.covariance)
    own, tied = np.flatnonzero(keep), np.flatnonzero(~keep)
    fixed = constant_links(constants, len(own))
    if not tied.size:
        return own, fixed
    slopes = gaussian.regression(found.covariance, tied, own)
    draft = Links((), found.center[tied], slopes, np.ones(len(tied)))
    errors = np.abs(x[:, tied] - draft.implied(x[:, own] - found.center[own]))
    worst = np.nan_to_num(errors).max(axis=0, initial=0.0)
    tolerance = np.maximum(
        _LINK_SD * np.sqrt(np.diag(found.covariance))[tied], _LINK_MARGIN * worst
    )
    links = Links(tuple(names[j] for j in tied), draft.levels, slopes, tolerance)
    if fixed:
        links = Links(
            links.stations + fixed.stations,
            np.append(links.levels, fixed.levels),
            np.vstack([slopes, fixed.slopes]),
            np.append(tolerance, fixed.tolerance),
        )
    return own, links


def link_notes(chart: Chart) -> list[str]:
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
    return notes


def near_link_notes(model: Model) -> list[str]:
    notes = []
    unexplained = 1 / (np.diag(model.precision) * model.scale**2)
    if near := [
        name for name, share in zip(model.stations, unexplained, strict=True) if share < 1e-4
    ]:
        notes.append(
            f"Almost exactly dependent on each other: {words.names(near, 30)}. They stay in T², "
            "where a small disagreement between them signals."
        )
    return notes
