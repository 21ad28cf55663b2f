"""A text file that is still being written, as raw rows from any place in it."""

import io
from contextlib import suppress
from dataclasses import dataclass
from typing import BinaryIO

from engine.errors import NoRowsError
from engine.reading import bounds
from engine.reading.layout import Options
from engine.reading.sources.files import encoding_of
from engine.reading.sources.opened import Opened
from engine.reading.sources.raw import Raw, raw_of
from engine.reading.text import header
from engine.reading.text.blocks import Body
from engine.reading.text.sections import headers, section_starts

_HEAD, _BLOCK = 256 * 1024, 2 * bounds.LINE_BYTES
_BY_MARK = {b"\xff\xfe": "utf_16_le", b"\xfe\xff": "utf_16_be"}


@dataclass(frozen=True)
class Block:
    lines: bytes  # whole ones, as they are in the file
    rest: bytes  # a last line that has no end yet
    more: bool  # whether the file goes on


class GrowingText:
    """How the part of a file from `top` on is laid out, going by the lines it had at the time.

    `names` are columns to know its header by. With `final`, a last line counts without its end.
    """

    def __init__(
        self, file: BinaryIO, options: Options, names: list[str], *, top: int, final: bool
    ):
        file.seek(0)
        encoding = _BY_MARK.get(file.read(2), options.encoding)
        file.seek(top)
        head = file.read(_HEAD) + file.readline(bounds.LINE_BYTES)
        self.newline = _line_end(head, encoding)
        lines = head.split(self.newline)
        lines = lines if final and len(head) < _HEAD else lines[:-1]
        if not (head := self.newline.join(lines)):
            raise NoRowsError("it is empty; export it again.")
        self._encoding = encoding or encoding_of(head)
        if top:
            options = options.without_line_numbers()
        self.raw = _first_section(self.utf8(head), names, options)
        assert self.raw.dialect
        self._dialect = self.raw.dialect
        self._top_lines = lines[: self._dialect.first_row - 1]
        self.heading = b"".join(line + self.newline for line in self._top_lines)

    def start_rows_at(self, below: int) -> None:
        """At most so many lines below the header; any that follow are rows, however odd."""
        lines = self._top_lines[: self._dialect.header_row + below]
        self.heading = b"".join(line + self.newline for line in lines)

    def block(self, file: BinaryIO, start: int, size: int = _BLOCK) -> Block:
        """Up to `size` bytes from `start` on; all of them with -1."""
        file.seek(start)
        data = file.read(size)
        lines, newline, rest = data.rpartition(self.newline)
        if (more := len(data) == size) and not newline:
            raise bounds.long_line()
        return Block(lines + newline, b"" if more else rest, more)

    def next_header(self, lines: bytes) -> int | None:
        """The place in `lines` of the first header that names other columns than its own."""
        own = self.utf8(self.heading)
        text = own + self.utf8(lines)
        for start, _ in list(headers(text, self.raw.sample.columns))[1:]:
            if start >= len(own):
                before = text.count(b"\n", len(own), start)
                return len(lines) - len(lines.split(self.newline, before)[-1])
        return None

    def body(self, columns: list[str]) -> Body:
        """What parses its lines, once they are in UTF-8."""
        return Body(io.BytesIO(), 0, 0, self._dialect.separator, columns)

    def fields(self, line: bytes) -> list[str]:
        return header.split(self.utf8(line).decode(errors="replace"), self._dialect.separator)

    def utf8(self, data: bytes) -> bytes:
        if self._encoding != "utf_8":
            data = data.decode(self._encoding, errors="replace").encode()
        if self.newline == b"\r":
            data = data.replace(b"\r", b"\n")
        return data.removeprefix(b"\xef\xbb\xbf")


def _first_section(text: bytes, names: list[str], options: Options) -> Raw:
    """Up to the first header that has rows above it, and names other columns."""
    for end in section_starts(text, names):
        with suppress(NoRowsError):
            return raw_of(Opened(io.BytesIO(text[:end])), options)
    raw = raw_of(Opened(io.BytesIO(text + b"\n")), options)
    if raw.dialect and not raw.dialect.header_row and any(headers(text, names)):
        # Later lines of another form have outvoted the header, and the rows just below it.
        top = text.split(b"\n")[: raw.dialect.first_row - 1]
        with suppress(NoRowsError):
            return raw_of(Opened(io.BytesIO(b"\n".join([*top, b""]))), options)
    return raw


def _line_end(head: bytes, encoding: str | None) -> bytes:
    """As that encoding writes it, without the mark that it may put before a text."""
    if b"\n" not in head and head.count(b"\r") > 1:
        return b"\r"
    return "\n".encode(encoding or "ascii").removeprefix("".encode(encoding or "ascii"))
