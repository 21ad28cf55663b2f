"""The default method keeps its promise without going blind."""

from datetime import timedelta

import numpy as np
import polars as pl
import pytest

import engine
from benchmarks import false_alarms, real_data, simulated


def test_on_independent_gaussian_rows_it_is_the_classical_chart(rng):
    x = simulated.rows(rng, 500)
    auto = engine.fit(x)
    assert auto.score(x).equals(engine.fit(x, "classical").score(x))
    assert "classical chart" in auto.notes[0] and "held out" in auto.notes[1]


@pytest.mark.parametrize("name", ["t(5)", "AR(1), phi 0.9", "AR(1), phi 0.99"])
@pytest.mark.parametrize("outliers", [0.0, 0.1])
def test_it_keeps_alpha_and_finds_faults(name, outliers):
    found = false_alarms.on_process(false_alarms.PROCESSES[name], 18, outliers)
    assert 0.004 <= found["flagged"] <= (0.02 if outliers else 0.016)
    assert min(found["step"], found["ramp"], found["shift"], found["suspect"]) >= 0.85


def test_a_healthy_month_has_about_the_false_events_promised():
    found, promised = np.mean([false_alarms.events_in_a_month(seed) for seed in range(3)], axis=0)
    assert promised == pytest.approx(30 / 7) and found <= 2 * promised


def test_tennessee_eastman(shared):
    normal, every, clearer = real_data.tennessee(shared)
    assert normal <= 0.015 and every >= 0.835 and clearer >= 0.951
    assert real_data.tennessee_bias(shared).mean() >= 0.95


def test_long_upsets_name_the_station_at_their_root(shared):
    """Downs and Vogel's faults in the reactor's cooling, the condenser's, feed A and feed C."""
    baseline = engine.fit(shared / "tep/train_00.csv")
    roots = {4: "reactor_cw", 5: "condenser_cw", 6: "a_feed", 7: "ac_feed", 14: "reactor_cw"}
    for fault, root in roots.items():
        events = baseline.events(shared / f"tep/test_{fault:02}.csv").filter(kind="alarm")
        assert events.sort("count")["suspects"][-1][0].startswith(root)


def test_skab(shared):
    normal, f1 = real_data.skab(shared)
    assert normal <= 0.13 and f1 >= 0.81


def test_station_networks(shared):
    flagged, drifts = real_data.irish(shared)
    assert flagged <= 0.02 and real_data.beijing(shared)[0] <= 0.02
    seventies = drifts.filter(pl.col("end_time").dt.year() >= 1970)
    signs = set(seventies.select(pl.col("suspects").list.first(), pl.col("offset") > 0).rows())
    assert {("MUL", True), ("CLO", False)} <= signs and not {("MUL", False), ("CLO", True)} & signs


def test_lags_never_reach_across_a_gap_in_time(rng):
    frame = simulated.timed(simulated.rows(rng, 3_000, 5, phi=0.98))
    baseline, before, after = engine.fit(frame[:1_500]), frame[1_500:1_600], frame[2_500:]
    joined = baseline.score(pl.concat([before, after]))[100:]
    assert joined["sudden"][0] is None and joined["severity"][0] is not None
    assert joined.drop("row").equals(baseline.score(after).drop("row"))


def test_an_excluded_stretch_leaves_no_trace(rng):
    x = simulated.rows(rng, 900, 5, phi=0.9)
    spoiled = x.copy()
    spoiled[300:400] += 50
    a, b = (engine.fit(rows, exclude_rows=range(301, 401)) for rows in (x, spoiled))
    assert a.score(x).equals(b.score(x))
    assert b.reference_scores.filter(row=401)["sudden"][0] is None


def test_gaps_in_new_rows_do_not_raise_false_alarms(rng):
    x = simulated.rows(rng, 12_000, 8, phi=0.9)
    baseline, new = engine.fit(x[:2_000], alpha=0.01), x[2_000:]
    new[rng.random(new.shape) < 0.15], new[5_000:, 0] = np.nan, np.nan
    assert baseline.score(new)["out_of_control"].mean() < 0.016


def test_gross_outliers_are_left_out_but_a_heavy_tail_is_not(rng):
    x, at = simulated.spoiled(rng, simulated.rows(rng, 600, phi=0.9), 0.1, 0)
    left_out = engine.fit(x).reference_rows.drop_nulls("left_out")["row"].to_numpy() - 1
    assert set(at) <= set(left_out) and len(left_out) <= len(at) + 5
    assert engine.fit(simulated.rows(rng, 5_000, tails=5)).reference_rows["left_out"].count() <= 1


def test_sensitivity_can_be_set_as_events_a_week(rng):
    frame = simulated.timed(simulated.rows(rng, 300, 3), timedelta(hours=1))
    assert engine.fit(frame, events_per_week=0.5).alpha == pytest.approx(0.5 / 168)
    assert engine.fit(frame, alpha=0.01).events_per_week == pytest.approx(1.68)


def test_a_reference_with_violent_upsets_does_not_blind_the_chart(shared):
    """Probes of this plant jump to the end of their range on 3 and 4 January."""
    table = engine.read(shared / "messy/wastewater_historian.txt")
    baseline = engine.fit(table, alpha=5e-4, rows=(1, 2_016), follow=False)
    left_out = baseline.reference_rows.filter(left_out="an upset")["row"]
    assert 700 in left_out and len(left_out) < 60
    later = table.values[2_016:2_300]
    later[200, "TSS_line3"] = 999.0
    assert baseline.score(later)["out_of_control"].arg_true()[0] == 200
