"""Robust and PCA baselines."""

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose

import engine
from benchmarks import false_alarms, simulated

ROBUST = ["robust", "chebyshev", "pca"]


def flagged(scores):
    return scores.filter("out_of_control")["row"].to_list()


@pytest.mark.parametrize("method", ROBUST)
@pytest.mark.parametrize(("n", "p", "runs"), [(30, 5, 70), (100, 25, 25), (2_000, 20, 4)])
@pytest.mark.parametrize("outliers", [0.0, 0.2])
def test_alpha_holds_with_and_without_outliers(method, n, p, runs, outliers):
    new, own, power = false_alarms.on_gaussian(method, n, p, runs, outliers)
    assert 0.005 <= new <= 0.016 and 0.002 <= own <= 0.018
    assert power > (0.5 if method == "pca" else 0.8)


@pytest.mark.parametrize("method", [*ROBUST, "auto"])
def test_hbk_outliers_do_not_mask_each_other(shared, method):
    hbk = pl.read_csv(shared / "hbk/hbk.csv")[:, :3]
    assert flagged(engine.fit(hbk, method).reference_scores) == list(range(1, 15))
    assert len(flagged(engine.fit(hbk, "classical").reference_scores)) <= 2


def test_robust_pca_finds_the_alcohol_in_octane(shared):
    octane = pl.read_csv(shared / "octane/octane.csv").drop("y")
    baseline = engine.fit(octane, "pca", components=2, scale=False)
    assert flagged(baseline.reference_scores) == [25, 26, 36, 37, 38, 39]


@pytest.mark.parametrize("components", [None, 3])
def test_ldpe_signals_by_its_last_rows(shared, components):
    ldpe = pl.read_csv(shared / "ldpe/ldpe.csv")[:, 1:15]
    found = flagged(engine.fit(ldpe[:50], "pca", components=components).score(ldpe))
    assert 54 in found and min(found) > 50


@pytest.mark.parametrize("method", ROBUST)
def test_few_rows_per_station_still_give_a_fit(rng, method):
    baseline = engine.fit(simulated.rows(rng, 60, 30), method, 0.01)
    assert len(flagged(baseline.reference_scores)) <= 3
    assert method == "pca" or any("very little for 30 stations" in note for note in baseline.notes)


@pytest.mark.parametrize("method", [*ROBUST, "auto"])
def test_coarsely_rounded_sensors_give_a_usable_baseline(rng, method):
    x = simulated.rows(rng, 3_300, 6)
    x[:, :3] = np.round(x[:, :3] / 2.2)
    baseline = engine.fit(x[:300], method, 0.01)
    assert baseline.score(x[300:])["out_of_control"].mean() < 0.03
    assert baseline.score(x[300:400] + 4 * np.eye(6)[1])["out_of_control"].mean() > 0.9


@pytest.mark.parametrize("method", ["robust", "chebyshev", "auto"])
@pytest.mark.parametrize("level", [0.3, 9.0])
def test_a_stuck_logger_does_not_become_the_reference(rng, method, level):
    x = simulated.rows(rng, 500, 6)
    x[100:300] = level
    assert_allclose(engine.fit(x, method).covariance, simulated.correlation(6), atol=0.3)


def test_outliers_are_found_among_missing_cells(rng):
    x, at = simulated.spoiled(rng, simulated.rows(rng, 600, 12), 0.15, 0)
    x[rng.random(x.shape) < 0.1] = np.nan
    found = np.flatnonzero(engine.robust_covariance(x).outliers)
    assert set(at) <= set(found) and len(found) < len(at) + 15


def test_chebyshev_shows_its_weights_and_takes_the_users(rng):
    x, at = simulated.spoiled(rng, simulated.rows(rng, 200, 4), 0.05, 2)
    weights = engine.fit(x, "chebyshev").reference_rows["weight"].to_numpy()
    assert np.median(weights[at]) < np.median(weights) / 3
    own = rng.uniform(0.5, 2, 200) * (np.arange(200) >= 50)
    baseline = engine.fit(x, "chebyshev", weights=own)
    own[at] = 0
    assert_allclose(baseline.covariance, np.cov(x.T, aweights=own), rtol=0.02)


def test_cross_validation_finds_the_rank_and_contributions_sum_to_one(rng):
    x = rng.standard_normal((60, 3)) @ rng.standard_normal((3, 120)) + 0.3 * rng.standard_normal(
        (60, 120)
    )
    baseline, new = engine.fit(x[:50], "pca"), x[50:] + 15 * np.eye(120)[7]
    assert len(baseline.chart.expectations[0].variances) == 3
    for to in ("t2", "spe"):
        assert_allclose(baseline.contributions(new, to).sum_horizontal(), 1)
    assert baseline.contributions(new, "spe")["x8"].min() > 0.5
    assert baseline.explain(new, 1).suspects == ["x8"]
