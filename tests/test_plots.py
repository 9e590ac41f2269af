import io
from functools import cache

import matplotlib.pyplot as plt
import numpy as np
import pytest
from matplotlib import font_manager
from numpy.testing import assert_array_equal
from scipy.spatial.distance import pdist

import corank
from corank import plot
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
