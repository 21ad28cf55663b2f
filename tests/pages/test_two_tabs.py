"""A press means the monitor that was on the screen, whatever another tab has done since."""

import pytest

import engine
from benchmarks import simulated
from engine import live


@pytest.fixture
def monitors(workspace, rng):
    x = simulated.rows(rng, 400, 3)
    for name in ("Kiln", "Mill", "Oven"):
        monitor = workspace.monitors.add(name, engine.fit(x[:200], "classical"))
        live.add_readings(workspace, monitor, engine.read(x[200:]))
    return workspace.monitors


@pytest.mark.parametrize("address", [{}, {"monitor": 1}], ids=["from the menu", "from a link"])
@pytest.mark.parametrize(
    ("section", "button"),
    [
        ("Source and notifications", "Remove it"),
        ("Source and notifications", "Save"),
        ("Baseline", "Refit on these rows"),
    ],
)
def test_a_press_for_a_removed_monitor_changes_no_other(
    new_tab, monitors, address, section, button
):
    first, second = (new_tab().go("monitor", **address) for _ in range(2))
    second.open("monitor tabs", section)
    assert "Remove 'Kiln'?" in first.text
    assert "Removed 'Kiln'." in first.press("Remove it").text
    left = monitors.all()
    assert "The monitor 'Kiln' has been removed" in second.press(button).text
    assert monitors.all() == left and [monitor.name for monitor in left] == ["Mill", "Oven"]


def test_a_new_monitor_that_sorts_first_does_not_take_the_press(new_tab, monitors):
    tab = new_tab().go("monitor")
    monitors.add("Boiler", monitors.baseline(1))
    tab.press("Remove it")
    assert [monitor.name for monitor in monitors.all()] == ["Boiler", "Mill", "Oven"]


@pytest.mark.parametrize("page", ["monitor", "events"])
def test_a_link_to_a_removed_monitor_says_so_even_if_its_name_is_taken_again(
    new_tab, monitors, page
):
    baseline = monitors.baseline(2)
    monitors.remove(monitors.get("Mill"))
    monitors.add("Mill", baseline)
    tab = new_tab().go(page, monitor=2)
    assert "The monitor 'Mill' has been removed" in tab.text and not tab.app.button
    assert "There is no monitor" in tab.go(page, monitor="nine").text


def test_the_engine_refuses_to_act_on_a_removed_monitor(workspace, monitors):
    mill = monitors.get("Mill")
    monitors.remove(mill)
    for act in (
        monitors.remove,
        monitors.change,
        lambda gone: engine.refit(workspace, gone, 1, 99),
    ):
        with pytest.raises(engine.StationwatchError, match="'Mill' has been removed"):
            act(mill)
