import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from scipy.spatial.distance import pdist

import engine
from benchmarks import simulated


def same_but_for_signs(ours, theirs, **tolerance):
    assert_allclose(ours * np.sign((ours * theirs).sum(axis=0)), theirs, **tolerance)


def test_pca_matches_prcomp(shared, reference):
    for case in reference("prcomp").values():
        data = pl.read_csv(shared / case["data"][0])[case["columns"]]
        found, k = (
            engine.components(data, scale=case["scale"] is not None),
            len(case["eigenvalues"]),
        )
        assert_allclose(found.variances, case["eigenvalues"], rtol=1e-9)
        same_but_for_signs(found.loadings, np.array(case["loadings"]), atol=1e-8)
        same_but_for_signs(found.scores(k)[:, 1:-1].to_numpy(), np.array(case["scores"]), atol=1e-7)


def test_factors_match_factanal(shared, reference):
    for case in reference("factanal").values():
        theirs = np.array(case["loadings_varimax"])
        found = engine.components(pl.read_csv(shared / case["data"][0])[case["columns"]]).factors(
            theirs.shape[1]
        )
        assert_allclose(found.loadings["uniqueness"], case["uniquenesses"], atol=0.01)
        same_but_for_signs(found.loadings[:, 1:-1].to_numpy(), theirs, atol=0.02)
        assert found.p_value == pytest.approx(case["p_value"], abs=0.02)


@pytest.fixture
def x(rng):
    return simulated.rows(rng, 200, 5) * [1, 2, 3, 4, 5] + 10


def test_each_biplot_preserves_what_it_says(x):
    found = engine.components(x, scale=False)
    for scaling, metric in (("distance", "euclidean"), ("correlation", "mahalanobis")):
        rows, arrows = found.biplot(5, scaling)
        rows, arrows = rows[:, 1:-1].to_numpy(), arrows[:, 1:].to_numpy()
        assert_allclose(rows @ arrows.T, x - x.mean(axis=0), atol=1e-9)
        assert_allclose(pdist(rows), pdist(x, metric))
    assert_allclose(arrows @ arrows.T, np.cov(x.T))


def test_correlations_quality_and_variances_follow_their_definitions(x):
    found = engine.components(x, scale=False)
    scores, rebuilt = found.scores(2)[:, 1:-1].to_numpy(), found.reconstruction(2).to_numpy()
    assert_allclose(found.correlations(2)[:, 1:], np.corrcoef(x.T, scores.T)[:5, 5:])
    assert_allclose(found.quality(2)["rms_error"], (x - rebuilt).std(axis=0, ddof=1))
    assert_allclose(found.quality(2)["reproduced"], rebuilt.var(axis=0) / x.var(axis=0))
    assert found.total_variance == pytest.approx(np.trace(np.cov(x.T)))
    assert found.log_generalized_variance == pytest.approx(np.linalg.slogdet(np.cov(x.T))[1])


def test_the_ellipse_of_a_score_plot_uses_two_dimensions(x):
    found = engine.components(x)
    limit = 199**2 / 200 * stats.beta.ppf(0.95, 1, 197 / 2)
    assert_allclose(found.radii([1, 3]), np.sqrt(limit * found.variances[[0, 2]]))


def test_a_robust_analysis_maps_the_outliers(rng, x):
    x[:8, 0] += 25
    found = engine.components(x, robust=True)
    assert found.outliers[:8].all() and "regular" not in found.outlier_map(2)[0]["kind"][:8]
    assert_allclose(found.variances, engine.components(x[8:]).variances, rtol=0.05)


def test_checks_of_a_reference_say_what_is_wrong(rng):
    def checks(x):
        return engine.check_reference(engine.fit(x, "classical"), engine.read(x))

    clean, shifted = checks(simulated.rows(rng, 500, 5)), simulated.rows(rng, 500, 5)
    shifted[:75] += 9
    assert (
        "follow the line" in clean.tails.summary
        and "independent of" in clean.autocorrelation.summary
    )
    assert "more common" in checks(simulated.rows(rng, 500, 5, tails=5)).tails.summary
    assert "resemble" in checks(simulated.rows(rng, 500, 5, phi=0.8)).autocorrelation.summary
    assert (checks(shifted).masking.table["kind"][:75] == "masked").mean() > 0.8
