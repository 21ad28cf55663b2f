"""Which stations are likely to be drivers, and what each station should have read."""

import re

import numpy as np
import polars as pl

from engine.baseline.baseline import Baseline
from engine.control.kinds import MEASURED
from engine.control.points import points_of
from engine.reading import Table
from engine.stats.arrays import Floats, Ints
from engine.stats.robust.curves import Basis, telling
from engine.stats.series.order import centred_or_zero, spread_blocks

# Weather comes first, as nothing in a plant causes it; a speed may well be an effect.
_CAUSES = (
    r"outdoor|outside|ambient|\bamb\b|\boat?\b|wet bulb|wind ?(speed|spd)|irradia|\b(ghi|poa)\b",
    r"\b(load|demand|feed|throughput|occupancy)\b",
    r"\b(speed|rpm)\b",
)
_CONTROLS = r"\b(damper|valve|signal|command|cmd)\b"  # these answer the plant, whatever their name
_MOST_DRIVERS, _MOST_TRIED = 4, 12
_LEAST_ROWS, _MOST_ROWS, _MOST_STATIONS = 100, 5_000, 200
_LIKELIEST = 20  # stations that a cause is tried on, the most correlated first
_IMPLIED = 0.7  # of a station's variance; if drivers explain so much, it is one of their effects


def likely_drivers(baseline: Baseline, table: Table) -> list[str]:
    """Stations that are named like a cause and explain another one, but are no drivers yet.

    It goes by the rows of `table` that are the baseline's reference.
    """
    measured = [name for name, kind in baseline.kinds.items() if kind == MEASURED]
    free = [name for name in measured if name not in baseline.drivers]
    named = [name for cause in _CAUSES for name in free if re.search(cause, _in_words(name))]
    named = [name for name in dict.fromkeys(named) if not re.search(_CONTROLS, _in_words(name))]
    named = named[:_MOST_TRIED]
    others = [name for name in free if name not in named][:_MOST_STATIONS]
    if not (named and others) or baseline.spec.subgroup:
        return []
    rows = baseline.reference_rows["row"].to_numpy()
    part = table[rows[spread_blocks(len(rows), _MOST_ROWS)] - 1]
    effects, found = points_of(part, others).finite(), list[str]()
    given = [name for name in baseline.spec.drivers if name in measured]
    for name in named:
        if len(given) + len(found) >= _MOST_DRIVERS:
            break
        x = points_of(part, [name, *given, *found]).finite()
        if _explains(x[:, :1], effects) and not _is_implied(x[:, 0], x[:, 1:]):
            found.append(name)
    return found


def expected_table(baseline: Baseline, table: Table) -> pl.DataFrame:
    """`baseline.expected`, led by each row's number and time unless a station has such a name."""
    points, expected = baseline.points_of(table), baseline.expected(table)
    places = [pl.Series("row", points.rows)]
    if points.time is not None:
        places.append(points.time.alias("time"))
    return pl.DataFrame([*(one for one in places if one.name not in expected.columns), *expected])


def _in_words(name: str) -> str:
    """
    >>> _in_words("WindSpeed_avg2")
    'wind speed avg'
    """
    return " ".join(re.findall(r"[a-z]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()))


def _curves(drivers: Floats) -> tuple[Floats, Ints]:
    return Basis.of(drivers, np.zeros(drivers.shape[1], dtype=bool)).values(drivers)


def _explains(driver: Floats, effects: Floats) -> bool:
    present = ~np.isnan(driver[:, 0])
    if present.sum() < _LEAST_ROWS:
        return False
    driver, effects = driver[present], effects[present]
    (features, owners), centred = _curves(driver), centred_or_zero(effects)
    closeness = np.abs((driver - driver.mean()).T @ centred)[0] / (centred.std(axis=0) + 1e-300)
    likeliest = effects.T[np.argsort(-closeness)[:_LIKELIEST]]
    return any(telling(features[~np.isnan(y)], owners, y[~np.isnan(y)]).any() for y in likeliest)


def _is_implied(y: Floats, drivers: Floats) -> bool:
    present = ~(np.isnan(y) | np.isnan(drivers).any(axis=1))
    if not drivers.size or present.sum() < _LEAST_ROWS:
        return False
    y, features = y[present], _curves(drivers[present])[0]
    design = np.column_stack([np.ones(len(y)), features])
    errors = y - design @ np.linalg.lstsq(design, y)[0]
    return bool(errors.var() <= (1 - _IMPLIED) * y.var())
