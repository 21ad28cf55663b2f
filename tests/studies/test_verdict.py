"""A verdict, and the promise beside it, say no more than is known."""

import html
import re

import numpy as np
import polars as pl
import pytest

import engine
from benchmarks import simulated


@pytest.fixture
def frame(rng):
    return simulated.timed(simulated.rows(rng, 2_000, 6))


def test_stations_that_were_not_judged_are_named_also_in_the_report(frame):
    late = pl.when(pl.int_range(pl.len()) > 1_995).then("x2")
    study = engine.study(frame.with_columns(x2=late), rows=(1, 1_000), out_of_service="x5")
    assert study.verdict.headline == "In control in 4 of 6 stations"
    told = "Not judged: 'x2' (too few readings in the reference); 'x5' (out of service)."
    assert told in study.verdict.detail
    assert told in html.unescape(engine.make_report(study).to_html().decode())


def test_a_station_without_readings_is_not_called_in_control(frame):
    baseline = engine.fit(frame[:1_000], "classical", 1e-5)
    later = baseline.read(frame[1_000:].with_columns(x3=pl.lit(None, pl.Float64)))
    verdict = engine.Study(baseline, later).verdict
    assert "5 of 6" in verdict.headline and "'x3' (no readings)" in verdict.detail


def test_out_of_control_is_since_the_start_of_the_drift_that_led_to_it(rng):
    x = simulated.rows(rng, 4_000, 6)
    x[2_500:, 1] += np.where(np.arange(1_500) < 800, 1.0, np.linspace(-7, 9, 1_500))
    study = engine.study(x, rows=(1, 2_000))
    [event] = study.events.filter("notable").to_dicts()
    assert event["start_row"] == pytest.approx(2_501, abs=30)
    assert study.verdict.headline == f"Out of control since row {event['start_row']:,}"


def test_the_promise_gives_way_to_the_rate_that_was_measured(rng):
    x = simulated.rows(rng, 600, 4, 0.5)
    x[-60:] *= 4
    baseline = engine.fit(simulated.timed(x), events_per_week=1)
    flagged = re.search(r"held out of the fit it flags ([\d.]+)%", " ".join(baseline.notes))[1]
    for told in (baseline.promise(), engine.load(baseline.to_json()).promise()):
        assert float(re.search(r"\(([\d.]+)%\)", told)[1]) == pytest.approx(
            float(flagged), rel=0.06
        )
        assert "expect far more" in told and "too short to know" in told


def test_a_long_reference_bears_its_promise_out(rng):
    told = engine.fit(simulated.rows(rng, 5_000, 4), alpha=0.01).promise()
    assert "too short" not in told and "expect far more" not in told
    assert 0.6 < float(re.search(r"\(([\d.]+)%\)", told)[1]) < 1.4


def test_the_report_lists_the_events_of_the_study_with_their_status(root):
    study = engine.study(root / "data/simulated_air.csv")
    listed = [(line.sentence, line.status) for line in engine.make_report(study).events]
    assert listed == study.events["summary", "status"].rows()
    assert sorted(listed) == sorted(study.all_events()["summary", "status"].rows())
    assert {status for _, status in listed} == {"Ended", "Could be chance"}
