"""Clocks, and the rows that they fill."""

import json
import subprocess
import sys
import time
from pathlib import Path

import numpy as np

COMMAND = Path(sys.executable).parent / "stationwatch"
PEERS = Path(__file__).with_name("peers.py")
BESIDE = ["Job", "Ours", "Beside", "Ratio"]


def best(*jobs, repeats=5):
    """The least time of each job. They take turns, so that a busy moment hits all alike."""
    times = np.empty((repeats, len(jobs)))
    for i, j in np.ndindex(times.shape):
        start = time.perf_counter()
        jobs[j]()
        times[i, j] = time.perf_counter() - start
    return times.min(axis=0)


def run(*command):
    done = subprocess.run(list(map(str, command)), check=True, capture_output=True, text=True)
    return done.stdout


def peer(python, job, x, folder, *more):
    np.save(folder / "x.npy", x)
    return json.loads(run(python, PEERS, job, folder / "x.npy", *more))


def seconds(value):
    return f"{value:.2f} s" if value >= 0.1 else f"{1_000 * value:.0f} ms"


def faster(job, ours, name, theirs):
    return [job, seconds(ours), f"{name}: {seconds(theirs)}", f"{theirs / ours:.1f} × faster"]


def costs(job, ours, name, floor):
    return [job, seconds(ours), f"{name}: {seconds(floor)}", f"{ours / floor:.2f} × the cost"]
