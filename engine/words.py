"""Numbers, lists and names as they appear in sentences."""

import math
import re
import unicodedata
from collections.abc import Iterable
from datetime import datetime

MARK = "\u2060"  # invisible, and ignored when names are matched


def count(n: int, noun: str, plural: str | None = None) -> str:
    """
    >>> count(1, "row"), count(1200, "row")
    ('1 row', '1,200 rows')
    """
    return f"{n:,} {noun if n == 1 else plural or noun + 's'}"


def listing(items: Iterable[str], most: int = 6) -> str:
    """
    >>> listing("abc"), listing("abcde", most=2)
    ('a, b and c', 'a, b and 3 more')
    """
    shown = list(items)
    if len(shown) > most:
        shown = [*shown[:most], f"{len(shown) - most:,} more"]
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def quoted(name: str) -> str:
    """Users' text inside a sentence: on one line, printable and of bounded length."""
    text = "".join(c if c.isprintable() else " " for c in name[:81].removesuffix(MARK))
    return f"'{text}'" if len(text) <= 80 else f"'{text[:77]}...'"


def names(items: Iterable[str], most: int = 6) -> str:
    return listing(map(quoted, items), most)


def number(value: float, spread: float) -> str:
    """`value` with as many decimals as show `spread` to two digits.

    >>> number(1013.2549, spread=0.5), number(14.26, spread=3)
    ('1013.25', '14.3')
    """
    if not 0 < spread < math.inf or abs(value) >= 1e15:
        return f"{value:.10g}"
    decimals = max(0, 1 - math.floor(math.log10(spread)))
    return f"{value:z.{decimals}f}"


def unit(name: str | None) -> str:
    """As it follows a number: with its space, or nothing."""
    return f" {name}" if name else ""


def side(offset: float) -> str:
    return "high" if offset > 0 else "low"


def chance(p: float) -> str:
    """
    >>> chance(0.0312), chance(1e-30)
    ('p = 0.031', 'p ≤ 0.001')
    """
    return f"p = {p:.2g}" if p > 0.001 else "p ≤ 0.001"


def moment(time: datetime) -> str:
    """
    >>> moment(datetime(2024, 3, 1)), moment(datetime(2024, 3, 1, 8, 30))
    ('2024-03-01', '2024-03-01 08:30')
    """
    text = f"{time:%Y-%m-%d %H:%M:%S}".removesuffix(":00")
    return f"{text} {time:%Z}" if time.tzinfo else text.removesuffix(" 00:00")


def span(seconds: float) -> str:
    """
    >>> span(4.2), span(4_000), span(400_000)
    ('4 s', '67 min', '5 days')
    """
    for size, unit in ((86_400, "days"), (3_600, "h"), (60, "min")):
        if seconds >= 2 * size:
            return f"{seconds / size:,.0f} {unit}"
    return f"{max(seconds, 0):.0f} s"


def size(n: int) -> str:
    """A number of bytes.

    >>> size(512), size(81_400), size(999_900), size(2_500_000_000)
    ('512 bytes', '81.4 kB', '1 MB', '2.5 GB')
    """
    rounded = float(f"{n:.3g}")
    for unit, bytes_in_it in (("GB", 1e9), ("MB", 1e6), ("kB", 1e3)):
        if rounded >= bytes_in_it:
            return f"{rounded / bytes_in_it:g} {unit}"
    return count(n, "byte")


def when(time: datetime | None, row: int) -> str:
    return moment(time) if time else f"row {row:,}"


def _folded(name: str) -> str:
    return re.sub(rf"[\s_{MARK}]+", "", unicodedata.normalize("NFKC", name).casefold())


def match_names(wanted: Iterable[str], present: Iterable[str]) -> dict[str, str]:
    """Pair each wanted name with the present one it means; names without a partner are left out.

    An exact match wins. Otherwise letter case, spaces and underscores are ignored, as long as that
    leaves a single candidate on both sides.
    """
    asked, have = list(wanted), set(present)
    loose: dict[str, tuple[list[str], list[str]]] = {}
    for side, unmatched in enumerate([set(asked) - have, have - set(asked)]):
        for name in unmatched:
            loose.setdefault(_folded(name), ([], []))[side].append(name)
    pairs = {a[0]: b[0] for a, b in loose.values() if len(a) == len(b) == 1}
    return {name: pairs.get(name, name) for name in asked if name in have or name in pairs}
