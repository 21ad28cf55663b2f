"""The real command, against kills, rivals, a full disk and a locked database."""

import os
import re
import resource
import sqlite3
import subprocess
import time
from contextlib import closing, contextmanager

import pytest
from driving import COMMAND
from plant import Plant
from services import eventually

import engine
from engine.live.intake.intake import Rows
from engine.live.recording import Recorder
from engine.live.sources.poller import Batch
from engine.workspace.monitors import Overtaken


@contextmanager
def watching(plant, **popen):
    environment = os.environ | {"STATIONWATCH_HOME": str(plant.workspace.folder)}
    with subprocess.Popen(
        [COMMAND, "watch"], env=environment, text=True, stdout=subprocess.DEVNULL, **popen
    ) as process:
        try:
            yield process
        finally:
            process.kill()


def stored(plant):
    return plant.workspace.monitors.progress(plant.monitor).rows


def test_fifty_kills_lose_and_double_nothing(tmp_path, rng, receiver):
    plant = Plant(tmp_path, rng, rows=3_000)
    plant.add("file", path := tmp_path / "feed.csv", channels=("hook",))
    text = "".join(plant.lines)
    scraps = iter(text[at : at + len(text) // 900] for at in range(0, len(text), len(text) // 900))
    plant.append(path, plant.header)
    for _ in range(50):
        before = stored(plant)
        plant.append(path, next(scraps))
        with watching(plant):
            eventually(lambda before=before: stored(plant) > before)
            for _ in range(rng.integers(1, 17)):
                plant.append(path, next(scraps))
                time.sleep(rng.uniform(0, 0.06))
    plant.append(path, "".join(scraps))
    eventually(lambda: plant.rows() == 3_000 and not plant.workspace.outbox.channels())
    plant.watcher.close()
    plant.assert_as_one_batch()
    sent = {
        int(n)
        for message in receiver.received
        for n in re.findall(r"Event (\d+),", message["message"])
    }
    assert sent == set(plant.workspace.events.table()["id"])


def test_two_watchers_count_once_and_the_second_takes_over(plant):
    plant.add("file", path := plant.folder / "feed.csv")
    plant.append(path, plant.header + "".join(plant.lines[:100]))
    with watching(plant) as first:
        eventually(lambda: stored(plant) == 100)
        with watching(plant, stderr=subprocess.PIPE) as second:
            assert "standing by" in second.stderr.readline()
            plant.append(path, "".join(plant.lines[100:300]))
            eventually(lambda: stored(plant) == 300)
            first.kill()
            plant.append(path, "".join(plant.lines[300:]))
            eventually(lambda: stored(plant) == 600)
    plant.assert_as_one_batch()


def test_even_without_the_lock_rows_are_stored_once(plant):
    plant.add("file", plant.folder / "feed.csv")
    first, second = (Recorder(plant.workspace, plant.monitor) for _ in range(2))
    first.take(Rows(engine.read(plant.frame), []), Batch())
    with pytest.raises(Overtaken):
        second.take(Rows(engine.read(plant.frame), []), Batch())
    plant.assert_as_one_batch()


def test_a_disk_that_takes_no_more_gets_a_message_and_does_no_damage(plant):
    plant.add("file", path := plant.folder / "feed.csv")
    plant.append(path, plant.header + plant.lines[0])
    with watching(plant, stderr=subprocess.PIPE) as watcher:
        eventually(lambda: stored(plant) == 1)
        size = (plant.workspace.folder / "workspace.sqlite-wal").stat().st_size
        resource.prlimit(
            watcher.pid, resource.RLIMIT_FSIZE, (size + 20_000, resource.RLIM_INFINITY)
        )
        plant.append(path, "".join(plant.lines[1:]))
        assert "full or failing disk" in watcher.stderr.readline() and stored(plant) == 1
        resource.prlimit(watcher.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
        assert "can be used again" in watcher.stderr.readline()
        eventually(lambda: stored(plant) == 600)
    plant.assert_as_one_batch()
    assert plant.workspace.database.value("PRAGMA integrity_check") == "ok"


@pytest.mark.parametrize("trouble", ["locked by another program", "on a full disk"])
def test_a_locked_or_full_database_gets_a_message_and_loses_nothing(plant, trouble):
    plant.add("file", path := plant.folder / "feed.csv")
    plant.append(path, plant.header + "".join(plant.lines))
    database = plant.workspace.database
    database.rows("PRAGMA busy_timeout = 50")
    with closing(sqlite3.connect(database.path, isolation_level=None)) as other:
        if "locked" in trouble:
            other.execute("BEGIN EXCLUSIVE")
        else:
            database.rows("PRAGMA max_page_count = 1")
        assert plant.rows() == 0 and trouble in plant.watcher.problem
    database.rows("PRAGMA max_page_count = 1000000")
    assert plant.rows() == 600 and plant.watcher.problem is None
    plant.assert_as_one_batch()
