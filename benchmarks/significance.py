"""How often each test rejects a true null at 5%: python -m benchmarks.significance"""

import numpy as np
import polars as pl

import engine
from benchmarks import report, simulated


def _groups(rng, sizes, p, phi, scales=(1, 1, 1)):
    return {
        str(k): s * simulated.rows(rng, n, p, phi)
        for k, (n, s) in enumerate(zip(sizes, scales, strict=False))
    }


def _blocks(rng, n, phi, test):
    x = np.hstack([simulated.rows(rng, n, 2, phi), simulated.rows(rng, n, 3, phi)])
    return engine.relate_blocks(x, ["x1", "x2"], ["x3", "x4", "x5"]).tests["p_value"][test]


def _profile(rng, n, phi, test):
    return engine.compare_profiles(_groups(rng, (n, n), 4, phi)).tests["p_value"][test]


def _categories(rng, n, _):
    frame = pl.DataFrame({"a": rng.choice(list("abcde"), n), "b": rng.choice(list("uvw"), n)})
    return engine.correspondence(frame, "a", "b").p_value


# Each gives a p-value from a generator, a number of rows and an autocorrelation.
TESTS = {
    "Target": lambda rng, n, phi: (
        engine.compare_to_target(simulated.rows(rng, n, 4, phi), 0).p_value
    ),
    "Two groups": lambda rng, n, phi: engine.compare_groups(_groups(rng, (n, n), 4, phi)).p_value,
    "Two groups, sizes 1:4, sd 3:1": lambda rng, n, phi: (
        engine.compare_groups(_groups(rng, (n // 3, 4 * n // 3), 3, phi, (3, 1))).p_value
    ),
    "The same, pooled": lambda rng, n, phi: (
        engine.compare_groups(
            _groups(rng, (n // 3, 4 * n // 3), 3, phi, (3, 1)), pooled=True, independent=True
        ).p_value
    ),
    "Two groups taking turns": lambda rng, n, phi: (
        engine.compare_groups(simulated.rows(rng, 2 * n, 3, phi), np.arange(2 * n) // 3 % 2).p_value
    ),
    "Three groups mixed at random": lambda rng, n, phi: (
        engine.manova(simulated.rows(rng, 3 * n, 3, phi), rng.integers(3, size=3 * n)).p_value
    ),
    "MANOVA": lambda rng, n, phi: engine.manova(_groups(rng, (n, n, n), 4, phi)).p_value,
    "Parallel": lambda rng, n, phi: _profile(rng, n, phi, 0),
    "Level": lambda rng, n, phi: _profile(rng, n, phi, 1),
    "Flat": lambda rng, n, phi: _profile(rng, n, phi, 2),
    "Linear hypothesis": lambda rng, n, phi: (
        engine.linear_hypothesis(
            simulated.rows(rng, n, 4, phi), [[1, -1, 0, 0], [0, 1, 1, -2]]
        ).p_value
    ),
    "Blocks, likelihood ratio": lambda rng, n, phi: _blocks(rng, n, phi, 0),
    "Blocks, Roy": lambda rng, n, phi: _blocks(rng, n, phi, 1),
    "Discriminant axes": lambda rng, n, phi: (
        engine.discriminate(_groups(rng, (n, n), 4, phi)).p_value
    ),
    "Correspondence": _categories,
}


def rejected(test, n, phi=0.0, runs=1_000):
    """The share of runs with p ≤ 0.05. One that is refused as too short does not count."""
    rng, found = np.random.default_rng(n), []
    for _ in range(runs):
        try:
            found.append(TESTS[test](rng, n, phi) <= 0.05)
        except engine.StationwatchError:
            continue
    return np.mean(found)


if __name__ == "__main__":
    cases = [(30, 0.0), (300, 0.0), (100, 0.8), (300, 0.8), (2_000, 0.8), (1_000, 0.95)]
    report.table(
        ["Test", *(f"{n:,} rows, phi {phi:g}" for n, phi in cases)],
        ([test, *(f"{rejected(test, *case):.1%}" for case in cases)] for test in TESTS),
    )
