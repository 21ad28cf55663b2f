"""The running condition: rows that fail it, and those just after, are neither fitted nor scored."""

import operator
import re
from dataclasses import dataclass
from datetime import timedelta

import numpy as np
import polars as pl

from engine import words
from engine.errors import FitError, ReadError
from engine.monitor.points import Points, column, label
from engine.reading import Table
from engine.reading.grid import duration, length_of
from engine.reading.numbers import to_numbers
from engine.reading.ordering import micros
from engine.stats.arrays import Mask

_TESTS = {">": operator.gt, ">=": operator.ge, "<": operator.lt, "<=": operator.le}
_TESTS |= {"=": operator.eq, "!=": operator.ne}
_ALIASES = {"above": ">", "below": "<", "==": "=", "is": "=", "is not": "!=", "≥": ">=", "≤": "<="}
_CONDITION = re.compile(r"(.+?)(>=|<=|==|!=|[<>=≥≤]| above | below | is not | is )([^<>=]+)")
_NEVER = -(2**62)

Condition = str | tuple[str, str, float | str]
Settling = int | str | timedelta


@dataclass(frozen=True)
class Running:
    column: str
    test: str
    value: float | str
    settling: int = 0
    timed: bool = False  # whether settling is in microseconds rather than rows

    @classmethod
    def of(cls, condition: Condition, settling: Settling) -> "Running":
        found = _CONDITION.fullmatch(condition[:500]) if isinstance(condition, str) else None
        parts = found.groups() if found else condition if isinstance(condition, tuple) else ()
        name, test, value = (str(part).strip(" '\"") for part in (*parts, "", "", "")[:3])
        test, number = _ALIASES.get(test, test), to_numbers(pl.Series([value]))[0]
        if len(parts) != 3 or test not in _TESTS or (number is None and test not in ("=", "!=")):
            raise FitError(
                f"A running condition reads like 'speed > 10' or 'state = RUN', not {condition!r}."
            )
        return cls(name, test, value if number is None else number, *_settling(settling))

    @property
    def wait(self) -> Settling:
        return timedelta(microseconds=self.settling) if self.timed else self.settling

    def __str__(self) -> str:
        value = f"{self.value:.10g}" if isinstance(self.value, float) else words.quoted(self.value)
        wait = duration(self.settling) if self.timed else words.count(self.settling, "row")
        after = f", after {wait} to settle" * bool(self.settling)
        return f"{words.quoted(self.column)} {self.test} {value}{after}"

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


def _settling(settling: Settling) -> tuple[int, bool]:
    try:
        if isinstance(settling, timedelta):
            return max(0, settling // timedelta(microseconds=1)), bool(settling)
        if not str(settling).isdecimal():
            return length_of(str(settling)), True
    except ReadError:
        raise FitError(
            f"Settling is a number of rows or a time such as 10m, not {settling!r}."
        ) from None
    return int(settling), False
