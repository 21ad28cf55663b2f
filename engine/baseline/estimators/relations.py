"""Finding and naming the stations that are constant, copied or sums of others."""

from dataclasses import replace

import numpy as np

from engine import words
from engine.baseline.reference.sample import Sample
from engine.control.model import Model
from engine.control.relations import NO_RELATIONS, Relations, exact_tolerance
from engine.stats.arrays import Ints
from engine.stats.gaussian.covariance import Moments, independent_columns, regression

_TOLERATED_SD = 1e-3  # a relation may be off by this much of its station's sd
_MARGIN = 10  # or by this many times its worst error in the reference
_NEARLY_EXACT = 1e-4  # of a station's variance, that the others leave unexplained
_LISTED = 30


def of_constants(sample: Sample, p: int) -> Relations:
    """Its constant stations and those that are judged alone, for a model of p others."""
    found = {name: (level, exact_tolerance(level)) for name, level in sample.constants.items()}
    if not (found := found | sample.alone):
        return NO_RELATIONS
    levels, tolerances = np.transpose(list(found.values()))
    return Relations(tuple(found), levels, np.zeros((len(found), p)), tolerances)


def split_off(sample: Sample, found: Moments) -> tuple[Ints, Relations]:
    """The sample's independent columns, and the relations of all its other stations."""
    x, names = sample.x, sample.names
    keep = independent_columns(found.covariance)
    own, tied = np.flatnonzero(keep), np.flatnonzero(~keep)
    fixed = of_constants(sample, len(own))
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
            constant += [name] if relations.is_exact(i) else []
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
