"""Finding and naming the stations that are constant, copied or sums of others."""

from dataclasses import replace

import numpy as np

from engine import words
from engine.control.model import Model
from engine.control.relations import NO_RELATIONS, Relations
from engine.stats.arrays import Floats, Ints
from engine.stats.gaussian.covariance import Moments, independent_columns, regression

_TOLERATED_SD = 1e-3  # a relation may be off by this much of its station's sd
_MARGIN = 10  # or by this many times its worst error in the reference
_NEARLY_EXACT = 1e-4  # of a station's variance, that the others leave unexplained
_LISTED = 30


def of_constants(constants: dict[str, float], p: int) -> Relations:
    """For a model of p stations."""
    if not constants:
        return NO_RELATIONS
    values = np.array(list(constants.values()))
    tolerance = np.maximum(1e-6 * np.abs(values), 1e-12)
    return Relations(tuple(constants), values, np.zeros((len(values), p)), tolerance)


def split_off(
    x: Floats, names: list[str], found: Moments, constants: dict[str, float]
) -> tuple[Ints, Relations]:
    """The independent columns of `x`, and the relations of the others and of the `constants`."""
    keep = independent_columns(found.covariance)
    own, tied = np.flatnonzero(keep), np.flatnonzero(~keep)
    fixed = of_constants(constants, len(own))
    if not tied.size:
        return own, fixed
    slopes = regression(found.covariance, tied, own)
    implied = replace(NO_RELATIONS, levels=found.center[tied], slopes=slopes).implied
    errors = np.abs(x[:, tied] - implied(x[:, own] - found.center[own]))
    worst = np.nan_to_num(errors).max(axis=0, initial=0.0)
    tolerance = np.maximum(
        _TOLERATED_SD * np.sqrt(np.diag(found.covariance))[tied], _MARGIN * worst
    )
    return own, Relations(
        (*(names[j] for j in tied), *fixed.stations),
        np.append(found.center[tied], fixed.levels),
        np.vstack([slopes, *fixed.slopes]),
        np.append(tolerance, fixed.tolerance),
    )


def exact_notes(model: Model) -> list[str]:
    notes, constant, relations = [], [], model.relations
    quoted = list(map(words.quoted, model.stations))
    for i, name in enumerate(relations.stations):
        if not relations.slopes[i].any():
            constant.append(name)
            continue
        formula = relations.formula(i, quoted, model.center)
        what = f"is an exact copy of {formula}" if formula in quoted else f"equals {formula}"
        notes.append(
            f"Station {words.quoted(name)} {what}, so it adds nothing to T²; "
            "a row that breaks this relation signals."
        )
    if constant:
        notes.append(
            f"Constant in the reference, and set aside from T²: {words.names(constant, _LISTED)}. "
            "A row in which one moves signals."
        )
    return notes


def nearly_exact_notes(model: Model) -> list[str]:
    unexplained = 1 / (np.diag(model.precision) * model.scale**2)
    if not (near := [model.stations[j] for j in np.flatnonzero(unexplained < _NEARLY_EXACT)]):
        return []
    return [
        f"Almost exactly dependent on each other: {words.names(near, _LISTED)}. They stay in T², "
        "where a small disagreement between them signals."
    ]
