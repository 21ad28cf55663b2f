"""A text file that grows, and may be rotated, truncated or written anew."""

import time
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from engine.errors import NoRowsError
from engine.live.feed import Batch, Carried
from engine.live.tail import Mark, Tail
from engine.monitor.baseline import Baseline
from engine.reading.reader import naming

_REWRITING = 2.0  # seconds that a program may take to write the same file again
_NEIGHBOURS = 50


@dataclass(frozen=True)
class Cursor:
    mark: Mark | None = None
    carried: Carried = field(default_factory=Carried)


class GrowingFile:
    cursor_type = Cursor

    def __init__(self, path: Path, baseline: Baseline):
        self._path, self._baseline = path, baseline
        self._tail: tuple[Mark, Tail] | None = None
        self._lost_at: float | None = None

    def poll(self, cursor: Cursor, newest: int | None) -> Batch | None:
        with naming(self._path):
            mark, path = cursor.mark, self._path
            if mark and _fits(mark, path):
                self._lost_at = None
                return self._read(path, mark, cursor)
            if mark and (old := self._moved_to(mark)):
                if batch := self._read(old, mark, cursor):
                    return replace(batch, more=True)
                for later in self._rotated_after(old):
                    if batch := self._read(later, Mark(repeats_until=newest), cursor):
                        return replace(batch, more=True)
            elif mark:
                self._lost_at = self._lost_at or time.monotonic()
                if time.monotonic() < self._lost_at + _REWRITING:
                    return None
            return self._read(path, Mark(repeats_until=newest), cursor)

    def _read(self, path: Path, mark: Mark, cursor: Cursor) -> Batch | None:
        final = path != self._path
        with path.open("rb") as file, suppress(NoRowsError):
            if mark.offset and not mark.fits(file):  # it was rotated this very moment
                return None
            known = self._tail and self._tail[0] == mark and mark.offset
            tail = (
                self._tail[1] if self._tail and known else Tail(file, self._baseline, final=final)
            )
            self._tail = mark, tail
            if batch := tail.read(file, mark, cursor.carried, final=final):
                after = Cursor(*batch.cursor)
                self._tail = after.mark or mark, tail
                return replace(batch, cursor=after)
        return None

    def _moved_to(self, mark: Mark) -> Path | None:
        """Under whatever name; of several copies, the fullest."""
        found = [path for path in self._neighbours()[-_NEIGHBOURS:] if _fits(mark, path)]
        return max(found, key=lambda path: path.stat().st_size, default=None)

    def _rotated_after(self, old: Path) -> list[Path]:
        """Such as readings.csv.1, if the file was rotated more than once in the meantime."""
        neighbours = self._neighbours()
        later = neighbours[neighbours.index(old) + 1 :] if old in neighbours else []
        endings = {path: path.name.removeprefix(self._path.name) for path in later}
        return [
            p for p, end in endings.items() if end != p.name and end[1:].replace("-", "").isdigit()
        ]

    def _neighbours(self) -> list[Path]:
        """Oldest first."""
        found = []
        for path in self._path.parent.iterdir():
            with suppress(OSError):
                if path.is_file() and path != self._path:
                    found.append((path.stat().st_mtime_ns, path))
        return [path for _, path in sorted(found)]


def _fits(mark: Mark, path: Path) -> bool:
    with suppress(OSError), path.open("rb") as file:
        return mark.fits(file)
    return False
