"""Reading on from a mark in a file, for the sources that follow files."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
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
from engine.live.sources.files.layouts import Layouts, Misfit
from engine.live.sources.files.marks import Contents, Mark
from engine.live.sources.files.portion import Portion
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
_SAMPLED = 64 * 1024  # bytes, to find the first time in a file
_ABOVE = 32 * 1024  # bytes before a last line that it is compared with


class Files:
    def __init__(self, baseline: Baseline):
        self.contents, self._baseline = Contents(), baseline
        self._options = Options().after(baseline.layout.options)
        self._layouts = Layouts(baseline)

    def read(self, path: Path, mark: Mark, idle: float, next_start: int | None = None) -> Portion:
        """Some of what follows the mark, in a file that has rested for `idle` seconds.

        `next_start` is the first time in the file that comes after it, or 0 without times.
        Raises OSError as it is, and NoRowsError if the file has no rows yet.
        """
        with self.contents.open(path) as file, _naming(path):
            if _is_text(file):
                with suppress(SeveralTables):
                    return self._read_on(path, file, mark, idle, next_start)
            if idle < last_line.QUIET:
                return Portion(mark, wait=last_line.QUIET, goes_first=True)
            if mark.offset == (size := size_of(file)):
                return Portion(mark)
            mark = Mark.start(mark) if mark.offset else mark
            return Portion(mark.moved_to(file, size)).with_rows(self._whole(path))

    def start(self, path: Path) -> int:
        """The earliest time at the top of a file; 0 without times. It raises as `read` does."""
        with self.contents.open(path) as file, _naming(path):
            parts = None
            if _is_text(file):
                with suppress(SeveralTables):
                    parts = self._first_lines(path, file)
            parts = self._whole(path) if parts is None else parts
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

    def _read_on(
        self, path: Path, file: BinaryIO, mark: Mark, idle: float, next_start: int | None
    ) -> Portion:
        portion = Portion(mark, more=True)
        while portion.more and not portion.tables:  # past headers that have no rows
            earlier = portion.incidents
            try:
                text, parser = self._layouts.of(path, file, portion.mark.top, idle)
            except Misfit as misfit:
                portion = _past(misfit, path, file, portion)
                continue
            portion, rest = self._lines(file, portion.mark, text, parser)
            portion = replace(portion, incidents=earlier + portion.incidents)
        if not text.utf8(rest).strip(b" \t\r\0\x1a"):
            return portion
        return self._with_last_line(file, portion, rest, (text, parser), idle, next_start)

    def _first_lines(self, path: Path, file: BinaryIO) -> list[Parsed]:
        """Some under the first header that has any."""
        top = 0
        while True:
            text, parser = self._layouts.of(path, file, top, last_line.QUIET)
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
        return portion.with_rows([parsed] if parsed else []), b"" if more else block.rest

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
            return portion.with_rows([_parsed(rest, text, parser, mark.date)])
        line = text.utf8(rest).decode(errors="replace")
        if not any(character.isdigit() for character in line):
            return portion
        why = f"cut short at the end of a file, such as {words.quoted(line)}."
        return replace(
            portion, incidents=[*portion.incidents, left_out("short", why, [line], "line")]
        )

    def _whole(self, path: Path) -> list[Parsed]:
        """A workbook, an archive, a Parquet file, or tables side by side."""
        try:
            with opened(path, self._options, self._baseline.layout.sheet) as source:
                parser = Parser(raw := raw_of(source, self._options), self._baseline)
                parts: list[Parsed] = []
                for frame in raw.frames(()):
                    parts.append(parser.parse(frame, parts[-1].date if parts else None))
            others = [sheet for sheet in raw.sheets if sheet != raw.sheet]
            return [
                *parts[:-1],
                replace(
                    parts[-1], incidents=parts[-1].incidents + self._other_sheets(path, others)
                ),
            ]
        except SeveralTables, OtherHeader:
            check_columns(self._baseline, table := self._baseline.read(path))
            return [Parsed(finished(table), [], None)]

    def _other_sheets(self, path: Path, sheets: list[str]) -> list[Incident]:
        """For those that hold the stations too, unless the baseline's sheet was chosen."""
        incidents = []
        for sheet in [] if self._baseline.layout.options.sheet else sheets:
            with suppress(StationwatchError):
                table, name = self._baseline.read(path, sheet=sheet), words.quoted(sheet)
                check_columns(self._baseline, table)
                why = f"in further sheets of {words.quoted(path.name)}, such as {name}."
                incidents.append(left_out("sheets", why, table.to_frame().rows()))
        return incidents


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    """As `naming`, but a failure of the system stays an OSError, as it may pass."""
    try:
        with naming(path):
            yield
    except ReadError as error:
        if isinstance(error.__cause__, OSError) and error.__cause__.errno:
            raise error.__cause__ from None
        raise


def _past(misfit: Misfit, path: Path, file: BinaryIO, portion: Portion) -> Portion:
    """Moved on to the next header. Without one yet, the misfit is raised."""
    text, mark = misfit.text, portion.mark
    lines = text.block(file, start := mark.top + len(text.heading), -1).lines
    if (header := text.next_header(lines)) is None:
        raise misfit
    sentence = f"Cannot read a part of {words.quoted(path.name)}: {misfit}"
    incident = unread(path.name, sentence, lines.count(text.newline, 0, header))
    mark = structs.replace(mark.moved_to(file, start + header), top=start + header)
    return replace(portion, mark=mark, incidents=[*portion.incidents, incident])


def _is_text(file: BinaryIO) -> bool:
    file.seek(0)
    return not file.read(4).startswith(_CONTAINERS)


def _parsed(lines: bytes, text: GrowingText, parser: Parser, date: str | None) -> Parsed:
    body = text.body(list(parser.layout.columns))
    return parser.parse(body.parse(text.utf8(lines), *parser.layout.plain()), date)


def _needs_the_rest(table: Table) -> bool:
    """Whether a file that starts so has earlier rows further down: newest first, or tag by tag."""
    if table.time is None or not len(table):
        return False
    by_tag = table.layout.long and keys_of(table).rle_id()[-1] < len(table) / 100
    return bool(by_tag) or is_newest_first(micros(table.time))


def _stored_cut(rows: int) -> str:
    return (
        f"Stored {words.count(rows, 'row')} from the end of a file before the line was complete; "
        "the last reading there has lost digits."
    )
