import numpy as np
import pytest

import engine
from benchmarks import simulated
from engine.baseline.reference import excerpt


@pytest.fixture
def large(monkeypatch, tmp_path, rng):
    """A file that counts as too large to hold, and its readings."""
    monkeypatch.setattr(excerpt, "_LARGE_BYTES", 0)
    monkeypatch.setattr(excerpt, "_CELLS", 100_000)
    x = simulated.rows(rng, 200_000, 5) + np.linspace(0, 1, 200_000)[:, None]
    simulated.timed(x).write_csv(tmp_path / "large.csv")
    return tmp_path / "large.csv", x


def test_a_large_file_is_fitted_on_rows_from_all_over_it(large):
    path, x = large
    baseline = engine.fit(path, "classical")
    rows = baseline.reference_scores["row"].to_numpy()
    assert 10_000 <= len(rows) <= 20_000 and rows[-1] > 190_000
    np.testing.assert_allclose(baseline.center, x[rows - 1].mean(axis=0))
    np.testing.assert_allclose(baseline.covariance, np.cov(x[rows - 1].T))
    np.testing.assert_allclose(baseline.center, 0.5, atol=0.05)


def test_chosen_rows_of_a_large_file_keep_their_numbers(large):
    path, x = large
    baseline = engine.fit(path, "classical", rows=(150_001, 160_000), exclude_rows=[150_002])
    np.testing.assert_allclose(baseline.center, np.delete(x[150_000:160_000], 1, 0).mean(axis=0))
    assert baseline.reference_scores["row"][:2].to_list() == [150_001, 150_003]
