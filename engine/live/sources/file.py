"""A text file that grows, and may be rotated, truncated or written anew."""

import time
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from msgspec import field

from engine.baseline.baseline import Baseline
from engine.errors import NoRowsError
from engine.live.sources.poller import Batch, Poller
from engine.live.sources.text import FollowedText, Mark
from engine.reading.incremental import Carried
from engine.reading.reader import naming
from engine.stored.records import Record
from engine.workspace.settings import Source

_REWRITING = 2.0  # seconds that a program may take to write the same file again
_NEIGHBOURS = 50


class FileCursor(Record, frozen=True):
    mark: Mark | None = None
    carried: Carried = field(default_factory=Carried)


class GrowingFile(Poller):
    cursor_type = FileCursor

    def __init__(self, source: Source, baseline: Baseline):
        super().__init__(source, baseline)
        self._path = Path(source.place)
        self._text: tuple[Mark, FollowedText] | None = None
        self._lost_at: float | None = None

    def poll(self, cursor: FileCursor, newest: int | None) -> Batch | None:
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

    def _read(self, path: Path, mark: Mark, cursor: FileCursor) -> Batch | None:
        final = path != self._path
        with path.open("rb") as file, suppress(NoRowsError):
            if mark.offset and not mark.fits(file):  # it was rotated this very moment
                return None
            known = self._text and self._text[0] == mark and mark.offset
            text = (
                self._text[1]
                if self._text and known
                else FollowedText(file, self.baseline, final=final)
            )
            self._text = mark, text
            if batch := text.read(file, mark, cursor.carried, final=final):
                after = FileCursor(*batch.cursor)
                self._text = after.mark or mark, text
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
