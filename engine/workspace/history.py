"""Each monitor's readings and scores, for as long as its retention says."""

import time
from datetime import datetime
from itertools import repeat
from typing import Any

import msgspec
import numpy as np
import polars as pl

from engine.errors import WorkspaceError
from engine.reading import Table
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
    ) -> None:
        rows = zip(
            repeat(monitor.id),
            range(first_row, first_row + len(values)),
            repeat(None) if times is None else times.tolist(),
            repeat(time.time()),
            (msgspec.json.encode(row).decode() for row in labels.to_dicts())
            if labels.width
            else repeat(None),
            map(bytes, np.ascontiguousarray(values, "<f8")),
        )
        self._db.many("INSERT INTO readings VALUES (?, ?, ?, ?, ?, ?)", rows)

    def add_scores(self, monitor: Monitor, scores: pl.DataFrame, late: set[int]) -> None:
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
        with self._db.transaction("DEFERRED"):
            versions = self._monitors.versions(monitor)
            rows = self._db.rows(
                "SELECT row, time, labels, numbers FROM readings WHERE monitor = ? AND row "
                "BETWEEN ? AND ? ORDER BY row",
                monitor.id,
                first,
                last,
            )
        if not rows:
            raise WorkspaceError("No readings are kept for those rows.")
        numbers = np.array([row[0] for row in rows])
        start = int(np.flatnonzero(np.diff(numbers, prepend=-2) > 1)[-1])
        rows, which = (
            rows[start:],
            versions["first_row"].search_sorted(numbers[start:], "right").to_numpy() - 1,
        )
        parts = []
        for at in np.unique(which)[::-1]:  # the latest baseline gives the order of the stations
            baseline = self._monitors.baseline(versions["id"][int(at)])
            values = np.frombuffer(b"".join(rows[i][3] for i in np.flatnonzero(which == at)), "<f8")
            shaped = values.reshape(-1, len(baseline.stations))
            parts.append(
                (baseline, pl.DataFrame(shaped, baseline.stations, orient="row", nan_to_null=True))
            )
        empty = parts[0][1].clear()
        frame = (
            pl.concat([empty, *(part for _, part in parts[::-1])], how="diagonal")
            if parts[1:]
            else parts[0][1]
        )
        labelled = any(row[2] for row in rows)
        labels = pl.DataFrame(
            [msgspec.json.decode(row[2] or "{}") for row in rows] if labelled else [],
            infer_schema_length=None,
        )
        times = self._times(monitor, pl.Series([row[1] for row in rows], dtype=pl.Int64))
        return rows[0][0], Table(
            frame, None if times.has_nulls() else times, labels, layout=parts[0][0].layout
        )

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

    def has_times(self, monitor: Monitor, times: Ints) -> np.ndarray:
        """Which of these are stored already, or are from before the retention."""
        rows = self._db.rows(
            "SELECT time FROM scores WHERE monitor = ? AND time BETWEEN ? AND ?",
            monitor.id,
            int(times.min()),
            int(times.max()),
        )
        oldest = self._db.value(
            "SELECT time FROM readings JOIN progress USING (monitor) WHERE monitor = ? AND "
            "pruned AND row >= pruned ORDER BY row LIMIT 1",
            monitor.id,
        )
        return np.isin(times, [row[0] for row in rows]) | (times < (oldest or -_ALL))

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
            self._db.rows("UPDATE progress SET pruned = ? WHERE monitor = ?", stop, monitor.id)
        return stop - start == _PRUNED_ROWS

    def _times(self, monitor: Monitor, micros: pl.Series) -> pl.Series:
        zone = self._db.value("SELECT zone FROM progress WHERE monitor = ?", monitor.id)
        return micros.cast(pl.Datetime("us", zone)).alias("time")
