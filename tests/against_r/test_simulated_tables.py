"""Against R's results for simulated tables, which `results.R` wrote. Every clone runs these."""

import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose

import engine

HERE = Path(__file__).parent
R = json.loads((HERE / "results.json").read_text("utf-8"))
PARTS = pl.read_csv(HERE.parent.parent / "data/simulated_gauges.csv").drop("Part").to_numpy()
FIRST, LATER = PARTS[:100], PARTS[100:160].copy()
LATER[30:, 1] += 0.004
CLASSES = pl.read_csv(HERE / "classes.csv")
KINDS = CLASSES.drop("shift")


def assert_close(ours, theirs):
    assert_allclose(ours, theirs, rtol=1e-7, atol=1e-12)


@pytest.mark.parametrize(
    ("case", "choices"),
    [("single", {}), ("subgroups", {"subgroup": 5}), ("successive", {"covariance": "successive"})],
)
def test_t2_and_its_limits_match_msqc(case, choices):
    baseline = engine.fit(FIRST, "classical", 0.01, **choices)
    for phase, scores in (("1", baseline.reference_scores), ("2", baseline.score(LATER))):
        assert_close(scores["t2"], R[case][f"phase{phase}"])
        if case != "successive":  # there MSQC takes the limit of the sample covariance
            assert_close(scores["limit"], R[case][f"limit{phase}"])


def test_mewma_and_mcusum_match_msqc():
    baseline = engine.fit(FIRST, "classical", checks=["mewma", "mcusum"])
    scores, settled = baseline.score(LATER), 1 - 0.9 ** (2 * np.arange(1, 61))
    assert_close(scores["mcusum"], R["mcusum"])
    assert_close(scores["mewma"] / settled, R["mewma"])
    assert_close(engine.mewma(baseline, LATER, exact_start=True)["mewma"], R["mewma"])


def test_myt_terms_add_up_to_the_mahalanobis_distances_of_subsets():
    diagnosis = engine.fit(FIRST, "classical").explain(LATER, 60)
    assert_close(diagnosis.terms(["x1", "x4", "x2", "x6"])["t2"], R["subset_t2"])


def test_subgroup_determinants_match_r():
    found = engine.generalized_variance(engine.fit(FIRST, "classical"), FIRST, size=10)
    assert_allclose(found["determinant"], R["determinants"], rtol=1e-7)


@pytest.mark.parametrize(("case", "scale"), [("scaled_pca", True), ("plain_pca", False)])
def test_components_and_their_chart_match_prcomp(case, scale):
    found = engine.components(FIRST, scale=scale)
    assert_close(found.variances, R[case]["variances"])
    assert_close(np.abs(found.loadings), np.abs(R[case]["loadings"]))
    scores = engine.fit(FIRST, components=2, scale=scale, robust=False).reference_scores
    assert_close(scores["t2"], R[case]["t2"])
    assert_close(scores["spe"], R[case]["spe"])


def test_factors_match_factanal():
    found = engine.components(PARTS).factors(2)
    assert_allclose(found.loadings["uniqueness"], R["factors"]["uniquenesses"], atol=2e-3)
    assert found.p_value == pytest.approx(R["factors"]["p_value"], abs=2e-3)


def test_the_mcd_determinant_is_no_worse_than_robustbase():
    found = engine.robust_covariance(FIRST + 0.1 * (np.arange(100) < 15)[:, None])
    assert found.support.sum() == R["mcd"]["h"] and found.raw_log_det <= R["mcd"]["log_det"] + 1e-7
    assert found.outliers[:15].all()


def test_hotelling_tests_match_rrcov():
    one = engine.compare_to_target(KINDS[:50], [0, 0.2, 0, 0], independent=True)
    two = engine.compare_groups(KINDS[:90], "kind", pooled=True, independent=True)
    for test, case in ((one, "one_sample"), (two, "two_samples")):
        assert_close([test.t2, test.f, test.df1, test.df2, test.p_value], R[case])


@pytest.mark.parametrize("test", R["manova"])
def test_manova_matches_r(test):
    found = engine.manova(KINDS, "kind", independent=True).tests.filter(test=test)
    ours = found["statistic", "f", "df1", "df2", "p_value"].row(0)
    assert_allclose(ours, R["manova"][test], rtol=1e-7)


def test_canonical_correlations_match_cancor():
    found = engine.relate_blocks(PARTS, ["x1", "x2"], ["x3", "x4", "x5", "x6"])
    assert_close(found.correlations, R["canonical"])


@pytest.mark.parametrize("method", ["lda", "qda"])
def test_posteriors_and_leave_one_out_match_mass(method):
    classifier = engine.fit_classifier(KINDS, "kind", method=method)
    assert_close(classifier.posteriors(KINDS), R[method]["posterior"])
    held_out = engine.compare_classifiers(KINDS, "kind", methods=[method], folds=None)
    assert_close(held_out.posteriors(), R[method]["left_out"])


def test_discriminant_axes_match_mass():
    assert_close(np.abs(engine.discriminate(KINDS, "kind").axes), np.abs(R["lda"]["scaling"]))


def test_logistic_regression_matches_nnet():
    found = engine.fit_classifier(KINDS, "kind", method="logistic").coefficients()
    assert_allclose(found["b", "c"].to_numpy().T, R["logistic"], atol=1e-4)


def test_correspondence_matches_mass():
    found = engine.correspondence(CLASSES, "kind", "shift")
    assert_close(found.inertias, R["correspondence"]["inertias"])
    assert_close(found.chi_square, R["correspondence"]["chi_square"])
