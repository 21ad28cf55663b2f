import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import engine
from benchmarks import significance, simulated


def test_axes_and_scores_match_mass(shared, reference):
    for case in reference("mass_lda_qda").values():
        table, lda = engine.read(shared / case["data"][0]), case["lda"]
        found = engine.discriminate(table, "species", stations=case["columns"])
        signs = np.sign(found.axes[0] * lda["scaling"][0])
        assert_allclose(found.axes * signs, lda["scaling"], rtol=1e-8)
        assert_allclose(found.projection.scores[:, 2:].to_numpy() * signs, lda["scores"], atol=1e-8)
        ratios = found.powers / (1 - found.powers) * (len(lda["scores"]) - 3) / 2
        assert_allclose(np.sqrt(ratios), lda["svd"], rtol=1e-8)


@given(st.integers(0, 10_000))
def test_weights_count_as_repeats_and_the_metric_leaves_the_scores_alone(seed):
    rng = np.random.default_rng(seed)
    y, weights = np.arange(90) % 3, rng.integers(1, 4, 90)
    x, metric = simulated.rows(rng, 90, 4) + y[:, None], simulated.network(rng, 4)
    found = engine.discriminate(x, y, weights=weights, metric=metric)
    repeated = engine.discriminate(np.repeat(x, weights, axis=0), np.repeat(y, weights))
    assert_allclose(found.powers, repeated.powers, atol=1e-9)
    total = np.trace(np.cov(x.T, aweights=weights, ddof=0) @ metric)
    assert found.inertia["total"] == pytest.approx(total)
    assert found.inertia["within"] + found.inertia["between"] == pytest.approx(total)
    assert np.corrcoef(metric @ found.directions[:, 0], found.axes[:, 0])[0, 1] > 1 - 1e-9


def test_ten_wines_differ_but_noise_of_that_shape_does_not(shared, rng):
    wines = engine.discriminate(shared / "loire_wine/loire_wine.csv", "Label")
    assert wines.shrinkage > 0 and wines.p_value < 0.05
    noise = [engine.discriminate(rng.normal(size=(10, 27)), np.arange(10) % 2) for _ in range(100)]
    assert np.mean([found.p_value <= 0.05 for found in noise]) < 0.1
    assert np.median([found.powers[0] for found in noise]) < 0.05


def test_two_periods_of_slow_noise_do_not_seem_to_differ():
    assert significance.rejected("Discriminant axes", 300, 0.8, runs=100) < 0.12


@pytest.mark.parametrize(
    ("by", "message"),
    [
        (["a"] * 20, "only 'a'"),
        (["a", "b"], "one label for each"),
        (list("abcdefghijklmnopqrst"), "two rows or more"),
        ({"a": (1, 10), "b": (8, 20)}, "Row 8 is in both"),
        ("shift", "no column 'shift'"),
        (None, "Give either"),
    ],
)
def test_unusable_labels_get_a_sentence(rng, by, message):
    with pytest.raises(engine.StationwatchError, match=message):
        engine.discriminate(pl.DataFrame(simulated.rows(rng, 20, 2)), by)
