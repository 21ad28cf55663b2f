"""An alarm's evidence as one expectation sees it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from engine.control.chart import Chart
from engine.control.expectations.expectation import Expectation
from engine.control.model import Model
from engine.detect.diagnosis.evidence import Evidence
from engine.stats.arrays import Floats
from engine.stats.limits.laws import Law


@dataclass(frozen=True, eq=False)
class View:
    chart: Chart
    expectation: Expectation
    evidence: Evidence

    @property
    def errors(self) -> Model:
        return self.expectation.errors

    @cached_property
    def expected(self) -> Floats:
        """(k, p) as kept with the evidence; one that needs no earlier rows is asked again."""
        expectation, evidence = self.expectation, self.evidence
        if expectation.name in evidence.expected:
            return evidence.expected[expectation.name]
        return expectation.expected(evidence.points, expectation.start(), np.arange(len(evidence)))

    @cached_property
    def d(self) -> Floats:
        """(k, p) the residuals, with those of subgroups scaled to vary as one row does."""
        readings = self.chart.model.independent(self.evidence.readings)
        return self.evidence.points.per_row(readings - self.expected)

    @cached_property
    def ratios(self) -> Floats:
        """(k,) each point's T² over its limit, by the worst of this expectation's checks."""
        checks, phase_one = (
            self.chart.checks_of(self.expectation),
            bool(self.evidence.phase_one[-1]),
        )
        return np.max([check.t2_ratios(self.d, phase_one=phase_one) for check in checks], axis=0)

    def limits(self, at: int = 0) -> Floats:
        """(p,) of the T² of 1 to p stations in that point, at the alpha of the first check."""
        size, phase_one = self.evidence.points.kind(at)
        alpha = self.chart.checks_of(self.expectation)[0].alpha
        return self.errors.limits(alpha, phase_one=phase_one, size=size)

    def law(self, at: int = 0) -> Law:
        size, phase_one = self.evidence.points.kind(at)
        return self.errors.law(phase_one=phase_one, size=size)
