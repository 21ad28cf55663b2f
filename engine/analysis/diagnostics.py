"""Is this reference what textbook limits assume? Three checks, each with a sentence."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from engine import words
from engine.baseline.baseline import Baseline
from engine.baseline.fitting import fit
from engine.control.spec import METHODS
from engine.errors import FitError
from engine.reading import Table
from engine.stats.gaussian.normality import kurtosis_z
from engine.stats.series.order import autocorrelation, autocorrelation_time, spread_blocks

_MOST_ROWS = 20_000
_LAGS = 30


@dataclass(frozen=True)
class Diagnostic:
    summary: str
    table: pl.DataFrame
    limits: tuple[float, ...] = ()


@dataclass(frozen=True)
class ReferenceChecks:
    masking: Diagnostic  # row, classical, robust, kind; the limits of both, as distances
    tails: Diagnostic  # row, expected, observed T²
    autocorrelation: Diagnostic  # lag, median, highest; the bound of chance


def check_reference(baseline: Baseline, table: Table) -> ReferenceChecks:
    """Of the rows of `table` that `baseline` was given; with modes, those of the first."""
    rows, stations = _reference_rows(baseline), list(baseline.chart.model.stations)
    if len(rows) < len(stations) + 2:
        raise FitError(
            f"These checks need more rows than stations, and the reference has {len(rows):,} rows "
            f"of {len(stations):,} stations; the outlier map of its components serves instead."
        )
    part = table[rows - 1]
    classical, robust = (
        fit(part, m, baseline.alpha, stations=stations) for m in ("classical", "robust")
    )
    x = classical.rows_of(part).finite()
    return ReferenceChecks(
        _masking(rows, classical, robust), _tails(rows, classical), _memory(x, classical)
    )


def compare_methods(baseline: Baseline, table: Table) -> pl.DataFrame:
    """Per method: what a fit to two thirds of the reference leaves out, and flags in the rest."""
    part = table[_reference_rows(baseline) - 1]
    cut = 2 * len(part) // 3
    results: list[dict[str, object]] = []
    for method in METHODS:
        try:
            fitted = fit(
                part[:cut], method, baseline.alpha, stations=baseline.chart.stations, health=False
            )
        except FitError as error:
            results.append({"method": method, "problem": str(error)})
            continue
        flagged = fitted.score(part[cut:])["out_of_control"].mean()
        left_out = fitted.reference_rows["left_out"].count()
        results.append({"method": method, "left_out": left_out, "flagged": flagged})
    return pl.DataFrame(results)


def _reference_rows(baseline: Baseline) -> np.ndarray:
    scores = baseline.reference_scores
    if baseline.spec.by:
        scores = scores.filter(mode=baseline.chart.mode)
    judged = baseline.reference_rows if baseline.spec.subgroup else scores.drop_nulls("severity")
    rows = judged["row"].to_numpy()
    return rows[spread_blocks(len(rows), _MOST_ROWS, blocks=5)]


def _masking(rows: np.ndarray, classical: Baseline, robust: Baseline) -> Diagnostic:
    plain, sturdy = classical.reference_scores, robust.reference_scores
    seen, found = (s["out_of_control"].fill_null(False).to_numpy() for s in (plain, sturdy))
    kind = pl.Series(["regular", "classical only", "masked", "both"]).gather(seen + 2 * found)
    table = pl.DataFrame(
        {"row": rows, "classical": plain["t2"].sqrt(), "robust": sturdy["t2"].sqrt(), "kind": kind}
    )
    summary = "The classical and the robust fit flag the same rows, so no outlier is being masked."
    if masked := int((found & ~seen).sum()):
        summary = (
            f"The classical fit flags {words.count(int(seen.sum()), 'row')} and the robust one "
            f"{found.sum():,}. The classical fit misses {masked:,}: outliers, or a heavy tail, "
            "stretch its covariance until they look normal."
        )
    limits = (
        classical.chart.model.limits(classical.alpha, phase_one=True)[-1],
        robust.chart.model.limits(robust.alpha)[-1],
    )
    return Diagnostic(summary, table.drop_nulls(), tuple(np.sqrt(limits).tolist()))


def _tails(rows: np.ndarray, classical: Baseline) -> Diagnostic:
    scores, model = classical.reference_scores, classical.chart.model
    p, t2 = len(model.stations), scores["t2"].to_numpy()
    t2 = (
        t2 * model.limits(classical.alpha, phase_one=True)[-1] / scores["limit"].to_numpy()
    )  # as if complete
    order = np.argsort(t2)[: np.count_nonzero(~np.isnan(t2))]
    tail = 1 - (np.arange(len(order)) + 0.5) / len(order)
    expected = model.law(phase_one=True).limit(tail, p)
    z = kurtosis_z(t2[order], p)
    summary = "The rows follow the line, as Gaussian rows do, so textbook limits fit their tails."
    if z > 3:
        summary = (
            f"Large values are far more common than in Gaussian rows (Mardia's z = {z:.1f}). "
            "Textbook limits would raise too many alarms; the automatic method allows for that."
        )
    elif z < -3:
        summary = (
            f"Large values are rarer than in Gaussian rows (Mardia's z = {z:.1f}), as with several "
            "operating levels. Textbook limits are on the wide side."
        )
    return Diagnostic(
        summary, pl.DataFrame({"row": rows[order], "expected": expected, "observed": t2[order]})
    )


def _memory(x: np.ndarray, classical: Baseline) -> Diagnostic:
    n = len(x)
    rho = autocorrelation(x, min(_LAGS, max(1, n // 4)))[1:]
    table = pl.DataFrame(
        {
            "lag": 1 + np.arange(len(rho)),
            "median": np.median(rho, axis=1),
            "highest": rho.max(axis=1),
        }
    )
    bound, j = 3 / np.sqrt(n), int(rho[0].argmax())
    summary = "Each row is as good as independent of the one before, as textbook limits assume."
    if rho[0, j] > max(bound, 0.2):
        worth = n / autocorrelation_time(x[:, [j]])[0]
        summary = (
            "Rows resemble those before them, most of all at "
            f"{words.quoted(classical.stations[j])} (correlation {rho[0, j]:.2f}), whose {n:,} "
            f"rows are worth about {worth:,.0f} independent ones. Textbook "
            "limits would be too tight; the automatic method forecasts each row instead."
        )
    return Diagnostic(summary, table, (bound,))
