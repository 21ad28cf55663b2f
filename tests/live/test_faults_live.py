"""One fault is one event and one message in a monitor too, and a study agrees with it."""

import numpy as np
import pytest
from polars.testing import assert_frame_equal
from services import eventually

import engine
from benchmarks import simulated
from engine import live


class Feed:
    """A monitor with a webhook, whose file gets the rows that a test hands over."""

    def __init__(self, plant, receiver):
        x = 100 + simulated.rows(np.random.default_rng(3), 5_000, 5, 0.7)
        self.plant, self.receiver, self.x, self.fed = plant, receiver, x[3_000:].round(3), 0
        self.path = plant.folder / "feed.csv"
        plant.add("file", self.path, reference=simulated.timed(x[:3_000]), channels=("hook",))
        self.path.write_text(plant.header)

    def up_to(self, row, batch=7):
        lines = simulated.timed(self.x).write_csv(include_header=False).splitlines(True)
        for start in range(self.fed, row, batch):
            self.plant.append(self.path, "".join(lines[start : min(row, start + batch)]))
            self.plant.rows()
        self.fed = row
        return self.plant.events().reverse()

    def messages(self):
        eventually(lambda: self.plant.rows() and not self.plant.workspace.outbox.channels())
        return [hook["message"] for hook in self.receiver.received]


@pytest.fixture
def feed(plant, receiver):
    return Feed(plant, receiver)


def test_thirty_bad_rows_are_one_event_and_one_message_that_the_page_bears_out(feed):
    feed.x[100:130, 2] += 8
    [event], [message] = feed.up_to(250).to_dicts(), feed.messages()
    assert (event["suspects"], event["start_row"], event["end_row"]) == (["x3"], 101, 130)
    assert event["offset"] == pytest.approx(8, abs=0.8) and not event["open"]
    raised_on = event["summary"].partition(" It read about")[0]
    assert f"read {feed.x[100, 2]:.1f}" in raised_on and raised_on in message
    # The evidence is the event's own, whatever becomes of the readings.
    workspace = feed.plant.workspace
    workspace.database.rows("UPDATE readings SET numbers = zeroblob(length(numbers))")
    shown = live.explain_event(workspace, event["id"])[1].stations.row(0, named=True)
    assert all(shown[name] == event[name] for name in ("reading", "expected", "low", "high"))


def test_a_shelf_stays_with_its_station_and_a_second_fault_is_sent(feed):
    feed.x[50:400, 1] += 7
    feed.x[200, 4] += 40
    feed.x[700:710, 1] -= 9
    feed.x[800, 4] += 40
    workspace = feed.plant.workspace
    workspace.events.shelve(feed.up_to(100)["id"][0], 8)
    assert len(feed.messages()) == 1
    feed.plant.restart()
    events = feed.up_to(900, batch=50)
    assert events["suspects", "start_row"].rows() == [
        (["x2"], 51),
        (["x5"], 201),
        (["x2"], 701),
        (["x5"], 801),
    ]
    assert events["shelved_until"].is_not_null().to_list() == [True, False, True, False]
    sent = [text.partition(". Station ")[2][:4] for text in feed.messages()]
    assert sent == ["'x2'", "'x5'", "'x5'"]


def test_a_fault_that_comes_back_reopens_its_event_without_a_message(feed):
    feed.x[100:105, 0] += 9
    feed.x[140:145, 0] += 9
    assert feed.up_to(130)["open"].to_list() == [False]
    assert feed.up_to(143)["open", "occurrences"].rows() == [(True, 2)]
    assert len(feed.messages()) == 1


@pytest.mark.parametrize("bias", [0.0, 0.9, 6.0])
def test_a_study_and_a_monitor_give_the_same_events_and_verdict(plant, rng, bias):
    x = simulated.rows(rng, 4_000, 6, 0.3)
    x[2_800:, 3] += bias
    x[2_300, 0] += 3 * bias
    frame = simulated.timed(x.round(3)).with_columns(x6=None)
    frame = frame.with_columns(x6=frame["x6"].cast(float).scatter(3_900, 1.0))
    study = engine.study(frame, rows=(1, 2_000))
    monitor = plant.workspace.monitors.add("line", study.baseline, engine.Settings(None))
    for start in range(0, 4_000, 333):
        live.add_readings(plant.workspace, monitor, study.table[start : start + 333])
    stored, events = plant.workspace.events.table([monitor]), study.all_events()
    assert_frame_equal(stored[events.columns].sort("start_row"), events)
    theirs, ours = live.statuses(plant.workspace)[0].verdict, study.verdict
    assert (theirs.state, theirs.headline, theirs.lead) == (ours.state, ours.headline, ours.lead)
    assert theirs.detail.startswith(ours.detail) and "'x6'" in ours.detail
    assert ours.state == {0: "in control", 0.9: "needs attention", 6: "out of control"}[bias]
