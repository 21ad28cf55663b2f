"""No output replaces an input, a monitor's source or the workspace."""

import shutil
import sqlite3
import sys
from contextlib import closing
from unittest.mock import Mock

import pytest

import engine
from engine import cli

COMMANDS = [
    "backup {}",
    "events -o {}",
    "report --monitor file -o {}",
    "report b.json new.csv -o {}",
    "fit new.csv -o {}",
    "score b.json new.csv -o {}",
    "score b.json new.csv -o s.csv --events {}",
    "train new.csv feed.csv -o {}",
    "classify c.json new.csv -o {}",
]
KEPT = ["feed.csv", "feed.csv.1", "link.csv", "drop/../feed.csv", "drop/a.csv", "plant.db"]
KEPT += ["home/workspace.sqlite", "home/workspace.sqlite-wal", "home/watcher.lock"]


@pytest.fixture
def plant(tmp_path, root, monkeypatch):
    """A folder with a monitor on a file, one on a folder and one on a database."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("STATIONWATCH_HOME", "home")
    for folder in ("drop", "inputs"):
        (tmp_path / folder).mkdir()
    for name in ("feed.csv", "feed.csv.1", "new.csv", "drop/a.csv", "inputs/a.csv"):
        shutil.copy(root / "data/simulated_gauges.csv", name)
    (tmp_path / "link.csv").hardlink_to("feed.csv")
    with closing(sqlite3.connect("plant.db")) as database:
        database.execute("CREATE TABLE readings (id)")
    baseline, workspace = engine.fit("new.csv", "classical"), engine.Workspace()
    baseline.save("b.json")
    for source in (
        ("file", "feed.csv"),
        ("folder", "drop"),
        ("sqlite", "plant.db", "SELECT", "id"),
    ):
        workspace.monitors.add(source[0], baseline, engine.Settings(engine.Source(*source)))
    (tmp_path / "home/watcher.lock").touch()
    return workspace


@pytest.fixture
def run(monkeypatch, capsys):
    def status_and_errors(line):
        monkeypatch.setattr(sys, "argv", ["stationwatch", *line.split()])
        monkeypatch.setattr(cli, "gc", Mock())
        with pytest.raises(SystemExit) as ending:
            cli.run(cli.commands())
        return ending.value.code, capsys.readouterr().err

    return status_and_errors


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path: path.read_bytes() for path in files if not path.name.endswith("-shm")}


@pytest.mark.parametrize("command", COMMANDS)
def test_no_command_replaces_a_source_or_the_workspace(plant, run, tmp_path, command):
    before = contents(tmp_path)
    for name in KEPT:
        status, errors = run(command.format(name))
        assert status == 2 and "would be lost" in errors, name
    assert contents(tmp_path) == before


def test_the_refusal_names_the_monitor(plant, run):
    assert "a source of the monitor 'folder'" in run("events -o drop/a.csv")[1]


@pytest.mark.parametrize(
    "line",
    [
        "score b.json inputs -o inputs/a.csv",
        "fit inputs -o inputs/a.csv",
        "fit new.csv --spec b.json -o b.json",
        "score b.json new.csv -o b.json",
        "backup new.csv",
    ],
)
def test_no_command_replaces_an_input_or_a_file_in_an_input_folder(plant, run, tmp_path, line):
    before = contents(tmp_path)
    assert run(line)[0] == 2 and contents(tmp_path) == before


@pytest.mark.parametrize("line", ["backup copy.sqlite", "events -o e.csv", "fit new.csv -o f.txt"])
def test_an_earlier_output_is_replaced(plant, run, line):
    assert run(line) == run(line) == (0, "")


@pytest.mark.parametrize("name", ["feed.csv", "new.csv", "plant.db", "home/workspace.sqlite"])
def test_python_saves_nothing_over_readings_or_a_database(plant, tmp_path, name):
    baseline, before = engine.load("b.json"), contents(tmp_path)
    report = engine.make_report(baseline, "new.csv")
    for save in (baseline.save, baseline.start().save, report.save, plant.backup):
        with pytest.raises(engine.StationwatchError):
            save(name)
    assert contents(tmp_path) == before
