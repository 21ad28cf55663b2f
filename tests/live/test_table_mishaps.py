"""A table's rows are each stored once, whatever its rising column does."""

import sqlite3
import subprocess
import sys
from contextlib import ExitStack, closing
from datetime import datetime
from itertools import count, repeat

import polars as pl
import psycopg
import pytest
from feeds import AUTUMN, MINUTE, csv, fitted, plant_rows, put_back, reference
from services import eventually
from tables import QUERY, Logger

import engine
from engine import live

FRAME = plant_rows(300)


@pytest.fixture(params=["sqlite", "sqlite with an index", "postgres"])
def table(request, watch, monkeypatch, small_blocks):
    """Makes a feed that goes by a column, and the logger of its table."""
    with ExitStack() as stack:

        def make(column, time="timestamp", baseline=None):
            if request.param == "postgres":
                address = request.getfixturevalue("server")
                monkeypatch.setenv("STATIONWATCH_DB_PLANT", address)
                feed = watch("postgres", QUERY, column, place="plant", baseline=baseline)
                connection = psycopg.connect(address, autocommit=True)
            else:
                feed = watch("sqlite", QUERY, column, baseline=baseline)
                connection = sqlite3.connect(feed.path, isolation_level=None)
            (logger := Logger(stack.enter_context(closing(connection)))).create(time=time)
            if "index" in request.param:
                logger.run(f"CREATE INDEX rising ON readings ({column})")
            return feed, logger

        yield make


def has_each_once(feed, frame):
    stored = feed.readings()[frame.columns]
    return stored.sort(frame.columns).equals(frame.sort(frame.columns))


@pytest.mark.parametrize("after", [2, 250], ids=["in the overlap", "far below it"])
def test_a_lower_id_that_commits_later_is_stored(watch, server, monkeypatch, small_blocks, after):
    monkeypatch.setenv("STATIONWATCH_DB_PLANT", server)
    feed = watch("postgres", QUERY, "id", place="plant")
    with psycopg.connect(server, autocommit=True) as one, psycopg.connect(server) as other:
        (quick := Logger(one)).create("id serial PRIMARY KEY")
        ids = repeat(type("Default", (), {"__str__": lambda _: "DEFAULT"})())
        quick.insert(FRAME[:30], ids)
        Logger(other).insert(FRAME[30:33], ids)
        quick.insert(FRAME[33 : 33 + after], ids)
        assert feed.settle() == 30 + after
        other.commit()
        assert feed.settle(60) == 33 + after
    assert has_each_once(feed, FRAME[: 33 + after]) and not feed.told()


@pytest.mark.parametrize("timed", [True, False], ids=["timed", "untimed"])
@pytest.mark.parametrize("refilled", [20, 100, 200], ids=["less", "as far", "further"])
def test_a_table_that_is_emptied_and_starts_its_ids_again(table, refilled, timed):
    frame, known = (f if timed else f.drop("time") for f in (FRAME, reference()))
    feed, logger = table("id", "timestamp" if timed else None, fitted(csv(known)))
    logger.insert(frame[:100], count(1))
    assert feed.settle() == 100
    feed.kill()
    logger.run("DELETE FROM readings")
    logger.insert(frame[100 : 100 + refilled], count(1))
    feed.settle()
    feed.assert_as_one_score(frame[: 100 + refilled], told=1)
    assert "emptied" in feed.told("reset")[0]["summary"]


def test_the_autumn_hour_with_a_time_cursor(table):
    (feed, logger), frame = table("time"), put_back(plant_rows(300, start=AUTUMN - 120 * MINUTE))
    for part in frame.iter_slices(10):
        logger.insert(part, count())
        feed.turn(2)
    feed.assert_as_one_score(frame)


@pytest.mark.parametrize("rows", [10, 300], ids=["as they come", "as a backlog"])
def test_a_day_first_text_cursor_at_the_months_end(table, rows):
    frame = plant_rows(300, start=datetime(2026, 1, 31, 21))
    feed, logger = table("time", "text")
    for part in frame.with_columns(pl.col("time").dt.to_string("%d/%m/%Y %H:%M")).iter_slices(rows):
        logger.insert(part, count())
        feed.settle(8)
    feed.assert_as_one_score(frame)


def test_rows_with_a_null_cursor_are_stored(table):
    feed, logger = table("id")
    for at, part in enumerate(FRAME.iter_slices(50)):
        logger.insert(part, [None if i % 7 == 0 or at == 3 else 50 * at + i for i in range(50)])
        feed.settle(6)
        feed.kill()
    assert has_each_once(feed, FRAME) and not feed.told()


def test_rows_without_a_time_are_counted_once(table):
    feed, logger = table("time")
    logger.insert(FRAME[:100], count())
    logger.insert(FRAME[100:103].with_columns(time=None), count())
    feed.settle()
    feed.kill()
    assert feed.settle() == 100 and feed.left_out() == 3


def test_a_row_stamped_2099_does_not_stop_a_time_cursor(table):
    feed, logger = table("time")
    for at, part in enumerate(FRAME.iter_slices(30)):
        logger.insert(part, count())
        if at == 2:
            logger.insert(part[0].with_columns(time=datetime(2099, 1, 1)), count())
        feed.turn(2)
    feed.assert_as_one_score(FRAME, told=1)
    assert feed.left_out() == 1


def test_purging_old_rows_and_adding_a_column_store_nothing_again(table):
    feed, logger = table("id", None, fitted(csv(reference().drop("time"))))
    frame = FRAME.drop("time")
    for at, part in enumerate(frame.iter_slices(30)):
        logger.insert(part.with_columns(remark=pl.lit("new")) if at > 5 else part, count(30 * at))
        logger.run(f"DELETE FROM readings WHERE id < {30 * at - 50}")
        if at == 5:
            logger.run("ALTER TABLE readings ADD COLUMN remark text")
        if at == 8:
            logger.run("UPDATE readings SET remark = 'seen'")
            logger.run("VACUUM")
        feed.settle(4)
    assert feed.readings()[frame.columns].equals(frame) and not feed.left_out()


@pytest.mark.parametrize("row", [20, 99], ids=["far down", "in the overlap"])
def test_a_row_that_is_changed_is_told_of_and_not_stored_again(table, row):
    feed, logger = table("id")
    logger.insert(FRAME[:100], count())
    feed.settle()
    logger.run(f"UPDATE readings SET flow = 1 WHERE id = {row}")
    feed.settle(60)
    feed.assert_as_one_score(FRAME[:100], told=1)
    assert feed.left_out() == 1 and f"'{row}'" in feed.told()[0]["summary"]


def test_the_cursor_can_be_moved_on_and_back(table):
    feed, logger = table("time")
    logger.insert(FRAME, count())
    live.move_cursor(feed.workspace, feed.monitor, str(FRAME["time"][200]), who="a planner")
    assert feed.settle() == 100 and feed.left_out() == 200
    assert live.cursor_of(feed.workspace, feed.monitor) == str(FRAME["time"][-1])
    live.move_cursor(feed.workspace, feed.monitor, str(FRAME["time"][150]))
    assert feed.settle() == 150 and feed.left_out() == 200 and has_each_once(feed, FRAME[150:])
    assert feed.workspace.events.journal(feed.monitor).row(1)[1:3] == (
        "a planner",
        "moved the cursor",
    )


def test_a_cursor_is_not_moved_to_what_its_column_cannot_hold(watch, server, monkeypatch):
    monkeypatch.setenv("STATIONWATCH_DB_PLANT", server)
    feed = watch("postgres", "SELECT now() AS time", "time", place="plant")
    with pytest.raises(engine.StationwatchError, match="invalid input syntax"):
        live.move_cursor(feed.workspace, feed.monitor, "the day before")
    with pytest.raises(engine.StationwatchError, match="has no query"):
        live.move_cursor((other := watch("file")).workspace, other.monitor, 1)


@pytest.mark.parametrize(
    ("encoding", "written_in"),
    [("WIN1252", "cp1252"), ("SQL_ASCII", "cp1252"), ("SQL_ASCII", "utf-8")],
)
@pytest.mark.parametrize("style", ["German", "SQL, DMY", "Postgres, MDY"])
def test_postgres_in_any_encoding_and_style_of_dates(
    watch, server, monkeypatch, encoding, written_in, style
):
    names, address = {"flow": "Kühlwasser °C"}, server.removesuffix("postgres") + "other"
    with psycopg.connect(server, autocommit=True) as connection:
        connection.execute("DROP DATABASE IF EXISTS other WITH (FORCE)")
        connection.execute(f"CREATE DATABASE other ENCODING '{encoding}' TEMPLATE template0")
        connection.execute(f"ALTER DATABASE other SET DateStyle = '{style}'")
    frame = plant_rows(50, start=datetime(2026, 2, 3))
    with psycopg.connect(address, autocommit=True) as connection:
        (logger := Logger(connection)).create(time="timestamptz")
        logger.insert(frame, count())
        logger.insert(frame[0].with_columns(time=pl.lit("infinity")), [99])
        for change in ('RENAME flow TO "Kühlwasser °C"', "ADD product text DEFAULT 'Crème brûlée'"):
            logger.run(f"ALTER TABLE readings {change}".encode(written_in))
    monkeypatch.setenv("STATIONWATCH_DB_PLANT", address)
    known = fitted(csv(reference().rename(names)))
    feed = watch("postgres", QUERY, "time", place="plant", baseline=known)
    assert feed.settle() == 50 and feed.left_out() == 1
    stored = feed.readings().with_columns(pl.col("time").dt.replace_time_zone(None))
    assert stored[:, :5].equals(frame.rename(names)) and set(stored["product"]) == {"Crème brûlée"}


WRITER = """
import sqlite3, sys, time
connection, failed = sqlite3.connect(sys.argv[1], timeout=0, isolation_level=None), 0
for i in range(10**6, 10**6 + 300):
    try:
        connection.execute("INSERT INTO readings VALUES (?, 400.1, 400.2, 400.3, 400.4)", (i,))
    except sqlite3.OperationalError:
        failed += 1
    time.sleep(0.01)
print(failed)
"""


def test_polling_an_unindexed_sqlite_file_fails_none_of_its_loggers_commits(watch):
    feed = watch("sqlite", QUERY, "id", baseline=fitted(csv(reference().drop("time"))))
    with closing(sqlite3.connect(feed.path, isolation_level=None)) as connection:
        (logger := Logger(connection)).create(time=None)
        logger.insert(plant_rows(30_000).drop("time"), count())
    assert feed.turn() == 30_000
    with subprocess.Popen(
        [sys.executable, "-c", WRITER, feed.path], stdout=subprocess.PIPE
    ) as writer:
        while writer.poll() is None:
            feed.turn(2)
        assert int(writer.stdout.read()) == 0
    assert eventually(lambda: feed.turn(2) == 30_300) and not feed.told()


def test_a_table_that_gets_no_rows_costs_no_writes(table):
    feed, logger = table("id")
    logger.insert(FRAME, count())
    assert feed.settle() == 300
    before = feed.workspace.monitors.progress(feed.monitor)
    assert feed.settle(40) and feed.workspace.monitors.progress(feed.monitor) == before


def test_equal_rows_with_ids_of_their_own_are_all_stored_while_old_ones_are_purged(table):
    (feed, logger), frame = table("id"), pl.concat([FRAME[0]] * 60)
    for at, part in enumerate(frame.iter_slices(10)):
        logger.insert(part, count(10 * at))
        logger.run(f"DELETE FROM readings WHERE id < {3 * at}")
        feed.settle(4)
    assert feed.turn() == 60 and not feed.told()
