"""Pin a workspace whose monitors stand half-way in each kind of source.

With a release installed: python tests/released/pin_sources.py tests/released/VERSION
"""

import os
import shutil
import sqlite3
import sys
import tempfile
from contextlib import closing
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
import polars as pl

import engine

HALF, ALL = 50, 100
QUERY = "SELECT * FROM readings"
SOURCES = {
    "folder": ("folder", "drop"),
    "untimed folder": ("folder", "untimed"),
    "long file": ("file", "long.csv"),
    "query": ("sqlite", "timed.db", QUERY, "time"),
    "untimed query": ("sqlite", "untimed.db", QUERY, "batch"),
}


def readings(start, end):
    """The same on any machine."""
    at = np.arange(start, end)
    time = [datetime(2026, 1, 1) + timedelta(minutes=int(row)) for row in at]
    stations = {name: (at**2 * step % 1_009) / 100 for name, step in (("a", 7), ("b", 31))}
    return pl.DataFrame({"time": time, **stations})


def as_long(frame):
    return frame.unpivot(index="time", variable_name="tag").sort("time", "tag")


def write_sources(rows):
    """In the working folder, with so many rows; the long file has half of one more."""
    frame = readings(0, rows)
    for name, own in (("drop", frame), ("untimed", frame.drop("time"))):
        Path(name).mkdir()
        own[:20].write_parquet(f"{name}/1.parquet")
        own[20:].write_csv(f"{name}/2.csv")
    as_long(readings(0, rows + 1))[:-1].write_csv("long.csv")
    batches = frame.select((pl.int_range(pl.len()) // 20).alias("batch"), "a", "b")
    for name, own in (("timed", frame.cast({"time": pl.String})), ("untimed", batches)):
        with closing(sqlite3.connect(f"{name}.db")) as connection, connection:
            connection.execute(f"CREATE TABLE readings ({', '.join(own.columns)})")
            connection.executemany("INSERT INTO readings VALUES (?, ?, ?)", own.rows())


def main(target):
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        write_sources(HALF)
        workspace, reference = engine.Workspace("home"), readings(1_000, 1_200)
        for name, source in SOURCES.items():
            own = reference.drop("time") if "untimed" in name else reference
            baseline = engine.fit(as_long(own) if "long" in name else own, "classical")
            settings = engine.Settings(engine.Source(*source), retention_days=36_500)
            workspace.monitors.add(name, baseline, settings)
        engine.watch("home", once=True)
        workspace.backup("copy.sqlite")
        with closing(sqlite3.connect("copy.sqlite", isolation_level=None)) as copy:
            copy.execute("UPDATE monitors SET settings = replace(settings, ?, '.')", (scratch,))
            copy.execute("UPDATE baselines SET who = 'a planner'")
            copy.execute("DELETE FROM journal")
            copy.execute("PRAGMA journal_mode = DELETE")
            copy.execute("VACUUM")
        shutil.copy("copy.sqlite", target / "sources.sqlite")


if __name__ == "__main__":
    main(Path(sys.argv[1]).absolute())
