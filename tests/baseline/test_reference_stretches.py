"""A reference of several stretches, and choices that name what is not there."""

import subprocess
import sys

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import engine
from benchmarks import simulated
from engine.baseline.choice import Reference
from engine.baseline.reference import excerpt

TWO = [(1, 300), (701, 900)]
PAIRS = st.lists(st.tuples(st.integers(1, 40), st.integers(1, 40)).map(sorted), min_size=1)


def rows_in(stretches):
    return {row for first, last in stretches for row in range(first, last + 1)}


@given(PAIRS, PAIRS)
def test_stretches_have_one_form_and_exclusions_fall_inside_or_outside(pairs, excluded):
    spec = engine.Spec(rows=pairs)
    assert spec == engine.Spec(rows=np.array(pairs[::-1])) == engine.Spec(rows=spec.rows)
    assert rows_in(spec.stretches) == rows_in(pairs)
    assert spec.rows == (spec.stretches if len(spec.stretches) > 1 else spec.stretches[0])
    reference = Reference.of_choice(spec.stretches)
    assert rows_in(reference.within(excluded)) == rows_in(excluded) & rows_in(pairs)
    assert ("outside" in reference.exclusions(excluded)) == bool(rows_in(excluded) - rows_in(pairs))


def test_the_centre_is_that_of_the_stretches(rng):
    x = simulated.rows(rng, 1_000, 3)
    baseline = engine.load(engine.fit(x, "classical", rows=TWO).to_json())
    assert baseline.center == pytest.approx(np.vstack([x[:300], x[700:900]]).mean(axis=0))
    assert baseline.spec.rows == tuple(TWO) and baseline.reference == TWO and baseline.n == 500
    with pytest.raises(engine.StationwatchError, match="ends in row 900, and this data has 800"):
        engine.fit(x[:800], spec=baseline.spec)


@pytest.mark.parametrize(
    "choices", [{}, {"covariance": "successive"}, {"follow": True}, {"subgroup": 5}], ids=str
)
def test_a_gap_between_stretches_counts_as_excluded_rows_do(rng, choices):
    x = simulated.rows(rng, 1_000, 3, phi=0.8)
    x[300:700] += 50
    one = engine.fit(x, rows=TWO, **choices)
    other = engine.fit(x, rows=(1, 900), exclude_rows=[(301, 700)], **choices)
    assert one.score(x).equals(other.score(x))


def test_a_large_file_keeps_short_stretches_that_lie_far_apart(rng, tmp_path, monkeypatch):
    monkeypatch.setattr(excerpt, "_LARGE_BYTES", 0)
    monkeypatch.setattr(excerpt, "_CELLS", 3_000)
    x = simulated.rows(rng, 20_000, 3)
    simulated.timed(x).write_csv(path := tmp_path / "large.csv")
    baseline = engine.fit(path, "classical", rows=[(101, 200), (19_001, 19_100)])
    assert baseline.center == pytest.approx(np.vstack([x[100:200], x[19_000:19_100]]).mean(axis=0))


def test_a_study_names_its_stretches(rng):
    study = engine.study(simulated.rows(rng, 1_000, 3), rows=TWO)
    assert study.reference.skipped == ((301, 700),) and study.baseline.spec.rows == tuple(TWO)
    told = study.reference.sentence(study.table)
    assert told == "The reference is rows 1 to 300 and 701 to 900: your choice."


@pytest.mark.parametrize("rows", [[], [(1, 9), (30, 20)], [(1, 9), 12], [(1, 9), (40, 51)], "1:9"])
def test_stretches_that_cannot_be_are_refused(rng, rows):
    with pytest.raises(engine.StationwatchError, match="must be a first and a last row"):
        engine.fit(simulated.rows(rng, 50, 2), rows=rows)


def test_an_exclusion_outside_the_reference_is_noted(rng):
    x = simulated.rows(rng, 1_000, 3)
    notes = engine.fit(x, rows=TWO, exclude_rows=[5, (290, 310), 950]).notes
    assert notes[0].startswith("Excluding rows 301 to 310 and 950 changes nothing")
    assert "Excluding row 950" in engine.study(x, exclude_rows=950).baseline.notes[0]
    assert "Excluding" not in " ".join(engine.fit(x, rows=TWO, exclude_rows=5).notes)


@pytest.fixture
def plant(rng):
    frame = pl.DataFrame(simulated.rows(rng, 200, 3), ["Flow", "Level (%)", "Speed"], orient="row")
    return frame.with_columns(product=pl.Series(["a", "b"] * 100))


@pytest.mark.parametrize("make", [engine.fit, engine.study])
@pytest.mark.parametrize(
    "choices",
    [
        {"stations": ["Flow", "Levle"]},
        {"out_of_service": "Levle"},
        {"drivers": "Levle"},
        {"kinds": {"Levle": "angle"}},
        {"deadband": {"Levle": 1}},
        {"subgroup": "Levle"},
        {"by": "Levle"},
        {"by": "Levle", "recognise_modes": True},
        {"running": "Levle > 0"},
        {"weights": "Levle"},
    ],
    ids=str,
)
def test_a_mistyped_name_gets_a_suggestion(plant, make, choices):
    with pytest.raises(engine.StationwatchError, match=r"'Levle'.*Did you mean 'Level \(%\)'\?"):
        make(plant, **choices)


def test_a_station_out_of_service_may_have_left_the_data_that_a_spec_is_used_on(plant):
    spec = engine.fit(plant).without("Speed").spec
    baseline = engine.study(plant.drop("Speed"), spec=spec).baseline
    assert "no station 'Speed' to take out of service" in baseline.notes[0]


def test_saving_survives_the_garbage_collector(root):
    program = (
        "import gc, numpy, engine;"
        "x = numpy.random.default_rng(0).normal(size=(99, 2));"
        "baseline = engine.fit(x, 'classical', rows=[(1, 40), (50, 90)]);"
        "engine.load(baseline.to_json());"
        "gc.collect()"
    )
    subprocess.run([sys.executable, "-c", program], cwd=root, check=True)
