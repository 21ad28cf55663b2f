"""Whether one fault makes one true event: python -m benchmarks.events [FOLDER]

FOLDER holds tep/, as for benchmarks.real_data.
"""

import sys
from collections import Counter
from pathlib import Path

import numpy as np

import engine
from benchmarks import planted, report, simulated

REFERENCE, LATER = 3_000, 1_000
PROCESSES = {"Independent rows": 0.0, **{f"AR(1), phi {phi}": phi for phi in (0.5, 0.8, 0.95)}}
ASPECTS = ("count", "station", "start", "end", "kind", "size", "occurrences", "quote", "expected")


def trial(seed, phi):
    """The ways in which the events of one to three planted faults differ from the truth."""
    rng = np.random.default_rng(seed)
    x = simulated.rows(rng, REFERENCE + LATER, p := int(rng.integers(4, 13)), phi)
    baseline, faults = engine.fit(x[:REFERENCE], alpha=1e-4), planted.drawn(rng, p, seed % 3 + 1)
    faulty, ends = planted.planted(rng, x[REFERENCE:], faults)
    return planted.misses(baseline.events(faulty), faults, ends, faulty, x[REFERENCE:])


def tennessee(folder):
    """The notable events of each of the 21 faults, with default settings."""
    baseline = engine.fit(folder / "tep/train_00.csv")
    runs = (baseline.events(folder / f"tep/test_{fault:02}.csv") for fault in range(1, 22))
    return [int(events["notable"].sum()) for events in runs]


def main(folder=None, runs=200):
    def row(name, phi):
        wrong = [{miss.split(":")[0] for miss in trial(seed, phi)} for seed in range(runs)]
        counts = Counter(aspect for aspects in wrong for aspect in aspects)
        worst = ", ".join(f"{aspect} {counts[aspect]}" for aspect in ASPECTS if counts[aspect])
        return [name, f"{wrong.count(set()) / runs:.1%}", worst or "none"]

    report.table(
        ["Process", "All true", "Runs with a wrong"], (row(*one) for one in PROCESSES.items())
    )
    if folder:
        counts = tennessee(Path(folder))
        print(f"\nTennessee Eastman: median {np.median(counts):.0f}, most {max(counts)}: {counts}")


if __name__ == "__main__":
    main(*sys.argv[1:])
