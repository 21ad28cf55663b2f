"""Alarms as a table of diagnosed events."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import polars as pl

from engine.monitor.alarms import Alarm

if TYPE_CHECKING:
    from engine.monitor.baseline import Baseline


def event_table(baseline: "Baseline", alarms: Sequence[Alarm]) -> pl.DataFrame:
    diagnoses = [baseline.diagnose(alarm.points) for alarm in alarms]

    def column(field: str, dtype: pl.DataType | type[pl.DataType] | None) -> pl.Series:
        return pl.Series([getattr(alarm, field) for alarm in alarms], dtype=dtype)

    time = None if alarms and alarms[0].start_time else pl.Datetime("us")
    return pl.DataFrame(
        {
            "kind": pl.Series(["alarm"] * len(alarms), dtype=pl.String),
            "start_row": column("start_row", pl.Int64),
            "end_row": column("end_row", pl.Int64),
            "suspects": pl.Series([d.suspects for d in diagnoses], dtype=pl.List(pl.String)),
            "start_time": column("start_time", time),
            "end_time": column("end_time", time),
            "count": column("count", pl.Int64),
            "peak_row": column("peak_row", pl.Int64),
            "peak_severity": column("peak_severity", pl.Float64),
            "summary_row": pl.Series([d.row for d in diagnoses], dtype=pl.Int64),
            "summary": pl.Series([d.summary for d in diagnoses], dtype=pl.String),
        }
    )
