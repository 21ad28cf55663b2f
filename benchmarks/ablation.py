"""What each mechanism of the default method is worth: python -m benchmarks.ablation FOLDER

Each is switched off in turn, by setting its constant to a value at which it does nothing.
"""

import sys
from importlib import import_module
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import polars as pl
from scipy.signal import lfilter

import engine
from benchmarks import false_alarms, plants, real_data, report, simulated

_FOLLOWING = "engine.stats.following."
WITHOUT = {
    "Nothing": {},
    "Margins on the tails": {_FOLLOWING + "signals._MARGINS": 1.0},
    "Large changes whatever the tail": {_FOLLOWING + "signals._LARGE": np.full((7, 1), np.inf)},
    "Room in rough weather": {_FOLLOWING + "signals._ROUGHEST": 1.0},
    "Room while the others are off": {_FOLLOWING + "signals._SWAY": 0.0},
    "Limits outside the known range": {_FOLLOWING + "signals._OUTSIDE": 1e100},
    "Setting suspects aside": {"engine.stats.gaussian.myt._MOST_ASIDE": 0},
    "Shrinking the correlations": {
        _FOLLOWING + "learning._SHRINK": 1e-6,
        _FOLLOWING + "learning._CROWDING": 0.0,
    },
    "Pulling in wild rows": {_FOLLOWING + "learning._PULL": 1e3},
    "Joining a fault that comes back": {"engine.detect.events.departed._REST": 0},
    "Splitting a fault from an old bias": {"engine.detect.events.spell._LONG_OFF": np.inf},
    "The ceiling of a driven station": {"engine.control.adjustments.drivers._CEILING": np.nan},
}


_SCREENING, _AUTO = "engine.stats.robust.screening.", "engine.baseline.estimators.auto."
FIXED_WITHOUT = {
    "Nothing": {},
    "Leaving out upsets": {_SCREENING + "_MOST_UPSET": -1.0},
    "Leaving out lone spikes": {_SCREENING + "_APART": np.inf},
    "Own limits": {_AUTO + "_BLUNT": np.inf},
    "Forecasting the steps of a wanderer": {"engine.baseline.estimators.lags._WANDERING": 0},
    "Room for slow stations": {_AUTO + "_DOUBT": 1e-9, _AUTO + "_WANDERING_DOUBT": 1e-9},
    "Trailing a setpoint": {"engine.stats.robust.curves._SPANS": (1,)},
    "Remembering a driver's jump": {"engine.control.adjustments.drivers._TELLING": np.inf},
}


def spoiled_reference(runs=30):
    """Red rows of a bias after a spike in the reference; runs that see a cycling station ramp."""
    rng, row, found = np.random.default_rng(14), np.arange(8_000), []
    for _ in range(runs):
        x = simulated.rows(rng, 8_000, 5, 0.5)
        spiked = x[:700] + np.outer(row[:700] == 200, [0, 0, 0, 5.5, 0])
        bias = engine.fit(spiked[:500], alpha=1e-4).score(spiked[500:] + 4 * np.eye(5)[1])
        x[:, 0] = 10 * np.sin(row / 80) + 0.2 * x[:, 0] + 40 * np.clip(row / 1_500 - 4, 0, 1)
        ramp = engine.fit(x[:4_000], alpha=1e-4).events(x[4_000:])
        found.append([bias["out_of_control"].mean(), (ramp["notable"] & ramp["open"]).any()])
    return np.mean(found, axis=0)


def with_drivers(runs=10):
    """Red rows of a biased oven that trails its setpoint; runs that blame only a biased driver."""
    rng, setpoint, found = np.random.default_rng(14), 10.0 * (np.arange(8_064) // 300 % 3), []
    for _ in range(runs):
        oven = lfilter([0.1], [1, -0.9], setpoint) + 0.2 * rng.standard_normal(len(setpoint))
        x = np.column_stack([simulated.rows(rng, len(oven), 3, 0.5), setpoint, oven])
        x[6_000:, -1] += 3
        red = engine.fit(x[:4_000], alpha=1e-4).score(x[6_000:])["out_of_control"].mean()
        rows = simulated.seasons(rng, 35)
        baseline = engine.fit(rows[:4_000], alpha=1e-4, drivers=["x1", "x2"], follow=False)
        biased = rows[4_000:].with_columns(pl.col("x1") + 8 * (pl.int_range(pl.len()) >= 500))
        events = plants.findings(baseline.events(biased)).filter("open")
        found.append([red, events["suspects"].to_list() == [["x1"]]])
    return np.mean(found, axis=0)


def of_fixed(folder):
    slow = false_alarms.on_process({"phi": 0.99}, 18)["flagged"]
    wastewater = engine.fit(
        folder / "messy/wastewater_historian.txt", rows=(1, 2_016), follow=False
    )
    return [
        "{:.1%}; {:.1%}; {:.1%}".format(*real_data.tennessee(folder)),
        "{:.1%}; {:.3f}".format(*real_data.skab(folder)),
        f"{slow:.1%}",
        *(f"{share:.0%}" for share in (*spoiled_reference(), *with_drivers())),
        f"{wastewater.chart.parts['sudden'].limits()[-1]:,.0f}",
    ]


def measured(changes, job, *arguments):
    """The result of a job, in a process of its own."""
    for path, value in changes.items():
        module, _, name = path.rpartition(".")
        assert hasattr(import_module(module), name), path
        setattr(import_module(module), name, value)
    return job(*arguments)


def row(name, folder, trials):
    jobs = [(plants.on_file, folder / file, first, trials, True) for file, first in plants.TUNED_ON]
    jobs += [
        (job, folder / f"plants/{job.__name__}.csv")
        for job in (plants.air_handler, plants.wind_turbine)
    ]
    with get_context("spawn").Pool(2) as pool:
        *files, air, wind = pool.starmap(measured, [(WITHOUT[name], *job) for job in jobs], 1)
    return [
        name,
        *plants.summary(files),
        "{:.0%}, {:.1%}".format(*air),
        f"{wind[0]}, {wind[2]:.1%}",
    ]


def main(folder, trials=10):
    header = ["Without", "Red rows", "Findings", *plants.FAULTS, "Air handler", "Turbine"]
    report.table(header, (row(name, Path(folder), int(trials)) for name in WITHOUT))
    with get_context("spawn").Pool(2, maxtasksperchild=1) as pool:
        jobs = [(changes, of_fixed, Path(folder)) for changes in FIXED_WITHOUT.values()]
        results = zip(FIXED_WITHOUT, pool.starmap(measured, jobs, 1), strict=True)
    header = ["Tennessee Eastman", "SKAB", "AR(1), phi 0.99", "Bias", "Ramp", "Oven", "Driver"]
    header += ["Wastewater limit"]
    report.table(["Without", *header], ([name, *cells] for name, cells in results))


if __name__ == "__main__":
    main(*sys.argv[1:])
