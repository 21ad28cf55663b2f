"""Monitors, every version of their baselines, and how far each has got."""

import time
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import msgspec
import polars as pl

from engine import words
from engine.baseline.baseline import Baseline, load
from engine.control.sensitivity import DEFAULT_ALPHA, quiet_alpha
from engine.errors import ScoreError, WorkspaceError
from engine.stored.records import converted, recorded
from engine.workspace.database import Database, local_user
from engine.workspace.outbox import Outbox
from engine.workspace.settings import Settings, SettingsRecord

_LONGEST_NAME = 80
_KEPT_BASELINES = 8
_REMOVED = "removed the monitor"  # an action in the journal


class DamagedSettings(WorkspaceError):
    """Those of one monitor; the others can go on."""


class Overtaken(Exception):
    """Someone else has moved the monitor on, or changed it, since it was read."""


@dataclass(frozen=True)
class Monitor:
    id: int
    name: str
    settings: Settings
    baseline: int  # the id of the version in use
    edition: int


@dataclass(frozen=True)
class Progress:
    revision: int
    rows: int
    newest: int | None  # the time of its last row that was not late, in microseconds
    zone: str | None
    heard_at: float  # when its last row came, or else when it was added
    resumed_at: float  # when it last got a source, or went on after a pause
    state: bytes | None  # the baseline's


class Monitors:
    def __init__(self, database: Database):
        self._db, self._baselines = database, dict[int, Baseline]()

    def all(self) -> list[Monitor]:
        return self._where("TRUE")

    def get(self, which: str | int) -> Monitor:
        """By name, or by id."""
        if found := self._where("name = ?" if isinstance(which, str) else "id = ?", which):
            return found[0]
        if removed := self._db.value(
            "SELECT text FROM journal WHERE monitor = ? AND action = ?",
            None if isinstance(which, str) else which,
            _REMOVED,
        ):
            raise WorkspaceError(f"The monitor {words.quoted(removed)} has been removed.")
        names = words.names(monitor.name for monitor in self.all())
        raise WorkspaceError(
            f"There is no monitor {words.quoted(str(which))}; there "
            f"{'are ' + names if names else 'is none'}."
        )

    def editions(self) -> dict[int, int]:
        return {row[0]: row[1] for row in self._db.rows("SELECT id, edition FROM monitors")}

    def add(
        self,
        name: str,
        baseline: Baseline,
        settings: Settings | None = None,
        *,
        alpha: float | None = None,
        who: str | None = None,
    ) -> Monitor:
        """Without `alpha`, a baseline with the default one is held to a false event a week."""
        content = _sensitive(baseline, alpha).to_json()
        with self._db.transaction():
            name = self._free_name(name)
            new = self._db.value(
                "INSERT INTO monitors (name, settings) VALUES (?, ?) RETURNING id",
                name,
                _encoded(settings or Settings()),
            )
            self._db.rows(
                "INSERT INTO progress (monitor, revision, rows, heard_at) VALUES (?, 0, 0, ?)",
                new,
                time.time(),
            )
            self._db.record(who, new, None, "added the monitor", name)
            self._use(new, content, who)
            return self.get(new)

    def change(self, monitor: Monitor, *, who: str | None = None, **settings: Any) -> Monitor:
        """Any of the fields of `Settings`. Another source is read from its start."""
        with self._db.transaction():
            before = self.get(monitor.id).settings
            after = replace(before, **settings)
            if changed := [
                name for name in settings if getattr(before, name) != getattr(after, name)
            ]:
                self._edit(monitor.id, "settings", _encoded(after))
                told = ", ".join(f"{name} = {getattr(after, name)}" for name in changed)
                self._db.record(who, monitor.id, None, "changed the settings", told)
            if {"source", "paused"} & set(changed):
                self._db.rows(
                    "UPDATE progress SET resumed_at = ? WHERE monitor = ?", time.time(), monitor.id
                )
            for channel in set(before.channels) - set(after.channels):
                Outbox(self._db).discard(channel, monitor=monitor.id, who=who)
            if "source" in changed:
                self._db.rows("DELETE FROM cursors WHERE monitor = ?", monitor.id)
            return self.get(monitor.id)

    def rename(self, monitor: Monitor, name: str, *, who: str | None = None) -> Monitor:
        """Its id, and so every link to it, stays."""
        with self._db.transaction():
            before = self.get(monitor.id).name
            if before != " ".join(name.split()):
                self._edit(monitor.id, "name", name := self._free_name(name))
                told = f"{words.quoted(before)} to {words.quoted(name)}"
                self._db.record(who, monitor.id, None, "renamed the monitor", told)
            return self.get(monitor.id)

    def remove(self, monitor: Monitor, *, who: str | None = None) -> None:
        """With its history and events; the journal keeps who did it."""
        with self._db.transaction():
            self._db.rows("DELETE FROM monitors WHERE id = ?", self.get(monitor.id).id)
            self._db.record(who, monitor.id, None, _REMOVED, monitor.name)

    def set_baseline(
        self,
        monitor: Monitor,
        baseline: Baseline,
        *,
        alpha: float | None = None,
        who: str | None = None,
    ) -> Monitor:
        """For the rows to come. Open events end; the history stays as the old one judged it."""
        content = _sensitive(baseline, alpha).to_json()
        with self._db.transaction():
            self._use(self.get(monitor.id).id, content, who)
            self._db.record(
                who,
                monitor.id,
                None,
                "changed the baseline",
                f"{baseline.method}, from {baseline.n:,} rows",
            )
            return self.get(monitor.id)

    def start_afresh(self, monitor: Monitor, *, who: str | None = None) -> Monitor:
        """Forget what its baseline keeps of past rows, which is the cure for a damaged state.

        Open events end. The history stays, and the source is read on from where it stands.
        """
        with self._db.transaction():
            self._use(monitor.id, self.baseline(self.get(monitor.id).baseline).to_json(), who)
            self._db.record(who, monitor.id, None, "started the monitor afresh")
            return self.get(monitor.id)

    def baseline(self, version: int) -> Baseline:
        if (found := self._baselines.get(version)) is None:
            if (
                content := self._db.value("SELECT content FROM baselines WHERE id = ?", version)
            ) is None:
                raise WorkspaceError("That monitor has been removed.")
            found = load(content)
            self._baselines = dict([*self._baselines.items(), (version, found)][-_KEPT_BASELINES:])
        return found

    def versions(self, monitor: Monitor) -> pl.DataFrame:
        """id, first_row, at and who of each baseline, oldest first."""
        rows = self._db.rows(
            "SELECT id, first_row, at, who FROM baselines WHERE monitor = ? ORDER BY id", monitor.id
        )
        return pl.DataFrame(list(map(tuple, rows)), ["id", "first_row", "at", "who"], orient="row")

    def classifier(self, monitor: Monitor) -> bytes | None:
        return self._db.value("SELECT classifier FROM monitors WHERE id = ?", monitor.id)

    def set_classifier(self, monitor: Monitor, content: bytes | None) -> None:
        with self._db.transaction():
            self._edit(monitor.id, "classifier", content)

    def progress(self, monitor: Monitor) -> Progress:
        for row in self._db.rows(
            "SELECT revision, rows, newest, zone, heard_at, resumed_at, state "
            "FROM progress WHERE monitor = ?",
            monitor.id,
        ):
            return Progress(*row)
        raise WorkspaceError(f"The monitor {words.quoted(monitor.name)} has been removed.")

    def advance(self, monitor: Monitor, to: Progress) -> Progress:
        """Only from the revision that `to` was made from, so that no row is ever counted twice."""
        moved = self._db.value(
            "UPDATE progress SET revision = revision + 1, rows = ?, newest = ?, zone = ?, "
            "heard_at = ?, state = ? WHERE monitor = ? AND revision = ? "
            "RETURNING revision",
            *(to.rows, to.newest, to.zone, to.heard_at, to.state),
            *(monitor.id, to.revision),
        )
        if moved is None:
            raise Overtaken
        return replace(to, revision=moved)

    def touch(self, monitor: Monitor) -> None:
        """Have the watcher drop all that it holds of the monitor, and load it again."""
        self._edit(monitor.id, "name", self.get(monitor.id).name)

    def _free_name(self, name: str) -> str:
        """With single spaces. Raises if it is no name, or another monitor's."""
        name = " ".join(name.split())
        if not 0 < len(name) <= _LONGEST_NAME or not name.isprintable():
            raise WorkspaceError(f"A monitor needs a name of up to {_LONGEST_NAME} characters.")
        if self._where("name = ?", name):
            raise WorkspaceError(
                f"There is a monitor {words.quoted(name)} already; choose another name."
            )
        return name

    def _use(self, monitor: int, content: bytes, who: str | None) -> None:
        rows = self._db.value(
            "UPDATE progress SET state = NULL WHERE monitor = ? RETURNING rows", monitor
        )
        self._db.rows("UPDATE events SET open = 0 WHERE monitor = ? AND open", monitor)
        values = monitor, rows + 1, time.time(), who or local_user(), content
        self._edit(
            monitor,
            "baseline",
            self._db.value(
                "INSERT INTO baselines VALUES (NULL, ?, ?, ?, ?, ?) RETURNING id", *values
            ),
        )

    def _edit(self, monitor: int, column: str, value: object) -> None:
        self._db.rows(
            f"UPDATE monitors SET {column} = ?, edition = edition + 1 WHERE id = ?", value, monitor
        )
        self._db.rows("UPDATE progress SET revision = revision + 1 WHERE monitor = ?", monitor)

    def _where(self, condition: str, *values: object) -> list[Monitor]:
        rows = self._db.rows(
            f"SELECT id, name, settings, baseline, edition FROM monitors WHERE {condition} ORDER "
            "BY name",
            *values,
        )
        return [
            Monitor(which, name, _decoded(settings), baseline, edition)
            for which, name, settings, baseline, edition in rows
        ]


def _sensitive(baseline: Baseline, alpha: float | None) -> Baseline:
    if alpha is not None:
        return baseline.with_alpha(alpha)
    if baseline.alpha == DEFAULT_ALPHA:
        with suppress(ScoreError):  # some limits hold for one alpha only
            return baseline.with_alpha(quiet_alpha(baseline.rows_per_week))
    return baseline


def _encoded(settings: Settings) -> str:
    """With an absolute path, since the watcher may run in another folder."""
    if (source := settings.source) and source.at_path:
        place = str(Path(source.place).expanduser().absolute())
        settings = replace(settings, source=replace(source, place=place))
    try:
        return msgspec.json.encode(recorded(settings, SettingsRecord)).decode()
    except msgspec.ValidationError as error:
        raise WorkspaceError(f"A setting is not valid: {error}.") from None


def _decoded(text: str) -> Settings:
    try:
        return converted(msgspec.json.decode(text, type=SettingsRecord), Settings)
    except msgspec.DecodeError as error:
        raise DamagedSettings(
            f"A monitor's settings are damaged, or from a later Stationwatch ({error}); restore a "
            "backup, or upgrade."
        ) from None
