"""A simulated plant with a monitor, and a watcher that the test turns by hand."""

import numpy as np
from polars.testing import assert_frame_equal

import engine
from benchmarks import simulated
from engine.live.watcher import Watcher
from engine.workspace import OF_ROWS


class Plant:
    def __init__(self, folder, rng, rows=600):
        x = (50 + simulated.rows(rng, 600 + rows, 5, 0.7)).round(3)
        self.reference = simulated.timed(x[:600])
        x = x[600:]
        x[np.arange(40, rows, 97), rng.integers(5, size=len(range(40, rows, 97)))] += 12
        x[200:260, 1] += 6
        x[320:335, 2:4], x[335:345, 3] = np.nan, np.nan
        x[420:460, 4] = x[419, 4]
        self.folder, self.frame = folder, simulated.timed(x)
        self.header, *self.lines = self.frame.write_csv().splitlines(True)
        self.workspace = engine.Workspace(folder / "home")
        self.watcher = Watcher(self.workspace, digest_every=0.3)

    def add(self, kind, place, *query, name="line", reference=None, **settings):
        self.baseline = engine.fit(
            self.reference.write_csv() if reference is None else reference, alpha=1e-4
        )
        source = engine.Source(kind, str(place), *query)
        self.monitor = self.workspace.monitors.add(
            name, self.baseline, engine.Settings(source, **settings)
        )
        return self.monitor

    def append(self, path, text, encoding="utf-8"):
        with path.open("ab") as file:
            file.write(text.encode(encoding))

    def rows(self, monitor=None):
        """After the watcher has had its turn."""
        while self.watcher.turn():
            pass
        return self.workspace.monitors.progress(monitor or self.monitor).rows

    def events(self, **filters):
        self.rows()
        return self.workspace.events.table(**filters)

    def restart(self):
        self.watcher.close()
        self.watcher = Watcher(self.workspace, digest_every=0.3)

    def assert_as_one_batch(self):
        scores, events = self.baseline.score(self.frame), self.baseline.events(self.frame)
        stored = self.workspace.history.scores(self.monitor)
        assert_frame_equal(stored[:, :7], scores[:, :7], check_exact=True)
        order = ["start_row", "kind", "end_row", "summary"]
        logged = self.workspace.events.table([self.monitor], kinds=OF_ROWS)
        assert events["kinds"].explode().n_unique() == 4
        assert_frame_equal(logged[events.columns].sort(order), events)
