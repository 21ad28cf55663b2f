"""Numbers such as -999 that stand for a missing reading."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import polars as pl

Codes = dict[str, tuple[float, ...]]

_NINES = [
    float("9" * digits + tail) for digits in range(2, 10) for tail in ("", ".9", ".99", ".999")
]
# No instrument reads these by chance, so one is enough. The others have to repeat.
_CERTAIN = {-code for code in _NINES if code >= 999} | {-32768.0, -32767.0, -7999.0, -6999.0}
_CERTAIN |= {7999.0, 9.9e37, 9.91e37, 9.96921e36, 3.402823e38, -3.402823e38, 3.4028235e38}
_CERTAIN |= {-3.4028235e38, -1e30, -9.9e37}
_LIKELY = {*_NINES, *(-code for code in _NINES), -200.0, -888.0, -8888.0, -777.0, -7777.0, -1000.0}
_LIKELY |= {-9990.0, -9998.0, -998.0, 6999.0, 32767.0, 65535.0, 1e30}
_DEAD = 20  # rows of nothing but one code
CANDIDATES = np.array(sorted(_CERTAIN | _LIKELY))


@dataclass
class Census:
    """Per station: how often each candidate occurs, and the range of all other readings.

    Adding the same rows in any batches gives the same codes.
    """

    counts: dict[str, Counter[float]] = field(default_factory=dict)
    ranges: dict[str, tuple[float, float]] = field(default_factory=dict)

    def add(self, columns: Sequence[pl.Series]) -> Census:
        for column, low, high in zip(columns, *_ends(columns), strict=True):
            counts = self.counts.setdefault(column.name, Counter())
            if not column.count():
                low, high = np.inf, -np.inf
            elif low in CANDIDATES or high in CANDIDATES:
                # A candidate between other readings is never far out.
                values = column.drop_nulls().to_numpy()
                coded = np.isin(values, CANDIDATES[(low <= CANDIDATES) & (high >= CANDIDATES)])
                found, times = np.unique(values[coded], return_counts=True)
                counts.update(dict(zip(found.tolist(), times.tolist(), strict=True)))
                low, high = values[~coded].min(initial=np.inf), values[~coded].max(initial=-np.inf)
            before = self.ranges.get(column.name, (low, high))
            self.ranges[column.name] = (min(low, before[0]), max(high, before[1]))
        return self

    def far_out(self) -> Counter[float]:
        """How often each candidate occurs far outside its station's other readings."""
        total: Counter[float] = Counter()
        for name, counts in self.counts.items():
            total.update({code: n for code, n in counts.items() if self._is_far(name, code)})
        return total

    def codes(self, known: Mapping[str, Sequence[float]]) -> Codes:
        """The codes in use, for each station that they are far from, added to the `known` ones."""
        far = self.far_out()
        used = {code for code, n in far.items() if n > 1 or code in _CERTAIN}
        codes = {name: {*known.get(name, ())} for name in self.counts}
        for name, counts in self.counts.items():
            codes[name] |= {code for code in used if self._is_far(name, code)}
            if used.intersection(_NINES):  # such files fill each field with as many nines as fit
                dead = (
                    self.ranges[name][0] == np.inf and counts.total() >= _DEAD and len(counts) == 1
                )
                codes[name] |= {
                    c for c in counts if c in _NINES and (dead or self._is_far(name, c))
                }
        return {name: tuple(sorted(found)) for name, found in codes.items() if found}

    def _is_far(self, name: str, code: float) -> bool:
        low, high = self.ranges[name]
        if low > high:  # nothing else was read; 999 may well be a pressure
            return code in _CERTAIN or code == -200
        if code > 0:
            return high < code / 2 and low > -code / 2
        if code in _CERTAIN:
            return low > 0.8 * code
        return low > code / 10 or (low > code / 2 and low - code > high - low)


def _ends(columns: Sequence[pl.Series]) -> tuple[Sequence[Any], Sequence[Any]]:
    if len({len(column) for column in columns}) == 1:  # as a frame, they are done side by side
        frame = pl.DataFrame(columns)
        return frame.min().row(0), frame.max().row(0)
    return [column.min() for column in columns], [column.max() for column in columns]


def without(column: pl.Series, codes: Sequence[float], counts: Counter[float]) -> pl.Series:
    """The column with its codes made null, which are added to `counts`."""
    for code in codes:
        coded = column == code
        if found := int(coded.sum()):
            counts[code] += found
            column = column.set(coded.fill_null(False), None)
    return column
