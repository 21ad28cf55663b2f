"""The points that a diagnosis rests on."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from engine.control.chart import Chart, Memories, recalled
from engine.control.checks.row_check import Standing
from engine.control.expectations.expectation import Expectation
from engine.control.points import Points, Scaling
from engine.stats.arrays import Floats, Ints, Mask
from engine.stats.gaussian.suspects import Outcome

GROSS = 2.0  # a severity that makes an event without waiting for the on-delay


@dataclass(frozen=True, eq=False)
class Evidence:
    """k points, with all that is needed to diagnose them without their neighbours."""

    rows: Ints
    severity: Floats
    sizes: Ints  # rows in each point
    phase_one: Mask  # which were part of the reference
    readings: Floats  # (k, p + q) as they were judged
    expected: dict[str, Floats]  # (k, p) by each expectation that follows the rows
    accuser: Ints  # these three as in `Standing`
    top: Ints
    side: Floats
    scaling: Scaling | None = None  # if they had been adjusted

    @classmethod
    def of(
        cls,
        followers: Sequence[Expectation],
        points: Points,
        standing: Standing,
        memories: Memories,
        at: Ints,
    ) -> Evidence:
        """Of those `at` some positions among `points`, which followed the `memories`.

        It can be seen as the chart's first expectation sees it, and as the `followers` do.
        """
        some = points[at]
        return cls(
            some.rows,
            np.nan_to_num(standing.severity[at]),
            np.ones(len(at), np.int64) if some.sizes is None else some.sizes,
            np.zeros(len(at), bool) if some.phase_one is None else some.phase_one,
            some.finite(),
            {one.name: one.expected(points, recalled(one, memories), at) for one in followers},
            standing.accuser[at],
            standing.top[at],
            standing.side[at],
            some.scaling,
        )

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, at: slice | Ints) -> Evidence:
        parts = {name: part for name, part in vars(self).items() if part is not None}
        expected = {name: values[at] for name, values in parts.pop("expected").items()}
        return Evidence(**{name: part[at] for name, part in parts.items()}, expected=expected)

    @property
    def as_read(self) -> Scaling:
        """Its scaling, also if that changes nothing."""
        return self.scaling or Scaling.none(self.readings)

    @property
    def points(self) -> Points:
        return Points(self.readings, self.rows, sizes=self.sizes, phase_one=self.phase_one)

    def fits(self, chart: Chart) -> bool:
        """Whether it can have come from this chart, which a stored copy alone cannot show."""
        widths = {name: values.shape[1] for name, values in self.expected.items()}
        accusers = {chart.checks[at] for at in self.accuser if 0 <= at < len(chart.checks)}
        return bool(
            widths.items()
            <= {(one.name, len(chart.model.stations)) for one in chart.expectations[1:]}
            and self.readings.shape[1] == len(chart.stations)
            and self.top.max() < len(chart.stations)
            and self.accuser.max() < len(chart.checks)
            and all(check.accuses for check in accusers)
        )


@dataclass(frozen=True, eq=False)
class Quote:
    """The point that a fault was raised on. The stations of other faults are blank in it."""

    evidence: Evidence
    expectation: str  # the name of the one that shows it
    blamed: tuple[int, ...]  # positions of the stations that were blamed in it together
    verdict: Outcome

    @property
    def row(self) -> int:
        return int(self.evidence.rows[0])

    def fits(self, chart: Chart) -> bool:
        return (
            self.evidence.fits(chart)
            and self.expectation in (chart.expectations[0].name, *self.evidence.expected)
            and all(j < len(chart.stations) for j in self.blamed)
        )
