"""Files that are written whole or not at all, and never over readings."""

import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from engine.errors import FileError

PathLike = str | os.PathLike[str]

MAX_BYTES = 2 * 1024**3
_OF_READINGS = (".csv", ".tsv", ".txt", ".dat", ".log", ".gz", ".zip", ".xlsx", ".xlsm", ".parquet")
_DATABASE = b"SQLite format 3"  # how a workspace starts, and a source that is one


@contextmanager
def whole_file(path: PathLike) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` only once the block has ended without an error."""
    if _start_of(path) == _DATABASE:
        raise FileError(f"'{path}' is a database that would be lost; write to another file.")
    try:
        if Path(path).is_char_device() or Path(path).is_fifo():  # written to, never replaced
            with Path(path).open("wb") as file:
                yield file
            return
        target = Path(path).resolve()
        draft = target.parent / f".{uuid.uuid4().hex}.part"
        try:
            with draft.open("xb") as file:
                if target.is_file():
                    shutil.copymode(target, draft)
                yield file
                file.flush()
                os.fsync(file.fileno())
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise FileError(f"Cannot write '{path}': {error.strerror or error}.") from error


def save(path: PathLike, content: bytes) -> None:
    """Write a baseline, a report or the like. It never replaces a file of readings."""
    start = _start_of(path)
    is_earlier_one = content.startswith(start)  # so is an empty file, or none
    if not is_earlier_one and Path(path).resolve().suffix.lower() in _OF_READINGS:
        raise FileError(f"'{path}' holds readings that would be lost; write to another file.")
    with whole_file(path) as file:
        file.write(content)


def contents(source: PathLike | bytes) -> bytes:
    """The bytes of a saved file, or those given."""
    if isinstance(source, bytes):
        return source
    try:
        if Path(source).stat().st_size > MAX_BYTES:
            raise FileError(f"'{source}' is too large to be a file saved by Stationwatch.")
        return Path(source).read_bytes()
    except OSError as error:
        raise FileError(f"Cannot open '{source}': {error.strerror}.") from error


def _start_of(path: PathLike) -> bytes:
    with suppress(OSError):
        if Path(path).is_file():  # reading a pipe would wait
            with Path(path).open("rb") as file:
                return file.read(len(_DATABASE))
    return b""
