"""Through the dashboard in Chromium: from a click until the page is idle and drawn."""

import os
import sys
from functools import partial
from pathlib import Path

from benchmarks.speed import inputs
from benchmarks.speed.python import SIZES
from benchmarks.speed.timing import seconds

sys.path.append(str(Path(__file__).parents[2] / "tests" / "support"))
from driving import Visitor, chromium, serving

PAGES = ["Data", "Baseline", "Components", "Regimes", "Classify", "Compare", "Patterns"]
CLOCK = """() => {
    addEventListener('pointerup', () => window.clicked = performance.now(), true);
    new PerformanceObserver(list => list.getEntries().forEach(
        task => window.drawn = task.startTime + task.duration)).observe({type: 'longtask'});
}"""


def timed(visitor, action):
    action()
    return visitor.page.evaluate("Math.max(idleSince, window.drawn || 0) - clicked") / 1_000


def narrow(visitor):
    box = visitor.page.get_by_test_id("stSlider").first.bounding_box()
    visitor.page.mouse.click(box["x"] + 0.45 * box["width"], box["y"] + box["height"] / 2)
    visitor.settle()


def reloaded(visitor):
    """Seconds from the reload until the control chart is idle."""
    visitor.page.reload()
    visitor.page.wait_for_selector(".sw-verdict", timeout=180_000)
    visitor.settle()
    return visitor.page.evaluate("idleSince") / 1_000


def visit(visitor, n):
    visitor.page.evaluate(CLOCK)
    visitor.choose("Or open files", f"{n}.csv")
    actions = {
        "Open the file: read, store, fit, score, diagnose": partial(visitor.press, "Read them"),
        "Click an alarm": partial(visitor.click_row, n - n // 10),
        "A new window": partial(narrow, visitor),
        "Stations over time": partial(visitor.tab, "Stations over time"),
    }
    times = {name: timed(visitor, action) for name, action in actions.items()}
    for page in PAGES:
        times[f"{page}, first visit"] = timed(visitor, partial(visitor.go, page))
    again = [timed(visitor, partial(visitor.go, page)) for page in ["Control chart", *PAGES]]
    visitor.go("Control chart")
    return times | {"Any page again, the slowest": max(again), "A reload": reloaded(visitor)}


def by_size(folder):
    columns, environment = [], os.environ | {"STATIONWATCH_HOME": str(folder / "home")}
    for n, p in SIZES:
        path = inputs.write(inputs.plant(n, p), folder / f"{n}.csv")
        with (
            serving("--data-dir", folder, env=environment, stdout=sys.stderr) as (url, _),
            chromium() as browser,
        ):
            times = visit(Visitor(browser, url), n)
        path.unlink()
        columns.append(map(seconds, times.values()))
    yield from zip(times, *columns, strict=True)


def tables(_, folder):
    yield ["In the browser", *(f"{n:,} × {p:,}" for n, p in SIZES)], by_size(folder)
