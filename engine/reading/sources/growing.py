"""A text file that is still being written, as raw rows from any place in it."""

import io
from dataclasses import dataclass
from typing import BinaryIO

from engine.errors import NoRowsError
from engine.reading import bounds
from engine.reading.layout import Options
from engine.reading.sources.files import encoding_of
from engine.reading.sources.opened import Opened
from engine.reading.sources.raw import raw_of
from engine.reading.text import header
from engine.reading.text.blocks import Body

_HEAD, _BLOCK = 256 * 1024, 2 * bounds.LINE_BYTES
_BY_MARK = {b"\xff\xfe": "utf_16_le", b"\xfe\xff": "utf_16_be"}


@dataclass(frozen=True)
class Block:
    lines: bytes  # in UTF-8
    end: int  # the place in the file after them
    more: bool  # whether the file goes on


class GrowingText:
    """How one file is laid out, going by the lines that it had when this was made.

    With `final`, the file is finished, so that a last line counts even without its line end.
    """

    def __init__(self, file: BinaryIO, options: Options, *, final: bool):
        file.seek(0)
        head = file.read(_HEAD) + file.readline(bounds.LINE_BYTES)
        encoding = _BY_MARK.get(head[:2], options.encoding)
        self._newline = "\n".encode(encoding or "ascii")
        lines = head.split(self._newline)
        lines = lines if final and len(head) < _HEAD else lines[:-1]
        if not (head := self._newline.join(lines)):
            raise NoRowsError("it is empty; export it again.")
        self._encoding = encoding or encoding_of(head)
        self.raw = raw_of(Opened(io.BytesIO(self._utf8(head) + b"\n")), options)
        assert self.raw.dialect
        self._separator, heading = (
            self.raw.dialect.separator,
            lines[: self.raw.dialect.first_row - 1],
        )
        self._start = sum(len(line) + len(self._newline) for line in heading)

    def block(self, file: BinaryIO, offset: int, *, final: bool) -> Block | None:
        """The next whole lines from `offset` on; None if there is none yet."""
        file.seek(start := max(offset, self._start))
        data = file.read(_BLOCK)
        lines, newline, rest = data.rpartition(self._newline)
        whole, more = lines + newline, len(data) == _BLOCK
        if more and not whole:
            raise bounds.long_line()
        if final and not more and self._has_every_field(rest):
            whole = data
        return Block(self._utf8(whole), start + len(whole), more) if whole else None

    def body(self, columns: list[str]) -> Body:
        """What parses its blocks."""
        return Body(io.BytesIO(), 0, 0, self._separator, columns)

    def _has_every_field(self, line: bytes) -> bool:
        fields = header.split(self._utf8(line).decode(errors="replace"), self._separator)
        return len(fields) >= self.raw.sample.width

    def _utf8(self, data: bytes) -> bytes:
        if self._encoding != "utf_8":
            data = data.decode(self._encoding, errors="replace").encode()
        return data.removeprefix(b"\xef\xbb\xbf")
