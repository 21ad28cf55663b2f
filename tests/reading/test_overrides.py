"""What the reading options do, and what they say when they cannot."""

import json

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import engine
from benchmarks import simulated
from engine.reading import Upload, missing_codes

TITLED = "Oven 3\nExported on Monday\n{names}\n{units}\n"


def export(n=120, seed=0, *, timed=True, heading="{names}\n"):
    """The text of a file, and its readings."""
    x = np.random.default_rng(seed).normal(20, 1, (n, 3)).round(2)
    frame = simulated.timed(x) if timed else simulated.timed(x).drop("time")
    names, units = ("time," * timed + "Flow,Level,Speed"), ("," * timed + "m³/h,%,rpm")
    return heading.format(names=names, units=units) + frame.write_csv(include_header=False), x


@given(
    st.sampled_from(["", "{names}\n", TITLED]), st.booleans(), st.booleans(), st.integers(0, 119)
)
def test_a_skip_of_readings_leaves_the_header_and_later_files_alone(heading, timed, named, skip):
    (text, x), above = export(timed=timed, heading=heading), heading.count("\n")
    header_row = {0: 0, 1: 1, 4: 3}[above] if named else None
    whole = engine.read(text)
    table = engine.read(text, first_row=above + skip + 1, header_row=header_row)
    assert (table.stations, table.units) == (whole.stations, whole.units)
    assert np.array_equal(table.values.to_numpy(), x[skip:])
    assert any(f"Skipped {skip} line" in note for note in table.notes) == bool(skip)
    for rows in (200, 3):
        text, x = export(rows, seed=1, timed=timed, heading=heading)
        assert np.array_equal(engine.read(text, like=table.layout).values.to_numpy(), x)


@pytest.mark.parametrize(
    ("heading", "first_row", "stations"),
    [
        ("1.5,2.5,7\n3.5,0.5,9\n" * 70 + "{names}\n", 142, ["Flow", "Level", "Speed"]),
        ("{names}\n1,2,3\n", 3, ["Flow", "Level", "Speed"]),
        ("400.5,401.0,401.5\n", 2, ["400.5", "401.0", "401.5"]),
    ],
    ids=["a table of settings", "channel numbers", "wavelengths"],
)
@pytest.mark.parametrize("skip", [0, 30])
def test_a_heading_of_numbers_is_passed_in_later_files_too(heading, first_row, stations, skip):
    text, x = export(timed=False, heading=heading)
    table = engine.read(text, first_row=first_row + skip)
    assert table.stations == stations and np.array_equal(table.values.to_numpy(), x[skip:])
    text, x = export(seed=1, timed=False, heading=heading)
    later = engine.load(engine.fit(table).to_json()).read(text)
    assert later.stations == stations and np.array_equal(later.values.to_numpy(), x)


def test_remarks_among_the_skipped_lines_are_no_header():
    text, x = export()
    lines = text.splitlines(keepends=True)
    lines[10:10] = ["Logger restarted\n", lines[0], "Bad,Bad,Bad,Bad\n"]
    table = engine.read("".join(lines), first_row=14)
    assert table.stations == ["Flow", "Level", "Speed"] and len(table) == len(x) - 9


def test_a_skip_may_be_long_but_not_longer_than_the_file():
    text, x = export(5_000)
    batches = engine.read_batches(text, 500, first_row=4_002)
    assert np.array_equal(np.vstack([batch.values for batch in batches]), x[4_000:])
    with pytest.raises(engine.ReadError, match="line 6,000, as it has only 5,001 lines"):
        engine.read(text, first_row=6_000)


def test_a_skip_that_the_first_release_stored_is_not_repeated(root):
    folder = root / "tests/released/0.1.0"
    stored = json.loads((folder / "classical.baseline.json").read_text())

    def with_skip(part):
        if "options" in part:
            part["options"] |= {"header_row": 1, "first_row": 50}
            part["dialect"]["first_row"] = 50
        for inner in part.values():
            if isinstance(inner, dict):
                with_skip(inner)

    with_skip(stored)
    baseline = engine.load(json.dumps(stored).encode())
    assert baseline.layout.options.first_row == 50
    path = folder / "independent.csv"
    assert len(baseline.read(path)) == pl.read_csv(path).height


def test_a_monitor_reads_a_new_file_from_its_start(tmp_path):
    baseline = engine.fit(engine.read(export()[0], header_row=1, first_row=50))
    (path := tmp_path / "log.csv").write_text(export(80, seed=1)[0])
    workspace = engine.Workspace(tmp_path / "home")
    settings = engine.Settings(source=engine.Source("file", str(path)))
    monitor = workspace.monitors.add("Line", baseline, settings)
    engine.watch(tmp_path / "home", once=True)
    assert workspace.monitors.progress(monitor).rows == 80


def long_export():
    return pl.read_csv(export()[0].encode()).unpivot(index="time", variable_name="tag").write_csv()


def two_exports():
    frame = pl.read_csv(export()[0].encode())
    parts = {"a.csv": ["time", "Flow"], "b.csv": ["time", "Level", "Speed"]}
    return [Upload(name, frame[own].write_csv().encode()) for name, own in parts.items()]


@pytest.mark.parametrize("data", [export()[0], long_export(), two_exports()], ids=range(3))
@pytest.mark.parametrize(
    "read", [engine.read, lambda *data, **options: next(engine.read_batches(*data, **options))]
)
def test_a_unit_reaches_its_station_or_is_refused(data, read):
    assert read(data, units={"level": "cm"}).units == {"Level": "cm"}
    with pytest.raises(engine.ReadError, match=r"'Levle'.*Did you mean 'Level'\?"):
        read(data, units={"Levle": "cm"})


def test_a_unit_for_a_label_is_noted_and_one_for_all_values_reaches_each_station():
    table = engine.read(export()[0], labels=["Speed"], units={"Speed": "rpm"})
    assert "none was given to 'Speed'" in table.notes[-1] and not table.units
    units = engine.read(long_export(), units={"value": "V", "Flow": "A"}).units
    assert units == {"Flow": "A", "Level": "V", "Speed": "V"}


@pytest.mark.parametrize("option", ["time", "stations", "labels", "key", "value"])
def test_a_mistyped_column_gets_a_suggestion(option, root):
    with pytest.raises(engine.ReadError, match=r"Did you mean 'Belt speed \(m/min\)'\?"):
        engine.read(root / "data/simulated_oven.csv", **{option: "belt sped"})


@pytest.mark.parametrize(
    ("mark", "code", "number"),
    [
        (",", "-1,00", -1),
        (",", "−1,00", -1),
        (",", "-9,999", -9.999),
        (",", "-1.234,5", -1234.5),
        (".", "-9,999", -9999),
        (".", "-9.999", -9.999),
    ],
)
def test_a_missing_code_is_given_as_the_file_writes_it(mark, code, number):
    text = "a;b\n" + f"1{mark}5;2{mark}25\n" * 5 + f"{code};3{mark}5\n7;8\n"
    table = engine.read(text, missing=[code, 8])
    assert table.values["a"].to_list() == [*[1.5] * 5, None, 7] and table.values["b"][-1] is None
    assert set(table.layout.options.missing) == {number, 8}


@pytest.mark.parametrize("code", [np.nan, np.inf, -np.inf])
def test_a_code_that_is_no_finite_number_leaves_a_baseline_that_opens(code, rng, tmp_path):
    text = simulated.timed(simulated.rows(rng, 100, 3)).write_csv()
    engine.fit(engine.read(text, missing=[code, -999])).save(path := tmp_path / "baseline.json")
    assert engine.load(path).layout.options.missing == (-999,)


@pytest.mark.parametrize(
    ("text", "codes"),
    [
        ("-999 9999", [-999, 9999]),
        ("-1,00; -9,99", [-1, -9.99]),
        ("-1,00, -9,99", [-1, -9.99]),
        ("-1,00,-9,99", [-1, -9.99]),
        ("-1,00", [-1]),
        ("-999, 9999", [-999, 9999]),
        ("-999 , 9999,", [-999, 9999]),
        ("-999,-9999", [-999, -9999]),
        ("-99.9,999.9", [-99.9, 999.9]),
        ("-999,9999; 0", [-999.9999, 0]),
        ("−999 –1", [-999, -1]),
        ("9.9e+37", [9.9e37]),
        (" None ", []),
        ("", []),
    ],
)
def test_typed_codes(text, codes):
    assert missing_codes(text) == codes


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("-9,999", "could be -9.999 or -9999"),
        ("-999,9999", "could be -999.9999, or several codes"),
        ("-999 n/a", "'n/a' is not a number"),
        ("nan", "'nan' is not a number"),
        ("none -999", "'none' is not a number"),
    ],
)
def test_typed_codes_that_cannot_be_told(text, message):
    with pytest.raises(engine.ReadError, match=message):
        missing_codes(text)


@given(
    st.lists(st.integers(-(10**6), 10**6), min_size=1, max_size=4, unique=True),
    st.sampled_from([" ", "; ", ";", ", "]),
    st.sampled_from(".,"),
)
def test_codes_come_back_however_they_are_listed(hundredths, between, mark):
    codes = [number / 100 for number in hundredths]
    assert missing_codes(between.join(f"{code:.2f}".replace(".", mark) for code in codes)) == codes
