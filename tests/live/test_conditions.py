"""New conditions are information, and a refit is proposed from the last change."""

import numpy as np
import polars as pl
import pytest

import engine
from benchmarks import simulated
from engine import live, words
from engine.figures import control
from engine.workspace import WAITING


@pytest.fixture
def table(rng):
    """From row 1,201 the load, x1, is far above all that it has been; the others go with it."""
    load = rng.uniform(0, 1, 1_300)
    load[1_200:] += np.linspace(0, 3, 100)
    x = np.column_stack([load, 2 * load, 5 - load]) + rng.normal(0, 0.1, (1_300, 3)) * [0, 1, 1]
    return engine.read(simulated.timed(x))


@pytest.fixture
def baseline(table):
    return engine.fit(table[:1_000], alpha=1e-6, drivers=["x1"], follow=False)


@pytest.fixture
def watched(tmp_path, monkeypatch, baseline):
    monkeypatch.setenv("STATIONWATCH_HOME", str(tmp_path))
    workspace = engine.Workspace()
    return workspace, workspace.monitors.add("Mill", baseline, engine.Settings(channels=("hook",)))


def test_they_are_stored_but_send_nothing_and_need_nothing(watched, table):
    workspace, monitor = watched
    live.add_readings(workspace, monitor, table[1_000:])
    [event] = workspace.events.table().to_dicts()
    assert (event["kind"], event["status"], event["open"]) == ("conditions", "No fault", True)
    assert workspace.events.table(state=WAITING).is_empty() and not workspace.outbox.channels()
    [status] = live.statuses(workspace)
    assert (status.verdict.headline, status.waiting, status.suspects) == ("In control", 0, [])
    assert "in new conditions since" in status.verdict.detail
    assert live.explain_event(workspace, event["id"])[1].stations["station"][0] == "x1"
    assert b'<tr class="muted">' in engine.monitor_report(workspace, monitor).to_html()


def test_a_study_gives_them_one_lane_and_stays_in_control(baseline, table):
    study = engine.Study(baseline, table)
    assert study.verdict.state == "in control" and "('x1')" in study.verdict.detail
    lanes = control.control_chart(study, (1, len(table))).layout.yaxis2.ticktext
    assert lanes == ("New conditions",)


def test_a_refit_is_proposed_from_the_last_change(watched, table):
    workspace, monitor = watched
    live.add_readings(workspace, monitor, table[1_000:1_200])
    calm = live.propose_refit(workspace, monitor)
    assert (calm.first, calm.last) == (1, 200)
    live.add_readings(workspace, monitor, table[1_200:])
    found, [start] = live.propose_refit(workspace, monitor), workspace.events.table()["start_row"]
    assert (found.first, found.last) == (start + 1, 300) and "new conditions" in found.reason
    told = live.rows_in_words(workspace, monitor, 201, 10**30)
    assert "100 rows" in told and words.moment(table.time[1_200]) in told


def test_a_row_is_explained_with_what_a_following_baseline_had_learnt(watched, root):
    table, workspace = engine.read(root / "data/simulated_chiller.csv"), watched[0]
    monitor = workspace.monitors.add("Chiller", engine.fit(table[:1_000], follow=True))
    live.add_readings(workspace, monitor, table[1_000:2_000])
    again = live.study_around(workspace, monitor, 900, monitor.baseline).scores
    stored = workspace.history.scores(monitor, 900, 900)["severity"][0]
    assert again.filter(pl.col("row") == 900)["severity"][0] == pytest.approx(stored)


def test_a_refit_keeps_the_nature_of_the_baseline_unless_told(watched, table):
    workspace, monitor = watched
    live.add_readings(workspace, monitor, table[:600])
    for follow, follows in ((None, False), (True, True), (None, True), (False, False)):
        assert engine.refit(workspace, monitor, 1, 600, follow=follow).follows == follows
