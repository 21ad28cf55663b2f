"""`engine.manova`: do the means of several groups differ?"""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass

import numpy as np
import polars as pl

from engine import words
from engine.analysis.compare.samples import Samples, check_alpha
from engine.analysis.groups import By
from engine.reading import Data
from engine.stats import special
from engine.stats.arrays import Floats
from engine.stats.gaussian.covariance import precision_of
from engine.stats.inference import roots
from engine.stats.inference.hotelling import Mean


@dataclass(frozen=True, eq=False)
class Manova:
    summary: str
    p_value: float  # Pillai's, which unequal covariances and heavy tails disturb least
    tests: pl.DataFrame  # test, statistic, f, df1, df2, p_value
    eigenvalues: Floats  # of E⁻¹H
    means: pl.DataFrame  # group, station, mean, error, and z: its distance from the overall mean
    notes: list[str]


def manova(
    data: Data | Mapping[str, Data],
    by: By = None,
    *,
    stations: Sequence[str] | None = None,
    alpha: float = 0.05,
    independent: bool = False,
) -> Manova:
    """One-way, with one covariance for all groups."""
    check_alpha(alpha)
    samples = Samples.of(data, by, stations, independent)
    means, notes = samples.means(pooled=True)
    tests, values, pooled = root_tests(means)
    centers, sizes = np.array([mean.value for mean in means]), np.array([mean.n for mean in means])
    errors = np.sqrt(np.diag(pooled) / sizes[:, None])
    off = centers - sizes @ centers / sizes.sum()
    z = off / errors / np.sqrt(1 - sizes / sizes.sum())[:, None]
    table = {
        "group": np.repeat(samples.names, z.shape[1]),
        "station": np.tile(samples.stations, len(z)),
        "mean": centers.ravel(),
        "error": errors.ravel(),
        "z": z.ravel(),
    }
    p_value, (k, j) = tests["p_value"][0], np.unravel_index(np.abs(z).argmax(), z.shape)
    summary = f"There is no sign that the {len(z)} groups differ ({words.chance(p_value)})."
    if p_value <= alpha:
        summary = f"The {len(z)} groups differ ({words.chance(p_value)})"
        summary += (
            f"; most clearly, {words.quoted(samples.stations[j])} is "
            f"{'high' if z[k, j] > 0 else 'low'} in {words.quoted(samples.names[k])}."
            if abs(z[k, j]) > -special.ndtri(alpha / 2 / z.size)
            else ", though in no single station."
        )
    return Manova(summary, p_value, tests, values, pl.DataFrame(table), notes)


def root_tests(means: list[Mean]) -> tuple[pl.DataFrame, Floats, Floats]:
    """The four tests, Pillai's first; the eigenvalues; and the pooled covariance."""
    centers, sizes = np.array([mean.value for mean in means]), np.array([mean.n for mean in means])
    p, q, v = centers.shape[1], len(means) - 1, sum(mean.dof for mean in means)
    error = np.sum([mean.covariance * mean.n * mean.dof for mean in means], axis=0)
    apart = (centers - sizes @ centers / sizes.sum()) * np.sqrt(sizes)[:, None]
    white = apart @ np.linalg.cholesky(precision_of(error))
    values = np.linalg.svd(white, compute_uv=False)[: min(p, q)] ** 2
    return tests_of(values, p, q, v), values, error / v


def tests_of(values: Floats, p: int, q: int, v: float) -> pl.DataFrame:
    rows = [
        {"test": name, **asdict(found), "p_value": found.p_value}
        | ({"p_value": roots.roy_p_value(found.statistic, p, q, v)} if name == "Roy" else {})
        for name, found in roots.criteria(values, p, q, v).items()
    ]
    return pl.DataFrame(rows, schema_overrides={"df1": pl.Float64, "df2": pl.Float64}).fill_nan(
        None
    )
