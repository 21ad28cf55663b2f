"""A chart's toolbar can be seen and pressed, and covers nothing."""

import io

import numpy as np
import pytest
from driving import Visitor
from PIL import Image
from playwright.sync_api import expect

LEAST_CONTRAST = 3  # that WCAG 2 asks of icons
# For each chart with a toolbar: its key, whether it has a legend, and what is wrong with the bar.
FAULTS = """() => [...document.querySelectorAll('.js-plotly-plot')].flatMap(plot => {
    const bar = plot.querySelector('.modebar');
    if (!bar || !plot.checkVisibility()) return [];
    bar.scrollIntoView({block: 'center'});
    const box = bar.getBoundingClientRect(), faults = [];
    const parts = '.legend .bg, .colorbar, .nsewdrag, .stButton, .stSelectbox';
    for (const part of document.querySelectorAll(parts)) {
        const other = part.getBoundingClientRect();
        if (box.left < other.right && other.left < box.right
            && box.top < other.bottom && other.top < box.bottom)
            faults.push('covers ' + part.parentElement.getAttribute('class'));
    }
    for (const icon of bar.querySelectorAll('svg')) {
        const {x, y, width} = icon.getBoundingClientRect();
        if (!bar.contains(document.elementFromPoint(x + width / 2, y + 1))) faults.push('hidden');
    }
    const key = plot.closest('.stElementContainer').className.match(/st-key-(\\S+)/)[1];
    return [{key, legend: !!plot.querySelector('.legend'), faults}];
})"""


def contrast(icon):
    """Between the lightest and the darkest pixel of it, as they are on the screen."""
    rgb = np.asarray(Image.open(io.BytesIO(icon.screenshot())).convert("RGB")) / 255
    linear = np.where(rgb <= 0.04045, rgb / 12.92, ((rgb + 0.055) / 1.055) ** 2.4)
    luminance = linear @ [0.2126, 0.7152, 0.0722]
    return (luminance.max() + 0.05) / (luminance.min() + 0.05)


def least_contrast(plot):
    return min(map(contrast, plot.locator(".modebar-btn svg").all()))


def resize(visitor, width):
    visitor.page.set_viewport_size({"width": width, "height": 900})
    visitor.settle()


@pytest.fixture
def visit(browser, server):
    """Opens the oven sample in a theme."""
    opened = []

    def visit(theme):
        opened.append(visitor := Visitor(browser, server[0], theme=theme))
        visitor.sample("oven")
        return visitor

    yield visit
    for visitor in opened:
        visitor.context.close()


@pytest.mark.parametrize("theme", ["dark", "light"])
def test_the_icons_stand_out(visit, theme):
    visitor = visit(theme)
    for page, key in (("Control chart", "control"), ("Components", "scree")):
        visitor.go(page)
        (plot := visitor.plot(key)).hover()
        expect(plot.locator(".modebar-group").last).to_have_css("opacity", "1")
        assert least_contrast(plot) >= LEAST_CONTRAST


def test_on_a_phone_it_covers_nothing(visit):
    visitor = visit("dark")
    for page in ("Control chart", "Baseline", "Components"):
        resize(visitor, 1280)
        visitor.go(page)
        resize(visitor, 390)
        charts = visitor.page.evaluate(FAULTS)
        assert any(chart["legend"] for chart in charts)
        assert [chart for chart in charts if chart["faults"]] == []


def test_a_touch_screen_always_shows_it_and_can_leave_the_full_screen(visit):
    visitor = visit("dark")
    screen = visitor.context.new_cdp_session(visitor.page)
    screen.send("Emulation.setTouchEmulationEnabled", {"enabled": True})
    resize(visitor, 390)
    plot = visitor.plot("control")
    visitor.page.mouse.move(0, 0)
    visitor.settle()
    assert least_contrast(plot) >= LEAST_CONTRAST
    plot.get_by_role("button", name="Fullscreen").click()
    visitor.settle()
    assert plot.bounding_box()["height"] > 700
    assert visitor.page.evaluate(FAULTS)[0]["faults"] == []
    plot.get_by_role("button", name="Close fullscreen").click()
    visitor.settle()
    assert plot.bounding_box()["height"] < 400
