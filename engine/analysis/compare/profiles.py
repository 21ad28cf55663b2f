"""`engine.compare_profiles`: is the shape along the line the same?"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from engine import words
from engine.analysis.compare.manova import root_tests
from engine.analysis.compare.samples import Samples, check_alpha
from engine.analysis.groups import By
from engine.errors import FitError
from engine.reading import Data
from engine.stats.inference.hotelling import Estimate, Mean


@dataclass(frozen=True, eq=False)
class Profiles:
    summary: str
    tests: pl.DataFrame  # hypothesis ("parallel", "level", "flat"), statistic, value, p_value
    means: pl.DataFrame  # group, station, mean, error
    notes: list[str]


def compare_profiles(
    data: Data | Mapping[str, Data],
    by: By = None,
    *,
    stations: Sequence[str] | None = None,
    pooled: bool = False,
    alpha: float = 0.05,
    independent: bool = False,
) -> Profiles:
    """The stations, in their order, are one quantity along a line. One group can only be flat.

    More than two groups are always `pooled`.
    """
    check_alpha(alpha)
    samples = Samples.of(data, by, stations, independent, least=1)
    p, k = len(samples.stations), len(samples.names)
    if p < 2:
        raise FitError("A profile takes two stations or more; choose those along the line.")
    pooled |= k > 2
    means, notes = samples.means(pooled=pooled)
    steps = [mean.mapped(np.diff(np.eye(p), axis=0)) for mean in means]
    levels = [mean.mapped(np.full((1, p), 1 / p)) for mean in means]
    sizes, means = np.bincount(samples.y), samples.means(pooled=pooled, contrasts=False)[0]
    found = {"parallel": _alike(steps, pooled), "level": _alike(levels, pooled)} if k > 1 else {}
    steps = [mean.mapped(np.diff(np.eye(p), axis=0)) for mean in means]
    found["flat"] = _zero(Estimate.of(steps, (sizes / sizes.sum()).tolist(), pooled=pooled))
    if len(units := {samples.units[s] for s in samples.stations if s in samples.units}) > 1:
        notes = [
            f"A profile suits stations with one unit; these have {words.names(sorted(units))}.",
            *notes,
        ]
    table = {
        "group": np.repeat(samples.names, p),
        "station": np.tile(samples.stations, k),
        "mean": np.concatenate([mean.value for mean in means]),
        "error": np.sqrt(np.concatenate([np.diag(mean.covariance) for mean in means])),
    }
    columns = ["hypothesis", "statistic", "value", "p_value"]
    tests = pl.DataFrame([(name, *test) for name, test in found.items()], columns, orient="row")
    return Profiles(
        _summary({n: t[2] for n, t in found.items()}, alpha), tests, pl.DataFrame(table), notes
    )


def _zero(estimate: Estimate) -> tuple[str, float, float]:
    zero = np.zeros_like(estimate.value)
    return "T²", estimate.t2(zero), estimate.p_value(zero)


def _alike(means: list[Mean], pooled: bool) -> tuple[str, float, float]:
    if len(means) == 2:
        return _zero(Estimate.of(means, [-1, 1], pooled=pooled))
    return root_tests(means)[0]["test", "statistic", "p_value"].row(0)


def _summary(chances: dict[str, float], alpha: float) -> str:
    def said(name: str, rejected: str, kept: str) -> str:
        return f"{rejected if chances[name] <= alpha else kept} ({words.chance(chances[name])})"

    flat = said(
        "flat", "The stations differ along the line", "There is no sign that it is not flat"
    )
    if len(chances) == 1:
        return f"{flat}."
    shape = said("parallel", "The shapes differ", "There is no sign that the shapes differ")
    if chances["parallel"] <= alpha:
        return f"{shape}, so it means little to ask whether they are level or flat."
    return f"{shape}. {said('level', 'One lies above another', 'Nor do their levels')}. {flat}."
