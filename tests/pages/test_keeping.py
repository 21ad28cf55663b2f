"""What Keep watching preselects."""

import pytest

from benchmarks import simulated
from dashboard import places


@pytest.fixture
def folder(tmp_path, monkeypatch, rng):
    (folder := tmp_path / "plant" / "line").mkdir(parents=True)
    monkeypatch.setenv(places.FOLDERS_VARIABLE, str(folder.parent))
    frame = simulated.timed(simulated.rows(rng, 400, 3))
    frame.write_csv(folder.parent / "another.csv")
    frame[:200].write_csv(folder / "may.csv")
    frame[200:].write_csv(folder / "june.csv")
    frame.write_parquet(folder / "all.parquet")
    return folder


@pytest.mark.parametrize(
    ("names", "kind", "place"),
    [
        (["may.csv"], "file", "may.csv"),
        (["may.csv", "june.csv"], "folder", ""),
        (["all.parquet"], "folder", ""),
    ],
)
def test_a_study_s_own_file_or_folder_is_preselected(new_tab, folder, names, kind, place):
    tab = new_tab().fill("Or open files on this computer", [f"plant/line/{name}" for name in names])
    tab.press("Read them").go("chart").press("Keep watching")
    assert tab.field("New readings come from").value == kind
    assert tab.field("Which").value == str(folder / place)


def test_nothing_is_preselected_for_an_upload(new_tab, folder):
    tab = new_tab().drop("may.csv", (folder / "may.csv").read_bytes())
    tab.go("chart").press("Keep watching")
    [start] = [button for button in tab.app.button if button.label == "Start watching"]
    assert tab.field("Which").value is None and start.disabled
