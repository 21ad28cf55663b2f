import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import stats

import engine
from benchmarks import simulated
from engine import export


def test_correspondence_matches_factominer(shared, reference):
    case = reference("factominer")["caithness_ca"]
    found = engine.correspondence(shared / case["data"][0])
    assert_allclose(found.inertias, case["eigenvalues"], rtol=1e-9)
    assert found.chi_square == pytest.approx(case["chi_square"])
    for points, expected in ((found.rows, case["rows"]), (found.columns, case["columns"])):
        assert_allclose(
            np.abs(points[:, 2:5].to_numpy()), np.abs(expected["coordinates"]), rtol=1e-8
        )
        assert_allclose(
            100 * points[:, 5:8].to_numpy(), expected["contributions_percent"], rtol=1e-8
        )
        assert_allclose(points[:, 8:].to_numpy(), expected["cos2"], rtol=1e-8)


def test_margins_and_empty_categories_are_dropped():
    text = "cause,day,night,late,Total\nleak,30,5,0,35\njam,8,20,0,28\nTotal,38,25,0,63\n"
    expected = stats.chi2_contingency([[30, 5], [8, 20]], correction=False)
    assert engine.correspondence(text).p_value == pytest.approx(expected.pvalue)


@given(st.lists(st.sets(st.sampled_from("abcde")), min_size=5, max_size=150))
def test_rules_agree_with_counting_by_hand(records):
    def count(*items):
        return sum(set(items) <= record for record in records)

    table = engine.association_rules(records, support=0, confidence=0).table
    assert table.filter(pl.col("if").list.len() == 1).height == sum(
        count(a, b) > 1 for a in "abcde" for b in "abcde" if a != b
    )
    for given_, then, both, support, confidence, lift in table[:, :6].rows():
        assert both == count(*given_, then) and support == pytest.approx(both / len(records))
        assert confidence == pytest.approx(both / count(*given_))
        assert lift == pytest.approx(confidence * len(records) / count(then))


def test_stations_that_fail_together_and_by_night_are_found_also_from_an_export(rng):
    x = simulated.rows(rng, 20_000, 8, covariance=np.eye(8))
    for day in range(2, 13):
        x[1_440 * day + 120 + 7 * day, [1, 6]] += 9
        x[1_440 * day + 600, 3] += 9
        x[1_440 * day + 1_000, rng.integers(8)] += 9
    frame = simulated.timed(x)
    events = engine.fit(frame[:2_000], "classical", 1e-5).events(frame)
    for source in (events, export.to_csv(events)):
        rules = engine.association_rules(source).table.filter("beyond_chance")
        assert {(*given_, then) for given_, then in rules["if", "then"].rows()} == {
            ("x2", "x7"),
            ("x7", "x2"),
        }
        assert (
            "'x4' with '06:00 to 14:00'"
            in engine.correspondence(source, "suspects", "shift").summary
        )


def test_a_log_of_text_alone_is_read_and_noise_in_it_is_called_chance(rng):
    log = pl.DataFrame(
        {
            name: rng.choice([f"{name} {i}" for i in range(3)], 500)
            for name in ("cause", "crew", "line")
        }
    )
    text = "Fault log\n" + log.write_csv(separator=";")
    assert engine.categories(text).equals(log)
    assert "nothing comes together" in engine.association_rules(text, confidence=0.1).summary
    with pytest.raises(engine.StationwatchError, match="two categories or more"):
        engine.correspondence(log.with_columns(line=pl.lit("A")), "cause", "line")
