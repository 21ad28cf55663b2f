"""Priors and costs: what turns evidence into a label."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from engine import words
from engine.errors import FitError
from engine.stats.arrays import Floats, Ints
from engine.stats.classes import bayes


@dataclass(frozen=True, eq=False)
class Decision:
    priors: Floats  # (K,)
    costs: Floats  # (K, K): row i, column j is the cost of saying j when it is i

    def changed(self, classes: list[str], priors: Any, costs: Any) -> Decision:
        """Each is an array in the order of `classes`, or a dict by name that may leave some out."""
        try:
            priors, costs = _given(priors, self.priors, classes), _given(costs, self.costs, classes)
        except TypeError, ValueError:
            priors = costs = np.array(np.nan)
        if not (all(np.isfinite(v).all() and v.min() >= 0 and v.any() for v in (priors, costs))):
            k = len(classes)
            raise FitError(
                f"For {k} classes the priors are {k} numbers and the costs {k} × {k}, none "
                "negative and not all 0; or give dicts: {'leak': 0.1}, {'leak': {'normal': 20}}."
            )
        return Decision(priors / priors.sum(), costs)

    def __call__(self, evidence: Floats) -> tuple[Floats, Ints]:
        """The posteriors, and the classes of least expected cost."""
        posterior = bayes.posteriors(evidence, self.priors)
        return posterior, bayes.decide(posterior, self.costs)

    def expected_cost(self, confusion: Ints) -> float:
        rates = confusion / confusion.sum(axis=1, keepdims=True)
        return float(self.priors @ np.vecdot(rates, self.costs))


def _given(value: Any, usual: Floats, classes: list[str]) -> Floats:
    if not isinstance(value, Mapping):
        return usual if value is None else np.array(value, dtype=np.float64).reshape(usual.shape)
    if absent := [str(name) for name in value if str(name) not in classes]:
        raise FitError(f"There is no class {words.names(absent)}, only {words.names(classes)}.")
    found = usual.copy()
    for name, entry in value.items():
        at = classes.index(str(name))
        found[at] = _given(entry, usual[at], classes)
    return found
