"""Where the heading of a text file ends and its readings begin."""

import re
from collections import Counter
from functools import lru_cache

import numpy as np
import polars as pl

from engine.errors import ReadError
from engine.reading.cells import vocabulary
from engine.reading.cells.numbers import to_numbers
from engine.reading.layout import Options

JUDGED_COLUMNS = 40  # enough to tell a line of data from a heading
BODY_LINES = 30  # enough to show what a line of data looks like
_EVEN_STEPS = 1.25  # the longest step over the shortest; wavelengths are rounded
_MANY_STEPS = 5  # fewer readings may be nearly even by chance, so those have to be exactly so

Row = list[str]


@lru_cache(4096)
def is_value(cell: str) -> bool:
    return vocabulary.is_value(cell)


def heading_length(rows: list[Row], options: Options) -> int:
    """How many lines of titles, names and units stand above the readings.

    Readings that `first_row` skips are no part of the heading.
    """
    header_row = options.header_row or 0
    if not 0 <= header_row <= len(rows):
        raise ReadError(f"the header cannot be line {header_row}; give 1 to {len(rows)}, or 0.")
    if options.first_row is not None:
        if options.first_row <= header_row:
            raise ReadError(
                f"the first line of readings must be line {header_row + 1} or later, "
                f"not {options.first_row}."
            )
        return _heading_within(rows, options.first_row - 1, options.header_row)
    usual = (options.usual_first_row or 0) - 1
    if (
        header_row <= usual < len(rows)
        and _heading_within(rows, usual, options.header_row) == usual
    ):
        return usual
    return _first_data_row(rows, options.header_row)


def _heading_within(rows: list[Row], most: int, chosen_header: int | None) -> int:
    """The length of the heading, where the readings are known to have begun after `most` lines."""
    length = _first_data_row(rows, chosen_header)
    below = [row for row in rows[most : most + BODY_LINES] if any(row)]
    if length >= most or not below:
        return min(length, most)
    if chosen_header is None:  # the first numbers may be a table of settings above the real one
        for i in reversed(range(length, most)):
            if _names_columns(rows[i], below[0]) and rows[i] not in rows[:length]:
                length = min(most, _first_data_row(rows, i + 1))
                break
    if length < most and _numbers_columns(rows[length], below):
        length += 1
    return length


def _names_columns(row: Row, readings: Row) -> bool:
    """Whether a line has a name of its own over each field of the `readings`, or all but one."""
    names = {cell for cell in row if cell and not vocabulary.is_missing_word(cell)}
    width = sum(map(bool, readings))
    return (
        len(names) >= max(min(2, width), width - 1)
        and not any(map(is_value, names))
        and not all(map(vocabulary.is_unit, names))
    )


def _numbers_columns(row: Row, below: list[Row]) -> bool:
    """Whether a line holds channel numbers or wavelengths: numbers that rise in even steps."""

    def rises_evenly(line: Row) -> bool:
        steps = to_numbers(pl.Series(line, dtype=pl.String)).drop_nulls().diff()[1:].to_numpy()
        if len(steps) < 2 or steps.min() <= 0:
            return False
        if len(steps) < _MANY_STEPS:
            return bool(np.allclose(steps, steps[0]))
        return bool(steps.max() <= _EVEN_STEPS * steps.min())

    if any(map(vocabulary.is_time, row)):
        return False
    return rises_evenly(row) and 2 * sum(map(rises_evenly, below)) < len(below)


def _first_data_row(rows: list[Row], chosen_header: int | None) -> int:
    """The first line that looks like the body of the file, and is followed by more of the same."""
    header_row = chosen_header or 0
    filled = [i for i in range(header_row, len(rows)) if any(rows[i])]
    valued = [i for i in filled if any(map(is_value, rows[i][:JUDGED_COLUMNS]))]
    if not valued:
        return len(rows)
    widths = Counter(len(rows[i]) for i in valued[len(valued) // 3 :])
    width = max(widths, key=lambda w: widths[w] * min(w, 8))
    full = [rows[i] for i in valued if len(rows[i]) == width]
    body = full[len(full) // 2 :][:: max(1, len(full) // (2 * BODY_LINES))]
    judged = range(min(width, JUDGED_COLUMNS))
    timed = [j for j in judged if 2 * sum(vocabulary.is_time(row[j]) for row in body) >= len(body)]
    kept = [j for j in judged if 2 * sum(is_value(row[j]) for row in body) >= len(body)] or judged

    def is_data(row: Row) -> bool:
        at = [*row, *[""] * width]
        if timed:
            return vocabulary.is_time(at[timed[0]]) and (any(row[1:]) or len(row) == width)
        good = sum(
            is_value(at[j])
            or (bool(at[j]) and vocabulary.is_missing_word(at[j]) and not vocabulary.is_unit(at[j]))
            for j in kept
        )
        text = sum(bool(at[j]) for j in kept) - good
        return good > 0 and good >= text and 3 * len(row) > 2 * width

    def is_heading(row: Row) -> bool:
        return (
            not is_data(row)
            and 2 * sum(map(bool, row)) > width
            and not re.match(vocabulary.TOTAL_WORD, row[0])
        )

    for at, i in enumerate(filled):
        after = [rows[k] for k in filled[at + 1 : at + 7]]
        titles = [row for row in after[:3] if is_heading(row) and not any(map(is_value, row))]
        headed = any(is_heading(rows[k]) for k in filled[max(0, at - 4) : at])
        if not is_data(rows[i]) or (titles and not headed and any(map(is_data, after[1:]))):
            continue
        if (
            chosen_header is None
            and not headed
            and not timed
            and after
            and _numbers_as_names(rows[i], after, list(kept))
        ):
            return filled[at + 1]
        return i
    return len(rows)


def _numbers_as_names(row: Row, below: list[Row], numeric: list[int]) -> bool:
    """Whether a first line of mostly numbers is a header: wavelengths, site codes or 0, 1, 2."""
    own = [row[j] for j in numeric if j < len(row)]
    if any(cell and not is_value(cell) and not vocabulary.is_missing_word(cell) for cell in own):
        return True
    if not all(cell.isdigit() for cell in own if cell) or len(set(own)) < max(2, len(own)):
        return False
    fractions = [
        not cell.isdigit() for line in below for cell in line if vocabulary.is_number(cell)
    ]
    order = [int(cell) for cell in own if cell]
    return order == sorted(order) and sum(fractions) > 0.8 * len(fractions)
