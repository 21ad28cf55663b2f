"""What 0.1.0 stored opens whole and judges as it did, and the examples of its docs still run."""

import json
import shutil
from pathlib import Path

import polars as pl
import pytest
from examples import run_examples
from numpy.testing import assert_allclose
from pin import BASELINES, CLASSIFIERS, CUT, EXPLAINED, REFERENCE, STEADY
from polars.testing import assert_frame_equal

import engine
from engine import live
from engine.live.watcher import Watcher

PINNED = Path(__file__).parent / "0.1.0"
SENTENCES = json.loads((PINNED / "sentences.json").read_text("utf-8"))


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


def assert_scored_as_before(ours, theirs):
    """But for the forecast, which no longer carries a fault into the rows after it."""
    if "sudden" not in ours:
        assert_alike(ours, theirs)
        return
    assert_alike(ours["row", "t2", "limit"], theirs["row", "t2", "limit"])
    after_fault = theirs["out_of_control"].fill_null(False).cum_sum().shift(fill_value=0) > 0
    assert_alike(ours.filter(~after_fault), theirs.filter(~after_fault))
    assert not (ours["out_of_control"] & ~theirs["out_of_control"]).any()


@pytest.mark.parametrize("name", BASELINES)
def test_a_baseline_scores_and_explains_as_it_did(name):
    old, table, scores, events = pinned(name)
    for baseline in (old, engine.load(old.to_json())):
        assert_scored_as_before(baseline.score(table), scores)
        ours = baseline.events(table)
        assert ours.select(events.columns).schema == events.schema
        for _, first, *_ in events.filter(pl.col("peak_severity") > 3, kind="alarm").rows():
            assert ours.filter(pl.lit(first).is_between("start_row", "end_row")).height
        assert baseline.explain(table, EXPLAINED).summary == SENTENCES[name]["explain"]
        assert sorted(baseline.describe()) == sorted(SENTENCES[name]["describe"])
        assert baseline.notes == SENTENCES[name]["notes"]


@pytest.mark.parametrize("name", BASELINES)
def test_a_state_goes_on_where_it_stopped(name):
    baseline, table, scores, _ = pinned(name)
    state = engine.State.load(engine.State.load(PINNED / f"{name}.state.json").to_json())
    step = baseline.step(state, table[CUT:], last=True)
    assert_scored_as_before(step.scores, scores.tail(step.scores.height))
    of_bias = step.events.filter(pl.col("suspects").list.contains(STEADY[1]))
    [(first, last)] = of_bias.filter(pl.col("start_row") < CUT)["start_row", "end_row"].rows()
    assert first <= 398 and last >= (CUT if name == "modes" else 450)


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
    assert_scored_as_before(baseline.with_alpha(0.1).with_alpha(0.005).score(table), scores)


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
        assert_frame_equal(without_clock(ours[theirs.columns]), without_clock(theirs))
    assert len(workspace.outbox.unsent("shift")) == workspace.events.table().height
    assert "loose probe" in engine.load_classifier(workspace.monitors.classifier(monitor)).classes


def test_a_stored_alarm_is_pictured_against_what_its_sentence_quotes(workspace):
    event = workspace.events.table().row(by_predicate=pl.col("start_row") == EXPLAINED, named=True)
    assert "its last readings and the other stations imply 51.24" in event["summary"]
    diagnosis = live.explain_event(workspace, event["id"])[1]
    assert_allclose(diagnosis.stations["expected"][0], 51.24, atol=0.005)


def test_a_monitor_reads_on_and_its_open_events_go_on_as_one(workspace):
    baseline, table, *_ = pinned("auto_wandering_and_relations")
    before, watcher = workspace.events.table(), Watcher(workspace, 1)
    while watcher.turn():
        pass
    watcher.close()
    stored, monitor = workspace.events.table(), workspace.monitors.get("Line 1")
    assert_alike(workspace.history.scores(monitor)[CUT:, :7], baseline.score(table)[CUT:, :7])
    [going_on] = stored.filter(pl.col("start_row") < CUT, pl.col("end_row") > CUT).to_dicts()
    assert going_on["id"] in before.filter("open")["id"] and going_on["end_row"] == 450
    assert going_on["suspects"][0] == STEADY[1] and going_on["kinds"] == ["alarm", "drift"]
    kept = ["id", "cause", "acknowledged_by"]
    assert stored.tail(before.height)[kept].equals(before[kept])


def test_a_shelf_is_kept_for_its_station(workspace):
    """Its end may have passed when this runs, so the table is asked."""
    [shelved] = workspace.events.table().drop_nulls("shelved_until").to_dicts()
    rows = workspace.database.rows("SELECT kind, station, until FROM shelves")
    assert [tuple(row)[:2] for row in rows] == [("alarm", *shelved["suspects"])]
    assert rows[0]["until"] == pytest.approx(shelved["shelved_until"].timestamp(), abs=1)


@pytest.mark.parametrize("page", sorted(PINNED.glob("examples/*")), ids=lambda page: page.stem)
def test_the_examples_of_its_docs_run(page, tmp_path):
    run_examples(page, tmp_path)
