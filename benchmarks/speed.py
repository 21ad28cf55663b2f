"""Our times beside the peers', in one run: python -m benchmarks.speed PEER_PYTHON"""

import json
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl

import engine
from benchmarks import report, simulated

COMMAND = Path(sys.executable).parent / "stationwatch"


def best(*jobs, repeats=5):
    """The least time of each job. They take turns, so that a busy moment hits all alike."""
    times = np.empty((repeats, len(jobs)))
    for i, j in np.ndindex(times.shape):
        start = time.perf_counter()
        jobs[j]()
        times[i, j] = time.perf_counter() - start
    return times.min(axis=0)


def run(*command):
    return subprocess.run(
        list(map(str, command)), check=True, capture_output=True, text=True
    ).stdout


def peer(python, job, x, folder, *more):
    np.save(folder / "x.npy", x)
    return json.loads(
        run(python, Path(__file__).with_name("peers.py"), job, folder / "x.npy", *more)
    )


def faster(job, ours, name, theirs):
    return [job, f"{ours:.2f} s", f"{name}: {theirs:.2f} s", f"{theirs / ours:.1f} × faster"]


def costs(job, ours, name, floor):
    return [job, f"{ours:.2f} s", f"{name}: {floor:.2f} s", f"{ours / floor:.2f} × the cost"]


def in_memory(python, x, folder):
    theirs, table = peer(python, "t2", x, folder)[0], engine.read(x)
    baseline = engine.fit(x[:5_000], "classical")
    for name, data in (("array", x), ("`Table`", table), ("polars frame", table.values)):
        (ours,) = best(lambda data=data: (baseline.score(data), baseline.contributions(data)))
        yield faster(f"`score` and `contributions`, {name}", ours, "tsquared", theirs)


def from_file(x, slow, folder):
    path, out = folder / "plain.csv", folder / "scores.csv"
    gappy = np.where(np.random.default_rng(1).random(x.shape) < 0.05, np.nan, x)
    scan = [sys.executable, "-c", f"import polars; polars.scan_csv({str(path)!r}).collect()"]
    for name, rows, method in (
        ("classical", x, "classical"),
        ("classical, 5% missing", gappy, "classical"),
        ("`auto` with lags", slow, "auto"),
    ):
        simulated.timed(100 + rows).write_csv(
            path, float_precision=3, datetime_format="%Y-%m-%d %H:%M:%S"
        )
        if rows is x:
            ours, floor = best(
                lambda: engine.read(path), lambda: pl.scan_csv(path).collect(), repeats=9
            )
            yield costs("`engine.read` of a CSV", ours, "polars scan", floor)
        engine.fit(100 + rows[:20_000], method).save(folder / "b.json")
        ours, floor = best(
            lambda: run(COMMAND, "score", folder / "b.json", path, "-o", out),
            lambda: run(*scan),
            repeats=3,
        )
        yield costs(f"`stationwatch score`, {name}", ours, "polars scan, as a process", floor)


def fits(x, slow):
    for method, rows in (
        ("classical", x),
        ("robust", x),
        ("chebyshev", x),
        ("pca", x),
        ("auto", slow),
    ):
        table = engine.read(rows)
        (ours,) = best(lambda table=table, method=method: engine.fit(table, method), repeats=2)
        yield [f"`fit`, {method}", f"{ours:.2f} s", "", ""]


def mcd(python, n, p, folder):
    """Ours, scikit-learn's and R's, with the same number of rows in the subset."""
    rng = np.random.default_rng(n)
    x, _ = simulated.spoiled(rng, simulated.rows(rng, n, p), 0.1, 2)
    (ours,), found = best(lambda: engine.robust_covariance(x)), engine.robust_covariance(x)
    peers = {"scikit-learn": peer(python, "mcd", x, folder, (found.support.sum() + 0.5) / n)}
    if shutil.which("Rscript"):
        x.tofile(folder / "x.bin")
        script = (
            f"x <- matrix(readBin('{folder / 'x.bin'}', 'double', {x.size}), ncol={p}, byrow=TRUE);"
            "library(robustbase); t <- system.time(f <- covMcd(x, alpha=0.75))[3];"
            "cat(t, format(determinant(cov(x[f$best, ]))$modulus, digits=12))"
        )
        peers["R's covMcd"] = [float(word) for word in run("Rscript", "-e", script).split()]
    for name, (theirs, log_det) in peers.items():
        row = faster(f"MCD, {n:,} × {p}", ours, name, theirs)
        yield [*row[:3], f"{row[3]}; log determinant {found.raw_log_det - log_det:+.5f}"]


def everything(python, folder):
    rng = np.random.default_rng(0)
    x, slow = (np.ascontiguousarray(simulated.rows(rng, 1_000_000, 50, phi)) for phi in (0.0, 0.9))
    yield from in_memory(python, x, folder)
    yield from from_file(x, slow, folder)
    yield from fits(x, slow)
    yield from mcd(python, 10_000, 20, folder)
    yield from mcd(python, 100_000, 50, folder)
    yield ["`stationwatch --help`", f"{best(lambda: run(COMMAND, '--help'))[0]:.2f} s", "", ""]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        report.table(["Job", "Ours", "Beside", "Ratio"], everything(sys.argv[1], Path(scratch)))
