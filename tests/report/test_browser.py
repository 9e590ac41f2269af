"""The report in a real browser, without WebGL. CORANK_BROWSER=firefox runs it in Firefox."""

import os
import re
import shutil
from functools import cache

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from matplotlib.colors import to_rgb
from matplotlib.path import Path
from playwright.sync_api import expect, sync_playwright
from reader import Reader, apart, has_color
from scipy.spatial.distance import pdist
from synthetic import with_every_point_scored

import corank
from corank._report import payload
from corank._results import display, text
from support import blobs

pytestmark = pytest.mark.engines("array")

PROGRAMS = {"chromium": ("chromium", "chromium-browser", "google-chrome"), "firefox": ("firefox", "firefox-esr")}
BROWSER = os.environ.get("CORANK_BROWSER", "chromium")
PHONE = {"viewport": {"width": 360, "height": 700}, "has_touch": True}
SELECTED, OUTSIDE, STAR = "#0b3d75", "#e0218a", "#000000"

N = 240
DATA, EMBEDDING, CODES = blobs(N)
IDS = [f"cell-{row:03}" for row in range(N)]
CLASSES = np.array(["ash", "birch", "cedar"])
HOSTILE = [
    "</script><script>window.hacked=1</script>",
    "<img src=x onerror='window.hacked=1'> $x$ &amp; %{x}",
    '細胞 {{ 7*7 }} <!-- ",',
]


@cache
def comparison():
    """The first picture lacks row 0, so that rows and ranked points are numbered differently."""
    pictures = {"a": np.vstack([[np.nan, np.nan], EMBEDDING[1:]]), "b": DATA[:, 2:5]}
    return corank.compare(
        pd.DataFrame(DATA, IDS), pictures, labels=CLASSES[CODES], local_k=(5, 20, 110), missing="drop"
    )


@cache
def torn():
    """Three far groups. The first is cut in two, and six points of the second are drawn in the third."""
    random = np.random.default_rng(0)
    codes = np.arange(600) // 200
    data = random.normal(size=(600, 2)) + 12 * np.array([[0, 0], [1, 0], [0, 1]])[codes]
    picture = data.copy()
    picture[(codes == 0) & (data[:, 0] < 0)] -= [8, 0]
    picture[200:206] = picture[400:406] + 0.1
    return corank.diagnose(data, picture, CLASSES[codes])


@pytest.fixture(scope="module")
def downloads(tmp_path_factory):
    return tmp_path_factory.mktemp("downloads")


@pytest.fixture(scope="module")
def browser(downloads):
    program = next(filter(None, map(shutil.which, PROGRAMS[BROWSER])), None)
    if program is None:
        (pytest.fail if os.environ.get("CORANK_REQUIRE_BROWSER") else pytest.skip)(f"{BROWSER} is not on the PATH")
    options = {"args": ["--disable-3d-apis"]}
    if BROWSER == "firefox":
        preferences = {
            "webgl.disabled": True,
            "browser.sessionhistory.max_total_viewers": 0,  # so that Back loads the page anew: the harder case
            "browser.download.alwaysOpenPanel": False,  # which would take the focus, and the next click
            "browser.download.panel.shown": True,
        }
        options = {"channel": "moz-firefox", "firefox_user_prefs": preferences}
    with sync_playwright() as playwright:
        yield getattr(playwright, BROWSER).launch(executable_path=program, downloads_path=downloads, **options)


@pytest.fixture(scope="module")
def desktop(browser):
    return browser.new_page(viewport={"width": 1200, "height": 900})


@pytest.fixture
def read(browser, desktop, downloads, tmp_path):
    """Opens a result, or a page's own text. Afterwards: nothing was fetched, obeyed or raised."""
    pages, requests, errors = [], [], []
    listeners = {
        "request": lambda request: requests.append(request.url),
        "console": lambda message: message.type == "error" and errors.append(message.text),
        "pageerror": lambda error: errors.append(error),
    }

    def show(result, device=None, *, waits=True, **options):
        path = tmp_path / "report.html"
        path.write_text(result, "utf-8") if isinstance(result, str) else corank.report(result, path, **options)
        pages.append(page := browser.new_page(**device) if device else desktop)
        for event, listener in listeners.items():
            page.on(event, listener)
        page.goto(path.as_uri())
        reader = Reader(page, downloads)
        if waits:
            reader.wait()
        return reader

    yield show
    for page in pages:
        for event, listener in listeners.items():
            page.remove_listener(event, listener)
    assert not any(page.evaluate("window.hacked") for page in pages)
    for page in set(pages) - {desktop}:
        page.close()
    assert [url for url in requests if not url.startswith((tmp_path.as_uri(), "data:", "blob:", "about:"))] == []
    assert errors == []


def assert_lists_neighbors(reader, analyses, row, k):
    for number, analysis in enumerate(analyses, 1):
        found = analysis.neighbors(row, k)
        for kind in ("kept", "false", "missing"):
            listed = reader.rows(f"#neighbor-lists > :nth-child({number}) tr[data-kind={kind}]")
            assert listed == getattr(found, kind).tolist()
        ranks = reader.text(f"#neighbor-lists > :nth-child({number}) tr[data-kind=false] td:nth-last-child(2)")
        assert ranks.split() == list(map(str, found.false_data_ranks))


def neighbors_outside(analysis, rows, k):
    found = (analysis.neighbors(row, k) for row in rows)
    return np.setdiff1d(np.concatenate([np.append(each.kept, each.missing) for each in found]), rows)


def test_the_first_screen_says_which_picture_to_use_for_what(read):
    """One picture keeps every group whole but scatters the groups, and the other blurs them where they are."""
    random = np.random.default_rng(0)
    groups = np.arange(400) // 25
    centers, offsets = random.uniform(0, 100, (16, 2)), random.normal(size=(400, 2))
    pictures = {"sharp": centers[random.permutation(16)][groups] + offsets, "blurred": centers[groups] + offsets[::-1]}
    result = corank.compare(centers[groups] + offsets, pictures, local_k=10)
    reader = read(result)
    assert reader.page.evaluate("document.createElement('canvas').getContext('webgl') === null")
    for aim, title, k, names in zip(
        reader.page.locator(".aim").all(),
        ("For neighbors, use sharp", "For the layout, use blurred"),
        (10, 100),
        (["sharp", "blurred"], ["blurred", "sharp"]),
        strict=True,
    ):
        box, words = aim.bounding_box(), " ".join(aim.inner_text().split())
        assert box["y"] + box["height"] < 600
        assert words.startswith(title)
        assert f"a point's {k} nearest" in words
        assert aim.locator(".best th").inner_text() == f"{names[0]} best"
        for name in names:
            assert f"{k * result[name].qnx(k):.1f} of {k} {result[name].qnx(k):.4f}" in words


def test_a_click_shows_a_points_neighbors_in_every_picture(read):
    result = comparison()
    reader = read(result)
    assert "Dimensions 1 and 2 of 3" in reader.text("#panels")
    assert reader.text("#k option") == "5 20 110"
    row, top = apart(reader.places(result["a"]))[3], reader.canvas().bounding_box()["y"]
    reader.click_point(result["a"], row)
    assert reader.canvas().bounding_box()["y"] == top
    assert f"The 5 nearest neighbors of {IDS[row]}" in reader.text("#status")
    assert_lists_neighbors(reader, result.values(), row, 5)
    for panel, analysis in enumerate(result.values()):
        colors, found = reader.colors(analysis, panel), analysis.neighbors(row, 5)
        assert has_color(colors[row], STAR)
        for kind, color in display.NEIGHBOR_COLORS.items():
            clear = np.intersect1d(getattr(found, kind), apart(reader.places(analysis, panel), 12))
            assert has_color(colors[clear], color).all()
    shapes = reader.page.locator("#selection-key path").evaluate_all("paths => paths.map(path => path.dataset.shape)")
    assert shapes == ["star", "circle", "cross", "triangle"]

    reader.choose("#k", 110)
    assert "this is for k = 100, not 110" in reader.text("#status")
    assert_lists_neighbors(reader, result.values(), row, 100)
    table = pd.read_csv(reader.download("#download")).set_index("row")
    for name, analysis in result.items():
        assert set(table.index[table[f"{name}: role"] == "false"]) == set(analysis.neighbors(row, 100).false)


def test_colors_and_lists_follow_the_measure(read):
    result = comparison()
    reader = read(result)
    reader.choose("#coloring", "qnx")
    reader.choose("#k", 20)
    assert re.search(r"0 \(worse\) ?1 \(better\)", reader.text("#color-key"))
    for panel, analysis in enumerate(result.values()):
        values, rows = analysis.local("qnx", 20), apart(reader.places(analysis, panel))
        expected = 255 * plt.colormaps["viridis"](0.9 * values[rows])[:, :3]
        assert reader.colors(analysis, panel)[rows] == pytest.approx(expected, abs=8)
        worst = np.argsort(values, kind="stable")[:10]
        assert reader.rows(f"#worst > :nth-child({panel + 1}) tbody tr") == worst.tolist()
        assert reader.text(f"#worst > :nth-child({panel + 1}) td:last-child").split() == list(
            map(text.number, values[worst])
        )
    reader.click("#fitted")
    assert "compare only within" in reader.text("#color-key")
    reader.choose("#coloring", "roc_auc_data")
    assert reader.text("#worst h3") == "The lowest by roc_auc_data, in the data"
    reader.choose("#coloring", "class")
    rows = apart(reader.places(result["a"]))
    hits = [has_color(reader.colors(result["a"])[rows], color) for color in display.COLORS[:3]]
    assert np.mean(np.choose(CODES[rows], hits)) > 0.9  # but for those under the names of the classes


def test_every_measure_of_the_table_colors_the_points_or_draws_a_curve(read):
    result = corank.analyze(DATA[:60], EMBEDDING[:60], labels=CODES[:60], extra="all")
    reader = read(result)
    assert set(reader.text("#curve option").split()) == {
        name for name, each in corank.MEASURES.items() if each.has_curve
    }
    per_point = {name: each for name, each in corank.MEASURES.items() if each.per_point}
    assert set(reader.text("#coloring option").split()) == {"class", *per_point}
    for name in {(each.range, each.direction, each.takes_k): name for name, each in per_point.items()}.values():
        reader.choose("#coloring", name)
        [row, *_], [score, *_] = reader.rows("#worst tbody tr"), reader.text("#worst td:last-child").split()
        assert score == text.number(result.local(name)[row])
        assert not re.search("NaN|Infinity|not scored", reader.text("#color-key"))


def test_the_lasso_selects_in_every_picture_and_downloads_the_rows(read):
    result = comparison()
    reader = read(result)
    reader.click("#lasso")
    places = reader.places(result["a"])
    # A triangle, so that a box around it would not do. Its corners are whole pixels, as a mouse's are.
    corners = np.rint(np.nanmedian(places, axis=0) + np.array([[-20, 110], [-110, -70], [120, -60]]))
    reader.page.mouse.move(*corners[0])
    reader.page.mouse.down()
    for corner in corners[1:]:
        reader.page.mouse.move(*corner)
    reader.page.mouse.up()
    reader.wait()
    inside = np.flatnonzero(Path(corners).contains_points(places))
    outside = neighbors_outside(result["a"], inside, 5)
    assert len(inside) > 20
    assert f"holds {len(inside)} points. Their 5 nearest in the data include {len(outside)} " in reader.text("#status")
    for panel, analysis in enumerate(result.values()):
        colors, clear = reader.colors(analysis, panel), apart(reader.places(analysis, panel))
        assert has_color(colors[np.intersect1d(inside, clear)], SELECTED).mean() > 0.5  # links cross the others
        assert has_color(colors[np.intersect1d(outside, clear)], OUTSIDE).all()
        assert not has_color(colors[np.setdiff1d(clear, inside)], SELECTED).any()
    table = pd.read_csv(reader.download("#download"), dtype=str).astype({"row": int})
    assert table["row"][table["b: role"] == "selected"].tolist() == inside.tolist()
    assert sorted(table["row"][table["b: role"] == "neighbor"]) == outside.tolist()
    assert table["id"].tolist() == [IDS[row] for row in table["row"]]
    assert table["b: trustworthiness_k5"].tolist() == list(
        map(text.number, result["b"].local("trustworthiness")[table["row"]])
    )
    assert reader.page.get_attribute("#lasso", "aria-pressed") == "false"


def test_the_worst_class_is_named_shown_and_sorted_to_the_top(read):
    result = comparison()
    reader, scores = read(result), result["a"].by_label()["trustworthiness"]
    assert f"is {scores.idxmin()} in a ({scores.min():.4f})" in reader.text("#worst-class")
    reader.click("#worst-class button")
    rows = np.flatnonzero(result["a"].labels == scores.idxmin())
    assert f"Class {scores.idxmin()} has {len(rows)} points" in reader.text("#status")
    assert f"include {len(neighbors_outside(result['a'], rows, 5))} point" in reader.text("#status")
    clear = np.intersect1d(rows, apart(reader.places(result["b"], 1)))
    assert has_color(reader.colors(result["b"], 1)[clear], SELECTED).mean() > 0.5
    for is_ascending in (True, False):
        reader.click("#classes thead tr:last-child th:nth-child(3) button")
        assert reader.text("#classes td.text").split() == scores.sort_values(ascending=is_ascending).index.tolist()
    assert f"{result['b'].roc_auc().per_label['cedar']:.4f}" in reader.text("#classes")


def test_a_finding_draws_itself(read):
    diagnosis = torn()
    reader, analysis = read(diagnosis), diagnosis.analysis
    assert [finding.kind for finding in diagnosis.findings] == ["split", "misplaced"]
    for part in (*diagnosis.claims.values(), *diagnosis.findings):
        assert part.text in reader.text("#answer")
    box = reader.page.locator("#answer").bounding_box()
    assert box["y"] + box["height"] < 800

    def is_linked_between(one, other):
        places, box = reader.places(analysis), reader.canvas().bounding_box()
        x = int((places[one, 0].mean() + places[other, 0].mean()) / 2 - box["x"])
        return (reader.pixels()[:, x].max(axis=1) < 200).any()

    left = np.flatnonzero(analysis.embedding[:, 0] < -6)
    right = np.setdiff1d(np.arange(200), left)
    colors = reader.colors(analysis)
    found = {
        int(np.argmax([has_color(colors[rows], each).mean() for each in display.COLORS])) for rows in (left, right)
    }
    assert found == {0, 1}
    assert has_color(colors[206:400], display.BACKGROUND).all()
    assert is_linked_between(left, right)
    assert "across the false gap" in reader.text("#selection-key")

    reader.click(".finding[data-number='1']")
    assert not is_linked_between(left, right)
    assert is_linked_between(np.arange(200, 206), np.arange(206, 400))
    assert pd.read_csv(reader.download("#download"))["row"].tolist() == diagnosis.findings[1].rows.tolist()
    reader.choose("#coloring", "continuity")
    assert reader.page.locator(".finding[aria-pressed=true]").count() == 0


def test_after_back_the_controls_and_plots_agree(read, tmp_path):
    reader = read(comparison())
    opening = reader.pixels()
    for menu, value in (("#coloring", "continuity"), ("#k", 20), ("#curve", "qnx")):
        reader.choose(menu, value)
    reader.search(IDS[7])
    before = reader.pixels()
    (tmp_path / "elsewhere.html").write_text("<!doctype html><meta charset=utf-8>Elsewhere")
    reader.page.goto((tmp_path / "elsewhere.html").as_uri())
    reader.page.evaluate("history.back()")
    reader.wait()
    assert [reader.page.input_value(menu) for menu in ("#coloring", "#k", "#curve")] == ["continuity", "20", "qnx"]
    assert (reader.pixels() == before).all()
    assert (opening != before).any()
    assert "continuity at k = 20" in reader.text("#worst")
    assert f"At k = 20: a {comparison()['a'].qnx(20):.4f}" in reader.text("#curve-values")

    corank.report(torn().analysis, tmp_path / "report.html")
    reader.page.reload()
    reader.wait()
    assert reader.page.input_value("#coloring") == "trustworthiness"


def test_the_keyboard_selects_clears_and_keeps_its_place(read):
    result = comparison()
    reader = read(result)
    button = reader.page.locator("#worst button").nth(1)
    button.focus()
    reader.press("Enter")
    assert reader.has_focus(button)
    assert_lists_neighbors(reader, result.values(), reader.rows("#worst tbody tr")[1], 5)
    reader.press("Escape")
    assert reader.has_focus(button)
    expect(reader.page.locator("#neighbors")).to_be_hidden()

    reader.press("Enter")
    reader.page.locator("#neighbors button").first.focus()
    neighbor = reader.rows("#neighbors tbody tr")[0]
    reader.press("Enter")
    assert f"neighbors of {IDS[neighbor]}" in reader.text("#status")
    assert reader.has_focus(reader.page.locator("#status"))

    reader.canvas().focus()
    reader.press("+")
    zoomed = reader.pixels()
    reader.press("ArrowLeft")
    assert (reader.zoom(), (reader.pixels() == zoomed).all()) == (2, False)
    reader.press("0")
    assert reader.zoom() == 1


def test_zooming_reveals_a_chosen_point_and_the_wheel_scrolls(read):
    result = comparison()
    reader, row = read(result), np.nanargmax(result["a"].embedding[:, 0])
    for _ in range(3):
        reader.click("#panels [data-tool=in]")
    reader.search(IDS[row][2:].upper())
    assert f"neighbors of {IDS[row]}" in reader.text("#status")
    assert reader.zoom() == 8
    assert has_color(reader.pixels(), STAR).sum() > 50
    reader.search("no such cell")
    assert reader.page.locator("#search").evaluate("input => input.validationMessage") == "No point matches."

    reader.canvas().hover()
    reader.page.mouse.wheel(0, 200)
    expect(reader.page.locator("h1")).not_to_be_in_viewport()
    assert reader.zoom() == 8


@pytest.mark.skipif(BROWSER == "firefox", reason="Playwright gives Firefox two single clicks")
def test_a_double_click_zooms_out_and_leaves_the_selection(read):
    analysis = comparison()["a"]
    reader = read(analysis)
    reader.search(IDS[7])
    reader.canvas().focus()
    reader.press("+")
    # Zooming keeps the selected point in its place, so this is on one of its neighbors or on nothing.
    reader.page.mouse.dblclick(*reader.places(analysis)[7] + [20, 20])
    reader.wait()
    assert reader.zoom() == 1
    assert f"neighbors of {IDS[7]}" in reader.text("#status")


def test_a_curve_has_ticks_at_every_zoom_and_the_tables_digits(read):
    result = comparison()
    reader = read(result)
    reader.choose("#curve", "mrre_false")
    scores = [text.number(analysis.mrre_false(5)) for analysis in result.values()]
    assert f"At k = 5: a {scores[0]}, b {scores[1]}" in reader.text("#curve-values")
    assert " ".join(scores) in reader.text("#summary")
    dashes = reader.page.locator("#curve-plot svg path").evaluate_all(
        "all => all.map(each => each.getAttribute('stroke-dasharray'))"
    )
    assert len(set(dashes)) == 3
    seen = set()
    for _ in range(4):
        reader.click("#curves [data-tool=in]")
        seen.add(ticks := tuple(reader.page.locator(".k-axis text").all_text_contents()))
        assert len(ticks) >= 2
    assert len(seen) >= 3


@pytest.mark.parametrize(("section", "plot"), [("#panels", "canvas"), ("#curves", "#curve-plot")])
def test_an_exported_image_has_a_title_and_a_key(read, section, plot):
    reader = read(comparison())
    reader.page.evaluate(
        """() => {
            const write = CanvasRenderingContext2D.prototype.fillText;
            window.written = "";
            CanvasRenderingContext2D.prototype.fillText = function (...all) {
                written += all[0];
                write.apply(this, all);
            };
        }"""
    )
    image = 255 * plt.imread(reader.download(f"{section} [data-tool=png]"))[..., :3]
    title, key, color = {
        "#panels": ("a: colored by trustworthiness at k = 5", "0 (worse)  1 (better)", "#440154"),
        "#curves": ("rnx against k", "abchance", display.COLORS[1]),
    }[section]
    for words in (title, key, "Exact scores for 239 points"):
        assert words in reader.page.evaluate("written")
    assert len(image) > 2 * reader.page.locator(plot).first.bounding_box()["height"] + 150
    assert (image[:80].max(axis=2) < 100).any()
    assert has_color(image[-130:], color).any()
    assert has_color(image[200:-200], "#bddf26" if section == "#panels" else color).sum() > 500


@pytest.mark.skipif(BROWSER == "firefox", reason="only Chromium lets a test swipe")
def test_on_a_phone_a_swipe_scrolls_and_two_fingers_zoom(read):
    reader = read(comparison(), PHONE | {"is_mobile": True})
    page, session = reader.page, reader.page.context.new_cdp_session(reader.page)

    def swipe(selector, *fingers):
        """Each finger goes along a path, from the middle of the element. Gives how far the page scrolled."""
        page.locator(selector).first.evaluate("plot => plot.scrollIntoView({ block: 'center' })")
        box, before = page.locator(selector).first.bounding_box(), page.evaluate("scrollY")
        middle = np.array([box["x"] + box["width"] / 2, box["y"] + box["height"] / 2])
        for step, places in enumerate(middle + np.stack(fingers, axis=1)):
            touches = [{"x": x, "y": y, "id": finger} for finger, (x, y) in enumerate(places)]
            session.send(
                "Input.dispatchTouchEvent", {"type": "touchMove" if step else "touchStart", "touchPoints": touches}
            )
        session.send("Input.dispatchTouchEvent", {"type": "touchCancel", "touchPoints": []})
        reader.wait()
        return page.evaluate("scrollY") - before

    upward = np.linspace([0, 60], [0, -60], 6)
    assert swipe("canvas", upward) > 50
    assert swipe("#curve-plot", upward) > 50
    assert reader.zoom() == 1
    page.tap("#lasso")
    assert swipe("canvas", [[0, 80], [0, 0], [0, -80], [80, -80], [80, 80]]) == 0
    assert "The lasso holds" in reader.text("#status")
    assert swipe("canvas", np.linspace([-20, 0], [-80, 0], 4), np.linspace([20, 0], [80, 0], 4)) == 0
    assert reader.zoom() == pytest.approx(4)
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_a_sample_has_one_account_and_an_unscored_point_is_itself(read):
    analysis = corank.analyze(DATA, EMBEDDING, labels=np.arange(N) % 10, n_queries=40)
    reader = read(analysis)
    assert "All 240 points are drawn. 40 of them, chosen at random, were scored." in reader.text("#drawn")
    assert "not scored" in reader.text("#color-key")
    assert "95% interval" in reader.text("#answer")
    clear = apart(reader.places(analysis))
    assert (has_color(reader.colors(analysis)[clear], display.BACKGROUND) != np.isin(clear, analysis.queries)).all()
    row = np.setdiff1d(clear, analysis.queries)[0]
    reader.click_point(analysis, row)
    assert reader.text("#status-text").startswith(f"row {row} · class {row % 10}. It was not scored")
    reader.press("Escape")
    reader.choose("#coloring", "class")
    fills = reader.page.locator("#color-key path").evaluate_all("paths => paths.map(path => path.getAttribute('fill'))")
    assert min(np.ptp(to_rgb(fill)) for fill in fills) > 0.2
    reader.click("#color-key button")
    assert f"Of those, {np.count_nonzero(analysis.queries % 10 == 0)} were scored" in reader.text("#status")


def test_a_page_at_its_limit_draws_every_point_and_says_what_it_left_out(read, monkeypatch):
    """Points on a grid, each one pixel wide and apart from the next."""
    monkeypatch.setattr(payload, "MOST_BYTES", 250_000)
    grid = np.indices((170, 150)).reshape(2, -1).T.astype(float)
    random = np.random.default_rng(0)
    data, picture = grid + random.normal(scale=2, size=grid.shape), grid + random.normal(scale=1e-3, size=grid.shape)
    analysis = with_every_point_scored(corank.analyze(data, picture, n_queries=300, max_k=20))
    reader = read(analysis, hover=[f"{each:x}" for each in random.integers(2**62, size=len(grid))])
    assert np.count_nonzero(reader.pixels().min(axis=2) < 255) == len(grid)
    for words in ("Points cannot be colored by", "Hover texts are here for", "Lists of neighbors are here for"):
        assert words in reader.text("#left-out")
    reader.click("#worst button")
    row = np.nanargmin(analysis.local("trustworthiness"))
    assert reader.rows("#neighbors tr[data-kind=missing]") == analysis.neighbors(row).missing.tolist()
    reader.search("row 1")
    assert "Its neighbors were left out of this page" in reader.text("#status")


def test_text_stays_text(read):
    ids, hover = [f"<i>{row}" for row in range(N)], [f"{HOSTILE[row % 3]} #{row}" for row in range(N)]
    pictures = dict.fromkeys(HOSTILE[:2], (DATA[:, 7:9], EMBEDDING))
    result = corank.compare_runs(pd.DataFrame(DATA, ids), pictures, labels=np.array(HOSTILE)[CODES])
    reader, analysis = read(result, hover=pd.Series(hover, ids).iloc[::-1]), result.analysis(HOSTILE[0])
    reader.choose("#coloring", "class")
    for section in ("#answer", "#panels", "#runs", "#worst", "#curve-key", "#curve-values", "#summary"):
        assert all(each in reader.text(section) for each in HOSTILE[:2])
    for section in ("#classes", "#color-key", "#findings"):
        assert all(each in reader.text(section) for each in HOSTILE[:2] + HOSTILE[2:] * (section != "#findings"))
    row = apart(reader.places(analysis))[0]
    reader.page.mouse.move(*reader.places(analysis)[row])
    expect(reader.page.locator("#tip")).to_have_text(f"{ids[row]} class {HOSTILE[row % 3]} {hover[row]}")
    reader.click_point(analysis, row)
    assert hover[analysis.neighbors(row).missing[0]] in reader.text("#neighbors")
    table = pd.read_csv(reader.download("#download"))
    assert table["text"].tolist() == [hover[each] for each in table["row"]]
    assert reader.page.locator("main i, main script, main img:not([src^='data:image/png'])").count() == 0

    reader.choose("#coloring", "stability")
    assert reader.rows("#worst tbody tr")[0] == result.stability(HOSTILE[0]).argmin()


def test_what_has_no_coordinates_still_has_words_and_neighbors_on_a_phone(read):
    with pytest.warns(corank.TiesWarning):
        analysis = corank.analyze(
            DATA[:, :2] > 0, pdist(np.rint(EMBEDDING / 4)), embedding_metric="precomputed", labels=CODES, n_queries=40
        )
    reader = read(analysis, PHONE)
    for phrase in ("40 sampled points", "Equal distances", "no coordinates to draw", "Bands are 95%"):
        assert phrase in reader.text("body")
    reader.click("#worst button")
    assert_lists_neighbors(reader, [analysis], reader.rows("#worst tbody tr")[0], 20)
    assert reader.page.evaluate("document.documentElement.scrollWidth") <= 360


def test_a_notebook_shows_pages_inline_and_apart(read):
    frames = "".join(corank.report(result)._repr_html_() for result in (torn(), comparison()))
    reader = read(f"<!doctype html><meta charset=utf-8><h1>Notebook</h1>{frames}", waits=False)
    one, other = (reader.page.frame_locator("iframe").nth(number) for number in (0, 1))
    one.locator("body[aria-busy=false] .finding[data-number='1']").click()
    expect(one.locator("#status-text")).to_have_text(torn().findings[1].text)
    one.locator("header a").click()
    expect(one.locator("#method h2")).to_be_in_viewport()
    expect(other.locator("#status-text")).to_contain_text("Click a point")
    assert reader.page.locator("h1").evaluate("heading => getComputedStyle(heading).fontSize") == "32px"


def test_new_points_are_drawn_on_their_reference_set(read):
    labels = {"labels": CLASSES[CODES[:30]], "reference_labels": CLASSES[CODES[30:]]}
    new = corank.analyze(DATA[:30], EMBEDDING[:30], reference=(DATA[30:], EMBEDDING[30:]), **labels)
    reader, both = read(new), corank.analyze(DATA, EMBEDDING)
    lone = apart(reader.places(both))
    is_gray = has_color(reader.colors(both)[lone], display.BACKGROUND)
    assert is_gray.tolist() == (lone >= 30).tolist()
    reader.click_point(both, int(lone[0]))
    missing = new.neighbors(lone[0]).missing
    assert reader.rows("#neighbor-lists tr[data-kind=missing]") == (30 + missing).tolist()
    assert f"reference row {missing[0]} {CLASSES[CODES[30 + missing[0]]]}" in reader.text("#neighbor-lists")
    rows = pd.read_csv(reader.download("#download")).set_index("role")
    assert rows.loc["missing", "reference_row"].tolist() == missing.tolist()
