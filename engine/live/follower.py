"""One monitor at work: polling its source, and noticing when that fails or falls silent."""

import time
from concurrent.futures import Executor, Future
from pathlib import Path
from typing import Any, Protocol

import msgspec

from engine import words
from engine.errors import StationwatchError, WorkspaceError
from engine.live.feed import Batch
from engine.live.folder import Folder
from engine.live.growing import GrowingFile
from engine.live.query import Query
from engine.live.recording import Recorder
from engine.live.replay import Replay
from engine.monitor.baseline import Baseline
from engine.store.monitors import Monitor
from engine.store.settings import Settings, Source
from engine.store.workspace import Workspace

_QUERY_EVERY, _RETRY_EVERY = 1.0, 2.0
_GRACE = 5.0  # seconds that a source may fail for, as it does while a file is rotated
_LEAST_SILENCE = {"folder": 26 * 3_600.0, "replay": float("inf")}


class Reader(Protocol):
    @property
    def cursor_type(self) -> type: ...

    def poll(self, cursor: Any, newest: int | None, /) -> Batch | None: ...


def reader_of(source: Source, baseline: Baseline) -> Reader:
    if source.kind == "file":
        return GrowingFile(Path(source.place), baseline)
    if source.kind == "folder":
        return Folder(Path(source.place), baseline)
    return Replay(source, baseline) if source.kind == "replay" else Query(source, baseline)


def check_source(source: Source, baseline: Baseline) -> None:
    """Raises if its first rows cannot be read and scored."""
    reader = reader_of(source, baseline)
    if (batch := reader.poll(reader.cursor_type(), None)) and batch.table:
        baseline.rows_of(batch.table[:1])


def silence(settings: Settings, baseline: Baseline) -> float:
    """Seconds without a row that make an event: by default five usual steps, or a little more."""
    step = 7 * 86_400 / baseline.rows_per_week if baseline.rows_per_week else 720
    least = _LEAST_SILENCE.get(settings.source.kind if settings.source else "", 120.0)
    return settings.silent_after or max(least, 5 * step)


class Follower:
    """Queries run in `pool`, so that a database that hangs holds up no other source."""

    def __init__(self, workspace: Workspace, monitor: Monitor, pool: Executor):
        self.recorder = recorder = Recorder(workspace, monitor)
        source, saved = recorder.monitor.settings.source, recorder.progress.cursor
        assert source
        self._reader, self._pool = (
            reader_of(source, recorder.baseline),
            pool if source.query else None,
        )
        kind = self._reader.cursor_type
        self._cursor = msgspec.json.decode(saved, type=kind) if saved else kind()
        self._asked: Future[Batch | None] | None = None
        self._next_poll, self._failing_since, self._starting = 0.0, 0.0, True

    @property
    def busy(self) -> bool:
        return self._asked is not None

    def turn(self) -> bool:
        """True if more is waiting."""
        recorder, now = self.recorder, time.monotonic()
        if now < self._next_poll:
            return False
        try:
            batch = self._poll()
            if self.busy:
                self._check_silence()
                return False
            taken = batch and recorder.take(
                batch.table, msgspec.json.encode(batch.cursor), batch.repeats_until
            )
        except WorkspaceError:
            raise
        except StationwatchError as error:
            self._failing_since, self._next_poll = self._failing_since or now, now + _RETRY_EVERY
            if now >= self._failing_since + _GRACE:
                recorder.report("failure", str(error))
            return False
        if batch:
            self._cursor = batch.cursor
        if batch and batch.problem:
            recorder.report("failure", batch.problem)
        elif taken or self._failing_since:
            recorder.report("failure", None)
        self._failing_since, more = 0.0, bool(batch and batch.more)
        self._next_poll = now + _QUERY_EVERY * (self._pool is not None and not more)
        self._check_silence()
        return more

    def _poll(self) -> Batch | None:
        arguments = self._cursor, self.recorder.progress.newest
        if not self._pool:
            return self._reader.poll(*arguments)
        asked = self._asked or self._pool.submit(self._reader.poll, *arguments)
        self._asked = None if asked.done() else asked
        return None if self._asked else asked.result()

    def _check_silence(self) -> None:
        recorder = self.recorder
        quiet = time.time() - recorder.progress.heard_at
        # After a restart, what came in the meantime is read first.
        if self._starting:
            self._starting = self.busy
        silent = quiet > silence(recorder.monitor.settings, recorder.baseline)
        if not (silent and self._starting):
            recorder.report(
                "silent", f"No row has come for {words.span(quiet)}." if silent else None
            )
