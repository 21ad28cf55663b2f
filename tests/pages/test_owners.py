"""On a shared server a study is its owner's, and a viewer changes nothing."""

import sqlite3
from contextlib import closing

import pytest

OWNER, COLLEAGUE, SCREEN = "owner@example.com", "colleague@example.com", "screen@example.com"
PAGES = ["overview", "chart", "readings", "baseline", "components", "regimes", "classify"]
PAGES += ["compare", "patterns"]


@pytest.fixture
def study(new_tab, act_as, root):
    """The id of a study of the owner's, with marks, something to undo and a second file."""
    act_as(OWNER)
    oven = (root / "data/simulated_oven.csv").read_bytes().replace(b"Zone", b"Secret")
    tab = new_tab().drop("secret.csv", oven).go("baseline").fill("Last row", "900")
    tab.go("chart").drop("secret too.csv", oven[:30_000].rpartition(b"\n")[0])
    tab.press("Back to the first file")
    marks = {"normal": ((1, 1_000),), "bias": ((1_400, 2_000),)}
    tab.work.amend(tab.work.first, marks={"classes": marks, "groups": marks})
    return tab.work.address


def stored(workspace):
    with closing(sqlite3.connect(workspace.database.path)) as database:
        return list(database.iterdump()), sorted(workspace.uploads.folder.iterdir())


def test_no_page_shows_someone_else_s_study(new_tab, act_as, study):
    act_as(COLLEAGUE)
    tab = new_tab(study)
    for page in PAGES:
        assert "There is no study at this address" in tab.go(page).text
        assert "secret" not in tab.text.lower() and not tab.app.menu_button


def test_a_study_that_is_no_longer_shared_closes(new_tab, act_as, workspace, study):
    workspace.studies(OWNER).share(study, [COLLEAGUE], joint=True)
    act_as(COLLEAGUE)
    tab = new_tab(study).go("baseline").fill("Method", "classical")
    workspace.studies(OWNER).share(study, [])
    assert "secret" not in tab.fill("Method", "pca").text.lower()
    assert workspace.studies(OWNER).read(study)[1].spec.method == "classical"


@pytest.mark.parametrize("viewer", [True, False])
def test_whoever_may_only_look_changes_nothing_with_any_control(
    new_tab, act_as, workspace, study, viewer
):
    workspace.studies(OWNER).share(study, ["everyone"], joint=viewer)
    act_as(SCREEN, viewer=viewer)
    before, tab, pressed = stored(workspace), new_tab(study), []
    own_work = () if viewer else ("Make a copy to change", "Keep watching")
    for page in PAGES if viewer else PAGES[1:]:
        assert "can be looked at, but not changed" in tab.go(page).text
        assert not tab.app.file_uploader and "not made" not in tab.text
        for label in [one.label for one in tab.app.button if not one.disabled]:
            if label not in own_work:
                pressed.append(label)
                assert "not made" not in tab.go(page).press(label).text
    assert "With 6 of 10" in tab.go("components").fill("Components", 6).text
    assert "secret too.csv: " in tab.fill("File in view", 1).go("readings").text
    assert tab.go("baseline").field("Method").disabled and "Zoom in" in pressed
    tab.work.change(method="pca")  # as a control would that was left enabled
    assert stored(workspace) == before


def test_a_copy_of_a_shared_study_is_one_s_own(new_tab, act_as, workspace, study):
    workspace.studies(OWNER).share(study, [COLLEAGUE])
    act_as(COLLEAGUE)
    tab = new_tab(study).go("chart").press("Make a copy to change").go("baseline")
    assert tab.fill("Method", "classical").work.spec.rows == (1, 900)
    assert [one.id for one in workspace.studies(OWNER).all()] == [study]
    assert workspace.studies(OWNER).read(study)[1].spec.method == "auto"
