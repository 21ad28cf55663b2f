"""The columns in which a historian says whether a reading can be trusted."""

import re

import polars as pl

from engine.reading.cells import vocabulary
from engine.reading.cells.numbers import to_numbers

_GRADE = re.compile(r"(?:quality|\bstatus|integrity)(?: ?(?:code|detail))?$")
_GOOD = re.compile(r"^(?:is ?)?(?:good|valid|validity)$")
_OPC_GOOD = 192  # OPC codes below 64 are bad, and so are Ignition's own above 255


def names_quality(name: str) -> bool:
    return any(pattern.search(vocabulary.plain(name)) for pattern in (_GRADE, _GOOD))


def marked_bad(labels: pl.DataFrame) -> pl.Series:
    """Plain numbers count only as OPC codes, since 0 is good in some systems and bad in others."""
    bad = pl.repeat(False, labels.height, eager=True)
    for column in labels:
        if not names_quality(column.name):
            continue
        text, codes = column.cast(pl.String), to_numbers(column)
        if _GOOD.search(vocabulary.plain(column.name)):
            bad |= text.str.contains(r"(?i)^(?:false|no|0|0\.0)$").fill_null(False)
        elif (codes == _OPC_GOOD).any():
            bad |= (~codes.is_between(64, 255)).fill_null(False)
        else:
            bad |= text.str.contains(r"(?i)^(?:bad|invalid)").fill_null(False)
    return bad
