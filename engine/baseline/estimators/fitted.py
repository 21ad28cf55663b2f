"""What a method hands back."""

from dataclasses import dataclass

from engine.baseline.promise import Trial
from engine.baseline.reference.sample import Sample
from engine.control.chart import Chart
from engine.control.checks.hotelling import Hotelling
from engine.control.checks.link import Link
from engine.control.checks.row_check import RowCheck
from engine.control.expectations.centre import Centre
from engine.control.expectations.expectation import Expectation
from engine.control.kinds import Role
from engine.control.model import Model
from engine.stats.arrays import Floats, Ints


@dataclass(frozen=True, eq=False)
class Fitted:
    chart: Chart
    sample: Sample  # the rows that it rests on
    notes: list[str]
    weights: tuple[Ints, Floats] | None = None  # row numbers and their weights
    trial: Trial | None = None  # of rows held out of the fit, if the method made one
    roles: tuple[Role, ...] = ()


def chart_with(alpha: float, expectations: list[Expectation], checks: list[RowCheck]) -> Chart:
    """A chart of these, and of the check of any exact relations."""
    if expectations[0].model.relations.stations:
        checks = [*checks, Link(expectations[0], 1.0, alpha)]
    return Chart(alpha, tuple(expectations), tuple(checks))


def t2_chart(model: Model, alpha: float) -> Chart:
    """Hotelling's chart: T² about the centre, with the whole of alpha."""
    centre = Centre(model)
    return chart_with(alpha, [centre], [Hotelling(centre, 1.0, alpha)])
