"""Hotelling's T² of an expectation's residuals."""

from dataclasses import dataclass
from typing import Self

from engine.control.checks.row_check import RowCheck, Statistic, held_out_line, ratios_to
from engine.control.expectations.expectation import Residuals
from engine.control.model import Model
from engine.control.part import Memory
from engine.errors import ScoreError
from engine.stats.arrays import Floats
from engine.stored.records import require_array

_PHASES = ((True, "Phase I limit, for reference rows"), (False, "Phase II limit, for new rows"))
_FORMULAS = {
    ("sample", True): "(n−1)²/n · Beta(1−α; p/2, (n−p−1)/2)",
    ("sample", False): "p(n+1)(n−1)/(n(n−p)) · F(1−α; p, n−p)",
    ("pooled", True): "(1−r/n) · pν/(ν−p+1) · F(1−α; p, ν−p+1)",
    ("pooled", False): "(1+r/n) · pν/(ν−p+1) · F(1−α; p, ν−p+1)",
}


@dataclass(frozen=True, eq=False)
class Hotelling(RowCheck):
    name = "t2"
    title = "T²"
    meaning = "T² judges the readings themselves."

    @property
    def errors(self) -> Model:
        """The model of the residuals that it judges."""
        return self.expectation.errors

    @property
    def subject(self) -> str:
        """What `describe` calls its statistic."""
        return f"T² of the readings ({sizes_of(self.errors)})"

    def statistic(self, residuals: Residuals, memory: Memory) -> Statistic:
        found = residuals.distances
        return Statistic(found.t2, found.present, found.top)

    def limits_at(self, alpha: float, *, phase_one: bool, size: int) -> Floats:
        return self.errors.limits(alpha, phase_one=phase_one, size=size)

    def with_alpha(self, chart_alpha: float) -> Self:
        if self.errors.simulated is not None:
            raise ScoreError("These limits were simulated for one alpha; fit again with the other.")
        return super().with_alpha(chart_alpha)

    def t2_ratios(self, d: Floats, *, phase_one: bool) -> Floats:
        return ratios_to(self.limits(phase_one=phase_one), d, self.errors)

    def describe(self, size: int) -> list[str]:
        model = self.errors
        if model.calibration:
            return [held_out_line(self.subject, model.calibration.t2, self.alpha)]
        inputs = f"{sizes_of(model)}, α = {self.alpha:.4g}"
        if model.estimator == "known":
            limit = self.limits()[-1]
            return [
                f"Limit: {limit:.3f} = χ²(1−α; p), with {inputs} and a known mean and covariance."
            ]
        if model.estimator == "pooled":
            inputs += f", subgroup size r = {size}, ν = n − subgroups = {model.dof:,.0f}"
        lines = []
        for phase_one, phase in _PHASES:
            formula = _FORMULAS.get((model.estimator, phase_one))
            how = f" = {formula}" if formula else ", simulated for this estimator on Gaussian rows"
            limit = self.limits(phase_one=phase_one, size=size)[-1]
            lines.append(f"{phase}: {limit:.3f}{how}, with {inputs}.")
        return lines

    def validate(self) -> None:
        require_array(self.limits(), len(self.errors.stations), positive=True)


def sizes_of(model: Model) -> str:
    """Such as "n = 500, p = 10"; without n for known parameters."""
    p = f"p = {len(model.stations)}"
    return p if model.rows is None else f"n = {model.rows:,.1f}".removesuffix(".0") + f", {p}"
