"""Reading on from a place in a text file that is still being written."""

import hashlib
import io
from dataclasses import dataclass, replace
from typing import BinaryIO

from engine.errors import NoRowsError
from engine.live.feed import Batch, Carried, Feed
from engine.monitor.baseline import Baseline
from engine.reading import Options, bounds, header
from engine.reading.blocks import Body
from engine.reading.raw import raw_of
from engine.reading.source import Opened, encoding_of, size_of

_HEAD, _BLOCK = 256 * 1024, 2 * bounds.LINE_BYTES


@dataclass(frozen=True)
class Mark:
    """A place in a file that is known by its contents: names change, and inodes are reused."""

    offset: int = 0
    digest: str = ""
    repeats_until: int | None = None

    def fits(self, file: BinaryIO) -> bool:
        return self.digest == _digest(file, self.offset)


class Tail:
    """How one file is laid out."""

    def __init__(self, file: BinaryIO, baseline: Baseline, *, final: bool):
        file.seek(0)
        head, options = file.read(_HEAD), Options().after(baseline.layout.options)
        head += file.readline(bounds.LINE_BYTES)
        encoding = {b"\xff\xfe": "utf_16_le", b"\xfe\xff": "utf_16_be"}.get(
            head[:2], options.encoding
        )
        self._newline = "\n".encode(encoding or "ascii")
        lines = head.split(self._newline)
        lines = lines if final and len(head) < _HEAD else lines[:-1]
        if not (head := self._newline.join(lines)):
            raise NoRowsError("it is empty; export it again.")
        self._encoding = encoding or encoding_of(head)
        raw = raw_of(Opened(io.BytesIO(self._utf8(head) + b"\n")), options)
        assert raw.dialect
        self.feed, self._separator = Feed(raw, baseline), raw.dialect.separator
        self._start = sum(
            len(line) + len(self._newline) for line in lines[: raw.dialect.first_row - 1]
        )

    def read(self, file: BinaryIO, mark: Mark, carried: Carried, *, final: bool) -> Batch | None:
        """Whole lines only; with `final`, also a last one that lacks nothing but its line end.

        The batch's cursor is the next mark, and what is carried.
        """
        file.seek(start := max(mark.offset, self._start))
        data, columns = file.read(_BLOCK), list(self.feed.layout.columns)
        lines, newline, rest = data.rpartition(self._newline)
        block, more = lines + newline, len(data) == _BLOCK
        if more and not block:
            raise bounds.long_line()
        if (
            final
            and not more
            and len(header.split(self._utf8(rest).decode(errors="replace"), self._separator))
            >= len(columns)
        ):
            block = data
        if not block:
            return None
        frame = Body(file, 0, 0, self._separator, columns).parse(
            self._utf8(block), *self.feed.plain
        )
        table, carried, problem = self.feed.table(frame, carried, final=final and not more)
        after = replace(mark, offset=start + len(block), digest=_digest(file, start + len(block)))
        return Batch(table, (after, carried), problem, mark.repeats_until, more)

    def _utf8(self, data: bytes) -> bytes:
        if self._encoding != "utf_8":
            data = data.decode(self._encoding, errors="replace").encode()
        return data.removeprefix(b"\xef\xbb\xbf")


def _digest(file: BinaryIO, offset: int) -> str:
    """Of the file's start, and of what lies just before `offset`."""
    if size_of(file) < offset:
        return "too short"
    digest = hashlib.blake2b(digest_size=12)
    for start in (0, max(0, offset - 2_048)):
        file.seek(start)
        digest.update(file.read(min(offset, 2_048)))
    return digest.hexdigest()
