"""What a monitor's status says first, and what it leaves out."""

import time

import pytest
from mishaps import damage, running, source_event

import engine
from benchmarks import simulated
from engine import live
from engine.detect.state import State


@pytest.fixture
def workspace(tmp_path):
    return engine.Workspace(tmp_path)


def status_of(workspace, monitor):
    return live.statuses(engine.Workspace(workspace.folder), [monitor])[0]


def halt(workspace, monitor, how):
    if how == "paused":
        workspace.monitors.change(monitor, paused=True)
    elif how == "unwatched":
        workspace.database.rows("DELETE FROM heartbeat")
    else:
        damage(workspace, monitor, how)


def heard(workspace, seconds_ago):
    workspace.database.rows("UPDATE progress SET heard_at = ?", time.time() - seconds_ago)


@pytest.mark.parametrize(
    ("how", "headline"),
    [
        ("state", "Its saved state is damaged"),
        ("baseline", "Its baseline is damaged"),
        ("settings", "Its settings are damaged"),
        ("paused", "Paused"),
        ("unwatched", "No watcher is running"),
    ],
)
def test_a_halt_is_the_headline_whatever_is_open(workspace, rng, how, headline):
    monitor = running(workspace, rng, "Kiln", alarm=True)
    source_event(workspace, monitor, "failure", "The file is gone.")
    halt(workspace, monitor, how)
    verdict = status_of(workspace, monitor).verdict
    assert (verdict.state, verdict.headline) == ("needs attention", headline)
    assert verdict.lead[1] == "When it was last read: out of control since 2026-01-01 09:40."
    report = engine.monitor_report(engine.Workspace(workspace.folder), monitor)
    assert f"<strong>{headline}</strong>" in report.to_html().decode()


def test_a_state_of_another_baseline_is_damaged_until_it_starts_afresh(workspace, rng):
    monitor = running(workspace, rng, "Kiln")
    other = engine.fit(simulated.rows(rng, 100, 5)).start().to_json()
    workspace.database.rows("UPDATE progress SET state = ?", other)
    [status] = live.statuses(workspace)
    assert status.halt == "state" and "last read" not in " ".join(status.verdict.lead)
    workspace.monitors.start_afresh(monitor)
    assert live.statuses(workspace, [monitor])[0].halt is None


def test_a_monitor_without_a_source_needs_no_watcher(workspace, rng):
    monitor = running(workspace, rng, "Kiln", source=False)
    halt(workspace, monitor, "unwatched")
    assert status_of(workspace, monitor).verdict.headline == "In control"


def test_damage_comes_before_an_alarm_and_a_pause_after_it(workspace, rng):
    running(workspace, rng, "a calm one")
    source_event(workspace, running(workspace, rng, "b failing"), "failure", "It is gone.")
    halt(workspace, running(workspace, rng, "c paused", alarm=True), "paused")
    running(workspace, rng, "d alarmed", alarm=True)
    halt(workspace, running(workspace, rng, "e state"), "state")
    halt(workspace, running(workspace, rng, "f settings"), "settings")
    assert "".join(status.monitor.name[0] for status in live.statuses(workspace)) == "fedcba"


def test_open_events_are_asked_for_once_and_a_state_is_parsed_once(workspace, rng, monkeypatch):
    monitor, calls = running(workspace, rng, "Kiln"), []
    load, going_on = State.load, workspace.events.going_on
    monkeypatch.setattr(State, "load", lambda x: calls.append("state") or load(x))
    monkeypatch.setattr(workspace.events, "going_on", lambda x: calls.append("open") or going_on(x))
    for _ in range(3):
        live.statuses(workspace)
    assert calls == ["state", "open", "open", "open"]
    damage(workspace, monitor, "state")
    assert live.statuses(workspace)[0].halt == "state"


def test_a_pause_does_not_reset_the_age_of_the_last_row(workspace, rng):
    monitor = running(workspace, rng, "Kiln")
    heard(workspace, 3 * 3_600)
    for paused in (True, False):
        workspace.monitors.change(monitor, paused=paused)
        assert "the last came 3 h ago" in status_of(workspace, monitor).verdict.detail


def test_a_silence_grows_older(workspace, rng):
    monitor = running(workspace, rng, "Kiln")
    source_event(workspace, monitor, "silent", "No row has come since 2026-01-02 12:00.")
    for seconds, age in ((600, "10 min"), (5 * 3_600, "5 h")):
        heard(workspace, seconds)
        assert status_of(workspace, monitor).verdict.lead == (f"No row has come for {age}.",)


def test_a_recovered_source_is_in_control_with_its_events_still_to_acknowledge(workspace, rng):
    monitor = running(workspace, rng, "Kiln")
    for kind in 5 * ("silent", "failure"):
        source_event(workspace, monitor, kind, "It was away.", still_open=False)
    verdict = status_of(workspace, monitor).verdict
    assert (verdict.state, verdict.headline, verdict.lead) == ("in control", "In control", ())
    assert "10 events to acknowledge" in verdict.detail


@pytest.mark.parametrize(("kind", "count"), [("lost", 12), ("reset", None), ("failure", 1)])
def test_rows_that_may_be_missing_stay_in_the_verdict_until_acknowledged(
    workspace, rng, kind, count
):
    monitor = running(workspace, rng, "Kiln")
    event = source_event(workspace, monitor, kind, "Some went.", still_open=False, count=count)
    verdict = status_of(workspace, monitor).verdict
    assert verdict.state == "needs attention" and "Some went." in verdict.lead[0]
    workspace.events.acknowledge([event])
    assert status_of(workspace, monitor).verdict.headline == "In control"


def test_three_problems_of_a_source_are_told_and_the_rest_counted(workspace, rng):
    monitor = running(workspace, rng, "Kiln")
    for number, kind in enumerate(2 * ("lost", "failure")):
        source_event(workspace, monitor, kind, f"File {number}.", count=1)
    source_event(workspace, monitor, "failure", "The folder is gone.")
    verdict = status_of(workspace, monitor).verdict
    assert verdict.headline == "The source fails since 2026-01-02 12:00"
    told = "The folder is gone.", "File 0.", "File 1.", "Its source has 2 more problems."
    assert verdict.lead == told
