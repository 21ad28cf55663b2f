"""Codes for a missing reading, as people write them."""

import math
import re

import polars as pl

from engine import words
from engine.errors import ReadError
from engine.reading.cells.numbers import to_numbers

# A comma divides codes where a sign or a space is beside it, or nothing follows.
_BETWEEN = r"[;\s]+,?|,(?=[-+−–;\s]|$)"
# Too few digits follow the comma for thousands, or for a code of its own.
_DECIMAL_COMMA = r"[^,]*,(?:\d\d?|0\d{3,})(?:[eE].*)?"


def missing_codes(text: str) -> list[float]:
    """The codes in a line that a person typed; none for "none", or for an empty line.

    >>> missing_codes("-999, 9999"), missing_codes("-1,00; -9,99"), missing_codes("none")
    ([-999.0, 9999.0], [-1.0, -9.99], [])
    """
    if text.strip().lower() == "none":
        return []
    parts = filter(None, re.split(_BETWEEN, text))
    codes = [code for part in parts for code in _codes_in(part, listed=";" in text)]
    return list(dict.fromkeys(codes))


def code_of(text: str, decimal: str = ".") -> float:
    """One code, read as a cell would be; `decimal` settles only the likes of 9,999."""
    if (code := _number(text, decimal)) is None:
        raise ReadError(
            f"{words.quoted(text)} is not a number, so it cannot be a code for a missing reading; "
            "give one such as -999 or -1,00. Text among readings always counts as missing."
        )
    return code


def _codes_in(part: str, *, listed: bool) -> list[float]:
    """With `listed`, semicolons divide the codes, so commas do not."""
    if "," not in part:
        return [code_of(part)]
    numbers = {number for mark in ".," if (number := _number(part, mark)) is not None}
    if len(numbers) == 1 and (listed or re.fullmatch(_DECIMAL_COMMA, part)):
        return list(numbers)
    if not numbers:
        return [code_of(piece) for piece in part.split(",") if piece]
    meanings = " or ".join(f"{number:.15g}" for number in sorted(numbers, key=abs))
    raise ReadError(
        f"The code {words.quoted(part)} could be {meanings}, or several codes; write it with a "
        "decimal point and no thousands mark, and put a space between codes."
    )


def _number(text: str, decimal: str) -> float | None:
    number: float | None = to_numbers(pl.Series([text], dtype=pl.String), decimal)[0]
    return number if number is not None and math.isfinite(number) else None
