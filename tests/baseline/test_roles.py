"""Kinds of station, drivers, deadbands and limits per station, on a plant that holds still."""

from functools import cache

import numpy as np
import polars as pl
import pytest
from batches import assert_same_in_batches
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.signal import lfilter

import engine
from benchmarks import plants, simulated
from engine.figures.diagnosis import contribution_bars

N, HALF = 8_000, 4_000
ROW = np.arange(N)


def plant(rng, **more):
    return simulated.timed(simulated.rows(rng, N, 4, 0.5)).with_columns(
        pl.Series(name, values, nan_to_null=True) for name, values in more.items()
    )


def fitted(rows, **choices):
    return engine.load(engine.fit(rows[:HALF], alpha=1e-5, **choices).to_json())


def found(baseline, rows, station=None, change=0.0, first=1_001, length=60):
    """The notable findings in the later half, with a change in those rows of it."""
    rows = rows[HALF:]
    if station:
        inside = pl.int_range(1, pl.len() + 1).is_between(first, first + length - 1)
        rows = rows.with_columns(pl.col(station) + change * inside)
    return plants.findings(baseline.events(rows)).filter("notable")


def awkward(rng):
    level = rng.choice([10.0, 20, 40], N)[np.cumsum(rng.random(N) < 1 / 200)]
    return plant(
        rng,
        setpoint=level,
        heater=level + 0.2 * rng.standard_normal(N),
        vane=5 * simulated.rows(rng, N, 1, 0.8)[:, 0] % 360,
        made=(10 + rng.standard_normal(N)).reshape(-1, 500).cumsum(axis=1).ravel(),
        lab=np.where(ROW % 50 == 0, 5 + 0.1 * rng.standard_normal(N), np.nan),
        pump=(ROW // 300 % 2 == 0) * (50 + rng.standard_normal(N)),
        room=np.round(20 + 0.2 * simulated.rows(rng, N, 1, 0.9)[:, 0]),
    )


def test_kinds_are_inferred_and_a_healthy_plant_is_calm(rng):
    baseline = fitted(rows := awkward(rng))
    special = {name: kind for name, kind in baseline.kinds.items() if kind != "measured"}
    assert special == {"setpoint": "setting", "vane": "angle", "made": "total", "lab": "sample"}
    assert baseline.drivers == ["setpoint"] and not baseline.follows
    assert baseline.events(rows[HALF:]).filter("notable").is_empty()
    assert fitted(rows, kinds={"Setpoint": "measured"}).drivers == []


@pytest.mark.parametrize(
    ("station", "change"),
    [("x2", 8), ("heater", 3), ("vane", -60), ("lab", 2), ("pump", -25), ("room", 4)],
)
def test_each_kind_is_blamed_for_its_own_fault_in_its_own_units(rng, station, change):
    rows = awkward(rng)
    [event] = found(fitted(rows), rows, station, change, 851).to_dicts()
    assert (event["suspects"], event["start_row"]) == ([station], 851)
    assert event["offset"] == pytest.approx(change, rel=0.2)
    assert event["reading"] == rows[station][HALF + event["summary_row"] - 1] + change


def test_the_bars_say_why_a_suspect_that_is_judged_alone_has_none(rng):
    rows = awkward(rng)
    diagnosis = fitted(rows).explain(rows.with_columns(pl.col("lab") + 5), HALF + 1)
    [note] = contribution_bars(diagnosis).layout.annotations
    assert (diagnosis.suspects, note.y, note.text) == (["lab"], 0, "Judged outside T²")


def test_a_total_that_rises_too_fast_is_found_and_its_reset_is_not(rng):
    rows = awkward(rng)
    extra = 12.0 * np.clip(ROW - HALF - 1_100, 0, 30) * (ROW < HALF + 1_500)
    [event] = found(fitted(rows), rows.with_columns(pl.col("made") + extra)).to_dicts()
    assert (event["suspects"], event["start_row"], event["end_row"]) == (["made"], 1_102, 1_131)


def test_adjusted_stations_give_one_result_in_any_batches(rng):
    baseline = fitted(rows := awkward(rng), drivers=["x1"], deadband={"x3": 0.5})
    rows = rows[HALF:].with_columns(
        pl.col("heater", "x1") + 9 * (pl.int_range(pl.len()) // 50 == 9)
    )
    assert_same_in_batches(baseline, rows, [1, 2, 451, 452, 470, 500, 2_000])


@settings(max_examples=8)
@given(cuts=st.sets(st.integers(1, 399), min_size=1, max_size=25), seed=st.integers(0, 99))
def test_a_jumpy_driver_and_round_readings_give_one_result_in_any_batches(cuts, seed):
    (baseline, rows), rng = driven_by_weather(), np.random.default_rng(seed)
    jumps = np.cumsum(rng.choice([0, 9, -9], 400, p=[0.96, 0.02, 0.02]))
    rows = rows.with_columns(pl.col("x1") + jumps, pl.col("x3").round(0))
    assert_same_in_batches(baseline, rows, cuts)


@cache
def driven_by_weather():
    rows = simulated.seasons(np.random.default_rng(1), 32)
    return fitted(rows, drivers=["x1", "x2"], follow=False), rows[HALF : HALF + 400]


def test_a_new_setpoint_is_new_conditions_and_no_fault(rng):
    rows = awkward(rng).with_columns(pl.col("setpoint", "heater") + 35.0 * (ROW >= 6_000))
    events = fitted(rows).events(rows[HALF:])
    assert events.filter(kind="conditions")["suspects"][0].to_list() == ["setpoint"]
    assert not events["notable"].any()


@pytest.mark.parametrize(
    "response", [([0, 1], [1]), ([0.1], [1, -0.9]), ([0, 0, 0.05], [1, -1.7, 0.75])]
)
def test_a_station_may_take_its_time_to_reach_a_new_setpoint(rng, response):
    """It is a row late, lags, or overshoots."""
    setpoint = np.array([60.0, 80, 70])[ROW // 700 % 3]
    oven = 70 + lfilter(*response, setpoint - 70) + 0.2 * rng.standard_normal(N)
    baseline = fitted(rows := plant(rng, setpoint=setpoint, oven=oven))
    [event] = found(baseline, rows, "oven", 3, 1_301).to_dicts()
    assert (event["kind"], event["suspects"], event["start_row"]) == ("alarm", ["oven"], 1_301)
    assert_same_in_batches(baseline, rows[HALF:].with_columns(pl.col("x1") + 9), [1, 200, 203])


def pumped(rng, **more):
    on = 1.0 * (ROW // 300 % 2 == 0)
    flow = on * (40 + rng.standard_normal(N)) + 0.05 * rng.standard_normal(N)
    return plant(rng, pump=on, flow=flow, **more)


@pytest.mark.parametrize("follow", [False, True])
def test_a_flow_that_stops_while_its_motor_runs_is_a_fault(rng, follow):
    rows = pumped(rng).with_columns(amps=pl.col("pump") * rng.normal(12, 0.3, N))
    baseline, stopped = fitted(rows, follow=follow), pl.int_range(N).is_between(4_850, 4_900)
    assert found(baseline, rows).is_empty()
    events = found(baseline, rows.with_columns(pl.col("flow") * (1 - 0.999 * stopped)))
    assert events["suspects", "start_row"].rows() == [(["flow"], 851)]


def test_a_label_with_a_role_is_a_station(rng):
    rows = pumped(rng, kwh=np.cumsum(10 + rng.standard_normal(N)))
    assert not {"pump", "kwh"} & set(engine.read(rows).stations)
    baseline = fitted(rows, drivers=["Pump"], kinds={"kwh": "total"})
    assert (baseline.kinds["pump"], baseline.kinds["kwh"]) == ("setting", "total")
    assert found(baseline, rows, "flow", -40, 851)["suspects"].to_list() == [["flow"]]
    assert "pump" in engine.study(rows, drivers=["pump"]).baseline.drivers


def test_a_baseline_that_follows_watches_a_sample_with_few_readings(rng):
    rows = plant(rng, lab=np.where(ROW % 50 == 0, rng.normal(5, 0.1, N), np.nan))
    events = found(fitted(rows, follow=True), rows, "lab", 2, length=300)
    assert events["suspects", "start_row"].rows() == [(["lab"], 1_001)]


def turbine(rng):
    wind = 8 + 3.5 * simulated.rows(rng, N, 1, 0.98)[:, 0]
    truth = 2_000 * np.clip((wind - 3) / 9, 0, 1) ** 3
    power = np.clip(truth * (1 + 0.03 * rng.standard_normal(N)), 0, None)
    stopped = (ROW % 400 < 12) & (wind > 7)
    return plant(rng, wind=wind, power=power * ~stopped), truth, stopped


@pytest.mark.parametrize("follow", [False, True])
def test_a_curve_finds_stops_that_recur_in_its_reference(rng, follow):
    rows, truth, stopped = turbine(rng)
    baseline = fitted(rows, drivers=["wind"], follow=follow)
    seen, expected = plants.noticed(baseline, rows), baseline.expected(rows)["power"].to_numpy()
    assert seen[stopped].mean() > 0.9 and seen[~stopped].mean() < 0.03
    assert expected.min() >= 0 and np.abs(expected - truth)[stopped].mean() < 0.08 * 2_000
    assert ["wind"] not in plants.findings(baseline.events(rows))["suspects"].to_list()


@pytest.mark.parametrize("follow", [False, True])
def test_a_drivers_own_jump_and_freeze_are_reported(rng, follow):
    rows = turbine(rng)[0].with_columns(pl.col("power") + 0.0)
    baseline = fitted(rows, drivers=["wind"], follow=follow)
    [jump] = found(baseline, rows, "wind", 15, 1_050, 1).filter(start_row=1_050).to_dicts()
    assert jump["suspects"] == ["wind"]
    held = pl.when(pl.int_range(pl.len()).is_between(5_020, 5_150)).then(None).otherwise("wind")
    events = baseline.events(rows.with_columns(wind=held.forward_fill())[HALF:])
    assert events.filter(kind="flat")["suspects", "start_row"].rows() == [(["wind"], 1_021)]


@pytest.mark.parametrize("follow", [False, True])
@pytest.mark.parametrize(("size", "length"), [(-8, 300), (30, 5), (30, 3_000)])
def test_a_biased_driver_is_blamed_and_the_stations_that_it_drives_are_not(
    rng, follow, size, length
):
    rows = simulated.seasons(rng, 56)[:N]
    baseline = fitted(rows, drivers=["x1", "x2"], follow=follow)
    [event] = found(baseline, rows, "x1", size, 1_001, length).to_dicts()
    assert (event["suspects"], event["start_row"]) == (["x1"], 1_001)
    assert event["end_row"] == 1_000 + length and event["offset"] == pytest.approx(size, abs=2)


def test_a_jump_that_the_driven_stations_follow_does_not_last(rng):
    rows, later = simulated.seasons(rng, 56)[:N], ROW >= HALF + 1_000
    baseline = fitted(rows, drivers=["x1", "x2"], follow=False)
    gains = zip(baseline.stations, [0, 1, 0.1, 0.3, 0.6, 0.2, 0.5, 0.9], strict=True)
    rows = rows.with_columns(pl.col(name) - 12 * gain * later for name, gain in gains)
    assert not baseline.score(rows[HALF:])["out_of_control"][1_002:].any()


def test_repeats_that_come_of_fewer_decimals_are_not_a_stuck_station(rng):
    rows = simulated.seasons(rng, 56)[:N]
    baseline, later = fitted(rows), rows[HALF:]
    assert baseline.events(later.with_columns(pl.exclude("time").round(0))).is_empty()
    stuck = later.with_columns(x4=pl.when(pl.int_range(pl.len()) < 500).then("x4").otherwise(20.0))
    assert baseline.events(stuck).filter(kind="flat")["suspects"].to_list() == [["x4"]]


def test_the_wind_turbine_and_the_array_under_snow(shared):
    stops, every, false = plants.wind_turbine(shared / "plants/wind_turbine.csv")
    assert (every, stops >= 39, false <= 0.02) == (42, True, True)
    study = engine.study(shared / "plants/solar_snow.csv")
    blamed = {name for names in study.events.filter("notable")["suspects"] for name in names}
    assert study.events["suspects"][0][0] == "INV1 AC Power [kW]"
    assert not blamed & {"zenith", "azimuth", "aoi", "POA [W/m²]"}
    assert "'INV1 AC Power [kW]'" in study.verdict.lead[0]


def test_only_a_driver_with_a_sensor_can_fail_by_going_silent(rng):
    sun = 40 * np.sin(ROW / 23)
    rows = plant(rng, sun=sun, air=sun + rng.standard_normal(N))
    baseline = fitted(rows, drivers=["air"])
    for name, status in (("sun", "No fault"), ("air", "Still open")):
        silent = rows.with_columns(pl.when(pl.int_range(pl.len()) < N - 40).then(name))
        assert baseline.events(silent[HALF:]).filter(kind="dropout")["status"].to_list() == [status]
    assert not any("'sun'" in line and "signals" in line for line in baseline.describe())


@pytest.mark.parametrize("follow", [False, True])
def test_a_deviation_inside_the_deadband_is_no_finding(rng, follow):
    rows = plant(rng)
    sharp, blunt = (fitted(rows, follow=follow, deadband=width) for width in ({}, {"x2": 9}))
    assert found(sharp, rows, "x2", 6).height == 1 and found(blunt, rows, "x2", 6).is_empty()
    assert found(blunt, rows, "x2", 18)["offset"].to_list() == [pytest.approx(18, abs=1)]


@pytest.mark.parametrize(("method", "before"), [("auto", 15), ("classical", 15), ("auto", 4)])
def test_fewer_decimals_are_no_fault_but_a_broken_sum_is(rng, method, before):
    rows = plant(rng).with_columns(total=(pl.col("x1") + pl.col("x2") / 3).round(before))
    baseline, rounded = fitted(rows, method=method), rows.with_columns(pl.exclude("time").round(2))
    assert baseline.score(rounded[HALF:])["out_of_control"].sum() <= 1
    assert found(baseline, rounded, "total", 0.1).height == 1


def test_a_cycling_station_cannot_run_away_unseen(rng):
    rows = plant(rng, hall=20 + 10 * np.sin(ROW / 80) + 0.2 * rng.standard_normal(N))
    ramp = 45 * np.clip((ROW - 6_000) / 1_500, 0, 1)
    baseline = fitted(rows)
    assert found(baseline, rows).is_empty()
    assert found(baseline, rows.with_columns(pl.col("hall") + ramp))["suspects"][0][0] == "hall"


def test_a_cycling_station_is_seen_to_ramp_even_into_its_trough(rng):
    row = np.arange(20_160)
    x = simulated.rows(rng, len(row), 6, 0.5)
    x[:, 0] = 20 + 10 * np.sin(2 * np.pi * row / 1_440) + 0.2 * x[:, 0]
    baseline, later = engine.fit(x[:10_080], alpha=1e-4), x[10_080:14_080]
    later[-1_440:, 0] += np.linspace(0, 36, 1_440)
    assert later[:, 0].max() < 50
    suspects = baseline.events(later).filter("notable")["suspects"]
    assert {name for names in suspects for name in names} == {"x1"}


def test_a_spike_in_the_reference_is_reported_and_blinds_no_one(rng):
    x = simulated.rows(rng, 1_000, 5, 0.5)
    x[200, 3] += 6
    x[800:, 1] += 4
    study = engine.study(x)
    assert study.scores["out_of_control"][800:].mean() > 0.7
    assert study.events.filter("notable", start_row=201)["suspects"].to_list() == [["x4"]]


def test_a_station_that_is_empty_in_the_reference_goes_by_its_first_readings(rng):
    rows = plant(
        rng, late=np.where(ROW > 5_000, rng.standard_normal(N) + 20 * (ROW == 7_500), np.nan)
    )
    events = engine.study(rows).events.filter("notable")
    assert events["suspects", "start_row"].rows() == [(["late"], 7_501)]


@pytest.mark.parametrize(("odd", "early_is_reference"), [(150, False), (700, True)])
def test_a_short_odd_start_is_a_finding_and_the_other_side_is_offered(rng, odd, early_is_reference):
    x = simulated.rows(rng, 3_000, 5, 0.5)
    x[:odd, 1] += 6
    reference = engine.study(x).reference
    early, late = sorted([(reference.first, reference.last), reference.other])
    assert early[1] <= odd < late[0] and (reference.first == 1) == early_is_reference
    assert "cannot tell which" in reference.sentence(engine.read(x))


@pytest.mark.parametrize(
    ("choices", "told"),
    [
        ({"drivers": ["x9"]}, "no station 'x9'"),
        ({"kinds": {"x1": "vane"}}, "no kind 'vane'"),
        ({"kinds": "angle"}, "by station"),
        ({"deadband": {"x1": -1}}, "a number from 0"),
        ({"drivers": ["x1", "x2", "x3", "x4"]}, "nothing to explain"),
        ({"drivers": ["x1"], "subgroup": 5}, "cannot be combined"),
    ],
)
def test_wrong_roles_are_refused_by_name(rng, choices, told):
    with pytest.raises(engine.StationwatchError, match=told):
        engine.fit(plant(rng)[:300], **choices)
