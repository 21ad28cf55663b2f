"""A text file that grows, and may be rotated, truncated or written anew."""

import time
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from engine.baseline.baseline import Baseline
from engine.errors import NoRowsError, StationwatchError
from engine.live.sources.files import last_line
from engine.live.sources.files.marks import Mark, Rests, Seen, Stamp, stamp_of
from engine.live.sources.files.portion import Portion
from engine.live.sources.files.reading import FOR_GOOD, Files
from engine.live.sources.files.rotations import Rotations
from engine.live.sources.poller import Batch, Poller
from engine.reading.reader import naming
from engine.stored.records import Record
from engine.workspace.cursors import Cursor
from engine.workspace.settings import Source

_REWRITING = 1.0  # seconds that a program may take to write the same file again
_RETIRED = 100  # finished files that are known again, as when they are gzipped later


class Retired(Record, frozen=True):
    files: tuple[Seen, ...] = ()
    name: str = ""  # of the last, which shows how rotations are named


class GrowingFile(Poller):
    """The stamp that it keeps is that of the file at its path, also while it reads a rotation."""

    def __init__(self, source: Source, baseline: Baseline, cursor: Cursor):
        super().__init__(source, baseline, cursor)
        self._path, self._files = Path(source.place), Files(baseline)
        self._rotations = Rotations(self._path, self._files)
        self._seen = cursor.get(Seen, "file") or Seen(Mark.start())
        self._rotated: Path | None = None  # the file being read, if it is no longer at the path
        self._rests = Rests()
        self._lost_at: float | None = None
        self._observed = False  # whether it has found the file as it was left

    def poll(self, stored: int) -> Batch | None:
        self.unsettled, seen, contents = False, self._seen, self._files.contents
        with naming(self._path):
            stamp = None
            with suppress(FileNotFoundError):
                stamp = stamp_of(self._path)
            self._rests.update({"": stamp} if stamp else {})
            if stamp and stamp == seen.stamp and seen.done and not contents.due(self._path):
                self._observed = True
                return None
            if stamp and seen.mark.rows_read and contents.holds(self._path, seen.mark):
                self._observed, self._lost_at = True, None
                return self._read_on(stored)
            if old := self._holding():
                return self._finish(old, stored)
            if later := self._later():
                self._keep(Seen(Mark.start(seen.mark), seen.stamp))
                batch = self._finish(later[0], stored)
            elif self._is_being_rewritten():
                return None
            else:
                if not contents.holds(self._path, seen.mark):
                    self._keep(Seen(Mark.start(seen.mark), seen.stamp))
                batch = self._read_on(stored)
            if not batch:
                return None
            # A rotation that was finished in sight leaves no doubt.
            succeeds = seen.mark.rows_read or not self._observed
            return replace(batch, succeeds=succeeds, unobserved=not self._observed)

    def _read_on(self, stored: int) -> Batch | None:
        """In the file at the path."""
        stamp, mark = stamp_of(self._path), self._seen.mark
        self._rests.update({"": stamp})
        idle = self._rests.idle("")
        try:
            portion = self._files.read(self._path, mark, idle)
        except NoRowsError:
            portion = Portion(mark, wait=last_line.QUIET if idle < last_line.QUIET else None)
        return self._batch(portion, stored, stamp)

    def _finish(self, path: Path, stored: int) -> Batch | None:
        """Read on in a rotation. Its writer may add to it until another file has rows."""
        self._rotated, stamp, mark = path, stamp_of(path), self._seen.mark
        if not self._seen.stamp:  # 0.1.0 kept none
            self._keep(Seen(mark, stamp))
        if mark.rows_read and not (self._has_rows() or self._later()):
            batch = self._batch(self._files.read(path, mark, 0.0), stored, self._seen.stamp)
            if not batch:
                stamp_of(self._path)  # raises if no file has taken its place
            return batch
        try:
            portion = self._files.read(path, mark, last_line.QUIET, FOR_GOOD)
        except StationwatchError as error:
            if time.time() < stamp[1] / 1e9 + last_line.QUIET:  # it may be being gzipped
                raise
            portion = self._files.refused(path, mark, error)
        batch = self._batch(portion, stored, self._seen.stamp) or Batch()
        if not portion.more:
            retired = (*self._retired().files, Seen(self._seen.mark, stamp))
            self.cursor.put(Retired(retired[-_RETIRED:], path.name), "retired")
            self._keep(Seen(Mark.start(), self._seen.stamp))
        return replace(batch, more=True)

    def _batch(self, portion: Portion, stored: int, stamp: Stamp | None) -> Batch | None:
        mark = portion.mark_after(stored, portion.tables)
        self._keep(Seen(mark, stamp, portion.is_all))
        self.unsettled = portion.is_due_soon
        if not (portion.tables or portion.incidents or portion.more):
            return None
        return Batch(
            portion.tables, portion.incidents, mark.origin, mark.replaces, more=portion.more
        )

    def _is_being_rewritten(self) -> bool:
        """Whether the file that was read may yet come back, or its successor has no rows."""
        stamp_of(self._path)  # raises if it is not there
        if not self._seen.mark.rows_read:
            return False
        self._lost_at = self._lost_at or time.monotonic()
        self.unsettled = time.monotonic() < self._lost_at + _REWRITING
        if self.unsettled or not self._has_rows():
            return True
        self._lost_at = None
        return False

    def _has_rows(self) -> bool:
        """Whether the file at the path has any, or something that cannot be read."""
        try:
            self._files.start(self._path)
        except NoRowsError, FileNotFoundError:
            return False
        except StationwatchError:
            pass
        return True

    def _holding(self) -> Path | None:
        mark = self._seen.mark
        if self._rotated and self._files.contents.resembles(self._rotated, mark):
            return self._rotated
        return self._rotations.holding(self._seen) if mark.rows_read else None

    def _later(self) -> list[Path]:
        """The rotations that are yet to be begun."""
        if not (seen := self._seen).stamp:
            return []
        retired = self._retired()
        like = self._rotated.name if self._rotated else retired.name
        return self._rotations.since(seen.stamp, [*retired.files, Seen(seen.mark)], like)

    def _retired(self) -> Retired:
        return self.cursor.get(Retired, "retired") or Retired()

    def _keep(self, seen: Seen) -> None:
        if seen != self._seen:
            self._seen = seen
            self.cursor.put(seen, "file")
