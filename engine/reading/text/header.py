"""Finding the table in the first lines of a text file: separator, names, units, first row."""

import csv
import re
from collections import Counter
from dataclasses import dataclass

from engine import words
from engine.errors import NoRowsError, ReadError
from engine.reading import bounds
from engine.reading.cells import vocabulary
from engine.reading.layout import Dialect, Options
from engine.reading.names import guarded
from engine.reading.text.heading import BODY_LINES, JUDGED_COLUMNS, Row, heading_length, is_value

SEPARATORS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars", " ": "spaces"}
SPACED_FIELD = r'"[^"]*"|\S+'
_IGNITION = ["#NAMES"]  # opens a saved dataset, whose names are followed by types, not units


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
    first = heading_length(rows, options)
    body = [row for row in rows[first:] if any(row)]
    if not body:
        raise NoRowsError("it has no rows of readings, only text or a header; export it again.")
    width = Counter(map(len, body)).most_common(1)[0][0]
    if options.header_row is None:
        names_at = _names_row(rows[:first], body, width)
    else:
        names_at = options.header_row - 1
    names = _aligned(rows[names_at], body, width, separator) if names_at >= 0 else []
    width = max(width, len(names)) if names else max(map(len, body[:BODY_LINES]))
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
    start = options.first_row or first + 1
    if start > 2 or (start > 1 and names_at < 0):
        named = (
            f"Column names are on line {names_at + 1}; readings" if names_at >= 0 else "Readings"
        )
        notes.append(f"{named} start on line {start}.")
    if start > first + 1:
        notes.append(
            f"Skipped {words.count(start - first - 1, 'line')} of readings above line {start}, as "
            "chosen; that holds for this file only."
        )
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
    return any(map(is_value, re.split(r"[,;\t|]", line[:500]))) and not re.search("[<{}:]\\D", line)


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
    body = filled[len(filled) // 2 :][:: max(1, len(filled) // (2 * BODY_LINES))]

    def merit(separator: str) -> float:
        rows = [split(line[:2000], separator) for line in body]
        widths = Counter(len(split(line, separator)) for line in body[:10])
        width, alike = widths.most_common(1)[0] if widths else (0, 0)
        judged = [cell for row in rows for cell in row[:JUDGED_COLUMNS] if cell]
        if not judged or (width < 2 and separator != ";"):
            return 0.0
        clean = sum(is_value(cell) or vocabulary.is_missing_word(cell) for cell in judged) / len(
            judged
        )
        if width < 2:  # a single column, perhaps with decimal commas; then its name has none
            return 1.2 if clean > 0.9 and "," not in filled[0] and not is_value(filled[0]) else 0.0
        if separator == " " and clean < 0.6 and body[-1].count(",") > 1:  # names such as Zone 1
            return 0.0
        tidiness = (0.1 + clean) * (0.5 + 0.5 * alike / widths.total())
        return tidiness * {" ": 0.6, ",": 0.98}.get(separator, 1.0)

    merits = {separator: merit(separator) for separator in SEPARATORS}
    if any(merits[separator] > 0.15 for separator in ";\t|"):
        merits[" "] = 0.0
    return max(merits, key=merits.__getitem__)


def _names_row(above: list[Row], body: list[Row], width: int) -> int:
    """Of the lines just above the data, the one that names the most columns; -1 if none does."""
    if above and above[0][:1] in (["TOA5"], ["TOACI1"], _IGNITION) and len(above) > 1:
        return 1
    used = sum(any(row[j] for row in body[:BODY_LINES] if j < len(row)) for j in range(width))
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
        merit -= 0.7 * _units_share(above[i]) + 0.3 * sum(map(is_value, named)) / len(named)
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
        first = [row[0] for row in body[:BODY_LINES]]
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
