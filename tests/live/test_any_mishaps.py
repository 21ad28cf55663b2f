"""Random mixes of mishaps and kills, for each kind of source.

The rule: every row that reached the source is stored once or counted in an event, and the stored
scores are those of one `score` of the stored rows.
"""

import errno
import gzip
import shutil
import sqlite3
import time
from contextlib import suppress
from datetime import datetime
from itertools import count
from pathlib import Path

import polars as pl
import psycopg
import pytest
from feeds import AUTUMN, MINUTE, NAMES, append, csv, fitted, long, plant_rows, put_back, reference
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, precondition, rule, run_state_machine_as_test
from polars.testing import assert_frame_equal
from tables import QUERY, Logger

import engine
from engine.workspace.cursors import Cursor

ROWS = put_back(plant_rows(2_000, start=AUTUMN - 70 * MINUTE))  # most runs cross the change
SOME = st.integers(1, 30)


class Plant(RuleBasedStateMachine):
    """`feed` is set by a subclass. Rows are told apart by their readings."""

    timed, ordered = True, pl.lit(True)  # the rows whose order has to be kept

    def __init__(self):
        super().__init__()
        self.rows = ROWS if self.timed else ROWS.drop("time")
        self.given, self.spoilt, self.in_order = 0, 0, True

    def next_rows(self, n):
        self.given += n
        return self.rows[self.given - n : self.given]

    def bad_row(self, stamp):
        """One more that has to be counted, and never stored."""
        self.spoilt += 1
        return plant_rows(1, seed=1_000 + self.spoilt).with_columns(time=stamp)

    def written_later(self):
        """A file system's clock is coarse, and a plant's files are not written in the same tick."""
        time.sleep(0.01)

    @rule(seconds=st.sampled_from([0, 0, 2, 5]))
    def poll(self, seconds):
        self.feed.turn(seconds)

    @rule()
    def kill(self):
        self.feed.kill()

    @rule()
    def kill_while_storing(self):
        def die(_):
            raise KeyboardInterrupt

        with pytest.MonkeyPatch.context() as patch, suppress(KeyboardInterrupt):
            patch.setattr(Cursor, "save", die)
            self.feed.turn(2)
        self.feed.kill()

    def finish(self):
        """End whatever is half done."""

    def teardown(self):
        feed = self.feed
        self.finish()
        feed.settle(90)
        feed.watcher.close()
        assert feed.left_out() == self.spoilt, [event["summary"] for event in feed.told()]
        if not self.given:
            return
        stored, given = feed.readings()[self.rows.columns], self.rows[: self.given]
        assert_frame_equal(stored, given, check_exact=True, check_row_order=False)
        assert not self.in_order or stored.filter(self.ordered).equals(given.filter(self.ordered))
        # A Table is scored in the order that it has.
        table = engine.Table(stored[NAMES], stored["time"] if self.timed else None)
        assert feed.scores()[:, :7].equals(feed.baseline.score(table)[:, :7])


class Files(Plant):
    """A logger that writes `path`, in the columns of `order`."""

    def __init__(self, kind):
        super().__init__()
        self.feed = self.watch(kind, baseline=fitted(csv(reference()[self.rows.columns])))
        self.folder = self.feed.path if kind == "folder" else self.feed.path.parent
        self.path, self.order, self.turns = self.folder / "feed.csv", self.rows.columns, count()
        self.pending, self.first = "", 0  # the rest of a line; the file's first row
        self.path.write_text(csv(self.rows[:0]))
        self.feed.turn()

    def finish(self):
        append(self.path, self.pending)
        self.pending = ""

    @rule(n=SOME, lacking=st.sampled_from([0, 0, 1, 2, 4, 7, 8, 20]))
    def log(self, n, lacking):
        text = self.pending + csv(self.next_rows(n)[self.order], header=False)
        append(self.path, text[: len(text) - lacking])
        self.pending = text[len(text) - lacking :]

    @precondition(lambda self: self.timed)
    @rule(stamp=st.sampled_from([datetime(2099, 1, 1), "no time"]))
    def log_a_wrong_stamp(self, stamp):
        self.log(1, 0)
        append(self.path, csv(self.bad_row(pl.lit(stamp))[self.order], header=False))
        self.log(1, 0)

    @rule(data=st.data())
    def reorder(self, data):
        self.finish()
        self.order = data.draw(st.permutations(self.order))
        append(self.path, csv(self.rows[:0][self.order]))

    @rule(
        form=st.sampled_from(["feed-{}.csv", "feed.csv.{}", "feed.csv.{}.gz"]), copy=st.booleans()
    )
    def rotate(self, form, copy):
        self.log(2, 0)
        self.written_later()
        old = self.folder / form.format(20260000 + next(self.turns))
        if form.endswith("gz"):
            old.write_bytes(gzip.compress(self.path.read_bytes()))
        else:
            (shutil.copy if copy else shutil.move)(self.path, old)
        self.path.write_text(csv(self.rows[:0][self.order]))
        self.first = self.given

    @rule(n=SOME, newest_first=st.booleans())
    def export_again(self, n, newest_first):
        """Without some rows that were read, and with new ones."""
        self.log(3, 0)
        self.feed.settle(8)
        self.first = max(self.first, self.given - 25)
        self.next_rows(n)
        window = self.rows[self.first : self.given][self.order]
        turned = newest_first and self.timed
        self.path.write_text(
            f"Export {'I' * next(self.turns)}\n{csv(window.reverse() if turned else window)}"
        )
        if turned:
            self.feed.settle(8)


class File(Files):
    def __init__(self):
        super().__init__("file")


class UntimedFile(File):
    timed = False


class Folder(Files):
    # Files that overlap within the repeated hour may not show which pass they are of.
    ordered = pl.col("time").dt.hour() != 2

    def __init__(self):
        super().__init__("folder")

    @rule(n=SOME, form=st.sampled_from(["csv", "log", "parquet"]), overlap=st.integers(0, 5))
    def drop(self, n, form, overlap):
        """The logger goes on in another file."""
        self.log(1, 0)
        self.written_later()
        rows = self.rows[max(0, self.given - overlap) : self.given + n]
        path = self.folder / f"drop {next(self.turns)}.{form}"
        rows.write_parquet(path) if form == "parquet" else path.write_text(csv(rows).rstrip())
        self.first = self.given = self.given + n
        self.written_later()
        self.path = self.folder / f"feed {next(self.turns)}.csv"
        self.path.write_text(csv(self.rows[:0][self.order]))

    @rule()
    def drop_another_plants_file(self):
        text = csv(plant_rows(2).rename({"flow": "torque"}))
        (self.folder / f"other {next(self.turns)}.csv").write_text(text)
        self.spoilt += 3

    @rule(seconds=st.sampled_from([4, 8]))
    def lock(self, seconds):
        opening = Path.open

        def refusing(path, *how, **options):
            if path == self.path:
                raise PermissionError(errno.EACCES, "Permission denied")
            return opening(path, *how, **options)

        self.log(3, 0)
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(Path, "open", refusing)
            self.feed.settle(seconds)


class Tags(Plant):
    """A folder of long files: one for each tag, or exports of all."""

    def __init__(self):
        super().__init__()
        self.feed = self.watch("folder", baseline=fitted(csv(long(reference(), quality=192))))
        self.turns = count()

    @rule(
        n=st.integers(2, 30),
        tags=st.permutations(NAMES),
        pause=st.sampled_from([None, 0, 5]),
        kill=st.booleans(),
    )
    def log_by_tag(self, n, tags, pause, kill):
        lines = long(self.next_rows(n), quality=192)
        for tag in tags:
            path = self.feed.path / f"{tag}.csv"
            append(path, csv(lines.filter(tag=tag), header=not path.exists()))
            if pause is not None:
                self.feed.turn(pause)
            if kill:
                self.feed.kill()
        self.feed.settle(4)

    @rule(n=SOME, by_tag=st.booleans(), overlap=st.integers(0, 5))
    def export(self, n, by_tag, overlap):
        self.next_rows(n)
        lines = long(self.rows[max(0, self.given - n - overlap) : self.given], quality=192)
        lines = lines.sort("tag", maintain_order=True) if by_tag else lines
        (self.feed.path / f"export {next(self.turns)}.csv").write_text(csv(lines))
        self.feed.settle(4)


class Table(Plant):
    """Its `column` is the id or the time; `connect` gives a connection that commits."""

    def __init__(self):
        super().__init__()
        self.feed = self.watch(self.kind, QUERY, self.column, place=self.place)
        self.connection = self.connect(self.feed)
        self.logger, self.ids, self.late = Logger(self.connection), count(1), []
        self.logger.create()
        if self.indexed:
            self.logger.run(f"CREATE INDEX rising ON readings ({self.column})")
        # A backlog sorted by time mixes the two passes of an hour.
        self.in_order = self.column == "id"

    def finish(self):
        while self.late:
            self.logger.insert(*self.late.pop())

    def teardown(self):
        super().teardown()
        self.connection.close()

    @rule(n=st.integers(1, 90))
    def log(self, n):
        self.logger.insert(self.next_rows(n), [next(self.ids) for _ in range(n)])

    @rule(n=st.integers(1, 5))
    def begin_a_slow_transaction(self, n):
        self.late.append((self.next_rows(n), [next(self.ids) for _ in range(n)]))
        self.in_order = False

    @rule()
    def commit(self):
        self.finish()

    @rule(n=st.integers(1, 5))
    def log_without_an_id(self, n):
        self.logger.insert(self.next_rows(n), [None] * n)
        self.in_order = False

    @rule(stamp=st.sampled_from([datetime(2099, 1, 1), None]))
    def log_a_wrong_stamp(self, stamp):
        self.log(1)
        self.feed.turn(2)
        self.logger.insert(self.bad_row(pl.lit(stamp)), [next(self.ids)])
        self.feed.settle(4)
        self.log(1)

    @rule(keep=st.sampled_from([0, 0, 3, 40]))
    def purge_what_was_read(self, keep):
        self.finish()
        self.feed.settle(60)
        top = next(self.ids)
        self.logger.run(f"DELETE FROM readings WHERE id IS NULL OR id < {top - keep}")
        if not keep:
            self.ids = count(1)


def check(machine, examples, **attributes):
    kind = type(machine.__name__, (machine,), attributes)
    run_state_machine_as_test(
        kind,
        settings=settings(max_examples=examples, stateful_step_count=20, phases=["generate"]),
    )


@pytest.mark.parametrize("machine", [File, UntimedFile, Folder, Tags])
def test_files(watch, machine):
    check(machine, 15, watch=staticmethod(watch))


@pytest.mark.parametrize("column", ["id", "time"])
@pytest.mark.parametrize("kind", ["sqlite", "sqlite with an index", "postgres"])
def test_tables(request, watch, monkeypatch, small_blocks, kind, column):
    place = None
    if kind == "postgres":
        monkeypatch.setenv("STATIONWATCH_DB_PLANT", address := request.getfixturevalue("server"))
        place = "plant"

    def connect(feed):
        if place:
            return psycopg.connect(address, autocommit=True)
        return sqlite3.connect(feed.path, isolation_level=None)

    check(
        Table,
        5,
        watch=staticmethod(watch),
        connect=staticmethod(connect),
        kind=kind.split()[0],
        indexed="index" in kind,
        column=column,
        place=place,
    )
