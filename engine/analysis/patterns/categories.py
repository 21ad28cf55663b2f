"""`engine.categories`: records as columns of categories, with their weekday and shift."""

from collections.abc import Sequence

import polars as pl

from engine import words
from engine.errors import FitError
from engine.reading import Data, Table, read_records

SHIFTS = (6, 14, 22)
_OF_EVENTS = ("suspects", "kind", "cause", "likely_fault", "mode", "monitor")
_MOST_VALUES = 200


def categories(
    data: Data, table: Table | None = None, *, shifts: Sequence[int] = SHIFTS
) -> pl.DataFrame:
    """Text, flag and list columns, and numbers with few values; a time gives `weekday` and `shift`.

    data: a file or a frame, such as a table of events.
    table: the readings that those events are of; each gets the labels of its first row.
    shifts: the hours at which shifts start.
    """
    frame = data if isinstance(data, pl.DataFrame) else read_records(data)
    times = frame.select(pl.col(pl.Datetime, pl.Date))
    if is_events(frame):
        labels = frame["labels"].struct.unnest() if "labels" in frame else pl.DataFrame()
        if table is not None and table.labels.width:
            labels = table.labels[frame["start_row"] - 1]
        frame = frame[[name for name in _OF_EVENTS if name in frame]]
        frame = frame.hstack([column for column in labels if column.name not in frame])
        if frame["suspects"].dtype == pl.String:  # as it was exported
            frame = frame.with_columns(pl.col("suspects").str.split(", "))
    columns = [_as_category(column) for column in frame if _is_category(column)]
    if times.width and times[:, 0].count():
        columns += [c for c in _calendar(times[:, 0], shifts) if c.name not in frame]
    if not columns:
        raise FitError("There is no column of categories, only measurements; give one with text.")
    return pl.DataFrame(columns)


def is_events(frame: pl.DataFrame) -> bool:
    return {"start_row", "end_row", "suspects"} <= set(frame.columns)


def named_columns(frame: pl.DataFrame, wanted: Sequence[str]) -> list[str]:
    found = words.match_names(wanted, frame.columns)
    if absent := [name for name in wanted if name not in found]:
        raise FitError(
            f"There is no column of categories {words.names(absent)}, only "
            f"{words.names(frame.columns)}."
        )
    return list(found.values())


def _is_category(column: pl.Series) -> bool:
    if column.dtype.is_temporal() or not column.count() or column.dtype == pl.Struct:
        return False
    if not column.dtype.is_numeric():
        return True
    whole = not column.dtype.is_float() or bool((column % 1 == 0).all())
    return whole and column.n_unique() <= min(_MOST_VALUES, max(2, len(column) // 3))


def _as_category(column: pl.Series) -> pl.Series:
    """Text, a list of text, or Boolean for a column of yes and no."""
    if column.dtype == pl.List:
        return column.cast(pl.List(pl.String))
    text = (column.cast(pl.Int64, strict=False) if column.dtype.is_float() else column).cast(
        pl.String
    )
    lower = text.str.to_lowercase()
    if set(lower.drop_nulls().unique().head(9)) <= {"0", "1", "true", "false", "yes", "no", "x"}:
        return lower.is_in(["1", "true", "yes", "x"]).fill_null(False)
    return text


def _calendar(time: pl.Series, shifts: Sequence[int]) -> list[pl.Series]:
    starts = sorted(set(shifts))
    if not starts or any(hour not in range(24) for hour in starts):
        raise FitError(
            f"Shifts start at whole hours from 0 to 23, such as {SHIFTS}; not {shifts!r}."
        )
    columns = [time.dt.strftime("%A").alias("weekday")]
    if time.dtype == pl.Datetime and (hour := time.dt.hour()).n_unique() > 1:
        names = [
            f"{a:02}:00 to {b:02}:00" for a, b in zip(starts, [*starts[1:], starts[0]], strict=True)
        ]
        of_hour = {h: names[sum(h >= start for start in starts) - 1] for h in range(24)}
        columns.append(hour.replace_strict(of_hour, return_dtype=pl.String).alias("shift"))
    return columns
