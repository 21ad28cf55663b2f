"""What every registered check and expectation has to do. A new one is tested here unasked."""

from functools import cache
from itertools import pairwise

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import engine
from benchmarks import simulated
from engine.control import checks
from engine.control.expectations import EXPECTATIONS
from engine.control.expectations.expectation import Expectation
from engine.detect.event_table import in_order

ALPHA, REFERENCE, LATER, P = 0.02, 500, 400, 5
OF_ROWS = [*checks.OF_METHODS, *checks.OPTIONAL]
EVERY = [*OF_ROWS, *checks.HEALTH]
# The autocorrelation of each station, whether a copy of the first is added, and the choices.
PLANTS = [
    (0.0, False, {"method": "classical", "health": True}),
    (0.0, True, {"method": "pca", "components": 2}),
    (0.0, True, {"method": "classical"}),
    (np.array([0.7, 0.7, 0.7, 0.7, 1.0]), False, {}),
    (np.array([0.0, 0.0, 0.9, 0.9, 1.0]), False, {}),
    (0.8, False, {"follow": True}),
    *((0.0, False, {"method": "classical", "checks": [name]}) for name in checks.OPTIONAL),
]


def healthy(plant, seed, rows):
    phi, copied, _ = PLANTS[plant]
    x = simulated.rows(np.random.default_rng(seed), rows, P)
    for t in range(1, rows * np.any(phi)):
        x[t] += phi * x[t - 1]
    return np.column_stack([x, x[:, 0]]) if copied else x


@cache
def fitted(plant, seed=0):
    x = healthy(plant, seed, REFERENCE)
    return engine.fit(simulated.timed(x), alpha=ALPHA, **PLANTS[plant][2])


@cache
def plant_with(name):
    """The first plant whose baseline has that part."""
    return next(plant for plant in range(len(PLANTS)) if name in fitted(plant).chart.parts)


@cache
def troubled(name):
    """A baseline with that part, and later rows with every kind of fault, and gaps."""
    plant = plant_with(name)
    x = healthy(plant, 0, REFERENCE + LATER)[REFERENCE:]
    x[30, 0] += 20
    x[100:180, 1] += 9
    x[200:250, 2] = 0.25
    x[280:310, 3] = np.nan
    x[330:334] = np.nan
    x[370:, 0] -= 12
    x[np.random.default_rng(1).random(x.shape) < 0.02] = np.nan
    x[30, 0] = 20
    return fitted(plant), engine.read(simulated.timed(x))


def signals(baseline, name, data):
    """The share of rows in which that check signals, or which its events cover."""
    check = baseline.chart.parts[name]
    if name in checks.HEALTH:
        events = baseline.events(data).filter(pl.col("kinds").list.contains(name))
        return (events["end_row"] - events["start_row"] + 1).sum() / len(data)
    return baseline.score(data).select(check.beyond(baseline.alpha)).to_series().mean()


@pytest.mark.parametrize("name", EVERY)
@settings(max_examples=4)
@given(cuts=st.sets(st.integers(1, LATER - 1), min_size=1, max_size=20))
def test_batches_and_saved_states_never_change_a_result(name, cuts):
    baseline, table = troubled(name)
    state, scores, events = baseline.start(), [], []
    for batch in [*(table[a:b] for a, b in pairwise([0, *sorted(cuts), LATER])), None]:
        step = baseline.step(state, batch)
        state = engine.State.load(step.state.to_json())
        scores.append(step.scores)
        events.append(step.events)
    assert pl.concat([s for s in scores if s.height]).equals(baseline.score(table))
    assert in_order(pl.concat([e for e in events if e.height])).equals(baseline.events(table))


@pytest.mark.parametrize("name", EVERY)
def test_a_saved_check_gives_the_same_results(name):
    baseline, table = troubled(name)
    loaded = engine.load(baseline.to_json())
    for ours, theirs in ((loaded, baseline), (loaded.with_alpha(1e-4), baseline.with_alpha(1e-4))):
        assert ours.score(table).equals(theirs.score(table))
        assert ours.events(table).equals(theirs.events(table))
        assert ours.describe() == theirs.describe()
    assert loaded.to_json() == baseline.to_json()


@pytest.mark.parametrize("name", EVERY)
def test_a_check_sees_some_fault_and_says_what_it_is(name):
    baseline, table = troubled(name)
    check = baseline.chart.parts[name]
    assert signals(baseline, name, table) > ALPHA
    assert check.name == name and check.title and check.meaning.endswith(".")
    assert name in checks.HEALTH or set(check.describe(1)) & set(baseline.describe())


@pytest.mark.parametrize("name", OF_ROWS)
def test_a_row_with_a_gap_is_scored_and_an_empty_one_is_not(name):
    baseline, table = troubled(name)
    scores, empty = baseline.score(table), np.isnan(table.values.to_numpy()).all(axis=1)
    assert_array_equal(scores["severity"].is_null(), empty)
    assert scores[baseline.chart.parts[name].column][282:310].is_finite().sum() == 28
    assert scores["out_of_control"].equals(scores["severity"] > 1)


@pytest.mark.parametrize("name", EVERY)
@pytest.mark.parametrize("gaps", ["none", "scattered", "a dead station"])
def test_a_check_keeps_its_share_of_alpha(name, gaps):
    plant, rates = plant_with(name), []
    for seed in range(6):
        x = healthy(plant, seed, REFERENCE + 3_000)[REFERENCE:]
        if gaps == "scattered":
            x[np.random.default_rng(seed).random(x.shape) < 0.05] = np.nan
        baseline = fitted(plant, seed).without("x3" if gaps == "a dead station" else [])
        if name in baseline.chart.parts:
            rates.append(signals(baseline, name, simulated.timed(x)))
    alpha = fitted(plant).chart.parts[name].alpha
    if name == "own":  # its share is too small to show in so few rows
        alpha = ALPHA / 20
    assert len(rates) > 3 and np.mean(rates) < 1.6 * alpha
    if gaps == "none" and name in ("t2", "component_t2", "spe", "sudden", *checks.OPTIONAL):
        assert np.mean(rates) > alpha / 3


@pytest.mark.parametrize("name", EVERY)
def test_a_stricter_alpha_never_lowers_a_limit(name):
    baseline = fitted(plant_with(name))
    usual, strict = (baseline.with_alpha(a).chart.parts[name].limits() for a in (ALPHA, 1e-6))
    assert (strict >= usual).all()


@pytest.mark.parametrize("plant", range(len(PLANTS)))
def test_the_shares_of_a_chart_make_one_alpha(plant):
    shares = [check.share for check in fitted(plant).checks if check.limit_column]
    assert sum(shares) == pytest.approx(1, abs=0.002)


@pytest.mark.parametrize("name", EXPECTATIONS)
def test_an_expectation_uses_no_later_row_and_resumes_from_its_memory(name):
    baseline, table = troubled(name)
    [(chart, _, points)] = baseline.divided(baseline.rows_of(table), None)
    expectation = chart.parts[name]
    whole = expectation.expected(points, expectation.start(), np.arange(LATER))
    for cut in (1, 31, 285, 332):
        first = expectation.expected(points[:cut], expectation.start(), np.arange(cut))
        memory = expectation.remember(points[:cut], expectation.start())
        rest = expectation.expected(points[cut:], memory, np.arange(LATER - cut))
        assert_array_equal(np.vstack([first, rest]), whole)
        assert expectation.accepts(memory)


@pytest.mark.parametrize("name", EXPECTATIONS)
def test_an_expectations_own_residuals_are_the_plain_ones(name):
    baseline = fitted(plant := plant_with(name))
    [(chart, _, points)] = baseline.divided(baseline.rows_of(healthy(plant, 3, 50)), None)
    expectation = chart.parts[name]
    own, plain = (
        kind.residuals(expectation, points, expectation.start()).distances
        for kind in (type(expectation), Expectation)
    )
    assert_allclose(own.t2[5:], plain.t2[5:], rtol=1e-8)
