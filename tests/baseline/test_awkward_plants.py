"""Slow stations, stops, and inputs in unexpected shapes."""

import numpy as np
import pandas as pd
import polars as pl
import pytest

import engine
from benchmarks import simulated


def with_slow_station(rng, n, phi=0.0):
    x = simulated.rows(rng, n, 6, phi)
    x[np.arange(n) % 6 > 0, 2] = np.nan
    return x


@pytest.mark.parametrize("seed", range(4))
def test_a_station_logged_every_sixth_row_gets_its_own_blame(seed):
    x = with_slow_station(np.random.default_rng(seed), 3_000, 0.8)
    x[2_400:, 2] += 20
    events = engine.fit(x[:2_000]).events(x[2_000:]).filter(pl.col("count") > 20, kind="alarm")
    assert events["suspects", "start_row"].rows() == [(["x3"], 401)]


@pytest.mark.parametrize("method", ["mcd", "chebyshev"])
def test_a_slow_station_keeps_its_variance_and_loses_its_outliers(rng, method):
    x = with_slow_station(rng, 3_000)
    x[:120:6, 2] += 9
    found = engine.robust_covariance(x, method)
    assert found.outliers[:120:6].all() and found.outliers.mean() < 0.02
    assert found.covariance == pytest.approx(simulated.correlation(6), abs=0.15)


def test_known_parameters_go_by_name_and_give_a_diagnosis(rng):
    frame = pd.DataFrame(simulated.rows(rng, 60, 3) * [1, 5, 9] + [0, 10, 20], columns=list("abc"))
    turned = frame[list("cab")]
    baseline = engine.fit(frame, mean=turned.mean(), covariance=turned.cov())
    assert baseline.center == pytest.approx(frame.mean().to_numpy())
    assert baseline.covariance == pytest.approx(frame.cov().to_numpy())
    limits = baseline.explain(frame, 1).stations["conditional_limit"]
    assert limits.to_list() == pytest.approx([9.0] * 3, abs=0.001)


@pytest.mark.parametrize(
    ("column", "value", "state", "headline"),
    [
        ("speed", None, "needs attention", "Not scored since row 351: not known to be running"),
        ("product", "C", "needs attention", "Not scored since row 351: unknown mode"),
        ("speed", 0.0, "in control", "Not running since row 351; in control until then"),
    ],
)
def test_an_unscored_end_never_reads_as_plain_in_control(rng, column, value, state, headline):
    frame = engine.read(simulated.rows(rng, 400, 3)).values
    frame = frame.with_columns(speed=20 + rng.random(400), product=pl.lit("A"))
    frame[list(range(350, 400)), column] = value
    options = {"by": "product", "running": "speed > 10", "alpha": 1e-5}
    verdict = engine.study(frame, rows=(1, 200), **options).verdict
    assert (verdict.state, verdict.headline) == (state, headline)


def test_excluded_rows_may_be_stretches(rng):
    baseline = engine.fit(simulated.rows(rng, 300, 3), exclude_rows=[7, (100, 200)])
    assert baseline.reference == [(1, 6), (8, 99), (201, 300)]


def test_an_empty_batch_changes_nothing(rng):
    frame = simulated.timed(simulated.rows(rng, 400, 3, 0.8))
    baseline = engine.fit(frame[:300])
    state = baseline.step(baseline.start(), frame[300:350]).state
    empty = baseline.step(state, frame[:0])
    assert empty.scores.is_empty() and empty.state.to_json() == state.to_json()


def test_stations_that_take_turns_are_scored_as_they_come(rng):
    x = simulated.rows(rng, 500, 4)
    baseline = engine.fit(simulated.timed(x[:300]), "classical")
    x[::2, :2] = x[1::2, 2:] = np.nan
    assert baseline.score(simulated.timed(x))["t2"].to_list() == pytest.approx(
        baseline.score(x)["t2"].to_list()
    )
