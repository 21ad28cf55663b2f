import pytest

MESSY = [
    "AirQualityUCI.csv",
    "toa5_weather_station.txt",
    "wastewater_historian.txt",
    "airnowtech_long.csv",
    "epa_daily_pm25_baltimore.csv",
    "noaa_surfrad_slv16001.dat",
    "cpcb_bengaluru.xlsx",
    "eureka_sonde.csv",
]


@pytest.mark.parametrize("name", MESSY)
def test_a_real_export_goes_on_to_a_control_chart(visitor, shared, name):
    visitor.drop(shared / "messy" / name)
    assert max(len(rows or ()) for rows in visitor.traces("control").values()) > 300
    assert visitor.page.get_by_test_id("stAlert").count() == 0


def test_an_ambiguous_file_is_asked_about(visitor, shared):
    visitor.drop(shared / "messy/pi_solar_two_tables.csv")
    visitor.sees("two tables side by side")
    visitor.press("Read it as")
    visitor.sees("25,998 rows of 1 station")


def test_an_inference_is_shown_and_overruled(visitor):
    visitor.sample("air")
    visitor.go("Data")
    visitor.sees("2,160 rows of 8 stations")
    visitor.tab("Missing readings")
    assert visitor.plot("gaps").evaluate("g => g.layout.yaxis.ticktext[0]").startswith("Airport")
    visitor.open("Read it differently")
    visitor.choose("These are not stations", "Hill")
    visitor.press("Read again")
    visitor.sees("2,160 rows of 7 stations")


def test_pasted_text_and_a_bad_file(visitor, root, tmp_path):
    (tmp_path / "empty.csv").touch()
    visitor.drop(tmp_path / "empty.csv")
    visitor.sees("it is empty")
    visitor.go("Overview")
    visitor.open("Or paste from a spreadsheet")
    visitor.page.locator("textarea").fill(
        (root / "data/simulated_gauges.csv").read_text().replace(",", "\t")
    )
    visitor.press("Read it")
    visitor.sees("the pasted text: 600 rows of 6 stations")


def test_several_files_and_a_named_folder(visitor, root, folder):
    header, *rows = (root / "data/simulated_oven.csv").read_text().splitlines()
    for name, part in (("early.csv", rows[:900]), ("late.csv", rows[900:])):
        (folder / name).write_text("\n".join([header, *part]) + "\n")
    visitor.drop(folder / "late.csv", folder / "early.csv")
    visitor.sees("2,016 rows of 10 stations")
    visitor.go("Overview")
    visitor.choose("Or open files on this computer", "early.csv")
    visitor.press("Read them")
    visitor.sees("early.csv: 900 rows")


def test_a_kind_and_a_deadband_are_changed_in_the_table(visitor):
    visitor.sample("gauges")
    visitor.go("Data")

    def edit(steps):
        box = visitor.page.get_by_test_id("stDataFrame").bounding_box()
        visitor.page.mouse.move(box["x"] + 20, box["y"] + 50, steps=2)
        visitor.page.wait_for_timeout(200)
        visitor.page.mouse.down()
        visitor.page.mouse.up()
        visitor.page.wait_for_timeout(200)
        for key in [*["ArrowRight"] * steps, "Enter"]:
            visitor.page.keyboard.press(key, delay=100)

    edit(4)
    visitor.page.locator(".gdg-input").fill("0.25")
    visitor.page.keyboard.press("Enter", delay=100)
    visitor.settle()
    edit(3)
    visitor.page.get_by_role("option", name="sample").click()
    visitor.settle()
    assert "Bore (mm),mm,sample,0.25," in visitor.download("Download").read_text("utf-8-sig")
