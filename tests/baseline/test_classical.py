"""Classical limits by formula and by simulation, and the faults that other tools have shipped."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import stats
from scipy.spatial.distance import cdist

import engine
from benchmarks import simulated


def mahalanobis(reference, x):
    return (
        cdist(
            x,
            [reference.mean(axis=0)],
            "mahalanobis",
            VI=np.linalg.inv(np.atleast_2d(np.cov(reference.T))),
        )[:, 0]
        ** 2
    )


def test_reference_rows_and_new_rows_have_different_limits(rng):
    baseline = engine.fit(x := simulated.rows(rng, 30, 5), "classical", 0.01)
    assert baseline.reference_scores["limit"][0] == pytest.approx(12.558, abs=5e-4)
    assert baseline.score(x)["limit"][0] == pytest.approx(23.104, abs=5e-4)
    assert (
        "12.558" in baseline.describe()[0] and "n = 30, p = 5, α = 0.01" in baseline.describe()[1]
    )


@pytest.mark.parametrize("method", ["auto", "classical", "robust", "chebyshev", "pca"])
def test_reference_rows_scored_again_keep_their_t2_and_one_new_row_is_scored(rng, method):
    baseline = engine.fit(x := simulated.rows(rng, 200, 5, phi=0.8), method)
    again = baseline.score(x)
    assert_allclose(again["t2"], baseline.reference_scores["t2"], rtol=1e-10)
    assert again.columns == baseline.reference_scores.columns
    assert baseline.score(x[:1] + np.array([0, 0, 60, 0, 0])).select(
        "out_of_control", "top_station"
    ).row(0) == (True, "x3")


def test_stations_are_matched_by_name(rng):
    frame = simulated.timed(simulated.rows(rng, 60, 4))
    baseline = engine.fit(frame, "classical")
    shuffled = frame.select("x3", "time", "x1", "x4", "x2", extra=1.5)
    assert baseline.score(shuffled).equals(baseline.score(frame))
    assert baseline.score(shuffled.to_pandas().set_index("time")).equals(baseline.score(frame))
    with pytest.raises(engine.StationwatchError, match="no station 'x2'"):
        baseline.score(frame.drop("x2"))


@pytest.mark.parametrize("method", ["auto", "classical", "robust", "chebyshev"])
def test_a_sum_of_stations_is_named_and_signals_when_broken(rng, method):
    frame = pl.DataFrame(simulated.rows(rng, 200, 3), schema=list("abc")).with_columns(
        total=pl.col("a") + pl.col("b")
    )
    baseline = engine.fit(frame, method)
    assert any("'total' equals 'a' + 'b'" in note for note in baseline.notes)
    x, used = frame[:, :3].to_numpy(), baseline.reference_rows["used"].to_numpy()
    assert_allclose(baseline.score(frame)["t2"], mahalanobis(x[used], x), rtol=0.02)
    broken = frame[:1].with_columns(pl.col("total") + 0.1)
    assert baseline.score(broken)["out_of_control"][0]
    assert baseline.explain(broken, 1).suspects == ["total"]


@pytest.mark.parametrize("method", ["auto", "classical", "robust", "pca"])
def test_a_constant_station_is_set_aside_and_reported_when_it_moves(rng, method):
    frame = simulated.timed(simulated.rows(rng, 100, 3)).with_columns(valve=2.5)
    baseline = engine.fit(frame, method)
    assert any("Constant" in note and "'valve'" in note for note in baseline.notes)
    assert baseline.score(frame)["severity"].is_finite().all()
    assert "valve" in baseline.events(frame.with_columns(valve=3.0))["suspects"][0]


def test_a_copied_station_is_named_and_stands_in_for_its_original(rng):
    frame = pl.DataFrame(simulated.rows(rng, 100, 2), schema=["a", "b"]).with_columns(twin="a")
    baseline = engine.fit(frame, "classical")
    assert "'twin' is an exact copy of 'a'" in baseline.notes[0]
    gap = frame.with_columns(a=pl.lit(None, pl.Float64))
    assert_allclose(baseline.score(gap)["t2"], baseline.score(frame)["t2"])


def test_more_stations_than_rows_gets_pca_or_a_reason(rng):
    x = simulated.rows(rng, 30, 60)
    with pytest.raises(engine.StationwatchError, match="60 stations needs at least 62"):
        engine.fit(x, "classical")
    assert engine.fit(x).score(x[:1] + 30 * np.eye(60)[4])["spe", "out_of_control"].row(0)[1]


@pytest.mark.parametrize("method", ["auto", "classical", "robust", "chebyshev", "pca"])
def test_units_and_offsets_do_not_change_t2(rng, method):
    x = simulated.rows(rng, 300, 4)
    scaled = x * [1e-6, 1e9, 1e-3, 1] + [0, 0, 1e6, 5]
    plain, odd = (engine.fit(rows, method).score(rows)["t2"] for rows in (x, scaled))
    assert_allclose(odd, plain, rtol=1e-4)


def test_alpha_is_for_the_whole_chart(rng):
    x = simulated.rows(rng, 102_000, 50)
    assert engine.fit(x[:2_000]).score(x[2_000:])["out_of_control"].mean() == pytest.approx(
        0.0027, abs=0.001
    )


def test_known_parameters_give_chi_square(rng):
    covariance, x = simulated.correlation(3), simulated.rows(rng, 5, 3)
    scores = engine.fit(x, alpha=0.01, mean=[0, 0, 1], covariance=covariance).score(x)
    assert_allclose(scores["limit"], stats.chi2.isf(0.01, 3))
    assert_allclose(
        scores["t2"], cdist(x, [[0, 0, 1]], "mahalanobis", VI=np.linalg.inv(covariance))[:, 0] ** 2
    )


@given(st.integers(0, 10_000), st.integers(2, 9), st.floats(0.1, 0.8))
def test_a_row_with_gaps_is_scored_on_the_stations_it_has(seed, p, share):
    rng = np.random.default_rng(seed)
    x, new = simulated.rows(rng, 40, p), simulated.rows(rng, 12, p)
    new[rng.random(new.shape) < share] = np.nan
    scores = engine.fit(x, "classical", 0.01).score(new)
    for row, (t2, limit, out) in zip(
        new, scores["t2", "limit", "out_of_control"].rows(), strict=True
    ):
        if k := int((has := ~np.isnan(row)).sum()):
            assert t2 == pytest.approx(mahalanobis(x[:, has], row[None, has])[0])
            assert limit == pytest.approx(
                k * 41 * 39 / (40 * (40 - k)) * stats.f.isf(0.01, k, 40 - k)
            )
        else:
            assert (t2, out) == (None, None)


@pytest.mark.parametrize("method", ["auto", "classical", "robust", "pca"])
def test_a_reference_with_scattered_gaps_keeps_alpha(rng, method):
    rates = []
    for _ in range(6):
        x = simulated.rows(rng, 3_500, 50)
        x[:500][rng.random((500, 50)) < 0.05] = np.nan
        baseline = engine.fit(x[:500], method, 0.01)
        assert baseline.reference_rows["used"].sum() > 490
        rates.append(baseline.score(x[500:])["out_of_control"].mean())
    assert 0.004 < np.mean(rates) < 0.018


def test_a_dead_station_does_not_cost_the_fit_its_rows(rng):
    frame = pd.DataFrame(simulated.rows(rng, 300, 4), columns=list("abcd"))
    frame["dead"], frame.loc[5:, "d"] = np.nan, np.nan
    baseline = engine.fit(frame, "classical")
    assert baseline.stations == list("abc") and baseline.chart.model.rows == 300


def test_successive_difference_limits_keep_alpha(rng):
    rates = []
    for _ in range(25):
        x = simulated.rows(rng, 2_100, 4)
        rates.append(
            engine.fit(x[:100], "classical", 0.01, covariance="successive")
            .score(x[100:])["out_of_control"]
            .mean()
        )
    assert 0.007 < np.mean(rates) < 0.013


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "best"}, "no method 'best'"),
        ({"alpha": 0.99}, "from 1e-12 to 0.5"),
        ({"rows": (0, 9)}, "from 1 to 50"),
        ({"exclude_rows": [51]}, "from 1 to 50"),
        ({"stations": ["nope"]}, "no station 'nope'"),
        ({"subgroup": 1}, "size of 2 or more"),
        ({"mean": [0, 0, 0]}, "go together"),
        ({"events_per_week": 1}, "need data with times"),
        ({"method": "pca", "components": 9}, "1 to 3 components"),
        ({"method": "robust", "support": 0.2}, "from 0.5 to 1"),
        ({"weights": [1, 2]}, "50 numbers"),
        ({"running": "fast"}, "speed > 10"),
        ({"by": "product"}, "no column 'product'"),
    ],
)
def test_a_wrong_option_is_named(rng, options, message):
    with pytest.raises(engine.StationwatchError, match=message):
        engine.fit(simulated.rows(rng, 50, 3), **options)
