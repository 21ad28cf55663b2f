"""Applying a layout to one raw batch."""

import re

import numpy as np
import polars as pl

from engine.reading.cells import vocabulary
from engine.reading.cells.numbers import to_numbers
from engine.reading.layout import Layout
from engine.reading.table import Table
from engine.reading.tally import UNTIMED, Tally
from engine.reading.text.blocks import OVERFLOW
from engine.reading.text.sections import OtherHeader
from engine.reading.time.times import to_times
from engine.stats.gaussian.distances import LARGEST

_MOST_HEADINGS = 2_000  # lines without readings that are looked at, per batch


def to_table(raw: pl.DataFrame, layout: Layout, tally: Tally) -> Table:
    """The rows that hold readings, in the order of the file, sentinels still in place."""
    values, raw = _readings(raw, layout), _dates_carried_down(raw, layout, tally)
    time = to_times(raw, layout.clock, layout.options) if layout.clock else None
    labels = pl.DataFrame([stripped(raw[name]) for name in layout.labels])
    table = Table(values, time, labels, layout=layout)
    keep = _data_rows(raw, table, tally)
    if keep is not None:
        raw, table = raw.filter(keep), table[keep.arg_true()]
    for column in table.values:
        written = raw[column.name]
        as_text = layout.dialect or written.dtype == pl.String
        if as_text and column.null_count() > written.null_count():
            tally.count_words(written.filter(column.is_null()).drop_nulls())
    if OVERFLOW in raw and raw[OVERFLOW].null_count() < raw.height:
        tally.overlong += int((raw[OVERFLOW].str.strip_chars() != "").sum())
    tally.rows += len(table)
    return table


def typed_labels(labels: pl.DataFrame) -> pl.DataFrame:
    """Text labels that are all plain numbers, as numbers. Codes such as 007 stay text."""

    def typed(column: pl.Series) -> pl.Series:
        if column.dtype == pl.String and column.null_count() < len(column):
            for dtype in (pl.Int64, pl.Float64):
                numbers = column.cast(dtype, strict=False)
                if numbers.null_count() == column.null_count():
                    return column if column.str.contains(r"^0\d|\d{16}|[a-zA-Z]").any() else numbers
        return column

    return pl.DataFrame([typed(column) for column in labels])


def _readings(raw: pl.DataFrame, layout: Layout) -> pl.DataFrame:
    values = pl.DataFrame(
        [
            to_numbers(
                raw[name], "," if name in layout.comma else ".", layout.suffixes.get(name, "")
            )
            for name in layout.numbers
        ]
    )
    sums = values.sum().row(0)  # NaN or an infinity shows in them
    odd = [c for c, total in zip(values, sums, strict=True) if not abs(total) < LARGEST]
    cleaned = (c.set(~(c.abs() < LARGEST).fill_null(True), None) for c in odd)
    return values.with_columns(cleaned) if odd else values


def stripped(column: pl.Series) -> pl.Series:
    return column.str.strip_chars().replace("", None) if column.dtype == pl.String else column


def _data_rows(raw: pl.DataFrame, table: Table, tally: Tally) -> pl.Series | None:
    """Which rows to keep; None for all. Blank lines, totals and repeated headers go."""
    layout = table.layout
    if table.time is not None:
        doubtful = table.time.is_null()
    elif layout.dialect is None:
        return None
    else:
        opening = raw[layout.columns[0]]
        doubtful = table.values[:, 0].is_null()
        if opening.dtype == pl.String:
            doubtful |= _is_heading(opening)
    if not doubtful.any():
        return None
    at = doubtful.arg_true()
    text = raw[at].select(pl.all().cast(pl.String).str.strip_chars().fill_null(""))
    numbers = table.values[at].select(pl.any_horizontal(pl.all().is_not_null())).to_series()
    opening = text[layout.clock.column if layout.clock else layout.columns[0]]
    for i in (~numbers).arg_true().head(_MOST_HEADINGS):
        line = text.drop(OVERFLOW, strict=False).row(i)
        _check_heading(line, layout, is_footer=bool(doubtful[at[i] :].all()))
    if table.time is not None:
        untimed = numbers & ~opening.str.contains(vocabulary.TOTAL_WORD) & ~_is_heading(opening)
        if untimed.any() and not tally.untimed:
            tally.untimed_example = opening.filter(untimed)[0]
        if tally.left_out is not None:
            tally.left_out.append(text.hstack([untimed.alias(UNTIMED)]))
        tally.untimed += int(untimed.sum())
        tally.skipped += int((~untimed).sum())
        return ~doubtful
    # With no time to go by, a row stays if it has a reading, a status word or a numbered label.
    status = pl.any_horizontal(
        pl.selectors.by_name(layout.numbers).str.contains(vocabulary.MISSING_WORD)
    )
    numbered = pl.any_horizontal(
        False, pl.selectors.by_name(layout.labels).str.contains(r"^[\w.-]*\d$")
    )
    stays = numbers | text.select(status | numbered).to_series()
    stays &= ~_is_heading(opening)
    tally.skipped += int((~stays).sum())
    if tally.left_out is not None:
        tally.left_out.append(text.filter(~stays).with_columns(pl.lit(False).alias(UNTIMED)))
    keep = np.ones(raw.height, dtype=bool)
    keep[at.filter(~stays).to_numpy()] = False
    return pl.Series(keep)


def _is_heading(opening: pl.Series) -> pl.Series:
    """Totals and limits. 'Nominal' may be a class of rows, so it counts only beside limits."""
    opening = opening.str.strip_chars(" :.")
    limits = opening.str.contains(vocabulary.LIMIT_WORD)
    aims = opening.str.contains(vocabulary.AIM_WORD) & limits.any()
    return (opening.str.contains(vocabulary.TOTAL_WORD + "$") | limits | aims).fill_null(False)


def _check_heading(line: tuple[str, ...], layout: Layout, *, is_footer: bool) -> None:
    """A header that comes again with other columns would put readings under the wrong names."""
    written = [plain for cell in line if (plain := vocabulary.plain(cell))]
    named = [name for name in layout.columns if vocabulary.plain(name)]
    if len(written) < len(named):
        named = [name for name in named if not re.fullmatch(r"x\d+", name)]
    shared = len(set(written) & set(map(vocabulary.plain, named)))
    if 2 * shared <= max(2, len(named)) or (is_footer and shared < len(named)):
        return
    for cell, name in zip(written, named, strict=False):
        if name in layout.numbers and f" {cell} " not in f" {vocabulary.plain(name)} ":
            raise OtherHeader


def _dates_carried_down(raw: pl.DataFrame, layout: Layout, tally: Tally) -> pl.DataFrame:
    """Log sheets give the date only on the first row of each day."""
    if not layout.clock or "clock" not in layout.clock.parts:
        return raw
    dates = stripped(raw[layout.clock.parts["stamp"]])
    timed = stripped(raw[layout.clock.parts["clock"]]).count()
    filled = dates.forward_fill()
    filled = filled if tally.last_date is None else filled.fill_null(tally.last_date)
    tally.last_date = filled.last()
    return raw if dates.count() > 0.6 * timed else raw.with_columns(filled)
