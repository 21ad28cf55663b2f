"""The default chart beside the classical one on public data: python -m benchmarks.real_data FOLDER

FOLDER holds tep/, skab/, irish_wind/ and beijing_air/; docs/benchmarks.md says what is in them.
"""

import sys
from pathlib import Path

import numpy as np
import polars as pl

import engine
from benchmarks import report

ALPHA = 0.01
FAULT_START = 160
FAINT = [3, 9, 15]  # faults that barely move the readings


def flags(baseline, data):
    return baseline.score(data)["out_of_control"].fill_null(False).to_numpy()


def tennessee(folder, method="auto"):
    """Normal rows flagged; faulty rows flagged over all 21 faults, and over the 18 clearer ones."""
    baseline = engine.fit(folder / "tep/train_00.csv", method, ALPHA)
    normal, *faults = (flags(baseline, folder / f"tep/test_{i:02}.csv") for i in range(22))
    found = np.mean([fault[FAULT_START:] for fault in faults], axis=1)
    return normal.mean(), found.mean(), np.delete(found, np.subtract(FAINT, 1)).mean()


def tennessee_bias(folder, method="auto"):
    """Per sensor: the share of rows with a 4-sd bias that an event naming it covers."""
    reference, normal = (
        engine.read(folder / f"tep/{name}_00.csv").values for name in ("train", "test")
    )
    baseline, covered = engine.fit(reference, method, ALPHA), []
    for name in reference.columns:
        bias = 4 * reference[name].std() * (pl.int_range(pl.len()) >= FAULT_START)
        events = baseline.events(normal.with_columns(pl.col(name) + bias))
        rows = np.zeros(normal.height, dtype=bool)
        for first, last in events.filter(pl.col("suspects").list.contains(name))[
            "start_row", "end_row"
        ].rows():
            rows[first - 1 : last] = True
        covered.append(rows[FAULT_START:].mean())
    return np.array(covered)


def skab(folder, method="auto"):
    """Normal rows flagged, and F1, by the benchmark's own protocol."""
    flagged, truth = [], []
    for path in sorted([*folder.glob("skab/valve1/*.csv"), *folder.glob("skab/other/*.csv")]):
        table = engine.read(path)
        flagged.append(flags(engine.fit(table[:400], method, ALPHA), table[400:]))
        truth.append(table.labels["anomaly"].to_numpy()[400:] > 0)
    flagged, truth = np.concatenate(flagged), np.concatenate(truth)
    return flagged[~truth].mean(), 2 * (flagged & truth).sum() / (flagged.sum() + truth.sum())


def network(path, rows, method="auto"):
    """The share of the later rows flagged, and their drift events."""
    table = engine.read(path)
    baseline = engine.fit(table[:rows], method, ALPHA)
    return baseline.score(table[rows:])["out_of_control"].mean(), baseline.events(
        table[rows:]
    ).filter(pl.col("kinds").list.contains("drift"))


def irish(folder, method="auto"):
    return network(folder / "irish_wind/irish_wind.csv", 1_826, method)


def beijing(folder, method="auto"):
    return network(folder / "beijing_air/pm25_hourly.csv", 8_760, method)


def main(folder):
    def row(name, measure, form):
        return [name, *(form(measure(folder, method)) for method in ("classical", "auto"))]

    report.table(
        ["Data", "Classical", "`auto`"],
        [
            row(
                "Tennessee Eastman: normal rows; 21 faults; 18 faults",
                tennessee,
                lambda r: "{:.1%}; {:.1%}; {:.1%}".format(*r),
            ),
            row(
                "The same with a 4-sd bias: mean; worst sensor",
                tennessee_bias,
                lambda r: f"{r.mean():.1%}; {r.min():.1%}",
            ),
            row("SKAB: normal rows; F1", skab, lambda r: "{:.1%}; {:.3f}".format(*r)),
            row("Irish wind, 1966-78", irish, lambda r: f"{r[0]:.1%}"),
            row("Beijing PM2.5, 2014-17", beijing, lambda r: f"{r[0]:.1%}"),
        ],
    )
    print("", *irish(folder)[1]["summary"], sep="\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
