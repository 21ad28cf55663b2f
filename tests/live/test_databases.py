import socket
import sqlite3
from contextlib import closing

import psycopg
import pytest
from services import PASSWORD, eventually

import engine
from engine.live.follower import check_source


@pytest.fixture(params=["sqlite", "postgres"])
def database(request, tmp_path, monkeypatch):
    """Its kind, its place, and a connection that may write."""
    if request.param == "sqlite":
        place, connection = (
            tmp_path / "a ?b.db",
            sqlite3.connect(tmp_path / "a ?b.db", isolation_level=None),
        )
    else:
        monkeypatch.setenv("STATIONWATCH_DB_PLANT", address := request.getfixturevalue("server"))
        place, connection = "plant", psycopg.connect(address, autocommit=True)
    with closing(connection):
        connection.execute("DROP TABLE IF EXISTS readings")
        connection.execute(
            "CREATE TABLE readings (time timestamp, x1 float8, x2 numeric, x3 float8, x4 float8, "
            "x5 float8)"
        )
        yield request.param, str(place), connection


def insert(connection, frame):
    rows = [
        (f"'{time}'", *("NULL" if v is None else repr(v) for v in values))
        for time, *values in frame.rows()
    ]
    connection.execute(
        "INSERT INTO readings VALUES " + ", ".join(f"({', '.join(row)})" for row in rows)
    )


def test_a_query_gives_the_results_of_one_batch(plant, database, monkeypatch):
    kind, place, connection = database
    monkeypatch.setattr("engine.live.sources.sql.query._MOST_ROWS", 70)
    plant.add(kind, place, "SELECT * FROM readings WHERE 'a%' LIKE 'a%' -- all\n;", "time")
    for start in range(0, 600, 150):
        insert(connection, plant.frame[start : start + 150])
        eventually(lambda start=start: plant.rows() >= start + 150)
        plant.restart()
    plant.assert_as_one_batch()
    insert(connection, plant.frame[-1:])  # a second row with the newest time
    eventually(lambda: plant.rows() == 601)


@pytest.mark.parametrize(
    "query",
    [
        "DELETE FROM readings RETURNING *",
        "WITH gone AS (DELETE FROM readings RETURNING *) SELECT * FROM gone",
        "SELECT * FROM readings) AS a; COMMIT; DELETE FROM readings; COMMIT; SELECT * FROM "
        "(SELECT * FROM readings",
        "SELECT * FROM readings FOR UPDATE",
    ],
)
def test_a_query_cannot_change_the_database(plant, database, query):
    kind, place, connection = database
    insert(connection, plant.frame[:5])
    with pytest.raises(engine.StationwatchError, match="It has to be one SELECT"):
        check_source(engine.Source(kind, place, query, "time"), engine.fit(plant.reference))
    assert connection.execute("SELECT count(*) FROM readings").fetchone() == (5,)


def test_a_password_is_never_stored_or_shown(plant, server, monkeypatch):
    with pytest.raises(engine.StationwatchError) as caught:
        engine.Source("postgres", server, "SELECT 1", "time")
    assert PASSWORD not in str(caught.value)
    for i, address in enumerate([server.replace("plant:", "other:"), server.replace("://", ":/")]):
        monkeypatch.setenv(f"STATIONWATCH_DB_D{i}", address)
        plant.add("postgres", f"d{i}", "SELECT 1", "time", name=str(i))
    eventually(lambda: plant.events(kinds=["failure"]).height == 2)
    assert not any(
        PASSWORD.encode() in path.read_bytes() for path in plant.workspace.folder.iterdir()
    )


def test_a_database_that_hangs_holds_up_no_other_source(plant, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as mute:
        monkeypatch.setenv(
            "STATIONWATCH_DB_MUTE", f"postgresql://127.0.0.1:{mute.getsockname()[1]}/a"
        )
        plant.add("postgres", "mute", "SELECT 1", "time", name="a hanging one")
        plant.add("file", path := plant.folder / "feed.csv")
        path.write_text(plant.header + plant.lines[0])
        assert plant.rows() == 1 and plant.watcher.busy
