"""What a diagnosis shows on the page, in a real browser."""

import base64
import re
import zlib
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

import corank
from corank._diagnosis.kinds import KINDS
from corank._report.gaps import GAP_WORDS
from corank._report.groupings import GROUP_COLORS
from corank._results import display
from corank._results.findings import Mark

from .cases import HOSTILE, SECRETS, explained, mended, overlaid, swept, torn
from .reader import apart, has_color

pytestmark = pytest.mark.engines("array")


def main_color(colors):
    shares = [has_color(colors, color).mean() for color in GROUP_COLORS]
    assert max(shares) > 0.5
    return GROUP_COLORS[np.argmax(shares)]


def is_linked_between(reader, analysis, one, other, panel=0):
    """Whether anything dark crosses the upright line halfway between them."""
    places, box = reader.places(analysis, panel), reader.canvas(panel).bounding_box()
    x = int((places[one, 0].mean() + places[other, 0].mean()) / 2 - box["x"])
    return (reader.pixels(panel)[:, x].max(axis=1) < 200).any()


def middle_of(reader, diagnosis, gap):
    return reader.places(diagnosis.analysis)[[gap.first_row, gap.second_row]].mean(axis=0)


def test_a_finding_draws_itself_and_downloads_all_that_it_draws(read):
    diagnosis = torn()
    reader, analysis = read(diagnosis), diagnosis.analysis
    assert [finding.kind for finding in diagnosis.findings] == ["split", "misplaced"]
    for claim in diagnosis.claims.values():
        assert f"{claim.verdict} {claim.question} {claim.text}" in reader.text("#answer")
    for finding in diagnosis.findings:
        assert f"{finding.title}. {finding.text} What to do: {finding.remedy}" in reader.text("#answer")
    reader.sees("#answer")

    reader.click("#gaps")
    split, colors = diagnosis.findings[0], reader.colors(analysis)
    left, right = (mark.rows for mark in split.marks)
    assert main_color(colors[left]) != main_color(colors[right])
    assert has_color(colors[206:400], display.BACKGROUND).all()
    assert is_linked_between(reader, analysis, left, right)
    assert split.links_mean in reader.text("#selection-key")
    expect(reader.page.locator("#color-key")).to_be_hidden()
    table = pd.read_csv(reader.download("#download"))
    assert table.groupby("group")["row"].agg(list).to_dict() == {mark.name: mark.rows.tolist() for mark in split.marks}
    assert table["island"].tolist() == diagnosis.points()["group"][table["row"]].tolist()

    reader.click(".finding[data-number='1']")
    assert not is_linked_between(reader, analysis, left, right)
    assert is_linked_between(reader, analysis, np.arange(200, 206), np.arange(206, 400))
    reader.choose("#coloring", "continuity")
    assert reader.page.locator(".finding[aria-pressed=true]").count() == 0


def test_hidden_groups_have_their_own_colors_and_names(read):
    diagnosis = overlaid()
    reader, marks = read(diagnosis), diagnosis.findings[0].marks
    places, colors = reader.places(diagnosis.analysis), reader.colors(diagnosis.analysis)
    clear = [np.intersect1d(mark.rows, apart(places)) for mark in marks]
    assert len({main_color(colors[rows]) for rows in clear}) == 4
    reader.page.mouse.move(*places[clear[2][0]])
    expect(reader.page.locator("#tip")).to_contain_text(marks[2].name)
    table = pd.read_csv(reader.download("#download"))
    assert pd.crosstab(table["group"], table["row"] // 80).max().tolist() == [80] * 4


def test_every_kind_of_finding_is_drawn_from_its_own_marks_however_many_there_are(read):
    """Some are of kinds that do not exist yet."""
    diagnosis = torn()
    titles = {kind.name: kind.title for kind in KINDS.values()} | {
        f"new {number}": HOSTILE[number] for number in range(3)
    }
    findings = []
    for number, (kind, title) in enumerate(titles.items()):
        rows = 206 + 15 * number + np.arange(15)
        marks = Mark(f"at fault {number}", rows[:5]), Mark(HOSTILE[0], rows[5:10]), Mark("its rival", rows[10:])
        findings.append(replace(diagnosis.findings[0], kind=kind, title=title, rows=rows[:5], marks=marks))
    assert len(findings) > 10
    reader = read(replace(diagnosis, findings=tuple(findings)))
    reader.click("#answer summary")
    for number, finding in enumerate(findings):
        reader.page.locator(".finding").nth(number).dispatch_event("click")
        expect(reader.page.locator("#selection-key")).to_contain_text(f"at fault {number}{HOSTILE[0]}its rival")
        assert reader.text("#status-text") == f"{finding.title}. {finding.text}"
    reader.sees("canvas", "#status-text")
    assert pd.read_csv(reader.download("#download"))["row"].tolist() == rows.tolist()


def test_on_a_phone_a_tap_on_the_first_finding_or_on_a_gap_shows_it(read):
    diagnosis = torn()
    reader = read(diagnosis, phone=True)
    reader.tap(".finding")
    assert diagnosis.findings[0].text in reader.text("#status")
    reader.sees("canvas", "#selection-key", "#status-text")
    gap = next(diagnosis.gaps().itertuples())
    reader.page.touchscreen.tap(*middle_of(reader, diagnosis, gap) + 8)
    reader.wait()
    assert gap.text in reader.text("#status")
    assert reader.page.evaluate("document.documentElement.scrollWidth") == 360


def test_zooming_in_goes_to_the_finding_and_its_image_is_fit_for_a_slide(read):
    diagnosis = torn()
    reader, finding = read(diagnosis), diagnosis.findings[0]
    places, box = reader.places(diagnosis.analysis), reader.canvas().bounding_box()
    places -= [box["x"], box["y"]]
    names = reader.written_by(lambda: reader.click("#gaps"))
    assert {text for text, *_ in names} == {mark.name for mark in finding.marks}
    for _, x, y, width in names:
        assert (np.abs(places - [x, y]) > [width / 2, 6]).any(axis=1).all()

    reader.page.evaluate("HTMLAnchorElement.prototype.click = function () { document.title = this.download; }; 0")
    written = reader.written_by(lambda: reader.click("#panels [data-tool=png]"))
    assert f"{finding.title}. {finding.text}" in "".join(text for text, *_ in written)
    expect(reader.page).to_have_title(re.compile(r"^one-group-is-drawn-in-pieces.*\.png$"))

    reader.click("#panels [data-tool=in]")
    k, x, y = reader.canvas().evaluate("canvas => Object.values(d3.zoomTransform(canvas))")
    zoomed = k * places[finding.rows] + [x, y]
    assert k > 1.5
    assert ((zoomed > 0) & (zoomed < [box["width"], box["height"]])).all()


def test_a_sweeps_finding_has_links_only_where_it_was_found(read):
    runs = swept()
    reader, [torn_run, _] = read(runs), runs.settings
    assert runs.diagnosis(torn_run).findings[0].kind == "split"
    reader.click("#gaps")
    reader.page.evaluate(
        """() => {
            const draw = CanvasRenderingContext2D.prototype.lineTo;
            window.linked = new Set();
            CanvasRenderingContext2D.prototype.lineTo = function (...all) {
                linked.add([...document.querySelectorAll("canvas")].indexOf(this.canvas));
                draw.apply(this, all);
            };
        }"""
    )
    reader.click("#findings .finding[data-picture='0']")
    assert reader.page.evaluate("[...linked]") == [0]
    assert reader.text(".panel:nth-child(2) .caption") == "the same points"


def test_each_gap_is_marked_with_its_verdict_and_shows_its_evidence(read):
    diagnosis = torn()
    reader, gaps = read(diagnosis), diagnosis.gaps()
    reader.press("Escape")
    assert set(gaps["gap"]) == {"false", "real"}
    assert reader.text("#gap-key") == "false gap: one group in the data real gap: apart in the data too"
    assert reader.text(".gaps .verdict").split() == gaps["gap"].tolist()
    pixels, box = reader.pixels(), reader.canvas().bounding_box()
    for gap in gaps[gaps["is_adjacent"]].itertuples():
        x, y = (middle_of(reader, diagnosis, gap) - [box["x"], box["y"]]).astype(int)
        assert has_color(pixels[y - 5 : y + 5, x - 5 : x + 5], GAP_WORDS[gap.gap]["color"]).mean() > 0.4

    gap = next(gaps.itertuples())
    reader.page.mouse.click(*middle_of(reader, diagnosis, gap))
    reader.wait()
    assert reader.text("#status-text") == f"This gap is false. {gap.text}"
    assert f"Separation {gap.separation:.1f} ({gap.separation_low:.1f} to" in reader.text("#evidence")
    assert "There is no real gap" in reader.text("#explanation")
    heights = reader.page.locator("#evidence rect").evaluate_all("bars => bars.map(bar => bar.height.baseVal.value)")
    sides, positions = np.reshape(heights, (2, -1)), diagnosis.between(gap.first, gap.second).positions
    assert sides.sum(axis=1) / sides.sum() == pytest.approx([len(own) / sum(map(len, positions)) for own in positions])
    assert sides[0] @ np.arange(sides.shape[1]) / sides[0].sum() < sides[1] @ np.arange(sides.shape[1]) / sides[1].sum()

    islands = diagnosis.groups().query("kind == 'island'")
    assert reader.text(".islands .verdict") == " ".join(
        islands["verdict"].map({"separate": "stands apart", "continuous": "joins another"})
    )
    reader.click(".islands tbody button")
    assert f"{islands.index[0]} has {islands['size'].iloc[0]} points" in reader.text("#status")
    expect(reader.page.locator("#evidence")).to_be_hidden()


def test_a_gap_is_explained_and_names_metadata_and_texts_stay_text(read, tmp_path):
    explained().save(tmp_path / "saved.corank")
    diagnosis = corank.load(tmp_path / "saved.corank")
    reader = read(diagnosis)
    for word in ("hockey", "orbit", HOSTILE[1]):
        assert word in reader.text(".islands")
    colors = reader.colors(diagnosis.analysis)
    assert main_color(colors[:100]) != main_color(colors[100:])
    reader.click("[data-select=gap]")
    tables = reader.page.locator("#explanation > div").all_inner_texts()
    assert all(each in tables[0] for each in ("follows this metadata", HOSTILE[0][:30], *HOSTILE[1:]))
    assert "hockey" in tables[1]
    assert reader.text("#explanation > div:nth-of-type(3) td").startswith(HOSTILE[0])

    reader.page.select_option("#coloring", label=HOSTILE[1])
    reader.wait()
    assert set(reader.page.locator("#color-key button").all_inner_texts()) > {HOSTILE[2]}
    reader.click("#color-key button")
    assert pd.read_csv(reader.download("#download"))[f"metadata: {HOSTILE[1]}"].nunique() == 1
    assert reader.page.locator("main script, main img:not([src^='data:image/png'])").count() == 0


def test_a_switch_moves_the_points_between_before_and_after_and_the_caption_is_copied(read):
    drawing = mended()
    reader, before, after = read(drawing), drawing.before, drawing.diagnosis
    assert drawing.outcome in reader.text("#answer")
    assert f"{after.claims['clusters'].verdict} was {before.claims['clusters'].verdict}" in reader.text(".claims")
    assert reader.text("#tried .best td:first-child") == drawing.chosen

    def shows(panel, diagnosis):
        assert [canvas.is_visible() for canvas in reader.page.locator("canvas").all()] == [panel == 0, panel == 1]
        assert (reader.colors(diagnosis.analysis, panel).min(axis=1) < 250).mean() > 0.9  # names cover the others
        assert ("false gap" in reader.text("#gap-key")) == (diagnosis is before)

    shows(1, after)
    # The page's clock is held halfway, so that a slow machine sees the points on their way too.
    reader.page.evaluate(
        "const start = performance.now(); window.passed = 0; performance.now = () => start + passed; 0"
    )
    reader.page.click("#switch button:text('Before')")
    expect(reader.canvas(0)).to_be_visible()
    reader.page.evaluate(
        "passed = 350; new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))"
    )
    box = reader.canvas(0).bounding_box()
    halfway = (reader.places(before.analysis) + reader.places(after.analysis)) / 2 - [box["x"], box["y"]]
    x, y = halfway.astype(int).T
    assert (reader.pixels(0)[y, x].min(axis=1) < 250).all()
    reader.page.evaluate("passed = 1000")
    reader.wait()
    shows(0, before)

    reader.page.evaluate("performance.now = () => (passed += 1000); 0")
    reader.click("#switch button:text('After')")
    reader.click("#findings-before summary")
    reader.click("#findings-before .finding")
    expect(reader.page.locator("#switch [aria-pressed=true]")).to_have_text("Before")
    assert before.findings[0].text in reader.text("#status")

    reader.click("#copy")
    reader.page.focus("#search")
    reader.press("Control+V")
    assert reader.page.input_value("#search") == drawing.caption()


def test_a_page_holds_no_metadata_that_its_results_do_not_show():
    page = corank.report(explained()).html
    parts = [
        zlib.decompress(base64.b64decode(part)).decode() for part in re.findall(r'data-type="json">([^<]*)<', page)
    ]
    assert any("hockey" in part for part in parts)
    assert not [secret for secret in ("secret", *SECRETS) for text in (page, *parts) if secret in text]
