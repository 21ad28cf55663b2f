import json
import re
import subprocess
import sys
from unittest.mock import Mock

import polars as pl
import pytest
from driving import COMMAND

import engine
from benchmarks import simulated
from engine import cli


@pytest.fixture
def run(tmp_path, root):
    (tmp_path / "oven.csv").write_bytes((root / "data/simulated_oven.csv").read_bytes())
    return lambda line: subprocess.run(
        [COMMAND, *line.split()], cwd=tmp_path, capture_output=True, text=True
    )


def test_inspect_prints_what_was_read(run):
    facts = json.loads(run("inspect oven.csv --json --labels Time --time none").stdout)
    assert (facts["rows"], len(facts["stations"]), facts["first_time"]) == (2_016, 10, None)
    text = run("inspect oven.csv").stdout
    assert (
        "2,016 rows of 10 stations" in text
        and "Time comes from 'Time'" in text
        and "Zone 8" in text
    )


def test_fit_and_score_agree_with_python(run, tmp_path):
    assert run("fit oven.csv -o b.json --rows 1:1000 --exclude 5:9 --alpha 0.001").returncode == 0
    assert run("score b.json oven.csv -o s.csv --events e.csv").returncode == 0
    baseline = engine.fit(
        path := tmp_path / "oven.csv", alpha=0.001, rows=(1, 1_000), exclude_rows=range(5, 10)
    )
    assert pl.read_csv(tmp_path / "s.csv", try_parse_dates=True).equals(baseline.score(path))
    assert pl.read_csv(tmp_path / "e.csv")["summary"].equals(baseline.events(path)["summary"])
    assert run("score b.json oven.csv -o s.csv --fail-on-alarm").returncode == 1


def test_each_file_starts_cold_and_a_newest_first_one_is_sorted(run, tmp_path):
    pl.read_csv(tmp_path / "oven.csv").reverse().write_csv(tmp_path / "back.csv")
    run("fit oven.csv -o b.json --rows :1000")
    scores = pl.read_csv(run("score b.json oven.csv back.csv").stdout.encode())
    first, second = scores.partition_by("file", include_key=False)
    assert first.height == 2_016 and first.equals(second)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("inspect nowhere.csv", "no such file"),
        ("fit oven.csv", "--output"),
        ("fit oven.csv -o b.json --rows 9:5000", "from 1 to 2,016"),
        ("fit oven.csv -o oven.csv", "also an input"),
        ("fit oven.csv -o no/b.json", "Cannot write"),
        ("score oven.csv oven.csv -o s.csv", "not a Stationwatch baseline"),
        ("frobnicate", "No such command"),
    ],
)
def test_bad_input_exits_with_two_and_one_line(run, tmp_path, line, message):
    done = run(line)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert message in done.stderr and [path.name for path in tmp_path.iterdir()] == ["oven.csv"]


def test_scoring_does_not_import_the_slow_libraries(run, tmp_path):
    run("fit oven.csv -o b.json")
    line = [
        sys.executable,
        "-X",
        "importtime",
        COMMAND,
        "score",
        "b.json",
        "oven.csv",
        "-o",
        "s.csv",
    ]
    log = subprocess.run(line, cwd=tmp_path, capture_output=True, text=True, check=True).stderr
    imported = {entry.rpartition("|")[2].strip() for entry in log.splitlines()}
    assert "polars" in imported and not imported & {
        "scipy.stats",
        "sklearn",
        "streamlit",
        "plotly",
        "pandas",
    }


def test_a_classifier_is_trained_and_applied(run, tmp_path, rng):
    for name, shift in (("ok", 0), ("leak", [0, 6, 0]), ("jam", [0, 0, -6]), ("new", [0, 6, 0])):
        simulated.timed(simulated.rows(rng, 100, 3) + shift).write_csv(tmp_path / f"{name}.csv")
    assert (
        "'leak', 'jam' and 'normal'"
        in run("train leak.csv jam.csv --normal ok.csv -o c.json").stdout
    )
    assert run("classify c.json new.csv -o labels.csv").returncode == 0
    assert (pl.read_csv(tmp_path / "labels.csv")["label"] == "leak").mean() > 0.95
    wrong = run("classify c.json oven.csv")
    assert wrong.returncode == 2 and "which the classifier needs" in wrong.stderr


def test_a_monitor_is_added_watched_reported_and_backed_up(run, tmp_path, monkeypatch):
    monkeypatch.setenv("STATIONWATCH_HOME", str(tmp_path / "home"))
    run("fit oven.csv --rows 1:1000 -o b.json")
    assert run("monitor add oven b.json absent.csv").returncode == 2
    assert "about 1 false event a week" in run("monitor add oven b.json oven.csv").stdout
    assert run("watch --once").returncode == 0
    assert run("monitor list").stdout.startswith("oven: Out of control since 2026-03-06 16:30")
    assert "Zone 5" in run("events").stdout
    for what in ("--monitor oven", "b.json oven.csv"):
        assert "Out of control" in run(f"report {what} -o r.html").stdout
        assert "Station &#39;Zone 5 (°C)&#39; read" in (tmp_path / "r.html").read_text()
    assert (
        run("backup workspace.sqlite").returncode
        == 0
        == run("monitor remove oven --yes").returncode
    )
    assert run("monitor list").stdout == "" and len(engine.Workspace(tmp_path).monitors.all()) == 1


def test_a_channel_that_is_not_set_is_named_at_every_step(run, tmp_path, monkeypatch):
    monkeypatch.setenv("STATIONWATCH_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("STATIONWATCH_NOTIFY_HOOK", "unused")
    run("fit oven.csv --rows 1:1000 -o b.json")
    added = run("monitor add Oven b.json oven.csv --notify hok")
    assert "No channel 'hok' is set here (there is 'hook')" in added.stderr
    assert "Could not notify 'hok'" in run("watch --once").stderr
    assert "to 'hok' not sent yet" in run("monitor list").stdout
    assert re.match("Discarded [1-9]", run("monitor discard hok").stdout)
    assert "Changed 'Kiln'" in run("monitor set Oven --name Kiln --afresh --paused").stdout
    listed = run("monitor list").stdout
    assert listed.startswith("Kiln: Paused") and "not sent yet" not in listed
    assert "has no query" in run("monitor set Kiln --cursor 5").stderr


def test_text_is_not_written_under_another_formats_name(run, tmp_path):
    done = run("fit oven.csv -o b.xlsx")
    assert done.returncode == 2 and "no .xlsx" in done.stderr and not (tmp_path / "b.xlsx").exists()


@pytest.mark.parametrize("error", [ZeroDivisionError, MemoryError, pl.exceptions.PanicException])
def test_an_unexpected_error_is_not_taken_for_an_alarm(monkeypatch, capsys, error):
    def broken(*_):
        raise error("something broke")

    monkeypatch.setattr(engine, "load", broken)
    monkeypatch.setattr(cli, "gc", Mock())
    monkeypatch.setattr(sys, "argv", ["stationwatch", "score", "b", "x", "--fail-on-alarm"])
    with pytest.raises(SystemExit) as ending:
        cli.run(cli.commands())
    assert ending.value.code == 3 and capsys.readouterr().err.count("\n") == 1


def test_a_closed_output_is_not_taken_for_an_alarm(run, tmp_path):
    run("fit oven.csv -o b.json --rows :1000")
    line = [COMMAND, "score", "b.json", "oven.csv"]
    with subprocess.Popen(line, cwd=tmp_path, stdout=subprocess.PIPE) as process:
        process.stdout.close()
    assert process.returncode not in (0, 1)


def test_fit_takes_over_the_choices_of_a_baseline_and_options_change_them(run, tmp_path):
    run("fit oven.csv -o a.json --rows :900 --method pca --no-scale --check mewma=0.2 --on-delay 2")
    assert run("fit oven.csv -o b.json --spec a.json --rows 100: --on-delay 1").returncode == 0
    asked = {"method": "pca", "scale": False, "checks": {"mewma": 0.2}, "alpha": 0.0027}
    assert engine.load(tmp_path / "b.json").spec == engine.Spec(rows=(100, 2_016), **asked)


def test_fit_takes_each_stations_role_and_score_writes_expected_values(run, tmp_path, rng):
    x = simulated.rows(rng, 400, 4)
    pl.DataFrame(x, ["load", "a=b", "c", "d"], orient="row").write_csv(path := tmp_path / "x.csv")
    roles = "--follow --driver load --kind c=sample --deadband a=b=0.5"
    assert "follows the plant" in run(f"fit x.csv -o b.json {roles}").stdout
    baseline = engine.load(tmp_path / "b.json")
    assert (baseline.drivers, baseline.kinds["c"]) == (["load"], "sample")
    assert baseline.spec.deadband == (("a=b", 0.5),)
    assert run("score b.json x.csv x.csv -o s.csv --expected e.csv").returncode == 0
    written = pl.read_csv(tmp_path / "e.csv")
    assert written.height == 800 and written[:400, 1:5].equals(baseline.expected(path))
    for wrong in ("fit x.csv -o b.json --deadband c=wide", "score b.json x.csv --expected x.csv"):
        assert run(wrong).returncode == 2


def test_fit_takes_several_stretches_and_times_and_names_an_idle_exclusion(run, tmp_path):
    said = run("fit oven.csv -o b.json --rows 1:200 --rows 2026-03-04..2026-03-04 --exclude 300")
    assert "Excluding row 300 changes nothing" in said.stdout
    assert engine.load(tmp_path / "b.json").reference == [(1, 200), (577, 864)]
    run("fit oven.csv -o c.json --rows 2001: --rows :300 --missing -1,00")
    baseline = engine.load(tmp_path / "c.json")
    assert baseline.reference == [(1, 300), (2_001, 2_016)]
    assert baseline.layout.options.missing == (-1,)
