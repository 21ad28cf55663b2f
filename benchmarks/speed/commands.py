"""Through the `stationwatch` command: whole processes, from files to files."""

import sys
from datetime import timedelta
from functools import partial

import numpy as np
import polars as pl

import engine
from benchmarks import simulated
from benchmarks.speed import inputs
from benchmarks.speed.timing import BESIDE, COMMAND, PEERS, best, costs, faster, run, seconds

N, P = 1_000_000, 50
# A child starts with its parent's peak, so a small process stands in between.
PEAK = (
    "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True); "
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024)"
)


def shapes():
    """Each has a name, a frame, a method, and how its file is spelt."""
    x = inputs.readings(N, P)
    gaps = np.where(np.random.default_rng(1).random(x.shape) < 0.05, np.nan, x)
    yield "classical", (plain := simulated.timed(x)), "classical", {}
    yield "`auto`, independent rows", plain, "auto", {}
    yield "`auto` with lags", simulated.timed(inputs.readings(N, P, 0.9)), "auto", {}
    yield "5% missing", simulated.timed(gaps), "classical", {}
    yield "decimal commas", plain, "classical", {"separator": ";", "decimal_comma": True}
    long = plain[: N // 10].unpivot(index="time", variable_name="tag")
    yield "long, 5,000,000 lines", long.sort("time", maintain_order=True), "classical", {}
    yield "20,000 × 1,000", simulated.timed(inputs.readings(20_000, 1_000)), "classical", {}


def scoring(python, folder):
    path, baseline = folder / "readings.csv", folder / "b.json"
    score = partial(run, COMMAND, "score", baseline, path, "-o", folder / "scores.csv")
    for name, frame, method, spelling in shapes():
        inputs.write(frame, path, **spelling)
        run(COMMAND, "fit", path, "-o", baseline, "--method", method, "--rows", "1:20000")
        scan = f"import polars; polars.scan_csv({str(path)!r}, **{spelling}).collect()"
        ours, floor = best(score, partial(run, sys.executable, "-c", scan))
        yield costs(f"`score`, {name}", ours, "polars scan", floor)
        if name != "classical":
            continue
        theirs = partial(run, python, PEERS, "file", path, folder / "scores.csv")
        yield faster("The same", ours, "pandas and tsquared", best(theirs, repeats=1)[0])
        ours, floor = best(partial(engine.read, path), pl.scan_csv(path).collect, repeats=9)
        yield costs("`engine.read` of that file", ours, "polars scan", floor)
    inputs.write(simulated.timed(inputs.readings(2_000, P)), path)
    run(COMMAND, "fit", path, "-o", baseline)
    inputs.write(simulated.timed(inputs.readings(100, P)), path)
    ours, floor = best(
        score, partial(run, sys.executable, "-c", "import polars, numpy"), repeats=15
    )
    yield costs("`score`, 100 rows", ours, "importing polars and numpy", floor)
    yield ["`--help`", seconds(best(partial(run, COMMAND, "--help"))[0]), "", ""]


def growth(folder):
    frame, path, found = simulated.timed(inputs.readings(N, P, 0.9)), folder / "tall.csv", {}
    jobs = {
        "`fit`": ["fit", path, "-o", folder / "b.json"],
        "`score`": ["score", folder / "b.json", path, "-o", folder / "scores.csv"],
    }
    for copies in (1, 10):
        with path.open("wb") as file:
            for i in range(copies):
                later = frame.with_columns(pl.col("time") + timedelta(minutes=i * N))
                inputs.write(later, file, include_header=not i)
        for name, job in jobs.items():
            peaks = []
            measured = partial(run, sys.executable, "-c", PEAK, COMMAND, *job)
            (took,) = best(lambda m=measured, p=peaks: p.append(float(m().split()[-1])), repeats=2)
            found.setdefault(name, []).append((took, max(peaks)))
    path.unlink()
    for name, runs in found.items():
        cells = [f"{seconds(took)}, {peak:.0f} MB" for took, peak in runs]
        yield [name, *cells, f"{runs[1][0] / runs[0][0]:.1f} × the time"]


def others(folder):
    path, out, columns = folder / "plant.csv", folder / "out", []
    jobs = {
        "`inspect`": ["inspect", path],
        "`fit`": ["fit", path, "-o", folder / "b.json", "--rows", "1:1500"],
        "`score --events`": ["score", folder / "b.json", path, "-o", out, "--events", f"{out}2"],
        "`report`": ["report", folder / "b.json", path, "-o", out],
        "`train`": ["train", path, "--by", "state", "-o", folder / "c.json"],
        "`classify`": ["classify", folder / "c.json", path, "-o", out],
    }
    for n, p in ((2_000, 10), (N, P)):
        state = np.where(np.arange(n) < n - n // 5, "normal", "bias")
        inputs.write(inputs.plant(n, p).with_columns(state=state), path)
        times = best(*(partial(run, COMMAND, *job) for job in jobs.values()), repeats=2)
        columns.append(map(seconds, times))
    yield from zip(jobs, *columns, strict=True)


def following(folder):
    """A baseline that follows, beside the same frozen."""
    path, out, columns = folder / "plant.csv", folder / "out", []
    for n, p in ((2_000, 10), (100_000, P), (N, P)):
        inputs.write(inputs.unsettled(n, p), path)
        table, jobs = engine.read(path), {}
        for nature in ("follow", "no-follow"):
            follow, saved = nature == "follow", folder / f"{nature}.json"
            fit = ["fit", path, "-o", saved, "--rows", f"1:{min(n // 2, 20_000)}", f"--{nature}"]
            jobs[nature] = [
                partial(run, COMMAND, *fit),
                partial(run, COMMAND, "score", saved, path, "-o", out),
                lambda t=table, f=follow: engine.study(t, follow=f).scores,
            ]
        times = best(*jobs["follow"], *jobs["no-follow"], repeats=2).reshape(2, -1).T
        columns.append([f"{seconds(ours)}, {ours / fixed:.1f} ×" for ours, fixed in times])
    names = "`fit`", "`score`", "`engine.study`, to its scores"
    yield from zip(names, *columns, strict=True)


def tables(python, folder):
    yield BESIDE, scoring(python, folder)
    yield ["Command", f"{N:,} × {P}", f"{10 * N:,} × {P}", "Ratio"], growth(folder)
    yield ["Command", "2,000 × 10", f"{N:,} × {P}"], others(folder)
    yield ["Following", "2,000 × 10", f"100,000 × {P}", f"{N:,} × {P}"], following(folder)
