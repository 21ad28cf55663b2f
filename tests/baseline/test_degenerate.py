"""Any table gives a result or a `StationwatchError`. A NumPy warning fails every test."""

from contextlib import suppress

import degenerate
import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

import engine
from benchmarks import simulated

CHOICES = [
    {},
    {"method": "classical"},
    {"method": "robust"},
    {"method": "chebyshev"},
    {"method": "pca"},
    {"method": "pca", "scale": False, "robust": False},
    {"covariance": "successive"},
    {"subgroup": 4},
    {"by": "product"},
]


@settings(max_examples=80)
@given(
    seed=st.integers(0, 999),
    rows=st.sampled_from([3, 8, 15, 30, 55, 130, 300]),
    kinds=st.lists(st.sampled_from(list(degenerate.COLUMNS)), min_size=1, max_size=6),
    pauses=st.booleans(),
    choices=st.just({}) | st.sampled_from(CHOICES),
)
@example(seed=0, rows=130, kinds=["steps after gaps"], pauses=False, choices={})
@example(seed=0, rows=130, kinds=["lagged", "steps after pauses"], pauses=True, choices={})
@example(seed=0, rows=300, kinds=["copy but once"], pauses=False, choices={})
@example(seed=0, rows=300, kinds=["noise", "huge"], pauses=False, choices=CHOICES[5])
@example(seed=0, rows=30, kinds=["counter", "begins"], pauses=False, choices=CHOICES[6])
@example(seed=0, rows=3, kinds=["noise"], pauses=False, choices=CHOICES[7])
def test_any_table_gives_a_result_or_a_sentence(seed, rows, kinds, pauses, choices):
    frame = degenerate.table(seed, rows, kinds, pauses)
    for fit in (engine.fit, lambda table, **more: engine.study(table, **more).baseline):
        baseline = None
        with suppress(engine.StationwatchError):
            table = engine.read(frame, stations=frame.columns[1:-1])
            baseline = fit(table, health=True, **choices)
        if baseline:
            study = engine.Study(engine.load(baseline.to_json()), table)
            assert study.scores["severity"].drop_nulls().is_finite().all()
            assert study.verdict.headline and study.events["summary"].null_count() == 0


def test_a_severity_too_large_to_square_is_still_ranked_first(rng):
    x = rng.standard_normal((300, 2)) * [1, 1e-90]
    x[250, 1], x[280, 0] = 1.0, 9.0
    events = engine.study(x, method="classical", rows=(1, 200)).events
    assert events["peak_row"][0] == 251 and events["peak_severity"][0] > 1e160


@pytest.mark.parametrize("row", [3, 250, 500])
def test_a_setpoint_that_changes_once_does_not_blind_the_other_stations(rng, row):
    x = np.column_stack([simulated.rows(rng, 1_000, 4, 0.8), 180 + 5 * (np.arange(1_000) > row)])
    x[900, 1] += 8
    frame = simulated.timed(x)
    scores = engine.fit(frame[:600]).score(frame[600:])
    assert scores["out_of_control"][300] and scores["top_station"][300] == "x2"
    assert scores["out_of_control"][:300].mean() < 0.03


@pytest.mark.parametrize(
    "name",
    [
        "plants/solar_inverter.csv",
        "plants/engines.txt",
        "plants/air_handler_seasons.csv",
        "exports/steps_only_after_gaps.csv",
    ],
)
def test_real_stations_that_stop_varying_are_fitted(shared, name):
    table = engine.read(shared / name)
    for scores in (engine.study(table).scores, engine.fit(table).reference_scores):
        assert scores["severity"].count() and scores["severity"].drop_nulls().is_finite().all()
