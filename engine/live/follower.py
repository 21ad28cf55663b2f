"""One monitor at work: polling its source, and noticing when that fails or falls silent."""

import time
from concurrent.futures import Executor, Future
from dataclasses import dataclass
from datetime import datetime
from pkgutil import resolve_name

from engine import words
from engine.baseline.baseline import Baseline
from engine.errors import StationwatchError, WorkspaceError
from engine.live.intake.intake import Intake
from engine.live.recording import Recorder
from engine.live.sources import POLLERS
from engine.live.sources.poller import Batch, Poller
from engine.workspace.cursors import Cursor
from engine.workspace.events import FAILURE, SILENT
from engine.workspace.monitors import Monitor
from engine.workspace.settings import Settings, Source
from engine.workspace.workspace import Workspace

_QUERY_EVERY, _RETRY_EVERY = 1.0, 2.0
_GRACE = 5.0  # seconds that a source may fail for, as it does while a file is rotated
_CATCHING_UP = 10.0  # seconds that a source may take to give what was waiting in it
_FEW = 100  # rows; a batch of more, with yet more behind it, is a backlog
_USUAL_STEP, _SILENT_STEPS = 720.0, 5  # seconds, where the reference had no times


def poller_type(source: Source) -> type[Poller]:
    return resolve_name(POLLERS[source.kind])


def check_source(source: Source, baseline: Baseline) -> None:
    """Raises if its first rows cannot be read and scored."""
    if batch := poller_type(source)(source, baseline, cursor := Cursor()).poll(0):
        rows = Intake(baseline, cursor).rows(batch.tables, more=batch.more)
        if rows.table:
            baseline.rows_of(rows.table[:1])


def silence(settings: Settings, baseline: Baseline) -> float:
    """Seconds without a row that make an event: by default five usual steps, or a little more."""
    step = 7 * 86_400 / baseline.rows_per_week if baseline.rows_per_week else _USUAL_STEP
    least = (poller_type(settings.source) if settings.source else Poller).least_silence
    return settings.silent_after or max(least, _SILENT_STEPS * step)


@dataclass(eq=False)
class _Line:
    """What reads a source from its stored cursor. It is good only while all it gave is stored."""

    poller: Poller
    intake: Intake
    asked: Future[Batch | None] | None = None


class Follower:
    """Queries run in `pool`, so that a database that hangs holds up no other source.

    After any exception it has to be made again.
    """

    def __init__(self, workspace: Workspace, monitor: Monitor, pool: Executor):
        self.recorder, self._workspace, self._pool = Recorder(workspace, monitor), workspace, pool
        self.catching_up = True  # with rows that were waiting, and are no news
        self._line: _Line | None = None
        self._next_poll, self._backlog_at = 0.0, time.monotonic()
        self._failing: dict[str, float] = {}  # since when, by cause

    @property
    def busy(self) -> bool:
        """Whether it is about to have more."""
        if not (line := self._line):
            return False
        return line.asked is not None or line.poller.unsettled or line.intake.due_soon

    def turn(self) -> bool:
        """True if more is waiting."""
        if (now := time.monotonic()) < self._next_poll:
            return False
        try:
            line = self._line = self._line or self._opened()
            batch = self._poll(line)
            if line.asked:
                self._check_silence()
                return False
            self._store(line, batch or Batch())
        except WorkspaceError:
            raise
        except StationwatchError as error:
            self._line, self._next_poll, self.catching_up = None, now + _RETRY_EVERY, False
            self._check_failures({"": str(error)}, settled=False)
            return False
        more = bool(batch and batch.more)
        self._next_poll = now + _QUERY_EVERY if line.poller.may_hang and not more else now
        self._check_failures(line.poller.troubles, settled=not line.poller.unsettled or bool(batch))
        self._check_silence()
        return more

    def fail(self, summary: str, cause: str = "") -> None:
        """Open a failure event, or give the open one these words."""
        logbook = self.recorder.logbook
        if logbook.lasting(FAILURE).get(cause, {}).get("summary") != summary:
            logbook.history = False
            with self.recorder.writing():
                logbook.tell(FAILURE, cause, summary, self.recorder.progress.rows)

    def _opened(self) -> _Line:
        recorder = self.recorder
        source = recorder.monitor.settings.source
        cursor = Cursor(self._workspace.database, recorder.monitor.id)
        assert source
        recorder.baseline.step(recorder.state, None)  # a damaged state is told before any row comes
        poller = poller_type(source)(source, recorder.baseline, cursor)
        return _Line(poller, Intake(recorder.baseline, cursor))

    def _poll(self, line: _Line) -> Batch | None:
        stored = self.recorder.progress.rows
        if not line.poller.may_hang:
            return line.poller.poll(stored)
        asked = line.asked or self._pool.submit(line.poller.poll, stored)
        line.asked = None if asked.done() else asked
        return None if line.asked else asked.result()

    def _store(self, line: _Line, batch: Batch) -> None:
        cursor, now = line.poller.cursor, time.monotonic()
        if batch.more and (self.catching_up or sum(map(len, batch.tables)) > _FEW):
            self.catching_up, self._backlog_at = True, now
        self.recorder.logbook.history = self.catching_up
        expected = line.poller.unsettled and now < self._backlog_at + _CATCHING_UP
        self.catching_up &= batch.more or expected
        rows = line.intake.rows(batch.tables, more=batch.more or self.catching_up)
        if rows.table or rows.incidents or batch.incidents or cursor.changed:
            self.recorder.take(rows, batch, cursor)

    def _check_failures(self, troubles: dict[str, str], *, settled: bool) -> None:
        """Raise an event for each that has lasted. Once the source is `settled`, others end."""
        now, logbook = time.monotonic(), self.recorder.logbook
        if settled:
            self._failing = {cause: at for cause, at in self._failing.items() if cause in troubles}
        for cause, summary in troubles.items():
            if now >= self._failing.setdefault(cause, now) + _GRACE:
                self.fail(summary, cause)
        over = [event for cause, event in logbook.lasting(FAILURE).items() if cause not in troubles]
        if over and settled:
            with self.recorder.writing():
                for event in over:
                    logbook.end(event)

    def _check_silence(self) -> None:
        recorder, logbook, progress = self.recorder, self.recorder.logbook, self.recorder.progress
        since = max(progress.heard_at, progress.resumed_at)
        limit = silence(recorder.monitor.settings, recorder.baseline)
        silent = time.time() - since > limit
        known = logbook.lasting(SILENT).get("")
        # After a restart, what came in the meantime is read first.
        if silent and not known and not self.catching_up:
            last = words.moment(datetime.fromtimestamp(round(progress.heard_at)))
            logbook.history = False
            with recorder.writing():
                logbook.tell(SILENT, "", f"No row has come since {last}.", progress.rows)
        elif known and not silent:
            waited = since - known["start_time"].timestamp() + limit
            with recorder.writing():
                logbook.end(known, f"No row came for {words.span(waited)} or more.")
