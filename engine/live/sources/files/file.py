"""A text file that grows, and may be rotated, truncated or written anew."""

import re
import time
from contextlib import suppress
from dataclasses import replace
from glob import escape
from pathlib import Path

from engine.baseline.baseline import Baseline
from engine.errors import NoRowsError, StationwatchError
from engine.live.sources.files import last_line
from engine.live.sources.files.marks import Mark, Seen, Stamp, stamp_of
from engine.live.sources.files.reading import FOR_GOOD, Files, Portion, spanned
from engine.live.sources.poller import Batch, Poller
from engine.reading.reader import naming
from engine.reading.text.blocks import size_of
from engine.reading.time.times import HOUR
from engine.stored.records import Record
from engine.workspace.cursors import Cursor
from engine.workspace.settings import Source

_REWRITING = 1.0  # seconds that a program may take to write the same file again
_RETIRED = 20  # finished files that are known again, as when they are gzipped later
_COARSE = 2 * 10**9  # nanoseconds, to which some file systems round a file's time
_DATE = r"\d{4}[-_.]?\d\d[-_.]?\d\d[-_.T \d]*|\d\d[-_.]\d\d[-_.]\d{2,4}[-_.T \d]*|\d{6,}"


class Retired(Record, frozen=True):
    marks: tuple[Mark, ...] = ()


class GrowingFile(Poller):
    def __init__(self, source: Source, baseline: Baseline, cursor: Cursor):
        super().__init__(source, baseline, cursor)
        self._path, self._files = Path(source.place), Files(baseline)
        self._seen = cursor.get(Seen, "file") or Seen(Mark.start())
        self._rotated: Path | None = None  # the file being read, if it is no longer at the path
        self._resting: tuple[Stamp | None, float] = None, 0.0
        self._lost_at: float | None = None
        self._observed = False  # whether it has found the file as it was left

    def poll(self, stored: int) -> Batch | None:
        self.unsettled, seen = False, self._seen
        with naming(self._path):
            stamp = stamp_of(self._path) if self._path.exists() else None
            if (
                stamp
                and stamp == seen.stamp
                and seen.done
                and not self._files.contents.due(self._path)
            ):
                self._observed = True
                return None
            if stamp and seen.mark.offset and self._files.contents.holds(self._path, seen.mark):
                self._observed, self._lost_at = True, None
                return self._read_on(stored, stamp)
            return self._after_a_change(stored, stamp)

    def _after_a_change(self, stored: int, stamp: Stamp | None) -> Batch | None:
        """The path no longer leads to what was read, or nothing was read yet."""
        mark = self._seen.mark
        if old := self._moved_to(mark):
            later = self._rotated_later(old)
            begun = bool(later) or self._has_rows(self._path)
            batch = self._read(old, stored, last_line.QUIET * begun, FOR_GOOD if begun else None)
            if not (begun and self._seen.done):
                if not (batch or stamp):
                    stamp_of(self._path)  # raises, as it is not there
                return batch
            retired = self.cursor.get(Retired, "retired") or Retired()
            self.cursor.put(Retired((*retired.marks, self._seen.mark)[-_RETIRED:]), "retired")
            self._keep(Seen(Mark.start(), self._seen.stamp))
            self._observed = True
            return _with_more(batch)
        if self._seen.stamp and (later := self._rotated_later(None)):
            unobserved = bool(mark.offset) and not self._observed
            self._keep(Seen(Mark.start(mark), self._seen.stamp))
            self._rotated = later[0]
            batch = self._read(later[0], stored, last_line.QUIET, FOR_GOOD, unobserved=unobserved)
            return _with_more(batch)
        stamp = stamp or stamp_of(self._path)
        if mark.offset:
            self._lost_at = self._lost_at or time.monotonic()
            if time.monotonic() < self._lost_at + _REWRITING or not self._has_rows(self._path):
                self.unsettled = time.monotonic() < self._lost_at + _REWRITING
                return None
            self._keep(Seen(Mark.start(mark)))
            self._lost_at = None
        return self._read_on(stored, stamp, unobserved=bool(mark.offset) and not self._observed)

    def _read_on(self, stored: int, stamp: Stamp, *, unobserved: bool = False) -> Batch | None:
        if self._resting[0] != stamp:
            # What was there before the watcher has rested since it was written.
            age = max(0.0, time.time() - stamp[1] / 1e9) if self._resting[0] is None else 0.0
            self._resting = stamp, time.monotonic() - age
        idle = time.monotonic() - self._resting[1]
        return self._read(self._path, stored, idle, None, unobserved=unobserved)

    def _read(
        self,
        path: Path,
        stored: int,
        idle: float,
        next_start: int | None,
        *,
        unobserved: bool = False,
    ) -> Batch | None:
        stamp, before = stamp_of(path), self._seen
        try:
            portion = self._files.read(path, before.mark, idle, next_start)
        except NoRowsError:
            portion = Portion(before.mark, wait=last_line.QUIET if idle < last_line.QUIET else None)
        mark = spanned(portion.mark, stored, portion.tables) if portion.tables else portion.mark
        if path != self._path and before.stamp:  # to tell which rotations came since
            stamp = before.stamp
        self._keep(Seen(mark, stamp, not portion.more and portion.wait is None))
        self.unsettled = portion.wait is not None and portion.wait <= last_line.USUAL_WAIT
        if not (portion.tables or portion.incidents or portion.more):
            return None
        return Batch(
            portion.tables, portion.incidents, mark.origin, mark.replaces, unobserved, portion.more
        )

    def _keep(self, seen: Seen) -> None:
        if seen != self._seen:
            self._seen = seen
            self.cursor.put(seen, "file")

    def _has_rows(self, path: Path) -> bool:
        """Or something that cannot be read, which has to be told."""
        try:
            self._files.start(path)
        except (NoRowsError, FileNotFoundError):
            return False
        except StationwatchError:
            pass
        return True

    def _moved_to(self, mark: Mark) -> Path | None:
        """The file that was being read, under whatever name; of several copies, the fullest."""
        if not mark.offset:
            return None
        resembles = self._files.contents.resembles
        if not (self._rotated and resembles(self._rotated, mark)):
            found = [path for path in self._lately_written() if resembles(path, mark)]
            self._rotated = max(found, key=self._size, default=None)
        return self._rotated

    def _rotated_later(self, old: Path | None) -> list[Path]:
        """The files that it has become since, and that are yet to be read; earliest first."""
        known = (*(self.cursor.get(Retired, "retired") or Retired()).marks, self._seen.mark)
        since = max((mark.first for mark in known if mark.first is not None), default=None)
        found = []
        for path in self._lately_written():
            if path == old or not _is_rotation(path.name, self._path.name):
                continue
            if any(self._files.contents.resembles(path, mark) for mark in known):
                continue
            with suppress(NoRowsError):
                start = self._files.start(path)
                if since is None or start > since - HOUR:  # the clock may have gone back
                    found.append((start, stamp_of(path)[1], path))
        return [path for *_, path in sorted(found)]

    def _lately_written(self) -> list[Path]:
        """The files beside it, or one folder down, that changed since it was last read."""
        since, found = self._seen.stamp[1] - _COARSE if self._seen.stamp else 0, []
        for path in (
            *self._path.parent.glob("*"),
            *self._path.parent.glob(f"*/*{escape(self._path.stem)}*"),
        ):
            with suppress(OSError):
                if path != self._path and path.is_file() and stamp_of(path)[1] >= since:
                    found.append(path)
        return found

    def _size(self, path: Path) -> int:
        with self._files.contents.open(path) as file:
            return size_of(file)


def _is_rotation(name: str, own: str) -> bool:
    """Whether a file's name is its `own` with a number or a date, and perhaps gzipped.

    >>> [_is_rotation(n, "a.csv") for n in ("a.csv.1.gz", "a_2026-10-25.csv", "a2.csv", "a_2.csv")]
    [True, True, False, False]
    """
    stem, suffix, whole = map(re.escape, (Path(own).stem, Path(own).suffix, own))
    forms = (
        rf"{whole}[-_.](?:[-_.T \d]+|old|bak)",
        rf"{stem}(?:\.\d+|[-_. ]?(?:{_DATE})){suffix}",
        rf"(?:{_DATE})[-_. ]?{whole}",
        whole,
    )
    return re.fullmatch(rf"(?:{'|'.join(forms)})(?:\.gz)?", name) is not None


def _with_more(batch: Batch | None) -> Batch:
    return replace(batch or Batch(), more=True)
