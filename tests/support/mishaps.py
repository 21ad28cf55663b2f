"""Monitors in a given state, made without a watcher."""

from datetime import datetime

import engine
from benchmarks import simulated
from engine import live

NOON = datetime(2026, 1, 2, 12)


def running(workspace, rng, name, *, alarm=False, source=True):
    """A monitor that has judged 200 rows; with `alarm`, station x1 is far off in the last 20."""
    x = simulated.rows(rng, 600, 3)
    x[-20:, 0] += 12 * alarm
    table = engine.read(simulated.timed(x))
    origin = engine.Source("file", str(workspace.folder / f"{name}.csv")) if source else None
    baseline = engine.fit(table[:400], "classical", alpha=1e-6)
    monitor = workspace.monitors.add(name, baseline, engine.Settings(origin))
    live.add_readings(workspace, monitor, table[400:])
    workspace.beat()
    return monitor


def source_event(workspace, monitor, kind, summary, *, still_open=True, count=None):
    """Gives its id."""
    row = workspace.monitors.progress(monitor).rows
    event = {"kind": kind, "summary": summary, "open": still_open, "count": count, "suspects": []}
    event |= {"start_row": row, "end_row": row, "start_time": NOON, "end_time": NOON}
    return workspace.events.put(monitor, event, None)["id"]


def damage(workspace, monitor, part):
    """Cut its state, baseline or settings short. A process that has read the baseline keeps it."""
    table, column, key = {
        "state": ("progress", "state", "monitor"),
        "baseline": ("baselines", "content", "monitor"),
        "settings": ("monitors", "settings", "id"),
    }[part]
    workspace.database.rows(
        f"UPDATE {table} SET {column} = substr({column}, 1, 40) WHERE {key} = ?", monitor.id
    )
