"""python -m benchmarks.further_checks: what MEWMA, MEWMC and MCUSUM add to the default chart."""

import numpy as np

import engine
from benchmarks import report, simulated

ALPHA, RUNS, REFERENCE, HEALTHY, FAULTY, P = 0.01, 30, 1_000, 5_000, 200, 10
PROCESSES = {"Gaussian": (0.0, None), "t(5)": (0.0, 5), "AR(1), phi 0.8": (0.8, None)}
CHECKS = [None, *(check.name for check in engine.optional_checks())]


def shares(rng, phi, tails, check):
    """Of rows flagged: healthy ones, those with a 0.5-sd shift, and those with added noise."""
    x = simulated.rows(rng, REFERENCE + HEALTHY, P, phi, tails)
    baseline = engine.fit(x[:REFERENCE], alpha=ALPHA, checks=check, health=False)
    healthy, station = x[REFERENCE:], rng.integers(P)
    shifted, scattered = healthy[:FAULTY].copy(), healthy[:FAULTY].copy()
    shifted[:, station] += 0.5
    scattered[:, station] += 0.7 * np.sqrt(1 - phi**2) * rng.standard_normal(FAULTY)
    return [baseline.score(rows)["out_of_control"].mean() for rows in (healthy, shifted, scattered)]


def lines():
    for name, process in PROCESSES.items():
        cells = []
        for check in CHECKS:
            runs = [shares(np.random.default_rng(seed), *process, check) for seed in range(RUNS)]
            cells.append("{:.1%} / {:.0%} / {:.0%}".format(*np.mean(runs, axis=0)))
        yield [name, *cells]


if __name__ == "__main__":
    report.table(["Process", "`auto`", *(f"With `{check}`" for check in CHECKS[1:])], lines())
