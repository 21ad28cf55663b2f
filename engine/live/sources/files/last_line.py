"""A last line without a line end: some exports end so, and so does a logger in mid-write."""

import re
from collections.abc import Sequence

QUIET = 3.0  # seconds without a change, after which a file that looks finished counts as that
USUAL_WAIT = 30.0  # for a last cell that is as long as some above it, but not as the longest
LONGEST_WAIT = 3_600.0  # a logger may hold back the rest until its buffer is full again
_ENOUGH = 10  # cells to show how long the column's are


def wait_for(cell: str, above: Sequence[str], *, growing: bool) -> float:
    """Seconds that a file has to rest before its last `cell` counts as whole.

    `above` are cells of the same column. `growing` says that the file was written over some time.
    """
    own, others = _length(cell), sorted(map(_length, above))
    if len(others) >= _ENOUGH and own >= others[-1]:
        return QUIET
    return LONGEST_WAIT if growing or (others and own < others[0]) else USUAL_WAIT


def _length(cell: str) -> tuple[bool, int]:
    """Whether it has a decimal mark; and the characters after that, or else all of them.

    >>> _length("4"), _length("400."), _length("400,682")
    ((False, 1), (True, 0), (True, 3))
    """
    *whole, last = re.split("[.,]", cell)
    return bool(whole), len(last)
