"""The files of a folder, for how long each has rested, and their order."""

import os
import time
from collections.abc import Mapping
from contextlib import suppress
from itertools import groupby, pairwise
from pathlib import Path

from engine.errors import ReadError
from engine.live.sources.files import last_line
from engine.live.sources.files.marks import Rests, Stamp
from engine.reading.sources.files import HIDDEN
from engine.reading.time.autumn import may_repeat
from engine.reading.time.times import HOUR
from engine.workspace.places import DATABASE, LOCK

_SHARE = 0.05  # of the time, that listing a large folder may take
_NO_DATA = (*HIDDEN, "thumbs.db", "desktop.ini", DATABASE, LOCK)
# A file is written under such a name, and renamed when it is whole.
_DRAFTS = (".tmp", ".temp", ".part", ".partial", ".filepart", ".crdownload", ".lock", "~")


def in_logged_order(starts: Mapping[str, int], stamps: Mapping[str, Stamp]) -> list[str]:
    """Files by their first times, and then as they were written. Those with the time 0 go by name.

    In an hour that the clock passed twice, those of the first pass go first.
    """
    written = {name: stamps[name][1] if start else 0 for name, start in starts.items()}
    by_time = sorted(starts, key=lambda name: (starts[name], written[name], name))
    order = []
    for hour, group in groupby(by_time, key=lambda name: starts[name] // HOUR):
        own = list(group)
        first = _first_pass(own, starts, written) if may_repeat(hour * HOUR) else set()
        order += sorted(own, key=lambda name: name not in first)
    return order


def _first_pass(
    names: list[str], starts: Mapping[str, int], written: Mapping[str, int]
) -> set[str]:
    """Of files that start in one hour, those written before the clock went back, if it did.

    That step back is larger than all others together, such as those of exports that overlap.
    """
    as_written = sorted(names, key=written.__getitem__)
    back = [max(0, starts[a] - starts[b]) for a, b in pairwise(as_written)]
    if 2 * max(back, default=0) <= sum(back):
        return set()
    return set(as_written[: back.index(max(back)) + 1])


class Listing:
    def __init__(self, folder: Path):
        self.stamps: dict[str, Stamp] = {}
        self.rests, self._folder, self._next_look = Rests(), folder, 0.0

    def look(self) -> bool:
        """Bring it up to date, unless that was done too lately."""
        if (now := time.monotonic()) < self._next_look:
            return False
        self.stamps = self._scanned()
        self.rests.update(self.stamps)
        self._next_look = now + (time.monotonic() - now) / _SHARE
        return True

    def _scanned(self) -> dict[str, Stamp]:
        """Without hidden files, links that lead out, and drafts that may yet be renamed."""
        stamps, root = {}, self._folder.resolve()
        try:
            entries = list(os.scandir(self._folder))
        except OSError as error:
            cause = "is not there" if isinstance(error, FileNotFoundError) else "cannot be opened"
            raise ReadError(f"The folder '{self._folder}' {cause}.") from None
        for entry in entries:
            name = entry.name.lower()
            with suppress(OSError):
                if name.startswith(_NO_DATA) or not entry.is_file():
                    continue
                if entry.is_symlink() and not Path(entry).resolve().is_relative_to(root):
                    continue
                status = entry.stat()
                if (
                    not name.endswith(_DRAFTS)
                    or time.time() > status.st_mtime + last_line.LONGEST_WAIT
                ):
                    stamps[entry.name] = status.st_size, status.st_mtime_ns
        return stamps
