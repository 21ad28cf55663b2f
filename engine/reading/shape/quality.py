"""The columns in which a historian says whether a reading can be trusted."""

import re
from collections.abc import Collection

import polars as pl

from engine import words
from engine.reading.cells import vocabulary
from engine.reading.cells.numbers import to_numbers

_GRADE = re.compile(r"(?:quality|\bstatus|integrity)(?: ?(?:code|detail))?$")
_GOOD = re.compile(r"^(?:is ?)?(?:good|valid|validity)$")
_OPC_GOOD = 192  # OPC codes below 64 are bad, and so are Ignition's own above 255


def names_quality(name: str) -> bool:
    return any(pattern.search(vocabulary.plain(name)) for pattern in (_GRADE, _GOOD))


def opc_columns(labels: pl.DataFrame, known: Collection[str]) -> tuple[str, ...]:
    """The columns of OPC codes: those that show its code for good, and any `known` from before."""
    graded = [name for name in labels.columns if _GRADE.search(vocabulary.plain(name))]
    before = words.match_names(graded, known)
    return tuple(n for n in graded if n in before or (to_numbers(labels[n]) == _OPC_GOOD).any())


def marked_bad(labels: pl.DataFrame, opc: Collection[str]) -> pl.Series:
    """Plain numbers count only in `opc` columns, as 0 is good in some systems and bad in others."""
    bad = pl.repeat(False, labels.height, eager=True)
    for column in labels:
        if not names_quality(column.name):
            continue
        text, codes = column.cast(pl.String), to_numbers(column)
        if _GOOD.search(vocabulary.plain(column.name)):
            bad |= text.str.contains(r"(?i)^(?:false|no|0|0\.0)$").fill_null(False)
        elif column.name in opc:
            bad |= (~codes.is_between(64, 255)).fill_null(False)
        else:
            bad |= text.str.contains(r"(?i)^(?:bad|invalid)").fill_null(False)
    return bad
