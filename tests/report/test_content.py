"""What the report's file holds, which needs no browser to tell."""

import re

import numpy as np
import pytest
from bs4 import BeautifulSoup

import corank
from corank._report import payload
from corank._report.packing import in_units
from corank._report.page import page_of
from corank._report.subject import Subject
from corank._results import text
from support import blobs

from .cases import comparison, mended, swept, torn
from .synthetic import with_every_point_scored

pytestmark = pytest.mark.engines("array")

DATA, EMBEDDING, CODES = blobs(150)


def words(page, selector):
    """As a browser without scripts shows them."""
    return " ".join(
        " ".join(each.get_text() for each in BeautifulSoup(page.html, "html.parser").select(selector)).split()
    )


def test_two_thousand_points_weigh_under_two_and_a_half_megabytes():
    data, embedding, labels = blobs(2000)
    result = corank.compare(data, {"a": embedding, "b": data[:, 2:4]}, labels=labels, local_k=(10, 20, 50))
    page = corank.report(result, hover=[f"the point in row {row}" for row in range(2000)])
    assert len(page.html.encode()) < 2.5e6
    assert "left-out" not in page.html


@pytest.mark.parametrize("most_bytes", [1_000_000, 4_000_000])
def test_the_limit_on_weight_holds_and_is_used(most_bytes, monkeypatch):
    monkeypatch.setattr(payload, "MOST_BYTES", most_bytes)
    data, embedding, labels = blobs(40_000, 4)
    analysis = with_every_point_scored(corank.analyze(data, embedding, labels=labels, n_queries=100, max_k=20))
    page = corank.report(analysis, hover=[f"{value:.17f}" for value in data[:, 0]]).html
    packed = sum(map(len, re.findall(r'data-type="\w+">([^<]*)<', page)))
    assert 0.8 * most_bytes < packed <= most_bytes


def test_scores_reach_the_page_with_the_digits_that_are_printed():
    halves = (np.arange(-3000, 12_000) + 0.5) / 10_000
    values = np.concatenate([halves, np.nextafter(halves, 2), np.arange(641) / 640, [12_345.6, 9999.99996, np.inf]])
    assert [float(text.number(value)) for value in values] == (in_units(values) / 10_000).tolist()
    assert (np.rint(values * 10_000) != in_units(values)).any()


def test_every_diagram_that_was_computed_is_there():
    extra = ("coranking", "shepard", "topological_h0", "topological_h1")
    page = BeautifulSoup(corank.report(corank.analyze(DATA, EMBEDDING, extra=extra)).html, "html.parser")
    titles = ["Co-ranking matrix", "Shepard diagram", "Persistence of gaps", "Persistence of loops"]
    assert [heading.text for heading in page.select("#diagrams h3")] == titles
    assert len({image["src"] for image in page.select("#diagrams img")}) == 4
    assert not words(corank.report(corank.analyze(DATA, EMBEDDING)), "#diagrams")


def test_diagrams_of_several_pictures_have_one_scale_of_colors(monkeypatch):
    from corank.plot import _canvas

    limits, as_image = [], _canvas.as_image
    monkeypatch.setattr(
        _canvas, "as_image", lambda ax, *a, **k: limits.append(ax.collections[0].get_clim()) or as_image(ax, *a, **k)
    )
    result = corank.compare(DATA, {"a": EMBEDDING, "b": DATA[::-1, 7:9]}, extra="coranking")
    corank.report(result)
    assert limits == [corank.plot.coranking(result)[0].collections[0].get_clim()] * 2


@pytest.mark.parametrize("result", [torn, comparison, swept, mended, lambda: torn().analysis])
def test_the_way_to_a_pictures_analysis_runs(result):
    subject = Subject.of(result := result())
    for name, analysis in subject.pictures.items():
        assert eval(subject.lookup(name), {"result": result}) is analysis


def test_no_winner_is_named_where_a_sample_cannot_tell():
    result = corank.compare(
        DATA, {"a": EMBEDDING, "b": EMBEDDING + 0.02 * DATA[:, 5:7], "c": EMBEDDING[::-1]}, n_queries=30
    )
    page = corank.report(result)
    assert re.match("For neighbors, use (a or b|b or a) ", words(page, ".aim h2"))
    assert words(page, ".aim:first-child .verdict") == "level level"
    assert "no clear winner" in words(
        corank.report(corank.Comparison({name: result[name] for name in "ab"})), ".aim h2"
    )


@pytest.mark.parametrize(("max_k", "aims"), [(5, ["neighbors"]), (10, ["neighbors", "wider neighborhoods"])])
def test_a_short_pass_gives_no_verdict_on_the_layout(max_k, aims):
    page = corank.report(corank.compare(DATA, {"a": EMBEDDING, "b": DATA[:, 7:9]}, local_k=5, max_k=max_k))
    assert re.findall("For (.*?),", words(page, ".aim h2")) == aims
    assert "The layout was not judged" in words(page, "#answer")


def test_no_winner_is_named_between_different_sets_of_points():
    fewer = corank.analyze(DATA, np.vstack([[np.nan, np.nan], DATA[1:, 7:9]]), missing="drop")
    page = corank.report(corank.Comparison({"all": corank.analyze(DATA, EMBEDDING), "fewer": fewer}))
    assert "different sets of points" in words(page, "#answer")
    assert not words(page, ".aim .verdict")


def test_estimates_are_never_called_exact():
    page = corank.report(corank.compare(DATA, {"a": EMBEDDING, "b": DATA[:, 7:9]}, approximate=True))
    assert words(page, "#scope").startswith("Approximate scores")
    assert "95% interval" in words(page, "#answer")
    assert "are estimates" in words(page, "#drawn")
    assert "ranks are exact" not in words(page, "#method")


def test_runs_are_judged_by_all_their_seeds():
    pictures = {
        "good": [EMBEDDING, DATA[:, :2], (EMBEDDING + DATA[:, :2]) / 2],
        "noise": [EMBEDDING[::-1], EMBEDDING[::-1] + DATA[:, 8:] / 9],
    }
    runs = corank.compare_runs(DATA, pictures, labels=CODES)
    page = corank.report(runs)
    assert words(page, ".aim h2").startswith("For neighbors, good scores best")
    assert f"{20 * runs.scores('good', 'qnx').mean():.1f} of 20" in words(page, ".best")
    assert text.number(runs.summary()["stability"]["good"]) in words(page, "#runs")
    assert all(each in words(page, "#runs") for each in runs.findings("noise")["text"])
    assert runs._best_runs["noise"].diagnosis.claims["neighbors"].text in words(page, "#findings")
    assert "use good" in words(page, "#recommendation")


def test_a_comparison_can_carry_the_diagnoses_of_its_pictures():
    pictures = {"a": DATA[:, 7:9], "b": EMBEDDING}
    diagnoses = {name: corank.diagnose(DATA, picture, CODES) for name, picture in pictures.items()}
    page = page_of(Subject(corank.compare(DATA, pictures, labels=CODES), diagnoses))
    assert diagnoses["a"].findings[0].text in words(page, "#findings")


def test_analyses_made_apart_show_what_they_share_or_are_refused():
    one, other = (
        corank.analyze(DATA, EMBEDDING, labels=CODES, extra="stress"),
        corank.analyze(DATA, DATA[:, 7:9], max_k=20),
    )
    table = words(corank.report(corank.Comparison({"one": one, "other": other})), "#summary")
    assert f"{one.qnx():.4f} {other.qnx():.4f}" in table
    assert "stress" not in table
    with pytest.raises(corank.InputError, match="one corank"):
        corank.report(corank.Comparison({"one": one, "other": corank.analyze(DATA[1:], EMBEDDING[1:])}))


def test_the_license_of_what_is_bundled_is_in_the_page(tmp_path):
    analysis = corank.analyze(DATA, EMBEDDING)
    assert corank.report(analysis, tmp_path / "report.html") is None
    assert (tmp_path / "report.html").read_text("utf-8") == corank.report(analysis).html
    assert "Mike Bostock\n\nPermission to use, copy" in corank.report(analysis).html


def test_bad_arguments_write_nothing(tmp_path):
    with pytest.raises(corank.InputError, match="each of the 150"):
        corank.report(corank.analyze(DATA, EMBEDDING), tmp_path / "report.html", hover=["text"] * 149)
    with pytest.raises(corank.InputError, match="got a ndarray"):
        corank.report(EMBEDDING, tmp_path / "report.html")
    assert not list(tmp_path.iterdir())
