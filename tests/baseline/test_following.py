"""A baseline that follows a plant which never settles."""

from datetime import timedelta

import numpy as np
import polars as pl
import pytest
from batches import assert_same_in_batches
from hypothesis import given, settings
from hypothesis import strategies as st

import engine
from benchmarks import plants, seasons, simulated

REFERENCE, NOISE = 3_000, 0.3


@pytest.fixture(scope="module")
def plant():
    rows = simulated.seasons(np.random.default_rng(3), 45)
    return engine.fit(rows[:REFERENCE], events_per_week=0.1), rows[REFERENCE:]


def added(rows, station, first, change):
    """From the row `first`, counted from 1."""
    values = rows[station].to_numpy().copy()
    values[first - 1 : first - 1 + len(change)] += change[: len(values) - first + 1]
    return rows.with_columns(pl.Series(station, values, nan_to_null=True))


def test_it_is_chosen_for_seasons_and_not_for_a_steady_plant_with_a_fault(plant, rng):
    assert plant[0].follows and "follows the plant" in plant[0].nature()
    x = simulated.rows(rng, 4_000, 6, 0.95, tails=5)
    x[2_500:, 2] += 8
    study = engine.study(x)
    assert not study.baseline.follows and study.scores["out_of_control"][2_500:].mean() > 0.95
    assert engine.fit(x[:2_000], follow=True).follows
    assert not engine.fit(plant[1], follow=False).follows


@pytest.mark.parametrize(("days", "per_day"), [(14, 24), (7, 96)])
def test_a_short_reference_follows_if_it_shows_a_daily_cycle(rng, days, per_day):
    rows = simulated.seasons(rng, 365, per_day)
    baseline = engine.fit(rows[: days * per_day])
    assert baseline.follows and baseline.score(rows)["out_of_control"].mean() < 0.01
    for phi in (0.5, 0.95, 0.995):
        steady = simulated.timed(simulated.rows(rng, days * per_day, 6, phi), timedelta(hours=1))
        assert not engine.fit(steady).follows


def test_a_bias_is_red_where_it_starts_and_one_open_event_with_its_size(plant):
    baseline, rows = plant
    faulty = added(rows, "x5", 1_000, np.full(len(rows), 4.0))
    red = baseline.score(faulty)["out_of_control"]
    [event] = plants.findings(baseline.events(faulty)).filter("notable").to_dicts()
    assert red[999] and red[1_010:].mean() < 0.01
    assert (event["suspects"], event["start_row"], event["open"]) == (["x5"], 1_000, True)
    assert event["offset"] == pytest.approx(4.0, abs=0.4)
    assert event["expected"] == pytest.approx(rows["x5"][999], abs=4 * NOISE)
    error = (baseline.expected(faulty)["x5"] - rows["x5"])[1_000:]
    assert error.abs().mean() < 1.5 * NOISE
    assert baseline.explain(faulty, 1_000).suspects == ["x5"]


@pytest.mark.parametrize("length", [1, 3, 40, 600])
def test_a_fault_that_ends_is_one_event_and_its_return_is_not_red(plant, length):
    baseline, rows = plant
    faulty = added(rows, "x3", 1_500, np.full(length, 8.0))
    [event] = plants.findings(baseline.events(faulty)).filter("notable").to_dicts()
    assert (event["start_row"], event["end_row"], event["open"]) == (1_500, 1_499 + length, False)
    assert not baseline.score(faulty)["out_of_control"][1_499 + length : 1_700 + length].any()


def test_later_faults_get_their_own_events_also_in_the_station_that_is_off(plant):
    baseline, rows = plant
    faulty = added(rows, "x5", 500, np.full(len(rows), 4.0))
    faulty = added(added(faulty, "x7", 1_200, np.full(50, -5.0)), "x5", 2_000, np.array([30.0]))
    events = plants.findings(baseline.events(faulty)).filter("notable")
    found = events.select("start_row", pl.col("suspects").list.first()).rows()
    assert found == [(500, "x5"), (1_200, "x7"), (2_000, "x5")]


def test_a_new_operating_point_with_the_relations_intact_is_no_fault(plant):
    baseline, rows = plant
    extra = 60 * np.clip((np.arange(len(rows)) - 1_000) / 1_000, 0, 1)
    for station, gain in zip(baseline.stations, [0, 1, 0.1, 0.3, 0.6, 0.2, 0.5, 0.9], strict=True):
        rows = added(rows, station, 1, gain * extra)
    study = engine.Study(baseline, engine.read(rows))
    assert study.events.filter(kind="conditions")["status"].unique().to_list() == ["No fault"]
    assert not study.events["notable"].any() and study.verdict.state == "in control"


def test_an_absurd_reading_is_quoted_as_it_is(plant):
    baseline, rows = plant
    event = baseline.events(added(rows, "x5", 1_000, np.array([1e30]))).filter("notable")
    assert event["start_row", "end_row", "reading"].rows() == [(1_000, 1_000, 1e30)]
    assert event["expected"][0] == pytest.approx(rows["x5"][999], abs=4 * NOISE)


def test_a_station_that_starts_late_is_watched_from_then_on(plant):
    rows = simulated.seasons(np.random.default_rng(4), 45)
    rows = added(added(rows, "x6", 1, np.full(3_000, np.nan)), "x6", 6_000, np.array([10.0]))
    events = plants.findings(engine.study(rows).all_events()).filter(start_row=6_000)
    assert events["suspects"].to_list() == [["x6"]]


@settings(max_examples=5)
@given(cuts=st.sets(st.integers(1, 1_499), min_size=1, max_size=15), seed=st.integers(0, 99))
def test_batches_and_saved_states_never_change_a_result(plant, cuts, seed):
    baseline, rng, rows = plant[0].with_alpha(0.01), np.random.default_rng(seed), plant[1][:1_500]
    for station in rng.choice(baseline.stations, 6).tolist():
        change = rng.choice([np.nan, 5, -2, 40]) * np.ones(rng.choice([1, 20, 400]))
        rows = added(rows, station, int(rng.integers(1, 1_400)), change)
    rows = rows.with_columns(
        x2=pl.when(pl.int_range(pl.len()).is_between(700, 760)).then(60.0).otherwise("x2")
    )
    rows = rows.filter(~pl.int_range(pl.len()).is_between(900, 950))
    assert_same_in_batches(baseline, rows, cuts)


def test_scores_alone_can_be_streamed(plant):
    baseline, rows = plant
    first = baseline.step(baseline.start(), rows[:700])
    later = baseline.step(first.scoring_state, rows[700:])
    assert pl.concat([first.scores, later.scores]).equals(baseline.score(rows))


def test_the_baseline_for_later_rows_has_learnt_the_whole_study():
    rows = simulated.seasons(np.random.default_rng(5), 200, 48)
    study = engine.study(rows, follow=True)
    later = engine.load(study.latest_baseline.to_json())
    assert later.center[0] == pytest.approx(rows["x1"].mean(), abs=2.5)
    assert study.baseline.center[0] < later.center[0] - 5


def test_a_year_of_seasons_through_a_monitor():
    false, stays_open = seasons.year(0, days_at_once=28)
    assert false <= 2 and stays_open


@pytest.mark.parametrize(
    ("choices", "told"),
    [
        ({"method": "classical"}, "use 'auto'"),
        ({"checks": ["mewma"]}, "need a fixed baseline"),
        ({"rows": (1, 100)}, "at least 200 rows"),
    ],
)
def test_choices_that_cannot_follow_say_so(plant, choices, told):
    with pytest.raises(engine.StationwatchError, match=told):
        engine.fit(plant[1], follow=True, **choices)


def test_the_weather_station_leads_with_its_real_happenings(shared):
    study = engine.study(shared / "messy/toa5_weather_station.txt")
    assert study.scores["out_of_control"].mean() < 0.015
    assert {"Pitch", "SR_U", "Heading"} <= set(study.events["suspects"][0])
    assert study.events["kind", "start_row"].row(0) == ("alarm", 3_140)
    assert not any("Rain" in name for names in study.events["suspects"][:3] for name in names)


def test_air_handler(shared):
    found, false = plants.air_handler(shared / "plants/air_handler.csv")
    assert found >= 0.6 and false <= 0.03
