"""Typing the reference on Baseline. The oven sample has a row every 5 minutes from 2 March."""

import pytest


@pytest.fixture
def tab(new_tab):
    return new_tab().sample("oven").go("baseline")


def test_a_first_row_beyond_the_last_waits_for_it(tab):
    tab.fill("First row", "1100")
    assert "is after the last" in tab.text and "The reference is rows 1 to 1,008" in tab.text
    tab.fill("Last row", "1,300")
    assert "The reference is rows 1,100 to 1,300" in tab.text and "is after" not in tab.text
    assert "The reference is rows 1 to 1,008" in tab.press("Undo").text
    assert tab.field("First row").value == "1"


def test_stretches_are_added_by_time_and_removed(tab):
    tab.fill("Last row", "2026-03-02").press("Add a stretch")
    assert "Give the last row too" in tab.fill("First row of stretch 2", "2026-03-04").text
    assert "'soon' is neither a row" in tab.fill("Last row of stretch 2", "soon").text
    tab.fill("Last row of stretch 2", "2026-03-04 12:00")
    work = tab.app.session_state["work"]
    assert work.spec.rows == ((1, 288), (577, 721)) and tab.field("Last row").value == "2026-03-02"
    assert "and 577 to 721 (2026-03-04 to 2026-03-04 12:00)" in tab.text
    assert "The reference is rows 577 to 721" in tab.press("Remove").text


def test_an_exclusion_that_the_reference_has_left_behind_is_named(tab):
    tab.app.session_state["work"].change(exclude_rows=[(5, 9), (900, 910)])
    tab.rerun().fill("Last row", "500")
    assert "You excluded 5 rows. Excluding rows 900 to 910 changes nothing" in tab.text
