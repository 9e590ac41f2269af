import io
from dataclasses import replace
from functools import cache

import matplotlib.pyplot as plt
import numpy as np
import pytest
from matplotlib import font_manager
from numpy.testing import assert_array_equal
from scipy.spatial.distance import pdist

import corank
from corank import plot
from corank.plot import _canvas
from support import blobs

DATA, EMBEDDING, CODES = blobs()
CLASSES = ["$a$ and $\\nope{", "_hidden", "</script><b>"]
NAMES = ["_first", "cost in $ and $"]
FIGURES = {
    "curves": plot.curves,
    "scatter": lambda a, **options: plot.scatter(a, "qnx", **options),
    "classes": lambda a, **options: plot.scatter(a, "label", **options),
    "neighbors": lambda a, **options: plot.neighbors(
        a, next(iter(a.values())).queries[0] if isinstance(a, corank.Comparison) else a.queries[0], **options
    ),
    "by_label": plot.by_label,
    "coranking": plot.coranking,
    "shepard": plot.shepard,
    "persistence": plot.persistence,
}


@pytest.fixture(autouse=True)
def _close_figures():
    yield
    plt.close("all")


@cache
def comparison(n_queries=None):
    extra = ("coranking", "shepard", "topological_h0", "topological_h1")
    embeddings = dict(zip(NAMES, (EMBEDDING, DATA[:, :3]), strict=True))
    return corank.compare(DATA, embeddings, labels=np.array(CLASSES)[CODES], extra=extra, n_queries=n_queries)


def drawn_texts(axes):
    """The texts of an SVG, where typeset math would be split up."""
    from xml.etree import ElementTree

    with plt.rc_context({"svg.fonttype": "none"}):
        np.ravel(axes)[0].figure.savefig(stream := io.StringIO(), format="svg")
    return "\n".join(node.text or "" for node in ElementTree.fromstring(stream.getvalue()).findall(".//{*}text"))


@pytest.mark.parametrize("draw", FIGURES.values(), ids=list(FIGURES))
def test_every_figure_takes_axes_and_says_what_is_sampled(draw):
    _, ax = plt.subplots()
    assert draw(comparison(40)[NAMES[0]], ax=ax) is ax
    assert ax.has_data()
    assert "40 sampled queries" in drawn_texts(ax)


@pytest.mark.parametrize("figure", FIGURES)
def test_names_and_labels_appear_as_typed(figure):
    texts = drawn_texts(FIGURES[figure](comparison()))
    for typed in NAMES + CLASSES * (figure in ("classes", "by_label")):
        assert typed in texts


@pytest.mark.filterwarnings("error:Glyph")
def test_other_scripts_find_a_font():
    if not any("CJK" in font.name for font in font_manager.fontManager.ttflist):
        pytest.skip("no CJK font is installed")
    analysis = corank.analyze(DATA, EMBEDDING, labels=np.array(["細胞", "клетка", "세포"])[CODES])
    for ax in (plot.by_label(analysis), plot.scatter(analysis, "label")):
        assert "細胞" in drawn_texts(ax)
        assert any("CJK" in family for text in ax.figure.findobj(plt.Text) for family in text.get_fontfamily())


def test_a_diagnosis_is_drawn_as_its_analysis():
    diagnosis = corank.diagnose(DATA, EMBEDDING)
    assert_array_equal(*(plot.curves(each).lines[0].get_ydata() for each in (diagnosis, diagnosis.analysis)))
    assert_array_equal(*(plot.scatter(each).collections[0].get_offsets() for each in (diagnosis, diagnosis.analysis)))


def test_curves_run_from_chance_to_perfect():
    ax = plot.curves(comparison())
    assert ax.get_xscale() == "log"
    assert_array_equal(ax.lines[1].get_ydata(), comparison()[NAMES[1]].curve("rnx").values[1:-1])
    assert f"(area {comparison()[NAMES[0]].auc_log_rnx():.3f})" in drawn_texts(ax)
    assert plot.curves(comparison(), "trustworthiness").get_ylim() == pytest.approx((0.5, 1), abs=0.02)
    assert len(plot.curves(comparison(40)).collections) == 2
    reversed_order = corank.analyze(1 / pdist(EMBEDDING), EMBEDDING, metric="precomputed")
    assert plot.curves(reversed_order).get_ylim()[0] < np.nanmin(reversed_order.curve("rnx").values) < -0.9


def test_scatter_draws_the_worst_last_on_the_measures_own_scale():
    analysis = comparison()[NAMES[0]]
    values = analysis.local("trustworthiness")
    [own] = plot.scatter(analysis, "trustworthiness").collections
    assert own.get_clim() == (0, 1)
    assert_array_equal(own.get_array(), np.sort(values)[::-1])
    assert_array_equal(own.get_offsets()[-1], EMBEDDING[values.argmin()])
    ax = plot.scatter(analysis, "trustworthiness", scale="fitted")
    assert ax.collections[0].get_clim() == (values.min(), values.max())
    assert ax.collections[0].cmap(0.5) != own.cmap(0.5)
    assert "only within this plot" in drawn_texts(ax)


def test_scatter_centers_a_measure_without_bounds_on_zero():
    analysis = corank.analyze(DATA, EMBEDDING, extra="topographic_product")
    reach = np.abs(analysis.local("topographic_product")).max()
    assert plot.scatter(analysis, "topographic_product").collections[0].get_clim() == (-reach, reach)


def test_neighbors_marks_each_kind():
    analysis = comparison()[NAMES[1]]
    found, ax = analysis.neighbors(3), plot.neighbors(analysis, 3, dimensions=(0, 2))
    for marks, rows in zip(ax.collections[2:], (found.kept, found.false, found.missing, [3]), strict=True):
        assert_array_equal(marks.get_offsets(), DATA[rows][:, [0, 2]])
    assert ax.get_ylabel() == "dimension 3 of 3"


def test_unusual_results_are_drawn_or_refused():
    line = corank.analyze(DATA, DATA[:, 0], labels=np.arange(120) % 40, max_k=1)
    assert "other" in drawn_texts(plot.scatter(line, "label"))
    assert "neighborhood hit" in plot.by_label(line).get_xlabel()
    assert "H0" in drawn_texts(plot.persistence(corank.topological_h0(DATA, EMBEDDING)))
    with pytest.raises(corank.InputError, match="no coordinates"):
        plot.scatter(corank.analyze(DATA, pdist(EMBEDDING), embedding_metric="precomputed"), "qnx")
    with pytest.raises(corank.InputError, match="extra="):
        plot.coranking(line)


@cache
def diagnosis():
    return corank.diagnose(DATA, DATA[:, 7:9], np.array(CLASSES)[CODES])


@cache
def sampled_runs():
    return corank.compare_runs(DATA, {"one": [EMBEDDING, DATA[:, :2]], "other": [DATA[:, 2:4]]}, n_queries=40)


WITH_A_LEGEND = {
    **{
        name: lambda draw=FIGURES[name], **options: draw(comparison()[NAMES[0]], **options)
        for name in ("curves", "classes", "neighbors", "by_label", "persistence")
    },
    "findings": lambda **options: plot.findings(diagnosis(), **options),
    "pairs": lambda **options: plot.pairs(diagnosis(), **options),
    "runs": lambda **options: plot.runs(sampled_runs(), **options),
}


def legend_box(ax):
    ax.figure.draw_without_rendering()
    return ax.get_legend().get_window_extent()


def test_sampled_runs_and_approximate_scores_say_so():
    assert "40 sampled queries" in drawn_texts(plot.runs(sampled_runs()))
    estimated = corank.diagnose(DATA, EMBEDDING, CODES, approximate=True)
    assert estimated.analysis.approximate
    for ax in (plot.findings(estimated), plot.pairs(estimated), plot.curves(estimated.analysis)):
        assert "approximate scores" in ax.get_title()


@pytest.mark.parametrize("layout", [None, "constrained"])
@pytest.mark.parametrize("columns", [1, 3])
def test_the_legend_of_a_flat_figure_covers_no_curve_and_is_not_cut_off(layout, columns):
    embeddings = {f"{width} columns": DATA[:, :width] for width in (1, 2, 4, 8)}
    figure, axes = plt.subplots(1, columns, figsize=(7, 2.4), layout=layout, squeeze=False)
    ax = plot.curves(corank.compare(DATA, embeddings), ax=axes[0, 0])
    box = legend_box(ax)
    for line in ax.lines:
        assert not line.get_transform().transform_path(line.get_path()).intersects_bbox(box, filled=False)
    assert all(figure.bbox.contains(*corner) for corner in box.corners())
    assert not any(box.overlaps(other.bbox) for other in axes[0, 1:])


@pytest.mark.parametrize("draw", WITH_A_LEGEND.values(), ids=list(WITH_A_LEGEND))
def test_every_legend_can_be_moved_or_left_out(draw):
    ax = draw(legend="lower left", ax=plt.subplots(figsize=(9, 6))[1])
    entries = sorted(text.get_text() for text in ax.get_legend().get_texts())
    assert legend_box(ax).p0 == pytest.approx(ax.bbox.p0, abs=10)
    ax = draw(legend=False, ax=plt.subplots()[1])
    assert ax.get_legend() is None
    again = [text.get_text() for text in ax.legend(loc="upper right").get_texts()]
    assert sorted(text.replace("\u200b", "").replace(r"\$", "$") for text in again) == entries


def test_a_legend_goes_beside_or_below_and_nowhere_else():
    ax = plot.curves(comparison(), legend="beside")
    assert legend_box(ax).x0 > ax.bbox.x1
    ax = plot.curves(comparison(), legend="below")
    assert legend_box(ax).y1 < ax.xaxis.label.get_window_extent().y0
    with pytest.raises(corank.InputError, match="legend"):
        plot.curves(comparison(), legend="outside")


def test_curves_differ_in_black_and_white():
    ax = plot.curves(corank.compare(DATA, {str(width): DATA[:, :width] for width in range(1, 8)}), legend=False)
    patterns = set()
    for shown in ax.lines:
        for line in ax.lines:
            line.set(visible=line is shown, color="black", data=([1, 100], [0.5, 0.5]))
        ax.figure.canvas.draw()
        patterns.add(bytes(ax.figure.canvas.buffer_rgba()))
    assert len(patterns) == 8


def test_by_label_draws_every_measure_that_the_table_has():
    analysis = comparison()[NAMES[0]]
    table, ax = analysis.by_label(), plt.subplots()[1]
    for name in set(table) & set(corank.MEASURES):
        ax.clear()
        marks = {each.get_label(): each.get_offsets() for each in plot.by_label(analysis, name, ax=ax).collections}
        assert_array_equal(marks["data" if name.endswith("_data") else "embedding"][:, 0], table[name])
        assert ax.get_xlim()[0] < table[name].min() <= table[name].max() < ax.get_xlim()[1]
    with pytest.raises(corank.InputError, match="no value for each class"):
        plot.by_label(analysis, "density_preservation")


@pytest.mark.filterwarnings("ignore:Glyph")
def test_a_font_that_is_listed_but_gone_or_damaged_is_passed_over(monkeypatch, tmp_path):
    (tmp_path / "damaged.ttf").write_text("no font")
    fonts = font_manager.fontManager.ttflist
    lost = [
        replace(fonts[0], fname=str(tmp_path / f"{name}.ttf"), name="A Sans", weight=400)
        for name in ("gone", "damaged")
    ]
    monkeypatch.setattr(font_manager.fontManager, "ttflist", [*lost, *fonts])
    _canvas._family_with.cache_clear()
    analysis = corank.analyze(DATA, EMBEDDING, labels=np.array(["細胞", "b", "c"])[CODES])
    assert "細胞" in drawn_texts(plot.by_label(analysis))
