"""Points, colors, curves and the ways to get around the page, in a real browser."""

import re

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from matplotlib.colors import to_rgb
from matplotlib.path import Path
from playwright.sync_api import expect
from scipy.spatial.distance import pdist

import corank
from corank._report import payload
from corank._results import display, text

from .cases import CLASSES, CODES, DATA, EMBEDDING, HOSTILE, IDS, N, comparison, mended, sampled, swept, torn
from .reader import BROWSER, apart, has_color
from .synthetic import with_every_point_scored

pytestmark = pytest.mark.engines("array")

SELECTED, OUTSIDE, STAR = "#0b3d75", "#e0218a", "#000000"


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
            assert f"{k * result[name].qnx(k):.1f} of {k}" in words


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
        worst = np.lexsort([analysis.local("trustworthiness", 5), values])[:10]
        assert reader.rows(f"#worst > :nth-child({panel + 1}) tbody tr") == worst.tolist()
        assert reader.text(f"#worst > :nth-child({panel + 1}) td:last-child").split() == list(
            map(text.number, values[worst])
        )
    reader.click("#fitted")
    assert "compare only within" in reader.text("#color-key")
    reader.choose("#coloring", "roc_auc_data")
    assert reader.text("#worst h3") == "The lowest by “Own class is nearer, in the data”"
    reader.choose("#coloring", "class")
    rows = apart(reader.places(result["a"]))
    hits = [has_color(reader.colors(result["a"])[rows], color) for color in display.COLORS[:3]]
    assert np.mean(np.choose(CODES[rows], hits)) > 0.9  # but for those under the names of the classes


def test_every_measure_of_the_table_colors_the_points_or_draws_a_curve(read):
    result = corank.analyze(DATA[:60], EMBEDDING[:60], labels=CODES[:60], extra="all")
    reader = read(result)

    def offered(menu):
        options = reader.page.locator(f"{menu} option:not([hidden])")
        return dict(options.evaluate_all("all => all.map(option => [option.value, option.text])"))

    for menu in ("#curve", "#coloring"):
        assert len(offered(menu)) <= 6
        reader.choose(menu, "more")
        titles = list(offered(menu).values())
        assert len(set(titles)) == len(titles)
        assert not re.search(r"_|\b([qrb]nx|lcmc|mrre|auc|knn)\b", " ".join(titles), re.IGNORECASE)
    assert set(offered("#curve")) == {name for name, each in corank.MEASURES.items() if each.has_curve}
    per_point = {name: each for name, each in corank.MEASURES.items() if each.per_point}
    assert set(offered("#coloring")) == {"class", *per_point}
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


def test_after_back_the_controls_and_plots_agree(read, tmp_path):
    reader = read(comparison())
    corank.report(comparison(), tmp_path / "report.html")
    reader.page.goto((tmp_path / "report.html").as_uri())
    reader.wait()
    opening = reader.pixels()
    for menu, value in (("#coloring", "continuity"), ("#k", 20), ("#curve", "qnx")):
        reader.choose(menu, value)
    reader.search(IDS[7])
    before = reader.pixels()
    (tmp_path / "elsewhere.html").write_text("<!doctype html><meta charset=utf-8>Elsewhere")
    reader.page.goto((tmp_path / "elsewhere.html").as_uri())
    reader.page.evaluate("setTimeout(() => history.back())")  # so that the page can answer before it leaves
    reader.wait()
    assert [reader.page.input_value(menu) for menu in ("#coloring", "#k", "#curve")] == ["continuity", "20", "qnx"]
    assert (reader.pixels() == before).all()
    assert (opening != before).any()
    assert "Real neighbors stay near, among the 20 nearest" in reader.text("#worst")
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
    assert_lists_neighbors(reader, result.values(), reader.rows("#worst tbody tr")[1], 5)
    reader.sees("canvas", ":focus")
    reader.press("Tab")
    reader.press("Tab")
    assert reader.has_focus(reader.page.locator("#clear"))
    reader.press("Enter")
    assert reader.has_focus(button)
    reader.sees(":focus")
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
    assert reader.page.locator("#search").evaluate("input => input.validationMessage") == "Nothing matches."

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
    reader.canvas().dblclick(position={"x": 250, "y": 200})
    reader.wait()
    assert reader.zoom() == 1
    assert f"neighbors of {IDS[7]}" in reader.text("#status")


def test_a_curve_has_ticks_at_every_zoom_and_the_tables_digits(read):
    result = comparison()
    reader = read(result)
    reader.choose("#curve", "mrre_false")
    scores = [text.number(analysis.mrre_false(5)) for analysis in result.values()]
    assert f"At k = 5: a {scores[0]}, b {scores[1]}" in reader.text("#curve-values")
    reader.click("#summary summary")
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
    saved = []
    written = reader.written_by(lambda: saved.append(reader.download(f"{section} [data-tool=png]")))
    image = 255 * plt.imread(saved[0])[..., :3]
    title, key, color = {
        "#panels": ("a: Drawn neighbors are real, among the 5 nearest", "0 (worse)  1 (better)", "#440154"),
        "#curves": ("Neighbors kept, from chance to perfect, by the size", "abchance", display.COLORS[1]),
    }[section]
    for words in (title, key, "Exact scores for 239 points"):
        assert words in "".join(text for text, *_ in written)
    assert len(image) > 2 * reader.page.locator(plot).first.bounding_box()["height"] + 150
    assert (image[:80].max(axis=2) < 100).any()
    assert has_color(image[-130:], color).any()
    assert has_color(image[200:-200], "#bddf26" if section == "#panels" else color).sum() > 500


@pytest.mark.skipif(BROWSER == "firefox", reason="only Chromium lets a test swipe")
def test_on_a_phone_a_swipe_scrolls_and_two_fingers_zoom(read):
    reader = read(comparison(), phone=True)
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


def test_a_sample_says_so_and_a_scored_point_within_reach_wins(read):
    analysis = sampled()
    reader = read(analysis)
    assert "All 240 points are drawn. 40 of them, chosen at random, were scored." in reader.text("#drawn")
    assert "not scored" in reader.text("#color-key")
    assert "95% interval" in reader.text("#answer")
    clear = apart(reader.places(analysis))
    assert (has_color(reader.colors(analysis)[clear], display.BACKGROUND) != np.isin(clear, analysis.queries)).all()
    assert "the worst of the 40 points that were scored" in reader.text("#worst")
    places, unscored = reader.places(analysis), np.setdiff1d(np.arange(N), analysis.queries)
    to_scored = np.linalg.norm(places[unscored, None] - places[analysis.queries], axis=2)
    beside = np.argmin(np.abs(to_scored.min(axis=1) - 8))
    reader.click_point(analysis, unscored[beside])
    assert f"neighbors of row {analysis.queries[to_scored[beside].argmin()]} " in reader.text("#status")
    reader.press("Escape")
    row = np.intersect1d(clear, unscored[to_scored.min(axis=1) > 14])[0]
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
    advice = re.search("Its neighbors were left out of this page. In Python, (.*) gives", reader.text("#status"))[1]
    assert eval(advice, {"result": analysis}).point == 1


def test_text_stays_text(read):
    ids, hover = [f"<i>{row}" for row in range(N)], [f"{'=' * (row % 2)}{HOSTILE[row % 3]} #{row}" for row in range(N)]
    pictures = dict.fromkeys(HOSTILE[:2], (DATA[:, 7:9], EMBEDDING))
    result = corank.compare_runs(pd.DataFrame(DATA, ids), pictures, labels=np.array(HOSTILE)[CODES], scale="none")
    reader, analysis = read(result, hover=pd.Series(hover, ids).iloc[::-1]), result._best_runs[HOSTILE[0]].analysis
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
    assert table["text"].tolist() == ["'" * hover[each].startswith("=") + hover[each] for each in table["row"]]
    assert table["text"].str.startswith("'=").any()
    assert reader.page.locator("main i, main script, main img:not([src^='data:image/png'])").count() == 0

    reader.choose("#coloring", "stability")
    assert result.stability(HOSTILE[0])[reader.rows("#worst tbody tr")[0]] == result.stability(HOSTILE[0]).min()


def test_what_has_no_coordinates_still_has_words_and_neighbors_on_a_phone(read):
    with pytest.warns(corank.TiesWarning):
        analysis = corank.analyze(
            DATA[:, :2] > 0,
            pdist(np.rint(EMBEDDING / 4)),
            embedding_metric="precomputed",
            labels=CODES,
            n_queries=40,
            ties="index",
        )
    reader = read(analysis, phone=True)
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
    expect(one.locator("#status-text")).to_contain_text(torn().findings[1].text)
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


def test_a_points_drawn_neighbors_can_be_seen_and_chosen_without_zooming(read):
    """One far point shrinks all others to a speck."""
    analysis = corank.analyze(DATA[:60], np.vstack([EMBEDDING[:59], [5000, 5000]]), local_k=8)
    reader, found = read(analysis), analysis.neighbors(3)
    reader.search("row 3")
    pixels, box = reader.pixels(), reader.canvas().bounding_box()
    x, y = reader.places(analysis)[3] - [box["x"], box["y"]]
    is_kept = has_color(pixels, display.NEIGHBOR_COLORS["kept"])
    assert is_kept.sum() > 30 * len(found.kept) > 0
    down, across = np.nonzero(is_kept)
    assert np.median(np.hypot(across - x, down - y)) > 50
    reader.page.mouse.click(box["x"] + across[0], box["y"] + down[0] + 3)
    reader.wait()
    assert int(re.search(r"row (\d+)", reader.text("#status"))[1]) in found.kept


def test_ties_among_the_worst_are_said_and_broken(read):
    reader, analysis = read(comparison()), comparison()["a"]
    reader.choose("#coloring", "qnx")
    tied = np.flatnonzero(analysis.local("qnx") == 0)
    assert f"{len(tied)} points tie" in reader.text("#worst > :first-child")
    worst = tied[np.argsort(analysis.local("trustworthiness")[tied], kind="stable")[:10]]
    assert reader.rows("#worst > :first-child tbody tr") == worst.tolist() != tied[:10].tolist()


@pytest.mark.skipif(BROWSER == "firefox", reason="Playwright gives Firefox two single clicks")
def test_a_double_click_on_a_listed_point_chooses_it(read):
    reader = read(comparison())
    reader.click_point(comparison()["a"], 7)
    for number in range(3):
        reader.page.locator("#worst button").nth(number).dblclick(delay=40)
        reader.wait()
        assert f"neighbors of {IDS[reader.rows('#worst tbody tr')[number]]}" in reader.text("#status")


def test_a_class_keeps_its_color_when_it_or_a_finding_is_chosen(read):
    reader, analysis = read(torn()), torn().analysis
    reader.choose("#coloring", "class")
    for choice, rows, code in (("#color-key button:nth-of-type(2)", slice(206, 400), 1), (".finding", slice(200), 0)):
        reader.click(choice)
        assert has_color(reader.colors(analysis)[rows], display.COLORS[code]).mean() > 0.6  # links cross the others
        expect(reader.page.locator("#color-key")).to_be_visible()
        assert reader.page.locator("#selection-key path:not([data-shape=diamond])[fill]").count() == 0


def test_an_anndatas_classes_have_its_own_colors(read):
    import anndata

    colors = ["#112233", "#ddcc00", "#00ccdd"]
    obs = pd.DataFrame({"kind": pd.Categorical(CLASSES[CODES], CLASSES[::-1])}, IDS)
    cells = anndata.AnnData(DATA, obs, obsm={"X_map": EMBEDDING}, uns={"kind_colors": colors})
    reader = read(corank.analyze_anndata(cells, "map", labels="kind"))
    reader.choose("#coloring", "class")
    fills = reader.page.locator("#color-key button").evaluate_all(
        "all => all.map(each => [each.innerText, each.querySelector('path').getAttribute('fill')])"
    )
    assert dict(fills) == dict(zip(CLASSES[::-1], colors, strict=True))
    assert has_color(reader.pixels(), colors[1]).sum() > 500


def test_a_class_is_found_by_its_name_and_an_empty_lasso_offers_nothing(read):
    reader = read(comparison())
    reader.search("BIRCH")
    assert reader.text("#status").startswith(f"Class birch has {np.count_nonzero(CODES[1:] == 1)} points")
    box = reader.canvas().bounding_box()
    reader.lasso(np.add([[2, 2], [12, 2], [2, 12]], [box["x"], box["y"]]))
    assert reader.text("#status") == "The lasso holds no point. Clear"


def test_resizing_keeps_the_zoom_and_the_place(read):
    reader = read(comparison())
    reader.search(IDS[apart(reader.places(comparison()["a"]))[3]])
    for _ in range(3):
        reader.click("#panels [data-tool=in]")
    try:
        reader.page.set_viewport_size({"width": 800, "height": 900})
        expect(reader.canvas()).to_have_attribute("width", re.compile(r"^3\d\d$"))
        reader.wait()
        pixels = reader.pixels()
        assert reader.zoom() == 8
        assert has_color(pixels[len(pixels) // 2, pixels.shape[1] // 2], STAR)
    finally:
        reader.page.set_viewport_size({"width": 1200, "height": 900})


def test_a_band_holds_its_curve_and_estimates_have_only_their_own_digits(read):
    reader, analysis = read(sampled()), sampled()
    reader.choose("#curve", "lcmc")
    outside = reader.page.evaluate(
        """() => {
            const [band, curve] = document.querySelectorAll("#curve-plot svg path");
            const { x, width } = band.getBBox();
            const along = d3.range(0, 1, 0.005).map((share) => curve.getPointAtLength(share * curve.getTotalLength()));
            const spanned = along.filter((point) => point.x > x + 1 && point.x < x + width - 1);
            return [spanned.length, spanned.filter((point) => !band.isPointInFill(point)).length];
        }"""
    )
    assert outside[0] > 100
    assert outside[1] == 0
    interval = analysis.confidence_interval("qnx")
    assert 0.01 < (interval.high - interval.low) / 2 < 0.1
    assert f"{analysis.qnx():.2f} {interval.low:.2f} to {interval.high:.2f} " in reader.text("#summary")
    assert f"this picture {analysis.lcmc():.2f}," in reader.text("#curve-values")
    assert not re.search(r"\.\d{4}", reader.text("#classes"))


def test_a_tap_and_the_arrow_keys_move_a_curves_readout(read):
    reader = read(comparison(), phone=True)

    def read_k():
        k, value = re.match(r"At k = (\d+): a (\S+),", reader.text("#curve-values")).groups()
        assert value == text.number(comparison()["a"].rnx(int(k)))
        return int(k)

    reader.page.locator("#curve-plot").focus()
    reader.press("ArrowRight")
    assert read_k() == 6
    reader.press("ArrowLeft")
    reader.press("ArrowLeft")
    assert read_k() == 4
    reader.page.tap("#curve-plot", position={"x": 280, "y": 100})
    assert read_k() > 50


def test_on_a_phone_a_listed_point_shows_in_its_own_picture_with_its_name_and_key(read):
    reader = read(comparison(), phone=True)
    for number in (2, 1):
        reader.tap(f"#worst > :nth-child({number}) button")
        reader.sees(f".panel:nth-child({number})", "#selection-key", "#status-text")


def test_dubious_points_are_on_top_counted_listed_and_downloaded(read):
    runs = swept()
    reader = read(runs)
    reader.choose("#coloring", "reliability")
    reader.click("#gaps")
    dubious = [np.flatnonzero(runs.reliability(setting) == "dubious") for setting in runs.settings]
    for panel, (setting, rows) in enumerate(zip(runs.settings, dubious, strict=True)):
        assert len(rows) > 3
        assert has_color(reader.colors(runs._best_runs[setting].analysis, panel)[rows], "#bd1f01").all()
        assert reader.text(f".panel:nth-child({panel + 1}) .caption").startswith(f"{len(rows)} dubious, ")
        listed = reader.rows(f"#worst > :nth-child({panel + 1}) tbody tr")
        assert len(listed) == min(10, len(rows))
        assert set(listed) <= set(rows)
    reader.page.mouse.move(*reader.places(runs._best_runs[runs.settings[0]].analysis)[dubious[0][0]])
    expect(reader.page.locator("#tip")).to_contain_text("Reliability: dubious")
    reader.click("#color-key button")
    table = pd.read_csv(reader.download("#download"))
    for setting, rows in zip(runs.settings, dubious, strict=True):
        assert sorted(table["row"][table[f"{setting}: role"] == "selected"]) == rows.tolist()
        assert sorted(table["row"][table[f"{setting}: reliability"] == "dubious"]) == rows.tolist()


def test_a_sweep_says_on_its_first_screen_whether_the_seed_matters(read):
    runs = swept()
    reader, best = read(runs), runs.choice
    reader.sees("#seeds")
    assert f"Two runs of {best} share {runs.stability(best).mean():.0%} of" in reader.text("#seeds")
    assert reader.text("#answer").count("For neighbors") == 1


@pytest.mark.parametrize("result", [torn, comparison, swept, sampled, mended])
def test_the_first_screen_has_plain_words(read, result):
    reader = read(result())
    menus = reader.page.locator("#pictures select").evaluate_all("all => all.map(menu => menu.innerText).join(' ')")
    words = f"{reader.text('header, #answer, #pictures')} {menus}"
    assert not re.search(r"trustworthiness|continuity|\b([qrb]nx|k)\b|\.\d{4}|(worst|lowest) class", words, re.I)
