import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import stats

from benchmarks import simulated
from engine.stats.gaussian import covariance as gaussian
from engine.stats.limits.tails import Tail
from engine.stats.series import autoregression, smoothing
from engine.stats.series import order as series
from engine.stats.series.held_out import Fold

SEEDS = st.integers(0, 10_000)


@given(SEEDS, st.floats(0.01, 0.9))
def test_smoothing_holds_its_value_over_gaps(seed, weight):
    rng = np.random.default_rng(seed)
    x = np.where(rng.random((30, 3)) < 0.2, np.nan, rng.standard_normal((30, 3)))
    expected = (
        pd.DataFrame(np.vstack([np.ones(3), x]))
        .ewm(alpha=weight, adjust=False, ignore_na=True)
        .mean()
    )
    assert_allclose(smoothing.smooth(x, weight, np.ones(3)), expected[1:])


@given(SEEDS)
def test_surprise_is_the_conditional_gaussian_for_any_gaps(seed):
    rng = np.random.default_rng(seed)
    stack = autoregression.stacked(simulated.rows(rng, 300, 3, phi=0.7), np.arange(300) == 0, 2)[2:]
    model = autoregression.fitted(
        Fold(slice(0), np.zeros(9), np.cov(stack.T)), 3, autoregression.Choice(2, 0.01, 0.0)
    )
    cross = model.past @ model.slopes
    joint = np.block([[model.errors + model.slopes.T @ cross, cross.T], [cross, model.past]])
    row = np.where(np.append([False, *(rng.random(7) < 0.4)], False), np.nan, stack[5])

    def t2(at):
        return row[at] @ np.linalg.solve(joint[np.ix_(at, at)], row[at])

    has = np.flatnonzero(~np.isnan(row))
    assert model.surprise(row[None]).t2[0] == pytest.approx(t2(has) - t2(has[has >= 3]), abs=1e-7)


@pytest.mark.parametrize("law", [stats.chi2(10), stats.f(10, 6), stats.lognorm(0.7)])
@pytest.mark.parametrize("alpha", [0.05, 0.01, 1e-4])
def test_a_fitted_tail_gives_about_its_alpha(rng, law, alpha):
    rates = [law.sf(Tail.of(law.rvs(20_000, random_state=rng)).limit(alpha)) for _ in range(20)]
    assert 0.5 * alpha < np.mean(rates) < 2.2 * alpha


def test_memory_of_an_ar1_series(rng):
    x = simulated.rows(rng, 100_000, 2, phi=0.8)
    assert_allclose([series.autocorrelation_time(x), series.inertia(x)], 1.8 / 0.2, rtol=0.1)


def test_em_recovers_a_covariance_from_gaps_that_depend_on_other_stations(rng):
    x = simulated.rows(rng, 20_000, 3)
    x[x[:, 0] > 0.5, 1] = np.nan
    found = gaussian.moments(x)
    assert_allclose(found.center, 0, atol=0.03)
    assert_allclose(found.covariance, simulated.correlation(3), atol=0.06)
