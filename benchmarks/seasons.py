"""A simulated year through a live monitor: python -m benchmarks.seasons"""

import tempfile

import numpy as np
import polars as pl

import engine
from benchmarks import report, simulated
from engine import live

PER_DAY, REFERENCE_DAYS, BIAS_DAY, BIASED = 144, 30, 255, "x5"
BLAMING = ("alarm", "drift")


def year(seed, bias=3.0, days_at_once=7):
    """False events over those promised; and whether a bias from month nine is open at the end."""
    rows = simulated.seasons(np.random.default_rng(seed), 365, PER_DAY)
    first, onset = REFERENCE_DAYS * PER_DAY, BIAS_DAY * PER_DAY
    rows = rows.with_columns(pl.col(BIASED) + bias * (pl.int_range(pl.len()) >= onset))
    baseline = engine.fit(rows[:first], events_per_week=1)
    with tempfile.TemporaryDirectory() as folder:
        workspace = engine.Workspace(folder)
        monitor = workspace.monitors.add("plant", baseline, alpha=baseline.alpha)
        for batch in rows[first:].iter_slices(days_at_once * PER_DAY):
            live.add_readings(workspace, monitor, baseline.read(batch))
        events = workspace.events.table([monitor], kinds=BLAMING)
    true = (pl.col("suspects").list.first() == BIASED) & (
        (pl.col("start_row") - (onset - first + 1)).abs() <= 10
    )
    promised = baseline.events_per_week * (365 - REFERENCE_DAYS) / 7
    return events.filter(~true).height / promised, events.filter(true, "open").height == 1


def main(seeds=5):
    def row(bias):
        false, stays = np.transpose([year(seed, bias) for seed in range(seeds)])
        return [
            f"{bias / 0.3:.0f} sd",
            f"{false.mean():.2f}",
            f"{false.max():.2f}",
            f"{stays.sum():.0f} of {seeds}",
        ]

    report.table(
        ["Bias", "False events over promised", "At worst", "Open at the end"],
        map(row, (3.0, 1.5, 0.9)),
    )


if __name__ == "__main__":
    main()
