"""Settling each column's decimal mark: its own numbers first, then the file's, then habit."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace

import polars as pl

from engine import words
from engine.errors import AmbiguousError
from engine.reading.cells.numbers import styles_of
from engine.reading.layout import Layout


def with_number_styles(
    layout: Layout, columns: list[pl.Series], like: Layout
) -> tuple[Layout, dict[str, str]]:
    """Add decimal marks and unit suffixes; also return each column's doubtful number, if any."""
    styles = styles_of([column for column in columns if column.dtype == pl.String])
    votes = Counter(style.decimal for style in styles.values() if style.decimal)
    known = words.match_names(styles, like.numbers)
    separator = layout.dialect.separator if layout.dialect and layout.sheet is None else None
    same_dialect = like.dialect is not None and like.dialect.separator == separator
    comma, grouped, doubtful = [], [], {}
    for name, style in styles.items():
        decimal = layout.options.decimal or style.decimal
        if decimal is None and style.doubtful:
            if votes:
                decimal = votes.most_common(1)[0][0]
            elif same_dialect and known.get(name) in (*like.comma, *like.grouped):
                decimal = "," if known[name] in like.comma else "."
            elif separator == ";" and "," in style.doubtful:
                decimal = ","
            elif "," in style.doubtful:
                doubtful[name] = style.doubtful
        elif decimal is None and votes:
            decimal = votes.most_common(1)[0][0]
        if decimal == ",":
            comma.append(name)
        if style.doubtful and decimal and decimal not in style.doubtful:
            grouped.append(name)
    suffixes = {name: style.suffix for name, style in styles.items() if style.suffix}
    return replace(layout, comma=tuple(comma), grouped=tuple(grouped), suffixes=suffixes), doubtful


def number_notes(layout: Layout, doubtful: dict[str, str], stations: list[str]) -> list[str]:
    if name := next((name for name in stations if name in doubtful), None):
        choices = {",": doubtful[name].replace(",", "."), ".": doubtful[name].replace(",", "")}
        raise AmbiguousError(
            f"the number {words.quoted(doubtful[name])} in column {words.quoted(name)} could be "
            f"{' or '.join(choices.values())}, and no other number settles whether the comma is a "
            "decimal or a thousands mark; set the decimal mark to ',' or '.'.",
            "decimal",
            choices,
        )

    def where(columns: Iterable[str]) -> str:
        names = [name for name in columns if name in stations]
        return "all stations" if len(names) == len(stations) > 1 else words.names(names)

    found = {
        "The decimal mark is a comma": where(layout.comma),
        "Thousands marks were removed": where(layout.grouped),
    }
    return [f"{fact} in {names}." for fact, names in found.items() if names]
