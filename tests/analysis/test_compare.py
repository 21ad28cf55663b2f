import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import stats

import engine
from benchmarks import significance, simulated


def test_hotelling_matches_rrcov(shared, reference):
    cases, iris = reference("rrcov_hotelling_tests"), engine.read(shared / "iris/iris.csv")
    phases = {path: shared / path for path in cases["bimetal_two_sample"]["data"]}
    found = {
        "dowel_one_sample": engine.compare_to_target(
            shared / "dowel/dowel_phase1.csv", [0.5, 1], independent=True
        ),
        "setosa_one_sample": engine.compare_to_target(
            iris[:50], [5, 3.4, 1.5, 0.25], independent=True
        ),
        "bimetal_two_sample": engine.compare_groups(phases, pooled=True, independent=True),
        "iris_two_sample": engine.compare_groups(
            iris[50:], "Species", pooled=True, independent=True
        ),
    }
    for name, test in found.items():
        expected = [
            cases[name][key] for key in ("t2", "f", "df1", "df2", "derived_p_value_upper_tail")
        ]
        assert_allclose([test.t2, test.f, test.df1, test.df2, test.p_value], expected, rtol=1e-9)


def test_manova_matches_r(shared, reference):
    for case in reference("manova").values():
        found = engine.manova(
            shared / case["data"][0], case["group"], stations=case["columns"], independent=True
        )
        assert_allclose(found.eigenvalues, case["eigenvalues"][:2], rtol=1e-9)
        for row in found.tests.iter_rows(named=True):
            keys = ["statistic", "f", "df1", "df2", *["p_value"] * (row["test"] != "Roy")]
            assert_allclose(
                [row[key] for key in keys],
                [case[row["test"]][key] for key in keys],
                atol=1e-300,
                rtol=1e-8,
            )


def test_canonical_correlations_match_r(shared, reference):
    for case in reference("cancor").values():
        table = engine.read(shared / case["data"][0])
        found = engine.relate_blocks(table, case["x_columns"], case["y_columns"])
        assert_allclose(found.correlations, case["correlations"], rtol=1e-9)
        expected = np.vstack([case["x_coefficients"], case["y_coefficients"]]) * np.sqrt(
            len(table) - 1
        )
        assert_allclose(np.abs(found.weights[:, 2:].to_numpy()), np.abs(expected), rtol=1e-7)
        a, x = (
            len(case["x_columns"]),
            table.values[case["x_columns"] + case["y_columns"]].to_numpy(),
        )
        assert_allclose(found.covariances, np.linalg.svdvals(np.cov(x.T)[:a, a:]))


@given(st.integers(0, 10_000))
def test_intervals_and_the_furthest_combination_follow_from_t_tests(seed):
    x = simulated.rows(np.random.default_rng(seed), 25, 3) + 0.3
    found = engine.compare_to_target(x, 0, independent=True)
    table = found.intervals
    assert stats.ttest_1samp(x @ table["weight"].to_numpy(), 0).statistic ** 2 == pytest.approx(
        found.t2
    )
    assert_allclose(
        table["bonferroni_low"], stats.ttest_1samp(x, 0).confidence_interval(1 - 0.05 / 3).low
    )
    assert_allclose(found.ellipse("x1", "x3").max(axis=1), table["high"].gather([0, 2]), atol=2e-3)
    edge = (
        x.mean(axis=0)
        + np.cov(x.T)[0] / np.var(x[:, 0], ddof=1) * (table["high"] - table["estimate"])[0]
    )
    assert engine.compare_to_target(x, edge, independent=True).p_value == pytest.approx(0.05)


def test_on_one_station_the_default_is_welchs_test(rng):
    a, b = rng.normal(size=(40, 1)), 3 * rng.normal(size=(90, 1)) + 2.5
    found = engine.compare_groups({"a": a, "b": b}, difference={"x1": 2}, independent=True)
    assert found.p_value == pytest.approx(stats.ttest_ind(a + 2, b, equal_var=False).pvalue[0])


@pytest.mark.parametrize("test", [name for name in significance.TESTS if "pooled" not in name])
def test_a_true_null_is_rejected_about_one_time_in_twenty(test):
    rate = significance.rejected(test, 60, runs=500)
    assert rate == pytest.approx(0.05, abs=2.8 * np.sqrt(0.05 * 0.95 / 500))


def test_autocorrelated_rows_are_allowed_for_and_a_real_change_is_still_named(rng):
    assert significance.rejected("Two groups", 200, 0.8, runs=400) < 0.1
    x = simulated.rows(rng, 2_000, 4, 0.8)
    x[1_000:, 2] += 1
    found = engine.compare_groups(x, {"before": (1, 1_000), "after": (1_001, 2_000)})
    assert "'after' differs from 'before'" in found.summary and "'x3' is" in found.summary
    assert "higher" in found.summary and "resemble their neighbours" in found.notes[0]


@pytest.mark.parametrize(
    ("shift", "rejected"), [(1.0, [False, True]), ([1, -1, 1, -1], [True, False])]
)
def test_profiles_tell_level_from_shape(rng, shift, rejected):
    a, b = simulated.rows(rng, 80, 4), simulated.rows(rng, 80, 4) + shift
    tests = engine.compare_profiles({"a": a, "b": b}, pooled=True, independent=True).tests
    assert (tests["p_value"][:2] < 0.01).to_list() == rejected
    assert tests["p_value"][1] == pytest.approx(
        stats.ttest_ind(a.mean(axis=1), b.mean(axis=1)).pvalue
    )


def test_a_drift_that_alternating_groups_share_does_not_hide_their_difference(rng):
    night = np.arange(2_000) // 8 % 2
    x = 5 * simulated.rows(rng, 2_000, 3, 0.999) + simulated.rows(rng, 2_000, 3)
    x[:, 1] += 0.4 * night
    assert "'x2' is 0." in engine.compare_groups(x, night).summary
    assert significance.rejected("Two groups taking turns", 300, 0.8, runs=300) < 0.1


def test_a_repeated_relation_counts_once(rng):
    x = simulated.rows(rng, 30, 3)
    found = engine.linear_hypothesis(
        x, [{"x1": 1, "x3": -1}, {"x1": 2, "x3": -2}], [0.1, 0.2], independent=True
    )
    assert found.df1 == 1 and found.p_value == pytest.approx(
        stats.ttest_1samp(x[:, 0] - x[:, 2], 0.1).pvalue
    )


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (lambda x: engine.compare_to_target(x[:3], 0), "too few rows .* Give more rows"),
        (lambda x: engine.compare_groups(x, {"a": (1, 2), "b": (3, 40)}), "'a' has too few rows"),
        (lambda x: engine.manova(x, ["a"] * 40), "only 'a'; choose other labels"),
        (lambda x: engine.compare_groups(x, np.arange(40) % 3), "use manova"),
        (lambda x: engine.compare_to_target(x[:, [0, 1, 0]], 0), "'x3'. Leave them out"),
        (lambda x: engine.relate_blocks(x[:, [0, 0, 1]], ["x1", "x2"], ["x3"]), "'x2'. Leave"),
        (lambda x: engine.relate_blocks(x, ["x1"], ["x1"]), "no station can be in both"),
        (lambda x: engine.compare_to_target(x, [1, 2]), "a number for each"),
        (lambda x: engine.linear_hypothesis(x, [[1, 0, 0, 0]] * 2, [0, 1]), "contradict"),
    ],
)
def test_what_cannot_be_tested_gets_a_sentence(rng, ask, message):
    with pytest.raises(engine.StationwatchError, match=message):
        ask(simulated.rows(rng, 40, 4))
