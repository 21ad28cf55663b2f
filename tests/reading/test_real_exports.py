"""Real exports against the figures published with them."""

from datetime import datetime

import pytest

import engine

FILES = {
    "AirQualityUCI.csv": (
        9_357,
        "2004-03-10 18:00",
        "2005-04-04 14:00",
        16_701,
        "CO(GT)",
        2.152750,
    ),
    "toa5_weather_station.txt": (
        4_000,
        "2022-05-16 12:30",
        "2022-06-13 10:50",
        68_005,
        "Pressure_L",
        1010.9055,
    ),
    "wastewater_historian.txt": (
        4_031,
        "2013-01-01 00:05",
        "2013-01-14 23:55",
        72_558,
        "TSS_line3",
        183.925529,
    ),
    "airnowtech_long.csv": (735, "2019-08-01", "2019-08-31 18:00", 80, "NO2", 2.592908),
    "epa_daily_pm25_baltimore.csv": (365, "2019-01-01", "2019-12-31", 355, "Edgewood", 7.003090),
    "noaa_surfrad_slv16001.dat": (1_440, "2016-01-01", "2016-01-01 23:59", 2_880, "x9", 140.368542),
    "cpcb_bengaluru.xlsx": (10_051, "2020-04-01", "2021-05-24 18:00", 19_171, "PM2.5", 30.623422),
    "eureka_sonde.csv": (1_691, "2006-08-08 11:15", "2006-08-26 01:45", 0, "Temp.", 31.262448),
}


@pytest.mark.parametrize("name", FILES)
def test_a_real_export_is_read_with_no_options(shared, name):
    rows, first, last, missing, station, mean = FILES[name]
    table = engine.read(shared / "messy" / name)
    assert (len(table), table.summary()["missing"].sum()) == (rows, missing)
    assert [table.time[0], table.time[-1]] == [datetime.fromisoformat(t) for t in (first, last)]
    assert table.values[station].mean() == pytest.approx(mean, rel=1e-6)


@pytest.mark.parametrize("name", FILES)
def test_a_baseline_reads_its_own_file_again_alike(shared, name):
    table = engine.read(path := shared / "messy" / name)
    baseline = engine.load(engine.study(table).baseline.to_json())
    assert baseline.score(path).equals(baseline.score(table))


def test_two_tables_side_by_side_are_named_and_can_be_chosen(shared):
    with pytest.raises(engine.AmbiguousError, match="two tables side by side") as caught:
        engine.read(path := shared / "messy/pi_solar_two_tables.csv")
    assert [len(engine.read(path, time=name)) for name in caught.value.choices] == [25_998, 4_513]
