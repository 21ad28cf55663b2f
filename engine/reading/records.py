"""Tables of records, such as a log of faults, in which no column need be a reading."""

from collections import Counter
from dataclasses import replace

import polars as pl

from engine.reading.columns.rows import stripped, typed_labels
from engine.reading.layout import Options
from engine.reading.sources.opened import Opened
from engine.reading.sources.raw import as_text, raw_of
from engine.reading.text import header
from engine.reading.text.blocks import OVERFLOW, head_lines
from engine.reading.time.clock import find_clock, time_kind
from engine.reading.time.date_order import settle_order
from engine.reading.time.times import to_times


def records_of(source: Opened, options: Options) -> pl.DataFrame:
    """Text cannot be told from a heading, so the names are on the first line that is full."""
    if not isinstance(source.content, pl.DataFrame | pl.LazyFrame) and options.header_row is None:
        lines = as_text(head_lines(source.content))
        mark = options.separator or ("," if source.sheet else _separator_of(lines[:200]))
        filled = [sum(map(bool, header.split(line, mark))) for line in lines[:200]]
        if usual := Counter(filter(None, filled)).most_common(1):
            names = 1 + next(i for i, n in enumerate(filled) if n >= usual[0][0] - (n > 1))
            first = names + 1 if names < len(lines) else None
            options = replace(options, separator=mark, header_row=names, first_row=first)
    raw = raw_of(source, options)
    frame = pl.concat(raw.frames(())).drop(OVERFLOW, strict=False)
    frame = pl.DataFrame(list(map(stripped, frame))).filter(
        pl.any_horizontal(pl.all().is_not_null())
    )
    kinds = {c.name: kind for c in raw.sample if (kind := time_kind(c))}
    if kinds and (clock := find_clock(raw.sample, kinds, options)):
        clock = settle_order(clock, raw.sample, lambda: [frame], options, None)[0]
        frame = pl.DataFrame([to_times(frame, clock, options), *frame.drop(clock.parts.values())])
    return typed_labels(frame) if raw.dialect else frame


def _separator_of(lines: list[str]) -> str:
    """The one that cuts the most lines into the same number of fields."""

    def alike(mark: str) -> tuple[int, int]:
        widths = Counter(len(header.split(line, mark)) for line in lines)
        return max(((n, width) for width, n in widths.items() if width > 1), default=(0, 0))

    return max(",;\t|", key=alike)
