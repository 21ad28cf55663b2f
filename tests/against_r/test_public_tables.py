"""T², limits and MYT terms against the R packages qcc and MSQC."""

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose

import engine

SETS = ["boiler", "ryan", "carbon", "bimetal", "dowel", "water", "mech"]


def fitted(shared, case, alpha, **options):
    first, *later = (shared / name for name in case["data"])
    subgroup = "subgroup" if "subgroup" in pl.read_csv(first).columns else None
    baseline = engine.fit(
        first, "classical", alpha, stations=case["columns"], subgroup=subgroup, **options
    )
    return baseline, next(iter(later), first)


@pytest.mark.parametrize("name", SETS)
def test_t2_and_limits_match_qcc(shared, reference, name):
    case = reference("qcc_t2")[name]
    for limits in case["limits"]:
        baseline, later = fitted(shared, case, 1 - limits["confidence_level"])
        own, new = baseline.reference_scores, baseline.score(later)
        assert_allclose(own["t2"], case["t2_phase1"], rtol=1e-9)
        assert_allclose(new["t2"], case.get("t2_phase2", case["t2_phase1"]), rtol=1e-9)
        assert_allclose(own["limit"], limits["ucl_phase1"], rtol=1e-9)
        assert_allclose(new["limit"], limits["ucl_phase2"], rtol=1e-9)


@pytest.mark.parametrize(
    "name", ["boiler_phase1", "ryan_phase1", "carbon_phase2", "water_phase2", "mech_phase1"]
)
def test_subset_t2_matches_msqc(shared, reference, name):
    case = reference("msqc_myt")[name]
    baseline, data = fitted(shared, case, 0.01)
    for signal in case["signals"]:
        diagnosis = baseline.explain(data, baseline.score(data)["row"][signal["point"] - 1])
        orders = (
            [case["columns"][j - 1] for j in np.atleast_1d(subset)]
            for subset in signal["variables"]
        )
        assert_allclose(
            [diagnosis.terms(order)["t2"][-1] for order in orders], signal["t2"], rtol=1e-9
        )


@pytest.mark.parametrize("name", ["boiler_hm", "bimetal_hm", "dowel_hm", "water_hm", "mech_hm"])
def test_successive_differences_match_msqc(shared, reference, name):
    case = reference("msqc_t2")[name]
    baseline, _ = fitted(shared, case, 0.01, covariance="successive")
    assert_allclose(baseline.reference_scores["t2"], case["t2_phase1"], rtol=1e-9)


@pytest.mark.parametrize("name", ["ldpe", "crime", "boiler", "octane"])
def test_pca_statistics_match_mdatools(shared, reference, name):
    case = reference("mdatools_pca_limits")[name]
    data = pl.read_csv(shared / case["data"][0])[: len(case["t2"])]
    data = data[case["columns"]]
    scores = engine.fit(
        data, "pca", components=case["ncomp"], scale=case["scaled"], robust=False
    ).reference_scores
    assert_allclose(scores["t2"], case["t2"], rtol=1e-7)
    assert_allclose(scores["spe"], case["q"], rtol=1e-7)
