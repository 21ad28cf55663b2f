"""Freezing and freeing a baseline, its drivers, and the other side of a change."""

import numpy as np
import polars as pl

import engine
from engine import live

FOLLOWS, FIXED = "The baseline follows the plant", "The baseline is fixed"


def opened(tab, x):
    content = pl.DataFrame(x, orient="row").write_csv().encode()
    return tab.drop("plant.csv", content).go("chart")


def test_one_press_freezes_and_one_accepts_the_drivers(new_tab):
    tab = new_tab().sample("chiller").go("chart")
    assert FOLLOWS in tab.text and FIXED in tab.press("Freeze the baseline").text
    tab.go("baseline").press("Use these drivers")
    assert "Likely drivers" not in tab.text and "Station 'Power (kW)'" in tab.go("chart").text


def test_the_later_of_two_choices_that_clash_wins(new_tab):
    tab = new_tab().sample("gauges").go("baseline")
    work = tab.work
    for choice in ({"method": "robust"}, {"checks": ["mewma"]}, {"subgroup": 5}):
        assert FOLLOWS in tab.press("Let it follow the plant").text
        work.change(**choice)
        assert FIXED in tab.rerun().text and not tab.app.error


def test_a_file_too_short_to_follow_has_a_way_back(new_tab, rng):
    tab = opened(new_tab(), rng.normal(size=(90, 3))).press("Let it follow the plant")
    assert tab.app.error and FIXED in tab.press("Undo the last change").text


def test_the_other_side_of_a_change_becomes_the_reference(new_tab, rng):
    tab = opened(new_tab(), rng.normal(size=(600, 3)) + 6 * (np.arange(600)[:, None] >= 150))
    first, last = tab.work.study().reference.other
    tab.press(f"Use rows {first} to {last} instead")
    assert f"The reference is rows {first} to {last}" in tab.text


def test_another_file_is_judged_with_all_that_was_learnt(new_tab, root):
    tab = new_tab().sample("chiller").go("chart")
    work = tab.drop("again.csv", (root / "data/simulated_chiller.csv").read_bytes()).work
    assert work.study().baseline is work.own_study().latest_baseline


def test_a_monitor_says_its_nature_and_proposes_the_rows_since_the_change(new_tab, workspace, root):
    table = engine.read(root / "data/simulated_oven.csv")
    monitor = workspace.monitors.add("Oven", engine.fit(table[:1_000]))
    live.add_readings(workspace, monitor, table[1_200:1_500])
    tab = new_tab().go("monitor").open("monitor tabs", "Baseline")
    assert FIXED in tab.text and "149 rows, from 2026-03-06 16:35" in tab.text
