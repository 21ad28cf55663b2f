"""Reading on from a mark in a file, for the sources that follow files."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import BinaryIO

import numpy as np
from msgspec import structs

from engine import words
from engine.baseline.baseline import Baseline
from engine.errors import NoRowsError, ReadError, StationwatchError
from engine.live.incident import Incident, left_out, unread
from engine.live.intake.parsing import Parsed, Parser, check_columns, finished
from engine.live.sources.files import last_line
from engine.live.sources.files.marks import Contents, Mark
from engine.reading import Options, Table
from engine.reading.reader import naming
from engine.reading.shape.long import keys_of
from engine.reading.shape.side_by_side import SeveralTables
from engine.reading.sources.files import opened
from engine.reading.sources.growing import Block, GrowingText
from engine.reading.sources.raw import raw_of
from engine.reading.text.blocks import size_of
from engine.reading.text.sections import OtherHeader
from engine.reading.time.ordering import is_newest_first, micros
from engine.workspace.events import LOST

FOR_GOOD = 2**62  # as the start of a next file: the writer has left this one, whatever its times
_CONTAINERS = (b"PK\x03\x04", b"PAR1", b"\xd0\xcf\x11\xe0")  # zip or xlsx, Parquet, xls
_GROWING = 10.0  # seconds between a file's first reading and its last change, that make it a log
_KEPT_LAYOUTS = 4
_SAMPLED = 64 * 1024  # bytes, to find the first time in a file
_ABOVE = 32 * 1024  # bytes before a last line that it is compared with


@dataclass(frozen=True, eq=False)
class Portion:
    """What one reading of a file gave."""

    mark: Mark
    tables: list[Table] = field(default_factory=list)
    incidents: list[Incident] = field(default_factory=list)
    more: bool = False
    wait: float | None = None  # seconds of rest after which what is left can be read
    goes_first: bool = False  # whether what is left belongs before the next file

    @property
    def is_all(self) -> bool:
        return not self.more and self.wait is None

    @property
    def is_due_soon(self) -> bool:
        return self.wait is not None and self.wait <= last_line.USUAL_WAIT


class Files:
    def __init__(self, baseline: Baseline):
        self.contents, self._baseline = Contents(), baseline
        self._options = Options().after(baseline.layout.options)
        self._layouts: list[tuple[GrowingText, Parser, Path]] = []

    def read(self, path: Path, mark: Mark, idle: float, next_start: int | None = None) -> Portion:
        """Some of what follows the mark, in a file that has rested for `idle` seconds.

        `next_start` is the first time in the file that comes after it, or 0 without times.
        Raises OSError as it is, and NoRowsError if the file has no rows yet.
        """
        with self.contents.open(path) as file, _naming(path):
            if not _is_text(file):
                if idle < last_line.QUIET:
                    return Portion(mark, wait=last_line.QUIET, goes_first=True)
                if mark.offset:
                    return Portion(mark)
                return _with(Portion(mark.moved_to(file, size_of(file))), self._whole(path))
            portion = Portion(mark, more=True)
            while portion.more and not portion.tables:  # past headers that have no rows
                text, parser = self._layout(path, file, portion.mark.top, idle)
                earlier, (portion, rest) = (
                    portion.incidents,
                    self._lines(file, portion.mark, text, parser),
                )
                portion = replace(portion, incidents=earlier + portion.incidents)
            if not text.utf8(rest).strip(b" \t\r\0\x1a"):
                return portion
            return self._with_last_line(file, portion, rest, (text, parser), idle, next_start)

    def start(self, path: Path) -> int:
        """The earliest time at the top of a file; 0 without times. It raises as `read` does."""
        with self.contents.open(path) as file, _naming(path):
            parts = self._first_lines(path, file) if _is_text(file) else self._whole(path)
            if not (tables := [part.table for part in parts if len(part.table)]):
                raise NoRowsError("it has no rows of readings.")
        times = [micros(table.time) for table in tables if table.time is not None]
        return int(np.concatenate(times).min()) if times else 0

    def refused(self, path: Path, mark: Mark, error: StationwatchError) -> Portion:
        """For a file that is given up from that mark on."""
        lines = 0
        with suppress(OSError, ReadError), self.contents.open(path) as file:
            if _is_text(file):
                file.seek(mark.offset)
                lines = sum(1 for line in file if line.strip())
        incident = unread(path.name, str(error), lines)
        return Portion(structs.replace(mark, refused=True), incidents=[incident])

    def _first_lines(self, path: Path, file: BinaryIO) -> list[Parsed]:
        """Some under the first header that has any."""
        top = 0
        while True:
            text, parser = self._layout(path, file, top, last_line.QUIET)
            top += len(text.heading)
            block = text.block(file, top, max(_SAMPLED, 8 * len(text.heading)))
            parsed, header = self._up_to_header(block, text, parser, None)
            if parsed and len(parsed.table):
                return [parsed]
            if header is None:
                return [_parsed(block.rest, text, parser, None)] if block.rest else []
            top += header

    def _lines(
        self, file: BinaryIO, mark: Mark, text: GrowingText, parser: Parser
    ) -> tuple[Portion, bytes]:
        """The whole lines up to any new header, and the line without an end that follows them."""
        start, incidents = max(mark.offset, mark.top + len(text.heading)), []
        file.seek(max(0, start - len(text.newline)))
        if (
            mark.offset > mark.top + len(text.heading)
            and file.read(len(text.newline)) != text.newline
        ):
            # The last line was taken without its end.
            if not (lines := text.block(file, start).lines):
                return Portion(mark), b""
            tail = lines.partition(text.newline)[0]
            if text.utf8(tail).strip(b" \t\r\0"):
                incidents.append(Incident(LOST, "cut", _stored_cut, 1))
            start += len(tail) + len(text.newline)
        block = text.block(file, start)
        parsed, header = self._up_to_header(block, text, parser, mark.date)
        if block.more and header is None and parsed and _needs_the_rest(parsed.table):
            block = text.block(file, start, -1)
            parsed, header = self._up_to_header(block, text, parser, mark.date)
        end = start + (len(block.lines) if header is None else header)
        if header is not None:
            mark = structs.replace(mark, top=end)
        elif not (block.lines or incidents):
            return Portion(mark), block.rest
        more = block.more or header is not None
        portion = Portion(mark.moved_to(file, end), incidents=incidents, more=more)
        return _with(portion, [parsed] if parsed else []), b"" if more else block.rest

    def _up_to_header(
        self, block: Block, text: GrowingText, parser: Parser, date: str | None
    ) -> tuple[Parsed | None, int | None]:
        """The block's rows; if a header with other columns ends them, also its place."""
        if not block.lines:
            return None, None
        parsed = None
        with suppress(OtherHeader):
            parsed = _parsed(block.lines, text, parser, date)
            if len(parsed.table) == block.lines.count(text.newline):
                return parsed, None
        if (header := text.next_header(block.lines)) is None:
            return parsed or _parsed(block.lines, text, parser, date), None
        return _parsed(block.lines[:header], text, parser, date) if header else None, header

    def _with_last_line(
        self,
        file: BinaryIO,
        portion: Portion,
        rest: bytes,
        layout: tuple[GrowingText, Parser],
        idle: float,
        next_start: int | None,
    ) -> Portion:
        """With the line that has no end, if that has waited long enough."""
        (text, parser), mark = layout, portion.mark
        start = max(mark.offset, mark.top + len(text.heading))
        last = (mark.last or 0) + (parser.layout.long is not None)  # tags may share their times
        left = next_start is not None and next_start >= last
        cells, width = text.fields(rest), len(parser.layout.columns)
        whole = len(cells) >= width and len(rest) % len(text.newline) == 0
        wait = last_line.QUIET if left else last_line.LONGEST_WAIT
        if whole and not left:
            file.seek(top := max(mark.top + len(text.heading), start - _ABOVE))
            above = [
                text.fields(line) for line in file.read(start - top).split(text.newline)[-200:]
            ]
            wait = last_line.wait_for(
                cells[-1],
                [line[-1] for line in above if len(line) == len(cells) and line[-1]],
                growing=time.time() - idle > mark.began + _GROWING,
            )
        if idle < wait:
            return replace(portion, wait=wait, goes_first=left)
        if whole:
            portion = replace(portion, mark=mark.moved_to(file, start + len(rest)))
            return _with(portion, [_parsed(rest, text, parser, mark.date)])
        line = text.utf8(rest).decode(errors="replace")
        if not any(character.isdigit() for character in line):
            return portion
        why = f"cut short at the end of a file, such as {words.quoted(line)}."
        return replace(
            portion, incidents=[*portion.incidents, left_out("short", why, [line], "line")]
        )

    def _layout(
        self, path: Path, file: BinaryIO, top: int, idle: float
    ) -> tuple[GrowingText, Parser]:
        """That of an earlier file with the same heading, which spares most of the work."""
        for text, parser, owner in self._layouts:
            file.seek(top)
            if file.read(len(text.heading)) == text.heading and (text.heading or owner == path):
                return text, parser
        names = list(self._baseline.layout.columns or self._baseline.stations)
        try:
            text = GrowingText(file, self._options, names, top=top, final=False)
        except NoRowsError:
            if idle < last_line.QUIET:
                raise
            text = GrowingText(file, self._options, names, top=top, final=True)
            return text, Parser(text.raw, self._baseline)
        parser = Parser(text.raw, self._baseline)
        # A first row with a bad stamp looks like a line of units, and has to be counted.
        if parser.layout.clock and text.raw.dialect and text.raw.dialect.header_row:
            usual = self._baseline.layout.dialect
            text.start_rows_at(usual.first_row - usual.header_row - 1 if usual else 0)
        if parser.is_sure:
            self._layouts = [(text, parser, path), *self._layouts][:_KEPT_LAYOUTS]
        return text, parser

    def _whole(self, path: Path) -> list[Parsed]:
        """A workbook, an archive or a Parquet file."""
        try:
            with opened(path, self._options, self._baseline.layout.sheet) as source:
                parser = Parser(raw := raw_of(source, self._options), self._baseline)
                parts: list[Parsed] = []
                for frame in raw.frames(()):
                    parts.append(parser.parse(frame, parts[-1].date if parts else None))
                return parts
        except (SeveralTables, OtherHeader):
            check_columns(self._baseline, table := self._baseline.read(path))
            return [Parsed(finished(table), [], None)]


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    """As `naming`, but a failure of the system stays an OSError, as it may pass."""
    try:
        with naming(path):
            try:
                yield
            except SeveralTables:
                raise ReadError("it holds tables side by side; export them as one.") from None
    except ReadError as error:
        if isinstance(error.__cause__, OSError) and error.__cause__.errno:
            raise error.__cause__ from None
        raise


def _is_text(file: BinaryIO) -> bool:
    file.seek(0)
    return not file.read(4).startswith(_CONTAINERS)


def _parsed(lines: bytes, text: GrowingText, parser: Parser, date: str | None) -> Parsed:
    return parser.parse(text.body().parse(text.utf8(lines), *parser.layout.plain()), date)


def _needs_the_rest(table: Table) -> bool:
    """Whether a file that starts so has earlier rows further down: newest first, or tag by tag."""
    if table.time is None or not len(table):
        return False
    by_tag = table.layout.long and keys_of(table).rle_id()[-1] < len(table) / 100
    return bool(by_tag) or is_newest_first(micros(table.time))


def _with(portion: Portion, parts: list[Parsed]) -> Portion:
    """With those rows, which its mark has passed already."""
    for part in parts:
        mark, table = portion.mark, part.table
        mark = structs.replace(mark, rows=mark.rows + len(table), date=part.date)
        if table.time is not None and len(table):
            times = micros(table.time)
            first = int(times.min()) if mark.first is None else mark.first
            mark = structs.replace(mark, first=first, last=int(times[-1]))
        portion = replace(
            portion,
            mark=mark,
            tables=[*portion.tables, table] if len(table) else portion.tables,
            incidents=[*portion.incidents, *part.incidents],
        )
    return portion


def spanned(mark: Mark, stored: int, tables: list[Table]) -> Mark:
    """After its `tables` have gone to a monitor that had `stored` rows; some may be copies."""
    first = max(1, stored + 1 - mark.rows)
    last = stored + sum(map(len, tables))
    return structs.replace(mark, span=(min(first, mark.span[0]) if mark.span else first, last))


def _stored_cut(rows: int) -> str:
    return (
        f"Stored {words.count(rows, 'row')} from the end of a file before the line was complete; "
        "the last reading there has lost digits."
    )
