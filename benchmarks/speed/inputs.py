"""Simulated files to time."""

import numpy as np
import polars as pl

from benchmarks import simulated


def readings(n, p, phi=0.0):
    return np.ascontiguousarray(100 + simulated.rows(np.random.default_rng(n + p), n, p, phi))


def plant(n, p):
    """Autocorrelated, with three crews, and a station that is biased in the last fifth."""
    x = readings(n, p, 0.8)
    x[-n // 5 :, 3] += 5
    crew = pl.Series(list("ABC")).gather(np.arange(n) // min(480, n // 30) % 3)
    return simulated.timed(x).with_columns(crew=crew)


def unsettled(n, p):
    """The same with a cycle and seasons, so that its baseline follows it."""
    row, frame = np.arange(n), plant(n, p)
    weather = 5 * np.sin(row / 23) + 8 * np.sin(9 * row / n)
    gains = zip(frame.drop("time", "crew").columns, np.linspace(0.5, 1.5, p), strict=True)
    return frame.with_columns(pl.col(name) + gain * weather for name, gain in gains)


def write(frame, path, **options):
    frame.write_csv(path, float_precision=3, datetime_format="%Y-%m-%d %H:%M:%S", **options)
    return path
