"""The running condition: rows that fail it, and those just after, are neither fitted nor scored."""

import operator
import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from numbers import Real
from typing import Any

import numpy as np
import polars as pl

from engine import words
from engine.control.points import Points, column, label
from engine.errors import FitError, ReadError
from engine.reading import Table
from engine.reading.cells.numbers import to_numbers
from engine.reading.shape.grid import duration, length_of
from engine.reading.time.ordering import micros
from engine.stats.arrays import Mask

_TESTS = {">": operator.gt, ">=": operator.ge, "<": operator.lt, "<=": operator.le}
_TESTS |= {"=": operator.eq, "!=": operator.ne}
_ALIASES = {"above": ">", "below": "<", "==": "=", "is": "=", "is not": "!=", "≥": ">=", "≤": "<="}
_CONDITION = re.compile(r"(.+?)(>=|<=|==|!=|[<>=≥≤]| above | below | is not | is )([^<>=]+)")
_NEVER = -(2**62)

Condition = str | tuple[str, str, float | str]


@dataclass(frozen=True)
class Running:
    column: str
    test: str
    value: float | str
    settling: int = 0
    timed: bool = False  # whether settling is in microseconds rather than rows

    @classmethod
    def of(cls, condition: Condition, settling: int | str) -> Running:
        if not isinstance(condition, str):
            parts: Sequence[object] = condition
        elif found := _CONDITION.fullmatch(condition[:500]):
            parts = found.groups()
        else:
            raise _unreadable(condition)
        name, test, value = (str(part).strip(" '\"") for part in parts)
        test, number = _ALIASES.get(test, test), to_numbers(pl.Series([value]))[0]
        if test not in _TESTS or (number is None and test not in ("=", "!=")):
            raise _unreadable(condition)
        return cls(name, test, value if number is None else number, *_settling(settling))

    def __str__(self) -> str:
        value = f"{self.value:.10g}" if isinstance(self.value, float) else words.quoted(self.value)
        text = f"{words.quoted(self.column)} {self.test} {value}"
        wait = duration(self.settling) if self.timed else words.count(self.settling, "row")
        return f"{text}, after {wait} to settle" if self.settling else text

    def holds(self, table: Table) -> pl.Series:
        """Null where the column is empty."""
        purpose = "tell whether the process runs"
        if isinstance(self.value, str):
            cells = label(table, self.column, purpose).str.to_lowercase()
            passed = _TESTS[self.test](cells, self.value.lower())
        else:
            passed = _TESTS[self.test](to_numbers(column(table, self.column, purpose)), self.value)
        return passed

    def settled(self, points: Points, stopped: int | None) -> tuple[Mask, int | None]:
        """`stopped` is the last row or time that was not running, before and after these points."""
        assert points.running is not None
        at = micros(points.time) if self.timed and points.time is not None else points.rows
        if self.timed and points.time is None and len(points):
            raise FitError("A settling time needs data with times; give a number of rows instead.")
        stops = np.append(
            _NEVER if stopped is None else stopped, np.where(points.running, _NEVER, at)
        )
        last = np.maximum.accumulate(stops)
        return points.running & (at - last[1:] > self.settling), int(last[-1])


def plain_condition(condition: Any) -> Condition:
    """Text as it is; else a column, a test and a value."""
    if isinstance(condition, str):
        return condition
    if not isinstance(condition, tuple | list) or len(condition) != 3:
        raise _unreadable(condition)
    name, test, value = condition
    return str(name), str(test), float(value) if isinstance(value, Real) else str(value)


def plain_settling(settling: Any) -> int | str:
    """A number of rows, or a time as text."""
    if isinstance(settling, timedelta):
        length = settling // timedelta(microseconds=1)
        return duration(length) if length > 0 else 0
    return int(text) if re.fullmatch(r"[0-9]{1,15}", text := str(settling).strip()) else text


def _settling(settling: int | str) -> tuple[int, bool]:
    """Its length, and whether that is in microseconds rather than rows."""
    try:
        return (length_of(settling), True) if isinstance(settling, str) else (settling, False)
    except ReadError:
        raise FitError(
            f"Settling is a number of rows or a time such as 10m, not {settling!r}."
        ) from None


def _unreadable(condition: object) -> FitError:
    return FitError(
        f"A running condition reads like 'speed > 10' or 'state = RUN', not {condition!r}."
    )
