"""`engine.relate_blocks`: are these stations tied to those?"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from engine import words
from engine.analysis.compare.manova import tests_of
from engine.analysis.compare.samples import Samples, allowance, check_alpha, check_rank
from engine.baseline.reference.sample import choose_stations
from engine.errors import FitError
from engine.reading import Data, read
from engine.stats.arrays import Floats
from engine.stats.gaussian.covariance import covariance_of
from engine.stats.inference import batch_means, roots

_DRAWN_ROWS = 5_000


@dataclass(frozen=True, eq=False)
class Blocks:
    """`weights`, `loadings` and `directions` have block, station and a column per pair."""

    summary: str
    p_value: float  # of the likelihood ratio
    tests: pl.DataFrame  # Wilks's likelihood ratio and Roy's largest root
    correlations: Floats  # canonical, falling
    weights: pl.DataFrame  # that give canonical variates of unit variance
    loadings: pl.DataFrame  # each station's correlation with its block's variates
    covariances: Floats  # singular values of the cross-covariance
    directions: pl.DataFrame  # its singular vectors
    variates: pl.DataFrame  # first and second: the leading pair, in up to 5,000 rows
    notes: list[str]


def relate_blocks(
    data: Data,
    first: Sequence[str],
    second: Sequence[str],
    *,
    alpha: float = 0.05,
    independent: bool = False,
) -> Blocks:
    check_alpha(alpha)
    table = read(data)
    blocks = [choose_stations(table, block) if len(block) else [] for block in (first, second)]
    if not all(blocks) or set(blocks[0]) & set(blocks[1]):
        raise FitError("Each block needs a station or more, and no station can be in both.")
    samples = Samples.of(table, None, [*blocks[0], *blocks[1]], independent, least=1)
    x, names = samples.x, samples.stations
    a = len(set(names) & set(blocks[0]))
    if not 0 < a < len(names):
        raise FitError("One block has no station that varies; choose others.")
    rows, count, notes = _independent(x, a, independent)
    if count < len(names) + 2:
        worth = f", worth {count:.0f} independent ones" if notes else ""
        raise FitError(
            f"The data has too few rows ({len(x):,}{worth}) "
            f"for {len(names)} stations. Give more rows, or choose fewer stations."
        )
    covariance = covariance_of(x)
    check_rank(covariance[:a, :a], names[:a])
    check_rank(covariance[a:, a:], names[a:])
    correlations, left, right = roots.canonical(covariance, a)
    tested = roots.canonical(covariance_of(rows), a)[0] if notes else correlations
    values, b = tested**2 / np.maximum(1 - tested**2, 1e-15), len(names) - a
    tests = tests_of(values, a, b, count - 1 - b).filter(pl.col("test").is_in(["Wilks", "Roy"]))
    loadings = np.vstack([covariance[:a, :a] @ left, covariance[a:, a:] @ right])
    loadings /= np.sqrt(np.diag(covariance))[:, None]
    sizes, *directions = roots.paired(covariance[:a, a:])

    def per_station(values: Floats) -> pl.DataFrame:
        pairs = {f"Pair {i + 1}": column for i, column in enumerate(values.T)}
        return pl.DataFrame({"block": ["first"] * a + ["second"] * b, "station": names, **pairs})

    p_value, top = tests["p_value"][0], np.abs(loadings[:, 0])
    summary = f"There is no sign that the blocks are tied ({words.chance(p_value)})."
    if p_value <= alpha:
        summary = (
            f"The blocks are tied ({words.chance(p_value)}). Their closest combinations correlate "
            f"at {correlations[0]:.2f}, led by {words.quoted(names[top[:a].argmax()])} and "
            f"{words.quoted(names[a + top[a:].argmax()])}."
        )
    d = x[:: -(-len(x) // _DRAWN_ROWS)] - x.mean(axis=0)
    return Blocks(
        summary,
        p_value,
        tests,
        correlations,
        per_station(np.vstack([left, right])),
        per_station(loadings),
        sizes,
        per_station(np.vstack(directions)),
        pl.DataFrame({"first": d[:, :a] @ left[:, 0], "second": d[:, a:] @ right[:, 0]}),
        samples.notes + notes,
    )


def _independent(x: Floats, a: int, vouched: bool) -> tuple[Floats, float, list[str]]:
    """Rows to test, and how many they are worth. Only memory in both blocks misleads a test."""
    if vouched or len(x) < 10:
        return x, len(x), []
    each = [batch_means.persistence([block]) for block in (x[:, :a], x[:, a:])]
    slow = np.array([(phi.max() + phi.mean()) / 2 for phi in each])
    if not slow.all():
        return x, len(x), []
    length = batch_means.batch_length(slow.min(keepdims=True), [len(x)], 3 * x.shape[1] + 10)
    rows, carry = (
        batch_means.means_of(x, length),
        [batch_means.carry_over(phi, length) for phi in slow],
    )
    shared = 1 + 2 * np.prod(carry) / (1 - slow.prod() ** length)  # Bartlett's formula
    return rows, float(min(len(rows), len(rows) / shared + 1)), [allowance(length)]
