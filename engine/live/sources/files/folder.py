"""A folder that files are dropped into. Text files in it may go on growing."""

import math
import time
from collections import deque
from contextlib import suppress
from itertools import islice
from pathlib import Path

from engine import words
from engine.baseline.baseline import Baseline
from engine.errors import NoRowsError, StationwatchError
from engine.live.incident import Incident, unread
from engine.live.sources.files import last_line
from engine.live.sources.files.gathering import Gathered
from engine.live.sources.files.listing import Listing, in_logged_order
from engine.live.sources.files.marks import Mark, Seen, Stamp, stamp_of
from engine.live.sources.files.portion import Portion
from engine.live.sources.files.reading import Files
from engine.live.sources.poller import Batch, Poller
from engine.reading import SUFFIXES
from engine.workspace.cursors import Cursor
from engine.workspace.settings import Source

_PATIENCE = 30.0  # seconds that later files wait for one that is locked, or is still being written
_BATCH_SECONDS = 0.5  # of reading small files that are then scored together
_REMEMBERED = 200  # files that are gone, and may come back under another name
_COMPARED = 20  # of those, with each new file
_FEW = 3  # rows; a file with fewer may equal the start of another by chance


class Folder(Poller):
    least_silence = 26 * 3_600.0  # a file a day, a little late

    def __init__(self, source: Source, baseline: Baseline, cursor: Cursor):
        super().__init__(source, baseline, cursor)
        self._path, self._files = Path(source.place), Files(baseline)
        self._listing, self._seen = Listing(self._path), cursor.all(Seen, "file")
        self._queue: deque[tuple[int, str]] = deque()  # each file's first time, and its name
        self._starts: dict[str, int] = {}
        self._waiting: dict[str, float] = {}  # since when each has been unreadable or unfinished
        self._unread: dict[str, Stamp] = {}  # files at rest that are yet to be read to their end
        self._unobserved: set[str] | None = None  # written anew before its first look

    def poll(self, stored: int) -> Batch | None:
        """The files that have changed, those with the earliest readings first."""
        gathered = Gathered()
        if not self._queue and self._listing.look():
            self._queue = self._changed()
            gathered.incidents += self._taken_away()
        until = time.monotonic() + _BATCH_SECONDS
        while self._queue and (time.monotonic() < until or not gathered.portions):
            name = self._queue[0][1]
            before = self._seen[name].mark if name in self._seen else Mark.start()
            portion = self._read(name, before, self._queue[1][0] if len(self._queue) > 1 else None)
            if not gathered.takes(portion, before):
                break
            gathered.add(name, portion, before)
            if portion.more:
                break
            self._queue.popleft()
            if self._holds_up(name, portion):
                self._queue.clear()
        return self._batch(gathered, stored)

    def _batch(self, gathered: Gathered, stored: int) -> Batch | None:
        for name, portion in gathered.portions.items():
            mark = portion.mark_after(stored, gathered.tables)
            self._keep(name, Seen(mark, self._listing.stamps[name], portion.is_all))
            if portion.is_all:
                self._unread.pop(name, None)
        incidents = gathered.incidents
        if not (gathered.tables or incidents or self._queue):
            return None
        first, anew = gathered.mark or Mark(), self._unobserved or set()
        unobserved = any(name in anew and one.tables for name, one in gathered.portions.items())
        self._unobserved = anew - {name for name, one in gathered.portions.items() if one.tables}
        return Batch(
            gathered.tables,
            incidents,
            first.origin,
            first.replaces,
            succeeds=gathered.succeeds,
            unobserved=unobserved,
            more=bool(self._queue),
        )

    def _read(self, name: str, mark: Mark, next_start: int | None) -> Portion:
        path, idle = self._path / name, self._listing.rests.idle(name)
        unfinished = Portion(mark, wait=last_line.QUIET, goes_first=not mark.refused)
        self.troubles.pop(name, None)
        try:
            if stamp_of(path) != self._listing.stamps[name]:  # since the folder was listed
                idle = 0.0
            if not self._files.contents.holds(path, mark):
                return unfinished
            return self._files.read(path, mark, idle, next_start)
        except FileNotFoundError:
            return Portion(mark, wait=last_line.QUIET)
        except OSError as error:
            cause = (error.strerror or "it is locked").lower()
            self.troubles[name] = f"Cannot open {words.quoted(name)}: {cause}. It is tried again."
            return unfinished
        except StationwatchError as error:
            waited = time.monotonic() - self._waiting.get(name, math.inf)
            if idle < last_line.QUIET and waited < _PATIENCE:
                return unfinished
            # A data file may have no rows yet. Any other, such as a log, is told of only once.
            is_data = path.suffix.lower() in SUFFIXES
            if isinstance(error, NoRowsError) and (is_data or not self._listing.stamps[name][0]):
                return Portion(mark)
            if mark.refused and not is_data:
                return Portion(mark)
            return self._files.refused(path, mark, error)

    def _holds_up(self, name: str, portion: Portion) -> bool:
        """Whether the files after it have to wait for what is left of it."""
        if not portion.goes_first:
            self._waiting.pop(name, None)
            self.unsettled |= portion.is_due_soon
            return False
        since = self._waiting.setdefault(name, time.monotonic())
        waits = time.monotonic() < since + _PATIENCE
        self.unsettled |= waits
        return waits

    def _changed(self) -> deque[tuple[int, str]]:
        stamps, self.unsettled = self._listing.stamps, False
        names = [
            name
            for name, stamp in stamps.items()
            if not ((seen := self._seen.get(name)) and seen.done and seen.stamp == stamp)
            or self._files.contents.due(self._path / name)
        ]
        self.troubles = {name: why for name, why in self.troubles.items() if name in stamps}
        self._waiting = {name: since for name, since in self._waiting.items() if name in stamps}
        if names:
            self._follow_renamings(names)
        self._unobserved = self._unobserved or set()
        self._starts = {name: self._starts[name] for name in names if name in self._starts}
        starts = {name: self._start(name) if len(names) > 1 else 0 for name in names}
        return deque((starts[name], name) for name in in_logged_order(starts, stamps))

    def _taken_away(self) -> list[Incident]:
        """For files that were at rest, and went before their turn came."""
        stamps, rests = self._listing.stamps, self._listing.rests
        renamed = set(stamps.values()) if self._unread else set()
        gone = [n for n, stamp in self._unread.items() if n not in stamps and stamp not in renamed]
        self._unread = {n: stamps[n] for _, n in self._queue if rests.idle(n) >= last_line.QUIET}
        return [
            unread(name, f"{words.quoted(name)} was removed before it was read.") for name in gone
        ]

    def _start(self, name: str) -> int:
        """Names such as 01-02-2026 do not sort by time, so the readings decide."""
        if name in self._seen and (first := self._seen[name].mark.first) is not None:
            return first
        if name not in self._starts:
            with suppress(StationwatchError, OSError):
                self._starts[name] = self._files.start(self._path / name)
        return self._starts.get(name, 0)

    def _follow_renamings(self, names: list[str]) -> None:
        """Give each of these files its mark: its own, that of its old name, or a new one."""
        stamps, contents = self._listing.stamps, self._files.contents
        misfits = [name for name in names if name in self._seen and not self._holds(name)]
        gone = sorted(self._seen.keys() - stamps.keys(), key=self._written, reverse=True)
        loose = {name: self._seen[name] for name in (*misfits, *gone)}
        by_stamp = {seen.stamp: name for name, seen in loose.items()}
        # A new file may begin as a small one did that has been swept away.
        telling = [n for n, seen in loose.items() if n in stamps or not 0 < seen.mark.rows < _FEW]
        renamed = {}
        for name in names if loose else ():
            if name in misfits or name not in self._seen or not self._seen[name].mark.offset:
                rivals = [by_stamp.get(stamps[name]), *islice(telling, _COMPARED)]
                for old in rivals:
                    if (
                        old in loose
                        and old != name
                        and contents.resembles(self._path / name, loose[old].mark)
                    ):
                        renamed[name] = Seen(loose.pop(old).mark)
                        self._keep(old, None)
                        self._unread.pop(old, None)
                        break
        for name, seen in renamed.items():
            self._keep(name, seen)
        anew = [name for name in misfits if name in loose and name not in renamed]
        self._unobserved = set(anew) if self._unobserved is None else self._unobserved
        for name in anew:
            # A program that writes the same rows again has some seconds to get as far.
            since = self._waiting.get(name, time.monotonic())
            if max(self._listing.rests.idle(name), time.monotonic() - since) >= last_line.QUIET:
                self._keep(name, Seen(Mark.start(loose[name].mark)))
                self._starts.pop(name, None)
        for name in [name for name in gone if name in loose][_REMEMBERED:]:
            self._keep(name, None)

    def _holds(self, name: str) -> bool:
        """True also if that cannot be told just now."""
        with suppress(OSError, StationwatchError):
            return self._files.contents.holds(self._path / name, self._seen[name].mark)
        return True

    def _written(self, name: str) -> int:
        return stamp[1] if (stamp := self._seen[name].stamp) else 0

    def _keep(self, name: str, seen: Seen | None) -> None:
        if seen != self._seen.get(name):
            self.cursor.put(seen, "file", name)
            if seen:
                self._seen[name] = seen
            else:
                del self._seen[name]
