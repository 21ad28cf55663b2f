"""`engine.watch`: following every monitor of a workspace."""

import logging
import sqlite3
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress

from engine.errors import StationwatchError, WorkspaceError
from engine.live.follower import Follower
from engine.live.notify.courier import Courier
from engine.stored.files import PathLike
from engine.workspace.monitors import DamagedSettings, Overtaken
from engine.workspace.places import LOCK
from engine.workspace.workspace import Workspace

log = logging.getLogger("stationwatch")
_BEAT_EVERY, _PRUNE_EVERY, _RETRY_EVERY = 5.0, 600.0, 30.0
_SETTLING = 6.0  # seconds without news, after which a single pass ends


def watch(
    folder: PathLike | None = None,
    *,
    stop: threading.Event | None = None,
    once: bool = False,
    interval: float = 0.2,
    digest_every: float = 300.0,
) -> None:
    """Until `stop` is set; with `once`, until the sources have nothing new.

    One watcher works at a time. Any other stands by, and takes over when that one ends.
    """
    stop, workspace = stop or threading.Event(), Workspace(folder, durable=False)
    # The system frees this lock however its holder ends.
    with closing(sqlite3.connect(workspace.folder / LOCK, timeout=0, isolation_level=None)) as lock:
        told = False
        while not _take(lock):
            if once:
                raise WorkspaceError(
                    "Another watcher is at work on this workspace; leave it to that one."
                )
            if not told:
                log.warning("Another watcher is at work on this workspace; standing by.")
            told = True
            if stop.wait(1):
                return
        with closing(Watcher(workspace, digest_every)) as watcher:
            while not stop.is_set():
                start, more = time.monotonic(), watcher.turn()
                if once and watcher.problem:
                    raise WorkspaceError(watcher.problem)
                if once and start > watcher.last_news + _SETTLING and not watcher.busy:
                    watcher.finish_sending()
                    return
                stop.wait(0 if more else start + interval - time.monotonic())


def _take(lock: sqlite3.Connection) -> bool:
    with suppress(sqlite3.OperationalError):
        lock.execute("PRAGMA journal_mode = OFF")
        return bool(lock.execute("BEGIN EXCLUSIVE"))
    return False


class Watcher:
    def __init__(self, workspace: Workspace, digest_every: float):
        self.workspace, self._courier = workspace, Courier(workspace.outbox, digest_every)
        self.problem: str | None = None
        self.last_news, self._beat_at, self._prune_at = time.monotonic(), 0.0, 0.0
        self._queries = ThreadPoolExecutor(16)
        self._followers: dict[int, tuple[int, Follower | None]] = {}  # by monitor, with its edition
        self._broken: dict[int, float] = {}  # when to try those again

    @property
    def busy(self) -> bool:
        return any(follower and follower.busy for _, follower in self._followers.values())

    def finish_sending(self) -> None:
        """One try each; what fails stays in the outbox."""
        self._courier.finish()

    def turn(self) -> bool:
        """Every monitor once; True if more is waiting. What cannot be stored is read again."""
        try:
            editions = self.workspace.monitors.editions()
            self._followers = {m: f for m, f in self._followers.items() if editions.get(m) == f[0]}
            waiting = [self._follow(monitor, edition) for monitor, edition in editions.items()]
            self._housekeeping()
        except WorkspaceError as error:
            if str(error) != self.problem:
                log.error("%s The watcher keeps trying.", error)
            self.problem = str(error)
            time.sleep(1)
            return False
        if self.problem:
            log.warning("The workspace can be used again.")
        self.problem = None
        return any(waiting)

    def close(self) -> None:
        self._queries.shutdown(wait=False, cancel_futures=True)
        self._courier.close()

    def _follow(self, which: int, edition: int) -> bool:
        if time.monotonic() < self._broken.get(which, 0):
            return False
        try:
            if which not in self._followers:
                monitor = self.workspace.monitors.get(which)
                active = monitor.settings.source and not monitor.settings.paused
                self._followers[which] = (
                    edition,
                    Follower(self.workspace, monitor, self._queries) if active else None,
                )
            if not (follower := self._followers[which][1]):
                return False
            rows, more = follower.recorder.progress.rows, follower.turn()
            if more or follower.recorder.progress.rows > rows:
                self.last_news = time.monotonic()
            return more
        except Overtaken:
            del self._followers[which]
            return True
        except DamagedSettings as error:
            log.error("Monitor %d is not followed. %s", which, error)
            self._followers[which] = edition, None
            return False
        except WorkspaceError:
            self._followers.pop(which, None)
            raise
        except Exception as error:  # whatever one monitor meets, the others go on
            log.exception("Monitor %d is set aside for %d seconds.", which, _RETRY_EVERY)
            self._broken[which] = time.monotonic() + _RETRY_EVERY
            self._followers.pop(which, None)
            cause = str(error) if isinstance(error, StationwatchError) else "see the watcher's log."
            with suppress(Overtaken):
                again = Follower(self.workspace, self.workspace.monitors.get(which), self._queries)
                again.fail(f"Its rows could not be judged: {cause}")
            return False

    def _housekeeping(self) -> None:
        workspace, now = self.workspace, time.monotonic()
        behind = [which for which, (_, one) in self._followers.items() if one and one.catching_up]
        self._courier.turn(catching_up=behind)
        if now >= self._beat_at or self.problem:
            workspace.beat()
            self._beat_at = now + _BEAT_EVERY
        if now >= self._prune_at:
            more = [
                workspace.history.prune(m, time.time()) for m, sound in workspace.survey() if sound
            ]
            self._prune_at = now if any(more) else now + _PRUNE_EVERY
