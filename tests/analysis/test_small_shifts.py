"""MEWMA, MEWMC and generalized variance: statistics against MSQC, limits by simulation."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import engine
from benchmarks import simulated


def known(p, alpha=0.01):
    return engine.fit(np.eye(p), alpha=alpha, mean=np.zeros(p), covariance=simulated.correlation(p))


@pytest.mark.parametrize("name", ["carbon", "bimetal", "dowel", "water", "mech"])
@pytest.mark.parametrize("weight", [0.1, 0.3])
def test_mewma_matches_msqc(shared, reference, name, weight):
    case = reference("msqc_mewma_mcusum")[name]
    first, later = (shared / path for path in case["data"])
    baseline = engine.fit(
        first, "classical", stations=case["columns"], subgroup="subgroup" if case["n"] > 1 else None
    )
    ours = engine.mewma(baseline, later, weight=weight, exact_start=True)["mewma"]
    # MSQC forgets the subgroup size.
    assert_allclose(
        ours, case["n"] * np.array(case[f"mewma_lambda_{weight}"]["statistic"]), rtol=1e-9
    )


@pytest.mark.parametrize(("p", "limit"), [(2, 8.634), (4, 12.723), (10, 22.656)])
def test_mewma_limits_are_the_published_ones(p, limit):
    assert engine.mewma(known(p), np.zeros((2, p)))["limit"][0] == pytest.approx(limit, abs=0.002)


@pytest.mark.parametrize("chart", [engine.mewma, engine.mewmc])
@pytest.mark.parametrize("rows", [None, 60])
def test_the_run_length_is_as_asked_also_with_estimated_parameters(rng, chart, rows):
    lengths = []
    for _ in range(300):
        baseline = engine.fit(simulated.rows(rng, rows, 3), "classical") if rows else known(3)
        signals = chart(baseline, simulated.rows(rng, 800, 3), run_length=50)["out_of_control"]
        lengths.append(1 + signals.arg_max() if signals.any() else 800)
    assert np.mean(lengths) == pytest.approx(50, rel=0.17)


def test_mewmc_follows_its_recursion(rng):
    x, c, expected = simulated.rows(rng, 30, 3), simulated.correlation(3), []
    for row in x:
        c = 0.9 * c + 0.1 * np.outer(row, row)
        ratio = np.linalg.solve(simulated.correlation(3), c)
        expected.append(np.trace(ratio) - np.log(np.linalg.det(ratio)) - 3)
    assert_allclose(engine.mewmc(known(3), x)["mewmc"], expected)


def test_subgroup_determinants_match_msqc(shared, reference):
    for case in reference("msqc_generalized_variance").values():
        baseline = engine.fit(
            path := shared / case["data"][0], subgroup="subgroup", stations=case["columns"]
        )
        assert_allclose(
            engine.generalized_variance(baseline, path)["determinant"],
            case["determinants"],
            rtol=1e-7,
            atol=1e-8 * max(case["determinants"]),
        )


def test_generalized_variance_keeps_alpha_and_sees_more_scatter(rng):
    x = simulated.rows(rng, 200_000, 3)
    assert engine.generalized_variance(known(3), x, size=10)[
        "out_of_control"
    ].mean() == pytest.approx(0.01, abs=0.002)
    assert (
        engine.generalized_variance(known(3), 2 * x[:1_000], size=10)["out_of_control"].mean() > 0.9
    )
    with pytest.raises(engine.StationwatchError, match="more rows than the 3 stations"):
        engine.generalized_variance(known(3), x, size=3)
