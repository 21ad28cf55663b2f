"""One sheet of an .xlsx workbook as CSV text, so that it is read like any other export."""

import csv
import io
import re
import zipfile
from itertools import islice
from typing import BinaryIO

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetTypeEnum

from engine import words
from engine.errors import ReadError
from engine.reading import bounds
from engine.reading.cells.vocabulary import is_number
from engine.reading.sources.opened import Opened
from engine.reading.suggestion import did_you_mean
from engine.reading.text.blocks import size_of

_PLENTY = 100  # numbers that make a sheet a table of readings rather than a cover page


def sheet_as_text(
    file: BinaryIO, archive: zipfile.ZipFile, chosen: str | None, usual: str | None, out: BinaryIO
) -> Opened:
    _check_size(archive, size_of(file))
    file.seek(0)
    try:
        book = CalamineWorkbook.from_filelike(file)
        sheets = tuple(s.name for s in book.sheets_metadata if s.typ == SheetTypeEnum.WorkSheet)
        if chosen is not None and chosen not in sheets:
            raise ReadError(
                f"it has no sheet {words.quoted(chosen)}, only {words.names(sheets)}."
                + did_you_mean([chosen], sheets)
            )
        sheet = _fullest(book, [name for name in sheets if name == (chosen or usual)] or sheets)
        text = io.TextIOWrapper(out, "utf-8", errors="replace", newline="")
        if sheet is not None and sheet.height:
            rows = (map(_spelled, row) for row in sheet.iter_rows())
            csv.writer(text, lineterminator="\n").writerows(rows)
        text.detach()
    except CalamineError:
        raise ReadError("the workbook is damaged; save it again, or as CSV.") from None
    name = sheet.name if sheet else ""
    note = f"Sheet {words.quoted(name)} was read; the workbook has {words.names(sheets)}."
    return Opened(out, [note] if len(sheets) > 1 else [], name, sheets)


def _spelled(cell: object) -> object:
    if isinstance(cell, str):
        return " ".join(cell.split())
    if isinstance(cell, float) and abs(cell) < 1e15:
        if cell.is_integer():
            return int(cell)
        if round(cell, 3) == cell and abs(cell) < 1000:
            return f"{cell:.4f}"  # so that 1.234 is never taken for a thousands mark
    return cell


def _fullest(book: CalamineWorkbook, names: list[str] | tuple[str, ...]) -> CalamineSheet | None:
    """The first sheet with plenty of numbers, or else the one with the most."""
    best, most = None, -1
    for sheet in (book.get_sheet_by_name(name, load_merged_cells=False) for name in names):
        rows = islice(sheet.iter_rows(), 500) if sheet.height else ()
        numbers = sum(is_number(str(cell)) for row in rows for cell in row)
        if numbers > most:
            best, most = sheet, numbers
        if numbers >= _PLENTY:
            break
    return best


def _check_size(archive: zipfile.ZipFile, packed: int) -> None:
    """The library holds the whole rectangle of a sheet, so one far cell could exhaust memory."""
    members = archive.infolist()
    bounds.check_unpacked(sum(m.file_size for m in members), packed, bounds.WORKBOOK_BYTES)
    for member in members:
        if "worksheets/" not in member.filename or not member.filename.endswith(".xml"):
            continue
        height, width, tail = 0, 0, b""
        with archive.open(member) as xml:
            while chunk := xml.read(4 * bounds.MB):
                cells = re.findall(rb' r="([A-Z]{1,3})(\d+)"[^>/]*>', tail + chunk)
                tail = chunk[-200:]
                for letters in {letters for letters, _ in cells}:
                    width = max(width, sum((c - 64) * 26**i for i, c in enumerate(letters[::-1])))
                height = max([height, *map(int, {row for _, row in cells})])
        if height * width > bounds.SHEET_CELLS:
            raise ReadError(
                f"a sheet spans {height:,} rows by {width:,} columns, and the limit is "
                f"{bounds.SHEET_CELLS:,} cells; delete stray cells, or save it as CSV."
            )
