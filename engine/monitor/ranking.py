"""Which events of a whole file deserve attention, and which chance alone could have made."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from engine.monitor import events
from engine.monitor.alarms import Alarm
from engine.monitor.baseline import Baseline
from engine.monitor.chart import CHECKS, Chart
from engine.monitor.episodes import Episode
from engine.monitor.scoring import Finding, Step

_CHANCE = 0.01  # that a healthy file has a row far enough out to count as notable
_LONG = {False: 4, True: 25}  # points out of control that are no accident, without and with lags
_CLEAR_DRIFT, _LONG_DRIFT = 1.6, 25  # times the limit; rows beyond it


@dataclass(frozen=True, eq=False)
class Ranked:
    group: list[Finding]  # those that make one event
    notable: bool

    @property
    def found(self) -> Finding:
        return self.group[0]

    @property
    def what(self) -> Alarm | Episode:
        return self.found.what

    @property
    def kind(self) -> str:
        return "alarm" if isinstance(self.what, Alarm) else self.what.kind

    @property
    def urgency(self) -> tuple[bool, float]:
        weight = max(self.what.peak_severity, 0.5) ** 2 * np.sqrt(self.what.count)
        return self.notable, weight * (3 if self.kind == "alarm" else 1) * (
            2 if self.found.open else 1
        )


def ranked(baseline: Baseline, step: Step) -> list[Ranked]:
    """The most pressing first."""
    far = _far_rows(step)
    flat = [f.what for f in step.findings if isinstance(f.what, Episode) and f.what.kind == "flat"]

    def notable(found: Finding) -> bool:
        what = found.what
        if isinstance(what, Alarm):
            before, after = np.searchsorted(far, [what.start_row, what.end_row + 1])
            return (
                bool(after > before)
                or what.count >= _LONG[bool(baseline.charts[found.mode].dynamics)]
            )
        return (
            what.kind != "drift" or what.peak_severity > _CLEAR_DRIFT or what.strong >= _LONG_DRIFT
        )

    def is_stuck(what: Alarm | Episode) -> bool:
        """A frozen station drifts too, which is no news."""
        return (
            isinstance(what, Episode)
            and what.kind == "drift"
            and any(
                f.station == what.station and f.start_row <= what.start_row <= f.end_row
                for f in flat
            )
        )

    groups = events.grouped(baseline, step.findings)
    listed = [Ranked(group, notable(group[0])) for group in groups if not is_stuck(group[0].what)]
    return sorted(listed, key=lambda event: event.urgency, reverse=True)


def _far_rows(step: Step) -> np.ndarray:
    """The rows beyond the limits that a whole healthy file of this length stays within."""
    far, alpha = np.zeros(len(step.points), dtype=bool), _CHANCE / max(len(step.points), 1)
    for part in step.parts:
        usual, strict = (
            _limits(part.chart),
            _limits(replace(part.chart, alpha=min(alpha, part.chart.alpha))),
        )
        beyond = [
            pl.col(check) / pl.col(CHECKS[check]) > strict[check] / usual[check] for check in usual
        ]
        beyond += [pl.col("link") > 1] * bool(part.chart.links)
        far[part.at] = (
            part.scores.select(pl.any_horizontal(beyond).fill_null(False)).to_series().to_numpy()
        )
    return step.points.rows[far]


def _limits(chart: Chart) -> dict[str, float]:
    last = chart.scores(chart.probe())[0].row(-1, named=True)
    return {check: last[limit] for check, limit in CHECKS.items() if limit in last}
