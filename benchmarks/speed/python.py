"""Through `import engine`, on data in memory."""

import shutil
from functools import partial

import numpy as np

import engine
from benchmarks import simulated
from benchmarks.speed import inputs
from benchmarks.speed.timing import BESIDE, best, faster, peer, run, seconds

SIZES = [(2_000, 10), (100_000, 50), (1_000_000, 50), (20_000, 1_000)]


def in_memory(python, n, p, folder):
    x = inputs.readings(n, p)
    theirs, baseline = peer(python, "t2", x, folder)[0], engine.fit(x[:5_000], "classical")
    for name, data in (("array", x), ("polars frame", engine.read(x).values)):
        (ours,) = best(lambda data=data: (baseline.score(data), baseline.contributions(data)))
        job = f"`score` and `contributions`, {n:,} × {p}, {name}"
        yield faster(job, ours, "tsquared", theirs)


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


def beside_peers(python, folder):
    yield from in_memory(python, 1_000_000, 50, folder)
    yield from in_memory(python, 100_000, 200, folder)
    yield from mcd(python, 10_000, 20, folder)
    yield from mcd(python, 100_000, 50, folder)


def features(table):
    n, names = len(table), table.stations
    periods = {"normal": (1, n // 2), "bias": (n - n // 5 + 1, n)}
    study, faults = engine.study(table), engine.fit_classifier(table, periods)
    baseline = study.baseline
    methods = ("auto", "classical", "robust", "chebyshev", "pca")
    return {f"`fit`, {method}": partial(engine.fit, table, method) for method in methods} | {
        "`score`": lambda: baseline.score(table),
        "`events`": lambda: baseline.events(table),
        "`explain`": lambda: baseline.explain(table, n).summary,
        "`make_report`": lambda: engine.make_report(study).to_html(),
        "`components`": lambda: engine.components(table).suggested,
        "`discriminate`": lambda: engine.discriminate(table, "crew"),
        "`find_subspace`": lambda: engine.find_subspace(table),
        "`fit_classifier`": lambda: engine.fit_classifier(table, periods),
        "`predict`": lambda: faults.predict(table),
        "`compare_groups`": lambda: engine.compare_groups(table, periods, stations=names[:200]),
        "`relate_blocks`": lambda: engine.relate_blocks(table, names[:5], names[5:]),
    }


def by_size():
    columns = []
    for size in SIZES:
        jobs = features(engine.read(inputs.plant(*size)))
        columns.append([seconds(value) for value in best(*jobs.values(), repeats=2)])
    yield from zip(jobs, *columns, strict=True)


def tables(python, folder):
    yield BESIDE, beside_peers(python, folder)
    yield ["In Python", *(f"{n:,} × {p:,}" for n, p in SIZES)], by_size()
