"""Write the simulated samples in this folder: python data/simulate.py [FOLDER]"""

import sys
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
import polars as pl


def slow(rng: np.random.Generator, n: int, p: int, phi: float) -> np.ndarray:
    """Stationary AR(1) columns of unit variance."""
    x = rng.standard_normal((n, p))
    for t in range(1, n):
        x[t] = phi * x[t - 1] + np.sqrt(1 - phi**2) * x[t]
    return x


def frame(x: np.ndarray, names: list[str], start: datetime, step: timedelta) -> pl.DataFrame:
    time = pl.datetime_range(start, start + (len(x) - 1) * step, step, eager=True).alias("Time")
    return pl.DataFrame(x, schema=names, orient="row", nan_to_null=True).insert_column(0, time)


def oven() -> pl.DataFrame:
    """From row 1,351, the thermocouple of zone 5 reads 4.5 °C high, mostly within its range."""
    rng, n, zones = np.random.default_rng(11), 2_016, np.arange(8)
    near = np.linalg.cholesky(np.exp(-np.abs(zones[:, None] - zones) / 4))
    load = slow(rng, n, 1, 0.85)
    heat = np.array([150, 175, 200, 225, 240, 235, 210, 170]) - 2.2 * load
    heat += slow(rng, n, 8, 0.6) @ near.T + 0.35 * rng.standard_normal((n, 8))
    belt = 1.8 + 0.05 * load + 0.015 * rng.standard_normal((n, 1))
    gas = 62 + 3 * load + 0.8 * slow(rng, n, 1, 0.4)
    heat[1_350:, 4] += 4.5
    names = [f"Zone {zone + 1} (°C)" for zone in zones] + ["Belt speed (m/min)", "Gas flow (m³/h)"]
    x = np.hstack([heat.round(1), belt.round(3), gas.round(1)])
    return frame(x, names, datetime(2026, 3, 2), timedelta(minutes=5))


def air() -> pl.DataFrame:
    """Harbour spikes in row 1,501; Park sticks in 1,701-1,790; Airport is silent in 1,901-1,972."""
    rng, n = np.random.default_rng(5), 2_160
    sites = ["Centre", "Harbour", "Park", "Ring road", "Airport", "Old town", "Campus", "Hill"]
    places = rng.random((8, 2))
    near = np.linalg.cholesky(np.exp(-np.linalg.norm(places[:, None] - places, axis=2)))
    day = 0.1 * np.sin(2 * np.pi * (np.arange(n)[:, None] - 3) / 24)
    logs = 0.3 * slow(rng, n, 1, 0.9) + day + 0.1 * slow(rng, n, 8, 0.6) @ near.T
    x = np.array([19, 16, 11, 23, 15, 17, 13, 9]) * np.exp(
        logs + 0.04 * rng.standard_normal((n, 8))
    )
    x[rng.random((n, 8)) < 0.004] = np.nan
    x[1_500, 1] += 30
    x[1_700:1_790, 2] = x[1_700, 2]
    x[1_900:1_972, 4] = np.nan
    names = [f"{site} (µg/m³)" for site in sites]
    return frame(x.round(1), names, datetime(2026, 1, 1), timedelta(hours=1))


def gauges() -> pl.DataFrame:
    """Independent parts from a healthy line: nothing is wrong."""
    rng, n = np.random.default_rng(2), 600
    sizes = {
        "Bore": 42,
        "Outer diameter": 68,
        "Length": 120,
        "Flange": 9.5,
        "Groove": 3.2,
        "Step": 25,
    }
    x = np.array(list(sizes.values())) + 0.008 * rng.standard_normal((n, 6))
    x += rng.standard_normal((n, 2)) @ rng.normal(0, 0.01, (2, 6))
    parts = pl.DataFrame(x.round(4), schema=[f"{name} (mm)" for name in sizes], orient="row")
    return parts.insert_column(0, pl.Series("Part", np.arange(1, n + 1)))


def chiller() -> pl.DataFrame:
    """From row 2,601 the condenser fouls over three days, until the power is 12 kW too high.

    That is far less than weather and load move it by, and they move it along a curve.
    """
    rng, n = np.random.default_rng(3), 4_032
    days = np.arange(n) / 96
    weather, demand, pump = slow(rng, n, 1, 0.997)[:, 0], *slow(rng, n, 2, 0.97).T
    outdoor = 19 + 0.06 * days + 2.5 * weather + 6 * np.sin(2 * np.pi * (days - 0.375))
    outdoor += 0.8 * slow(rng, n, 1, 0.8)[:, 0]
    shift = (np.abs(days % 1 - 0.55) < 0.25) * (days % 7 < 5)
    busy = np.convolve(shift, np.ones(6) / 6, "same")
    load = 45 + 25 * busy + 7 * demand + 3 * slow(rng, n, 1, 0.5)[:, 0]
    # The compressor is at its best near half load, and works harder once the air passes 20 °C.
    power = 90 + 0.09 * (load - 45) ** 2 + 7 * np.maximum(outdoor - 20, 0)
    power += 12 * np.clip((np.arange(n) - 2_599) / 288, 0, 1)
    columns = {
        "Outdoor air (°C)": (outdoor, 0.05),
        "Cooling load (%)": (load, 0.1),
        "Power (kW)": (power, 1.5),
        "Condenser water (°C)": (18 + 0.5 * outdoor + 0.04 * load, 0.2),
        "Return water (°C)": (7 + 0.06 * load, 0.1),
        "Water flow (m³/h)": (210 + 1.5 * pump, 1.0),
    }
    x = np.column_stack([true + sd * rng.standard_normal(n) for true, sd in columns.values()])
    return frame(x.round(1), list(columns), datetime(2026, 5, 4), timedelta(minutes=15))


if __name__ == "__main__":
    folder = Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parent
    for make in (oven, air, gauges, chiller):
        path = folder / f"simulated_{make.__name__}.csv"
        make().write_csv(path, datetime_format="%Y-%m-%d %H:%M")
