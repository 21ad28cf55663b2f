"""A single file, with nothing set."""

import subprocess
import sys

import numpy as np
import polars as pl
import pytest

import engine
from benchmarks import simulated


@pytest.mark.parametrize("share", [0.2, 0.5, 0.8])
@pytest.mark.parametrize("process", [{}, {"phi": 0.9}, {"tails": 5}])
@pytest.mark.parametrize("n", [400, 5_000])
def test_a_lasting_fault_is_kept_out_of_the_reference_and_found_where_it_starts(
    rng, share, process, n
):
    x, start = simulated.rows(rng, n, 8, **process), int(share * n)
    x[start:, 3] += 4
    study = engine.study(simulated.timed(x))
    assert study.reference.last <= start and study.verdict.state != "in control"
    near = study.events.filter("notable", (pl.col("start_row") - start).abs() <= 10)
    assert "x4" in near["suspects"].list.first()


@pytest.mark.parametrize("process", [{}, {"phi": 0.9}, {"tails": 5}])
def test_a_healthy_file_is_calm(rng, process):
    studies = [engine.study(simulated.rows(rng, 1_500, 8, **process)) for _ in range(10)]
    assert sum(study.verdict.state == "in control" for study in studies) >= 8
    assert sum(study.reference.last == 750 for study in studies) >= 8


def test_a_short_file_is_a_phase_one_study(rng):
    study = engine.study(x := simulated.rows(rng, 25, 5))
    assert (study.reference.first, study.reference.last) == (1, 25)
    assert np.allclose(study.scores["limit"], engine.fit(x, "classical").reference_scores["limit"])


def test_the_samples_show_their_known_faults(root):
    def notable(name):
        events = engine.study(root / "data" / f"simulated_{name}.csv").events.filter("notable")
        return {
            (kind, names[0].split(" (")[0]): row
            for kind, names, row in events["kind", "suspects", "start_row"].rows()
        }

    assert notable("oven") == {("alarm", "Zone 5"): 1_351}
    assert notable("air") == {
        ("alarm", "Harbour"): 1_501,
        ("flat", "Park"): 1_702,
        ("dropout", "Airport"): 1_901,
    }
    assert notable("gauges") == {}


def test_the_samples_are_what_their_generator_writes(root, tmp_path):
    subprocess.run([sys.executable, root / "data" / "simulate.py", tmp_path], check=True)
    made = {path.name: path.read_text() for path in tmp_path.iterdir()}
    assert made == {path.name: path.read_text() for path in (root / "data").glob("*.csv")}


def test_a_small_lasting_bias_is_named_but_not_one_that_ended(rng):
    x = simulated.rows(rng, 6_000, 8, 0.3)
    x[4_000:, 5] -= 0.45
    x[3_200:4_200, 1] += 2
    (found,) = (study := engine.study(x, rows=(1, 2_000))).slow_drifts
    assert found.station == "x6" and found.summary in study.verdict.lead
    assert found.offset == pytest.approx(-0.45, abs=0.1)
    assert found.start_row == pytest.approx(4_000, abs=200)


def test_the_drifting_irish_stations_are_named_with_nothing_set(shared):
    study = engine.study(shared / "irish_wind/irish_wind.csv")
    drifts = study.events.filter("notable", kind="drift")
    offsets = dict(zip(drifts["suspects"].list.first(), drifts["offset"], strict=True))
    assert 1.3 < offsets["MUL"] < 2.6 and -1.9 < offsets["CLO"] < -1
    assert study.slow_drifts[0].station == "CLO"


def test_a_report_names_the_known_fault_and_draws_a_slow_drift(rng):
    x = simulated.rows(rng, 3_000, 5)
    fault = np.array([0, 8.0, 0, 0, 0])
    known = engine.fit_classifier({"leak": x[:300] + fault}, method="lda", normal=x[300:900])
    x[1_000:1_060] += fault
    x[1_500:, 3] += 0.8
    study = engine.study(x, rows=(1, 900), exclude_rows=5)
    findings = engine.make_report(study, classifier=known).sections
    assert any("It looks like 'leak'" in finding.sentence for finding in findings)
    assert any("'x4'" in finding.sentence and finding.figures for finding in findings)
