"""Work that lasts: each page's choices, several files, reading again, and two tabs."""

import io
import zipfile

import polars as pl
import pytest

import engine
from engine.workspace import export_study

ZONE_3, ZONE_5 = "Zone 3 (°C)", "Zone 5 (°C)"
PDF = b"%PDF-1.4\n" + bytes(range(256)) * 20


@pytest.fixture
def oven(root):
    return pl.read_csv(root / "data/simulated_oven.csv")


def with_reference(tab):
    tab.sample("oven").go("baseline").fill("First row", "101").fill("Last row", "900")
    tab.work.change(exclude_rows=[(200, 209)])
    return tab.rerun().fill("Method", "classical")


def reading_again(tab, label, value):
    tab.go("readings").field(label).set_value(value)
    return tab.press("Read again")


@pytest.mark.parametrize(
    ("page", "choices"),
    [
        ("components", {"Components": 6}),
        ("regimes", {"Method": "kmeans", "Clusters": 3}),
        ("patterns", {"Least confidence": 0.8, "Shifts start at": [5, 17]}),
        ("compare", {"Alpha": 0.01, "Stations": [ZONE_3, ZONE_5]}),
        ("classify", {"Method": "lda"}),
    ],
)
def test_a_page_s_choices_outlast_a_switch_and_a_reload(new_tab, page, choices):
    tab = new_tab().sample("oven")
    marks = {"normal": ((1, 1_000),), "bias": ((1_400, 2_000),)}
    tab.work.amend(tab.work.first, marks={"classes": marks, "groups": marks})
    tab.go(page)
    for label, value in choices.items():
        assert tab.field(label).value != value
        tab.fill(label, value)
    said = tab.text
    for again in (tab.go("readings").go(page), new_tab(tab.work.address).go(page)):
        assert {label: again.field(label).value for label in choices} == choices
        assert again.text == said


def test_a_kept_choice_that_is_no_longer_on_offer_gives_way(new_tab):
    tab = new_tab().sample("oven").go("components").fill("Components", 9)
    tab.work.change(stations=[ZONE_3, ZONE_5])
    assert tab.rerun().field("Components").value <= 2 and not tab.app.error


def test_reading_again_for_a_unit_keeps_every_choice_and_undo(new_tab):
    tab = with_reference(new_tab())
    spec, history = tab.work.spec, tab.work.history
    reading_again(tab, "Units", "Gas flow (m³/h) = Nm³/h")
    assert tab.work.table().units["Gas flow (m³/h)"] == "Nm³/h"
    assert (tab.work.spec, tab.work.history) == (spec, history)
    assert tab.go("baseline").press("Undo").work.spec.method == "auto"


def test_the_reference_stays_with_its_readings_when_the_start_is_skipped(new_tab):
    tab = reading_again(with_reference(new_tab()), "First line of readings", 52)  # row 51
    assert "the reference and the exclusions moved" in tab.text
    assert (tab.work.spec.rows, tab.work.spec.exclude_rows) == ((51, 850), ((150, 159),))
    assert tab.go("baseline").press("Undo").work.spec.rows == (51, 850)


def test_a_choice_about_a_station_that_is_no_longer_one_is_dropped_aloud(new_tab):
    tab = new_tab().sample("oven")
    tab.work.change(drivers=[ZONE_3], deadband={ZONE_5: 0.1})
    reading_again(tab, "These are not stations", [ZONE_3])
    assert f"The choices about '{ZONE_3}' no longer apply" in tab.text
    assert tab.work.spec.deadband and "Out of control" in tab.go("chart").text


@pytest.mark.parametrize(
    ("label", "value", "message"),
    [("Units", "Zoen 3 (°C) = K", ZONE_3), ("Time zone", "Mars/Base", "Mars/Base")],
)
def test_a_reading_that_fails_changes_nothing(new_tab, label, value, message):
    tab = with_reference(new_tab())
    contents = tab.work.contents
    reading_again(tab, label, value)
    assert tab.app.error and message in tab.text and tab.work.contents == contents


def test_a_missing_code_is_typed_as_the_file_writes_it(new_tab):
    lines = [f"{i},25;{-1 if i % 50 == 0 else i % 7},00" for i in range(1, 201)]
    tab = new_tab().drop("comma.csv", "\n".join(["a;b", *lines]).encode())
    assert "4 readings missing" in reading_again(tab, "Numbers that mean missing", "-1,00").text


def test_a_pdf_is_refused_and_the_open_work_stays(new_tab, workspace):
    tab = with_reference(new_tab())
    contents = tab.work.contents
    for page in ("overview", "chart"):
        assert "Cannot read 'manual.pdf'" in tab.go(page).drop("manual.pdf", PDF).text
        assert tab.work.contents == contents
    assert len(workspace.studies().all()) == len(list(workspace.uploads.folder.iterdir())) == 1


def test_a_file_that_needs_an_option_can_be_opened_all_the_same(new_tab, rng):
    text = "温度、,圧力\n" + "".join(f"{a:.2f},{b:.2f}\n" for a, b in rng.normal(size=(99, 2)))
    tab = new_tab().drop("line.csv", text.encode("shift_jis")).press("Say how to read it")
    reading_again(tab, "Encoding", "shift_jis")
    assert tab.work.table().stations == ["温度、", "圧力"]


def test_every_page_names_the_file_that_it_shows(new_tab, oven):
    tab = new_tab().sample("oven").go("chart").drop("june.csv", oven.tail(300).write_csv().encode())
    assert "june.csv: 300 rows" in tab.go("readings").text
    reading_again(tab, "Units", "Gas flow (m³/h) = Nm³/h")
    assert "june.csv: 300 rows" in new_tab(tab.work.address).go("chart").text
    for page in ("components", "regimes", "compare", "patterns", "classify"):
        assert tab.go(page).field("File in view").value == 1
    on_june = tab.go("components").text
    assert tab.fill("File in view", 0).text != on_june
    assert "simulated_oven.csv" in tab.fill("File in view", 1).go("baseline").text
    assert "simulated_oven.csv: 2,016" in tab.go("chart").press("Remove this file").text


def test_a_file_that_lacks_a_station_is_scored_without_it_alone(new_tab, oven):
    june = oven.tail(300).drop(ZONE_3).write_csv().encode()
    tab = new_tab().sample("oven").go("chart").drop("june.csv", june)
    assert f"june.csv lacks '{ZONE_3}'" in tab.text
    assert f"Station '{ZONE_5}'" in tab.press("Score it without that station").text
    assert f"Not judged: '{ZONE_3}'" in tab.text
    assert "Not judged" not in tab.press("Back to the first file").text


def test_without_a_driver_the_baseline_is_fitted_anew(new_tab, rng):
    x = rng.normal(size=(3_000, 4))
    frame = pl.DataFrame(x, list("abcd"), orient="row").with_columns(
        total=pl.col("a") + pl.col("b")
    )
    tab = new_tab().drop("may.csv", frame[:2_000].write_csv().encode())
    tab.work.change(drivers=["a"], deadband={"a": 0.01, "b": 0.01})
    tab.go("chart").drop("june.csv", frame[2_000:].drop("a").write_csv().encode())
    assert not [one for one in tab.app.button if one.label.startswith("Score it")]
    study = tab.press("Fit the baseline without that station").work.study()
    assert len(study.table) == 1_000 and study.scores["out_of_control"].mean() < 0.02


def test_a_file_that_lacks_a_station_of_a_loaded_baseline_is_scored_too(new_tab, oven):
    baseline = engine.fit(oven, rows=(1, 1_000)).to_json()
    tab = new_tab().drop("old.json", baseline)
    tab.drop("june.csv", oven.tail(300).drop(ZONE_3).write_csv().encode()).go("chart")
    assert f"Station '{ZONE_5}'" in tab.press("Score it without that station").text


def test_out_of_service_outlasts_a_change_of_the_baseline(new_tab):
    tab = new_tab().sample("oven").go("chart")
    fitted = tab.work.own_study()
    assert "In control" in tab.fill("Judge the rows without these stations", [ZONE_5]).text
    assert tab.work.own_study() is fitted
    assert f"Not judged: '{ZONE_5}'" in tab.go("baseline").fill("Last row", "900").go("chart").text


def test_modes_and_a_classifier_come_back(new_tab):
    tab = new_tab().sample("oven").go("regimes").fill("Method", "kmeans").fill("Clusters", 2)
    modes = tab.press("Use as labels").work.table().labels["mode"]
    classes = tab.go("classify").work.classifier.classes
    again = new_tab(tab.work.address).work
    assert again.table().labels["mode"].equals(modes) and again.classifier.classes == classes


def test_files_of_groups_make_a_study_of_their_own(new_tab, oven):
    tab = new_tab().go("compare")
    for name, rows in (("may", oven.head(400)), ("june", oven.tail(400))):
        tab.drop(f"{name}.csv", rows.write_csv().encode())
    assert "Cannot read" in tab.drop("manual.pdf", PDF).text
    again = new_tab()
    assert "may.csv and june.csv" in again.text and "differ" in again.press("Open").text


def test_two_tabs_keep_both_changes_unless_they_clash(new_tab):
    one = new_tab().sample("oven").go("baseline")
    two = new_tab(one.work.address).go("baseline")
    one.fill("Method", "classical")
    two.fill("Last row", "900")
    assert (two.work.spec.method, two.work.spec.rows) == ("classical", (1, 900))
    assert "changed meanwhile in another tab" in one.press("Undo").text
    assert one.work.spec == two.work.spec and one.field("Last row").value == "900"


def test_a_tab_that_is_behind_does_not_erase_the_other_s_marks(new_tab):
    one = new_tab().sample("oven")
    one.work.amend(one.work.first, marks={"groups": {"Before": ((1, 500),)}})
    two = new_tab(one.work.address).go("compare")
    one.work.amend(
        one.work.first, marks={"groups": {"Before": ((1, 500),), "After": ((901, 999),)}}
    )
    assert "changed meanwhile" in two.press("Clear the marks").text
    assert len(two.work.first.marks["groups"]) == 2


@pytest.mark.parametrize("label", ["Settling after a start", "Running when"])
@pytest.mark.parametrize("text", ["9" * 30, "-5", " ", "a > 1e999"])
def test_whatever_is_typed_leaves_a_study_that_opens(new_tab, workspace, label, text):
    tab = new_tab().sample("gauges").go("baseline").fill(label, text)
    assert workspace.studies().read(tab.work.address)[1] == tab.work.contents


def test_options_typed_in_one_tab_outlast_another_s_change_or_are_refused_aloud(new_tab):
    one = new_tab().sample("oven")
    two = new_tab(one.work.address).go("readings")
    one.work.change(alpha=0.01)
    two.field("Numbers that mean missing").set_value("-999")
    assert two.press("Read again").work.first.options.missing == (-999,)
    reading_again(one, "Units", "Gas flow (m³/h) = Nm³/h")
    two.field("Numbers that mean missing").set_value("-888")
    assert "changed meanwhile" in two.press("Read again").text


def test_a_reference_that_loses_rows_says_how_many(new_tab):
    tab = reading_again(with_reference(new_tab()), "First line of readings", 202)  # row 201
    assert "The reference has lost 100 rows" in tab.text
    assert "has lost" not in tab.press("Back to automatic").text


def test_a_baseline_alone_leaves_the_open_study_as_it_is(new_tab, workspace, oven):
    tab = with_reference(new_tab())
    study, contents = tab.work.address, tab.work.contents
    tab.go("overview").drop("old.json", engine.fit(oven, rows=(1, 1_000)).to_json())
    tab.drop("june.csv", oven.tail(300).write_csv().encode()).go("chart")
    assert "the baseline that you loaded" in tab.text
    assert workspace.studies().read(study)[1] == contents and len(workspace.studies().all()) == 2


def test_a_loaded_baseline_takes_no_station_back_into_service(new_tab, oven):
    tab = (
        new_tab().sample("oven").go("chart").fill("Judge the rows without these stations", [ZONE_5])
    )
    tab.go("baseline").drop("old.json", engine.fit(oven[:900]).without(ZONE_3).to_json())
    assert set(tab.go("chart").work.study().baseline.spec.out_of_service) == {ZONE_3, ZONE_5}
    tab.go("baseline")
    assert tab.press("Fit one to this file instead").press("Undo").work.spec.out_of_service == (
        ZONE_5,
    )


def test_a_classifier_goes_on_to_a_file_that_it_fits_and_stays_until_replaced(new_tab, oven):
    tab = new_tab().sample("oven")
    marks = {"normal": ((1, 1_000),), "bias": ((1_400, 2_000),)}
    tab.work.amend(tab.work.first, marks={"classes": marks})
    tab.go("classify").go("overview").drop("june.csv", oven.write_csv().encode())
    tab.work.amend(tab.work.first, marks={"classes": {"a": marks["normal"], "b": marks["bias"]}})
    assert set(tab.go("classify").work.classifier.classes) == {"normal", "bias"}
    assert set(tab.press("Use this one instead").work.classifier.classes) == {"a", "b"}
    assert tab.go("overview").sample("air").work.classifier is None


def test_files_of_one_name_are_repeated_as_two(new_tab, workspace, oven, tmp_path, monkeypatch):
    tab = new_tab().drop("export.csv", oven.head(1_000).write_csv().encode()).go("chart")
    tab.drop("export.csv", oven.tail(700).write_csv().encode())
    export_study(workspace.studies(), tab.work.address, out := io.BytesIO())
    zipfile.ZipFile(out).extractall(tmp_path / "unpacked")
    tab.app.menu_button[0].click("Repeat in Python or a command")
    script = tab.rerun().app.code[0].value
    monkeypatch.chdir(tmp_path / "unpacked")
    exec(script, names := {})
    assert len(names["study"].table) == 1_000
    assert names["study_2"].scores.equals(tab.work.study().scores)


def test_a_reload_takes_over_the_fit(new_tab):
    tab = new_tab().sample("oven").go("chart")
    assert new_tab(tab.work.address).go("chart").work.study() is tab.work.study()


def test_a_deleted_study_says_so_in_another_tab(new_tab, workspace):
    tab = new_tab().sample("oven").go("baseline")
    workspace.studies().delete(tab.work.address)
    assert "There is no study at this address" in tab.fill("Method", "classical").text
    assert workspace.studies().all() == []


def test_what_made_room_is_named(new_tab, monkeypatch):
    monkeypatch.setenv("STATIONWATCH_QUOTA_GB", "0.0002")
    tab = new_tab().sample("oven").go("overview").sample("air")
    assert "dropped: 'simulated_oven.csv'" in tab.text
