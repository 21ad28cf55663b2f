"""Versioned JSON, and files that are written whole or not at all."""

import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO, TypeVar

import msgspec
import numpy as np

from engine.errors import FileError

T = TypeVar("T")
PathLike = str | os.PathLike[str]

MAX_BYTES = 2 * 1024**3


@contextmanager
def whole_file(path: PathLike) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` only once the block has ended without an error."""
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


def contents(source: PathLike | bytes) -> bytes:
    if isinstance(source, bytes):
        return source
    try:
        if Path(source).stat().st_size > MAX_BYTES:
            raise FileError(f"'{source}' is too large to be a file saved by Stationwatch.")
        return Path(source).read_bytes()
    except OSError as error:
        raise FileError(f"Cannot open '{source}': {error.strerror}.") from error


class _Envelope(msgspec.Struct):
    format: str
    version: int
    content: msgspec.Raw


def encode(kind: str, version: int, content: object) -> bytes:
    """Dataclasses and float arrays as JSON; NaN is written as null."""
    envelope = {"format": f"stationwatch {kind}", "version": version, "content": content}
    return msgspec.json.encode(envelope, enc_hook=lambda value: value.tolist())


def decode(data: bytes, kind: str, version: int, schema: type[T]) -> T:
    """The inverse of `encode`, checked against the annotations of `schema`."""
    not_ours = FileError(f"This is not a Stationwatch {kind} file, or it was cut short.")
    try:
        envelope = msgspec.json.decode(data.removeprefix(b"\xef\xbb\xbf"), type=_Envelope)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        raise not_ours from None
    if envelope.format != f"stationwatch {kind}":
        raise not_ours
    if envelope.version > version:
        raise FileError(
            f"This {kind} file has format version {envelope.version}, and this Stationwatch reads "
            f"up to {version}; upgrade Stationwatch."
        )
    try:
        return msgspec.json.decode(envelope.content, type=schema, dec_hook=_float_array)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise FileError(f"This {kind} file is damaged: {error}.") from None


def _float_array(_: type, value: Any) -> object:
    return np.array(value, dtype=np.float64)
