import sqlite3
from contextlib import closing
from itertools import count

from feeds import csv, fitted, plant_rows, reference
from services import eventually
from tables import QUERY, Logger

import engine
from engine.live.watcher import Watcher


def test_a_querys_cursor_is_moved_on_its_page(new_tab, workspace, tmp_path):
    with closing(
        sqlite3.connect(path := tmp_path / "plant.db", isolation_level=None)
    ) as connection:
        (logger := Logger(connection)).create()
        logger.insert(plant_rows(100), count(1))
    settings = engine.Settings(engine.Source("sqlite", str(path), QUERY, "id"))
    monitor = workspace.monitors.add("Line", fitted(csv(reference())), settings)
    tab = new_tab().go("monitor")
    assert "Give a value of the column 'id'" in tab.press("Move it").text
    tab.field("Read from").set_value("91")
    assert "It reads from 91 in 'id' on." in tab.press("Move it").text
    with closing(Watcher(workspace, 1)) as watcher:
        eventually(lambda: not watcher.turn() and workspace.monitors.progress(monitor).rows == 10)
    assert "has 100 in 'id'" in tab.rerun().text and "Left out 90 rows" in tab.text
