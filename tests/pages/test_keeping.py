"""What Keep watching preselects."""

import pytest

from benchmarks import simulated
from dashboard import places
from dashboard.work import Files
from engine.reading import Upload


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


def dialog(tab, *files):
    tab.app.session_state["work"].open(Files(list(files)))
    return tab.go("chart").press("Keep watching")


@pytest.mark.parametrize(
    ("names", "kind", "place"),
    [
        (["may.csv"], "file", "may.csv"),
        (["may.csv", "june.csv"], "folder", ""),
        (["all.parquet"], "folder", ""),
    ],
)
def test_a_study_s_own_file_or_folder_is_preselected(new_tab, folder, names, kind, place):
    tab = dialog(new_tab(), *(folder / name for name in names))
    assert tab.field("New readings come from").value == kind
    assert tab.field("Which").value == str(folder / place)


def test_nothing_is_preselected_for_an_upload(new_tab, folder):
    tab = dialog(new_tab(), Upload("may.csv", (folder / "may.csv").read_bytes()))
    [start] = [button for button in tab.app.button if button.label == "Start watching"]
    assert tab.field("Which").value is None and start.disabled
