"""The JSON files: an envelope with a format and a version, around one record."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import msgspec
import numpy as np
from polars.exceptions import PolarsError

from engine.errors import FileError, StationwatchError
from engine.stored.files import PathLike, contents
from engine.stored.records import Record, Row, converted

# What numbers that do not fit together raise; msgspec's and NumPy's errors are ValueErrors.
_DAMAGE = (ValueError, TypeError, LookupError, ArithmeticError, PolarsError, StationwatchError)


class _Envelope(Record, frozen=True):
    format: str
    version: Row
    content: Any


@dataclass(frozen=True)
class Format[R: Record]:
    """`migrations[v - 1]` turns the plain JSON content of version v into that of version v + 1."""

    kind: str
    record: type[R]
    migrations: tuple[Callable[[Any], Any], ...] = ()

    @property
    def version(self) -> int:
        return len(self.migrations) + 1

    def encode(self, record: R) -> bytes:
        """NaN is written as null."""
        envelope = _Envelope(f"stationwatch {self.kind}", self.version, record)
        return msgspec.json.encode(envelope, enc_hook=lambda array: array.tolist())

    def load[T](self, source: PathLike | bytes, restore: Callable[[R], T]) -> T:
        """Open a file of any released version, and `restore` the working object of its record."""
        found = self._parsed(contents(source))
        try:
            envelope = converted(found, _Envelope)
            content = envelope.content
            with np.errstate(all="raise", under="ignore"):
                for migrate in self.migrations[envelope.version - 1 :]:
                    content = migrate(content)
                return restore(converted(content, self.record))
        except _DAMAGE as error:
            cause = " ".join(str(error).split())[:200].rstrip(".")
            raise FileError(
                f"This {self.kind} file is damaged, or holds what only a later Stationwatch knows "
                f"({cause}); use another copy of it, make it again, or upgrade."
            ) from None

    def _parsed(self, data: bytes) -> dict[str, Any]:
        try:
            found = msgspec.json.decode(data.removeprefix(b"\xef\xbb\xbf"), type=dict[str, Any])
        except msgspec.DecodeError, UnicodeDecodeError, RecursionError:
            found = {}
        if found.get("format") != f"stationwatch {self.kind}":
            raise FileError(f"This is not a Stationwatch {self.kind} file, or it was cut short.")
        if isinstance(version := found.get("version"), int) and version > self.version:
            raise FileError(
                f"This {self.kind} file has format version {version}, and this Stationwatch reads "
                f"up to {self.version}; upgrade Stationwatch."
            )
        return found
