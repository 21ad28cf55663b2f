"""One fault is one event, and what the event says is true."""

import re
from functools import cache
from itertools import pairwise

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import engine
from benchmarks import events as benchmark
from benchmarks import planted, simulated
from engine.detect.event_table import in_order

P = 6


@cache
def plant(phi=0.7, **choices):
    """A baseline, and healthy rows in which it raises nothing."""
    x = simulated.rows(np.random.default_rng(3), 4_000, P, phi)
    baseline = engine.fit(x[:3_000], alpha=1e-5, **choices)
    assert baseline.events(x[3_000:]).is_empty()
    return baseline, x[3_000:]


def events_of(*changes, phi=0.7, **choices):
    """Each change is a station, the first and last row, and what is added."""
    baseline, x = plant(phi, **choices)
    x = x.copy()
    for station, first, last, by in changes:
        x[first - 1 : last, station - 1] += by
    return baseline.events(x)


def spans(events):
    return events["suspects", "start_row", "end_row"].rows()


@st.composite
def faults(draw):
    """One to three in different stations. They may overlap, but start 25 rows or more apart."""
    stations = draw(st.lists(st.integers(0, P - 1), min_size=1, max_size=3, unique=True))
    start, found = 50, []
    for station in stations:
        start += draw(st.integers(25, 150))
        kind, length = draw(st.sampled_from(planted.KINDS)), draw(st.integers(45, 300))
        size = draw(st.sampled_from([-1, 1])) * draw(st.floats(8, 40))
        found.append(planted.Fault(kind, station, start, length, size))
    return found


@pytest.mark.parametrize("phi", [0.0, 0.7])
def test_planted_faults_are_nearly_all_one_true_event(rng, phi):
    """Noise misdates or joins about one set of faults in a hundred."""
    (baseline, healthy), wrong = plant(phi), []
    for run in range(45):
        faults = planted.drawn(rng, P, run % 3 + 1)
        x, ends = planted.planted(rng, healthy, faults)
        wrong.append(planted.misses(baseline.events(x), faults, ends, x, healthy))
    assert sum(map(bool, wrong)) <= 2, wrong


@settings(max_examples=10)
@given(faults=faults(), cuts=st.sets(st.integers(1, 999), min_size=1, max_size=30))
def test_batches_and_saved_states_never_change_those_events(faults, cuts):
    baseline, healthy = plant()
    x, _ = planted.planted(np.random.default_rng(0), healthy, faults)
    state, found = baseline.start(), []
    for batch in [*(x[a:b] for a, b in pairwise([0, *sorted(cuts), len(x)])), None]:
        step = baseline.step(state, batch)
        state, found = engine.State.load(step.state.to_json()), [*found, step.events]
    assert in_order(pl.concat(found)).equals(baseline.events(x))


@pytest.mark.parametrize("size", [2.0, 3.0, 6.0, -6.0])
def test_a_bias_that_ended_has_its_true_size(size):
    [event] = events_of((3, 301, 500, size), phi=0.0).to_dicts()
    assert event["suspects"] == ["x3"] and event["offset"] == pytest.approx(size, abs=0.15)
    assert (event["start_row"], event["end_row"]) == pytest.approx((301, 500), abs=2)


@pytest.mark.parametrize("phi", [0.5, 0.9, 0.995])
@pytest.mark.parametrize("rows", [1, 2, 5])
def test_the_rows_after_a_spike_are_in_control(phi, rows):
    baseline, x = plant(phi)
    x = x.copy()
    x[300 : 300 + rows, 1] += 12
    red = baseline.score(x)["out_of_control"].arg_true().to_list()
    assert red[0] == 300 and red[-1] < 300 + rows
    assert spans(baseline.events(x)) == [(["x2"], 301, 300 + rows)]
    assert baseline.explain(x, 301 + rows).suspects == []


def test_stations_that_fail_together_share_an_event():
    [event] = events_of((2, 301, 340, 9), (5, 301, 340, -12)).to_dicts()
    assert (sorted(event["suspects"]), event["start_row"], event["end_row"]) == (
        ["x2", "x5"],
        301,
        340,
    )
    assert event["offset"] == pytest.approx({"x2": 9, "x5": -12}[event["suspects"][0]], abs=1)


def test_a_fault_that_comes_and_goes_is_counted_and_one_much_later_is_new():
    bursts = [(4, first, first + 4, 10) for first in (101, 141, 191, 221, 701)]
    first, later = events_of(*bursts).to_dicts()
    assert (first["start_row"], first["end_row"], first["occurrences"]) == (101, 225, 4)
    assert first["count"] == 20 and first["offset"] == pytest.approx(10, abs=0.6)
    assert "came 4 times" in first["summary"] and later["start_row"] == 701


def test_a_bias_to_the_other_side_is_another_fault():
    events = events_of((4, 101, 160, 9), (4, 191, 250, -9))
    assert spans(events) == [(["x4"], 101, 160), (["x4"], 191, 250)]


def test_a_station_that_stays_silent_does_not_hide_the_next_dropout_of_another():
    events = events_of((1, 101, 1_000, np.nan), (2, 101, 120, np.nan), (2, 601, 620, np.nan))
    assert spans(events) == [(["x1", "x2"], 101, 1_000), (["x2"], 601, 620)]


def test_a_link_that_keeps_dropping_is_one_event():
    [event] = events_of(*((4, first, first + 9, np.nan) for first in (101, 131, 161))).to_dicts()
    assert (event["kind"], event["occurrences"], event["count"]) == ("dropout", 3, 30)


@pytest.mark.parametrize("moved_before", [False, True])
def test_a_valve_that_creeps_by_one_digit_is_one_event(rng, moved_before):
    x, row = simulated.rows(rng, 6_000, 4), np.arange(6_000)
    valve = 50 + 0.1 * moved_before * (row % 1_000 > 990)
    creep = np.clip((row - 3_500) / 600, 0, None) + 0.15 * rng.standard_normal(6_000) * (
        row > 3_500
    )
    x = np.column_stack([x, valve + 0.1 * np.round(np.maximum(creep, 0))])
    events = engine.fit(x[:3_000], alpha=1e-5).events(x[3_000:]).filter("notable")
    # Where it had moved by a digit before, a second digit in one of those moves is a finding too.
    *earlier, event = events.filter(pl.col("suspects").list.first() == "x5").to_dicts()
    assert (
        len(earlier) <= moved_before
        and event["open"]
        and event["count"] > 1
        and 0.1 < event["offset"] < 0.4
    )


@pytest.mark.parametrize("choices", [{}, {"method": "classical"}, {"method": "pca"}])
def test_a_second_fault_is_its_own_event_and_is_judged_without_the_first(choices):
    events = events_of(
        (3, 201, 1_000, 30), (4, 501, 501, -40), (1, 701, 750, 9), phi=0.0, **choices
    )
    assert spans(events) == [(["x3"], 201, 1_000), (["x4"], 501, 501), (["x1"], 701, 750)]
    truth = plant(0.0, **choices)[1][500, 3]
    assert events["expected"][1] == pytest.approx(truth, abs=2)


def test_a_small_second_drift_is_seen_beside_a_large_one():
    events = events_of((3, 201, 1_000, 30), (4, 501, 1_000, 2), phi=0.0)
    assert events["suspects"].to_list() == [["x3"], ["x4"]]
    assert events["start_row"][1] == pytest.approx(501, abs=5)
    assert events["offset"].to_list() == pytest.approx([30, 2], abs=0.2)


def test_a_second_fault_in_the_same_station_is_its_own_event():
    events = events_of((3, 201, 1_000, 5), (3, 601, 602, -200))
    assert spans(events) == [(["x3"], 201, 1_000), (["x3"], 601, 602)]
    assert events["offset"].to_list() == pytest.approx([5, -200], rel=0.1)


@pytest.mark.parametrize("gradual", [False, True])
def test_a_large_fault_is_not_lost_in_a_small_old_bias(gradual):
    x = simulated.rows(np.random.default_rng(5), 7_000, P, 0.3, covariance=np.eye(P))
    baseline, x = engine.fit(x[:4_000], alpha=1e-5), x[4_000:]
    x[100:, 2] += 1.0
    x[2_000:, 2] += np.minimum(np.arange(1_000) / 50, 8) if gradual else 4.5
    old, new = (events := baseline.events(x).filter("notable")).to_dicts()
    assert old["suspects"] == new["suspects"] == ["x3"] and old["open"] and new["open"]
    assert old["offset"] == pytest.approx(1.0, abs=0.3) and new["offset"] > 4
    assert 2_001 <= new["start_row"] <= (2_250 if gradual else 2_010)
    state = baseline.step(baseline.start(), x[:2_004]).state
    later = baseline.step(engine.State.load(state.to_json()), x[2_004:], last=True).events
    assert in_order(later).filter("notable").equals(events)


def test_a_station_that_leaps_and_sticks_is_one_event():
    baseline, x = plant()
    x = x.copy()
    x[300:400, 2] = 25.0
    [event] = baseline.events(x).to_dicts()
    assert (event["kind"], event["start_row"], event["end_row"]) == ("alarm", 301, 400)
    assert "flat" in event["kinds"] and "stayed at 25 " in event["summary"]


def test_a_change_of_the_whole_process_is_one_event():
    [event] = events_of(*((j, 301, 400, 15 * (-1) ** j) for j in range(1, P + 1))).to_dicts()
    assert (event["start_row"], event["end_row"], event["suspects"]) == (301, 400, [])
    assert "process-wide" in event["summary"]


def test_a_zero_in_the_oven_is_told_beside_its_drift(root):
    frame = engine.read(root / "data/simulated_oven.csv").to_frame()
    truth, frame[1_699, "Zone 2 (°C)"] = frame["Zone 2 (°C)"][1_699], 0.0
    study = engine.study(frame)
    drift, zero = study.all_events().filter("notable").to_dicts()
    assert (drift["suspects"], drift["start_row"]) == (["Zone 5 (°C)"], 1_351)
    assert (zero["suspects"], zero["end_row"], zero["reading"]) == (["Zone 2 (°C)"], 1_700, 0.0)
    assert zero["low"] < truth < zero["high"] and zero["summary"] in study.verdict.lead[1]
    assert study.explain_row(1_701).suspects == ["Zone 5 (°C)"]
    assert study.verdict.headline == f"Out of control since {drift['start_time']:%Y-%m-%d %H:%M}"


@pytest.mark.parametrize("name", ["tep/test_11.csv", "skab/valve1/1.csv", "plants/buoy.dat"])
def test_no_quoted_reading_of_a_real_file_is_inside_its_interval(shared, name):
    study, quoted = engine.study(shared / name), 0
    for position, event in enumerate(study.events.to_dicts()):
        for numbers in re.findall(
            r"read (-?[\d.]+)[^;]*; [^(]*\((\S+) to (\S+)\)", event["summary"]
        ):
            reading, low, high = map(float, numbers)
            assert not low <= reading <= high
            quoted += 1
        if event["reading"] is not None:
            shown = study.explain_event(position).stations.row(0, named=True)
            assert (
                shown["reading"] == study.table.values[shown["station"]][event["summary_row"] - 1]
            )
            side = (event["reading"] - event["expected"]) * event["offset"]
            assert side > 0 or "scattered" in event["summary"]
            assert [shown[n] for n in ("low", "high")] == [event[n] for n in ("low", "high")]
    assert quoted


def test_a_tennessee_eastman_fault_gives_few_notable_events(shared):
    assert np.median(benchmark.tennessee(shared)) <= 3


def test_patterns_count_each_fault_once(rng):
    x = simulated.rows(rng, 12_000, 5, 0.5)
    for k, first in enumerate(range(4_000, 11_800, 300)):
        x[first : first + 30, k % 5] += 6
    events = engine.study(simulated.timed(x), rows=(1, 4_000)).all_events()
    assert engine.categories(events.filter("notable")).height == 26
