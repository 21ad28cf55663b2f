"""False alarms and detection on simulated processes: python -m benchmarks.false_alarms"""

import numpy as np
import polars as pl

import engine
from benchmarks import report, simulated

PROCESSES = {
    "Gaussian": {},
    "t(5)": {"tails": 5},
    **{f"AR(1), phi {phi}": {"phi": phi} for phi in (0.5, 0.9, 0.95, 0.99)},
}


def on_process(process, runs, outliers=0.0):
    """Means over `runs` references of 500 rows of 10 stations, at alpha 1%."""
    rng, results = np.random.default_rng(2026), []
    for run in range(runs):
        covariance = [
            simulated.correlation(10),
            0.5 + 0.5 * np.eye(10),
            simulated.network(rng, 10),
        ][run // 3 % 3]
        x = simulated.rows(rng, 2_500, covariance=covariance, **process)
        reference, new = simulated.spoiled(rng, x[:500], outliers, run)[0], x[500:]
        baseline, j = engine.fit(reference, alpha=0.01), rng.integers(10)
        drifts = np.zeros(len(new), dtype=bool)
        seen = baseline.events(new).filter(pl.col("kinds").list.contains("drift"))
        for first, last in seen["start_row", "end_row"].rows():
            drifts[first - 1 : last] = True
        step, ramp, shift, fault = (new[:n].copy() for n in (110, 600, 600, 160))
        step[100:, j] += 3
        ramp[100:, j] += np.linspace(0, 8, 500)
        shift[100:] += 6
        fault[100:, j] += 5
        found = baseline.events(fault).filter(pl.col("start_row") <= 105, pl.col("end_row") > 100)
        results.append(
            {
                "classical": engine.fit(reference, "classical", 0.01)
                .score(new)["out_of_control"]
                .mean(),
                "flagged": baseline.score(new)["out_of_control"].mean(),
                "drift": drifts.mean(),
                "step": (baseline.events(step)["end_row"] > 100).any(),
                "ramp": baseline.events(ramp)["open"].any(),
                "shift": baseline.events(shift)["open"].any(),
                "suspect": (found["suspects"].list.first() == f"x{j + 1}").fill_null(False).mean(),
            }
        )
    return pl.DataFrame(results).mean().row(0, named=True)


def on_gaussian(method, n, p, runs, outliers=0.0):
    """At alpha 1%: new rows flagged, clean reference rows flagged, and a 5-sd fault found."""
    rng, results = np.random.default_rng(n + p), []
    for run in range(runs):
        x = simulated.rows(rng, n + 2_000, p)
        reference, at = simulated.spoiled(rng, x[:n], outliers, 2 * run)
        baseline, faulty = (
            engine.fit(reference, method, 0.01),
            x[n : n + 200] + 5 * np.eye(p)[p // 2],
        )
        own = np.delete(baseline.reference_scores["out_of_control"].to_numpy(), at)
        new, found = (baseline.score(rows)["out_of_control"].mean() for rows in (x[n:], faulty))
        results.append([new, own.mean(), found])
    return np.mean(results, axis=0)


def events_in_a_month(seed):
    """Of healthy one-minute readings, after two weeks of reference, with nothing set."""
    x = simulated.rows(np.random.default_rng(seed), 44 * 1_440, phi=0.9, tails=5)
    table = engine.read(simulated.timed(x))
    baseline = engine.study(table, rows=(1, 14 * 1_440)).baseline
    return baseline.events(table[14 * 1_440 :]).height, baseline.events_per_week * 30 / 7


def main():
    columns = [
        "Process",
        "Outliers",
        "Classical flags",
        "`auto` flags",
        "Drift covers",
        "Step",
        "Ramp",
        "Shift",
        "Suspect",
    ]
    report.table(
        columns,
        (
            [
                name,
                f"{share:.0%}",
                *(f"{value:.1%}" for value in on_process(process, 180, share).values()),
            ]
            for share in (0.0, 0.1)
            for name, process in PROCESSES.items()
        ),
    )
    methods = ["classical", "robust", "chebyshev", "pca"]
    report.table(
        ["Reference", "Outliers", *methods],
        (
            [f"{n:,} × {p}", f"{share:.0%}"]
            + [
                "{:.1%} / {:.1%} / {:.0%}".format(*on_gaussian(m, n, p, runs, share))
                for m in methods
            ]
            for share in (0.0, 0.2)
            for n, p, runs in ((30, 5, 300), (100, 25, 100), (500, 10, 40), (5_000, 50, 8))
        ),
    )
    found, promised = np.transpose([events_in_a_month(seed) for seed in range(20)])
    print(
        f"\nFalse events in a month: mean {found.mean():.1f}, most {found.max():.0f}, "
        f"promised {promised[0]:.1f}"
    )


if __name__ == "__main__":
    main()
