import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import engine
from benchmarks import simulated


@pytest.mark.parametrize("p", [20, 100])
def test_three_scattered_faults_are_named_exactly(rng, p):
    right = []
    for _ in range(25):
        x = simulated.rows(rng, 10 * p + 10, p, covariance=simulated.network(rng, p))
        baseline = engine.fit(x[10:], "classical")
        for row in x[:10]:
            at = rng.choice(p, 3, replace=False)
            row[at] += 4 * rng.choice([-1, 1], 3)
            if baseline.score(row[None])["out_of_control"][0]:
                right.append(
                    set(baseline.explain(row[None], 1).suspects) == {f"x{j + 1}" for j in at}
                )
    assert len(right) > 200 and np.mean(right) >= 0.9


def test_the_expected_value_is_the_regression_prediction_with_its_interval(rng):
    x, row = simulated.rows(rng, 40, 4), np.array([0.5, 9.0, -0.2, 0.1])
    found = engine.fit(x, "classical").explain(row[None], 1)
    design, new = np.c_[np.ones(40), np.delete(x, 1, 1)], np.r_[1, np.delete(row, 1)]
    slopes, (squares,), *_ = np.linalg.lstsq(design, x[:, 1])
    error = np.sqrt(squares / 36 * (1 + new @ np.linalg.solve(design.T @ design, new)))
    top = found.stations.row(0, named=True)
    assert found.suspects == ["x2"]
    assert_allclose([top["low"], top["high"]], stats.t.interval(0.95, 36, new @ slopes, error))
    assert top["conditional_p"] == pytest.approx(2 * stats.t.sf((9 - new @ slopes) / error, 36))
    assert f"read 9.0; the other stations imply {new @ slopes:.1f}" in found.summary


def test_contributions_are_the_share_of_t2_that_dropping_a_station_removes(rng):
    x = simulated.rows(rng, 60, 4)
    whole = engine.fit(x, "classical")
    for name, shares in whole.contributions(x).to_dict().items():
        rest = engine.fit(x, "classical", stations=[s for s in whole.stations if s != name])
        assert_allclose(shares, 1 - rest.score(x)["t2"] / whole.score(x)["t2"], atol=1e-10)


def test_terms_in_any_order_sum_to_t2(rng):
    baseline = engine.fit(x := simulated.rows(rng, 60, 4), "classical")
    for order in (["x1", "x2", "x3", "x4"], ["x3", "x1", "x4", "x2"]):
        assert baseline.explain(x, 7).terms(order)["term"].sum() == pytest.approx(
            baseline.score(x)["t2"][6]
        )
    with pytest.raises(engine.StationwatchError, match="'x9'"):
        baseline.explain(x, 7).terms(["x9"])


def test_a_diagnosis_tells_out_of_range_from_out_of_step_and_may_blame_no_one(rng):
    baseline = engine.fit(
        simulated.rows(rng, 500, 12, covariance=0.95 + 0.05 * np.eye(12)), "classical"
    )
    rows = np.array([2 * np.eye(12)[3], 7 * np.eye(12)[3], np.zeros(12), np.full(12, 12.0)])
    step, far, calm, wide = (baseline.explain(rows, row) for row in (1, 2, 3, 4))
    assert "out of step" in step.summary and "above its own normal range" in far.summary
    assert calm.suspects == wide.suspects == []
    assert "in control" in calm.summary and "process-wide" in wide.summary


@pytest.mark.parametrize("process", [{"tails": 4}, {"phi": 0.95}])
def test_intervals_cover_heavy_tailed_and_autocorrelated_readings(rng, process):
    covered = []
    for _ in range(8):
        study = engine.study(simulated.rows(rng, 3_000, 6, **process), rows=(1, 600))
        trace = study.trace(study.explain_row(5), "x3", 601, 3_000)
        covered.append(trace["reading"].is_between(trace["low"], trace["high"]).mean())
    assert 0.925 < np.mean(covered) < 0.97


def test_a_jump_in_a_wandering_station_is_explained_by_its_forecast(rng):
    x = simulated.rows(rng, 900, 6, phi=0.995)
    truth, x[800, 2] = x[800, 2], x[800, 2] + 1
    found = engine.fit(x[:700]).explain(x, 801)
    assert found.suspects == ["x3"] and "its last readings" in found.summary
    assert found.stations["expected"][0] == pytest.approx(truth, abs=0.2)


def test_a_row_that_does_not_exist_is_refused(rng):
    with pytest.raises(engine.StationwatchError, match="no row 0"):
        engine.fit(x := simulated.rows(rng, 30, 2)).explain(x, 0)
