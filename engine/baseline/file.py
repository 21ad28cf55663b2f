"""The baseline file."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated, Any, Literal

import msgspec
import numpy as np
import polars as pl

from engine.baseline.promise import Trial
from engine.control import chart_record
from engine.control.chart import Chart
from engine.control.chart_record import ChartRecord
from engine.control.kinds import Role
from engine.control.model_record import Alpha
from engine.control.pauses import Pauses
from engine.control.points import Points
from engine.control.scheme import Scheme
from engine.control.spec import Spec
from engine.reading import Layout
from engine.reading.layout_record import LayoutRecord
from engine.reading.time.ordering import micros
from engine.stored.formats import Format
from engine.stored.records import Count, Record, Row, Size, converted, recorded, require
lazy from engine.baseline.version_1 import migrated

SAVED_SCORES = 20_000  # the first rows of Phase I; enough to draw it and to judge its tail
_TRIED_ROWS = 8  # enough for every check to judge one
_Duration = Annotated[int, msgspec.Meta(ge=1, le=2**59)]  # microseconds
_TYPES = {"Int64": pl.Int64, "Float64": pl.Float64, "Boolean": pl.Boolean, "String": pl.String}
# The columns that code relies on, with their types.
_SCORES = {"row": "Int64", "severity": "Float64", "out_of_control": "Boolean"}
_ROWS = {"row": "Int64", "used": "Boolean", "left_out": "String"}


class SpecRecord(Record, frozen=True):
    method: str
    alpha: float | None
    events_per_week: float | None
    stations: tuple[str, ...] | None
    out_of_service: tuple[str, ...]
    # A first and a last row, or such pairs, which `Spec` checks. As the union of a bounded number
    # and a pair, it would make msgspec 0.23 crash the garbage collector.
    rows: tuple[Any, ...] | None
    exclude_rows: tuple[tuple[Row, Row], ...]
    subgroup: str | int | None
    by: str | None
    recognise_modes: bool
    running: str | tuple[str, str, float | str] | None
    settling: Count | str
    covariance: str | tuple[tuple[float, ...], ...]
    mean: tuple[float, ...] | None
    support: float
    weights: str | tuple[float, ...] | None
    components: int | None
    scale: bool
    robust: bool
    checks: tuple[tuple[str, float | None], ...]
    health: bool | None
    on_delay: int
    off_delay: int
    follow: bool | None = None
    drivers: tuple[str, ...] = ()
    kinds: tuple[tuple[str, str], ...] = ()
    deadband: tuple[tuple[str, float], ...] = ()


class ColumnRecord(Record, frozen=True):
    type: Literal["Int64", "Float64", "Boolean", "String", "Datetime"]
    values: list[Any]  # times in microseconds
    zone: str | None = None


class PausesRecord(Record, frozen=True):
    step: _Duration
    habitual: tuple[_Duration, ...]


class TrialRecord(Record, frozen=True):
    alpha: Alpha
    points: Count
    flagged: Count
    held_out: bool


class RoleRecord(Record, frozen=True):
    station: str
    kind: Literal["measured", "setting", "angle", "total", "sample"]
    drives: bool
    deadband: Size
    computed: bool


class BaselineRecord(Record, frozen=True):
    spec: SpecRecord
    charts: list[ChartRecord]
    stations: list[str]
    layout: LayoutRecord
    reference: list[tuple[Row, Row]]
    rows_per_week: Annotated[float, msgspec.Meta(ge=1e-9, le=1e12)] | None
    notes: list[str]
    reference_scores: dict[str, ColumnRecord]
    reference_rows: dict[str, ColumnRecord]
    # Where one of these is None, it is worked out from the reference's scores if it can be.
    pauses: PausesRecord | None = None
    trial: TrialRecord | None = None
    roles: tuple[RoleRecord, ...] = ()

    @classmethod
    def of(
        cls,
        scheme: Scheme,
        reference: list[tuple[int, int]],
        rows_per_week: float | None,
        notes: list[str],
        scores: pl.DataFrame,
        rows: pl.DataFrame,
        trial: Trial | None,
        roles: Sequence[Role],
    ) -> BaselineRecord:
        return cls(
            recorded(scheme.spec, SpecRecord),
            list(map(chart_record.record_of, scheme.charts)),
            scheme.stations,
            recorded(scheme.layout, LayoutRecord),
            reference,
            rows_per_week,
            notes,
            _columns(scores),
            _columns(rows),
            recorded(scheme.pauses, PausesRecord) if scheme.pauses else None,
            recorded(trial, TrialRecord) if trial else None,
            tuple(recorded(role, RoleRecord) for role in roles),
        )


def fields_of(record: BaselineRecord) -> dict[str, Any]:
    """Those of the `Baseline`. Raises a ValueError if they do not fit together."""
    spec = Spec(**msgspec.structs.asdict(record.spec))
    converted(spec.stretches, list[tuple[Row, Row]])  # raises if one is out of range
    charts = tuple(map(chart_record.chart_of, record.charts))
    charted = {name for chart in charts for name in chart.stations}
    require(charts and sorted(charted) == sorted(record.stations), "its stations differ")
    modes = [chart.mode for chart in charts]
    require(len(set(modes)) == len(modes) and (spec.by or modes == [""]), "its modes are wrong")
    require(not (spec.subgroup and (spec.by or spec.condition)), "subgroups cannot have modes")
    require(not spec.running or spec.condition, "the running condition is empty")
    require(record.reference, "it has no reference")
    for chart in charts:
        _try_out(chart)
    scores = _frame(record.reference_scores, _SCORES | ({"size": "Int64"} if spec.subgroup else {}))
    require(not spec.subgroup or scores["size"].is_between(1, 2**31).all(), "a size is wrong")
    rows, trial = (
        _frame(record.reference_rows, _ROWS),
        record.trial and converted(record.trial, Trial),
    )
    return {
        "pauses": converted(record.pauses, Pauses) if record.pauses else _pauses_in(scores),
        "trial": trial or Trial.of_scores(charts[0].alpha, scores, rows),
        "roles": tuple(converted(role, Role) for role in record.roles),
        "spec": spec,
        "charts": charts,
        "stations": record.stations,
        "layout": converted(record.layout, Layout),
        "reference": record.reference,
        "rows_per_week": record.rows_per_week,
        "notes": record.notes,
        "reference_scores": scores,
        "reference_rows": rows,
    }


def _pauses_in(scores: pl.DataFrame) -> Pauses | None:
    time = scores.get_column("time", default=None)
    if time is None or time.dtype != pl.Datetime or time.has_nulls():
        return None
    return Pauses.of(scores["row"].to_numpy(), micros(time))


def _try_out(chart: Chart) -> None:
    """Judge a few made-up rows, since a score of NaN would pass for no alarm."""
    if chart.adjustments:  # they have been validated, and may need many rows before they give one
        chart.judge(Points(np.ones((1, len(chart.stations))), np.ones(1, np.int64)), {})
        chart = replace(chart, adjustments=())
    if "following" in chart.parts:
        return
    model = chart.model
    row = np.append(model.center + model.scale, model.relations.levels)
    points = Points(np.tile(row, (_TRIED_ROWS, 1)), 1 + np.arange(_TRIED_ROWS))
    scores = chart.judge(points, {}).scores.drop("top_station")
    tried = np.isfinite(scores.cast(pl.Float64).to_numpy()).any(axis=0)
    require(
        tried.all() and scores["severity"].is_finite().sum() == len(points), "it cannot score a row"
    )


def _columns(frame: pl.DataFrame) -> dict[str, ColumnRecord]:
    def record(column: pl.Series) -> ColumnRecord:
        if isinstance(column.dtype, pl.Datetime):
            return ColumnRecord("Datetime", column.dt.epoch("us").to_list(), column.dtype.time_zone)
        return converted({"type": str(column.dtype), "values": column.to_list()}, ColumnRecord)

    return {column.name: record(column) for column in frame.head(SAVED_SCORES)}


def _frame(columns: dict[str, ColumnRecord], needed: dict[str, str]) -> pl.DataFrame:
    def series(name: str, column: ColumnRecord) -> pl.Series:
        if column.type == "Datetime":
            return pl.Series(name, column.values, pl.Int64).cast(pl.Datetime("us", column.zone))
        return pl.Series(name, column.values, _TYPES[column.type])

    types = {name: column.type for name, column in columns.items()}
    require(needed.items() <= types.items(), "a column of the reference is missing")
    lengths = {len(column.values) for column in columns.values()}
    require(len(lengths) == 1 and min(lengths), "a column of the reference is cut short")
    return pl.DataFrame([series(name, column) for name, column in columns.items()])


def _from_version_1(content: Any) -> Any:
    return migrated(content)


FORMAT = Format("baseline", BaselineRecord, (_from_version_1,))
