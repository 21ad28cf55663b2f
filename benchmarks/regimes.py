"""Finding classes without labels, in simulated mixtures: python -m benchmarks.regimes"""

import time

import numpy as np
from scipy import linalg, stats

import engine
from benchmarks import report, simulated

MIXTURES = [
    ((50, 50), 4),
    ((80, 20), 4),
    ((95, 5), 4),
    ((1, 1, 1), 5),
    ((60, 30, 10), 5),
    ((1, 1, 1, 1, 1), 6),
    ((40, 25, 20, 10, 5), 6),
    ((50, 50), 3),
]
NOISE = {
    "Gaussian": lambda rng, n, p: simulated.rows(rng, n, p),
    **{
        f"AR(1), phi {phi}": lambda rng, n, p, phi=phi: simulated.rows(rng, n, p, phi)
        for phi in (0.9, 0.99)
    },
    "Random walks": lambda rng, n, p: simulated.rows(rng, n, p).cumsum(axis=0),
    "t(5)": lambda rng, n, p: rng.standard_t(5, (n, p)),
    "Lognormal": lambda rng, n, p: rng.lognormal(0, 0.5, (n, p)),
}


def mixture(rng, shares, distance, p, n=2_000):
    """Class means on a simplex, hidden among wider noise: the rows, their classes, and a function
    that gives the largest angle of some axes to Fisher's subspace, after whitening."""
    k, shares = len(shares), np.divide(shares, sum(shares))
    means = np.zeros((k, p))
    means[:, : k - 1] = linalg.helmert(k).T * distance / np.sqrt(2)
    sds = np.append(np.ones(k - 1), np.geomspace(1, 10, p - k + 1))
    y, turn = rng.choice(k, n, p=shares), stats.ortho_group.rvs(p, random_state=rng)
    root = np.linalg.cholesky(np.diag(sds**2) + np.cov(means.T, aweights=shares, ddof=0)).T

    def degrees(axes):
        angles = linalg.subspace_angles(root @ turn @ axes, root[:, : k - 1]) if axes.size else [2]
        return min(90.0, np.degrees(max(angles)))

    return (means[y] + sds * rng.standard_normal((n, p))) @ turn, y, degrees


def accuracy(shares, distance, p, runs=20, method="splitting"):
    """The median angle, the share of runs with the right dimension, and the median seconds."""
    rng, results = np.random.default_rng([p, distance, *shares]), []
    for _ in range(runs):
        x, _, degrees = mixture(rng, shares, distance, p)
        start, found = time.perf_counter(), engine.find_subspace(x, method)
        seconds = time.perf_counter() - start
        results.append([degrees(found.axes), found.axes.shape[1] == len(shares) - 1, seconds])
    angles, right, seconds = np.transpose(results)
    return np.median(angles), right.mean(), np.median(seconds)


def false_regimes(noise, n, p, runs=20):
    rng = np.random.default_rng(n + p)
    return np.mean(
        [engine.find_subspace(NOISE[noise](rng, n, p)).axes.size > 0 for _ in range(runs)]
    )


if __name__ == "__main__":
    report.table(
        ["Shares, distance", "10 stations", "30 stations"],
        (
            [f"{'/'.join(map(str, shares))}, {distance}"]
            + ["{:.1f}°; {:.0%}; {:.2f} s".format(*accuracy(shares, distance, p)) for p in (10, 30)]
            for shares, distance in MIXTURES
        ),
    )
    sizes = [(300, 3), (2_000, 10), (2_000, 30)]
    report.table(
        ["Noise", *(f"{n:,} × {p}" for n, p in sizes)],
        ([name, *(f"{false_regimes(name, *size):.0%}" for size in sizes)] for name in NOISE),
    )
