"""Which columns are stations, and which are counters, codes, flags or text."""

import re

import numpy as np
import polars as pl

from engine.reading.cells import vocabulary

TEXT = "text"
# These count only for whole numbers, and only as the last word: 'Batch weight' is a station.
_CODE = re.compile(
    r"(?:\b(?:id|code|flag|flags|qc|qa|status|state|quality|class|label|batch|lot|subgroup|group"
    r"|record|row|obs|observation|serial|anomaly|changepoint|fault|mode|run|sample|shift|poc|seq"
    r"|sequence|nr|num|number|aqs|recipe|product|phase|stage|cluster|target|type|category)|#"
    r"|^(?:index|idx|n|year|month|day|hour|minute|week|weekday|site|station|machine|line|unit"
    r"|sensor|tag|channel|method|part|cycle|step|unnamed 0))(?: 2)?$|^(?:flag|qc|is)\b"
    r"|^(?:tag|sensor|station|site|device|point) ?(?:id|index)$"
)
_NUMBERED = re.compile(r"(?:^|[ _a-z])No\.?$|[ _]no\.?$")  # but NO is a gas
_REMARK = re.compile(r"\b(?:comments?|notes?|remarks?|description|operator|qualifier|name|event)$")
_TOTAL = re.compile(
    r"\b(?:total\w*|cum\w*|count\w*|kwh|mwh|energy|odometer|hours|runtime|uptime)\b"
)
_ELAPSED = re.compile(r"^(?:t|elapsed.*|seconds|secs|minutes)(?: (?:s|ms|min|h|sec))?$")
_ROWS_TO_JUDGE = 8


def why_label(column: pl.Series, numbers: pl.Series, *, first: bool) -> str | None:
    """What a sampled column is if it is not a station. `numbers` is the same column as floats."""
    name = vocabulary.plain(column.name)
    values = numbers.drop_nulls().to_numpy()
    values = values[np.isfinite(values)]
    if column.dtype == pl.Boolean:
        return "a flag"
    if column.dtype == pl.String and _mostly_text(column, numbers, values):
        return TEXT
    coded = _CODE.search(name) or _NUMBERED.search(column.name)
    if not len(values):
        return "empty" if coded or _REMARK.search(name) else None
    whole = bool((values == np.rint(values)).all())
    if whole and coded:
        return "a code or counter"
    steps = np.diff(values.clip(-1e150, 1e150))
    one_way = bool((steps >= 0).all() or (steps <= 0).all())
    if first and one_way and (vocabulary.names_time(column.name) or name.startswith("elapsed")):
        return "elapsed time"
    if len(values) < _ROWS_TO_JUDGE:
        return None
    if whole and values.min() == 0 and values.max() == 1:
        return "a flag"
    if whole and max((steps == 1).mean(), (steps == -1).mean()) >= 0.85:
        return "a counter"
    if one_way and steps.any() and (_TOTAL.search(name) or _ELAPSED.search(name)):
        return "a running total" if _TOTAL.search(name) else "elapsed time"
    return None


def paired_flags(numbers: list[pl.Series]) -> list[str]:
    """In a run of value, flag, value, flag, ... up to the last column: the flags."""

    def is_flag(column: pl.Series) -> bool:
        return bool(column.is_in([*map(float, range(10))]).all()) and column.n_unique() <= 4

    flags = []
    for j in range(len(numbers) - 1, 0, -2):
        if not is_flag(numbers[j]):
            break
        flags.append(j)
    measured = sum(not is_flag(numbers[j - 1]) for j in flags)
    return [numbers[j].name for j in flags] if measured >= max(3, len(flags) / 2) else []


def _mostly_text(column: pl.Series, numbers: pl.Series, values: np.ndarray) -> bool:
    if numbers.null_count() == column.null_count():
        return False
    text = column.filter(numbers.is_null()).drop_nulls().str.strip_chars()
    text = text.filter((text != "") & ~text.str.contains(vocabulary.MISSING_WORD))
    # One or two words among many different numbers are a status, however often they occur.
    status = text.n_unique() <= 3 and len(np.unique(values)) >= 5
    return len(text) > len(values) and not status
