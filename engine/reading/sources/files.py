"""From a path or an upload to seekable UTF-8 text, or to a typed frame."""

import io
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, BinaryIO, cast
lazy import gzip

import polars as pl
lazy import charset_normalizer

from engine import words
from engine.errors import ReadError
from engine.reading import bounds
from engine.reading.layout import Options
from engine.reading.sources.opened import Opened
from engine.reading.text.blocks import size_of
lazy from engine.reading.sources.workbook import sheet_as_text

SUFFIXES = (".csv", ".tsv", ".txt", ".dat", ".gz", ".zip", ".xlsx", ".xlsm", ".parquet")
HIDDEN = (".", "~$")  # starts of names; the second is that of an open workbook's lock
DAMAGED = "it is damaged or was cut short; export or copy it again."
_HEAD = 256 * 1024
_CONTROL = bytes([*range(9), *range(14, 26), *range(28, 32)])


@dataclass(frozen=True)
class Upload:
    """The contents of a file, or where they are stored, under a name for messages."""

    name: str
    data: bytes | Path = field(repr=False)


def files_under(
    folder: Path, pattern: str = "*", suffixes: tuple[str, ...] = SUFFIXES
) -> list[Path]:
    """The data files in a folder, by name. Hidden files and links that lead out are left out."""
    root = folder.resolve()
    return sorted(
        path
        for path in folder.glob(pattern)
        if path.suffix.lower() in suffixes
        and not any(part.startswith(HIDDEN) for part in path.relative_to(folder).parts)
        and path.is_file()
        and path.resolve().is_relative_to(root)
    )


@contextmanager
def opened(item: Path | Upload, options: Options, sheet: str | None) -> Iterator[Opened]:
    """Open a file by what it holds, whatever its extension. `sheet` is a preference only."""
    with ExitStack() as stack:

        def scratch() -> BinaryIO:
            return cast(BinaryIO, stack.enter_context(tempfile.SpooledTemporaryFile(bounds.MB)))

        try:
            file = stack.enter_context(bytes_of(item))
            if not file.seekable():
                pipe, file = file, scratch()
                shutil.copyfileobj(pipe, file)
            if _starts(file, b"\x1f\x8b"):
                file = unpacked(cast(IO[bytes], gzip.open(file)), size_of(file), scratch())  # noqa: SIM115
            if _starts(file, b"PK\x03\x04"):
                archive = stack.enter_context(zipfile.ZipFile(file))
                if "xl/workbook.xml" in archive.namelist():
                    yield sheet_as_text(file, archive, options.sheet, sheet, scratch())
                    return
                file = unpacked(_only_member(archive), size_of(file), scratch())
        except EOFError, zlib.error, zipfile.BadZipFile, NotImplementedError, UnicodeDecodeError:
            raise ReadError(DAMAGED) from None
        if _starts(file, b"\xd0\xcf\x11\xe0"):
            raise ReadError("it is an old or password-protected workbook; save it as .xlsx or CSV.")
        if _starts(file, b"PAR1"):
            on_disk = isinstance(file, io.BufferedReader)
            yield Opened(pl.scan_parquet(file if on_disk else io.BytesIO(file.read())))
        else:
            yield _as_utf8(file, options.encoding, scratch())


def bytes_of(item: Path | Upload) -> BinaryIO:
    """Opened as it is; the caller closes it."""
    content = item.data if isinstance(item, Upload) else item
    return io.BytesIO(content) if isinstance(content, bytes) else content.open("rb")


def _starts(file: BinaryIO, magic: bytes) -> bool:
    file.seek(0)
    head = file.read(len(magic))
    file.seek(0)
    return head == magic


def _only_member(archive: zipfile.ZipFile) -> IO[bytes]:
    members = [
        member
        for member in archive.infolist()
        if member.filename.lower().endswith(SUFFIXES) and not member.filename.startswith("__MACOSX")
    ]
    if len(members) != 1 or members[0].flag_bits & 1:
        raise ReadError(
            "it is an archive, but neither an .xlsx workbook nor a single unencrypted data file; "
            "unpack it, or save it as CSV."
        )
    return archive.open(members[0])


def unpacked(packed: IO[bytes], packed_size: int, out: BinaryIO) -> BinaryIO:
    with packed:
        while chunk := packed.read(4 * bounds.MB):
            bounds.check_unpacked(out.tell() + len(chunk), packed_size)
            out.write(chunk)
    return out


def _as_utf8(file: BinaryIO, chosen: str | None, out: BinaryIO) -> Opened:
    head = file.read(_HEAD)
    while head[-1:] > b"\x7f" and len(head) < 2 * _HEAD and (more := file.read(2)):
        head += more  # never stop inside a character
    encoding = chosen or encoding_of(head)
    try:
        text = head.decode(encoding, errors="replace")
    except LookupError, UnicodeError:
        raise ReadError(f"{words.quoted(encoding)} is not an encoding; try cp1251.") from None
    encoded = text.encode(errors="replace")
    # A logger that lost power leaves a run of NULs in a good file, so runs do not count.
    stray = encoded.replace(b"\0\0\0\0", b"")
    if len(stray) - len(stray.translate(None, _CONTROL)) > max(3, len(stray) / 100):
        raise _not_text()
    file.seek(0)
    if encoding == "utf_8" and text.count("\r") == text.count("\r\n") + text.endswith("\r"):
        return Opened(file)
    lines = io.TextIOWrapper(file, encoding, errors="replace")
    while chunk := lines.read(bounds.MB):
        out.write(chunk.encode(errors="replace"))
    lines.detach()
    return Opened(out, [] if encoding == "utf_8" else [f"The text was read as {encoding}."])


def encoding_of(head: bytes) -> str:
    best = charset_normalizer.from_bytes(
        head, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1.0
    ).best()
    if best is None:
        raise _not_text()
    return best.encoding


def _not_text() -> ReadError:
    return ReadError(
        "it is not text, an .xlsx workbook or Parquet; save it as CSV, "
        "or name its encoding if it is text in another code page."
    )
