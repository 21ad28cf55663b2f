"""Simulated readings with known properties, for benchmarks and tests."""

from datetime import datetime, timedelta

import numpy as np
import polars as pl
from scipy.signal import lfilter


def correlation(p, rho=0.7):
    return rho ** np.abs(np.subtract.outer(range(p), range(p)))


def rows(rng, n, p=10, phi=0.0, tails=None, covariance=None):
    """Stationary AR(1) stations of unit variance; `tails` makes the shocks multivariate t."""
    shocks = rng.standard_normal((n, p))
    if tails:
        shocks /= np.sqrt(rng.chisquare(tails, (n, 1)) / (tails - 2))
    shocks[1:] *= np.sqrt(1 - phi**2)
    root = np.linalg.cholesky(correlation(p) if covariance is None else covariance)
    return lfilter([1], [1, -phi], shocks, axis=0) @ root.T


def spoiled(rng, x, share, kind):
    """A copy with gross outliers in a `share` of its rows: noise, one cell, or a shift."""
    x, at = x.copy(), rng.choice(len(x), int(share * len(x)), replace=False)
    if kind % 3 == 0:
        x[at] += 10 * rng.standard_normal(x[at].shape)
    elif kind % 3 == 1:
        x[at, rng.integers(x.shape[1], size=len(at))] += 12 * rng.choice([-1, 1], len(at))
    else:
        x[at] += 8
    return x, np.sort(at)


def network(rng, p):
    """The covariance of stations scattered over a square."""
    places = rng.random((p, 2))
    return 0.95 * np.exp(-np.linalg.norm(places[:, None] - places, axis=2) / 0.5) + 0.05 * np.eye(p)


def timed(x, step=timedelta(minutes=1), start=datetime(2026, 1, 1)):
    """As a frame with a time column, and stations x1, x2, ..."""
    time = pl.datetime_range(start, start + (len(x) - 1) * step, step, eager=True).alias("time")
    names = [f"x{j + 1}" for j in range(x.shape[1])]
    return pl.DataFrame(x, schema=names, orient="row", nan_to_null=True).insert_column(0, time)


def chain(rng, share, n=1_000, p=8):
    """Chechulin and Gratsilyov's experiment: the clean sample, and the one with outliers."""
    clean = np.empty((n, p))
    clean[:, 0] = rng.uniform(-9, 11, n)
    for j in range(1, p):
        clean[:, j] = 0.3 * clean[:, j - 1] + rng.uniform(-10, 10, n) / (j + 1)
    x, k = clean.copy(), round(share * n)
    x[:k] = rng.uniform(0, 100, (k, p))
    x[:k, 0] *= -1
    return clean, x


def seasons(rng, days=365, per_day=144):
    """Outdoor air and load through the year, and six stations that they drive. Noise has sd 0.3."""
    day = np.arange(n := days * per_day) / per_day
    weather, demand = rows(rng, n, 2, 0.5 ** (1 / per_day), covariance=np.eye(2)).T
    outdoor = 10 - 10 * np.cos(2 * np.pi * day / 365) - 4 * np.cos(2 * np.pi * day) + 3 * weather
    load = 60 + 10 * np.sin(2 * np.pi * day) + 6 * demand
    x = np.outer(outdoor, [1, 0, 0.8, 0.5, 0.2, 0.9, 0.4, 0.1])
    x += np.outer(load, [0, 1, 0.1, 0.3, 0.6, 0.2, 0.5, 0.9])
    x[:, 3] += 0.003 * outdoor**2  # no real relation is quite straight
    x += 0.3 * rows(rng, n, 8, 0.5, covariance=np.eye(8))
    return timed(x, timedelta(days=1) / per_day)
