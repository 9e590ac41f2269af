"""The report, in headless Chromium."""

import os
import shutil

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import sync_playwright
from scipy.spatial.distance import pdist

import corank
from corank._report import payload
from support import blobs

DATA, EMBEDDING, CODES = blobs(150)
HOSTILE = [
    "</script><script>window.hacked=1</script>",
    "<img src=x onerror='window.hacked=1'> $x$ &amp; %{x}",
    "細胞 {{ 7*7 }} <!--",
]
HOVER = [f"{HOSTILE[i % 3]} #{i}" for i in range(150)]


@pytest.fixture(scope="module")
def browser():
    chromium = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if chromium is None:
        (pytest.fail if os.environ.get("CORANK_REQUIRE_BROWSER") else pytest.skip)("Chromium is not on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def open_report(browser, tmp_path):
    page, path = browser.new_page(viewport={"width": 1200, "height": 900}), tmp_path / "report.html"
    requests, errors = [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: message.type == "error" and errors.append(message.text))
    page.on("pageerror", errors.append)

    def show(result, **options):
        corank.report(result, path, **options)
        page.goto(path.as_uri())
        return page

    yield show
    assert page.evaluate("window.hacked") is None
    page.close()
    assert set(requests) == {path.as_uri()}
    assert errors == []


def point_at(page, row, panel=0):
    """Move the mouse to where a row is drawn, and give that place."""
    plot = page.locator(".map").nth(panel)
    plot.scroll_into_view_if_needed()
    place = plot.evaluate(
        """(plot, [row, panel]) => {
            const box = plot.getBoundingClientRect(), { xaxis, yaxis } = plot._fullLayout;
            const [x, y] = report.embeddings[panel].plane.map((axis) => axis[report.rows.indexOf(row)]);
            return [box.left + 1 + xaxis._offset + xaxis.l2p(x), box.top + 1 + yaxis._offset + yaxis.l2p(y)];
        }""",
        [int(row), panel],
    )
    page.mouse.move(*place)
    page.wait_for_selector(".map .hovertext")
    return place


def assert_lists_neighbors(page, analyses, k):
    row = int(page.get_attribute("#selection h3", "data-row"))
    for listing, analysis in zip(page.locator(".neighbors").all(), analyses, strict=True):
        for kind in ("kept", "false", "missing"):
            listed = listing.locator(f"tr[data-kind={kind}]").evaluate_all("rows => rows.map(row => +row.dataset.row)")
            assert listed == getattr(analysis.neighbors(row, k), kind).tolist()
    return row


def test_switch_the_measure_and_click_a_point(open_report):
    spoiled = np.vstack([[np.nan, np.nan], EMBEDDING[1:]])
    result = corank.compare(DATA, {"a": spoiled, "b": DATA[:, 2:5]}, labels=CODES, local_k=(5, 20), missing="drop")
    page = open_report(result)
    assert f"{result['b'].trustworthiness():.4f}" in page.inner_text("#summary")
    assert "Dimensions 1 and 2 of 3" in page.inner_text("#panels")
    assert f"{result['a'].roc_auc().per_label[2]:.4f}" in page.inner_text("#classes")

    page.select_option("#measure", "continuity")
    page.select_option("#k", "20")
    values = result["a"].local("continuity", 20)
    colors = page.locator(".map").first.evaluate("plot => plot.data[1].marker.color")
    assert colors == pytest.approx(np.sort(values[1:])[::-1], abs=1e-6)
    assert int(page.locator("#worst tr[data-row]").first.get_attribute("data-row")) == np.nanargmin(values)

    row = np.nanargmax(spoiled[:, 0])
    page.mouse.click(*point_at(page, row))
    assert assert_lists_neighbors(page, result.values(), 20) == row
    page.select_option("#k", "5")
    assert_lists_neighbors(page, result.values(), 5)

    page.select_option("#curve-measure", "qnx")
    assert page.locator("#curve-plot").evaluate("plot => plot.data[1].y[9]") == pytest.approx(
        result["b"].qnx(10), abs=1e-6
    )
    page.check("#fitted")
    assert "compare only within" in page.inner_text("#point-legend")


@pytest.mark.parametrize("width", [390, 1200])
def test_the_plot_stays_put_when_a_point_is_clicked(open_report, width):
    page = open_report(corank.analyze(DATA, EMBEDDING))
    page.set_viewport_size({"width": width, "height": 900})
    page.reload()
    top = "plot => plot.getBoundingClientRect().top + scrollY"
    before = page.locator(".map").evaluate(top)
    page.mouse.click(*point_at(page, EMBEDDING[:, 0].argmax()))
    page.wait_for_selector("#selection h3")
    assert page.locator(".map").evaluate(top) == before
    page.click("#clear")
    assert page.locator("#selection h3").count() == 0


def test_text_appears_as_typed(open_report):
    ids = [f"<i>{i}" for i in range(150)]
    result = corank.compare(
        pd.DataFrame(DATA, ids), dict.fromkeys(HOSTILE[:2], EMBEDDING), labels=np.array(HOSTILE)[CODES]
    )
    page = open_report(result, hover=pd.Series(HOVER, ids).iloc[::-1])
    page.select_option("#measure", "class")
    for section, texts in (
        ("#summary", HOSTILE[:2]),
        ("#curve-legend", HOSTILE[:2]),
        ("#classes", HOSTILE),
        ("#point-legend", HOSTILE),
    ):
        assert all(text in page.inner_text(section) for text in texts)
    row = np.argmax(np.where(CODES == 1, EMBEDDING[:, 1], -np.inf))
    place = point_at(page, row)
    assert f"{ids[row]}{HOSTILE[1]}{HOVER[row]}" in page.text_content(".map .hovertext")
    page.mouse.click(*place)
    assert HOVER[result[HOSTILE[0]].neighbors(row).missing[0]] in page.inner_text("#selection")
    page.hover("#curve-plot")
    assert HOSTILE[1] in page.text_content("#curve-plot .hoverlayer .legend")


def test_a_large_result_draws_a_stated_sample_with_the_worst(open_report, monkeypatch):
    monkeypatch.setattr(payload, "MOST_POINTS_DRAWN", 4500)  # enough for WebGL
    analysis = corank.analyze(*blobs(6000)[:2], max_k=20)
    page = open_report(analysis)
    assert "4,500 of the 6,000" in page.inner_text("#sample-note")
    drawn = page.evaluate("Array.from(report.rows.slice(0, report.nDrawn))")
    for name in ("trustworthiness", "continuity"):
        assert set(np.argsort(analysis.local(name))[:20]) <= set(drawn)
    page.mouse.click(*point_at(page, drawn[np.argmax(analysis.embedding[drawn, 0])]))
    assert_lists_neighbors(page, [analysis], 20)


def test_sampled_precomputed_and_warned_results_fit_a_phone(open_report):
    with pytest.warns(corank.TiesWarning):
        analysis = corank.analyze(
            DATA[:, :2] > 0,
            pdist(np.rint(EMBEDDING / 4)),
            embedding_metric="precomputed",
            labels=CODES,
            n_queries=40,
            extra="stress",
        )
    page = open_report(analysis)
    for phrase in (
        "40 sampled points",
        "Equal distances",
        "no coordinates to draw",
        "lower is better",
        "Bands are 95%",
    ):
        assert phrase in page.inner_text("body")
    page.locator("#worst button").first.click()
    assert_lists_neighbors(page, [analysis], 20)
    page.set_viewport_size({"width": 360, "height": 700})
    page.reload()
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_hover_needs_a_text_for_each_point(tmp_path):
    with pytest.raises(corank.InputError, match="each of the 150"):
        corank.report(corank.analyze(DATA, EMBEDDING), tmp_path / "report.html", hover=HOVER[1:])
    assert not list(tmp_path.iterdir())
