"""Retention, refitting, learning from labels, and the workspace file itself."""

import re
import sqlite3
import time
from contextlib import closing

import numpy as np
import pytest

import engine
from benchmarks import simulated
from engine.live import add_readings, review, statuses
from engine.workspace import schema


@pytest.fixture
def fed(plant):
    plant.add("file", path := plant.folder / "feed.csv")
    path.write_text(plant.header + "".join(plant.lines))
    plant.rows()
    return plant


def test_retention_drops_scores_but_events_keep_their_diagnosis(fed):
    workspace, before = fed.workspace, fed.events()
    workspace.history.prune(fed.monitor, time.time() + 89 * 86_400)
    assert workspace.history.scores(fed.monitor).height == 600
    workspace.history.prune(fed.monitor, time.time() + 91 * 86_400)
    assert workspace.history.scores(fed.monitor).height == 1 and fed.events().equals(before)
    assert workspace.database.value("SELECT count(*) FROM readings") < 560
    for event in before.to_dicts():
        assert review.explain_event(workspace, event["id"])[1].suspects[:1] == event["suspects"][:1]


@pytest.mark.parametrize(("follow", "basis"), [(False, "its last readings"), (True, "its past")])
def test_a_stored_alarm_is_pictured_as_its_sentence_tells_it(plant, rng, follow, basis):
    x = simulated.rows(rng, 2_000, 5, 0.99)
    x[1_100::100, 2] += 2
    plant.add("file", path := plant.folder / "feed.csv", reference=simulated.timed(x[:1_000]))
    baseline = engine.fit(simulated.timed(x[:1_000]), alpha=1e-4, follow=follow)
    plant.workspace.monitors.set_baseline(plant.monitor, baseline)
    simulated.timed(x[1_000:]).write_csv(path)
    alarms = plant.events(kinds=["alarm"]).to_dicts()
    assert any(basis in event["summary"] for event in alarms)
    for event in alarms:
        diagnosis = review.explain_event(plant.workspace, event["id"])[1]
        assert diagnosis.suspects == event["suspects"]
        if quoted := re.search(r"imply (\S+) \((\S+) to", event["summary"]):
            pictured = diagnosis.stations["expected", "low"].row(0)
            rounding = 0.6 * 10 ** -len(quoted[1].partition(".")[2])
            assert pictured == pytest.approx(list(map(float, quoted.groups())), abs=rounding)


def test_a_refit_leaves_the_history_as_it_was_judged(plant):
    plant.add("file", path := plant.folder / "feed.csv")
    path.write_text(plant.header + "".join(plant.lines[:230]))
    events, history = plant.events(), plant.workspace.history
    before = history.scores(plant.monitor)
    new = engine.refit(plant.workspace, plant.monitor, 1, 190, who="a planner")
    assert statuses(plant.workspace)[0].verdict.headline.startswith("New baseline")
    plant.append(path, "".join(plant.lines[230:]))
    after = plant.events().tail(events.height)
    assert events["open"].any() and after.drop("status").equals(
        events.drop("status").with_columns(open=False)
    )
    assert history.scores(plant.monitor, 1, 230).equals(before)
    assert history.scores(plant.monitor, 231)["severity"].equals(
        new.score(plant.frame[230:])["severity"]
    )
    assert history.readings(plant.monitor)[1].to_frame().equals(plant.frame)
    assert plant.workspace.events.journal(plant.monitor).row(0)[1:3] == (
        "a planner",
        "changed the baseline",
    )


@pytest.mark.parametrize("length", [1, 40])
def test_a_labelled_event_is_recognised_the_next_time(tmp_path, rng, length):
    workspace, x = engine.Workspace(tmp_path), simulated.rows(rng, 2_000, 8, 0.5)
    monitor = workspace.monitors.add("line", engine.fit(x[:1_000], alpha=1e-6, health=False))
    for start, station, size in (
        (1_300, 2, 8),
        (1_400, 5, -8),
        (1_600, 2, 10),
        (1_700, 5, -7),
        (1_800, 0, 9),
    ):
        x[start : start + length, station] += size
    add_readings(workspace, monitor, engine.read(x[1_000:1_500]))
    for event, cause in ((1, "leak"), (2, "jam")):
        assert "now compared with" in engine.label_cause(workspace, event, cause)
    add_readings(workspace, monitor, engine.read(x[1_500:]))
    assert workspace.events.table()["likely_fault"].to_list() == [
        "unknown",
        "jam",
        "leak",
        None,
        None,
    ]


def test_acknowledging_does_not_end_an_event_and_the_worst_monitor_comes_first(plant):
    calm = plant.add("file", plant.folder / "calm.csv", name="a calm one")
    (plant.folder / "calm.csv").write_text(plant.header + "".join(plant.lines[:30]))
    plant.add("file", path := plant.folder / "feed.csv")
    path.write_text(plant.header + "".join(plant.lines[:230]))
    plant.workspace.events.acknowledge(plant.events()["id"], who="the night shift")
    assert plant.events(state="Needs attention").is_empty()
    worst, best = statuses(plant.workspace)
    assert (worst.verdict.state, worst.suspects[0]) == ("out of control", "x2")
    assert (best.monitor, best.verdict.headline) == (calm, "In control")


def test_a_monitor_is_held_to_a_false_event_a_week_unless_alpha_was_chosen(plant):
    monitors, usual = plant.workspace.monitors, engine.fit(plant.reference)
    alphas = [
        monitors.baseline(monitors.add(str(a), usual, alpha=a).baseline).alpha
        for a in (None, 0.0027)
    ]
    assert alphas == pytest.approx([1 / (7 * 1_440), 0.0027])


def test_a_backup_opens_whole_and_an_older_file_is_migrated(fed, tmp_path, monkeypatch):
    (tmp_path / "copy").mkdir()
    fed.workspace.backup(tmp_path / "copy/workspace.sqlite")
    version, later = len(schema.MIGRATIONS), "ALTER TABLE events ADD COLUMN priority TEXT"
    with monkeypatch.context() as patch:
        patch.setattr(schema, "MIGRATIONS", [*schema.MIGRATIONS, later])
        copy = engine.Workspace(tmp_path / "copy")
        assert copy.events.table().equals(fed.events()) and copy.database.rows(
            "SELECT priority FROM events"
        )
        assert (copy.folder / f"workspace.sqlite.version-{version}").is_file()
    with pytest.raises(engine.StationwatchError, match="upgrade Stationwatch"):
        engine.Workspace(tmp_path / "copy")


def test_another_programs_file_is_left_alone(tmp_path):
    path = tmp_path / "workspace.sqlite"
    with closing(sqlite3.connect(path)) as other:
        other.execute("CREATE TABLE recipes (name)")
    for content in (path.read_bytes(), np.arange(500).tobytes()):
        path.write_bytes(content)
        with pytest.raises(engine.StationwatchError, match="not a Stationwatch workspace"):
            engine.Workspace(tmp_path)
        assert path.read_bytes() == content
