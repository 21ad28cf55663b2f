"""Alarms, station health, modes and the running condition."""

import numpy as np
import polars as pl
import pytest

import engine
from benchmarks import simulated


def spans(events):
    return events["start_row", "end_row"].rows()


def test_exceedances_merge_and_wait_for_the_delays():
    x = np.zeros((60, 2))
    x[[4, 5, 11, 30, 59], 0], x[45, 0] = 3.6, 9

    def alarms(**delays):
        return engine.fit(x, mean=[0, 0], covariance=np.eye(2), **delays).events(x)

    assert spans(alarms()) == [(5, 12), (31, 31), (46, 46), (60, 60)]
    assert alarms()["open"].to_list() == [False, False, False, True]
    assert spans(alarms(off_delay=0))[:2] == [(5, 6), (12, 12)]
    assert spans(alarms(on_delay=3)) == [(5, 12), (46, 46)]


@pytest.fixture
def healthy(rng):
    x = 10 * simulated.rows(rng, 2_500, 8, phi=0.8)
    return engine.fit(x[:1_500], alpha=1e-3), x[1_500:]


def test_a_drift_says_which_station_since_when_and_by_how_much(healthy):
    baseline, x = healthy
    x[300:, 4] -= 35
    (drift,) = baseline.events(x).filter("notable").to_dicts()
    assert drift["suspects"] == ["x5"] and drift["open"] and drift["start_row"] == 301
    assert drift["kinds"] == ["alarm", "drift"]
    assert (
        drift["offset"] == pytest.approx(-35, rel=0.05) and "too low since row" in drift["summary"]
    )


def test_a_drift_ends_when_the_bias_does(healthy):
    baseline, x = healthy
    x[300:400, 4] += 500
    (drift,) = baseline.events(x).filter("notable").to_dicts()
    assert drift["suspects"] == ["x5"] and not drift["open"] and drift["end_row"] == 400
    assert drift["offset"] == pytest.approx(500, abs=5)


def test_one_wild_reading_is_an_alarm_and_not_a_drift(healthy):
    baseline, x = healthy
    x[300, 4] += 1e6
    assert baseline.events(x).filter(pl.col("start_row").is_between(290, 330))[
        "kind", "suspects"
    ].rows() == [("alarm", ["x5"])]


def test_flat_and_silent_stations_are_events(healthy):
    baseline, x = healthy
    x[100:160, 0], x[500:540, 2:4], x[700:702, 5] = 1.5, np.nan, np.nan
    events = baseline.events(x).filter(pl.col("kind").is_in(["flat", "dropout"]))
    assert events["kind", "start_row", "end_row", "suspects"].rows() == [
        ("flat", 102, 160, ["x1"]),
        ("dropout", 501, 540, ["x3", "x4"]),
    ]


def test_an_analyser_that_always_holds_its_value_is_not_flat(rng):
    x = simulated.rows(rng, 3_000, 4)
    x[:, 0] = np.repeat(x[::30, 0], 30)
    assert "flat" not in engine.fit(x[:1_000]).events(x[1_000:])["kind"]


def test_a_station_out_of_service_is_ignored_without_a_refit(rng):
    frame = simulated.timed(simulated.rows(rng, 600, 4))
    baseline = engine.fit(frame[:300], "classical", health=True).without("x2")
    three = engine.fit(frame[:300].drop("x2"), "classical").score(frame[300:])
    for new in (frame[300:].with_columns(x2=1e3), frame[300:].drop("x2")):
        assert np.allclose(baseline.score(new)["severity"], three["severity"])
        assert set(baseline.events(new)["kind"]) <= {"alarm"}


def test_each_mode_has_its_own_baseline_and_an_unknown_one_is_reported(rng):
    product = np.repeat(["A", "B", "A", "B", "C"], [100, 100, 100, 100, 3])
    x = simulated.rows(rng, 403, 3) + 20 * (product == "B")[:, None]
    frame = simulated.timed(x).with_columns(product=product)
    baseline = engine.fit(frame, "classical", by="product")
    scores, only_b = baseline.score(frame), frame.filter(product="B")
    assert scores.filter(mode="B")["t2"].equals(engine.fit(only_b, "classical").score(only_b)["t2"])
    assert (
        scores.filter(mode="C")["out_of_control", "unscored"].rows() == [(None, "unknown mode")] * 3
    )
    assert any("'C' will not be scored" in note for note in baseline.notes)
    assert baseline.score(frame[:5].with_columns(product=pl.lit("B")))["out_of_control"].all()
    with pytest.raises(engine.StationwatchError, match="unknown mode"):
        baseline.explain(frame, 402)


@pytest.mark.parametrize(
    "running", ["speed > 10", "Speed above 10", ("speed", ">", 10), "state = run"]
)
@pytest.mark.parametrize("settling", [5, "5m"])
def test_not_running_is_not_a_fault(rng, running, settling):
    x, on = simulated.rows(rng, 400, 3), np.arange(400) % 200 < 150
    x[~on], x[200:205] = -40, -20
    frame = simulated.timed(x).with_columns(
        speed=on * (50 + rng.random(400)), state=np.where(on, "RUN", "OFF")
    )
    baseline = engine.fit(frame, "classical", 1e-5, running=running, settling=settling)
    assert baseline.chart.model.rows == 295 and baseline.events(frame).is_empty()
    for scores in (baseline.score(frame), baseline.reference_scores):
        assert scores.filter(unscored="not running")["row"].to_list() == [
            *range(151, 206),
            *range(351, 401),
        ]
