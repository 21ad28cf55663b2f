import numpy as np
import polars as pl

import engine
from engine.analysis import expected_table, likely_drivers


def test_only_the_likely_drivers_reveal_the_chillers_fault(root):
    plain = engine.study(root / "data/simulated_chiller.csv")
    assert plain.baseline.follows
    assert plain.events.filter("notable", pl.col("end_row") > 2_600).is_empty()
    drivers = likely_drivers(plain.baseline, plain.table)
    assert drivers == ["Outdoor air (°C)", "Cooling load (%)"]
    driven = engine.study(plain.table, drivers=drivers)
    first = driven.events.row(0, named=True)
    assert first["suspects"] == ["Power (kW)"] and first["open"]
    assert 2_601 <= first["start_row"] <= 2_890
    assert likely_drivers(driven.baseline, driven.table) == []


def test_a_name_is_not_enough_and_an_effect_is_no_driver(rng):
    wind, noise = rng.uniform(3, 15, 600), rng.normal(0, 0.2, (3, 600))
    columns = {"RotorSpeed": np.sqrt(wind) + noise[0] / 4, "Wind_speed": wind}
    table = engine.read(pl.DataFrame(columns | {"Ambient": noise[1], "Power": wind**2 + noise[2]}))
    assert likely_drivers(engine.fit(table), table) == ["Wind_speed"]


def test_expected_values_are_numbered_unless_a_station_has_that_name(rng):
    for names, columns in (("ab", ["row", "a", "b"]), (["a", "row"], ["a", "row"])):
        table = engine.read(pl.DataFrame(rng.normal(size=(80, 2)), list(names), orient="row"))
        assert expected_table(engine.fit(table), table).columns == columns
