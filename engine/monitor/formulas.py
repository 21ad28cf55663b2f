"""A baseline's limits in words and formulas."""

from typing import TYPE_CHECKING

from engine import words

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
    chart, model = baseline.chart, baseline.chart.model
    inputs = f"p = {len(model.stations)}, α = {chart.alpha:.4g}"
    if model.rows is None:
        limit = chart.limits()[-1]
        return [f"Limit: {limit:.3f} = χ²(1−α; p), with {inputs} and a known mean and covariance."]
    n = f"{model.rows:,.1f}".removesuffix(".0")
    inputs = f"n = {n}, {inputs}"
    size = 1
    if baseline.subgroup:
        size = baseline.reference_scores["size"].mode().max()  # type: ignore[assignment]
        inputs += f", subgroup size r = {size}, ν = n − subgroups = {model.dof:,.0f}"
    lines = []
    for own, phase in _PHASES.items():
        formula = _FORMULAS.get((model.estimator, own))
        how = f" = {formula}" if formula else ", simulated for this estimator on Gaussian rows"
        lines.append(f"{phase}: {chart.limits(own=own, size=size)[-1]:.3f}{how}, with {inputs}.")
    if chart.links:
        links = words.count(len(chart.links.stations), "exact relation")
        lines.append(f"A row also signals if it breaks one of {links} found in the reference.")
    return lines
