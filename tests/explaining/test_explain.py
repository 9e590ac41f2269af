"""What tells two groups apart: each figure against its plain definition, and each kind of input."""

import itertools
import json
import zipfile

import anndata
import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.spatial.distance import cdist

import corank
from corank._core.labels import as_labels
from corank._explaining import bands
from corank._explaining.dominance import dominant_column
from corank._explaining.explain import explain
from corank._explaining.metadata import causes
from corank._explaining.naming import examples_of, names_of
from corank._explaining.sources import Sources
from corank._explaining.words import words_of

N = 120
IS_A = np.arange(N) < 40
DAYS = pd.date_range("2024-01-01", periods=N)
A, B = np.flatnonzero(IS_A), np.flatnonzero(~IS_A)


def sources_of(n=N, **given):
    return Sources(**{"kept": np.arange(n), "n_rows": n} | given)


def explained(given=None, *, a=A, b=None, verdict="separate", **sources):
    return explain(sources_of(**sources), a, b, ("left", "right"), verdict, "Nothing links them.", given)


def counts():
    """With ties, zeros, negative and missing values, and empty and constant columns."""
    random = np.random.default_rng(0)
    matrix = random.integers(-2, 4, (N, 12)) * (random.random((N, 12)) < 0.4) / 2
    matrix[IS_A, 3] += 4
    matrix[:, [0, 11]], matrix[:, 5], matrix[::7, 6], matrix[3, 7], matrix[IS_A, 8] = 0, 0.1, np.nan, np.inf, 0
    return matrix


def plain_figures(column, a, b):
    one, other = (column[rows][np.isfinite(column[rows])] for rows in (a, b))
    wins = [1 if x > y else 0.5 if x == y else 0 for x in one for y in other]
    is_constant = len({*one, *other}) == 1
    effect = 0 if is_constant else (one.mean() - other.mean()) / np.sqrt((one.var(ddof=1) + other.var(ddof=1)) / 2)
    return effect, np.mean(wins), one.mean(), other.mean()


@pytest.mark.parametrize("on_disk", [False, True])
@pytest.mark.parametrize("layout", [np.array, sparse.csr_matrix, sparse.csc_array])
def test_features_match_their_definition_in_every_layout(layout, on_disk, tmp_path, monkeypatch):
    monkeypatch.setattr(bands, "_FEWEST_ENTRIES", 100)
    monkeypatch.setattr(bands, "_ENTRIES_PER_READ", 300)
    matrix, a, b = layout(counts()), A[::-1], B[::2]
    if on_disk:
        anndata.AnnData(matrix).write_h5ad(tmp_path / "cells.h5ad")
        matrix = anndata.read_h5ad(tmp_path / "cells.h5ad", backed="r").X
    table = explained(matrix, a=a, b=b).features
    expected = [plain_figures(column, a, b) for column in counts().T]
    assert_allclose(table.sort_index()[["effect", "auc", "mean_a", "mean_b"]], expected, atol=1e-12)
    assert (table.index[0], table["direction"].iloc[0]) == (3, "higher")
    assert table["effect"].abs().is_monotonic_decreasing
    assert set(table.index[table["direction"] == "same"]) == {0, 5, 11}
    if not on_disk:
        assert_allclose(sparse.csr_array(matrix).toarray(), counts())


@pytest.mark.parametrize(
    "container",
    [
        pd.DataFrame,
        lambda columns: pd.DataFrame(columns).astype(pd.SparseDtype(float, 0)),
        lambda columns: pd.DataFrame(columns).astype("Float64"),
        pl.DataFrame,
        lambda columns: anndata.AnnData(pd.DataFrame(columns).rename(index=str)),
    ],
)
def test_features_take_their_names_from_their_container(container):
    table = explained(container({f"gene {i}": column for i, column in enumerate(counts().T)})).features
    assert table.index[0] == "gene 3"
    assert_allclose(table["effect"], explained(counts()).features["effect"])


@pytest.mark.parametrize("change", [lambda x: x * 1e200, lambda x: x * 1e-200, lambda x: x + 1e9])
def test_an_effect_does_not_depend_on_the_unit(change):
    expected = explained(counts()).features["effect"].sort_index()
    assert_allclose(explained(change(counts())).features["effect"].sort_index(), expected, atol=1e-5)


@pytest.mark.parametrize("dtype", [bool, np.uint8, np.int8, np.float16])
def test_narrow_types_do_not_overflow(dtype):
    matrix = (np.nan_to_num(counts(), posinf=0).clip(0, 4) * 30).astype(dtype)
    pd.testing.assert_frame_equal(explained(matrix).features, explained(matrix.astype(float)).features)


def test_a_column_that_is_constant_on_each_side_is_first_and_a_nearly_empty_one_is_last():
    nearly_empty = np.full(N, np.nan)
    nearly_empty[[0, 1, -2, -1]] = 0, 0.001, 9, 9.001
    table = explained(pd.DataFrame({"empty": nearly_empty, "shifted": counts()[:, 3], "flag": ~IS_A * 0.1})).features
    assert list(zip(table.index, table["direction"], strict=True)) == [
        ("flag", "lower"), ("shifted", "higher"), ("empty", "unknown"),
    ]  # fmt: skip
    assert table.loc["flag", "effect"] == -np.inf


def test_features_are_paired_by_index_around_dropped_rows():
    frame = pd.DataFrame(counts(), [f"cell {row}" for row in range(N)])
    kept = np.arange(5, N)
    sources = Sources(kept=kept, n_rows=N, index=frame.index)

    def table(features):
        return explain(sources, np.arange(35), None, ("a", "b"), "separate", "", features).features.sort_index()

    expected = [plain_figures(column, A[5:], B)[0] for column in counts().T]
    for features in (frame, frame.sample(frac=1, random_state=0), frame[5:][::-1], counts()[5:]):
        assert_allclose(table(features)["effect"], expected, atol=1e-12)
    with pytest.raises(corank.InputError, match="features lacks 'cell 7'"):
        table(frame.rename({"cell 7": "other"}))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"a": A[:0]}, "first group has no points"),
        ({"a": np.arange(N)}, "second group has no points"),
        ({"b": np.arange(38, N)}, r"share 2 rows \(38, 39\)"),
        ({"a": A[:1], "b": B[:1]}, "Two single points"),
        ({"given": np.zeros((N - 1, 2))}, "120 rows but features has 119"),
        ({"given": pd.DataFrame(counts())[::-1]}, "by position or by index"),
        ({"given": "raw"}, "not the name 'raw'"),
        ({"given": pd.DataFrame({"name": ["x"] * N})}, "not numeric"),
        ({"given": np.zeros((N, 0))}, "table of real numbers"),
    ],
)
def test_what_cannot_be_compared_is_refused(arguments, message):
    with pytest.raises(corank.InputError, match=message):
        explained(**arguments)


def test_one_point_is_measured_by_the_spread_of_the_others():
    column = np.random.default_rng(0).normal(size=N)
    expected = (column[0] - column[1:].mean()) / column[1:].std(ddof=1)
    assert explained(column, a=A[:1]).features["effect"].item() == pytest.approx(expected)


def test_strength_is_the_balanced_r_squared_less_its_mean_over_all_deals():
    values = np.array([*"xxxyxyyzzw"])

    def r_squared(is_a):
        weights = np.where(is_a, 1 / is_a.sum(), 1 / (~is_a).sum())
        fitted = np.array([np.average(is_a[values == own], weights=weights[values == own]) for own in values])
        return 1 - np.average((is_a - fitted) ** 2, weights=weights) / 0.25

    deals = [r_squared(np.isin(range(10), rows)) for rows in itertools.combinations(range(10), 3)]
    table = explained(n=10, a=np.arange(3), metadata=pd.DataFrame({"kind": values})).metadata
    assert table["strength"].item() == pytest.approx(deals[0] - np.mean(deals), abs=1e-6)


def idle_metadata():
    random = np.random.default_rng(1)
    return pd.DataFrame(
        {
            "row": np.arange(N),
            "patient": [f"secret{row}" for row in range(N)],
            "many": random.integers(60, size=N).astype(str),
            "age": random.normal(50, 9, N),
            "nothing": None,
            "constant": 1,
            "lists": [[row % 2] for row in range(N)],
            "mixed": ["x", 1, 2.5] * (N // 3),
        }
    )


@pytest.mark.parametrize(
    ("column", "a", "b"),
    [
        (np.where(IS_A, "old", "new"), "old (100%)", "new (100%)"),
        (pd.Categorical(np.where(IS_A, "old", None), ["unused", "old"]), "old (100%)", "missing (100%)"),
        (pd.array(IS_A, "boolean"), "True (100%)", "False (100%)"),
        (2 * (np.arange(N) % 10) + IS_A, "1 (10%), 3 (10%), 5 (10%)", "0 (10%), 2 (10%), 4 (10%)"),
        (np.arange(N) / 4, "mostly 2.25 to 7.25", "mostly 14.75 to 24.75"),
        (np.r_[40:80, 0:40, 80:120] / 2, "mostly 24.5 to 34.5", "mostly 9.5 to 49.5"),
        (DAYS, "mostly 2024-01-10 to 2024-01-30", "mostly 2024-02-29 to 2024-04-09"),
        (DAYS.astype(str), "mostly 2024-01-10 to 2024-01-30", "mostly 2024-02-29 to 2024-04-09"),
    ],
)
def test_a_gap_follows_a_column_of_any_kind(column, a, b):
    metadata = idle_metadata().assign(planted=column)
    table = explained(metadata=metadata).metadata
    assert (table.index[0], *table.iloc[0][["a", "b"]]) == ("planted", a, b)
    assert list(table.index[table["follows"]]) == ["planted"]
    assert table.loc[["row", "patient", "nothing", "constant"], "strength"].eq(0).all()
    found, within = causes(sources_of(metadata=metadata), [(A, B), (B[::2], B[1::2][:3])])
    assert (found.column, found.a, found.b, within) == ("planted", a, b, None)


def test_a_single_point_gets_no_range_of_its_own():
    assert explained(a=A[:1], metadata=idle_metadata()[["age"]]).metadata["strength"].item() == 0


def test_no_cause_is_named_among_many_columns_and_small_groups():
    metadata = pd.DataFrame(np.random.default_rng(0).integers(2, size=(N, 40)))
    islands = np.arange(N).reshape(-1, 6)
    assert not any(causes(sources_of(metadata=metadata), list(itertools.pairwise(islands))))


def test_a_batch_comes_before_its_samples_and_before_a_clustering():
    batch = np.where(IS_A, "old", "new")
    batch[0] = "new"
    samples = [f"{own} {row % 12}" for row, own in enumerate(batch)]
    metadata = pd.DataFrame({"leiden_0.5": IS_A, "mine": IS_A, "sample": samples, "batch": batch})
    table = explained(metadata=metadata, derived=["mine"]).metadata
    assert list(table.index) == ["batch", "sample", "leiden_0.5", "mine"]
    assert list(table["follows"]) == [True, True, False, False]


def test_a_copy_of_the_labels_is_no_cause_but_a_batch_that_matches_numbered_clusters_is():
    def cause(values):
        return causes(sources_of(metadata=pd.DataFrame({"column": values}), labels=as_labels(values)), [(A, B)])[0]

    assert cause(np.where(IS_A, "B cell", "T cell")) is None
    assert cause(np.where(IS_A, "0", "1")).column == "column"


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("The CAFÉ, a cafe\u0301!", ["the", "café", "café"]),
        ("हिन्दी भाषा", ["हिन्दी", "भाषा"]),
        ("足球比赛 OK", ["足球", "球比", "比赛", "ok"]),
        ("サッカーの試合", ["サッカー", "の試", "試合"]),
        ("?! \ud800", []),
    ],
)
def test_texts_of_any_script_are_split(text, words):
    assert words_of(text) == words


def some_texts():
    texts = [f"the {'striker' if own else 'oven'} of day{row % 5} secret{row}" for row, own in enumerate(IS_A)]
    texts[:4] = None, "", np.nan, "  "
    return texts


def test_words_mark_each_side_and_empty_texts_are_left_out():
    explanation = explained(texts=some_texts())
    assert explanation.words.to_dict("index") == {
        "striker": {"side": "left", "strength": 1, "share_a": 1, "share_b": 0},
        "oven": {"side": "right", "strength": 1, "share_a": 0, "share_b": 1},
    }
    assert "Empty texts, left out of the shares of words: 4." in explanation.notes


@pytest.mark.parametrize(
    "texts", [[""] * N, ["?"] * N, [f"day{row % 5} same" for row in range(N)], [""] * 40 + ["x y"] * 80]
)
def test_texts_that_mark_nothing_give_no_words(texts):
    explanation = explained(texts=texts)
    assert explanation.words.empty
    assert "No word marks either group." in repr(explanation)


def test_groups_are_named_by_words_or_else_by_metadata():
    metadata = idle_metadata().assign(donor=np.repeat(["x", "y", "z"], 40))
    groups = [A, B[:40], np.arange(20, 60), np.arange(N)]
    assert names_of(sources_of(metadata=metadata), groups) == ["donor = x", "donor = y", "", ""]
    assert names_of(sources_of(metadata=metadata, texts=some_texts()), [A, B]) == ["striker", "oven"]
    assert names_of(sources_of(), [A, B]) == ["", ""]
    assert names_of(sources_of(texts=some_texts()), [A[:20], B, A[20:]]) == ["striker (1)", "oven", "striker (3)"]
    unmarked = sources_of(texts=["the same\nfor all"] * N, lengths=lambda rows, others: abs(rows[:, None] - others))
    assert names_of(unmarked, [A]) == ['"the same for all"']


def test_typical_rows_are_central_and_no_copies():
    points = np.array([0, 50, 50, 50, 49, 52, 100, 40, 60.0])[:, None]
    sources = Sources(
        kept=np.arange(9) + 1, n_rows=10, lengths=lambda rows, others: cdist(points[rows], points[others])
    )
    assert [rows.tolist() for rows in examples_of(sources, [np.arange(9), np.array([6])])] == [[2, 5, 6], [7]]


@pytest.mark.parametrize("layout", [np.array, sparse.csr_array])
@pytest.mark.parametrize("metric", ["euclidean", "cityblock", "chebyshev"])
def test_a_row_number_decides_the_distances_and_an_outlier_or_two_clusters_do_not(metric, layout):
    points = np.random.default_rng(0).normal(size=(1000, 4))
    numbered = np.column_stack([points, np.arange(1000)])
    assert dominant_column(layout(numbered * 1e200), metric, list("abcde")).column == "e"
    points[0, 0] = 1e9
    points[::2, 1] += 100
    assert dominant_column(layout(points), metric) is None


def test_the_share_of_a_column_matches_its_definition():
    points = np.random.default_rng(0).normal(size=(60, 3)) * [1, 40, 1]
    squares = np.array([(one - other) ** 2 for one, other in itertools.combinations(points, 2)])
    assert dominant_column(points, "euclidean").share == pytest.approx(
        np.mean(squares[:, 1] / squares.sum(1)), abs=0.005
    )
    assert dominant_column(points, "canberra") is dominant_column(points, "cosine") is None
    assert dominant_column(points * [0, 1, 0], "euclidean") is None


@pytest.fixture(scope="module")
def whole():
    points = np.nan_to_num(counts(), posinf=0)
    return explained(
        pd.DataFrame(counts()).rename(columns={3: "$\\bad{\x1b[2J<b>"}).assign(flag=IS_A),
        verdict="continuous",
        index=pd.CategoricalIndex([f"name{row}." for row in range(N)]),
        metadata=idle_metadata().assign(batch=IS_A),
        texts=some_texts(),
        lengths=lambda rows, others: cdist(points[rows], points[others]),
    )


def test_a_false_gap_is_said_first_and_the_users_text_stays_text(whole):
    assert repr(whole).startswith("There is no real gap")
    assert "The groups follow batch." in repr(whole)
    assert "\x1b" not in repr(whole)
    assert "<b>" not in whole._repr_html_()
    figure = corank.plot.explain(whole).figure
    figure.draw_without_rendering()
    assert "There is no real gap" in figure.get_suptitle()
    assert [ax.get_yticklabels()[0].get_text() for ax in figure.axes] == ["batch", "striker", "flag"]


def test_swapping_the_sides_gives_the_explanation_from_the_other_side():
    sources = sources_of(
        features=counts()[:, :8],
        metadata=pd.DataFrame({"batch": IS_A}),
        texts=some_texts(),
        lengths=lambda rows, others: abs(rows[:, None] - others),
    )
    one, other = (explain(sources, *each, "separate", "") for each in [(A, B, ("x", "y")), (B, A, ("y", "x"))])
    assert (one._swapped().names, one._swapped().sizes) == (other.names, other.sizes)
    for name in ("features", "metadata", "words", "examples"):
        pd.testing.assert_frame_equal(getattr(one._swapped(), name), getattr(other, name))


def test_an_explanation_cannot_be_changed(whole):
    table = whole.features
    table["effect"] = 0
    assert whole.features["effect"].any()
    with pytest.raises(AttributeError):
        whole.verdict = "separate"


def test_a_saved_explanation_is_the_same_and_holds_only_what_it_shows(whole, tmp_path):
    whole.save(tmp_path / "why.corank")
    loaded = corank.load(tmp_path / "why.corank")
    assert repr(loaded) == repr(whole)
    for name in ("features", "metadata", "words", "examples"):
        pd.testing.assert_frame_equal(getattr(loaded, name), getattr(whole, name))
    with zipfile.ZipFile(tmp_path / "why.corank") as archive:
        stored = b"".join(map(archive.read, archive.namelist())).decode("latin-1")
    for content in (stored, json.dumps(whole.to_dict(), allow_nan=False)):
        assert (
            content.count("secret") == content.count('"name') - content.count('"name"') - 1 == len(whole.examples) == 6
        )
