"""Written numbers into floats: decimal marks, thousands marks, signs and units in cells."""

from dataclasses import dataclass

import polars as pl

from engine.reading.cells import vocabulary

# These show the decimal mark on their own. What is left, such as 1,234, could be either.
_EITHER = r"^[-+]?[1-9]\d{0,2}[.,]\d{3}$"
_WITH = {
    ".": r"^[-+]?(?:\d*\.\d*(?:[eE][-+]?\d+)?|\d{1,3}(?:,\d{2,3})*,\d{3}(?:\.\d*)?)$",
    ",": r"^[-+]?(?:\d*,\d*(?:[eE][-+]?\d+)?|\d{1,3}(?:\.\d{3})+(?:,\d*)?)$",
}
_SUFFIX = r"^[-+−]?[\d.,]*\d\s*([^\d\s.,)\-].*)$"


@dataclass(frozen=True)
class Style:
    """What a sample of one column shows about how its numbers are written."""

    decimal: str | None = None  # the decimal mark, where some value proves it
    doubtful: str | None = None  # a value that reads differently under the two marks
    suffix: str = ""


def styles_of(columns: list[pl.Series]) -> dict[str, Style]:
    """Of text columns of one length. Plain numbers are usual, and are told for all at once."""
    if not columns:
        return {}
    cells = pl.concat(columns, rechunk=True)

    def counts(holds: pl.Series) -> list[int]:
        return holds.fill_null(False).to_numpy().reshape(len(columns), -1).sum(axis=1).tolist()

    tests = (
        cells.cast(pl.Float64, strict=False).is_not_null(),
        cells.str.contains(".", literal=True),
    )
    styles = {}
    for column, plain, pointed, unsure in zip(
        columns, *map(counts, (*tests, cells.str.contains(_EITHER))), strict=True
    ):
        if 0 < plain == column.count() and (pointed > unsure or not pointed):
            styles[column.name] = Style("." if pointed else None)
        elif 0 < plain == column.count() == unsure:
            styles[column.name] = Style(None, column.first(ignore_nulls=True))
        else:
            styles[column.name] = _style_of(column.drop_nulls())
    return styles


def _style_of(text: pl.Series) -> Style:
    text = text.str.strip_chars()
    suffixes = text.str.extract(_SUFFIX).drop_nulls()
    suffix = suffixes.mode().min() if 2 * len(suffixes) > len(text) else ""
    suffix = suffix if isinstance(suffix, str) and vocabulary.is_unit(suffix) else ""
    text = _tidied(text, suffix)
    either = text.str.contains(_EITHER)
    doubtful, sure = text.filter(either), text.filter(~either)
    votes = {mark: sure.str.contains(pattern).sum() for mark, pattern in _WITH.items()}
    decimal = max(votes, key=votes.__getitem__) if any(votes.values()) else None
    example = doubtful[0] if len(doubtful) else None
    # Writers either pad all decimals or trim them, so 1,250 beside 980 is a thousands mark.
    whole = sure.filter(sure.str.contains(r"^[-+]?[1-9]\d{2}$"))
    if example and not decimal and len(whole) and doubtful.str.ends_with("0").any():
        decimal = "." if "," in example else ","
    return Style(decimal, example, suffix)


def to_numbers(column: pl.Series, decimal: str = ".", suffix: str = "") -> pl.Series:
    """Float64, null where a cell is not a number. `decimal` decides only the doubtful cells."""
    if column.dtype == pl.Float64:
        return column
    if column.dtype != pl.String:
        return column.cast(pl.Float64, strict=False)
    if decimal == ".":
        numbers = column.cast(pl.Float64, strict=False)
    else:  # a cell with a point needs a closer look
        swapped = column.str.replace(".", "?", literal=True).str.replace(",", ".", literal=True)
        numbers = swapped.cast(pl.Float64, strict=False)
    if numbers.null_count() == column.null_count():
        return numbers
    odd = (numbers.is_null() & column.is_not_null()).arg_true()
    text = pl.first()
    comma = text.str.contains(_WITH[","])
    point = text.str.contains(_WITH["."])
    use_comma = comma if decimal == "," else comma & ~point
    bare = (
        pl.when(use_comma)
        .then(text.str.replace_all(".", "", literal=True).str.replace(",", ".", literal=True))
        .when(point)
        .then(text.str.replace_all(",", "", literal=True))
        .otherwise(text)
    )
    spelled = column.gather(odd)
    distinct = spelled.unique()
    read = _tidied(distinct, suffix).to_frame("cell").select(bare.cast(pl.Float64, strict=False))
    return numbers.scatter(odd, spelled.replace_strict(distinct, read.to_series()))


def _tidied(text: pl.Series, suffix: str) -> pl.Series:
    """Plain digits, a leading ASCII sign, and no grouping but points and commas."""
    text = text.str.strip_chars().str.strip_suffix(suffix).str.strip_chars(' \u00a0\u202f"″$€£')
    if not text.str.contains(r"[^0-9.,eE-]|\d-").any():
        return text
    return (
        text.str.normalize("NFKC")
        .str.replace_all("[−–]", "-")
        .str.replace(r"^\((.*)\)$|^(.*\d)-$", "-${1}${2}")
        .str.replace(r"^([-+]?[\d.]+)[dD]([-+]?\d+)$", "${1}e${2}")
        .str.replace_all(r"[ '’](\d{3})\b", "${1}")
    )
