import numpy as np
import polars as pl

from benchmarks import simulated


def test_every_question_of_the_compare_page(visitor, rng, tmp_path):
    x = simulated.rows(rng, 1_000, 4, 0.5)
    x[500:, 2] += 1
    simulated.timed(x).with_columns(
        crew=np.array(list("ABC"))[rng.integers(3, size=1_000)]
    ).write_csv(tmp_path / "repair.csv")
    visitor.drop(tmp_path / "repair.csv")
    visitor.go("Compare")
    visitor.sees("the 3 groups differ")
    visitor.press("Periods that I mark", "radio")
    visitor.drag("marks", (0.02, 0.5), (0.48, 0.5))
    visitor.drag("marks", (0.52, 0.5), (0.98, 0.5))
    visitor.sees("'After' differs from 'Before' (p ≤ 0.001): 'x3' is")
    visitor.sees("Rows resemble their neighbours")
    assert len(visitor.traces("forest")["Estimate"]) and "Stated" in visitor.traces("ellipse")
    visitor.press("Is the shape the same?", "radio")
    visitor.sees("The shapes differ")
    visitor.press("Is it on target?", "radio")
    visitor.type_in_grid("target", 0, 2)
    visitor.sees("The process is off target")
    visitor.press("Are these tied to those?", "radio")
    visitor.choose("These stations", "x1")
    visitor.choose("Those stations", "x2")
    visitor.sees("correlate at 0.7")
    visitor.press("Does a relation hold?", "radio")
    visitor.sees("stated relation")
    visitor.fill("Last row", 1)
    visitor.sees("choose other rows")


def test_patterns_in_events_and_in_a_dropped_log(visitor, rng, tmp_path):
    x = simulated.rows(rng, 20_000, 6, covariance=np.eye(6))
    for day in range(13):
        x[1_440 * day + 100 + day, [1, 4]] += 12
        x[1_440 * day + 600, 3] += 12
    simulated.timed(x).write_csv(tmp_path / "month.csv")
    visitor.drop(tmp_path / "month.csv")
    visitor.go("Patterns")
    visitor.sees("With 'x5' comes 'x2' 100% of the time")
    visitor.press("What goes with what?", "radio")
    visitor.sees("'x4' with '06:00 to 14:00'")
    pl.DataFrame(
        {"cause": ["jam"] * 30 + ["leak"] * 30, "line": ["A"] * 27 + ["B"] * 33}
    ).write_csv(tmp_path / "log.csv")
    visitor.press("A table of categories", "radio")
    visitor.drop(tmp_path / "log.csv")
    visitor.sees("'jam' with 'A': 27 times")
