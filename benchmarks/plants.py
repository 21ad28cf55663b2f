"""Real plants with nothing set: python -m benchmarks.plants FOLDER [TRIALS]

Is the chart calm, and is a fault that is planted in one station still found? FOLDER holds the files
named here; docs/benchmarks.md says where they come from.
"""

import sys
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import polars as pl

import engine
from benchmarks import report

ROWS = 10_000
# Each is a file and its first row.
TUNED_ON = [
    (name, 0)
    for name in [
        "plants/petrobras.csv",
        "messy/AirQualityUCI.csv",
        "messy/wastewater_historian.txt",
        "messy/toa5_weather_station.txt",
        "messy/noaa_surfrad_slv16001.dat",
        "messy/eureka_sonde.csv",
        "beijing_air/temperature_hourly.csv",
        "beijing_air/pm25_hourly.csv",
        "irish_wind/irish_wind.csv",
        "skab/anomaly-free/anomaly-free.csv",
        "plants/gas_turbine.csv",
        "plants/buoy.dat",
        "plants/solar_inverter.csv",
    ]
]
SET_ASIDE = [
    ("messy/cpcb_bengaluru.xlsx", 0),
    ("messy/airnowtech_long.csv", 0),
    ("beijing_air/temperature_hourly.csv", 20_000),
    ("beijing_air/pm25_hourly.csv", 20_000),
    ("plants/gas_turbine.csv", 10_000),
    ("plants/gas_turbine.csv", 25_000),
    ("plants/wind_turbine.csv", 30_000),
]
# In sd of the station: its shape from the row it begins in, of n. Then how many rows early and late
# its event may start.
FAULTS = {
    "Spike": (lambda age, n: 4.0 * (age == 0), lambda n: (1, 1)),
    "Step": (lambda age, n: 2.0 * (age >= 0), lambda n: (10, max(20, n // 100))),
    "Ramp": (lambda age, n: 4 * np.clip(age / (n // 10), 0, 1), lambda n: (n // 50, 3 * n // 20)),
}


def findings(events):
    return events.filter(pl.col("kind").is_in(["alarm", "drift"]))


def noticed(baseline, data):
    """The rows that are out of control or inside a finding."""
    step = baseline.step(baseline.start(), data, last=True)
    rows = step.scores["out_of_control"].fill_null(False).to_numpy().copy()
    for first, last in findings(step.events)["start_row", "end_row"].rows():
        rows[first - 1 : last] = True
    return rows


def sensors(study):
    """The measured stations that are mostly there, and rest at no value."""

    def is_sensor(x):
        counts = np.unique(x, return_counts=True)[1]
        return len(x) > 0.4 * len(study.table) and len(counts) >= 50 and max(counts) < 0.3 * len(x)

    return [
        name
        for name, kind in study.baseline.kinds.items()
        if kind == "measured" and is_sensor(study.table.values[name].drop_nulls().to_numpy())
    ]


def on_file(path, first, trials, quick=False):
    """The share of red rows, findings per 1,000 rows, and the share found of each fault.

    Each trial is a whole new study, unless it is to be `quick`: then the fit is kept.
    """
    table = engine.read(path)[first : first + ROWS]
    frame = table.values if table.time is None else table.values.with_columns(time=table.time)
    study, n, rng = engine.study(frame), len(frame), np.random.default_rng(14)
    baseline, untouched, resumed = study.baseline, findings(study.all_events()), n // 3
    state = baseline.step(baseline.start(), frame[:resumed]).state

    def is_found(name, shape, window):
        x = frame[name].to_numpy()
        present, (early, late) = np.flatnonzero(~np.isnan(x)), window(n)
        at = rng.choice(present[2 * len(present) // 5 : 4 * len(present) // 5])
        sd = np.nanstd(np.clip(x, *np.nanquantile(x, [0.005, 0.995]))) * rng.choice([-1, 1])
        faulty = frame.with_columns(
            pl.Series(name, x + sd * shape(np.arange(n) - at, n), nan_to_null=True)
        )
        if quick:
            events = baseline.step(state, faulty[resumed : at + late + 100], last=True).events
        else:
            events = engine.study(faulty).all_events()
        near = pl.col("start_row").is_between(at + 1 - early, at + 1 + late)
        near &= pl.col("suspects").list.first() == name
        return findings(events).filter(near).height > untouched.filter(near).height

    names = sensors(study)
    found = [
        np.mean([is_found(str(name), *fault) for name in rng.choice(names, trials)])
        for fault in FAULTS.values()
    ]
    return [study.scores["out_of_control"].mean(), 1_000 * untouched.height / n, *found]


def air_handler(path):
    """The shares noticed of the rows of faulty days, and of healthy days held out of the fit."""
    rows = pl.read_csv(path, infer_schema=False).rename(str.strip)
    time = rows["Datetime"].str.to_datetime("%m/%d/%Y %H:%M")
    rows = rows.drop("Datetime").cast(pl.Float64, strict=False).with_columns(time=time)
    truth, days = rows.columns[-2], {True: [], False: []}
    for _, day in rows.group_by(pl.col("time").dt.date().alias("day"), maintain_order=True):
        days[bool(day[truth].max())].append(day.drop(truth))
    found, false = [], []
    for fold in range(4):
        kept = [day for k, day in enumerate(days[False]) if k % 4 != fold]
        baseline = engine.fit(pl.concat(kept), alpha=0.01)
        found += [noticed(baseline, day).mean() for day in days[True]]
        false += [noticed(baseline, day).mean() for day in days[False][fold::4]]
    return np.mean(found), np.mean(false)


def wind_turbine(path, half=0):
    """Stops of an hour in a fair wind that are noticed; all such; and the share of sound rows."""
    table = engine.read(path)
    power, speed, curve, direction = table.values
    rows = pl.DataFrame([power, speed, direction, table.time.alias("time")])
    reference = rows.slice(half * (len(rows) // 2), len(rows) // 2)
    seen = noticed(engine.fit(reference, drivers=[speed.name, direction.name]), rows)
    still = pl.DataFrame({"still": (power <= 5) & (speed >= 6) & (speed < 24), "seen": seen})
    stops = still.group_by(pl.col("still").rle_id().alias("run")).agg(pl.all().any(), pl.len())
    stops = stops.filter("still", pl.col("len") >= 6)
    return stops["seen"].sum(), stops.height, seen[(power >= 0.8 * curve - 50).to_numpy()].mean()


def summary(results):
    """Of what `on_file` gave for several files."""
    red, load, *found = np.transpose(results)
    return [
        f"{np.median(red):.1%}, {red.max():.1%}",
        f"{load.mean():.1f}",
        *(f"{one.mean():.0%}" for one in found),
    ]


def main(folder, trials=10):
    folder, header = Path(folder), ["Red rows", "Findings per 1,000 rows", *FAULTS]
    for title, files in (("Tuned on", TUNED_ON), ("Set aside", SET_ASIDE)):
        with get_context("spawn").Pool(2) as pool:
            tasks = [(folder / name, first, int(trials)) for name, first in files]
            results = pool.starmap(on_file, tasks, 1)
        rows = [
            [
                f"{Path(name).name}{f' from row {first:,}' if first else ''}",
                f"{red:.1%}",
                f"{load:.1f}",
                *(f"{one:.0%}" for one in found),
            ]
            for (name, first), (red, load, *found) in zip(files, results, strict=True)
        ]
        report.table([title, *header], [*rows, ["All", *summary(results)]])
    for name in ("air_handler.csv", "air_handler_seasons.csv"):
        print(
            "{}: {:.1%} of faulty rows, {:.1%} of healthy".format(
                name, *air_handler(folder / "plants" / name)
            )
        )
    for half in (0, 1):
        found = wind_turbine(folder / "plants/wind_turbine.csv", half)
        print(
            "Wind turbine, half {}: {} of {} stops, {:.1%} of sound rows".format(half + 1, *found)
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
