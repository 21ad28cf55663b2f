"""Tables whose columns stop varying in some part of a fit."""

import numpy as np
import polars as pl

from benchmarks import simulated


def _only(at, values, otherwise=np.nan):
    return np.where(at, values, otherwise)


# Each makes a column of a generator, the positions `t`, one position `k`, and the earlier columns.
COLUMNS = {
    "noise": lambda rng, t, k, others: rng.standard_normal(len(t)),
    "lagged": lambda rng, t, k, others: simulated.rows(rng, len(t), 1, 0.9)[:, 0],
    "random walk": lambda rng, t, k, others: rng.standard_normal(len(t)).cumsum(),
    "heavy tails": lambda rng, t, k, others: rng.standard_cauchy(len(t)),
    "constant": lambda rng, t, k, others: np.full(len(t), 0.1),
    "one step": lambda rng, t, k, others: 180.1 + 5 * (t > k),
    "last row differs": lambda rng, t, k, others: 1.0 * (t == t[-1]),
    "first row differs": lambda rng, t, k, others: 1.0 * (t == 0),
    "one spike": lambda rng, t, k, others: 7.3 + 1e3 * (t == k),
    "steps after pauses": lambda rng, t, k, others: 1.0 * (t // 40),
    "steps after gaps": lambda rng, t, k, others: _only(t % 25 > 0, t // 25),
    "counter": lambda rng, t, k, others: 0.25 * t,
    "square": lambda rng, t, k, others: 1.0 * t**2,
    "alternating": lambda rng, t, k, others: 1.0 * (t % 2),
    "sine": lambda rng, t, k, others: np.sin(t / 7),
    "rare flag": lambda rng, t, k, others: 1.0 * (rng.random(len(t)) < 0.02),
    "freezes": lambda rng, t, k, others: _only(t < k, rng.standard_normal(len(t)), 0.3),
    "thaws": lambda rng, t, k, others: _only(t > k, rng.standard_normal(len(t)), 0.3),
    "empty": lambda rng, t, k, others: np.full(len(t), np.nan),
    "ends": lambda rng, t, k, others: _only(t < k, rng.standard_normal(len(t))),
    "begins": lambda rng, t, k, others: _only(t > k, rng.standard_normal(len(t))),
    "odd rows": lambda rng, t, k, others: _only(t % 2 > 0, rng.standard_normal(len(t))),
    "even rows": lambda rng, t, k, others: _only(t % 2 == 0, t // 50),
    "three readings": lambda rng, t, k, others: _only(abs(t - k) < 2, t),
    "huge": lambda rng, t, k, others: 1e90 * rng.standard_normal(len(t)),
    "tiny": lambda rng, t, k, others: 1e-90 * rng.standard_normal(len(t)),
    "huge spike": lambda rng, t, k, others: _only(t == k, 1e60, rng.standard_normal(len(t))),
    "last digit": lambda rng, t, k, others: 1e9 + 1e-6 * rng.integers(2, size=len(t)),
    "copy": lambda rng, t, k, others: others[-1],
    "copy but once": lambda rng, t, k, others: others[-1] + (t == k),
    "copy, a row late": lambda rng, t, k, others: np.roll(others[-1], 1),
    "sum": lambda rng, t, k, others: np.sum(others, axis=0),
}


def table(seed, rows, kinds, pauses):
    """With `pauses`, the logger stops for a day after every 40 rows."""
    rng, t, columns = np.random.default_rng(seed), np.arange(rows), []
    for kind in kinds:
        columns.append(COLUMNS[kind](rng, t, rng.integers(rows), columns or [1.0 * t]))
    pause = pl.duration(days=pl.Series(t // 40 * pauses))
    frame = simulated.timed(np.column_stack(columns)).with_columns(pl.col("time") + pause)
    return frame.with_columns(product=pl.Series(np.where(t // 30 % 2, "A", "B")))
