"""The body of a text file as polars frames, one line-aligned block at a time."""

import os
import re
from collections import deque
from collections.abc import Collection, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from typing import BinaryIO

import polars as pl

from engine import words
from engine.errors import NoRowsError
from engine.reading import bounds
from engine.reading.text.header import SPACED_FIELD

BLOCK_BYTES = 16 * bounds.MB
_AHEAD = 2
OVERFLOW = "\0overflow"  # the first field past the last column
_HEAD_LINES = 2_000
_WINDOWS = 24
_WINDOW_BYTES = 32 * 1024


def size_of(file: BinaryIO) -> int:
    here = file.tell()
    size = file.seek(0, os.SEEK_END)
    file.seek(here)
    return size


def head_lines(file: BinaryIO) -> list[bytes]:
    """Enough whole lines to get past any heading."""
    file.seek(0)
    lines: list[bytes] = []
    while len(lines) < _HEAD_LINES and (len(lines) < 40 or file.tell() < 256 * 1024):
        if not (line := _line(file)):
            break
        lines.append(line)
    return lines


def line_start(file: BinaryIO, first_row: int) -> int:
    """The place of the first line of readings, whose number counts from 1."""
    file.seek(0)
    for passed in range(first_row):
        start = file.tell()
        if not _line(file):
            raise NoRowsError(
                f"its readings cannot start on line {first_row:,}, as it has only "
                f"{words.count(passed, 'line')}; choose an earlier one."
            )
    return start


def _line(file: BinaryIO) -> bytes:
    line = file.readline(bounds.LINE_BYTES + 1)
    if len(line) > bounds.LINE_BYTES:
        raise bounds.long_line()
    return line


@dataclass(frozen=True)
class Body:
    """The bytes from `start` to `end`, holding one row per line."""

    file: BinaryIO
    start: int
    end: int
    separator: str
    columns: list[str]

    def sample(self) -> pl.DataFrame:
        """Rows as text, from windows spread over the whole body; all of it if it is small."""
        self.file.seek(self.start)
        window = max(_WINDOW_BYTES, 6 * len(_line(self.file)))
        size = self.end - self.start
        if size <= 2 * _WINDOWS * window:
            return self.parse(self._block(self.start, size), ())
        parts = [self._block(self.start, 8 * window)]
        for i in range(1, _WINDOWS + 1):
            self.file.seek(self.start + 9 * window + (size - 10 * window) * i // _WINDOWS)
            _line(self.file)
            parts.append(self._block(self.file.tell(), window))
        return self.parse(b"".join(parts), ())

    def frames(self, numbers: Collection[str] = (), comma: bool = False) -> Iterator[pl.DataFrame]:
        """Every row. `numbers` come as floats for as long as they are plain, and then as text."""
        at = self.start
        ahead: deque[Future[pl.DataFrame]] = deque()
        with ThreadPoolExecutor(_AHEAD) as pool:  # keeps the cores busy between blocks
            while True:
                while len(ahead) <= _AHEAD and (block := self._block(at, BLOCK_BYTES)):
                    at += len(block)
                    ahead.append(pool.submit(self.parse, block, numbers, comma))
                if not ahead:
                    return
                yield (frame := ahead.popleft().result())
                numbers = [name for name in numbers if frame[name].dtype != pl.String]

    def _block(self, at: int, size: int) -> bytes:
        self.file.seek(min(at + size, self.end))
        _line(self.file)
        stop = min(self.file.tell(), self.end)
        self.file.seek(at)
        block = self.file.read(max(0, stop - at))
        if b'"' in block and block.count(b'"') % 2:  # finish a quoted field that spans lines
            more = b""
            while (
                len(more) < 64 * 1024 and self.file.tell() < self.end and (line := _line(self.file))
            ):
                more += line
                if line.count(b'"') % 2:
                    return block + more
        checked = 0
        while checked + bounds.LINE_BYTES < len(block):
            checked = block.rfind(b"\n", checked, checked + bounds.LINE_BYTES) + 1
            if not checked:
                raise bounds.long_line()
        return block

    def parse(self, block: bytes, numbers: Collection[str], comma: bool = False) -> pl.DataFrame:
        """With `comma`, the `numbers` have a decimal comma."""
        names = [*self.columns, OVERFLOW]
        if b"\0" in block:
            block = block.replace(b"\0", b"")
        if self.separator == " ":
            lines = pl.Series(block.decode(errors="replace").splitlines(), dtype=pl.String)
            fields = lines.str.extract_all(SPACED_FIELD)
            return pl.DataFrame(
                [
                    fields.list.get(j, null_on_oob=True).str.strip_chars('"').alias(name)
                    for j, name in enumerate(names)
                ]
            )
        quoted, typed = b'"' in block, set(numbers)
        if quoted and re.search(re.escape(self.separator.encode()) + b' +"', block[:65536]):
            block = self._requoted(block)

        def read(data: bytes, quotes: bool, floats: set[str]) -> pl.DataFrame:
            # polars takes data that starts with "x^" for zlib; a blank line prevents that.
            guard = data.startswith(b"x")
            return pl.read_csv(
                b"\n" + data if guard else data,
                has_header=False,
                skip_lines=int(guard),
                separator=self.separator,
                quote_char='"' if quotes else None,
                schema={name: pl.Float64 if name in floats else pl.String for name in names},
                decimal_comma=comma and bool(floats),
                encoding="utf8-lossy",
                truncate_ragged_lines=True,
                missing_columns="insert",
                extra_columns="ignore",
                raise_if_empty=False,
            )

        if typed and not (comma and self.separator == ","):
            with suppress(pl.exceptions.ComputeError):
                frame = read(block, quoted, typed)
                if not (comma and _has_pointed_number(block, frame)):
                    return frame
        if b"\r" in block:
            block = block.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        try:
            return read(block, quoted, set())
        except pl.exceptions.ComputeError:
            return read(self._requoted(block), quoted, set())

    def _requoted(self, block: bytes) -> bytes:
        """Keep the quotes that enclose a whole field; any other, such as an inch mark, is text."""
        mark = re.escape(self.separator.encode())
        field = rb'(?:(?<=%s)|^) *("(?:[^"]|""){0,65536}+") *(?=%s|\r?$)|"' % (mark, mark)
        return re.sub(field, lambda m: m[1] or "″".encode(), block, flags=re.MULTILINE)


def _has_pointed_number(block: bytes, frame: pl.DataFrame) -> bool:
    """Even with decimal commas, polars takes the thousands mark of 1.234 for a decimal point."""
    if b"." not in block:
        return False
    in_text = frame.select(pl.col(pl.String).str.count_matches(".", literal=True).sum())
    return block.count(b".") > sum(in_text.row(0))


def whole_lines_end(file: BinaryIO, start: int) -> tuple[int, bytes, bytes]:
    """Where the last line end is, the last whole line, and whatever follows it."""
    size = size_of(file)
    file.seek(max(start, size - 2 * bounds.LINE_BYTES))
    whole, _, rest = file.read().rpartition(b"\n")
    return size - len(rest), whole.rpartition(b"\n")[2], rest
