"""Starting the dashboard, and driving it in Chromium as a person would."""

import re
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import expect, sync_playwright
from services import free_port

COMMAND = Path(sys.executable).parent / "stationwatch"
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
QUIET += ["--disable-quic", "--no-first-run"]
_PLOT = '[class*="st-key-{}"] .js-plotly-plot'
expect.set_options(timeout=30_000)


@contextmanager
def serving(*arguments, command=COMMAND, port=None, **popen):
    """Yields the address and the process."""
    port = port or free_port()
    line = [command, "serve", "--no-browser", "--port", str(port), *arguments]
    with subprocess.Popen(line, **popen) as process:
        try:
            deadline = time.monotonic() + 90
            while not _listening(port):
                assert process.poll() is None and time.monotonic() < deadline, "it did not start"
                time.sleep(0.1)
            yield f"http://127.0.0.1:{port}", process
        finally:
            process.kill()


def _listening(port):
    with socket.socket() as probe:
        return not probe.connect_ex(("127.0.0.1", port))


@contextmanager
def chromium():
    """The one on PATH, or else Playwright's own."""
    found = map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=next(filter(None, found), None), args=QUIET
        )


class Visitor:
    def __init__(
        self,
        browser,
        url,
        theme="light",
        height=1400,
        first="Is your process in control?",
        headers=None,
        width=1280,
    ):
        self.context = browser.new_context(
            viewport={"width": width, "height": height},
            color_scheme=theme,
            extra_http_headers=headers,
        )
        self.page, self.requests = self.context.new_page(), []
        self.page.on("request", lambda request: self.requests.append(request.url))
        self.page.goto(url)
        self.sees(first)
        self.settle()

    def settle(self):
        """Wait until the script has been idle for a moment, and check that it did not crash."""
        self.page.evaluate("window.idleSince = performance.now()")
        self.page.wait_for_function(
            """() => {
                const app = document.querySelector('[data-testid=stApp]');
                const busy = app.dataset.testScriptState !== 'notRunning'
                    || document.querySelector('[data-testid=stSkeleton], [data-stale=true]');
                if (busy) window.idleSince = performance.now();
                return performance.now() - window.idleSince > 450;
            }""",
            timeout=120_000,
        )
        assert self.page.get_by_test_id("stException").count() == 0

    def sees(self, text):
        expect(self.page.get_by_test_id("stMain")).to_contain_text(text)

    def drop(self, *paths, within=None):
        with self.page.expect_response(
            lambda response: "upload_file" in response.url, timeout=120_000
        ):
            (within or self.page).locator("input[type=file]").first.set_input_files(paths)
        self.settle()

    def drop_in(self, popover, *paths):
        self.press(popover)
        self.drop(*paths, within=self.page.get_by_test_id("stPopoverBody"))

    def sample(self, name):
        self.page.locator(f".st-key-sample_{name} button").click()
        self.settle()

    def go(self, title):
        self.page.get_by_test_id("stSidebarNav").get_by_role("link", name=title).click()
        self.settle()

    def press(self, name, role="button", exact=False):
        self.page.get_by_test_id("stMain").get_by_role(
            role, name=re.compile(f"{re.escape(name)}$") if exact else name
        ).first.click()
        self.settle()

    def menu(self, button, item):
        self.press(button)
        self.page.get_by_role("menuitem", name=item).click()
        self.settle()

    def close_dialog(self):
        dialog = self.page.get_by_role("dialog")
        dialog.get_by_role("button", name="Close").click()
        expect(dialog).to_have_count(0)
        self.settle()

    def tab(self, name):
        self.press(name, "tab")

    def open(self, expander):
        self.page.get_by_text(expander).click()
        self.settle()

    def fill(self, label, value):
        field = self.page.get_by_label(label, exact=True)
        field.fill(str(value))
        field.press("Enter")
        self.settle()

    def choose(self, label, option, close=True):
        field = self.page.get_by_role("combobox", name=label)
        field.click()
        field.fill(option)
        self.page.get_by_role("option", name=option).last.click()
        if close:
            self.page.keyboard.press("Escape")
        self.settle()

    def plot(self, key):
        found = self.page.locator(_PLOT.format(key)).first
        found.scroll_into_view_if_needed()
        return found

    def ask_plot(self, key, function, argument=None):
        """Finds and asks it in one step, as a live chart may be replaced at any moment."""
        script = """([selector, argument]) => {
            const g = [...document.querySelectorAll(selector)]
                .find(g => g._fullData && g.checkVisibility({visibilityProperty: true}));
            g?.scrollIntoView({block: 'nearest'});
            return g && (FUNCTION)(g, argument);
        }""".replace("FUNCTION", function)
        return self.page.wait_for_function(script, arg=[_PLOT.format(key), argument]).json_value()

    def traces(self, key):
        """What a chart really draws: the rows of each trace, by name."""
        return self.ask_plot(
            key, "g => Object.fromEntries(g.data.map(t => [t.name, t.customdata]))"
        )

    def click_row(self, row, nearest_of="Alarm"):
        """The point of that trace that is nearest to the row; on a lane, one of its event."""
        x, y = self.ask_plot(
            "control",
            """(g, [row, name]) => {
                const t = g._fullData.find(t => t.name === name);
                const off = t.customdata.map(other => Math.abs([other].flat()[0] - row));
                const i = off.indexOf(Math.min(...off));
                const {xaxis} = g._fullLayout, box = g.getBoundingClientRect();
                const yaxis = g._fullLayout[t.yaxis.replace("y", "yaxis")];
                const x = box.x + xaxis._offset + xaxis.d2p(t.x[i]);
                return [x, box.y + yaxis._offset + yaxis.d2p(t.y[i])];
            }""",
            [row, nearest_of],
        )
        self.page.mouse.move(x - 1, y, steps=2)
        self.page.wait_for_timeout(200)
        self.page.mouse.click(x, y)
        self.settle()

    def drag(self, key, start, end):
        """From one point of the plotting area to another, as shares of its width and height."""
        box = self.plot(key).locator(".nsewdrag").first.bounding_box()
        at = [(box["x"] + x * box["width"], box["y"] + y * box["height"]) for x, y in (start, end)]
        self.page.mouse.move(*at[0])
        self.page.mouse.down()
        self.page.mouse.move(*at[1], steps=8)
        self.page.mouse.up()
        self.settle()

    def click_event(self, position):
        grid = self.page.locator('[class*="st-key-events"] [data-testid=stDataFrame]')
        grid.scroll_into_view_if_needed()
        box = grid.bounding_box()
        self.page.mouse.move(box["x"] + 30, box["y"] + 33 * (position + 1.5), steps=2)
        self.page.wait_for_timeout(200)
        self.page.mouse.down()
        self.page.mouse.up()
        self.settle()

    def download(self, name, which=-1):
        with self.page.expect_download() as found:
            self.page.get_by_role("button", name=name).nth(which).click()
        return Path(found.value.path())

    def type_in_grid(self, key, row, *values):
        """From the second column of an editable table, downwards."""
        grid = self.page.locator(f'[class*="st-key-{key}"] [data-testid=stDataFrame]')
        grid.scroll_into_view_if_needed()
        for i, value in enumerate(values):
            box = grid.bounding_box()
            self.page.mouse.move(box["x"] + 20, box["y"] + 33 * (row + i + 1.5), steps=2)
            self.page.wait_for_timeout(200)
            self.page.mouse.down()
            self.page.mouse.up()
            self.page.wait_for_timeout(200)
            for key in ("ArrowRight", "Enter"):
                self.page.keyboard.press(key, delay=100)
            self.page.locator(".gdg-input").fill(str(value))
            self.page.keyboard.press("Enter", delay=100)
            self.settle()
