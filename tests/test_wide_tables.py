"""Past 1,000 columns, where polars stacks the pieces of a frame that is made from an iterator."""

import ast

import pytest
from numpy.testing import assert_allclose, assert_array_equal

import engine
from benchmarks import simulated

SAVED_AS = {
    "csv": lambda frame, path: frame.write_csv(path) or path,
    "spaced": lambda frame, path: frame.drop("time").write_csv(path, separator=" ") or path,
    "parquet": lambda frame, path: frame.write_parquet(path) or path,
    "polars": lambda frame, path: frame,
    "pandas": lambda frame, path: frame.to_pandas(),
    "long": lambda frame, path: frame.unpivot(index="time", variable_name="tag").write_csv(),
}


@pytest.mark.parametrize("stations", [1_001, 2_000])
@pytest.mark.parametrize("form", SAVED_AS)
def test_every_station_is_read(rng, tmp_path, form, stations):
    x = rng.standard_normal((30, stations)).round(3)
    table = engine.read(SAVED_AS[form](simulated.timed(x), tmp_path / "wide"))
    names = [f"x{j + 1}" for j in range(stations)]
    assert_array_equal(table.values[names].to_numpy(), x)
    summary = table.summary()
    assert_allclose(summary["mean"], table.values.to_numpy().mean(axis=0), atol=1e-12)


def test_a_fault_in_the_last_of_many_stations_is_named(rng):
    x = rng.standard_normal((1_300, 1_010))
    x[-1, -1] += 400
    frame = simulated.timed(x)
    baseline, later = engine.fit(frame[:1_290], "classical"), frame[1_290:, ::-1]
    assert baseline.score(later)["top_station"][-1] == "x1010"
    assert baseline.contributions(later).shape == (10, 1_010)
    assert baseline.explain(later, 10).suspects == ["x1010"]


def test_no_frame_is_made_from_an_iterator(root):
    def is_iterator(node):
        called = ast.unparse(node.func) if isinstance(node, ast.Call) else ""
        return isinstance(node, ast.GeneratorExp) or called in ("map", "starmap", "filter", "zip")

    assert not [
        f"{path}:{node.lineno}"
        for package in ("engine", "dashboard")
        for path in (root / package).rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text("utf-8")))
        if isinstance(node, ast.Call)
        and ast.unparse(node.func) == "pl.DataFrame"
        and any(map(is_iterator, node.args[:1]))
    ]
