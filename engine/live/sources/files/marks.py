"""Places in files that are known by their contents: names change, and inodes are reused."""

import gzip
import hashlib
import tempfile
import time
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, BinaryIO, cast

from msgspec import structs

from engine.errors import ReadError
from engine.live.sources.files import last_line
from engine.live.sources.poller import Span, new_origin
from engine.reading import bounds
from engine.reading.reader import naming
from engine.reading.sources.files import DAMAGED, unpacked
from engine.reading.text.blocks import size_of
from engine.stored.records import Count, Micros, Record

Stamp = tuple[int, int]  # a file's size, and when it was written in nanoseconds
_DIGESTED = 2_048  # bytes at either end
_ALWAYS_CHECKED = bounds.MB  # up to here a checksum costs less than a row's score
_CHECKING_SHARE = 0.001  # of the time, that the checksum of a larger file may take as it grows


class Mark(Record, frozen=True):
    """How far one version of a file has been read."""

    offset: Count = 0
    digest: str = ""  # of the ends of what was read
    checksum: int | None = None  # of all of it; 0.1.0 kept none
    top: Count = 0  # where the header in force starts
    origin: int = 0
    rows: Count = 0
    span: Span | None = None  # its rows lie among these stored ones
    replaces: Span | None = None
    first: Micros | None = None  # the times of its earliest row, and of its last
    last: Micros | None = None
    date: str | None = None
    refused: bool = False  # whether an event has said that it cannot be read
    began: float = 0.0  # when it was first read

    @classmethod
    def start(cls, replaced: Mark | None = None) -> Mark:
        """Of a new file, or of one that was written in the place of another."""
        span = (replaced.span or replaced.replaces) if replaced else None
        return cls(checksum=0, origin=new_origin(), replaces=span, began=time.time())

    @property
    def rows_read(self) -> bool:
        return self.span is not None

    def moved_to(self, file: BinaryIO, offset: int) -> Mark:
        start = 0 if self.checksum is None else self.offset
        checksum = _checksum(file, start, offset, self.checksum or 0)
        return structs.replace(self, offset=offset, digest=_digest(file, offset), checksum=checksum)


class Seen(Record, frozen=True):
    mark: Mark
    stamp: Stamp | None = None  # of the file when it was last read
    done: bool = False  # whether nothing was left then


def stamp_of(path: Path) -> Stamp:
    status = path.stat()
    return status.st_size, status.st_mtime_ns


class Rests:
    """For how long files have been unchanged."""

    def __init__(self) -> None:
        self._since: dict[str, tuple[Stamp, float, float]] = {}  # with its age by its own time
        self._looked: float | None = None

    def update(self, stamps: Mapping[str, Stamp]) -> None:
        now, before, self._since = time.monotonic(), self._since, {}
        for name, stamp in stamps.items():
            # Another computer's clock may be off, so it is trusted only where there is no other.
            age = max(0.0, time.time() - stamp[1] / 1e9) if self._looked is None else 0.0
            known = before.get(name)
            self._since[name] = known if known and known[0] == stamp else (stamp, now, age)
        self._looked = now

    def idle(self, name: str) -> float:
        """Seconds up to the last update. Its age counts once it has been seen to rest."""
        assert self._looked is not None
        _, since, age = self._since[name]
        seen = self._looked - since
        return seen + age if seen >= last_line.QUIET else seen


class Contents:
    """Opens files, gzipped or not, and tells whether they hold what a mark has read."""

    def __init__(self) -> None:
        self._unpacked: tuple[Path, Stamp, BinaryIO] | None = None
        self._unchecked: set[Path] = set()
        self._next_check = 0.0

    def __del__(self) -> None:
        if self._unpacked:
            self._unpacked[2].close()

    @contextmanager
    def open(self, path: Path) -> Iterator[BinaryIO]:
        with path.open("rb") as file:
            yield self._unzipped(path, file) if file.read(2) == b"\x1f\x8b" else file

    def resembles(self, path: Path, mark: Mark) -> bool:
        """Going by the ends alone, as is enough to find a file again.

        False if the file is unreadable, or the mark has passed no row: headings are all alike.
        """
        with suppress(OSError, ReadError), self.open(path) as file:
            return mark.rows_read and mark.digest == _digest(file, mark.offset)
        return False

    def holds(self, path: Path, mark: Mark) -> bool:
        """Going by every byte. For a large file that has grown, that may be put off until `due`."""
        if not mark.offset:
            return True
        with self.open(path) as file:
            if mark.digest != _digest(file, mark.offset):
                return False
            start, large = time.monotonic(), mark.offset > _ALWAYS_CHECKED
            grown = size_of(file) > mark.offset
            if large and grown and start < self._next_check:
                self._unchecked.add(path)
                return True
            if mark.checksum not in (None, _checksum(file, 0, mark.offset, 0)):
                return False
        self._unchecked.discard(path)
        if large:
            self._next_check = start + (time.monotonic() - start) / _CHECKING_SHARE
        return True

    def due(self, path: Path) -> bool:
        return path in self._unchecked and time.monotonic() >= self._next_check

    def _unzipped(self, path: Path, file: BinaryIO) -> BinaryIO:
        """The last one is kept, as a large file is read in many blocks."""
        if self._unpacked and self._unpacked[:2] == (path, stamp_of(path)):
            return self._unpacked[2]
        stamp, out = stamp_of(path), cast(BinaryIO, tempfile.SpooledTemporaryFile(bounds.MB))  # noqa: SIM115
        if self._unpacked:
            self._unpacked[2].close()
        self._unpacked = path, (-1, -1), out
        file.seek(0)
        try:
            unpacked(cast(IO[bytes], gzip.GzipFile(fileobj=file)), stamp[0], out)
        except EOFError, zlib.error, gzip.BadGzipFile:
            with naming(path):
                raise ReadError(DAMAGED) from None
        self._unpacked = path, stamp, out
        return out


def _digest(file: BinaryIO, offset: int) -> str:
    """Of the file's start, and of what lies just before `offset`."""
    if size_of(file) < offset:
        return "too short"
    digest = hashlib.blake2b(digest_size=12)
    for start in (0, max(0, offset - _DIGESTED)):
        file.seek(start)
        digest.update(file.read(min(offset, _DIGESTED)))
    return digest.hexdigest()


def _checksum(file: BinaryIO, start: int, end: int, before: int) -> int:
    file.seek(start)
    for at in range(start, end, bounds.MB):
        before = zlib.crc32(file.read(min(bounds.MB, end - at)), before)
    return before
