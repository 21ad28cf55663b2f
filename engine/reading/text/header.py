"""Finding the table in the first lines of a text file: separator, names, units, first row."""

import csv
import re
from collections import Counter
from dataclasses import dataclass
from functools import lru_cache

from engine import words
from engine.errors import NoRowsError, ReadError
from engine.reading import bounds
from engine.reading.cells import vocabulary
from engine.reading.layout import Dialect, Options
from engine.reading.names import guarded

SEPARATORS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars", " ": "spaces"}
SPACED_FIELD = r'"[^"]*"|\S+'
_JUDGED_COLUMNS = 40  # enough to tell a line of data from a heading
_BODY_LINES = 30
_IGNITION = ["#NAMES"]  # opens a saved dataset, whose names are followed by types, not units

Row = list[str]


@dataclass(frozen=True)
class Header:
    dialect: Dialect
    columns: list[str]
    unnamed: list[str]  # columns that got a made-up name
    units: dict[str, str]
    notes: list[str]


def find_header(lines: list[str], options: Options) -> Header:
    """`lines` are the first lines of the file, enough of them to reach well into the data."""
    if not any(line.strip() for line in lines):
        raise NoRowsError("it is empty; export it again.")
    if re.match(r"\s*(?:<[?!a-zA-Z]|\[?\s*\{|%PDF)", "".join(lines[:2])[:200]) and (
        max(map(len, lines[1:]), default=0) == 0 or not any(map(_has_values, lines[-3:]))
    ):
        raise ReadError("it holds HTML, XML, JSON or PDF, not a table; export it as CSV.")
    separator = _checked(options.separator) or _separator_of(lines)
    rows = _split_all(lines, separator)
    first = _first_data_row(rows, options)
    body = [row for row in rows[first:] if any(row)]
    if not body:
        raise NoRowsError("it has no rows of readings, only text or a header; export it again.")
    width = Counter(map(len, body)).most_common(1)[0][0]
    if options.header_row is None:
        names_at = _names_row(rows[:first], body, width)
    else:
        names_at = options.header_row - 1
    names = _aligned(rows[names_at], body, width, separator) if names_at >= 0 else []
    width = max(width, len(names)) if names else max(map(len, body[:_BODY_LINES]))
    bounds.check_columns(width)
    names = _over_values(names + [""] * (width - len(names)), body[0])
    above = rows[names_at - 1] if names_at > 0 else []
    columns = distinct_names(_with_groups(names, above))
    below = [_aligned(row, body, width, separator) for row in rows[names_at + 1 : first]]
    below *= rows[0][:1] != _IGNITION
    units = next((row for row in below if names_at >= 0 and _units_share(row) > 0), [])

    notes = [f"Fields are separated by {SEPARATORS.get(separator, repr(separator))}."]
    notes *= separator != "," and width > 1
    if names_at < 0:
        notes.append("No line names the columns, so they are called x1, x2, ... from the left.")
    if first > 1 or (first and names_at < 0):
        named = (
            f"Column names are on line {names_at + 1}; readings" if names_at >= 0 else "Readings"
        )
        notes.append(f"{named} start on line {first + 1}.")
    if repeated := [name for name, n in Counter(names).items() if name and n > 1]:
        notes.append(f"Columns that share a name ({words.names(repeated)}) were told apart.")
    return Header(
        Dialect(separator, names_at + 1, first + 1),
        columns,
        [column for column, name in zip(columns, names, strict=True) if not name],
        {c: u for c, unit in zip(columns, units, strict=False) if (u := unit.strip("()[]-– "))},
        notes,
    )


def distinct_names(names: list[str]) -> list[str]:
    """
    >>> distinct_names(["T", "", "T"])
    ['T', 'x2', 'T (2)']
    """
    taken, seen, result = set(names), Counter[str](), []
    for position, name in enumerate(names, 1):
        stem = new = name or f"x{position}"
        seen[stem] += 1
        if seen[stem] > 1 or (not name and stem in taken):
            while new in taken:
                new = f"{stem} ({max(seen[stem], 2)})"
                seen[stem] += new in taken
        taken.add(new)
        result.append(guarded(new))
    return result


def split(line: str, separator: str) -> Row:
    if separator == " ":
        fields = [field.strip('"') for field in re.findall(SPACED_FIELD, line)]
    elif '"' not in line:
        fields = line.split(separator)
    else:
        try:
            fields = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
        except csv.Error:
            fields = line.split(separator)
    return [" ".join(field.split()) for field in fields]


def _has_values(line: str) -> bool:
    return any(map(_is_value, re.split(r"[,;\t|]", line[:500]))) and not re.search(
        "[<{}:]\\D", line
    )


def _split_all(lines: list[str], separator: str) -> list[Row]:
    """A quoted field that runs over several lines goes to its first line; the others are empty."""
    rows: list[Row] = []
    while (at := len(rows)) < len(lines):
        odd = (
            [i for i in range(at, min(at + 200, len(lines))) if lines[i].count('"') % 2]
            if lines[at].count('"') % 2
            else []
        )
        opens = odd and re.search(rf'(?:^|{re.escape(separator)})"[^"]*$', lines[at])
        closes = [i for i in odd[1:] if re.search(rf'"(?:{re.escape(separator)}|$)', lines[i])]
        last = closes[0] if opens and closes and closes[0] == odd[1] else at
        rows += [split(" ".join(lines[at : last + 1]), separator), *[[] for _ in range(last - at)]]
    return rows


def _checked(separator: str | None) -> str | None:
    separator = {"tab": "\t", "\\t": "\t", "space": " "}.get(separator or "", separator)
    if separator and (len(separator.encode()) != 1 or separator in '"\r\n'):
        raise ReadError(f"the separator must be one character, not {words.quoted(separator)}.")
    return separator


def _separator_of(lines: list[str]) -> str:
    """The separator that cuts the body into rows of equal width and clean values.

    Decimal commas make a comma cut equal rows too, but into scraps such as '5;12'.
    """
    filled = [line for line in lines if line.strip(" \t,;|") and not line.startswith("```")]
    body = filled[len(filled) // 2 :][:: max(1, len(filled) // (2 * _BODY_LINES))]

    def merit(separator: str) -> float:
        rows = [split(line[:2000], separator) for line in body]
        widths = Counter(len(split(line, separator)) for line in body[:10])
        width, alike = widths.most_common(1)[0] if widths else (0, 0)
        judged = [cell for row in rows for cell in row[:_JUDGED_COLUMNS] if cell]
        if not judged or (width < 2 and separator != ";"):
            return 0.0
        clean = sum(_is_value(cell) or vocabulary.is_missing_word(cell) for cell in judged) / len(
            judged
        )
        if width < 2:  # a single column, perhaps with decimal commas; then its name has none
            return 1.2 if clean > 0.9 and "," not in filled[0] and not _is_value(filled[0]) else 0.0
        if separator == " " and clean < 0.6 and body[-1].count(",") > 1:  # names such as Zone 1
            return 0.0
        tidiness = (0.1 + clean) * (0.5 + 0.5 * alike / widths.total())
        return tidiness * {" ": 0.6, ",": 0.98}.get(separator, 1.0)

    merits = {separator: merit(separator) for separator in SEPARATORS}
    if any(merits[separator] > 0.15 for separator in ";\t|"):
        merits[" "] = 0.0
    return max(merits, key=merits.__getitem__)


@lru_cache(4096)
def _is_value(cell: str) -> bool:
    return vocabulary.is_value(cell)


def _first_data_row(rows: list[Row], options: Options) -> int:
    """The first line that looks like the body of the file, and is followed by more of the same."""
    header_row = options.header_row or 0
    if not 0 <= header_row <= len(rows):
        raise ReadError(f"the header cannot be line {header_row}; give 1 to {len(rows)}, or 0.")
    if options.first_row is not None:
        if not header_row < options.first_row <= len(rows):
            raise ReadError(f"the first row must be line {header_row + 1} to {len(rows)}.")
        return options.first_row - 1
    filled = [i for i in range(header_row, len(rows)) if any(rows[i])]
    valued = [i for i in filled if any(map(_is_value, rows[i][:_JUDGED_COLUMNS]))]
    if not valued:
        return len(rows)
    widths = Counter(len(rows[i]) for i in valued[len(valued) // 3 :])
    width = max(widths, key=lambda w: widths[w] * min(w, 8))
    full = [rows[i] for i in valued if len(rows[i]) == width]
    body = full[len(full) // 2 :][:: max(1, len(full) // (2 * _BODY_LINES))]
    judged = range(min(width, _JUDGED_COLUMNS))
    timed = [j for j in judged if 2 * sum(vocabulary.is_time(row[j]) for row in body) >= len(body)]
    kept = [j for j in judged if 2 * sum(_is_value(row[j]) for row in body) >= len(body)] or judged

    def is_data(row: Row) -> bool:
        at = [*row, *[""] * width]
        if timed:
            return vocabulary.is_time(at[timed[0]]) and (any(row[1:]) or len(row) == width)
        good = sum(
            _is_value(at[j])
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
        titles = [row for row in after[:3] if is_heading(row) and not any(map(_is_value, row))]
        headed = any(is_heading(rows[k]) for k in filled[max(0, at - 4) : at])
        if not is_data(rows[i]) or (titles and not headed and any(map(is_data, after[1:]))):
            continue
        if (
            options.header_row is None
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
    if any(cell and not _is_value(cell) and not vocabulary.is_missing_word(cell) for cell in own):
        return True
    if not all(cell.isdigit() for cell in own if cell) or len(set(own)) < max(2, len(own)):
        return False
    fractions = [
        not cell.isdigit() for line in below for cell in line if vocabulary.is_number(cell)
    ]
    order = [int(cell) for cell in own if cell]
    return order == sorted(order) and sum(fractions) > 0.8 * len(fractions)


def _names_row(above: list[Row], body: list[Row], width: int) -> int:
    """Of the lines just above the data, the one that names the most columns; -1 if none does."""
    if above and above[0][:1] in (["TOA5"], ["TOACI1"], _IGNITION) and len(above) > 1:
        return 1
    used = sum(any(row[j] for row in body[:_BODY_LINES] if j < len(row)) for j in range(width))
    best, most, run = -1, 0.0, 0
    for i in reversed([i for i, row in enumerate(above) if any(row)][-40:]):
        named = {cell for cell in above[i] if cell.strip("-=_#`: ")}
        if (
            2 * sum(map(bool, above[i])) < used + (used == 2)
            or not named
            or len(above[i]) > 2 * width + 1
        ):
            if best >= 0:
                break
            continue
        merit = min(len(named), used) / used + 0.6 * any(map(vocabulary.names_time, above[i][:3]))
        merit -= 0.7 * _units_share(above[i]) + 0.3 * sum(map(_is_value, named)) / len(named)
        merit += 1 - 0.01 * run - 0.3 * (abs(len(above[i]) - width) > 1)
        # Of two lines with the same names, as after a restart with no row between, the later holds.
        if merit > most and not (best >= 0 and sorted(above[i]) == sorted(above[best])):
            best, most = i, merit
        run += 1
    return best


def _units_share(row: Row) -> float:
    """The share of cells that are units, if that is enough to make it a row of units."""
    filled = [cell for cell in row if cell]
    units = sum(vocabulary.is_unit(cell) or cell[0] + cell[-1] in ("()", "[]") for cell in filled)
    return units / len(filled) if 3 * units >= len(filled) > 0 else 0.0


def _aligned(names: Row, body: list[Row], width: int, separator: str) -> Row:
    """A heading with one cell over each field of the data."""
    names = list(names)
    if names and names[0].startswith("#") and (names[0] != "#" or len(names) > width):
        names[:1] = [bare] if (bare := names[0].lstrip("# ")) else []
    while len(names) > width and not names[-1]:
        names.pop()
    if len(names) == width - 1 and all(row[-1] for row in body):
        first = [row[0] for row in body[:_BODY_LINES]]
        if separator == " " and re.match(vocabulary.CLOCK, body[0][min(1, len(body[0]) - 1)]):
            names.insert(1, "")  # one name over a date and a time
        elif (
            not any(map(vocabulary.names_time, names))
            and not any("." in cell for cell in first)
            and len(set(first)) == len(first)
        ):
            names.insert(0, "")  # R writes row names without a heading
    return names


def _over_values(names: Row, first: Row) -> Row:
    """In pairs of time and value, a tag's name may stand over its time rather than its value."""
    named = [j for j, name in enumerate(names) if name]
    if len(named) > 1 and all(
        j + 1 < min(len(first), len(names)) and not names[j + 1] and vocabulary.is_time(first[j])
        for j in named
    ):
        return ["", *names[:-1]]
    return names


def _with_groups(names: Row, above: Row) -> Row:
    """Where names repeat under merged group headings, put the heading first."""
    seen = Counter(names)
    if sum(map(bool, above)) < 2 or all(seen[name] == 1 for name in names if name):
        return names
    group, result = "", []
    for name, heading in zip(names, [*above, *[""] * len(names)], strict=False):
        group = heading or group
        result.append(
            f"{group} {name}".strip()
            if name and seen[name] > 1 and not vocabulary.names_time(name)
            else name
        )
    return result
