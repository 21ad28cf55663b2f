"""An opened source as raw frames: text cut into fields, or typed columns as they are."""

from codecs import BOM_UTF8
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from typing import BinaryIO

import polars as pl

from engine import words
from engine.errors import ReadError
from engine.reading import bounds
from engine.reading.cells import vocabulary
from engine.reading.layout import Dialect, Options
from engine.reading.names import guarded, with_names
from engine.reading.sources.opened import Opened
from engine.reading.text import header
from engine.reading.text.blocks import (
    OVERFLOW,
    Body,
    head_lines,
    line_start,
    size_of,
    whole_lines_end,
)
from engine.reading.text.sections import OtherHeader, section_starts

_SAMPLE_ROWS = 5_000
_FRAME_CELLS = 4_000_000


@dataclass(frozen=True)
class Raw:
    sample: pl.DataFrame
    frames: Callable[..., Iterator[pl.DataFrame]]  # as `Body.frames`
    dialect: Dialect | None = None
    unnamed: list[str] = field(default_factory=list)
    units: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    sheet: str | None = None
    sheets: tuple[str, ...] = ()


def raw_of(source: Opened, options: Options) -> Raw:
    if isinstance(source.content, pl.LazyFrame | pl.DataFrame):
        return _of_frame(source.content)
    if source.sheet is not None:
        options = replace(options, separator=",")
    raw = _of_text(source.content, options)
    return replace(raw, notes=source.notes + raw.notes, sheet=source.sheet, sheets=source.sheets)


def _of_frame(frame: pl.DataFrame | pl.LazyFrame) -> Raw:
    schema = frame.collect_schema()
    bounds.check_columns(len(schema))
    if (names := list(map(guarded, schema))) != schema.names():
        frame = with_names(frame.lazy().collect(), names)
    height = frame.lazy().select(pl.len()).collect().item() if schema else 0
    if not height:
        raise ReadError("it has no rows of readings.")

    def rows(start: int, length: int) -> pl.DataFrame:
        part = frame.slice(start, length)
        return part.collect() if isinstance(part, pl.LazyFrame) else part

    def frames(*_: object) -> Iterator[pl.DataFrame]:
        step = height if isinstance(frame, pl.DataFrame) else max(1, _FRAME_CELLS // len(schema))
        return (rows(start, step) for start in range(0, height, step))

    step = max(_SAMPLE_ROWS // 5, -(-height // 5))
    return Raw(pl.concat(rows(at, _SAMPLE_ROWS // 5) for at in range(0, height, step)), frames)


def as_text(lines: list[bytes]) -> list[str]:
    return [line.decode(errors="replace").strip("\ufeff\r\n").replace("\0", "") for line in lines]


def _has_a_table_above(lines: list[bytes], found: header.Header) -> bool:
    """Whether what was taken for a title is rows under a header with other columns."""
    above = lines[: found.dialect.header_row]
    if len(above) < 3 or not section_starts(b"".join(above), found.columns):
        return False
    return any(map(vocabulary.is_value, header.split(as_text(above)[-2], found.dialect.separator)))


def _of_text(file: BinaryIO, options: Options) -> Raw:
    lines = head_lines(file)
    found = header.find_header(as_text(lines), options)
    separator, notes = found.dialect.separator, list(found.notes)
    start = line_start(file, options.first_row or found.dialect.first_row)
    if (
        options.header_row is None
        and options.first_row is None
        and _has_a_table_above(lines, found)
    ):
        raise OtherHeader
    if not start and lines[0].startswith(BOM_UTF8):
        start = len(BOM_UTF8)
    end, last_whole, rest = whole_lines_end(file, start)
    before, last = (line.decode(errors="replace") for line in (last_whole, rest))
    fields, usual = header.split(last, separator), header.split(before, separator)
    # With fields missing, the last one that is there may have lost digits too.
    if (
        last.strip()
        and (len(fields) < len(usual) or last.count('"') % 2 > before.count('"') % 2)
        and end > start
    ):
        notes.append(f"Left out the last line, which is cut short: {words.quoted(last)}.")
    else:
        end = size_of(file)
    body = Body(file, start, end, separator, found.columns)
    sample = body.sample()
    if (
        not found.dialect.header_row
        or 2 * sample[OVERFLOW].str.strip_chars().str.len_bytes().gt(0).sum() <= sample.height
    ):
        return Raw(
            sample.drop(OVERFLOW), body.frames, found.dialect, found.unnamed, found.units, notes
        )
    raise ReadError(
        f"most of its lines have more fields than the {len(found.columns)} columns at its top; "
        "export one table with one header."
    )
