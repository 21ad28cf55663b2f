"""Each monitor's readings and scores, for as long as its retention says."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import repeat
from sqlite3 import Row
from typing import Any

import msgspec
import numpy as np
import polars as pl

from engine.errors import WorkspaceError
from engine.reading import Layout, Table
from engine.stats.arrays import Floats, Ints
from engine.workspace.database import Database
from engine.workspace.monitors import Monitor, Monitors

BEFORE_EVENT, OF_EVENT = 60, 500  # rows around an event's start, which outlast the retention
_SCORES: dict[str, Any] = {
    "row": pl.Int64,
    "time": pl.Int64,
    "t2": pl.Float64,
    "limit": pl.Float64,
    "severity": pl.Float64,
    "top_station": pl.String,
    "late": pl.Int8,
    "baseline": pl.Int64,
}
_ALL = 2**62
_PRUNED_ROWS = 20_000  # at a time


@dataclass(frozen=True, eq=False)
class Stored:
    """Some readings, in the order they were stored."""

    rows: Ints
    times: Ints  # in microseconds; 0 without
    values: pl.DataFrame
    _labels: list[str | None]

    def __len__(self) -> int:
        return len(self.rows)

    def labels(self, at: int) -> dict[str, str | None]:
        return msgspec.json.decode(self._labels[at] or "{}")


class History:
    def __init__(self, database: Database, monitors: Monitors):
        self._db, self._monitors = database, monitors

    def add_readings(
        self,
        monitor: Monitor,
        first_row: int,
        times: Ints | None,
        values: Floats,
        labels: pl.DataFrame,
        origin: int,
    ) -> None:
        """`origin` stands for the version of the file, or of the table, that they came from."""
        rows = zip(
            repeat(monitor.id),
            range(first_row, first_row + len(values)),
            repeat(None) if times is None else times.tolist(),
            repeat(time.time()),
            (msgspec.json.encode(row).decode() for row in labels.to_dicts())
            if labels.width
            else repeat(None),
            map(bytes, np.ascontiguousarray(values, "<f8")),
            repeat(origin),
        )
        self._db.many("INSERT INTO readings VALUES (?, ?, ?, ?, ?, ?, ?)", rows)

    def add_scores(self, monitor: Monitor, scores: pl.DataFrame, late: range) -> None:
        rows = scores["row"].to_list()
        columns = [scores["time"].to_physical(), *scores["t2", "limit", "severity", "top_station"]]
        self._db.many(
            "INSERT INTO scores VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
            zip(
                repeat(monitor.id),
                rows,
                *(c.to_list() for c in columns),
                (row in late for row in rows),
                repeat(monitor.baseline),
            ),
        )

    def scores(self, monitor: Monitor, first: int = 1, last: int = _ALL) -> pl.DataFrame:
        """As `Baseline.score` gives them, with `late` and the id of the `baseline` that judged."""
        names = ", ".join(f'"{name}"' for name in _SCORES)
        rows = self._db.rows(
            f"SELECT {names} FROM scores WHERE monitor = ? AND row BETWEEN ? AND ? ORDER BY row",
            monitor.id,
            first,
            last,
        )
        frame = pl.DataFrame(list(map(tuple, rows)), _SCORES, orient="row")
        frame = frame.with_columns(self._times(monitor, frame["time"]), pl.col("late") > 0)
        return frame.insert_column(5, (frame["severity"] > 1).alias("out_of_control"))

    def latest_severities(self, monitor: Monitor, count: int) -> list[float | None]:
        rows = self._db.rows(
            "SELECT severity FROM scores WHERE monitor = ? ORDER BY row DESC LIMIT ?",
            monitor.id,
            count,
        )
        return [row[0] for row in reversed(rows)]

    def last_baseline(self, monitor: Monitor) -> int | None:
        """The version that judged its latest row."""
        sql = "SELECT baseline FROM scores WHERE monitor = ? ORDER BY row DESC LIMIT 1"
        return next((row[0] for row in self._db.rows(sql, monitor.id)), None)

    def readings(self, monitor: Monitor, first: int = 1, last: int = _ALL) -> tuple[int, Table]:
        """The last unbroken stretch that is kept between those rows, and its first row."""
        rows = self._db.rows(
            "SELECT row, time, labels, numbers FROM readings WHERE monitor = ? AND row "
            "BETWEEN ? AND ? ORDER BY row",
            monitor.id,
            first,
            last,
        )
        if not rows:
            raise WorkspaceError("No readings are kept for those rows.")
        rows = rows[int(np.flatnonzero(np.diff([row[0] for row in rows], prepend=-2) > 1)[-1]) :]
        frame, layout = self._values(monitor, rows)
        labelled = any(row[2] for row in rows)
        labels = pl.DataFrame(
            [msgspec.json.decode(row[2] or "{}") for row in rows] if labelled else [],
            infer_schema_length=None,
        )
        times = self._times(monitor, pl.Series([row[1] for row in rows], dtype=pl.Int64))
        return rows[0][0], Table(frame, None if times.has_nulls() else times, labels, layout=layout)

    def ends(
        self, monitor: Monitor, first: int = 1, last: int = _ALL
    ) -> list[tuple[int, datetime | None]]:
        """The row and time of the first and last readings between those rows; empty if none."""
        sql = (
            "SELECT row, time FROM readings WHERE monitor = ? AND row BETWEEN ? AND ? ORDER BY row"
        )
        rows = [
            row
            for order in ("ASC", "DESC")
            for row in self._db.rows(f"{sql} {order} LIMIT 1", monitor.id, first, min(last, _ALL))
        ]
        times = self._times(monitor, pl.Series([row[1] for row in rows], dtype=pl.Int64))
        return [(row[0], moment) for row, moment in zip(rows, times, strict=True)]

    def kept_from(self, monitor: Monitor) -> int:
        """The row from which every reading is kept; before it, only those around events are."""
        return self._db.value("SELECT pruned FROM progress WHERE monitor = ?", monitor.id) or 1

    def with_labels(self, monitor: Monitor, events: pl.DataFrame) -> pl.DataFrame:
        """Each event with the labels of its first row, as the struct column `labels`."""
        rows = self._db.rows(
            "SELECT row, labels FROM readings WHERE monitor = ? AND labels NOT NULL AND row IN "
            "(SELECT value FROM json_each(?))",
            monitor.id,
            str(events["start_row"].to_list()),
        )
        found = {row[0]: msgspec.json.decode(row[1]) for row in rows}
        labels = (
            pl.DataFrame(
                [found.get(row, {}) for row in events["start_row"]], infer_schema_length=None
            )
            if found
            else None
        )
        return events if labels is None else events.with_columns(labels=labels.to_struct())

    def between_times(self, monitor: Monitor, first: int, last: int, but: int | None) -> Stored:
        """The readings of those times, without any of the origin `but`."""
        return self._stored(monitor, "time BETWEEN ? AND ? AND origin IS NOT ?", first, last, but)

    def between_rows(self, monitor: Monitor, first: int, last: int, but: int) -> Stored:
        """Those readings, from after the monitor's last one of the origin `but`."""
        reached = self._db.value(
            "SELECT row FROM readings WHERE monitor = ? AND row >= ? AND origin = ? "
            "ORDER BY row DESC LIMIT 1",
            monitor.id,
            first,
            but,
        )
        return self._stored(monitor, "row BETWEEN ? AND ?", reached + 1 if reached else first, last)

    def set_origin(self, monitor: Monitor, rows: list[int], origin: int) -> None:
        self._db.many(
            "UPDATE readings SET origin = ? WHERE monitor = ? AND row = ?",
            ((origin, monitor.id, row) for row in rows),
        )

    def count_later(self, monitor: Monitor, than: int, most: int) -> int:
        """How many readings have a later time, counting up to `most`."""
        sql = "SELECT count(*) FROM (SELECT 1 FROM readings WHERE monitor = ? AND time > ? LIMIT ?)"
        return int(self._db.value(sql, monitor.id, than, most))

    def forgotten_until(self, monitor: Monitor) -> int | None:
        """The time before which readings have been dropped; None if none has."""
        return self._db.value(
            "SELECT time FROM readings JOIN progress USING (monitor) WHERE monitor = ? AND "
            "pruned AND row >= pruned ORDER BY row LIMIT 1",
            monitor.id,
        )

    def unreported(self, monitor: Monitor, digests: Sequence[int], origin: int) -> int:
        """How many of these left-out rows were not counted before, from another origin.

        They are noted as counted.
        """
        known = self._db.rows(
            "SELECT digest FROM reported WHERE monitor = ? AND origin != ? AND digest IN "
            "(SELECT value FROM json_each(?))",
            monitor.id,
            origin,
            str(list(digests)),
        )
        told, now = {row[0] for row in known}, time.time()
        new = [digest for digest in digests if digest not in told]
        self._db.many(
            "INSERT OR IGNORE INTO reported VALUES (?, ?, ?, ?)",
            ((monitor.id, digest, origin, now) for digest in new),
        )
        return len(new)

    def prune(self, monitor: Monitor, now: float) -> bool:
        """Drop some of what is past the retention; True if there may be more."""
        with self._db.transaction():
            start = self.kept_from(monitor)
            # The newest row stays, to say which times have been seen.
            ahead = (
                "FROM readings WHERE monitor = ? AND row BETWEEN ? AND ?",
                monitor.id,
                start,
                start + _PRUNED_ROWS,
            )
            since = now - 86_400 * monitor.settings.retention_days
            stop = self._db.value(
                f"SELECT row {ahead[0]} AND at >= ? ORDER BY row LIMIT 1", *ahead[1:], since
            )
            stop = stop or self._db.value(f"SELECT max(row) {ahead[0]}", *ahead[1:]) or start
            if stop == start:
                return False
            keep = np.zeros(stop - start, dtype=bool)
            for first, last, quoted in self._db.rows(
                "SELECT start_row, min(end_row, start_row + ?), summary_row FROM events "
                "WHERE monitor = ? AND summary_row AND end_row >= ? AND start_row <= ?",
                OF_EVENT,
                monitor.id,
                start - BEFORE_EVENT,
                stop + BEFORE_EVENT,
            ):
                for a, b in ((first, last), (quoted, quoted)):
                    keep[max(0, a - BEFORE_EVENT - start) : max(0, b + 1 - start)] = True
            dropped = zip(repeat(monitor.id), (start + np.flatnonzero(~keep)).tolist())
            self._db.many("DELETE FROM readings WHERE monitor = ? AND row = ?", dropped)
            self._db.rows("DELETE FROM scores WHERE monitor = ? AND row < ?", monitor.id, stop)
            self._db.rows("DELETE FROM reported WHERE monitor = ? AND at < ?", monitor.id, since)
            self._db.rows("UPDATE progress SET pruned = ? WHERE monitor = ?", stop, monitor.id)
        return stop - start == _PRUNED_ROWS

    def _stored(self, monitor: Monitor, condition: str, *values: int | None) -> Stored:
        # Left to itself, SQLite would walk all rows in order to spare the sorting.
        rows = self._db.rows(
            f"SELECT row, coalesce(time, 0), labels, numbers FROM readings WHERE monitor = ? AND "
            f"{condition} ORDER BY +row",
            monitor.id,
            *values,
        )
        numbers, times = (np.array([row[j] for row in rows], np.int64) for j in (0, 1))
        frame = self._values(monitor, rows)[0] if rows else pl.DataFrame()
        return Stored(numbers, times, frame, [row["labels"] for row in rows])

    def _values(self, monitor: Monitor, rows: list[Row]) -> tuple[pl.DataFrame, Layout]:
        """The stations of all their baselines, those of the latest first; and its layout."""
        versions = self._monitors.versions(monitor)
        which = np.searchsorted(versions["first_row"], [row["row"] for row in rows], "right") - 1
        parts = []
        for at in np.unique(which):
            baseline = self._monitors.baseline(versions["id"][int(at)])
            content = b"".join(rows[i]["numbers"] for i in np.flatnonzero(which == at))
            values = np.frombuffer(content, "<f8").reshape(-1, len(baseline.stations))
            parts.append(pl.DataFrame(values, baseline.stations, orient="row", nan_to_null=True))
        frame = pl.concat([parts[-1].clear(), *parts], how="diagonal") if parts[1:] else parts[0]
        return frame, baseline.layout

    def _times(self, monitor: Monitor, micros: pl.Series) -> pl.Series:
        zone = self._db.value("SELECT zone FROM progress WHERE monitor = ?", monitor.id)
        return micros.cast(pl.Datetime("us", zone)).alias("time")
