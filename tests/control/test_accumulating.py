"""MEWMA, MEWMC and MCUSUM as checks: their statistics, their limits and their events."""

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import engine
from benchmarks import simulated

EVERY = ["mewma", "mewmc", "mcusum"]


def known(p, checks, alpha=0.01):
    parameters = {"mean": np.zeros(p), "covariance": simulated.correlation(p)}
    return engine.fit(np.eye(p), alpha=alpha, checks=checks, **parameters)


@pytest.mark.parametrize("name", ["carbon", "bimetal", "dowel", "water", "mech"])
def test_mcusum_and_mewma_match_msqc(shared, reference, name):
    case = reference("msqc_mewma_mcusum")[name]
    first, later = (shared / path for path in case["data"])
    scores = engine.fit(
        first,
        "classical",
        stations=case["columns"],
        subgroup="subgroup" if case["n"] > 1 else None,
        checks={"mcusum": 0.5, "mewma": 0.3},
    ).score(later)
    assert_allclose(scores["mcusum"], case["mcusum_crosier"]["statistic"], rtol=1e-9, atol=1e-12)
    # MSQC divides by the exact variance, and forgets the subgroup size.
    exact = scores["mewma"] / (1 - 0.7 ** (2 * np.arange(1, scores.height + 1)))
    assert_allclose(exact, case["n"] * np.array(case["mewma_lambda_0.3"]["statistic"]), rtol=1e-9)


def test_mewmc_follows_its_recursion_and_a_gap_adds_its_conditional_variance(rng):
    x, usual = simulated.rows(rng, 30, 3), simulated.correlation(3)
    x[10:20, 2], c, expected = np.nan, usual, []
    slopes = np.linalg.solve(usual[:2, :2], usual[:2, 2])
    for row in x.copy():
        unknown = np.zeros((3, 3))
        if np.isnan(row[2]):
            row[2], unknown[2, 2] = slopes @ row[:2], 1 - slopes @ usual[:2, 2]
        c = 0.9 * c + 0.1 * (np.outer(row, row) + unknown)
        ratio = np.linalg.solve(usual, c)
        expected.append(np.trace(ratio) - np.log(np.linalg.det(ratio)) - 3)
    assert_allclose(known(3, "mewmc").score(x)["mewmc"], expected)


def test_the_mewma_limit_of_known_parameters_is_that_of_chi_square():
    limit = known(4, "mewma").score(np.zeros((1, 4)))["mewma_limit"][0]
    assert limit == pytest.approx(stats.chi2.isf(0.005, 4), rel=0.05)


@pytest.mark.parametrize(("phi", "tails"), [(0.0, 5), (0.8, None), (0.8, 5)])
def test_alpha_holds_on_heavy_tails_and_autocorrelation(rng, phi, tails):
    rates = []
    for _ in range(5):
        x = simulated.rows(rng, 11_000, 4, phi, tails)
        baseline = engine.fit(x[:1_000], alpha=0.01, checks=EVERY)
        rates.append(baseline.score(x[1_000:])["out_of_control"].mean())
    assert 0.002 < np.mean(rates) < 0.015


@pytest.mark.parametrize("check", ["mewma", "mcusum"])
@pytest.mark.parametrize(("shift", "side"), [(0.8, "high"), (-0.8, "low")])
def test_a_shift_too_small_for_t2_raises_an_alarm_that_names_its_station(rng, check, shift, side):
    x = simulated.rows(rng, 2_400, 5)
    x[2_200:, 2] += shift
    assert engine.fit(x[:2_000], "classical").score(x[2_200:])["out_of_control"].mean() < 0.05
    study = engine.study(x, method="classical", rows=(1, 2_000), health=False, checks=check)
    event = study.events.row(0, named=True)
    assert (event["kind"], event["suspects"], event["notable"]) == ("alarm", ["x3"], True)
    assert event["start_row"] > 2_200 and study.scores["out_of_control"][2_250:].mean() > 0.6
    assert f"'x3' has been reading {side}" in event["summary"]
    assert study.explain_event(0).summary == event["summary"]


def test_more_scatter_raises_an_alarm_that_names_its_station(rng):
    x = simulated.rows(rng, 2_300, 4)
    x[2_100:, 1] += 1.2 * rng.standard_normal(200)
    baseline = engine.fit(x[:2_000], "classical", checks="mewmc")
    event = baseline.events(x[2_000:]).sort("count").row(-1, named=True)
    assert event["suspects"] == ["x2"] and event["count"] > 80


@pytest.mark.parametrize("check", EVERY)
def test_a_gross_fault_keeps_its_own_diagnosis_and_ends_soon_after_its_repair(rng, check):
    x = simulated.rows(rng, 3_000, 4)
    x[1_100:1_600, 3] += 8
    baseline = engine.fit(x[:1_000], "classical", 1e-4, checks=check)
    event = baseline.events(x[1_000:]).sort("count").row(-1, named=True)
    assert event["summary"].startswith("Station 'x4' read ")
    assert event["start_row"] == 101 and event["end_row"] < 600 + 100


@pytest.mark.parametrize("check", EVERY)
def test_one_absurd_reading_does_not_linger(rng, check):
    x = simulated.rows(rng, 1_200, 4)
    x[1_100, 3] = 1e30
    baseline = engine.fit(x[:1_000], "classical", 1e-4, checks=check)
    [event] = baseline.events(x[1_000:]).to_dicts()
    assert (event["start_row"], event["suspects"]) == (101, ["x4"]) and event["count"] < 15


def test_explaining_one_row_sees_what_the_rows_before_added_up_to(rng):
    x = simulated.rows(rng, 3_000, 3)
    x[2_000:, 0] += 1
    baseline = engine.fit(x[:1_000], "classical", checks="mcusum")
    row = baseline.score(x).filter(pl.col("t2") < 3, "out_of_control")["row"][-1]
    assert baseline.explain(x, row).suspects == ["x1"]


@pytest.mark.parametrize(
    ("shape", "checks", "message"),
    [
        ((50, 3), "cusum", "no check 'cusum'; choose from mewma, mewmc and mcusum"),
        ((50, 3), {"mewma": 5}, "weight of MEWMA is from 0.02 to 0.9"),
        ((50, 3), {"mewma": "big"}, "is a number"),
        ((300, 61), "mewmc", "up to 60 stations"),
        ((15, 10), "mewma", "needs a reference of 22 rows"),
    ],
)
def test_a_check_that_cannot_be_had_is_named(rng, shape, checks, message):
    with pytest.raises(engine.StationwatchError, match=message):
        engine.fit(rng.standard_normal(shape), "classical", checks=checks)
