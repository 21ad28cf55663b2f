import importlib
import pkgutil

import pytest
from feeds import Clock, Feed
from plant import Plant
from post import Post
from services import http_receiver, postgres

import engine.live


@pytest.fixture
def plant(tmp_path, rng, monkeypatch):
    for name in ("follower._GRACE", "follower._RETRY_EVERY", "follower._QUERY_EVERY"):
        monkeypatch.setattr(f"engine.live.{name}", 0)
    for name in ("sources.files.file._REWRITING", "sources.files.last_line.QUIET"):
        monkeypatch.setattr(f"engine.live.{name}", 0.2)
    found = Plant(tmp_path, rng)
    yield found
    found.watcher.close()


@pytest.fixture
def receiver(monkeypatch):
    with http_receiver() as server:
        monkeypatch.setenv("STATIONWATCH_NOTIFY_HOOK", server.address)
        yield server


@pytest.fixture
def clock(monkeypatch):
    """Waits in the live code pass when the test says so."""
    found = Clock()
    for module in pkgutil.walk_packages(engine.live.__path__, "engine.live."):
        if hasattr(module := importlib.import_module(module.name), "time"):
            monkeypatch.setattr(module, "time", found)
    return found


@pytest.fixture
def watch(tmp_path, clock):
    """Makes a Feed of a kind of source; its `path` is that of the file, folder or database."""
    made = []

    def make(kind, *query, baseline=None, place=None, **settings):
        (plant := tmp_path / f"plant {len(made)}").mkdir()
        path = plant if kind == "folder" else plant / ("feed.csv" if kind == "file" else "plant.db")
        source = engine.Source(kind, place or str(path), *query)
        made.append(
            feed := Feed(tmp_path / f"home {len(made)}", clock, source, baseline, **settings)
        )
        feed.path = path
        return feed

    yield make
    for feed in made:
        feed.watcher.close()


@pytest.fixture(scope="session")
def server():
    with postgres() as address:
        yield address


@pytest.fixture
def small_blocks(monkeypatch):
    """So that a few hundred rows fill many blocks of the ledger, and many pages."""
    for name, rows in (("ledger.OVERLAP", 5), ("ledger._BLOCK", 20), ("query._MOST_ROWS", 70)):
        monkeypatch.setattr(f"engine.live.sources.sql.{name}", rows)
    monkeypatch.setattr("engine.live.sources.sql.audit._SPAN", 4)


@pytest.fixture
def post(tmp_path, monkeypatch):
    monkeypatch.setattr("engine.live.notify.lane._FIRST_WAIT", 0.02)
    monkeypatch.delenv("STATIONWATCH_URL", raising=False)
    found = Post(engine.Workspace(tmp_path, durable=False))
    yield found
    found.courier.close()
