"""Headers further down a file that name other columns, as after a change to the logger."""

import re
from collections.abc import Iterable, Iterator
from itertools import pairwise

from engine.errors import ReadError
from engine.reading.cells import vocabulary
from engine.reading.layout import Options
from engine.reading.text import header

_PROBES = 3  # names that are searched for; a header may have lost some of them
_FIRST_LINES = 50  # enough to get past a title to some rows
_PREAMBLE = 20  # lines, at most, in a table of gains or limits above the readings


class OtherHeader(ReadError):
    """The header comes again, with other columns or in another order."""

    def __init__(self) -> None:
        super().__init__(
            "its header comes again further down with other columns; split the file at that line, "
            "and give both parts."
        )


def section_starts(text: bytes, names: Iterable[str]) -> list[int]:
    """Where a table with other columns follows the first, in the UTF-8 `text` of a file's top.

    A header is a line that holds most of the `names`.
    """
    found = list(headers(text, names))
    while len(found) > 1:
        (top, above), (start, below) = found[:2]
        same_table = above == below or any(map(vocabulary.names_time, above & below))
        if same_table or text.count(b"\n", top, start) > _PREAMBLE:
            break
        del found[0]
    return [start for start, _ in found[1:]]


def sections(text: bytes, options: Options) -> list[bytes]:
    """A whole file in UTF-8, cut before each header that differs from the one before it."""
    lines = text.split(b"\n", _FIRST_LINES + (options.first_row or options.usual_first_row or 0))[
        :-1
    ]
    top = [line.decode(errors="replace").strip("\ufeff\r") for line in lines]
    later = section_starts(text, header.find_header(top, options).columns)
    return [text[start:end] for start, end in pairwise([0, *later, len(text)])]


def headers(text: bytes, names: Iterable[str]) -> Iterator[tuple[int, set[str]]]:
    """The start and the names of each header that differs from the one before it."""
    names = list(names)
    known = set(map(vocabulary.plain, names))
    probes = sorted(names, key=lambda name: (name.isascii(), len(name)))[-_PROBES:]
    lowered, starts, before = text.lower(), set(), None
    for probe in probes:
        for found in re.finditer(re.escape(probe.encode().lower()), lowered):
            starts.add(text.rfind(b"\n", 0, found.start()) + 1)
    for start in sorted(starts):
        end = text.find(b"\n", start)
        line = text[start : end if end >= 0 else None].decode(errors="replace")
        cuts = [list(map(vocabulary.plain, header.split(line, mark))) for mark in header.SEPARATORS]
        cells = max(cuts, key=lambda cells: len(known.intersection(cells)))
        if 2 * len(known.intersection(cells)) > max(2, len(known)) and cuts != before:
            before = cuts
            yield start, set(cells)
