import pytest
from plant import Plant
from post import Post
from services import http_receiver

import engine


@pytest.fixture
def plant(tmp_path, rng, monkeypatch):
    for name in ("follower._GRACE", "follower._RETRY_EVERY", "follower._QUERY_EVERY"):
        monkeypatch.setattr(f"engine.live.{name}", 0)
    for name in ("sources.file._REWRITING", "sources.folder._QUIET"):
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
def post(tmp_path, monkeypatch):
    monkeypatch.setattr("engine.live.notify.lane._FIRST_WAIT", 0.02)
    monkeypatch.delenv("STATIONWATCH_URL", raising=False)
    found = Post(engine.Workspace(tmp_path, durable=False))
    yield found
    found.courier.close()
