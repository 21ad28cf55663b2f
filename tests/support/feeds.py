"""Monitors of small plants on a clock that the test moves, and the rule that they are held to."""

import time
from datetime import datetime, timedelta
from functools import cache

import numpy as np
import polars as pl
from polars.testing import assert_frame_equal

import engine
from benchmarks import simulated
from engine.live.watcher import Watcher

MINUTE = timedelta(minutes=1)
NAMES = ["flow", "level", "power", "speed"]
START = datetime(2026, 1, 20)
AUTUMN = datetime(2025, 10, 26, 3)  # when central Europe's clocks went back to 02:00


def plant_rows(n, seed=1, start=START, step=MINUTE):
    x = (400 + simulated.rows(np.random.default_rng(seed), n, len(NAMES), 0.8)).round(3)
    time = pl.datetime_range(start, start + (n - 1) * step, step, eager=True)
    return pl.DataFrame(x, NAMES, orient="row").insert_column(0, time.alias("time"))


def put_back(frame, at=AUTUMN):
    """As a local clock would have stamped it."""
    later = pl.col("time") >= at
    return frame.with_columns(
        time=pl.when(later).then(pl.col("time") - 60 * MINUTE).otherwise("time")
    )


def long(frame, **columns):
    """In time order."""
    lines = frame.with_row_index().unpivot(index=["index", "time"], variable_name="tag")
    return lines.drop_nulls().sort("index", "tag").drop("index").with_columns(**columns)


def csv(frame, header=True, **options):
    options = {"datetime_format": "%Y-%m-%d %H:%M:%S", "float_precision": 3} | options
    return frame.write_csv(include_header=header, **options)


def append(path, text):
    with path.open("a") as file:
        file.write(text)


@cache
def fitted(text, **reading):
    """It has lags, so a score shows also a row that is out of place."""
    return engine.fit(engine.read(text, **reading), alpha=1e-6, follow=False)


def reference():
    return plant_rows(600, seed=0, start=datetime(2025, 1, 1))


class Clock:
    """Stands in for the `time` module of the live code, ahead of the real one by `skipped`."""

    sleep = staticmethod(time.sleep)

    def __init__(self):
        self.skipped = 0.0

    def time(self):
        return time.time() + self.skipped

    def monotonic(self):
        return time.monotonic() + self.skipped


class Feed:
    """One monitor, and a watcher that the test turns by hand."""

    def __init__(self, home, clock, source, baseline=None, **settings):
        self.baseline, self.clock = baseline or fitted(csv(reference())), clock
        clock.skipped = 0.0  # files are stamped by the real one
        self.workspace = engine.Workspace(home, durable=False)
        settings = engine.Settings(source, **{"silent_after": 1e9} | settings)
        self.monitor = self.workspace.monitors.add("line", self.baseline, settings, alpha=1e-6)
        self.watcher = Watcher(self.workspace, 1)

    def turn(self, seconds=0.0):
        """After so long, until nothing more is at hand; the number of rows stored."""
        self.clock.skipped += seconds
        deadline = time.monotonic() + 60
        while self.watcher.turn() or self._is_asking():
            assert time.monotonic() < deadline, "it never ran out of rows"
        return self.workspace.monitors.progress(self.monitor).rows

    def settle(self, seconds=12):
        """For some time, in which it looks every other second."""
        return [self.turn(2) for _ in range(seconds // 2)][-1]

    def kill(self):
        self.watcher.close()
        self.watcher = Watcher(self.workspace, 1)

    def told(self, *kinds):
        """The events about the source, oldest first."""
        kinds = kinds or ("lost", "failure", "reset")
        return self.workspace.events.table(kinds=kinds).reverse().to_dicts()

    def left_out(self):
        return sum(event["count"] or 0 for event in self.told("lost", "failure"))

    def readings(self):
        return self.workspace.history.readings(self.monitor)[1].to_frame()

    def scores(self):
        return self.workspace.history.scores(self.monitor)

    def assert_as_one_score(self, data, told=0):
        """Of a frame, or of a file's text; and with only so many events about the source."""
        data = csv(data) if isinstance(data, pl.DataFrame) else data
        assert len(self.told()) == told, self.told()
        assert_frame_equal(self.scores()[:, :7], self.baseline.score(data)[:, :7], check_exact=True)
        assert not self.scores()["late"].any()

    def _is_asking(self):
        lines = (one._line for _, one in self.watcher._followers.values() if one)
        if asking := any(line and line.asked for line in lines):
            time.sleep(0.001)
        return asking
