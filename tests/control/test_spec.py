"""A baseline remembers every choice behind it: through its file, another fit and a refit."""

from dataclasses import FrozenInstanceError, fields
from datetime import timedelta

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import engine
from benchmarks import simulated
from engine import live

NAMES = ["x1", "x2", "x3", "x4", "x5"]
CHOICES = [
    {"method": "pca", "components": 2, "scale": False, "robust": False},
    {"components": 3, "alpha": 0.01},
    {"method": "classical", "covariance": "successive", "health": True},
    {"method": "robust", "support": 0.55, "on_delay": 3, "off_delay": 0},
    {"weights": "trust", "events_per_week": 2},
    {"subgroup": 5, "stations": ["x3", "X1"]},
    {"by": "product", "running": "speed > 10", "settling": timedelta(minutes=2), "health": False},
    {"running": ("speed", ">", 10), "settling": 1, "out_of_service": ["x2"]},
    {"by": "product", "recognise_modes": True, "method": "classical"},
    {"method": "classical", "checks": {"mewma": 0.2}},
    {"follow": True, "drivers": ["x1"], "kinds": {"x2": "sample"}, "deadband": {"x3": 0.5}},
    {"method": "classical", "drivers": "X1", "deadband": {"x3": 0.5}},
    {
        "mean": dict(zip(NAMES, np.arange(5.0), strict=True)),
        "covariance": pd.DataFrame(simulated.correlation(5), NAMES, NAMES),
    },
]


def plant(seed):
    rng, row = np.random.default_rng(seed), np.arange(400)
    x = simulated.rows(rng, 400, 5, 0.5) * np.arange(1, 6) + 40 * (row // 50 % 2)[:, None]
    frame = simulated.timed(x).with_columns(
        product=np.where(row // 50 % 2, "A", "B"),
        speed=np.where(row % 90 < 3, 0, 20),
        trust=1 + row % 3,
    )
    return engine.read(frame, labels=["speed", "trust"])


def assert_fitted_alike(ours, theirs):
    assert ours.spec == theirs.spec and ours.describe() == theirs.describe()
    assert ours.score(plant(9)).equals(theirs.score(plant(9)))
    assert ours.events(plant(9)).equals(theirs.events(plant(9)))


def test_the_choices_tried_here_are_all_there_are():
    tried = {name for choices in CHOICES for name in choices} | {"rows", "exclude_rows"}
    assert tried == {choice.name for choice in fields(engine.Spec)}


@pytest.mark.parametrize("choices", CHOICES, ids=lambda choices: ",".join(choices))
def test_a_saved_spec_fits_other_data_the_same_way(choices):
    choices = choices | {"rows": (3, 390), "exclude_rows": [(10, 20), 7]}
    spec = engine.load(engine.fit(plant(1), **choices).to_json()).spec
    assert_fitted_alike(engine.fit(plant(2), spec=spec), engine.fit(plant(2), **choices))


@pytest.mark.parametrize("choices", CHOICES, ids=lambda choices: ",".join(choices))
def test_a_refit_keeps_every_choice_but_the_rows(tmp_path, choices):
    workspace, first = engine.Workspace(tmp_path), engine.fit(plant(1), rows=(3, 390), **choices)
    monitor = workspace.monitors.add("line", first, alpha=first.alpha)
    live.add_readings(workspace, monitor, plant(2))
    for _ in range(2):
        engine.refit(workspace, monitor, 1, 400)
        stored = workspace.monitors.baseline(workspace.monitors.get("line").baseline)
        assert_fitted_alike(stored, engine.fit(plant(2), **choices))


def test_a_refit_keeps_modes_that_the_rows_do_not_name(tmp_path):
    choices = {"by": "product", "recognise_modes": True, "method": "classical", "alpha": 0.01}
    workspace = engine.Workspace(tmp_path)
    monitor = workspace.monitors.add("line", engine.fit(plant(1), **choices))
    live.add_readings(workspace, monitor, engine.read(plant(2).to_frame()["time", *NAMES]))
    assert_fitted_alike(engine.refit(workspace, monitor, 1, 400), engine.fit(plant(2), **choices))


def test_a_study_hands_its_own_choices_on():
    study = engine.study(plant(1), by="product")
    again = engine.fit(plant(1), spec=study.baseline.spec)
    assert_fitted_alike(again, study.baseline)
    assert engine.study(plant(1), spec=again.spec).scores.equals(study.scores)


def test_keywords_change_a_spec_and_copies_carry_their_changes():
    baseline = engine.fit(plant(1), "pca", events_per_week=3, rows=(1, 300))
    other = engine.fit(plant(2)[:200], spec=baseline.spec, rows=None, alpha=0.01)
    assert other.spec == engine.Spec(method="pca", alpha=0.01) and other.n == 200
    with pytest.raises(engine.StationwatchError, match="ends in row 300, and this data has 200"):
        engine.fit(plant(2)[:200], spec=baseline.spec)
    changed = baseline.with_alpha(0.02).without("X2").spec
    assert changed == engine.Spec(method="pca", alpha=0.02, rows=(1, 300), out_of_service=["x2"])
    with pytest.raises(FrozenInstanceError):
        changed.alpha = 0.5
    with pytest.raises(engine.StationwatchError, match="no option 'colour'"):
        engine.fit(plant(1), colour="red")


@given(st.lists(st.integers(1, 40) | st.tuples(st.integers(1, 20), st.integers(20, 40))))
def test_excluded_rows_have_one_form_however_they_are_given(items):
    rows = {row for item in items for row in range(np.min(item), np.max(item) + 1)}
    spec = engine.Spec(exclude_rows=items)
    assert spec == engine.Spec(exclude_rows=pl.Series(sorted(rows, reverse=True), dtype=pl.Int64))
    assert {row for first, last in spec.exclude_rows for row in range(first, last + 1)} == rows
