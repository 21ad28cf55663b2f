"""What 0.1.0 stored opens whole and scores as it did, and the examples of its docs still run."""

import json
import shutil
from pathlib import Path

import polars as pl
import pytest
from examples import run_examples
from numpy.testing import assert_allclose
from pin import BASELINES, CLASSIFIERS, CUT, EXPLAINED, REFERENCE
from polars.testing import assert_frame_equal

import engine
from engine import live
from engine.live.watcher import Watcher

PINNED = Path(__file__).parent / "0.1.0"
SENTENCES = json.loads((PINNED / "sentences.json").read_text("utf-8"))
IN_ORDER = ["start_row", "kind", "end_row", "summary"]


def pinned(name):
    """The baseline, its readings, and the scores and events that 0.1.0 gave."""
    return (
        engine.load(PINNED / f"{name}.baseline.json"),
        engine.read(PINNED / f"{BASELINES[name][0]}.csv"),
        pl.read_parquet(PINNED / f"{name}.scores.parquet"),
        pl.read_parquet(PINNED / f"{name}.events.parquet"),
    )


def assert_alike(ours, theirs):
    assert_frame_equal(ours, theirs, rel_tol=1e-6, abs_tol=1e-9)


@pytest.mark.parametrize("name", BASELINES)
def test_a_baseline_scores_and_explains_as_it_did(name):
    old, table, scores, events = pinned(name)
    for baseline in (old, engine.load(old.to_json())):
        assert_alike(baseline.score(table), scores)
        assert_alike(baseline.events(table), events)
        assert baseline.explain(table, EXPLAINED).summary == SENTENCES[name]["explain"]
        assert sorted(baseline.describe()) == sorted(SENTENCES[name]["describe"])
        assert baseline.notes == SENTENCES[name]["notes"]


@pytest.mark.parametrize("name", BASELINES)
def test_a_state_goes_on_where_it_stopped(name):
    baseline, table, scores, events = pinned(name)
    step = baseline.step(engine.State.load(PINNED / f"{name}.state.json"), table[CUT:], last=True)
    assert_alike(step.scores, scores.tail(step.scores.height))
    ended_before = baseline.step(baseline.start(), table[:CUT]).events
    assert_alike(pl.concat([ended_before, step.events]).sort(IN_ORDER), events)
    assert (step.events["start_row"] < CUT).any()


@pytest.mark.parametrize("name", sorted(set(BASELINES) - {"out_of_service"}))
def test_the_choices_behind_a_baseline_are_recovered(name):
    old, table, _, _ = pinned(name)
    asked = engine.fit(table, alpha=0.005, rows=(1, REFERENCE), **BASELINES[name][1])
    again = engine.fit(table, spec=old.spec)
    assert_alike(again.score(table), asked.score(table))
    assert_alike(again.events(table), asked.events(table))


@pytest.mark.parametrize("name", ["classical", "pca", "auto_wandering_and_relations"])
def test_the_limits_that_a_file_holds_are_those_of_its_alpha(name):
    baseline, table, scores, _ = pinned(name)
    assert_alike(baseline.with_alpha(0.1).with_alpha(0.005).score(table), scores)


def test_reading_options_that_were_left_out_are_taken_as_not_chosen():
    """0.1.0 wrote none for a file of several tables side by side."""
    saved, (_, table, scores, _) = (PINNED / "pca.baseline.json").read_bytes(), pinned("pca")
    file = json.loads(saved)
    file["content"]["layout"]["options"] = {}
    assert_alike(engine.load(json.dumps(file).encode()).score(table), scores)


@pytest.mark.parametrize("method", CLASSIFIERS)
def test_a_classifier_labels_as_it_did(method):
    old = engine.load_classifier(PINNED / f"{method}.classifier.json")
    for classifier in (old, engine.load_classifier(old.to_json())):
        labels = classifier.predict(PINNED / "lagged.csv")
        assert_alike(labels, pl.read_parquet(PINNED / f"{method}.labels.parquet"))


@pytest.fixture
def workspace(tmp_path, monkeypatch):
    shutil.copy(PINNED / "workspace.sqlite", tmp_path)
    shutil.copy(PINNED / "lagged.csv", tmp_path / "feed.csv")
    monkeypatch.chdir(tmp_path)
    return engine.Workspace(tmp_path)


def test_a_workspace_keeps_its_history_and_what_people_did(workspace):
    def without_clock(frame):
        """The moments of actions are shown in this computer's zone."""
        moments = pl.selectors.matches("^(at|raised_at|acknowledged_at|shelved_until)$")
        return frame.with_columns(moments.is_not_null())

    monitor = workspace.monitors.get("Line 1")
    for name, ours in (
        ("events", workspace.events.table()),
        ("journal", workspace.events.journal(monitor)),
        ("scores", workspace.history.scores(monitor)),
    ):
        theirs = pl.read_parquet(PINNED / f"workspace.{name}.parquet")
        assert_frame_equal(without_clock(ours), without_clock(theirs))
    assert len(workspace.outbox.unsent("shift", 99)) == workspace.events.table().height
    assert "loose probe" in engine.load_classifier(workspace.monitors.classifier(monitor)).classes


def test_a_stored_alarm_is_pictured_against_what_its_sentence_quotes(workspace):
    event = workspace.events.table().row(by_predicate=pl.col("start_row") == EXPLAINED, named=True)
    assert "its last readings and the other stations imply 51.24" in event["summary"]
    diagnosis = live.explain_event(workspace, event["id"])[1]
    assert_allclose(diagnosis.stations["expected"][0], 51.24, atol=0.005)


def test_a_monitor_reads_on_and_its_open_events_go_on(workspace):
    _, _, scores, events = pinned("auto_wandering_and_relations")
    was_open, watcher = workspace.events.table(state="Open")["id"], Watcher(workspace, 1)
    while watcher.turn():
        pass
    watcher.close()
    stored = workspace.events.table(kinds=events["kind"].unique().to_list())
    assert_alike(workspace.history.scores(workspace.monitors.get("Line 1"))[:, :7], scores[:, :7])
    assert_alike(stored[events.columns].sort(IN_ORDER), events)
    assert (stored.filter(pl.col("id").is_in(was_open.implode()))["end_row"] > CUT).any()


@pytest.mark.parametrize("page", sorted(PINNED.glob("examples/*")), ids=lambda page: page.stem)
def test_the_examples_of_its_docs_run(page, tmp_path):
    run_examples(page, tmp_path)
