"""Drop a file, see the alarm, click it, and read which station is wrong."""

import re

import polars as pl
import pytest
from driving import Visitor

import engine
from benchmarks import simulated


def spoil_and_diagnose(visitor, path, station, row, by, tmp_path):
    frame = pl.read_csv(path)
    truth = frame[station][row - 1]
    frame[row - 1, station] = truth + by
    frame.write_csv(tmp_path / "spoiled.csv")
    visitor.drop(tmp_path / "spoiled.csv")
    assert row in visitor.traces("control")["Alarm"]
    visitor.click_row(row + 30, nearest_of="Severity")
    visitor.click_row(row)
    text = visitor.page.locator(".st-key-diagnosis").inner_text()
    read, expected = re.search(
        rf"'{re.escape(station)}' read ([\d.]+).* imply ([\d.]+)", text
    ).groups()
    assert f"Row {row:,}" in text and float(read) == pytest.approx(truth + by, abs=0.06)
    assert float(expected) == pytest.approx(truth, abs=by / 5)


def test_a_spoiled_day_in_the_irish_wind(visitor, shared, tmp_path):
    spoil_and_diagnose(visitor, shared / "irish_wind/irish_wind.csv", "BIR", 4_000, 18, tmp_path)


def test_a_spoiled_reading_in_a_sample(visitor, root, tmp_path):
    spoil_and_diagnose(
        visitor, root / "data/simulated_oven.csv", "Zone 2 (°C)", 1_200, 12, tmp_path
    )


def test_a_healthy_sample_is_calm(visitor):
    visitor.sample("gauges")
    assert visitor.page.locator(".sw-verdict strong").inner_text() == "In control"
    assert "Alarm" not in visitor.traces("control")


def test_an_event_opens_its_diagnosis_and_the_window_zooms_to_it(visitor):
    visitor.sample("air")
    visitor.click_event(1)
    assert "'Park (µg/m³)' stayed at" in visitor.page.locator(".st-key-diagnosis").inner_text()
    visitor.press("Zoom in")
    rows = visitor.traces("control")["Severity"]
    assert rows == list(range(rows[0], rows[-1] + 1)) and rows[0] < 1_702 < rows[-1] < 2_000
    visitor.press("Show all")
    assert visitor.traces("control")["Severity"][-1] > 2_150
    visitor.tab("Stations over time")
    assert visitor.plot("heat").evaluate("g => g.layout.yaxis.ticktext.length") == 8
    visitor.tab("Small shifts")
    for name, trace in (
        ("MEWMA", "MEWMA"),
        ("MEWMC", "MEWMC"),
        ("Generalized variance", "Variance ratio"),
    ):
        visitor.press(name, "radio")
        assert visitor.traces("shifts-chart")[trace]


def test_each_affected_station_has_a_lane_and_the_list_is_above_the_small_charts(visitor):
    visitor.sample("air")
    lanes = visitor.ask_plot("control", "g => g.layout.yaxis2.ticktext")
    assert [name.split()[0] for name in lanes] == ["Harbour", "Park", "Airport"]
    listed = visitor.page.locator('[class*="st-key-events"]').first.bounding_box()
    assert listed["y"] < visitor.plot("part-t2").bounding_box()["y"]
    visitor.click_row(1_901, nearest_of="No readings")
    assert "sent no readings" in visitor.page.locator(".st-key-diagnosis").inner_text()
    shown = pl.read_csv(visitor.download("Download"))
    assert shown["status"].to_list() == ["Ended"] * 3 + ["Could be chance"]


def test_the_reference_is_dragged_and_work_survives_page_switches(visitor):
    visitor.sample("oven")
    visitor.sees("The reference is rows 1 to 1,008")
    visitor.go("Baseline")
    visitor.drag("reference", (0.1, 0.5), (0.4, 0.5))
    first, last = (
        int(visitor.page.get_by_label(f"{end} row").input_value()) for end in ("First", "Last")
    )
    assert (first, last) == pytest.approx((200, 806), abs=25)
    visitor.choose("Method", "Classical")
    visitor.go("Data")
    visitor.go("Control chart")
    visitor.sees(f"The reference is rows {first} to {last}")
    assert "T²" in visitor.traces("control")


def test_a_second_file_is_scored_and_a_baseline_saved_and_loaded(
    visitor, browser, server, rng, tmp_path
):
    x = simulated.rows(rng, 900, 5)
    x[750:, 2] += 6
    for name, rows in (("may", x[:600]), ("june", x[600:])):
        simulated.timed(rows).write_csv(tmp_path / f"{name}.csv")
    visitor.drop(tmp_path / "may.csv")
    visitor.drop_in("Score another file", tmp_path / "june.csv")
    visitor.sees("scored against the baseline of may.csv")
    visitor.sees("Out of control since 2026-01-01 02:30")
    visitor.tab("Scores")
    shown = pl.read_csv(visitor.download("Download"))
    visitor.press("Out of service")
    visitor.choose("Judge the rows without", "x3")
    visitor.sees("In control")
    visitor.go("Baseline")
    saved = visitor.download("Download the baseline")
    assert engine.load(saved).spec.out_of_service == ("x3",)
    assert engine.load(saved).without([]).score(tmp_path / "june.csv")["t2"].equals(shown["t2"])

    other = Visitor(browser, server[0])
    assert "Open now" not in other.page.content()
    other.drop(tmp_path / "june.csv")
    other.go("Baseline")
    other.drop_in("Load a baseline", saved)
    other.go("Control chart")
    other.sees("the baseline that you loaded")
    other.sees("Not judged: 'x3'")
    other.context.close()


def test_names_stay_text(visitor, rng, tmp_path):
    names = [
        "![a](http://127.0.0.1:9/a.png)",
        "<img src=x onerror=document.title=7>",
        "**b** :red[c] $d$",
    ]
    x = simulated.rows(rng, 300, 3)
    x[200:, 1] += 9
    pl.DataFrame(x, schema=names, orient="row").write_csv(tmp_path / "odd.csv")
    visitor.drop(tmp_path / "odd.csv")
    visitor.sees(f"Station '{names[1]}'")
    simulated.timed(x).write_csv(tmp_path / "other.csv")
    visitor.drop_in("Score another file", tmp_path / "other.csv")
    alert = visitor.page.get_by_test_id("stAlert")
    assert all(name in alert.inner_text().replace("\u2060", "") for name in names)
    assert alert.locator("img, a, strong").count() == 0


def test_a_short_reference_in_a_restless_plant_is_lengthened_in_one_click(visitor, shared):
    visitor.drop(shared / "messy/wastewater_historian.txt")
    visitor.sees("The baseline follows the plant")
    visitor.press("Freeze the baseline")
    visitor.sees("the reference should be longer")
    visitor.press("The first half is normal")
    visitor.sees("The reference is rows 1 to 2,015")
