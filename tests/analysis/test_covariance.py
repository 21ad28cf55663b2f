import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose
from sklearn.covariance import MinCovDet

import engine
from benchmarks import outliers, simulated


def test_mcd_determinants_are_no_worse_than_robustbase(shared, reference):
    for name, case in reference("robustbase_mcd").items():
        data = pl.read_csv(shared / case["data"][0])[case["columns"]]
        found = engine.robust_covariance(data, "mcd", case["alpha"])
        assert found.support.sum() == case["h"]
        assert found.raw_log_det == pytest.approx(
            np.linalg.slogdet(np.cov(data.to_numpy()[found.support].T))[1]
        )
        assert found.raw_log_det <= case["raw_log_det"] + 1e-9, name
        assert not name.startswith("hbk") or np.flatnonzero(found.outliers).tolist() == list(
            range(14)
        )


@pytest.mark.parametrize("kind", range(3))
def test_mcd_is_as_good_as_scikit_learns_and_reproducible(rng, kind):
    x, at = simulated.spoiled(rng, simulated.rows(rng, 600, 8), 0.2, kind)
    found = engine.robust_covariance(x)
    theirs = MinCovDet(support_fraction=(found.support.sum() + 0.5) / 600, random_state=0).fit(x)
    assert found.raw_log_det <= np.linalg.slogdet(np.cov(x[theirs.raw_support_].T))[1] + 1e-3
    assert found.outliers[at].all()
    assert np.array_equal(found.covariance, engine.robust_covariance(x).covariance)


def test_clean_rows_are_not_called_outliers(rng):
    assert (
        np.mean(
            [engine.robust_covariance(simulated.rows(rng, 100, 25)).outliers for _ in range(10)]
        )
        < 0.01
    )


def test_the_weighted_covariance_is_the_sum_over_pairs(rng):
    x = simulated.rows(rng, 40, 3)
    found = engine.robust_covariance(x, "chebyshev", refine=False)
    pairs, steps = np.outer(found.weights, found.weights) * (1 - np.eye(40)), x[:, None] - x
    assert_allclose(
        found.covariance, np.einsum("kl,kli,klj->ij", pairs, steps, steps) / (2 * pairs.sum())
    )
    assert_allclose(
        engine.robust_covariance(x, "chebyshev", weights=np.ones(40), refine=False).covariance,
        np.cov(x.T),
    )


@pytest.mark.parametrize(
    ("estimate", "share", "most"),
    [("Weighted", 0.09, 3), ("Refined", 0.2, 2), ("Refined", 0.4, 2), ("MCD, support 0.5", 0.4, 2)],
)
def test_outliers_do_not_turn_the_first_component(estimate, share, most):
    assert outliers.degrees(estimate, share) < most < 60 < outliers.degrees("Classical", share)
