"""Weigh the report, and time it in headless Chromium: `python benchmarks/report.py [FOLDER to keep the pages in]`."""

import shutil
import statistics
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from playwright.sync_api import sync_playwright

import corank
import inputs

REPEATS = 3
DRAWN = "performance.getEntriesByName('pictures drawn')"


def results():
    """Fashion-MNIST in 50 columns, drawn by pairs of its principal components."""
    data, labels = inputs.load("components", 70_000), inputs.load("labels", 70_000)
    few, options = data[:2000], {"labels": labels[:2000]}
    yield "2,000 points", corank.analyze(few, few[:, :2], **options)
    pictures = {"first": few[:, :2], "second": few[:, 2:4]}
    options |= {"local_k": (10, 20, 50), "extra": ("coranking", "shepard")}
    yield "2,000 points, two pictures, three k, two diagrams", corank.compare(few, pictures, **options)
    yield "70,000 points, diagnosed", corank.diagnose(data, data[:, :2], labels)

    data, random = inputs.load("million", 1_000_000), np.random.default_rng(0)
    barcodes = np.frombuffer(b"ACGT", "S1")[random.integers(4, size=(len(data), 20))].view("S20").ravel().astype(str)
    frame, labels = pd.DataFrame(data, barcodes, copy=False), random.integers(10, size=len(data))
    sampled = corank.analyze(frame, data[:, :2], labels=labels, n_queries=2000, max_k=20)
    yield "A million points with identifiers, 2,000 scored", sampled
    yield "The same, approximate=True", corank.analyze(frame, data[:, :2], labels=labels, approximate=True)


def seconds_in(browser, path):
    """To the first picture, and from letting go of the mouse to the picture of a point and of a lasso."""
    page = browser.new_page(viewport={"width": 1280, "height": 1000})
    page.goto(path.as_uri())
    page.wait_for_selector("body[aria-busy=false]")
    times = [page.evaluate(f"{DRAWN}[0].startTime")]
    page.evaluate("addEventListener('pointerup', (event) => { window.released = event.timeStamp; }, true)")

    def since_release():
        page.wait_for_selector("body[aria-busy=false]")
        return page.evaluate(f"{DRAWN}.at(-1).startTime - released")

    page.locator("#worst button").first.click()
    times.append(since_release())
    box = page.locator("canvas").first.bounding_box()
    turns = np.linspace(0, 2 * np.pi, 40)
    circle = [box["x"] + box["width"] / 2, box["y"] + box["height"] / 2] + 80 * np.c_[np.cos(turns), np.sin(turns)]
    page.keyboard.down("Shift")
    page.mouse.move(*circle[0])
    page.mouse.down()
    for corner in circle[1:]:
        page.mouse.move(*corner)
    page.mouse.up()
    times.append(since_release())
    assert page.inner_text("#status").startswith("The lasso holds")
    left_out = " ".join(page.locator("#left-out").all_inner_texts())
    page.close()
    return [each / 1000 for each in times], left_out


def main(folder):
    inputs.prepare()
    print("| Result | Weight | Writing | First picture | A point | A lasso |\n|---|---|---|---|---|---|")
    notes = []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for number, (name, result) in enumerate(results()):
            path, start = folder / f"{number}.html", time.perf_counter()
            corank.report(result, path)
            writing = time.perf_counter() - start
            runs, (left_out, *_) = zip(*(seconds_in(browser, path) for _ in range(REPEATS)), strict=True)
            times = [writing, *map(statistics.median, zip(*runs, strict=True))]
            cells = [name, f"{path.stat().st_size / 1e6:.1f} MB", *(f"{each:.2f} s" for each in times)]
            print(f"| {' | '.join(cells)} |", flush=True)
            notes += [f"\n{name}: {left_out}"] * bool(left_out)
    print(*notes, sep="\n")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1] if sys.argv[1:] else scratch).resolve())
