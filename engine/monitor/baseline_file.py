"""The baseline file: versioned JSON. A change to these dataclasses is a change of format."""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import starmap
from typing import Any

import numpy as np
import polars as pl

from engine import saved
from engine.errors import FileError
from engine.monitor.baseline import Baseline
from engine.monitor.chart import Chart
from engine.monitor.episodes import merge_episodes
from engine.monitor.rules import Rules
from engine.reading import Layout
from engine.stats.arrays import Floats

VERSION = 1
SAVED_SCORES = 20_000  # the first rows of Phase I; enough to draw it and to judge its tail
_FRAMES = ("reference_scores", "reference_rows")
_DAMAGE = (ValueError, TypeError, LookupError, ArithmeticError, pl.exceptions.PolarsError)
_TYPES = {"Int64": pl.Int64, "Float64": pl.Float64, "Boolean": pl.Boolean, "String": pl.String}


@dataclass(frozen=True)
class _Column:
    type: str
    values: list[Any]
    zone: str | None = None


@dataclass(frozen=True)
class _File:
    method: str
    charts: dict[str, Chart]
    stations: list[str]
    reference: list[tuple[int, int]]
    rules: Rules
    rows_per_week: float | None
    notes: list[str]
    layout: Layout
    reference_scores: dict[str, _Column]
    reference_rows: dict[str, _Column]
    limits: dict[str, dict[str, Floats]] = field(default_factory=dict)  # of each chart


def encode(baseline: Baseline) -> bytes:
    fields = {
        name: getattr(baseline, name) for name in _File.__dataclass_fields__ if name != "limits"
    }
    # Trying a fresh copy works out the limits of new rows, and no others.
    fresh = replace(
        baseline, charts={mode: replace(chart) for mode, chart in baseline.charts.items()}
    )
    _works(fresh)
    fields["limits"] = {mode: chart.known_limits for mode, chart in fresh.charts.items()}
    for name in _FRAMES:
        fields[name] = {column.name: _saved(column) for column in fields[name].head(SAVED_SCORES)}
    return saved.encode("baseline", VERSION, _File(**fields))


def load(source: saved.PathLike | bytes) -> Baseline:
    """Open a baseline saved with `Baseline.save`, from a path or from the file's bytes."""
    fields = dict(vars(saved.decode(saved.contents(source), "baseline", VERSION, _File)))
    with suppress(*_DAMAGE):
        for mode, limits in fields.pop("limits").items():
            fields["charts"][mode].known_limits.update(limits)
        for name in _FRAMES:
            fields[name] = pl.DataFrame(list(starmap(_restored, fields[name].items())))
        if _works(baseline := Baseline(**fields)):
            return baseline
    raise FileError("This baseline file is damaged: its numbers do not fit together; fit it again.")


def _saved(column: pl.Series) -> _Column:
    if isinstance(column.dtype, pl.Datetime):
        return _Column("Datetime", column.dt.epoch("us").to_list(), column.dtype.time_zone)
    return _Column(str(column.dtype), column.to_list())


def _restored(name: str, column: _Column) -> pl.Series:
    if column.type == "Datetime":
        return pl.Series(name, column.values, pl.Int64).cast(pl.Datetime("us", column.zone))
    return pl.Series(name, column.values, _TYPES[column.type])


def _works(baseline: Baseline) -> bool:
    """Whether it can judge rows; a NaN limit would otherwise read as in control."""
    for chart in baseline.charts.values():
        probe = chart.probe()
        with np.errstate(all="ignore"):
            last = chart.scores(probe)[0].drop("top_station").row(-1)
            merge_episodes(chart, probe, len(probe), None, [])
        if not all((limits > 0).all() for limits in chart.known_limits.values()) or not (
            0 < chart.alpha < 1 and np.isfinite(np.array(last, dtype=float)).all() and last[1] > 0
        ):
            return False
    charted = {name for chart in baseline.charts.values() for name in chart.stations}
    return sorted(charted) == sorted(baseline.stations) != []
