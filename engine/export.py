"""Tables as CSV that is safe to open in a spreadsheet."""

import io
from typing import BinaryIO

import polars as pl

# A spreadsheet runs a cell that starts with = + - or @; a leading apostrophe keeps it text.
# Where the list separator is a semicolon or a tab, a cell also starts after one of those.
_FORMULA = r"(^|[;\t\r\n])([\s\x22]*[=+\-@＝＋－＠])"


def write_csv(frame: pl.DataFrame, file: BinaryIO, *, header: bool = True) -> None:
    flat = frame.with_columns(
        pl.col(pl.List(pl.String)).list.join(", "), pl.col(pl.Categorical, pl.Enum).cast(pl.String)
    )
    safe = flat.with_columns(
        _as_text(column) for column in flat.select(pl.col(pl.String)).iter_columns()
    )
    if header:
        names = _as_text(pl.Series(frame.columns, dtype=pl.String))
        pl.DataFrame([names.to_list()], orient="row").write_csv(file, include_header=False)
    zoned = any(getattr(dtype, "time_zone", None) for dtype in frame.dtypes)
    spelling = "%Y-%m-%d %H:%M:%S%.f%:z" if zoned else "%Y-%m-%d %H:%M:%S%.f"
    safe.write_csv(file, include_header=False, datetime_format=spelling)


def to_csv(frame: pl.DataFrame) -> bytes:
    """With a byte-order mark, without which Excel misreads units such as °C."""
    file = io.BytesIO()
    file.write(b"\xef\xbb\xbf")
    write_csv(frame, file)
    return file.getvalue()


def _as_text(column: pl.Series) -> pl.Series:
    if not column.unique().str.contains(_FORMULA).any():
        return column
    return column.str.replace_all(_FORMULA, "${1}'${2}")
