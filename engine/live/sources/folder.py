"""A folder that files are dropped into. Text files in it may go on growing."""

import time
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from msgspec import field

from engine.baseline.baseline import Baseline
from engine.errors import NoRowsError, ReadError, StationwatchError
from engine.live.sources.poller import Batch, Poller, check_columns
from engine.live.sources.text import FollowedText, Mark
from engine.reading import files_under
from engine.reading.incremental import Carried
from engine.reading.reader import naming
from engine.reading.time.ordering import in_time_order, micros
from engine.stored.records import Record
from engine.workspace.settings import Source

_TEXT = (".csv", ".tsv", ".txt", ".dat")
_QUIET = 3.0  # seconds without a change, after which a file counts as finished
_LISTING_SHARE = 0.05  # of the time, that listing a large folder may take


class Seen(Record, frozen=True):
    mark: Mark
    stamp: tuple[int, int] | None  # its size and time, once it has been read to the end


class FolderCursor(Record, frozen=True):
    files: dict[str, Seen] = field(default_factory=dict)
    carried: Carried = field(default_factory=Carried)


class Folder(Poller):
    cursor_type = FolderCursor
    least_silence = 26 * 3_600.0  # a file a day, a little late

    def __init__(self, source: Source, baseline: Baseline):
        super().__init__(source, baseline)
        self._path, self._next_look = Path(source.place), 0.0
        self._stamps: dict[str, tuple[tuple[int, int], float]] = {}  # and since when each has held
        self._starts: dict[str, int] = {}

    def poll(self, cursor: FolderCursor, newest: int | None) -> Batch | None:
        """One file at a time, that with the earliest readings first."""
        self._look()
        done = {name: seen.stamp for name, seen in cursor.files.items()}
        waiting = [name for name, (stamp, _) in self._stamps.items() if done.get(name) != stamp]
        for name in sorted(waiting, key=lambda name: (self._start(name, len(waiting)), name)):
            stamp, since = self._stamps[name]
            quiet = time.monotonic() - since >= _QUIET
            seen = cursor.files.get(name) or self._renamed(name, cursor) or Seen(Mark(), None)
            try:
                with naming(self._path / name):
                    batch = self._read(name, seen.mark, cursor.carried, newest, quiet=quiet)
            except StationwatchError as error:
                batch = Batch(None, (seen.mark, cursor.carried), str(error)) if quiet else None
            if batch is None and quiet:
                batch = Batch(None, (seen.mark, cursor.carried))
            if batch:
                mark, carried = batch.cursor
                files = {other: s for other, s in cursor.files.items() if other in self._stamps}
                files[name] = Seen(mark, stamp if quiet and not batch.more else None)
                return replace(batch, cursor=FolderCursor(files, carried), more=True)
            if name not in cursor.files and not quiet:  # later files wait their turn
                break
        return None

    def _read(
        self, name: str, mark: Mark, carried: Carried, newest: int | None, *, quiet: bool
    ) -> Batch | None:
        path = self._path / name
        if path.suffix.lower() not in _TEXT:
            if not quiet:
                return None
            whole = self.baseline.read(path)
            check_columns(self.baseline, whole)
            table = whole[mark.offset :] if whole.time is None else whole
            return Batch(table, (Mark(len(whole)), carried), None, newest)
        with path.open("rb") as file, suppress(NoRowsError):
            if not (mark.offset and mark.fits(file)):
                if mark.offset and not quiet:
                    return None
                mark = Mark(repeats_until=newest)
            batch = FollowedText(file, self.baseline, final=quiet).read(
                file, mark, carried, final=quiet
            )
            return (
                replace(batch, table=in_time_order(batch.table)) if batch and batch.table else batch
            )
        return None

    def _look(self) -> None:
        if (start := time.monotonic()) < self._next_look:
            return
        if not self._path.is_dir():
            raise ReadError(f"The folder '{self._path}' is not there.")
        before, self._stamps = self._stamps, {}
        for path in files_under(self._path):
            with suppress(OSError):
                status = path.stat()
                stamp, known = (status.st_size, status.st_mtime_ns), before.get(path.name)
                self._stamps[path.name] = known if known and known[0] == stamp else (stamp, start)
        self._starts = {name: at for name, at in self._starts.items() if name in self._stamps}
        self._next_look = start + (time.monotonic() - start) / _LISTING_SHARE

    def _start(self, name: str, rivals: int) -> int:
        """Names such as 01-02-2026 do not sort by time, so the readings decide."""
        path = self._path / name
        if name not in self._starts and rivals > 1:
            with suppress(StationwatchError, OSError), naming(path), path.open("rb") as file:
                if path.suffix.lower() in _TEXT:
                    self._starts[name] = FollowedText(
                        file, self.baseline, final=False
                    ).reader.first_time()
                elif (times := self.baseline.read(path).time) is not None:
                    self._starts[name] = int(micros(times)[0])
        return self._starts.get(name, 2**62)

    def _renamed(self, name: str, cursor: FolderCursor) -> Seen | None:
        with suppress(OSError), (self._path / name).open("rb") as file:
            gone = (seen for other, seen in cursor.files.items() if other not in self._stamps)
            return next((seen for seen in gone if seen.mark.fits(file)), None)
        return None
