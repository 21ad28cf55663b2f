"""The baseline file: versioned JSON. A change to these dataclasses is a change of format."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from engine import saved
from engine.errors import FileError, StationwatchError
from engine.monitor.baseline import Baseline
from engine.monitor.chart import Chart
from engine.monitor.points import points_of
from engine.reading import Layout, Table

VERSION = 1
SAVED_SCORES = 20_000  # the first rows of Phase I; enough to draw it and to judge its tail
_TYPES = {"Int64": pl.Int64, "Float64": pl.Float64, "Boolean": pl.Boolean, "String": pl.String}


@dataclass(frozen=True)
class _Column:
    type: str
    values: list[Any]
    zone: str | None = None


@dataclass(frozen=True)
class _File:
    method: str
    chart: Chart
    stations: list[str]
    reference: list[tuple[int, int]]
    subgroup: str | int | None
    notes: list[str]
    layout: Layout
    reference_scores: dict[str, _Column]


def encode(baseline: Baseline) -> bytes:
    scores = {
        column.name: _Column("Datetime", column.dt.epoch("us").to_list(), column.dtype.time_zone)
        if isinstance(column.dtype, pl.Datetime)
        else _Column(str(column.dtype), column.to_list())
        for column in baseline.reference_scores.head(SAVED_SCORES)
    }
    fields = {name: getattr(baseline, name) for name in _File.__dataclass_fields__}
    fields["reference_scores"] = scores
    return saved.encode("baseline", VERSION, _File(**fields))


def load(source: saved.PathLike | bytes) -> Baseline:
    """Open a baseline saved with `Baseline.save`, from a path or from the file's bytes."""
    file = saved.decode(saved.contents(source), "baseline", VERSION, _File)
    try:
        scores = pl.DataFrame(
            pl.Series(name, column.values, pl.Int64).cast(pl.Datetime("us", column.zone))
            if column.type == "Datetime"
            else pl.Series(name, column.values, _TYPES[column.type])
            for name, column in file.reference_scores.items()
        )
        baseline = replace(Baseline(**vars(file)), reference_scores=scores)
        if _works(baseline):
            return baseline
    except (
        ValueError,
        TypeError,
        LookupError,
        ArithmeticError,
        StationwatchError,
        pl.exceptions.PolarsError,
    ):
        pass
    raise FileError("This baseline file is damaged: its numbers do not fit together; fit it again.")


def _works(baseline: Baseline) -> bool:
    """Whether it can judge a row; a NaN limit would otherwise read as in control."""
    chart = baseline.chart
    row = np.append(
        chart.model.center + chart.model.scale, chart.links.levels if chart.links else []
    )
    with np.errstate(all="ignore"):
        probe = Table(pl.DataFrame(row[None], schema=chart.stations, orient="row"))
        scores = chart.scores(points_of(probe, chart.stations, baseline.layout, None))
    return (
        0 < chart.alpha < 1
        and sorted(baseline.stations) == sorted(chart.stations)
        and bool(np.isfinite(row).all() and (chart.limits() > 0).all())
        and bool(np.isfinite(scores["severity"].to_numpy()).all())
    )
