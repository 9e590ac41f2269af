"""A page of the report, from the outside."""

import base64
import io
import os

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.colors import to_rgb
from playwright.sync_api import expect

BROWSER = os.environ.get("CORANK_BROWSER", "chromium")
_DOUBLE_TAP_MILLISECONDS = 500  # A tap that follows another sooner may count as its second half.

expect.set_options(timeout=60_000)  # Only a failure waits this long, and a busy machine is none.


class Reader:
    """Does what a reader would, and sees what a reader would."""

    def __init__(self, page, downloads):
        self.page, self.downloads = page, downloads

    def wait(self):
        self.page.wait_for_selector("body[aria-busy=false]")
        self.page.evaluate("new Promise(requestAnimationFrame)")

    def choose(self, menu, value):
        if not self.page.locator(f"{menu} option[value='{value}']").count():
            self.page.select_option(menu, "more")
        self.page.select_option(menu, str(value))
        self.wait()

    def click(self, selector):
        self.page.locator(selector).first.click()
        self.wait()

    def tap(self, selector):
        self.page.wait_for_timeout(_DOUBLE_TAP_MILLISECONDS)
        self.page.locator(selector).first.tap()
        self.wait()

    def press(self, key):
        self.page.keyboard.press(key)
        self.wait()

    def search(self, typed):
        self.page.fill("#search", typed)
        self.page.press("#search", "Enter")
        self.wait()

    def text(self, selector):
        return " ".join(" ".join(self.page.locator(selector).all_inner_texts()).split())

    def rows(self, selector):
        return self.page.locator(selector).evaluate_all("rows => rows.map(row => +row.dataset.row)")

    def canvas(self, panel=0):
        return self.page.locator("canvas").nth(panel)

    def zoom(self, panel=0):
        return self.canvas(panel).evaluate("canvas => d3.zoomTransform(canvas).k")

    def places(self, analysis, panel=0):
        """Where in the window each row should be drawn: all in view, centered, and with y upward."""
        self.canvas(panel).scroll_into_view_if_needed()
        box, points = self.canvas(panel).bounding_box(), analysis.embedding[:, :2] * [1, -1]
        size, low, high = np.array([box["width"], box["height"]]), np.nanmin(points, 0), np.nanmax(points, 0)
        return (points - (low + high) / 2) * min((size - 28) / (high - low)) + size / 2 + [box["x"], box["y"]]

    def click_point(self, analysis, row, panel=0):
        self.page.mouse.click(*self.places(analysis, panel)[row])
        self.wait()

    def lasso(self, corners):
        self.page.keyboard.down("Shift")
        self.page.mouse.move(*corners[0])
        self.page.mouse.down()
        for corner in corners[1:]:
            self.page.mouse.move(*corner)
        self.page.mouse.up()
        self.page.keyboard.up("Shift")
        self.wait()

    def pixels(self, panel=0):
        url = self.canvas(panel).evaluate("canvas => canvas.toDataURL()")
        return np.rint(255 * plt.imread(io.BytesIO(base64.b64decode(url.partition(",")[2])))[..., :3])

    def colors(self, analysis, panel=0):
        """At the place of each row. A dropped row has that of the corner."""
        places, box = self.places(analysis, panel), self.canvas(panel).bounding_box()
        x, y = np.nan_to_num(places - [box["x"], box["y"]]).astype(int).T
        return self.pixels(panel)[y, x]

    def download(self, selector):
        """Watches the folder, since Firefox does not tell Playwright of a download."""
        self.page.locator(selector).first.click()
        for _ in range(600):
            files = list(self.downloads.iterdir())
            if len(files) == 1 and files[0].suffix not in (".part", ".crdownload") and files[0].stat().st_size:
                content = files[0].read_bytes()
                files[0].unlink()
                return io.BytesIO(content)
            self.page.wait_for_timeout(50)
        raise AssertionError("Nothing was downloaded.")

    def written_by(self, action):
        """The texts that this action writes on canvases, each with its place and width."""
        self.page.evaluate(
            """() => {
                const write = (window.fillText ??= CanvasRenderingContext2D.prototype.fillText);
                window.written = [];
                CanvasRenderingContext2D.prototype.fillText = function (text, x, y, ...others) {
                    written.push([text, x, y, this.measureText(text).width]);
                    write.call(this, text, x, y, ...others);
                };
            }"""
        )
        action()
        return self.page.evaluate("written")

    def sees(self, *selectors):
        for selector in selectors:
            expect(self.page.locator(selector).first).to_be_in_viewport(ratio=0.99)

    def has_focus(self, locator):
        return locator.evaluate("element => element === document.activeElement")


def has_color(pixels, color):
    return np.abs(pixels - 255 * np.array(to_rgb(color))).max(axis=-1) < 40


def apart(places, pixels=9):
    """The rows that no other dot touches."""
    gaps = np.linalg.norm(places[:, None] - places, axis=2)
    return np.flatnonzero((gaps < pixels).sum(axis=1) == 1)
