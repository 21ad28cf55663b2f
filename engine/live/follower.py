"""One monitor at work: polling its source, and noticing when that fails or falls silent."""

import time
from concurrent.futures import Executor, Future
from pkgutil import resolve_name

import msgspec

from engine import words
from engine.baseline.baseline import Baseline
from engine.errors import FileError, StationwatchError, WorkspaceError
from engine.live.recording import Recorder
from engine.live.sources import POLLERS
from engine.live.sources.poller import Batch, Poller
from engine.stored.records import Record
from engine.workspace.monitors import Monitor
from engine.workspace.settings import Settings, Source
from engine.workspace.workspace import Workspace

_QUERY_EVERY, _RETRY_EVERY = 1.0, 2.0
_GRACE = 5.0  # seconds that a source may fail for, as it does while a file is rotated
_USUAL_STEP, _SILENT_STEPS = 720.0, 5  # seconds, where the reference had no times


def poller_type(source: Source) -> type[Poller]:
    return resolve_name(POLLERS[source.kind])


def check_source(source: Source, baseline: Baseline) -> None:
    """Raises if its first rows cannot be read and scored."""
    poller = poller_type(source)(source, baseline)
    if (batch := poller.poll(poller.cursor_type(), None)) and batch.table:
        baseline.rows_of(batch.table[:1])


def silence(settings: Settings, baseline: Baseline) -> float:
    """Seconds without a row that make an event: by default five usual steps, or a little more."""
    step = 7 * 86_400 / baseline.rows_per_week if baseline.rows_per_week else _USUAL_STEP
    least = (poller_type(settings.source) if settings.source else Poller).least_silence
    return settings.silent_after or max(least, _SILENT_STEPS * step)


class Follower:
    """Queries run in `pool`, so that a database that hangs holds up no other source."""

    def __init__(self, workspace: Workspace, monitor: Monitor, pool: Executor):
        self.recorder = recorder = Recorder(workspace, monitor)
        source = recorder.monitor.settings.source
        assert source
        self._poller = poller_type(source)(source, recorder.baseline)
        self._pool = pool if self._poller.may_hang else None
        self._cursor: Record | None = None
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
        self._next_poll = now + _QUERY_EVERY if self._pool and not more else now
        self._check_silence()
        return more

    def _poll(self) -> Batch | None:
        self._cursor = self._cursor or self._stored_cursor()
        arguments = self._cursor, self.recorder.progress.newest
        if not self._pool:
            return self._poller.poll(*arguments)
        asked = self._asked or self._pool.submit(self._poller.poll, *arguments)
        self._asked = None if asked.done() else asked
        return None if self._asked else asked.result()

    def _stored_cursor(self) -> Record:
        kind, saved = self._poller.cursor_type, self.recorder.progress.cursor
        try:
            return msgspec.json.decode(saved, type=kind) if saved else kind()
        except msgspec.DecodeError as error:
            raise FileError(
                f"Its stored place in the source is damaged ({error}); restore a backup."
            ) from None

    def _check_silence(self) -> None:
        recorder = self.recorder
        quiet = time.time() - max(recorder.progress.heard_at, recorder.progress.resumed_at)
        # After a restart, what came in the meantime is read first.
        if self._starting:
            self._starting = self.busy
        silent = quiet > silence(recorder.monitor.settings, recorder.baseline)
        if not (silent and self._starting):
            recorder.report(
                "silent", f"No row has come for {words.span(quiet)}." if silent else None
            )
