"""A baseline's limits in words and formulas."""

from typing import TYPE_CHECKING

from engine import words
from engine.monitor.chart import Chart
from engine.monitor.dynamics import WEIGHT
from engine.stats.tails import Tails

if TYPE_CHECKING:
    from engine.monitor.baseline import Baseline

_PHASES = {True: "Phase I limit, for reference rows", False: "Phase II limit, for new rows"}
_FORMULAS = {
    ("sample", True): "(n−1)²/n · Beta(1−α; p/2, (n−p−1)/2)",
    ("sample", False): "p(n+1)(n−1)/(n(n−p)) · F(1−α; p, n−p)",
    ("pooled", True): "(1−r/n) · pν/(ν−p+1) · F(1−α; p, ν−p+1)",
    ("pooled", False): "(1+r/n) · pν/(ν−p+1) · F(1−α; p, ν−p+1)",
}


def describe(baseline: "Baseline") -> list[str]:
    size = 1
    if baseline.rules.subgroup:
        size = baseline.reference_scores["size"].mode().max()  # type: ignore[assignment]
    return [
        f"In {words.quoted(mode)}: {line}" if baseline.rules.by else line
        for mode, chart in baseline.charts.items()
        for line in _lines(chart, size)
    ]


def _lines(chart: Chart, size: int) -> list[str]:
    model = chart.model
    inputs = f"p = {len(model.stations)}, α = {chart.alpha_of('t2'):.4g}"
    if model.rows is None:
        limit = chart.limits()[-1]
        return [f"Limit: {limit:.3f} = χ²(1−α; p), with {inputs} and a known mean and covariance."]
    n = f"{model.rows:,.1f}".removesuffix(".0")
    inputs = f"n = {n}, {inputs}"
    if model.estimator == "pooled":
        inputs += f", subgroup size r = {size}, ν = n − subgroups = {model.dof:,.0f}"

    def held_out(check: str, what: str, tails: Tails) -> str:
        alpha = chart.alpha_of(check)
        new, own = (tails.limit(alpha, own=own) for own in (False, True))
        return (
            f"{what}: limit {new:.5g}, from the 1−α point of rows held out of the fit, with "
            f"α = {alpha:.4g} ({own:.5g} for reference rows)."
        )

    lines = []
    if space := chart.subspace:
        new, own = (space.t2_limit(chart.alpha_of("t2"), own=own) for own in (False, True))
        lines.append(
            f"T² of k = {len(space.variances)} components: limit {new:.3f} = "
            f"c · k(n+1)(n−1)/(n(n−k)) · F(1−α; k, n−k), with {inputs} and "
            f"c = {space.t2_factor:.3f} from held-out rows ({own:.3f} for reference rows)."
        )
        lines += [held_out("spe", "SPE", space.spe)] if space.spe else []
    elif model.calibration:
        lines.append(
            held_out(
                "t2",
                f"T² of the readings (n = {n}, p = {len(model.stations)})",
                model.calibration.t2,
            )
        )
    else:
        for is_own, phase in _PHASES.items():
            formula = _FORMULAS.get((model.estimator, is_own))
            how = f" = {formula}" if formula else ", simulated for this estimator on Gaussian rows"
            lines.append(
                f"{phase}: {chart.limits(own=is_own, size=size)[-1]:.3f}{how}, with {inputs}."
            )
    if dynamics := chart.dynamics:
        if dynamics.steady and dynamics.steady.calibration:
            what = f"Steady, the T² of the {len(dynamics.steady.stations)} quicker stations"
            lines.append(held_out("steady", what, dynamics.steady.calibration.t2))
        lines.append(held_out("sudden", "Sudden, the T² of the forecast errors", dynamics.sudden))
        lines.append(
            held_out("smoothed", f"Smoothed, the same with weight {WEIGHT}", dynamics.smoothed)
        )
    if chart.links:
        links = words.count(len(chart.links.stations), "exact relation")
        lines.append(f"A row also signals if it breaks one of {links} found in the reference.")
    return lines
